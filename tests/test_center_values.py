"""The MILP method for the value of center instances, and the records for PF."""

import json
import math
import runpy
from fractions import Fraction
from itertools import combinations, islice
from pathlib import Path

import center_oracle as oracle
import numpy as np
import pytest
from test_records import RECORDS

from propfair import InputError
from propfair.cli.main import main
from propfair.effort import Effort
from propfair.search.center_milp import center_instances
from propfair.verify import verify


def instances(n, k, quota, candidates, seconds=120, **more):
    effort = Effort.start(time_limit=seconds, workers=1)
    return center_instances(n=n, k=k, quota=quota, candidates=candidates, effort=effort, **more)


def least_ratio(file):
    between, k, rule = file["distances"], file["k"], file.get("quota", "hare")
    sites = [x if isinstance(x, list) else between[x] for x in file["candidates"]]
    head = between, [*zip(*sites, strict=True)]
    return min(
        oracle.pf(oracle.Case(*head, chosen, k, None, None, None, "", file["weights"], rule))
        for chosen in combinations(range(len(sites)), k)
    )


@pytest.mark.parametrize(
    "n, k, quota, candidates, mark",
    [
        (6, 3, "hare", 6, 2),  # two far copies
        (7, 3, "hare", 7, 2),  # with an agent and a candidate to spare
        (3, 1, "droop", 3, 2),
        (33, 1, "droop", 9, Fraction(107, 50)),  # with a threefold rotation
        (9, 1, "droop", None, Fraction(7, 5)),
        (7, 2, "droop", 5, Fraction(11, 10)),  # no copies will do
        (6, 2, 2, 3, math.inf),
    ],
)
def test_the_instances_get_better_and_have_the_values_that_they_claim(
    n, k, quota, candidates, mark
):
    best = 1
    for found in instances(n, k, quota, candidates):
        file = found.certificate
        assert best < found.value == least_ratio(file)
        assert verify(file).status == 0 and "one metric" in verify(file).lines[1]
        assert sum(file["weights"]) <= n
        assert len(file["candidates"]) == (candidates or len(file["weights"]))
        if (best := found.value) >= mark:
            break
    assert best >= mark


def test_it_ends_when_nothing_is_left_or_time_is_up():
    assert [found.value for found in instances(3, 1, "droop", 3)] == [2]
    assert not [*instances(6, 1, "hare", 6)] and not [*instances(6, 2, 7, 6)]
    assert not [*islice(instances(6, 3, "hare", 6, seconds=0), 1)]


@pytest.mark.parametrize(
    "asked, words",
    [
        ({"axiom": "prf"}, "PF only"),
        ({"n": 1}, "n must be"),
        ({"k": 7}, "k must be"),
        ({"candidates": 2}, "candidates must be"),
        ({"n": 20, "k": 10, "candidates": 30}, "too many to verify"),
        ({"quota": "imperiali"}, "unknown quota"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_bad_request_is_refused_before_the_first_instance(asked, words):
    with pytest.raises(InputError, match=words):
        instances(**{"n": 6, "k": 3, "quota": "hare", "candidates": 6} | asked)


def test_the_cycle_of_the_docs_gives_its_record():
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "pf_cycle.py"))
    record = RECORDS["pf-cycle-15.json"]
    assert Fraction(script["certificate"](5)["value"]) == pytest.approx(Fraction(record["value"]))
    for period in range(5, 32, 2):
        pattern = script["pattern"](period)[1]
        rows, _, new = pattern.gains.T
        support = np.bincount(new, np.array(pattern.weights)[rows])[3 * period :]
        assert (2 * support == sum(pattern.weights) + 1).all()


@pytest.mark.parametrize("name", ["pf-cycle-15.json", "pf-at-agents-89.json"])
def test_the_audits_agree_with_a_record(name, tmp_path, capsys):
    (path := tmp_path / name).write_text(json.dumps(RECORDS[name]))
    assert main(["fairest-centers", str(path), "--candidates", str(path), "--json"]) == 0
    value = Fraction(RECORDS[name]["value"])
    assert json.loads(capsys.readouterr().out)["ratio"] == pytest.approx(value)


def test_the_records_under_hares_quota_are_far_copies_of_a_part_with_their_value():
    """Verifying them takes minutes, which test_records.py spends only if asked for more cases."""
    record, dual = RECORDS["pf-hare-28.json"], RECORDS["dual-hare-28.json"]
    between, sites = np.array(record["distances"]), np.array(record["candidates"])
    part = {"distances": between[:5, :5], "candidates": sites[:5, :5]}
    for key, table in part.items():
        copies = np.where(np.kron(np.eye(4), np.ones((5, 5))), np.tile(table, (4, 4)), sites.max())
        assert record[key] == copies.tolist() and sites.max() > 3 * table.max()
    alone = {key: table.tolist() for key, table in part.items()} | {"k": 1, "quota": "droop"}
    assert record["weights"] == record["weights"][:5] * 4 and sum(record["weights"]) == 28
    assert verify(record | alone | {"weights": record["weights"][:5]}).status == 0
    assert all(dual[key] == record[key] for key in ("k", "weights", "candidates", "value"))
    assert record["k"] == 7 and not np.any(dual["distances"])
