"""Distances and arithmetic, with the traps of NumPy, SciPy and scikit-learn."""

import math
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

import propfair as pf

RANDOM = np.random.default_rng(0)
POINTS, LABELS = RANDOM.normal(size=(30, 12)), np.arange(30) % 3


def test_a_list_above_int64_loses_no_digit():
    big = 2**63
    found = pf.audit_core([0, big + 1, 2 * big + 1, 3 * big + 2], [0, 0, 1, 1], loss="max")
    assert found.fraction == Fraction(big + 1, big)
    assert found.verdict == "violated" and found.ratio > 1 and not found.holds(1.0)
    assert found.lower <= found.fraction <= found.upper


@pytest.mark.parametrize("loss", ["average", "max"])
def test_cross_products_near_3e9_do_not_wrap(loss):
    step = 3_100_000_000
    line = np.array([0, step + 1, 2 * step + 1, 3 * step + 2], dtype=np.int64)
    assert pf.audit_core(line, [0, 0, 1, 1], loss=loss).fraction == Fraction(step + 1, step)


def test_unsigned_and_small_integers_do_not_wrap():
    line = np.array([0, 200, 201, 255], dtype=np.uint8)
    assert pf.audit_core(line, [0, 0, 1, 1], loss="max").fraction == 54


def test_a_typed_alpha_means_its_fraction():
    found = pf.audit_core([0, 6, 11, 17], [0, 0, 1, 1], loss="max")
    assert found.fraction == Fraction(6, 5) and found.holds(1.2) and not found.holds(1.19999999999)


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e9, 1e200])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock", "cosine"])
def test_the_ratio_does_not_depend_on_the_scale(scale, metric):
    wanted = pf.audit_core(POINTS, LABELS, metric=metric).ratio
    assert pf.audit_core(POINTS * scale, LABELS, metric=metric).ratio == pytest.approx(wanted)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_rounding_noise_of_scikit_learn_is_accepted(dtype):
    noisy = pairwise_distances((POINTS + 3).astype(dtype))
    noisy[0, 1] = np.nextafter(noisy[1, 0], dtype(np.inf))
    found = pf.audit_core(noisy, LABELS, metric="precomputed").ratio
    assert found == pytest.approx(pf.audit_core(POINTS, LABELS).ratio, rel=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
def test_copies_are_at_distance_zero(metric):
    matrix = pf.Instance.from_points(np.vstack([POINTS, POINTS]), metric=metric).matrix
    assert not np.diagonal(matrix, 30).any() and (matrix == matrix.T).all()


@pytest.mark.parametrize(
    "metric", ["cosine", "correlation", "seuclidean", "mahalanobis", "hamming"]
)
def test_blocks_agree_with_scipy_on_the_whole(metric):
    instance, rows = pf.Instance.from_points(POINTS, metric=metric), np.array([3, 7])
    options = {"seuclidean": {"V": POINTS.var(0, ddof=1)}}.get(metric, {})
    options = {"VI": np.linalg.inv(np.cov(POINTS.T))} if metric == "mahalanobis" else options
    block = instance.space.block(rows, instance.everyone) * instance.unit
    assert block == pytest.approx(cdist(POINTS, POINTS, metric, **options)[rows], abs=1e-12)


@pytest.mark.parametrize("weight", [2, Fraction(1, 3), 2**70, 0.5])
def test_graphs_keep_their_nodes_and_their_arithmetic(weight):
    graph = nx.MultiGraph()
    nx.add_path(graph, "abcd", weight=3 * weight)
    graph.add_edge("b", "c", weight=weight)
    found = pf.audit_core(pf.Instance.from_graph(graph), [0, 0, 1, 1])
    assert (found.ratio, found.coalition_ids) == (3, ["b", "c"])
    assert found.fraction == (None if isinstance(weight, float) else 3)


def test_an_edge_of_length_zero_is_an_edge():
    graph = nx.Graph([(0, 1, {"weight": 0}), (1, 2, {"weight": 4})])
    assert pf.Instance.from_graph(graph).matrix[0].tolist() == [0, 0, 4]


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[0, -1], [-1, 0]], "negative"),
        ([[0.0, 1.0], [1.001, 0.0]], "not symmetric"),
        ([[0, 1, 1e14], [1.5, 0, 1e14], [1e14, 1e14, 0]], "not symmetric"),
        ([[0, 2**60], [2**60 + 1, 0]], "not symmetric"),
        ([[1, 2], [2, 0]], "diagonal"),
        ([[0, math.nan], [1, 0]], "NaN"),
        ([[0, math.inf], [math.inf, 0]], "infinity"),
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[0, 1], [1]], "table of numbers"),
        ([["a", "b"], ["c", "d"]], "numbers"),
        (np.broadcast_to(0.0, (50_000, 50_000)), "limit"),
    ],
)
def test_a_bad_matrix_is_refused_by_cause(matrix, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.Instance.from_distances(matrix)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"loss": "mean"}, "loss"),
        ({"solver": "gurobi"}, "solver"),
        ({"solver": True}, "solver"),
        ({"time_limit": -1}, "time limit"),
        ({"workers": 0}, "workers"),
        ({"alpha": 0.5}, "alpha"),
        ({"alpha": math.nan}, "alpha"),
        ({"metric": "nearness"}, "nearness"),
    ],
)
def test_a_bad_option_is_refused_by_cause(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.audit_core(POINTS, LABELS, **options)


def test_an_audit_imports_no_slow_library():
    code = (
        "import sys, propfair; propfair.audit_core([0, 1, 2, 9], [0, 1, 1, 0]);"
        "print([m for m in ('sklearn', 'pandas', 'ortools', 'pulp') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("far", [1e20, 1e200])
def test_a_very_far_agent_does_not_merge_the_others(far):
    points = np.array([0, 1, 2, 3, far, far])[:, None] * [1, 1]
    assert pf.audit_core(points, [0, 1, 0, 1, 2, 2]).ratio == pytest.approx(2)


def test_tiny_values_beside_ordinary_ones_are_harmless():
    points = np.c_[POINTS, RANDOM.random(30) * 1e-300]
    found, plain = pf.audit_core(points, LABELS), pf.audit_core(POINTS, LABELS)
    assert found.ratio == pytest.approx(plain.ratio)
    assert found.loss_before == pytest.approx(plain.loss_before)


@pytest.mark.parametrize(
    "points",
    [
        [[0, 0], [1, 1], [2, 2], [1.7e308, 0]],
        [[0, 0], [1e-300, 0], [2e-300, 0], [1, 0]],
        [[0, 0], [1, 0], [10**30, 0], [10**30 + 1, 0]],
    ],
)
def test_points_that_floats_would_merge_are_refused(points):
    with pytest.raises(pf.InputError, match="floats"):
        pf.Instance.from_points(points)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", lambda u, v: abs(u - v).sum()])
def test_a_matrix_built_in_strips_is_the_same(monkeypatch, metric):
    whole = pf.Instance.from_points(POINTS, metric=metric).matrix
    monkeypatch.setattr("propfair.instances.instance._BLOCK_ENTRIES", 7 * 30)
    strips = pf.Instance.from_points(POINTS, metric=metric).matrix
    assert strips == pytest.approx(whole, rel=1e-14) and (strips == strips.T).all()


@pytest.mark.parametrize("metric", ["russellrao", lambda u, v: 1 + abs(u - v).sum()])
def test_a_metric_must_put_a_point_at_itself(metric):
    with pytest.raises(pf.InputError, match="from itself"):
        pf.Instance.from_points([[0, 1, 1], [0, 0, 1]], metric=metric)


def test_copies_are_at_zero_under_a_noisy_function():
    instance = pf.Instance.from_points([1, 1, 2], metric=lambda u, v: abs(u - v).sum() + 1e-16)
    assert instance.matrix[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize("far", [2_000_000, 2**60, 10**400, Fraction(2, 3), 2.0**500])
def test_the_matrix_is_in_the_users_units(far):
    assert pf.Instance.from_points([0, far, 3 * far]).matrix[0].tolist() == [0, far, 3 * far]


def test_the_matrix_has_cosine_distances_as_scipy_defines_them():
    matrix = pf.Instance.from_points([[1, 0], [0, 1], [-1, 0]], metric="cosine").matrix
    assert matrix[0].tolist() == pytest.approx([0, 1, 2])


def test_writing_to_the_matrix_changes_no_audit():
    instance = pf.Instance.from_points([0.0, 1.0, 10.0, 13.0])
    instance.matrix[:] = 0
    assert pf.audit_core(instance, [0, 1, 0, 1], loss="max").ratio == 10


@pytest.mark.parametrize("dimension", [2, 3, 8, 13])
def test_the_kernel_measures_as_scipy_does(dimension):
    from scipy.spatial.distance import cdist

    for n in 1, 2, 15, 16, 17, 50:
        points = np.random.default_rng(n).normal(size=(n, dimension))[np.arange(n) % 40]
        instance = pf.Instance.from_points(points)
        pf.most_cohesive_cluster(instance, 1, loss="max")
        assert (instance.matrix == instance.matrix.T).all()
        np.testing.assert_allclose(instance.matrix, cdist(points, points), rtol=1e-15)
