"""PRF-II and PRF-III against enumeration, with weights, quotas and directed distances."""

import math
import time
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

import center_oracle as oracle
import numpy as np
import pytest
from center_cases import repeated, varied_case
from center_oracle import agrees, random_case
from forcing import forced
from seeds import seeds

import propfair as pf
from propfair.cli.main import main
from propfair.effort import UNLIMITED
from propfair.models.question import Status
from propfair.reading.centers import as_placement
from propfair.registry import CENTER_AXIOMS
from propfair.solvers.engines import cpsat
from propfair.solvers.integer import finished

AUDITS = {"prf-ii": pf.audit_prf_ii, "prf-iii": pf.audit_prf_iii}
SERVED = {"prf-ii": oracle.served_one, "prf-iii": oracle.served_all}
CASES = {"bnb": 200, "brute": 80, "cpsat": 40, "milp": 15}
both = pytest.mark.parametrize("axiom", AUDITS)


def scattered(case, seed):
    """Each agent has one center near and the others far, so claims to several seats decide."""
    if case.metric != "precomputed" or case.candidates == "agents":
        return case
    rng = np.random.default_rng(seed)
    table = rng.integers(1, 6, np.shape(case.to_candidates))
    table[:, case.chosen] += rng.integers(2, 9, (case.n, len(case.chosen)))
    table[np.arange(case.n), rng.choice(case.chosen, case.n)] = rng.integers(0, 2, case.n)
    centers, table = table[:, case.chosen].tolist(), table.tolist()
    return replace(case, to_candidates=table, candidates=table, centers=centers)


@cache
def solved(seed, axiom):
    make = varied_case if seed % 3 else random_case
    case = scattered(make(seed, (4, 7), kinds=["matrix"]), seed) if seed % 2 else make(seed)
    return case, oracle.strong_prf(case, SERVED[axiom])


def check_witness(case, audit):
    if audit.ratio == 1:
        assert (audit.coalition, audit.seats, audit.radius) == ([], 0, None)
        return
    group, wanted, table = audit.coalition, audit.wanted_candidates, case.to_candidates
    assert set(group) <= set(case.agents)
    assert len(wanted) == audit.seats in case.seats(group)
    assert all(wanted.count(candidate) <= case.supply[candidate] for candidate in wanted)
    radius = max(table[i][c] for i in group for c in wanted)
    served = SERVED[audit.axiom](case, group, audit.seats)
    assert agrees(audit, oracle.quotient(served, radius))
    assert (audit.radius, audit.served) == pytest.approx((float(radius), float(served)))
    assert len(audit.serving_centers) < audit.seats
    if audit.instance.exact:
        near = {i: {x for x, c in enumerate(case.chosen) if table[i][c] <= radius} for i in group}
        best = [near[i] for i in group if case.served([i], audit.seats) == served]
        possible = best if audit.axiom == "prf-ii" else [set.intersection(*near.values())]
        assert set(audit.serving_centers) in possible


@both
@pytest.mark.parametrize("engine", CASES)
def test_engine_alone_equals_enumeration(engine, axiom):
    seen = Counter()
    for seed in seeds(CASES[engine]):
        case, ratio = solved(seed, axiom)
        audit = case.audit(AUDITS[axiom], solver=engine, presolve=False, workers=1)
        assert agrees(audit, ratio), seed
        assert audit.found.engines == (engine,) or not case.seats(case.agents)
        check_witness(case, audit)
        seen.update(fair=ratio == 1, finite=1 < ratio < math.inf, weighted=bool(case.weights))
        seen.update(several_seats=audit.seats > 1)
    assert min(seen.values()) > 1


@both
@pytest.mark.parametrize("engine", ["auto", "cpsat"])
def test_with_the_presolve(engine, axiom):
    for seed in seeds(CASES.get(engine, 200)):
        case, ratio = solved(seed, axiom)
        check_witness(case, audit := case.audit(AUDITS[axiom], solver=engine, workers=1))
        with forced("no local search"):
            alone = case.audit(AUDITS[axiom], solver=engine, workers=1)
        assert agrees(audit, ratio) and agrees(alone, ratio), seed


