"""Every engine against an enumeration that shares no code with it."""

import math
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from unittest.mock import patch

import numpy as np
import oracle
import pytest
from scipy.spatial.distance import cdist
from seeds import seeds

import propfair as pf
from propfair.solvers.thresholds import maximise

BATCHES, BATCH = 7, 100


@cache
def expected(seed, loss):
    matrix, labels, k = oracle.random_case(seed)
    return oracle.optima(oracle.distance_loss(matrix, loss), labels, k)


def same(found, wanted, exact):
    return found == wanted if exact else math.isclose(found, wanted, rel_tol=3e-9)


def solve_and_check(seed, loss, quantity, **options):
    """Returns the engines that were reached."""
    options["time_limit"] = None  # CBC is slow on 400-digit numbers
    matrix, labels, k = oracle.random_case(seed)
    instance, quota = pf.Instance.from_distances(matrix), -(-len(labels) // k)
    loss_of, wanted = oracle.distance_loss(matrix, loss), expected(seed, loss)[quantity]
    searches = []

    def noted(*arguments):
        searches.append(maximise(*arguments))
        return searches[-1]

    if quantity == "cohesion":
        with patch(f"{pf.Cohesion.__module__}.maximise", noted):
            result = pf.most_cohesive_cluster(instance, quota, loss=loss, **options)
        group, found = result.members, result.interval.upper
        witnessed = max(loss_of(i, group) for i in group)
    else:
        result = getattr(pf, f"audit_{quantity}")(instance, labels, k=k, loss=loss, **options)
        group, found = result.coalition, result.interval.lower
        witnessed = oracle.gains(loss_of, labels, group)[quantity] if group else 1
    case = (seed, loss, quantity, options)
    assert result.optimal, case
    assert same(found, wanted, instance.exact), case
    assert same(witnessed, wanted, instance.exact), case
    assert len(set(group)) == len(group) >= (quota if group else 0), case
    return (searches[0] if quantity == "cohesion" else result.found).engines


@pytest.mark.parametrize("solver", ["bnb", "cpsat", "milp", "brute"])
@pytest.mark.parametrize("batch", seeds(BATCHES))
def test_engine_equals_enumeration(batch, solver):
    """`bnb` solves every variant of each instance. The slower engines take them in turn."""
    variants = [
        (loss, quantity, presolve)
        for loss in ("average", "max")
        for quantity in ("core", "fjr", "cohesion")
        for presolve in (True, False)
    ]
    reached = Counter()
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        for loss, quantity, presolve in variants if solver == "bnb" else [variants[seed % 12]]:
            engines = solve_and_check(seed, loss, quantity, solver=solver, presolve=presolve)
            assert engines == (solver,) or (presolve and not engines)
            reached[presolve] += len(engines)
    assert reached[False] >= BATCH // 3


@pytest.mark.parametrize("solver", ["bnb", "cpsat", "milp"])
@pytest.mark.parametrize("loss", ["average", "max"])
def test_presolve_leaves_work_for_the_engine(solver, loss):
    reached = [solve_and_check(seed, loss, "core", solver=solver) for seed in range(150)]
    assert reached.count((solver,)) >= 10


def test_the_instances_cover_the_edge_cases():
    seen = Counter()
    for seed in range(400):
        matrix, labels, k = oracle.random_case(seed)
        n, entries = len(labels), {x for row in matrix for x in row}
        group = pf.most_cohesive_cluster(matrix, -(-n // k), metric="precomputed").members
        seen["k = 1"] += k == 1
        seen["k = n"] += k == n
        seen["k does not divide n"] += n % k > 0
        seen["copies"] += len(set(map(tuple, matrix))) < n
        seen["above 2^53"] += max(entries) > 2**53 and isinstance(max(entries), int)
        seen["zero loss"] += expected(seed, "max")["cohesion"] == 0
        seen["optimum above the quota"] += len(group) > -(-n // k)
        seen["no metric"] += any(
            row[j] > row[m] + matrix[m][j] for row in matrix for j in range(n) for m in range(n)
        )
    assert min(seen.values()) >= 5, seen


@pytest.mark.parametrize("seed", range(25))
def test_bnb_equals_enumeration_where_it_has_to_branch(seed):
    matrix, labels, k = oracle.random_case(7 * seed + 1, largest=11)
    instance = pf.Instance.from_distances(matrix)
    for loss in ("average", "max"):
        wanted = oracle.optima(oracle.distance_loss(matrix, loss), labels, k)
        for axiom in ("core", "fjr"):
            for presolve in (True, False):
                audit = getattr(pf, f"audit_{axiom}")
                found = audit(instance, labels, k=k, loss=loss, presolve=presolve)
                assert found.optimal and same(found.interval.lower, wanted[axiom], instance.exact)


@pytest.mark.parametrize("seed", range(16))
def test_pruning_rules_agree_with_cpsat_on_larger_instances(seed):
    """Colours, matchings, reduced costs and per-anchor peeling need tens of agents to fire."""
    rng = np.random.default_rng(seed)
    loss = ["max", "average"][seed % 2]
    n, k = (rng.integers(50, 81) if loss == "max" else rng.integers(30, 37)), rng.integers(3, 8)
    points = rng.integers(0, [5, 1000][seed // 2 % 2], (n, [2, 3, 6, 10][seed // 4]))
    instance = pf.Instance.from_points(points, metric="cityblock" if seed % 3 else "euclidean")
    labels = cdist(points, points[:k]).argmin(axis=1)
    for audit in (pf.audit_core, pf.audit_fjr):
        checked = audit(instance, labels, k=k, loss=loss, cross_check="cpsat", time_limit=None)
        assert checked.found.confirmed_by == "cpsat"
        unaided = audit(instance, labels, k=k, loss=loss, presolve=False)
        assert unaided.ratio == pytest.approx(checked.ratio, rel=3e-9)


@pytest.mark.parametrize("solver", ["bnb", "cpsat", "milp"])
@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("far", [1, 0.1, 2**70 + 1])
def test_ten_billion_tied_groups(solver, presolve, far):
    line, options = [0] * 20 + [far] * 20, {"solver": solver, "presolve": presolve}
    assert pf.most_cohesive_cluster(line, 21, **options).value == pytest.approx(far / 2, rel=1e-9)
    assert pf.most_cohesive_cluster(line, 21, loss="max", **options).value == float(far)


@pytest.mark.parametrize("seed", range(60))
def test_arbitrary_losses_equal_enumeration(seed):
    rng = random.Random(seed)
    n, k, values = rng.randint(3, 6), rng.randint(1, 3), [0, 1, 1, 2, Fraction(7, 3), math.inf]
    labels = [rng.randrange(k) for _ in range(n)]

    def loss_of(agent, group):
        return random.Random(f"{seed} {agent} {sorted(group)}").choice(values)

    instance, wanted = pf.Instance.from_losses(n, loss_of), oracle.optima(loss_of, labels, k)
    assert pf.audit_core(instance, labels, k=k).ratio == float(wanted["core"])
    assert pf.audit_fjr(instance, labels, k=k).ratio == float(wanted["fjr"])
    assert pf.most_cohesive_cluster(instance, -(-n // k)).value == float(wanted["cohesion"])
    assert pf.audit_fjr(instance, pf.greedy_cohesive(instance, k), k=k).verdict == "satisfied"


def test_arbitrary_losses_say_what_they_cannot_do():
    instance = pf.Instance.from_losses(40, lambda agent, group: len(group))
    with pytest.raises(pf.InputError, match="too many groups"):
        pf.audit_core(instance, [0, 1] * 20, solver="brute")
    with pytest.raises(pf.InputError, match="cpsat cannot take this loss"):
        pf.audit_core(instance, [0, 1] * 20, solver="cpsat")


def test_too_many_groups_to_enumerate_give_a_witness_and_an_open_interval():
    instance = pf.Instance.from_losses(40, lambda agent, group: len(group))
    found = pf.audit_core(instance, [0] * 40, k=2)
    assert (found.lower, found.upper, len(found.coalition)) == (2, math.inf, 20)
    assert pf.audit_core(instance, [0, 1] * 20).verdict == "undecided"


@pytest.mark.parametrize("odd_pair", [0, 1])
def test_ties_among_large_integers(odd_pair):
    """One odd distance leaves no common factor, and floats then cannot tell a tie from a gain."""
    matrix = (1 - np.eye(40, dtype=int)) * 10**12
    matrix[0, 1] = matrix[1, 0] = 10**12 + odd_pair
    assert pf.audit_core(matrix, np.arange(40) % 4, metric="precomputed").fraction == 1


@pytest.mark.parametrize("seed", range(4))
def test_fjr_when_a_whole_limit_is_just_above_a_fractional_one(seed):
    """Kernels lower exact limits to keep ties out, by amounts that differ between the two."""
    inner = np.triu(np.random.default_rng(seed).integers(200, 400, (20, 20)), 1)
    inner += inner.T
    cohesive = pf.most_cohesive_cluster(inner, 10, metric="precomputed")
    loss, anchor = 2 * (int(cohesive.fraction) + 1), cohesive.members[0]
    matrix, labels = np.full((60, 60), 10**5), np.repeat([0, 1], [21, 39])
    matrix[:20, :20], matrix[21:, 21:], labels[anchor] = inner, loss, 1
    rest = np.flatnonzero(labels[:20] == 0)  # each loses exactly `loss`
    matrix[rest, 20] = matrix[20, rest] = 20 * loss - inner[np.ix_(rest, rest)].sum(axis=1)
    matrix[anchor, 21:] = matrix[21:, anchor] = loss  # the anchor loses 1/40 less
    matrix[anchor, 21] = matrix[21, anchor] = 2 * loss - 1
    np.fill_diagonal(matrix, 0)
    instance = pf.Instance.from_distances(matrix)
    assert pf.coalition_gain(instance, labels, cohesive.members, axiom="fjr") > 2
    assert not pf.audit_fjr(instance, labels, k=6, alpha=2).holds(2)
