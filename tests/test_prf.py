"""The exact PRF audit against enumeration, and its engines against each other."""

import math
import os
import time
from collections import Counter
from fractions import Fraction

import center_oracle as oracle
import numpy as np
import pytest
from center_oracle import agrees, random_case

import propfair as pf
from propfair.audit.centers.prf import AXIOM as PRF
from propfair.effort import UNLIMITED
from propfair.instances import sites
from propfair.models.question import Status
from propfair.models.under_served import bitset_tables as packing
from propfair.models.under_served import question as under_served
from propfair.reading.centers import as_placement
from propfair.solvers.engines import cpsat
from propfair.solvers.integer import finished

# Seeds for each engine. PROPFAIR_CASES=2000 gives that many to all of them.
CASES = {"bnb": 600, "brute": 100, "cpsat": 80, "milp": 80}
CASES = {engine: int(os.environ.get("PROPFAIR_CASES", count)) for engine, count in CASES.items()}
SETTINGS = pytest.mark.parametrize("discrete", [False, True], ids=["unconstrained", "discrete"])


@pytest.fixture
def no_guesses(monkeypatch):
    """Local search finds most optima, which would hide a pruning rule that loses them."""
    monkeypatch.setattr("propfair.audit.centers.prf.Representation.guess", lambda *_: ())


def check_witness(case, audit, discrete):
    if audit.ratio == 1:
        assert (audit.coalition, audit.seats, audit.radius) == ([], 0, None)
        return
    group = audit.coalition
    assert audit.seats in case.seats(group)
    assert len(audit.wanted_candidates) == audit.seats * discrete
    table, far = (
        (case.to_candidates, audit.wanted_candidates) if discrete else (case.between, group)
    )
    radius, served = max(table[i][j] for i in group for j in far), case.served(group, audit.seats)
    assert agrees(audit, oracle.quotient(served, radius))
    assert (audit.radius, audit.served) == pytest.approx((float(radius), float(served)))
    near = [min(case.to_candidates[i][x] for i in group) for x in case.chosen]
    if audit.instance.exact:
        assert audit.serving_centers == [x for x, d in enumerate(near) if d <= radius]
    assert len(audit.serving_centers) < audit.seats


@SETTINGS
@pytest.mark.parametrize("engine", ["bnb", "brute", "cpsat", "milp"])
def test_engine_alone_equals_enumeration(engine, discrete):
    seen = Counter()
    for seed in range(CASES[engine]):
        case = random_case(seed)
        audit = case.audit(pf.audit_prf, discrete, solver=engine, presolve=False, workers=1)
        assert audit.found.engines == (engine,)
        assert agrees(audit, oracle.prf(case, discrete)), seed
        check_witness(case, audit, discrete)
        seen.update(fair=audit.ratio == 1, finite=1 < audit.ratio < math.inf)
        seen.update(uneven=case.n % case.k > 0, short=len(case.chosen) < case.k)
    assert min(seen.values()) > 3


@SETTINGS
def test_default_path_equals_enumeration(discrete):
    for seed in range(1000, 1500):
        case = random_case(seed)
        audit, expected = case.audit(pf.audit_prf, discrete), oracle.prf(case, discrete)
        assert agrees(audit, expected), seed
        check_witness(case, audit, discrete)


