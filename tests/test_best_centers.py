"""The optimisers of centers against an enumeration of all plans."""

import math
import random
import signal
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, count, islice
from types import SimpleNamespace

import numpy as np
import pytest
from center_cases import varied_case
from forcing import forced
from plan_oracle import RATIOS, every_plan, meets, missing, offered
from seeds import seeds

import propfair as pf
from propfair import clock
from propfair.algorithms.optimise.centers import branching
from propfair.algorithms.optimise.centers.annealing import Annealing
from propfair.algorithms.optimise.centers.claims import claims_against
from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.level import Level
from propfair.algorithms.optimise.centers.planner import Planner
from propfair.algorithms.optimise.centers.relaxation import Relaxation
from propfair.audit.centers.pf import ProportionalFairness
from propfair.effort import Effort
from propfair.instances.arithmetic import as_threshold
from propfair.instances.interval import Interval
from propfair.reading.plan_request import PlanRequest
from propfair.registry import CENTER_AXIOMS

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


def options_for(name, case, keep):
    options = case.given | {"metric": case.metric, "keep": keep, "workers": 1}
    options["axiom"] = OwnAxiom() if name == "own" else name.removeprefix("unconstrained ")
    options["candidates"] = None if "unconstrained" in name else case.candidates
    return options


def check_all_three(name, rng, case, keep, plans):
    """Gives what was special about the case."""
    options = options_for(name, case, keep)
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
    assert min(seen[kind] for kind in ("binds", "free", "impossible")) >= 2, seen


def test_annealing_changes_no_answer():
    with forced("annealing"):
        for seed in seeds(8, 300_000):
            check_all_three("pf", *telling_case("pf", seed))


def test_annealing_finds_a_fair_plan_among_many_close_sites():
    rng, effort = np.random.default_rng(0), Effort.start(workers=1, time_limit=None)
    X = np.vstack([rng.normal(0, 2, (200, 2)), rng.uniform(-150, 150, (100, 2))])
    weights = rng.integers(1, 50, len(X))
    planner = Planner(PlanRequest.for_new(X, 8, {"weights": weights, "keep": [299]}), "pf", effort)
    annealing = Annealing(Goal(planner.findings, Level(1.0)), effort)
    plans = planner.finder.cheap, annealing.run(planner.finder.cheap, effort)
    holds = [pf.audit_pf(X, center_indices=plan, weights=weights).holds() for plan in plans]
    assert holds == [False, True] and 299 in plans[1]
    table = np.linalg.norm(X[:, None] - X, axis=2)
    moving = table[:, annealing.sites].min(axis=1) > table * (1 + 1e-9)
    assert annealing.support.tolist() == (moving @ weights).tolist()


def planner_for(name, case, keep, effort):
    options = options_for(name, case, keep)
    axiom, _ = options.pop("axiom"), options.pop("workers")
    return Planner(PlanRequest.for_new(case.X, case.k, options), axiom, effort)


def test_one_planner_serves_every_target_and_no_cut_loses_a_fair_plan():
    effort, checked = Effort.start(workers=1), 0
    for place, name in enumerate(RATIOS):
        for seed in seeds(2, 200_000 + 10_000 * place):
            rng, case, keep, plans = telling_case(name, seed)
            planner = planner_for(name, case, keep, effort)
            slots, targets = planner.siting.slots, list({ratio for ratio, _ in plans.values()})
            rng.shuffle(targets)
            for target in targets[:4]:
                costs = [cost for ratio, cost in plans.values() if meets(ratio, target)]
                plan = planner.cheapest(target, effort)
                assert plan.optimal and close(plan.cost, min(costs)) and plan.audit.holds(target)
            for target in targets:
                level = Level(as_threshold(target, planner.instance.exact))
                for plan, (ratio, _) in plans.items():
                    held = tuple(np.flatnonzero(slots.holding(plan)))
                    if meets(ratio, target) and len(held) == case.k:
                        cuts = [cut for cut in planner.findings.cuts(level) if cut]
                        assert all(cut.holds(held) for cut in cuts)
                        checked += len(cuts)
    assert checked > 20


def crowded_case(seed):
    """A town and its countryside, with enough plans for the bounds to matter."""
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.normal(0, 6, (16, 2)), rng.uniform(-100, 100, (12, 2))])
    X = X.round().astype(int) if seed % 2 else X
    weights = rng.integers(1, 6, len(X)) * np.repeat([2, 1], [16, 12])
    table = abs(X[:, None] - X[rng.choice(len(X), 13, replace=False)]).sum(axis=2)
    return table, {"candidates": "precomputed", "weights": weights, "quota": "droop", "workers": 1}


