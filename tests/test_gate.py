"""Data that would be misread, were it handed to NumPy as it is."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial import distance
from sklearn.cluster import KMeans

import propfair as pf

POINTS = np.array([[0.0, 0], [1, 0], [10, 0], [13, 0]])
LABELS = [0, 1, 0, 1]
MASKED = np.ma.masked_greater(POINTS, 12)
DOORS = {
    "audit": lambda X: pf.audit_core(X, LABELS),
    "from_points": pf.Instance.from_points,
    "from_distances": pf.Instance.from_distances,
    "centers": lambda X: pf.audit_prf(POINTS, X),
    "candidates": lambda X: pf.sear(POINTS, 2, candidates=X),
    "to candidates": lambda X: pf.audit_pf(X, center_indices=[0], candidates="precomputed"),
    "beside a model": lambda X: pf.audit_core(X, KMeans(2, n_init=1).fit(POINTS)),
    "estimator": lambda X: pf.GreedyCapture(2).fit(X),
}


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (MASKED, "masked"),
        (list(MASKED), "masked"),
        (np.zeros(4, "f8,f8"), "structured array"),
        ({0: 1, 1: 2, 2: 3, 3: 4}, "dict: pass a DataFrame"),
        ({0, 1, 2, 3}, "set: it has no order"),
        ((row for row in POINTS), r"generator: .*list\("),
        (pl.LazyFrame(POINTS), "collect"),
        (object(), "object: pass a NumPy array"),
    ],
)
def test_other_types_are_refused_by_name_at_every_door(X, cause, door):
    with pytest.raises(pf.InputError, match=cause):
        DOORS[door](X)


def test_masked_labels_are_refused():
    with pytest.raises(pf.InputError, match="labels are masked"):
        pf.audit_core(POINTS, np.ma.masked_equal(LABELS, 1))


def test_a_column_of_vectors_is_not_left_out():
    for frame in (pl.DataFrame({"year": [5, 6, 7, 8], "embedding": POINTS}), pl.Series(POINTS)):
        with pytest.raises(pf.InputError, match="holds vectors"):
            pf.audit_core(frame, LABELS)


def test_a_missing_label_beside_a_frame_is_named():
    with pytest.raises(pf.InputError, match=r"agent 1.*missing"):
        pf.audit_core(pd.DataFrame(POINTS), [0, pd.NA, 0, 1])


def test_sparse_tables_that_cannot_be_read():
    with pytest.raises(pf.InputError, match="past the limit"):
        pf.audit_core(sparse.csr_array((4, 10**9)), LABELS, metric="cityblock")
    with pytest.raises(pf.InputError, match="leaves distances out"):
        pf.Instance.from_distances(sparse.csr_array(1 - np.eye(4)))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_ids_and_labels_of_any_frame_are_no_features(make):
    frame = make({"id": [100, 300, 200, 400], "x": [0, 1, 10, 13], "cluster": LABELS})
    for labels in ("cluster", frame["cluster"], LABELS):
        assert pf.audit_core(frame, labels, loss="max").ratio == 10


def test_a_frame_without_an_index_takes_a_series_by_position():
    shuffled = pd.Series([0, 0, 1, 1], index=[0, 2, 1, 3])
    assert pf.audit_core(pl.DataFrame({"x": [0, 1, 10, 13]}), shuffled).ratio == 1
    frame = pd.DataFrame({"x": [0, 1, 10, 13]}, index=shuffled.index)
    assert pf.audit_core(frame, pl.Series([0, 0, 1, 1])).ratio == 1


@pytest.mark.parametrize("name", ["team", 1, ("team", "")])
def test_a_column_of_labels_under_any_name(name):
    x, teams = np.array([0, 1, 2, 3, 10, 11, 12, 13]) / 100, np.array([0, 1] * 4)
    frame = pd.DataFrame({("x", "") if isinstance(name, tuple) else 0: x, name: teams})
    right, column = pf.audit_core(x, teams).ratio, frame[name]
    assert right > 2
    for labels in (name, column, column.map(str), teams, list(teams), frame[[name]]):
        assert pf.audit_core(frame, labels).ratio == pytest.approx(right)


def test_labels_that_are_only_named_after_a_column_leave_it_a_feature():
    frame = pd.DataFrame({"age": [20, 21, 60, 62], "pay": [1, 5, 1, 5]})
    assert pf.audit_core(frame, frame.age > 40).instance.columns == ("age", "pay")


def test_in_few_rows_a_column_that_equals_the_labels_is_ambiguous():
    with pytest.raises(pf.InputError, match="labels='team'"):
        pf.audit_core(pd.DataFrame({"x": [0, 1, 10, 13], "team": LABELS}), LABELS)


def test_row_numbers_are_known_in_any_order():
    frame = pd.DataFrame({"ticket": range(500, 508), "x": [0, 1, 2, 3, 10, 11, 12, 13]})
    assert pf.audit_core(frame[::-1], LABELS * 2).instance.columns == ("x",)


def test_centers_with_other_names_are_not_taken_in_the_wrong_order():
    frame = pd.DataFrame({"lat": [0, 1, 10, 13], "lon": [50, 50, 50, 50]})
    right = pf.audit_pf(frame, [[0, 50], [1, 50]]).ratio
    for names in (["LON", "Lat"], ["longitude", "latitude"]):
        assert pf.audit_pf(frame, pd.DataFrame([[50, 0], [50, 1]], columns=names)).ratio == right
    with pytest.raises(pf.InputError, match="named as the agents' are"):
        pf.audit_pf(frame, pd.DataFrame([[50, 0], [50, 1]], columns=["lon", "north"]))


@pytest.mark.parametrize(
    "X",
    [
        np.exp(-distance.cdist(POINTS, POINTS)),
        pd.DataFrame(np.arange(16).reshape(4, 4) * 1.5, list("abcd"), list("abcd")),
        pl.DataFrame({"from": list("aabb"), "to": list("bccd"), "km": [1, 2, 3, 5]}),
    ],
)
def test_tables_of_pairs_are_not_points(X):
    with pytest.raises(pf.InputError, match="pairs"):
        pf.audit_core(X, LABELS)


def test_a_graph_is_read_by_its_paths():
    club = nx.karate_club_graph()
    audit = pf.audit_core(club, dict(club.nodes(data="club")), loss="max")
    assert (audit.ratio, audit.metric) == (pytest.approx(4 / 3), "shortest path")
    with pytest.raises(pf.InputError, match="dict by node"):
        pf.audit_core(nx.path_graph([0, 2, 1, 3]), clusters=[{0, 2}, {1, 3}])


def test_the_weight_of_a_graph():
    def row(**options):
        return pf.Instance.from_graph(graph, **options).matrix[0].tolist()

    graph = nx.Graph([(0, 1, {"km": 2}), (1, 2, {"km": 3}), (0, 2, {"km": 4})])
    assert row() == row(weight=None) == [0, 1, 1]
    assert row(weight="km") == [0, 2, 4]
    assert row(weight=lambda u, v, edge: edge["km"] ** 2) == [0, 4, 13]
    assert row(weight=lambda u, v, edge: None if edge["km"] == 4 else edge["km"]) == [0, 2, 5]
    for weight, cause in [
        ("miles", "no edge has the attribute 'miles'.*km"),
        (lambda u, v, edge: u + 1, "not symmetric"),
        (lambda u, v, edge: None, "not connected"),
    ]:
        with pytest.raises(pf.InputError, match=cause):
            row(weight=weight)


def test_an_asymmetric_function_is_refused_in_either_order():
    def uphill(u, v):
        return v[0] - u[0] if v[0] > u[0] else 10 * (u[0] - v[0])

    for points in ([7, 8, 11, 6], [6, 11, 8, 7]):
        with pytest.raises(pf.InputError, match="not symmetric"):
            pf.audit_core(points, [0, 0, 1, 1], loss="max", metric=uphill)


def one_way_street(u, v):
    return abs(u[0] - v[0]) + ((u[0], v[0]) == (19, 1))


@pytest.mark.parametrize("limit", ["", "_BLOCK_ENTRIES", "DENSE_LIMIT"])
def test_one_asymmetric_pair_is_found_on_every_path(limit, monkeypatch):
    if limit:
        monkeypatch.setattr(f"{pf.Instance.__module__}.{limit}", 10)
    for points in (range(20), range(19, -1, -1)):
        with pytest.raises(pf.InputError, match=r"not symmetric: from \[19?\.0\] to \[19?\.0\]"):
            pf.audit_core(points, [0, 1] * 10, metric=one_way_street)


def test_an_asymmetric_way_to_a_center_is_found():
    for agents, center in ((range(4), 19), (range(16, 20), 1)):
        with pytest.raises(pf.InputError, match="not symmetric"):
            pf.audit_pf(agents, [[center]], metric=one_way_street)


def test_the_rounding_of_a_function_is_no_asymmetry():
    def cosine(u, v):
        return max(0, 1 - u @ v / np.linalg.norm(u) / np.linalg.norm(v))

    points = np.random.default_rng(0).random((15, 3))
    points = np.concatenate([points, 3 * points])
    matrix = pf.Instance.from_points(points, metric=cosine).matrix
    assert (matrix == matrix.T).all()
    assert np.allclose(matrix, distance.cdist(points, points, "cosine"))


@pytest.mark.parametrize(
    ("alias", "name"),
    [("mahal", "mahalanobis"), ("se", "seuclidean"), ("co", "correlation"), ("cheb", "chebyshev")],
)
def test_an_alias_is_its_metric_across_blocks(alias, name):
    points = np.sort(np.random.default_rng(0).exponential(size=(900, 3)), axis=0) ** [1, 2, 3]
    instance = pf.Instance.from_points(points, metric=alias)
    assert instance.metric == name
    assert np.allclose(instance.matrix, distance.squareform(distance.pdist(points, name)))


@pytest.mark.parametrize(("metric", "cause"), [("test_seuclidean", "one of"), ("dice", "0 and 1")])
def test_metrics_that_are_no_distance_here(metric, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.Instance.from_points(POINTS / 20 + 0.1, metric=metric)


def test_condensed_distances_must_fill_a_triangle():
    assert pf.Instance.from_distances([1, 2**70, 3]).matrix[2].tolist() == [2**70, 3, 0]
    assert pf.Instance.from_distances(np.ones(200 * 199 // 2)).n == 200
    with pytest.raises(pf.InputError, match="condensed"):
        pf.Instance.from_distances([1, 2, 3, 4])


def test_the_noise_of_float32_survives_widening():
    clean = distance.cdist(POINTS, POINTS) / 10
    noisy = clean + np.diag([6e-8, 0, 1.2e-7, -1.2e-7])
    assert np.array_equal(pf.Instance.from_distances(noisy).matrix, clean)
    with pytest.raises(pf.InputError, match="diagonal"):
        pf.Instance.from_distances(clean + 1e-3 * np.eye(4))