@SETTINGS
@pytest.mark.parametrize("engine", ["bnb", "cpsat", "milp"])
def test_presolve_loses_no_group(engine, discrete, no_guesses):
    reached = 0
    for seed in range(CASES[engine] // 2):
        case = random_case(seed, (5, 9))
        audit = case.audit(pf.audit_prf, discrete, solver=engine, workers=1)
        assert agrees(audit, oracle.prf(case, discrete)), seed
        assert audit.found.engines == (engine,) or audit.ratio == 1
        reached += len(audit.found.engines)
    assert reached > 5


def poor_outcome(seed, n):
    """Some centers are thrown outward, so groups of many sizes are under-served."""
    rng = np.random.default_rng(seed)
    k, width = int(rng.choice([2, 3, 5, 8, 12])), int(rng.choice([2, 4, 8]))
    X = rng.integers(-2, 3, (n, width)) if seed % 4 == 0 else rng.normal(size=(n, width))
    centers = X[rng.choice(n, k, replace=False)]
    centers[: rng.integers(1, k + 1)] *= rng.integers(2, 5)
    return X, centers


@SETTINGS
def test_pruning_rules_against_cpsat_on_larger_instances(discrete, no_guesses):
    seats = set()
    for seed in range(10):
        X, centers = poor_outcome(seed, 30 + 2 * seed)
        given = {"candidates": "agents+centers" if discrete else None, "workers": 1}
        audit = pf.audit_prf(X, centers, cross_check="cpsat", time_limit=None, **given)
        assert audit.found.confirmed_by == "cpsat"
        assert pf.audit_prf(X, centers, presolve=False, **given).ratio == pytest.approx(audit.ratio)
        seats.add(audit.seats)
    assert len(seats) > 3


@SETTINGS
def test_same_ratio_without_stored_distances(discrete, monkeypatch):
    given = {"candidates": "agents+centers" if discrete else None}
    cases = [poor_outcome(seed, 150) for seed in range(8)]
    stored = [pf.audit_prf(*case, **given).ratio for case in cases]
    monkeypatch.setattr(sites, "DENSE_LIMIT", 0)
    monkeypatch.setattr(sites, "_BLOCK_ENTRIES", 5000)
    assert [pf.audit_prf(*case, **given).ratio for case in cases] == pytest.approx(stored)


def test_windows_too_large_to_search_prove_nothing(monkeypatch, no_guesses):
    X, centers = poor_outcome(1, 30)
    ratio = pf.audit_prf(X, centers).ratio
    monkeypatch.setattr(under_served, "MAX_PAIRS", 0)
    audit = pf.audit_prf(X, centers)
    assert audit.lower == 1 < ratio <= audit.upper


@SETTINGS
def test_alpha_decides_and_a_tie_is_no_violation(discrete):
    for seed in range(150):
        case = random_case(seed, kinds=("line", "matrix", "huge"))
        if 1 < (ratio := oracle.prf(case, discrete)) < math.inf:
            below = 1 + (ratio - 1) * Fraction(10**30 - 1, 10**30)
            assert case.audit(pf.audit_prf, discrete, alpha=ratio).holds(ratio)
            assert not case.audit(pf.audit_prf, discrete, alpha=below).holds(below)


@SETTINGS
def test_exported_model_is_feasible_exactly_above_the_ratio(discrete):
    for seed in range(60):
        case = random_case(seed, kinds=("line", "grid", "matrix", "huge"))
        ratio = oracle.prf(case, discrete)
        for alpha in {1, 2, ratio} - {math.inf}:
            program = PRF.program(case.audit(as_placement, discrete), Fraction(alpha))
            solution = finished(cpsat.solve(program.model, UNLIMITED))
            assert solution.status is (Status.FOUND if ratio > alpha else Status.NONE)
            if ratio > alpha:
                assert (
                    oracle.prf_gain(case, program.group(solution.values).agents, discrete) > alpha
                )


@SETTINGS
@pytest.mark.parametrize("stop", [None, KeyboardInterrupt])
def test_stopping_anywhere_leaves_a_proven_interval(discrete, stop, monkeypatch):
    X, centers = poor_outcome(3, 200)
    given = {"candidates": "agents+centers" if discrete else None}
    ratio, intervals = pf.audit_prf(X, centers, **given).ratio, set()
    for limit in (0, 1, 2, 3, 5, 8, 13, 21, 34, 55):
        ticks = iter(range(10**9))

        def clock(ticks=ticks, limit=limit):
            if (now := next(ticks)) > limit and stop:
                raise stop
            return now

        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", clock)
            audit = pf.audit_prf(X, centers, time_limit=10**6 if stop else limit, **given)
        assert audit.lower <= ratio <= audit.upper
        assert audit.optimal or audit.interrupted == bool(stop)
        intervals.add((audit.lower, audit.upper))
    assert len(intervals) > 2


def test_bitsets_transpose():
    marks = np.random.default_rng(0).random((150, 70)) < 0.5
    assert (packing.transposed(packing.packed(marks), 70) == packing.packed(marks.T)).all()


def random_edges(seed, density):
    upper = np.triu(np.random.default_rng(seed).random((60, 60)) < density, 1)
    return upper | upper.T


def audit_matrix(distances, to_centers, **options):
    np.fill_diagonal(distances, 0)
    return pf.audit_prf(distances, to_centers, metric="precomputed", **options)


def test_a_sparse_pool_goes_to_the_clique_search_in_exact_arithmetic():
    tied = audit_matrix(np.where(random_edges(4, 0.3), 1, 13), np.full((60, 10), 15))
    assert tied.fraction == Fraction(15, 13)

    big = 10**9
    distances = np.pad(
        np.where(random_edges(0, 0.35), big, 3 * big), (0, 6), constant_values=3 * big
    )
    distances[54:60, 54:60], distances[60:, 60:] = big, big + 1
    to_centers = np.repeat([big + 1, big + 2], [60, 6])[:, None] * np.ones(11, dtype=int)
    assert audit_matrix(distances, to_centers).fraction == Fraction(big + 1, big)

    distances, alpha = np.where(random_edges(0, 0.35), 2, 3), 2 - Fraction(1, 10**20)
    distances[54:, 54:] = 2
    assert not audit_matrix(distances, np.full((60, 10), 4), alpha=alpha).holds(alpha)