def pf_of_every_plan(table, weights, k):
    found = {}
    for plan in combinations(range(table.shape[1]), k):
        losses = table[:, plan].min(axis=1)
        with np.errstate(all="ignore"):
            gains = np.nan_to_num(losses[:, None] / table, nan=0, posinf=math.inf)
        rising = np.sort(gains.repeat(weights, axis=0), axis=0)
        found[plan] = max(1.0, rising[-1 - weights.sum() // (k + 1)].max()), losses @ weights
    return found


def test_the_bounds_hold_wherever_the_search_is_stopped(monkeypatch):
    """Each look at the clock takes a second."""
    monkeypatch.setattr(clock, "now", count().__next__)
    stopped = 0
    for seed in seeds(2):
        table, options = crowded_case(seed)
        plans = pf_of_every_plan(table, options["weights"], 5)
        least = min(ratio for ratio, _ in plans.values())
        fair = {plan: cost for plan, (ratio, cost) in plans.items() if meets(ratio, least)}
        start = max(plans, key=plans.get)
        changes = min(missing(plan, start) for plan in fair)
        for limit in 0, 30, 100, 300, 1000, None:
            options["time_limit"] = limit
            fairest = pf.fairest_centers(table, 5, **options)
            cheapest = pf.cheapest_centers(table, 5, target=least, **options)
            repaired = pf.repair_centers(table, center_indices=start, target=least, **options)
            for result, best in (
                (fairest, least),
                (cheapest, min(fair.values())),
                (repaired, changes),
            ):
                assert meets(result.lower, best) and meets(float(best), result.upper)
                ratio, cost = plans[tuple(result.indices.tolist())]
                assert meets(result.audit.lower, ratio) and meets(ratio, result.audit.upper)
                assert close(result.cost, cost) and str(result)
                assert result.optimal or (limit is not None and "stopped" in str(result))
                stopped += not result.optimal
            for result in cheapest, repaired:
                assert not result.reached or tuple(result.indices.tolist()) in fair
            rivals = [cost for plan, cost in fair.items() if missing(plan, start) <= repaired.upper]
            assert meets(repaired.cost_lower, min(rivals))
            assert not repaired.optimal or close(repaired.cost, min(rivals))
    assert stopped >= 10


@pytest.mark.parametrize("axiom", ["prf", "prf-ii", "mpjr+", "transferable-core"])
def test_the_tree_alone_finds_what_an_audit_of_every_plan_finds(axiom):
    """Here groups are owed several seats, and the bound has to price their cuts."""
    audit, effort = CENTER_AXIOMS.module(axiom).AXIOM.audit, Effort.start(workers=1)
    for seed in seeds(1, 4):
        table, options = crowded_case(seed)
        table, weights, _ = (
            np.unique(table, axis=1)[:, :9],
            options["weights"],
            options.pop("workers"),
        )
        planner = Planner(PlanRequest.for_new(table, 5, options), axiom, effort)
        plans = {
            plan: audit(table, center_indices=plan, workers=1, **options).interval.upper
            for plan in combinations(range(9), 5)
        }
        costs = {plan: table[:, plan].min(axis=1) @ weights for plan in plans}
        for target in (ratios := sorted({*plans.values()}))[:3]:
            with forced("no swaps", "no master", least=0):
                found = planner.cheapest(target, effort)
            fair = {plan: costs[plan] for plan in plans if meets(plans[plan], target)}
            assert found.optimal and found.reached and close(found.cost, min(fair.values()))
            check_relaxation(Goal(planner.findings, Level(target)), fair, effort)
        level = Level(ratios[0])
        for plan in [x for x in plans if not level.allows(plans[x])][::6]:
            witness = planner.findings.audit(plan, effort).witness
            planner.findings.claims += claims_against(planner.siting, plan, witness, level)
        for plan, ratio in plans.items():
            assert all(cut.holds(plan) for cut in planner.findings.cuts(Level(ratio)) if cut)


def check_relaxation(goal, fair, effort):
    relaxation, nothing = Relaxation(goal.siting, goal.cuts, goal.best), np.zeros(9, bool)
    relaxed = relaxation.solve(nothing, ~nothing, relaxation.start, float(goal.cost), 300, effort)
    for plan, cost in fair.items():
        bounds = np.where(goal.siting.slots.marks(plan), relaxed.if_open, relaxed.if_closed)
        assert 0 < relaxed.bound <= bounds.max() <= cost


def test_ctrl_c_leaves_a_plan_and_its_bounds(monkeypatch):
    table, options = crowded_case(0)
    looks, now = count(), clock.now

    def pressing():
        if next(looks) == 40:
            signal.raise_signal(signal.SIGINT)
        return now()

    monkeypatch.setattr(clock, "now", pressing)
    plan = pf.cheapest_centers(table, 5, **options)
    assert plan.interrupted and not plan.optimal and len(plan.indices) == 5
    assert "Ctrl-C" in str(plan)


def test_a_second_ctrl_c_loses_no_node(monkeypatch):
    def pressed(*_):
        raise KeyboardInterrupt

    table, options = crowded_case(0)
    monkeypatch.setattr(branching, "heapq", SimpleNamespace(heappop=list.pop, heappush=pressed))
    with forced("no swaps", "no master", least=0):
        plan = pf.cheapest_centers(table, 5, axiom="prf", **options)
    assert plan.interrupted and not (plan.optimal or plan.impossible)


def test_the_last_audit_may_prove_the_target():
    class Late(OwnAxiom):
        def audit_placement(self, placement, effort, alpha):
            audit = super().audit_placement(placement, effort, alpha)
            is_last = effort.deadline == whole.deadline
            return audit if is_last else replace(audit, interval=Interval(Fraction(1), math.inf))

    whole, X = Effort.start(workers=1), [0, 0, 10, 10]
    request = PlanRequest.for_repair(X, {"center_indices": [0, 2]}, {})
    for ask in Planner.cheapest, Planner.repaired:
        plan = ask(Planner(request, Late(), whole), 1, whole)
        assert plan.audit.holds() and plan.reached and plan.upper == 0


def test_costs_that_overflow_are_refused():
    table = [[1.0, 1e300], [1e300, 1.0]]
    with pytest.raises(pf.InputError, match="greatest distance times the total weight"):
        pf.cheapest_centers(table, 1, candidates="precomputed", weights=[10**9, 10**9])


def test_a_listed_candidate_opens_once_and_a_weighted_row_as_sear_opens_it():
    X, asked = [0, 10, 50], {"axiom": "prf", "weights": [1, 7, 1]}
    assert pf.cheapest_centers(X, 3, **asked).indices.tolist() == [1, 1, 2]
    for sites, opened in ([0, 10, 50], [0, 1, 2]), ([0, 10, 10, 50], [1, 2, 3]):
        assert pf.cheapest_centers(X, 3, candidates=sites, **asked).indices.tolist() == opened


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": [0, 1, 2]}, "3 sites to keep, more than k = 2"),
        ({"keep": [1, 1]}, "kept 2 times, but has room for 1"),
        ({"keep": [4]}, "from 0 to 3"),
        ({"keep": [True, False]}, "not True"),
        ({"keep": ["Mill"]}, "no candidate is named 'Mill'"),
        ({"keep": [0], "weights": [0, 1, 1, 1]}, "weight 0 is no candidate"),
        ({"candidates": [[3]]}, r"fewer candidates \(1\) than k = 2"),
        ({"candidates": "agents+centers"}, "no centers exist yet"),
        ({"names": ["a"]}, "1 names for 4 candidates"),
        ({"axiom": "core"}, "core is an axiom about labels"),
        ({"target": 0.5}, "from 1 up"),
    ],
)
def test_impossible_requests_name_their_cause(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.cheapest_centers([0, 1, 10, 13], 2, **options)


def test_what_cannot_be_planned_is_refused():
    X, table = [0, 1, 10, 13], [[1, 2], [2, 1], [5, 4]]
    with pytest.raises(pf.InputError, match="needs the distances between agents"):
        pf.fairest_centers(table, 1, candidates="precomputed", axiom="individual-fairness")
    with pytest.raises(pf.InputError, match="is not one of the candidates"):
        pf.repair_centers(X, [[0], [5]])
    assert pf.repair_centers(X, [[0], [5]], candidates="agents+centers").closed_names == [
        "center 1"
    ]
    with pytest.raises(pf.InputError, match="past the limit of 40,000,000 distances"):
        pf.cheapest_centers(np.arange(7000.0), 2)
    with pytest.raises(pf.InputError, match="use repair_centers"):
        pf.repair(X, pf.sear(X, 2))
    with pytest.raises(pf.InputError, match="use fairest_centers"):
        pf.fairest_clustering(X, 2, axiom="prf")
