"""The ways to give centers and candidates, and the errors for bad ones."""

import json
import math
import tracemalloc
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import propfair as pf

X = np.random.default_rng(0).normal(size=(40, 2)) * [1, 5]
OFFERED = np.random.default_rng(1).normal(size=(15, 2)) * [2, 6]
CHOSEN = np.argsort(OFFERED[:, 1])[:4]
WITH_CANDIDATES = [
    pf.audit_prf,
    pf.audit_prf_ii,
    pf.audit_prf_iii,
    pf.audit_pf,
    pf.audit_up,
    pf.audit_transferable_core,
    pf.audit_mpjr_plus,
    pf.audit_dc_mpjr_plus,
]


@pytest.mark.parametrize("audit", WITH_CANDIDATES)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "mahalanobis"])
def test_coordinates_indices_and_distances_agree(audit, metric):
    fitted = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else {}
    between, table = (cdist(X, others, metric, **fitted) for others in (X, OFFERED))
    np.fill_diagonal(between, 0)
    given = {"candidates": table, "metric": "precomputed"}
    expected = audit(X, OFFERED[CHOSEN], candidates=OFFERED, metric=metric).ratio
    assert expected > 1 or audit is pf.audit_up
    for result in (
        audit(X, center_indices=CHOSEN, candidates=OFFERED, metric=metric),
        audit(between, center_indices=CHOSEN, **given),
        audit(between, table[:, CHOSEN], **given),
        audit(table, center_indices=CHOSEN, candidates="precomputed"),
        audit(table, table[:, CHOSEN], candidates="precomputed"),
    ):
        assert result.ratio == pytest.approx(expected)
        assert (result.k, result.k_inferred, result.discrete) == (4, True, True)


def test_agents_as_centers_of_a_graph():
    path = pf.Instance.from_graph(nx.path_graph(9))
    audit = pf.audit_prf(path, center_indices=[0, 0, 1])
    assert audit.fraction == pf.audit_prf(range(9), [[0], [0], [1]]).fraction == Fraction(5, 2)
    result = pf.sear(path, 3)
    assert result.points is None
    assert pf.audit_prf(path, result, candidates="agents+centers").fraction == 1


def test_a_result_brings_its_k():
    result = pf.greedy_capture_centers([0, 0, 0, 0], 2)
    audit = pf.audit_prf([0, 0, 0, 0], result)
    assert (len(result.indices), audit.k, audit.k_inferred) == (1, 2, False)
    assert audit.ratio == audit.served == math.inf


def test_arithmetic_is_exact_only_if_all_input_is():
    line = [0, 1, 10, 11]
    assert pf.audit_prf(line, [[Fraction(7, 3)], [10]]).fraction == Fraction(4, 3)
    assert pf.audit_prf(line, [[2**70], [10]], candidates=[2**70, 10, 0]).fraction == (
        Fraction(2**70 - 11, 11)
    )
    rounded = pf.audit_prf(line, [2.5, 10.0])
    assert (rounded.ratio, rounded.fraction) == (1.5, None)
    between = abs(np.subtract.outer(line, line))
    thirds = [[abs(x - Fraction(7, 3)), abs(x - 10)] for x in line]
    audit = pf.audit_prf(between, thirds, metric="precomputed")
    assert (audit.fraction, audit.radius) == (Fraction(4, 3), 1)
    audit = pf.audit_prf(between, np.array(thirds, dtype=float), metric="precomputed")
    assert (audit.ratio, audit.fraction) == (pytest.approx(4 / 3), None)


def test_pipeline_and_its_candidates_are_seen_as_the_last_step_saw_them():
    model = make_pipeline(StandardScaler(), KMeans(4, n_init=1, random_state=0)).fit(X[X[:, 0] > 0])
    seen, centers = model[0].transform(X), model[1].cluster_centers_
    offered = np.vstack([OFFERED, X, model[0].inverse_transform(centers)])
    audit = pf.audit_mpjr_plus(X, model, candidates=offered)
    expected = pf.audit_mpjr_plus(seen, centers, candidates=model[0].transform(offered))
    assert audit.ratio == pytest.approx(expected.ratio) != 1
    assert not audit.k_inferred


def test_frames_are_matched_by_column_name():
    frame = pd.DataFrame(X, columns=["a", "b"], index=[f"p{i}" for i in range(40)])
    audit = pf.audit_prf(frame, pd.DataFrame(OFFERED[CHOSEN], columns=["a", "b"])[["b", "a"]])
    assert audit.ratio == pf.audit_prf(X, OFFERED[CHOSEN]).ratio > 1
    assert audit.coalition_ids == [f"p{i}" for i in audit.coalition]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_rounded_mean_of_equal_points_is_at_those_points(dtype):
    points = np.repeat([[0.1, 0.7], [3.3, 0.2], [9.1, 5.9]], 7, axis=0).astype(dtype)
    centers = np.nextafter(points[::7], dtype(99))
    assert pf.audit_up(points, centers).holds()
    assert pf.audit_prf(points, centers, candidates="agents").holds()
    assert not pf.audit_up(points, centers + 0.01).holds()


def test_small_distances_in_fine_data_are_real():
    points = 1e15 + np.array([[0.0], [0.0], [8.0], [8.0]])
    assert pf.audit_prf(points, 1e15 + np.array([[1.0], [8.0]])).ratio == math.inf
    assert pf.audit_up([0.0, 0.0, 1.0, 1.0], [1e-12, 1.0]).ratio == math.inf


