"""The optimisers of centers against an enumeration of all plans."""

import math
import random
from collections import Counter
from contextlib import nullcontext
from fractions import Fraction
from itertools import combinations, count, islice

import pytest
from center_cases import varied_case
from forcing import forced
from plan_oracle import RATIOS, every_plan, meets, missing, offered
from seeds import seeds

import propfair as pf
from propfair.audit.centers.pf import ProportionalFairness

WAYS = {
    "as it is": (),
    "no swaps": ("no swaps",),
    "tree alone": ("no swaps", "no master", "deep plans"),
}


class OwnAxiom(ProportionalFairness):
    """PF under a name that has no cuts of its own."""

    candidates = "agents"


def small_cases(name, seed):
    """Each with few enough plans to list, and sites to keep."""
    for attempt in count(1000 * seed):
        rng, case = random.Random(attempt), varied_case(attempt, (2, 6))
        plans = len(set(combinations(offered(case), case.k))) if case.k <= 4 else 0
        if 3 < plans <= 40 and (case.candidates == "agents" or "unconstrained" not in name):
            keep = rng.sample(offered(case), min(rng.choice([0, 0, 1, 2]), case.k - 1))
            yield rng, case, keep, every_plan(case, RATIOS.get(name, RATIOS["pf"]), keep)


def telling_case(name, seed):
    """One whose cheapest plan is unfair, if a few draws have one."""
    for drawn in islice(small_cases(name, seed), 4):
        if min((cost, ratio) for ratio, cost in drawn[-1].values())[1] > 1:
            break
    return drawn


def close(found, expected):
    return math.isclose(found, expected, rel_tol=1e-8)


def check_all_three(name, rng, case, keep, plans):
    """Gives what was special about the case."""
    options = case.given | {"metric": case.metric, "keep": keep, "workers": 1}
    options["axiom"] = OwnAxiom() if name == "own" else name.removeprefix("unconstrained ")
    options["candidates"] = None if "unconstrained" in name else case.candidates
    ratios = sorted({ratio for ratio, _ in plans.values()})
    target = rng.choice([1, 1, ratios[0], rng.choice(ratios), Fraction(3, 2)])
    fair = {plan: cost for plan, (ratio, cost) in plans.items() if meets(ratio, target)}

    fairest = pf.fairest_centers(case.X, case.k, **options)
    assert close(fairest.ratio, ratios[0])
    assert not fairest.instance.exact or fairest.interval.lower == ratios[0]
    cheapest = pf.cheapest_centers(case.X, case.k, target=target, **options)
    assert close(cheapest.cost_lower, min(fair.values(), default=math.inf))
    given = {"center_indices": case.chosen, "k": case.k}
    repaired = pf.repair_centers(case.X, target=target, **given, **options)
    efforts = [(missing(plan, case.chosen), cost) for plan, cost in fair.items()]
    changes, cost = min(efforts, default=(math.inf, math.inf))
    assert repaired.changes_lower == changes and close(repaired.cost_lower, cost)

    for result in fairest, cheapest, repaired:
        ratio, cost = plans[tuple(result.indices.tolist())]
        assert result.optimal and close(result.audit.ratio, ratio) and close(result.cost, cost)
    for result in cheapest, repaired:
        assert result.reached == bool(fair) != result.impossible
        assert result.cost == result.cost_lower if fair else close(result.ratio, ratios[0])
    if fair:
        assert tuple(cheapest.indices) in fair and tuple(repaired.indices) in fair
        assert repaired.changes == changes
        assert case.divisible or not cheapest.instance.exact or cheapest.total == min(fair.values())
        return "binds" if min(fair.values()) > min(c for _, c in plans.values()) else "free"
    return "impossible"


@pytest.mark.parametrize("way", WAYS)
def test_each_optimiser_equals_the_enumeration(way):
    seen = Counter()
    with forced(*WAYS[way]) if WAYS[way] else nullcontext():
        for place, name in enumerate([*RATIOS, "own"]):
            for seed in seeds(3, 10_000 * place + 3000 * [*WAYS].index(way)):
                seen[check_all_three(name, *telling_case(name, seed))] += 1
    print(seen)
    assert min(seen[kind] for kind in ("binds", "free", "impossible")) >= 2
