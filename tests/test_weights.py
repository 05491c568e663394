"""Core, FJR and cohesion with weights, quotas, directed distances and sum loss."""

import math
import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import weighted_oracle as oracle
from forcing import forced
from oracle import tangled_case
from seeds import seeds

import propfair as pf
from propfair.models.self_supporting.question import SelfSupporting
from propfair.verify import verify

AUDITS = {"core": pf.audit_core, "fjr": pf.audit_fjr}
losses = pytest.mark.parametrize("loss", ["max", "average", "sum"])
CASES = {"bnb": 60, "brute": 15, "cpsat": 15, "milp": 4}


def directed(matrix):
    return pf.Instance.from_distances(matrix, directed=True)


def same(result, expected):
    if result.instance.exact and expected < math.inf:
        return result.fraction == expected
    return result.optimal and result.lower == pytest.approx(float(expected), rel=3e-9)


def amounts(rows, taken, n):
    found = dict(zip(rows, taken, strict=True))
    return [found.get(row, 0) for row in range(n)]


def check(seed, loss, extent=(), **options):
    matrix, labels, k, weights, quota = oracle.weighted_case(seed, *extent)
    best, instance = oracle.optima(loss, matrix, labels, k, weights, quota), directed(matrix)
    old = oracle.current_losses(loss, matrix, labels, weights)
    for axiom, audit_of in AUDITS.items():
        audit = audit_of(instance, labels, k=k, loss=loss, weights=weights, quota=quota, **options)
        assert same(audit, best[axiom]), (seed, axiom)
        if audit.coalition:
            taken = amounts(audit.coalition, audit.coalition_weights, len(labels))
            assert all(0 <= x <= w for x, w in zip(taken, weights, strict=True))
            assert oracle.is_entitled(sum(taken), sum(weights), k, quota)
            assert same(audit, oracle.gains(loss, matrix, old, taken)[axiom])
    if audit.quota <= sum(weights):
        found = pf.most_cohesive_cluster(
            instance, audit.quota, loss=loss, weights=weights, **options
        )
        assert same(found, best["cohesion"]), seed
        assert sum(found.member_weights) >= audit.quota


@losses
@pytest.mark.parametrize("solver", CASES)
def test_whole_weights_equal_enumeration(loss, solver):
    with forced("no local search"):
        for seed in seeds(CASES[solver], start=10_000 * len(solver)):
            check(seed, loss, solver=solver, presolve=seed % 3 > 0)


@losses
@pytest.mark.parametrize("paths", [(), ("no matrix", "strips"), ("lanes", "anchor pools")])
def test_weights_on_each_path(loss, paths):
    with forced(*paths, least=0):
        for seed in seeds(25, start=10**6):
            check(seed, loss, solver="cpsat" if "no matrix" in paths else "auto")


def divisible_case(seed):
    rng = random.Random(seed)
    _, labels, k, weights, quota = oracle.weighted_case(seed, largest=4)
    n, top = len(labels), rng.choice([3, 30])
    matrix = np.array([[rng.randint(0, top) * (i != j) for j in range(n)] for i in range(n)])
    matrix = matrix if seed % 2 else matrix + matrix.T
    scale = rng.choice([Fraction(7, 10), Fraction(4, 3), Fraction(10**6 + 1, 7)])
    weights = [w * scale for w in weights]
    if all(w % 1 == 0 for w in weights):
        weights[0] += Fraction(1, 2)
    return matrix.tolist(), labels, k, weights, quota


def check_divisible(seed, loss, solver):
    matrix, labels, k, weights, quota = divisible_case(seed)
    old = np.array(oracle.current_losses(loss, matrix, labels, weights), float)
    given = {"k": k, "loss": loss, "weights": [*map(float, weights)], "quota": quota}
    for axiom, audit_of in AUDITS.items():
        audit = audit_of(directed(matrix), labels, solver=solver, **given)
        assert audit.optimal or (quota == "droop" and audit.lower > 1e6), seed
        if not audit.optimal:
            continue
        if loss == "max":
            assert same(audit, oracle.optima(loss, matrix, labels, k, weights, quota, True)[axiom])
            continue
        if audit.coalition:
            taken = amounts(audit.coalition, audit.coalition_weights, len(labels))
            assert all(x <= w * (1 + 1e-12) for x, w in zip(taken, weights, strict=True))
            assert sum(taken) >= audit.quota - 1e-13 * sum(weights)
            assert same(audit, oracle.gains(loss, matrix, old, taken)[axiom]), seed
        # The Droop quota is passed, and not just met.
        size, limits = audit.quota * (1 + 1e-9 * (quota == "droop")), old / audit.ratio
        limits *= 1 - 1e-6
        assert not oracle.can_gain(loss, matrix, limits, weights, size, axiom == "fjr"), seed