def poor_plan(seed, n=30, m=11):
    """Distances that have no geometry, so that peeling leaves the search to branch."""
    rng = np.random.default_rng(seed)
    k, table = int(rng.integers(4, 8)), rng.integers(20, 20 + rng.choice([6, 40]), (n, m))
    table[:, :k] += rng.integers(0, 30, k) * rng.integers(1, 3, (n, 1))
    table[:, k:] -= 19 * (rng.random((n, m - k)) < 0.6)
    table[:, -1] = table[:, -2]
    weights = rng.integers(1, rng.choice([2, 9]), n)
    given = {"weights": weights, "quota": int(weights.sum() // rng.integers(k, 3 * k))}
    return table, {"center_indices": range(k), "candidates": "precomputed", **given}


def by_candidates(table, given, axiom):
    """The ratio from every choice of candidates and spread, which takes more agents than groups."""
    reach, weights, best = table[:, given["center_indices"]], given["weights"], Fraction(1)
    for seats in range(1, reach.shape[1] + 1):
        own, size = np.sort(reach)[:, seats - 1], seats * given["quota"]
        for shared in combinations(range(table.shape[1]), seats):
            spans = table[:, shared].max(axis=1)
            for spread in set(spans[spans * best.numerator < reach.max() * best.denominator]):
                if weights[near := spans <= spread].sum() >= size:
                    one = np.sort(own[near].repeat(weights[near]))[-size]
                    every = np.sort(reach[near].max(axis=0))[seats - 1]
                    served = one if axiom == "prf-ii" else every
                    best = max(best, Fraction(int(served), int(spread)))
    return best


@both
def test_where_the_search_branches(axiom):
    with forced("no local search", "sharing in wide ranges"):
        for seed in seeds(8):
            table, given = poor_plan(seed)
            ratio = by_candidates(table, given, axiom)
            assert AUDITS[axiom](table, **given).fraction == ratio, seed


@both
def test_a_group_with_no_weight_to_spare_is_kept(axiom):
    """Each near candidate is far from one agent, so sharing two leaves just two quotas of 3."""
    table = np.hstack([np.tile([3, 10], (8, 1)), 2 + 20 * np.eye(8, dtype=int)])
    given = {"center_indices": [0, 1], "candidates": "precomputed", "quota": 3}
    with forced("no local search"):
        assert AUDITS[axiom](table, **given).fraction == 5


@both
def test_the_checker_confirms_saved_audits(axiom, tmp_path):
    for seed in seeds(30):
        solved(seed, axiom)[0].audit(AUDITS[axiom]).save(path := tmp_path / "audit.json")
        assert main(["verify", str(path)]) == 0, seed


def test_each_form_is_stronger_than_the_last():
    strict = Counter()
    for seed in seeds(100):
        case = solved(seed, "prf-ii")[0]
        weak, middle, strong = (case.audit(f).ratio for f in (pf.audit_prf, *AUDITS.values()))
        assert weak <= middle * (1 + 1e-8) and middle <= strong * (1 + 1e-8), seed
        strict.update(first=weak < middle, second=middle < strong)
    assert min(strict.values()) > 5


@both
def test_whole_weights_equal_repeated_rows(axiom):
    for seed in seeds(50):
        case = varied_case(seed, (3, 12), weights=("few",))
        rows = repeated(case)[0].audit(AUDITS[axiom])
        assert agrees(case.audit(AUDITS[axiom]), rows.interval.lower), seed


@both
def test_alpha_and_the_exported_model_take_a_tie_for_no_violation(axiom):
    for seed in seeds(40):
        case, ratio = solved(seed, axiom)
        if not (placement := case.audit(as_placement)).instance.exact:
            continue
        below = 1 + (min(ratio, 10**40) - 1) * Fraction(10**30 - 1, 10**30)
        for alpha in {below, ratio} - {math.inf}:
            assert case.audit(AUDITS[axiom], alpha=alpha).holds(alpha) == (ratio <= alpha), seed
            program = CENTER_AXIOMS.module(axiom).AXIOM.program(placement, Fraction(alpha))
            solution = finished(cpsat.solve(program.model, UNLIMITED))
            assert solution.status is (Status.FOUND if ratio > alpha else Status.NONE), seed
            if ratio > alpha:
                group = program.group(solution.values).agents
                assert oracle.strong_prf_gain(case, group, SERVED[axiom]) > alpha


@both
def test_stopping_anywhere_leaves_a_proven_interval(axiom, monkeypatch):
    table, given = poor_plan(0, n=60, m=20)
    ratio, intervals = AUDITS[axiom](table, **given).fraction, set()
    for limit in (0, 1, 3, 8, 21, 55, 144):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", iter(range(10**9)).__next__)
            audit = AUDITS[axiom](table, time_limit=limit, **given)
        assert audit.interval.lower <= ratio <= audit.interval.upper
        intervals.add(audit.interval)
    assert len(intervals) > 2


def test_reports_say_who_lacks_the_centers():
    given = {"centers": [[0], [2]], "candidates": [[0], [1], [1], [2]]}
    one, every = (" ".join(str(audit([0, 0, 2, 2], **given)).split()) for audit in AUDITS.values())
    assert "owed 2 centers within distance 1 of one member, but no member has that many" in one
    assert "owed 1 center within distance 1 of all its members, but has 0 that near" in every


@both
def test_refusals(axiom):
    with pytest.raises(pf.InputError, match="needs candidates"):
        AUDITS[axiom]([0, 1], [[0]], candidates=None)
    with pytest.raises(pf.InputError, match="not one of the candidates"):
        AUDITS[axiom]([0, 2], [[1]])
    with pytest.raises(pf.InputError, match="give fewer candidates"):
        AUDITS[axiom](np.random.default_rng(0).random((4000, 9)), center_indices=[0])
