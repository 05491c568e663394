"""Every record holds, and the docs quote it."""

import json
import math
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
SLOW = (  # from 4 s to a minute each, so only where PROPFAIR_CASES is above 1
    "pf-hare-28.json",
    "dual-hare-28.json",
    "core-average-48.json",
    "core-average-72.json",
    "fjr-both-100.json",
    "fjr-both-200.json",
    "core-semi-centroid-0.8.json",
    "core-semi-centroid-0.9.json",
)


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_confirmed_exactly_and_quoted(name):
    record = RECORDS[name]
    assert record["claim"] == "instance-value"
    if name not in SLOW or len(seeds(1)) > 1:
        result = verify(record)
        assert (result.status, result.value) == (0, record["value"])
    assert record["found_by"]
    assert all(word in RECORDS for word in record["found_by"].split() if word.endswith(".json"))
    (row,) = [line for line in PAGE.splitlines() if f"| `{name}`" in line]
    value = approximate(record["value"])
    assert ("∞" if value == math.inf else f"{int(value * 10**4) / 10**4:.4f}") in row


@pytest.mark.parametrize(
    "prefix, least",
    [
        ("core-average-", 1.65),
        ("core-max-", 2 ** (1 / 3)),
        ("core-max-plane-", 2 ** (1 / 5)),
        ("fjr-both-", 1.4),
        ("core-sum-", 2.6),
        ("core-semi-centroid-", 1.8),
        ("pf-cycle-", 2.1508),
        ("pf-hare-", 2),
        ("pf-at-agents-", 1.5),
        ("dual-", 2),
    ],
)
def test_the_records_pass_the_marks_that_the_docs_name(prefix, least):
    values = [record["value"] for name, record in RECORDS.items() if name.startswith(prefix)]
    assert max(map(approximate, values)) > least
