"""Certificates that version 0.1.0 wrote still verify, and open as data."""

import json
from pathlib import Path

import pytest

import propfair as pf
from propfair.cli.main import main

FOLDER = Path(__file__).parent / "fixtures" / "format-1"
# The exit status and the words of `verify`, and the number of agents if the file holds them all.
EXPECTED = {
    "algorithm-ratio": (0, "is 443/222.", 6),
    "core-coalition-rows": (4, "is at least 497.078431373.", None),
    "core-floats": (0, "is 10.", 4),
    "core-lower-bound": (4, "is at least 10/7.", 30),
    "core-points": (0, "is 10.", 4),
    "core-square-root": (0, "is sqrt(17/2).", 4),
    "core-table": (0, "is 10.", 4),
    "fjr-distances": (0, "is 10.", 4),
    "instance": (2, "claims nothing", 4),
    "instance-value": (0, "is 40/27.", 10),
    "instance-value-table": (0, "is inf.", 4),
    "misreport": (0, "is inf.", 5),
    "pf-distances": (0, "is 11/2.", 4),
    "prf-points": (0, "is 3.", 4),
}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.stem)
def test_a_file_of_format_1_verifies_and_opens(path, capsys):
    status, words, agents = EXPECTED[path.stem]
    assert main(["verify", str(path)]) == status
    output = "".join(capsys.readouterr())
    assert words in output and "Ignored" not in output
    if agents is None:
        with pytest.raises(pf.InputError, match="only the distances of a coalition"):
            pf.load_dataset(path)
    else:
        dataset = pf.load_dataset(path)
        assert (dataset.instance.n, dataset.k) == (agents, json.loads(path.read_bytes())["k"])
