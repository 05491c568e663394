"""Every record holds, and the docs quote it."""

import json
from importlib.resources import files
from pathlib import Path

import pytest
from seeds import seeds

from propfair.search.finds import approximate
from propfair.verify import verify

RECORDS = {
    path.name: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(files("propfair.instances").joinpath("records").iterdir(), key=str)
}
PAGE = "\n".join(
    (Path(__file__).parents[1] / "docs" / name).read_text(encoding="utf-8")
    for name in ("records.md", "center-values.md")
)
SLOW = ("pf-hare-28.json", "dual-hare-28.json")  # a minute each: see test_center_values.py


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_confirmed_exactly_and_quoted(name):
    record = RECORDS[name]
    assert record["claim"] == "instance-value"
    if name not in SLOW or len(seeds(1)) > 1:
        result = verify(record)
        assert (result.status, result.value) == (0, record["value"])
    assert record["found_by"].startswith("propfair search ") or name.startswith(("pf-", "dual-"))
    assert all(word in RECORDS for word in record["found_by"].split() if word.endswith(".json"))
    (row,) = [line for line in PAGE.splitlines() if f"| `{name}`" in line]
    assert f"{int(approximate(record['value']) * 10**4) / 10**4:.4f}" in row


@pytest.mark.parametrize(
    "prefix, least",
    [
        ("core-average-", 1.65),
        ("core-max-", 2 ** (1 / 3)),
        ("core-max-plane-", 2 ** (1 / 5)),
        ("fjr-both-", 1.3),
        ("pf-cycle-", 2.1508),
        ("pf-hare-", 2),
        ("pf-at-agents-", 1.5),
        ("dual-", 2),
    ],
)
def test_the_records_pass_the_marks_that_the_docs_name(prefix, least):
    values = [record["value"] for name, record in RECORDS.items() if name.startswith(prefix)]
    assert max(map(approximate, values)) > least