@losses
@pytest.mark.parametrize("solver", CASES)
def test_divisible_weights_equal_the_best_vertex(loss, solver):
    for seed in seeds(CASES[solver] // 3 + 1, start=10_000 * len(solver)):
        check_divisible(seed, loss, solver)


def check_repeated(seed, loss):
    matrix, labels, k = tangled_case(seed, (12, 26))
    rng = np.random.default_rng(seed)
    matrix = matrix + matrix * (rng.random(matrix.shape) < 0.3) * (seed % 3 == 0)
    weights = rng.integers(0, 5, len(labels))
    rows = np.arange(len(labels)).repeat(weights)
    for audit_of in AUDITS.values():
        given = {"k": k, "loss": loss, "quota": ["hare", "droop"][seed % 2]}
        repeated = audit_of(directed(matrix[np.ix_(rows, rows)]), labels[rows], **given)
        with forced("no local search"):
            audit = audit_of(directed(matrix), labels, weights=weights, **given)
        assert audit.ratio == pytest.approx(repeated.ratio, rel=3e-9), seed


@losses
def test_whole_weights_equal_repeated_rows(loss):
    for seed in seeds(12):
        check_repeated(seed, loss)


def test_weighted_cliques_equal_cpsat_where_bounds_matter():
    for seed in seeds(15):
        matrix, labels, k = tangled_case(seed, (40, 90))
        weights = np.random.default_rng(seed).integers(1, [4, 5000][seed % 2], len(labels))
        given = {"k": k, "loss": "max", "weights": weights, "metric": "precomputed"}
        with forced("no local search", "screen", least=0):
            ratio = pf.audit_core(matrix, labels, **given).ratio
        assert ratio == pytest.approx(pf.audit_core(matrix, labels, solver="cpsat", **given).ratio)


@losses
def test_a_ratio_never_rises_with_the_quota(loss):
    for seed in seeds(4):
        matrix, labels, k = tangled_case(seed, (12, 20))
        weights = np.random.default_rng(seed).integers(1, 9, len(labels)) / [1, 1.1][seed % 2]
        given = {"k": k, "loss": loss, "weights": weights, "metric": "precomputed"}
        quotas = np.linspace(1, weights.sum() + 1, 7)
        ratios = [pf.audit_core(matrix, labels, quota=q, **given).ratio for q in quotas]
        assert all(a * (1 + 3e-9) >= b for a, b in pairwise(ratios))
        assert ratios[0] > ratios[-1] == 1


@losses
def test_copies_merge_by_themselves(loss):
    rng = np.random.default_rng(5)
    points, labels, rows = rng.random((45, 2)), rng.integers(0, 4, 45), rng.permutation(6750) % 45
    for audit_of in AUDITS.values():
        audit = audit_of(points[rows], labels[rows], loss=loss)
        weighted = audit_of(points, labels, loss=loss, weights=[150] * 45)
        assert audit.ratio == pytest.approx(weighted.ratio) and len(audit.coalition) >= 1688
        given = {"axiom": audit.axiom, "loss": loss}
        gain = pf.coalition_gain(points[rows], labels[rows], audit.coalition, **given)
        assert gain == pytest.approx(audit.ratio)


@pytest.mark.parametrize("loss", ["average", "sum", "median"])
def test_divisible_twins_in_two_clusters_may_join_with_both_their_weights(loss):
    """Mirrored clusters give the rows at 0 one place and one stake, and yet they do not merge."""
    given = {"loss": loss, "presolve": False, "workers": 1}
    twins = pf.audit_core([0, 0, -1, 1], [0, 1, 0, 1], weights=[1.5, 1.5, 1.6, 1.6], k=3, **given)
    assert twins.ratio == math.inf
    for seed in seeds(6):
        rng, audit_of = np.random.default_rng(seed), [*AUDITS.values()][seed % 2]
        half, weights = np.append(0, rng.integers(4, size=2)), rng.integers(1, 6, 3) + 0.25
        asked = np.append(half, -half), [0, 0, 0, 1, 1, 1]
        given |= {"weights": np.tile(weights, 2), "k": 2 + seed % 3}
        audit = audit_of(*asked, **given)
        assert audit.ratio == pytest.approx(audit_of(*asked, solver="cpsat", **given).ratio), seed
        assert "lower and upper bound" in verify(audit.certificate()).lines[0], seed


@pytest.mark.parametrize("solver", CASES)
def test_a_directed_distance_is_held_to_the_limit_of_whoever_minds_it(solver):
    instance = directed([[0, 1, 2, 9], [5, 0, 9, 9], [2, 9, 0, 9], [9, 9, 9, 0]])
    audit = pf.audit_core(instance, [0, 1, 0, 1], loss="max", solver=solver, presolve=False)
    assert (audit.fraction, audit.coalition) == (Fraction(9, 5), [0, 1])


def test_a_near_agent_with_a_small_stake_is_not_held_to_the_way_back():
    """Agent 0 minds agent 1 ten times as much as 1 minds 0, and has ten times the stake."""
    matrix = [[0, 10, 50, 50], [1, 0, 5, 5], [50, 50, 0, 50], [50, 50, 50, 0]]
    audit = pf.audit_core(directed(matrix), [0, 1, 0, 1], loss="max")
    assert (audit.lower, audit.upper) == (5, 5) and audit.coalition == [0, 1]


def test_droop_is_not_hare_for_one_more_cluster():
    line, labels = [0, 1, 50, 51, 100, 101], [0, 1, 0, 1, 0, 1]
    assert pf.audit_core(line, labels, k=3).quota == 2
    assert pf.audit_core(line, labels, k=2, quota="droop").quota == 3


def test_shares_that_sum_to_the_quota_only_in_decimals_are_entitled():
    audit = pf.audit_core([0, 10, 11], [0, 0, 0], k=2, weights=[0.3, 0.1, 0.2], loss="max")
    assert audit.coalition == [0] and audit.ratio == math.inf
    droop = pf.audit_core([0, 10, 11], [0, 0, 0], k=1, weights=[0.3, 0.1, 0.2], quota="droop")
    assert droop.ratio < 2


def test_a_definition_of_your_own_sees_each_copy():
    class Total(pf.Loss):
        def value(self, distances):
            return distances.sum()

    class Utilitarian(pf.Axiom):
        def gain(self, before, after):
            return self.factor(before.sum(), after.sum())

    line, labels, weights = np.array([0, 1, 4, 9]), np.array([0, 1, 0, 1]), [3, 0, 2, 4]
    rows = np.arange(4).repeat(weights)
    for audit_of, loss in (pf.audit_core, Total()), (Utilitarian().audit, "max"):
        ratio = audit_of(line, labels, loss=loss, weights=weights, quota=6).ratio
        assert ratio == pytest.approx(audit_of(line[rows], labels[rows], loss=loss, quota=6).ratio)
        with pytest.raises(pf.InputError, match="whole weights"):
            audit_of(line, labels, loss=loss, weights=[0.5, 1, 1, 1])


@losses
def test_the_ceiling_and_a_given_gain_take_weights(loss):
    for seed in seeds(30):
        matrix, labels, k, weights, quota = oracle.weighted_case(seed)
        given, instance = {"loss": loss, "weights": weights}, directed(matrix)
        audit = pf.audit_core(instance, labels, k=k, quota=quota, **given)
        assert audit.lower <= pf.core_ceiling(instance, labels, k=k, quota=quota, **given) * (
            1 + 1e-9
        )
        if audit.coalition:
            group = {"members": audit.coalition, "member_weights": audit.coalition_weights}
            assert same(audit, pf.coalition_gain(instance, labels, **group, **given))


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"weights": [1, -1, 1]}, "negative"),
        ({"weights": [1, math.nan, 1]}, "missing"),
        ({"weights": [0, 0, 0]}, "zero"),
        ({"weights": [1, 2]}, "weight"),
        ({"weights": [2**52, 1, 1]}, "2\\*\\*52"),
        ({"quota": 0.5}, "from 1 up"),
        ({"quota": math.nan}, "from 1 up"),
        ({"quota": "dhondt"}, "unknown quota"),
    ],
)
def test_unfit_weights_and_quotas_are_refused(option, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.audit_core([0, 1, 2], [0, 0, 1], **option)


def test_a_face_of_ties_is_refuted_at_once():
    line, labels = [3, 1, 3, 2, 0], [1, 0, 1, 1, 1]
    weights = [571_946, 874_116, 334_434, 86_431, 687_534]
    assert pf.audit_core(line, labels, weights=weights, time_limit=20).fraction == 1


def test_exact_ties_on_a_line_equal_enumeration(monkeypatch):
    # With no lowering, light weights tie in the relaxation as heavy ones do.
    monkeypatch.setattr(SelfSupporting, "lowered", staticmethod(lambda limit, most: limit))
    with forced("no local search", "exact ties"):
        for seed in seeds(40):
            rng = np.random.default_rng(seed)
            line, labels, weights = rng.integers([[0], [0], [1]], [[5], [2], [5]], (3, 4)).tolist()
            matrix = abs(np.subtract.outer(line, line)).tolist()
            best = oracle.optima("average", matrix, labels, 2, weights, "droop")
            for axiom, audit_of in AUDITS.items():
                assert same(
                    audit_of(line, labels, k=2, weights=weights, quota="droop"), best[axiom]
                )


@pytest.mark.parametrize("loss", ["average", "sum"])
def test_integer_models_reach_heavy_weights(loss):
    given = {"loss": loss, "weights": [310, 120, 450, 280], "k": 2}
    points, labels = [[0, 0], [1, 5], [4, 1], [9, 3]], [0, 1, 1, 0]
    ratio = pf.audit_core(points, labels, **given).ratio
    assert pf.audit_core(points, labels, solver="cpsat", **given).ratio == pytest.approx(ratio)


@pytest.mark.parametrize("solver", CASES)
def test_a_directed_distance_is_held_to_its_own_rows_limit(solver):
    table = directed([[0, 3, 3, 2], [4, 0, 1, 3], [4, 3, 0, 4], [2, 1, 2, 0]])
    audit = pf.audit_core(table, [1, 1, 0, 1], loss="max", solver=solver, presolve=False)
    assert audit.fraction == Fraction(4, 3)


def test_narrow_floats_keep_their_tie_with_the_quota():
    weights = np.array([0.1, 0.7, 0.2, 0.3, 0.3], np.float32)
    audit = pf.audit_core([0, 0, 10, 11, 12], [0, 0, 0, 1, 1], weights=weights, loss="max")
    assert audit.ratio == math.inf


def test_what_rounding_would_lose_is_refused():
    with pytest.raises(pf.InputError, match="the quota is too small beside the total"):
        pf.audit_core([0, 1, 10], [0, 0, 1], weights=[0.99999, 0.99999, 1e9], quota=1, loss="max")
    with pytest.raises(pf.InputError, match="a weight is too small beside the total"):
        pf.audit_core([0, 1, 10], [0, 0, 1], weights=[0.3, 0.3, 1e-12])


def test_weights_left_whole_by_dropping_noise_are_whole():
    given = {"weights": [2, 3, 4, 0.5], "noise": "drop"}
    assert not pf.audit_core([0, 1, 5, 9], [0, 1, 1, -1], **given).instance.divisible


def test_a_function_may_give_narrow_floats():
    def loss(agent, group):
        return np.float32(1000 if group == {0, 1} else 1501 if group in ({0, 2}, {1, 3}) else 2000)

    audit = pf.audit_core(pf.Instance.from_losses(4, loss), [0, 1, 0, 1], alpha=1.50099999)
    assert not audit.holds(1.50099999)


def test_a_loss_of_your_own_needs_no_matrix(monkeypatch):
    class Total(pf.Loss):
        def value(self, distances):
            return distances.sum()

    for limit in ("MAX_MATRIX", "DENSE_LIMIT"):
        monkeypatch.setattr(f"propfair.instances.instance.{limit}", 30)
    monkeypatch.setattr("propfair.models.loss._ONE_PASS", 30)
    points = np.random.default_rng(0).random((60, 2))
    assert pf.audit_core(points, np.arange(60) % 30, loss=Total()).lower > 1


def test_a_light_cluster_keeps_its_tie_at_the_median():
    for a, b in [(1, 2), (3, 7), (5, 6), (2, 9)]:
        weights = np.array([a * 1e-8, b * 1e-8, (a + b) * 1e-8, 3])
        given = {"loss": "median", "weights": weights}
        # The third row is half of its cluster, so it now loses 0 and cannot gain.
        assert pf.coalition_gain([0, 1, 5, 6], [0, 0, 0, 1], [2], **given) == 1