@pytest.mark.parametrize("audit", WITH_CANDIDATES)
def test_results_print_and_serialise(audit):
    result = audit(X, center_indices=CHOSEN, candidates=OFFERED)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["seats"] == result.seats
    assert result.verdict in str(result).lower()


def test_polynomial_parts_build_no_square_table():
    points = np.random.default_rng(0).random((2500, 2))
    tracemalloc.start()
    result = pf.sear(points, 5)
    pf.greedy_capture_centers(points, 5)
    assert pf.audit_pf(points, result).holds(3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2500**2 / 4


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"centers": np.zeros((3, 5))}, r"wrong dimensions.*2 coordinates.*\(3, 5\)"),
        ({"centers": X[:3], "candidates": np.zeros((9, 3))}, "candidates have the wrong dimen"),
        ({"centers": [0.5, 1.5]}, "wrong dimensions"),
        ({"centers": [[0, math.nan]]}, "missing value"),
        ({"centers": []}, "no centers"),
        ({"centers": [0, 1, 2]}, "ambiguous"),
        ({"centers": np.array([0, 1])}, "ambiguous"),
        ({}, "either centers or center_indices"),
        ({"centers": X[:2], "center_indices": [0, 1]}, "not both"),
        ({"centers": X[:3], "candidates": OFFERED}, "center 0 .* not one of the candidates"),
        ({"centers": [X[0], X[1] + 1e-6], "candidates": "agents"}, "center 1 .* not one of"),
        ({"center_indices": [2, 2], "candidates": OFFERED}, "repeats candidate 2"),
        ({"centers": X[:2], "candidates": X[:3], "k": 4}, r"fewer candidates \(3\) than k = 4"),
        ({"center_indices": [40]}, "positions of agents, from 0 to 39, not 40"),
        ({"center_indices": [-1]}, "not -1"),
        ({"center_indices": [0.5]}, "not 0.5"),
        ({"center_indices": [15], "candidates": OFFERED}, "positions of candidates"),
        ({"centers": X[:3], "k": 2}, "3 centers, more than k = 2"),
        ({"centers": np.zeros((41, 2))}, "more than the 40 agents"),
        ({"centers": X[:3], "candidates": "all"}, "unknown candidates"),
        ({"centers": X[:3], "metric": "precomputed"}, 'candidates="precomputed"'),
        ({"centers": KMeans(2)}, "not fitted"),
        ({"centers": DBSCAN().fit(X)}, "no centers"),
    ],
)
@pytest.mark.parametrize("audit", [pf.audit_prf, pf.audit_up])
def test_bad_input_names_its_cause(audit, given, cause):
    with pytest.raises(pf.InputError, match=cause):
        audit(X, **given)


def test_bad_input_without_coordinates():
    between, table = cdist(X, X), cdist(X, OFFERED)
    with pytest.raises(pf.InputError, match="a row for each of the 40 agents"):
        pf.audit_prf(between, table.T, metric="precomputed")
    with pytest.raises(pf.InputError, match="pass the candidates"):
        pf.audit_prf(between, pf.sear(table, 3, candidates="precomputed"), metric="precomputed")
    with pytest.raises(pf.InputError, match="only a loss function"):
        pf.sear(pf.Instance.from_losses(3, lambda agent, group: 1), 2)


def test_bad_input_to_sear():
    with pytest.raises(pf.InputError, match=r"fewer candidates \(2\) than k = 3"):
        pf.sear(X, 3, candidates=X[:2])
    with pytest.raises(pf.InputError, match="unknown split"):
        pf.sear(X, 3, split="far")
    with pytest.raises(pf.InputError, match="k must be"):
        pf.sear(X, 41)


@pytest.mark.parametrize("kind", [int, np.float32, np.float64])
def test_a_center_that_is_really_elsewhere_stays_there(kind):
    points, centers = np.float32([0, 0, 1e5, 1e5]), np.array([[3], [100_000]], dtype=kind)
    assert pf.audit_prf(points, centers).ratio == pf.audit_up(points, centers).ratio == math.inf


def test_moving_a_center_leaves_a_note():
    found = pf.audit_up([0.1, 0.1, 5.0, 5.0], [[math.nextafter(0.1, 1)], [5.0]])
    assert found.holds() and "rounding" in found.instance.notes[0]


def test_float_centers_do_not_merge_large_integers():
    line = [2**60 + step for step in range(4)]
    assert pf.audit_prf(line, [[2**60]] * 2).ratio == 2
    with pytest.raises(pf.InputError, match="digits"):
        pf.audit_prf(line, [[2.0**60]] * 2)


@pytest.mark.parametrize("audit", [pf.audit_pf, pf.audit_mpjr_plus])
def test_a_gain_at_the_very_edge_of_a_tie_ends_the_scan(audit):
    options = {"center_indices": [0], "candidates": "precomputed", "alpha": 1}
    assert audit([[16.700000016700002, 16.7]], **options).upper < 1 + 1e-8


def test_precomputed_candidates_need_no_matrix_of_agents():
    distances = np.random.default_rng(0).random((20_000, 5))
    assert pf.audit_pf(distances, center_indices=[0, 1], candidates="precomputed").optimal


def test_the_wanted_candidate_is_an_unchosen_copy():
    found = pf.audit_mpjr_plus([0, 0, 0, 0], center_indices=[1, 2], candidates=[[0], [0], [9]])
    assert found.wanted_candidates == [0]
