"""What `wronged_agents` and its command show."""

import json
import signal
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import propfair as pf
from propfair.audit.wronged.labels import LabelSearch
from propfair.cli.main import main

LINE, LABELS = [0, 1, 2, 30, 50, 90], [0, 1, 2, 0, 1, 2]
TOWNS = ["<b>Ayr</b>", "<b>Ayr</b>", "=Ely", "=Ely", None, None]


def test_shares_go_by_weight_and_a_weightless_row_has_no_verdict():
    people = pd.DataFrame({"x": LINE, "town": TOWNS, "w": [2, 2, 1, 1, 2, 0]})
    found = pf.wronged_agents(people, LABELS, weights="w", alpha=5)
    assert (found.wronged, found.safe, found.undecided) == ([0, 1], [2, 3, 4], [])
    assert found.share == 0.5 and found.to_frame()["verdict"].iloc[5] == "no agent"
    towns = found.to_frame(by="town")
    assert towns["weight"].to_dict() == {"<b>Ayr</b>": 4, "=Ely": 2, "missing": 2}
    assert towns["share_lower"].tolist() == towns["share_upper"].tolist() == [1, 0, 0]
    assert "50% of the population is wronged by a factor above 5" in str(found).splitlines()[0]


def test_numbers_come_in_bands_that_hold_everyone():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=120), np.r_[np.zeros(100), np.arange(1, 21) / 100]]
    found = pf.wronged_agents(X, np.arange(120) % 4, loss="max", alpha=2)
    assert found.to_frame(by=0)["weight"].tolist() == [15] * 8
    assert max(map(len, found.to_frame(by=0).index)) < 22
    skewed = found.to_frame(by=1)
    assert skewed.index[0] == "0" and skewed["weight"].iloc[0] == 100 and len(skewed) == 8
    assert skewed["wronged"].sum() == len(found.wronged) > 0


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["12345.6", "12346"], ["12345.6", "12,346"]),
        (["2019.5", "2021.54321"], ["2019.5", "2021.5"]),
        (
            ["2024-03-05 10:00:00.5", "2024-07-09 10:00:07.25"],
            ["2024-03-05 10:00", "2024-07-09 10:00:07"],
        ),
    ],
)
def test_a_band_is_named_by_what_is_in_it(cells, names):
    people = pd.DataFrame({"x": LINE, "other": np.repeat(cells, 3)})
    shares = pf.wronged_agents(people, LABELS, alpha=5).to_frame(by="other")["share_lower"]
    assert shares.to_dict() == dict(zip(names, [1, 0], strict=True))


def test_a_pool_too_large_for_an_engine_heeds_the_deadline():
    pressed = []

    def requiring(*_):
        pressed.append(signal.raise_signal(signal.SIGINT))

    with patch("propfair.audit.wronged.pools.Pool.requiring", requiring):
        found = pf.wronged_agents(LINE, LABELS, alpha=5, presolve=False)
    assert found.interrupted and len(pressed) == 1


def test_without_time_nobody_is_called_safe():
    X = np.random.default_rng(0).normal(size=(400, 3))
    for given in {"labels": np.arange(400) % 5}, {"centers": X[:5] + 3}:
        found = pf.wronged_agents(X, **given, time_limit=0)
        assert not found.safe and found.upper == 1 and "undecided when" in str(found)
        with pytest.raises(pf.Undecided, match="lower and upper"):
            _ = found.share


def test_a_vast_table_gets_a_longer_audit():
    X = np.random.default_rng(0).normal(size=(400, 3))
    with patch.multiple("propfair.audit.wronged.verdicts", _VAST=0, _AUDIT_SHARE=0):
        for given in {"labels": np.arange(400) % 5}, {"centers": X[:5] + 3}:
            found = pf.wronged_agents(X, **given, alpha=100)
            assert found.audit.holds(100) and found.share == 0


def test_ctrl_c_gives_the_verdicts_so_far():
    with patch.object(LabelSearch, "_peel", lambda *_: bool(signal.raise_signal(signal.SIGINT))):
        found = pf.wronged_agents(LINE, LABELS, alpha=5)
    assert found.interrupted and found.wronged and found.undecided and "Ctrl-C" in str(found)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"axiom": "prf", "centers": [[0]]}, "not defined for PRF"),
        ({"centers": [[0]], "loss": "max"}, "PF has no loss"),
        ({"labels": LABELS, "centers": [[0]], "axiom": "pf"}, "centers alone"),
        ({"labels": LABELS, "alpha": 0.5}, "from 1 up"),
        ({"labels": LABELS, "cross_check": True}, "no cross_check"),
    ],
)
def test_bad_input_is_refused(given, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.wronged_agents(LINE, **given)


def test_the_command(tmp_path, capsys):
    data, out, page = (tmp_path / x for x in ("people.csv", "out.csv", "page.html"))
    pd.DataFrame({"x": LINE, "town": TOWNS, "cluster": LABELS}).to_csv(data, index=False)
    words = ["wronged", str(data), "--labels", "cluster", "--alpha", "5", "--by"]
    assert not main([*words, "town", "--json", "--out", str(out), "--report", str(page)])
    result = json.loads(capsys.readouterr().out)
    assert result["wronged"] == [0, 1, 2] and result["lower"] == result["upper"] == 0.5
    assert [x["share_lower"] for x in result["by"][0]["groups"]] == [1, 0.5, 0]
    assert pd.read_csv(out)["verdict"].tolist() == ["wronged"] * 3 + ["safe"] * 3
    html = page.read_text()
    assert "&lt;b&gt;Ayr" in html and "<b>" not in html and "<script" not in html
    assert main([*words, "twon"]) == 2 and "twon" in capsys.readouterr().err
