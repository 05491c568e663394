"""The MILP method for the value of center instances."""

import math
from fractions import Fraction
from itertools import combinations, islice

import center_oracle as oracle
import pytest

from propfair import InputError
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
        (9, 1, "droop", None, Fraction(8, 5)),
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
