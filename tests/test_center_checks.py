"""The polynomial checks of centers against enumeration."""

import math
from fractions import Fraction

import center_oracle as oracle
import numpy as np
import pytest
from center_oracle import agrees, random_case

import propfair as pf
from propfair.models import seat_flow

CHECKS = {
    "pf": (pf.audit_pf, True, oracle.pf),
    "transferable": (pf.audit_transferable_core, True, oracle.transferable_core),
    "individual": (pf.audit_individual_fairness, False, oracle.individual_fairness),
    "mpjr+": (pf.audit_mpjr_plus, True, oracle.mpjr_plus),
    "dc-mpjr+": (pf.audit_dc_mpjr_plus, True, lambda case: oracle.mpjr_plus(case, True)),
    "up": (pf.audit_up, False, lambda case: oracle.up(case, False)),
    "discrete up": (pf.audit_up, True, lambda case: oracle.up(case, True)),
}


@pytest.mark.parametrize("name", CHECKS)
def test_equals_enumeration(name):
    function, discrete, enumerated = CHECKS[name]
    violated = 0
    for seed in range(400):
        case = random_case(seed)
        audit, expected = case.audit(function, discrete), enumerated(case)
        assert agrees(audit, expected), seed
        assert bool(audit.coalition) == (audit.ratio > 1)
        violated += expected > 1
        holds = expected <= 1.5 + (0 if audit.instance.exact else 1e-9)
        assert case.audit(function, discrete, alpha=1.5).holds(1.5) == holds
    assert 20 < violated < 380


@pytest.mark.parametrize("name", CHECKS)
def test_the_recount_confirms_a_true_bound_and_refutes_a_false_one(name, monkeypatch):
    function, discrete, enumerated = CHECKS[name]
    for seed in range(120):
        case = random_case(seed)
        audit, truth = case.audit(function, discrete, cross_check=True), enumerated(case)
        assert audit.to_dict()["confirmed_by"] == (None if truth == math.inf else "recount"), seed
        if truth > 1.01:
            false = min(Fraction(truth) * Fraction(999, 1000), 50) if truth < math.inf else 1
            false = Fraction(false) if audit.instance.exact else float(false)
            with monkeypatch.context() as patch, pytest.raises(pf.ProofError, match="recount"):
                patch.setattr("propfair.audit.scan.ScannedAxiom._run", lambda _, x=false: x)
                case.audit(function, discrete, cross_check=True)


@pytest.mark.parametrize("function", [pf.audit_mpjr_plus, pf.audit_dc_mpjr_plus])
def test_witness_is_owed_more_than_serves_it(function):
    for seed in range(150):
        case = random_case(seed)
        audit = case.audit(function)
        if audit.coalition:
            (wanted,) = audit.wanted_candidates
            radius = max(case.to_candidates[i][wanted] for i in audit.coalition)
            assert audit.seats in case.seats(audit.coalition)
            assert len(audit.serving_centers) < audit.seats
            assert agrees(audit, oracle.quotient(case.served(audit.coalition, audit.seats), radius))


def test_flow_finds_the_first_violation_of_halls_condition():
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    from propfair.effort import UNLIMITED

    def stuck(touches, n, k):
        count, centers = touches.shape
        capacity = np.zeros((count + centers + 2,) * 2, dtype=np.int32)
        capacity[:count, count:-2], capacity[-2, :count], capacity[count:-2, -1] = touches * k, k, n
        last = len(capacity) - 1
        return count * k - maximum_flow(csr_array(capacity), last - 1, last).flow_value >= n

    rng, found = np.random.default_rng(0), 0
    for _ in range(60):
        n, k = int(rng.integers(20, 50)), int(rng.integers(4, 14))
        ranks = rng.integers(0, 100, (n, k)) + rng.integers(0, 25, k)
        limits = np.sort(rng.integers(20, 45, n))
        first = next((j for j in range(n) if stuck(ranks[: j + 1] < limits[j], n, k)), None)
        group = seat_flow.under_served(ranks, np.ones(n, int), limits, Fraction(n, k), k, UNLIMITED)
        assert (group is None) == (first is None)
        if group is not None:
            found += 1
            assert group.max() <= first
            assert len(group) * k // n > (ranks[group] < limits[first]).any(axis=0).sum()
    assert 10 < found < 50


def test_a_location_is_a_row_of_distances_whatever_the_coordinates():
    def parity(left, right):
        return abs(left[0] % 2 - right[0] % 2)

    audit = pf.audit_up([0, 2, 1, 3], center_indices=[2, 3], metric=parity)
    assert (audit.ratio, audit.coalition) == (math.inf, [0, 1])


def test_gains_that_no_float_tells_apart():
    big = 2**45
    to_center, to_candidate = [[big + 1], [big + 2]], [[big], [big + 1]]
    audit = pf.audit_pf(
        [[0, 1], [1, 0]], to_center, candidates=to_candidate, k=2, metric="precomputed"
    )
    assert audit.fraction == Fraction(big + 1, big)


@pytest.mark.parametrize("name", [name for name in CHECKS if "up" not in name])
def test_time_limit_leaves_a_proven_interval(name):
    function = CHECKS[name][0]
    X = np.random.default_rng(0).normal(size=(600, 2))
    poor = {"center_indices": np.argsort(X[:, 0])[:5]}
    stopped, exact = function(X, time_limit=0, **poor), function(X, **poor)
    assert not stopped.optimal
    assert stopped.lower <= exact.ratio < stopped.upper == math.inf
