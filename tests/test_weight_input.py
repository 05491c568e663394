"""Weights reach their rows, however they are given, and are never taken for a feature."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from seeds import seeds
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import propfair as pf
from propfair.reading.centers import as_placement
from propfair.reading.column_roles import names_weights
from propfair.reading.inputs import as_clustering, as_instance

NAMES, WEIGHTS = [*"abcdefghi"], [5, 1, 0, 20, 3, 3, 7, 2, 40]
XY = np.array([[0, 1, 2, 10, 11, 13, 30, 31, 35], [1, 0, 4, 2, 7, 3, 5, 9, 0.5]]).T
FRAME = pd.DataFrame({"id": NAMES, "x": XY[:, 0], "y": XY[:, 1], "w": WEIGHTS})
LABELS, BY_ID = [0, 1, 0, 1, 1, 0, 2, 2, 1], dict(zip(NAMES[::-1], WEIGHTS[::-1], strict=True))
DISTANCES = cdist(XY, XY)
MATRIX = pd.DataFrame(DISTANCES, NAMES, NAMES)
PLAIN = FRAME.drop(columns="w")


def check(instance, weights=WEIGHTS):
    assert instance.weights.tolist() == pytest.approx(weights)
    assert instance.matrix == pytest.approx(DISTANCES)


@pytest.mark.parametrize(
    ("X", "weights"),
    [
        (XY, WEIGHTS),
        (XY, dict(reversed(list(enumerate(WEIGHTS))))),
        (FRAME, "w"),
        (FRAME, " W"),
        (FRAME, FRAME.w),
        (FRAME, FRAME.w[::-1]),
        (FRAME, FRAME.w.rename("other")[::-1]),
        (FRAME, FRAME.w.to_numpy()),
        (FRAME, BY_ID),
        (FRAME, FRAME[["id", "w"]][::-1]),
        (FRAME.astype({"w": "Int64"}), "w"),
        (FRAME.astype({"w": str}), "w"),
        (FRAME.rename(columns={"w": 7}), 7),
        (FRAME.set_index("id"), pd.Series(BY_ID)),
        (PLAIN, pd.Series(BY_ID)),
        (pl.from_pandas(FRAME), "w"),
        (pl.from_pandas(FRAME), pl.from_pandas(FRAME)["w"]),
        (pl.from_pandas(FRAME).to_arrow(), "w"),
        (pf.Instance.from_points(XY, ids=NAMES), BY_ID),
    ],
)
def test_every_form_of_weights(X, weights):
    check(as_instance(X, weights=weights))
    check(as_clustering(X, LABELS, weights=weights).instance)
    check(as_placement(X, center_indices=[0, 3], weights=weights).instance)


def test_weights_beside_labels_distances_and_nodes():
    check(as_clustering(FRAME.assign(team=LABELS), "team", weights="w").instance)
    check(as_instance(FRAME, weights=FRAME.w / 81), [w / 81 for w in WEIGHTS])
    beside = MATRIX.assign(w=WEIGHTS, team=LABELS)
    check(as_clustering(beside, "team", weights="w", metric="precomputed").instance)
    beside = beside.drop(columns="team").reset_index()
    for weights in ("w", beside.w):
        check(
            as_placement(beside, center_indices=[0], weights=weights, metric="precomputed").instance
        )
    graph = nx.from_pandas_adjacency(MATRIX)
    nx.set_node_attributes(graph, BY_ID, "people")
    check(as_instance(graph, weights="people"))
    check(as_clustering(graph, LABELS, weights=BY_ID).instance)
    table = MATRIX.iloc[:, :3].assign(population=WEIGHTS)
    asked = {"center_indices": [0], "candidates": "precomputed"}
    for weights in ("population", table.population[::-1]):
        placed = as_placement(table, **asked, weights=weights)
        assert (len(placed.candidates), placed.instance.weights.tolist()) == (3, WEIGHTS)
    with pytest.raises(pf.InputError, match="population may say how many"):
        as_placement(table, **asked)


def test_weights_and_noise():
    labels = [0, -1, 0, -1, 1, 1, 2, 2, 1]
    dropped = as_clustering(FRAME, labels, weights="w", noise="drop").instance
    assert (dropped.ids[1], dropped.weights.tolist()) == ("c", [5, 0, 3, 3, 7, 2, 40])
    for noise in ("drop", "singletons", "cluster"):
        repeated = as_clustering(XY.repeat(WEIGHTS, 0), np.repeat(labels, WEIGHTS), noise=noise)
        assert as_clustering(XY, labels, weights=WEIGHTS, noise=noise).quota == repeated.quota
    with pytest.raises(pf.InputError, match="no agent is left"):
        as_clustering([0, 1], [0, -1], weights=[0, 2], noise="drop")


def test_weights_and_fitted_models():
    features = FRAME[["x", "y"]]
    chooser = make_column_transformer(("passthrough", ["x", "y"]))
    picking = make_pipeline(chooser, KMeans(3, random_state=0)).fit(FRAME)
    models = [KMeans(3, random_state=0).fit(data) for data in (features, XY)]
    for model in (*models, picking):
        for X, weights in ((FRAME, "w"), (FRAME, FRAME.w[::-1]), (pl.from_pandas(FRAME), "w")):
            check(as_clustering(X, model, weights=weights).instance)
            check(as_placement(X, model, weights=weights).instance)
    check(as_clustering(FRAME, DBSCAN(9, min_samples=1).fit(XY), weights="w").instance)
    scaling = make_pipeline(StandardScaler(), KMeans(3, random_state=0))
    weighted = pf.Instance.from_points(XY).with_weights(WEIGHTS)
    assert as_clustering(weighted, scaling.fit(XY)).instance.weights.tolist() == WEIGHTS
    numbers = FRAME.drop(columns="id")
    for model in (scaling.fit(numbers), KMeans(3).fit(numbers), KMeans(3).fit(numbers.to_numpy())):
        with pytest.raises(pf.InputError, match="fitted on the column w, which holds the weights"):
            as_clustering(FRAME, model, weights="w")
        assert as_clustering(FRAME, model, weights=WEIGHTS).instance.points.shape == (9, 3)


def third(value):
    return [*WEIGHTS[:2], value, *WEIGHTS[3:]]


@pytest.mark.parametrize(
    ("X", "weights", "cause"),
    [
        (XY, third(-2), r"row 2 \(counting from 0\): the weight -2 is negative"),
        (XY, third(None), "row 2 .*missing"),
        (XY, third(np.nan), "row 2 .*missing"),
        (XY, np.array(third(np.inf)), "row 2 .*infinite"),
        (XY, third("many"), "row 2 .*'many' is not a finite number"),
        (XY, [0] * 9, "all the weights are zero"),
        (XY, WEIGHTS[1:], "8 weights for 9 agents"),
        (FRAME, [[1, 2]] * 9, "weights must be flat"),
        (XY, "w", "X is no DataFrame"),
        (XY, 3, "one weight per agent"),
        (FRAME, "people", "no column 'people'"),
        (FRAME.assign(w=third("")), "w", "row 2 .*id c, column w: the weight is missing"),
        (FRAME.assign(w=pd.array(third(None))), "w", "id c, column w: the weight is missing"),
        (FRAME, FRAME.w.where(FRAME.w > 0), "id c, column w: the weight is missing"),
        (PLAIN, {"a": 1}, "no weight has the id b"),
        (FRAME, FRAME.x > 5, "name of the column x, but other values"),
        (FRAME.assign(Population=XY[:, 0] + 9), "w", "--weights.*--columns.*--ignore.*from_points"),
        (nx.path_graph(9), "weight", "no node has the attribute"),
    ],
)
def test_unfit_weights(X, weights, cause):
    with pytest.raises(pf.InputError, match=cause):
        as_clustering(X, LABELS, weights=weights)


def test_names_that_mean_weights():
    for name in [
        "population",
        "POP_2020",
        "fnlwgt",
        "sample_weight",
        "SampleWeight",
        "Total.Population",
    ]:
        assert names_weights(name)
        with pytest.raises(pf.InputError, match="how many agents each row stands for"):
            as_instance(FRAME.rename(columns={"w": name}))
    for name in ("weight", "wt", "Weight (kg)", "population density", "count", "frequency"):
        assert as_instance(FRAME.rename(columns={"w": name})).columns == ("x", "y", name)
    people = FRAME.drop(columns="id").rename(columns={"w": "population"})
    assert as_instance(pf.Instance.from_points(people)).columns == ("x", "y", "population")
    assert as_instance(people.population).weights is None
    check(as_instance(people, weights=people.population + 1), [w + 1 for w in WEIGHTS])


def test_weights_in_files(saved, tmp_path):
    data = saved(FRAME.rename(columns={"w": "Population"}).to_csv(index=False))
    check(pf.load_dataset(data, weights="population").instance)
    with pytest.raises(pf.InputError, match=r"--weights.*--columns.*--ignore"):
        pf.load_dataset(data)
    assert pf.load_dataset(data, ignore="population").instance.weights is None
    assert pf.load_dataset(data, columns="x,population").instance.columns == ("x", "Population")
    np.save(tmp_path / "w.npy", WEIGHTS)
    files = [
        saved(FRAME[["id", "w"]][::-1].to_csv(index=False), "by-id.csv"),
        saved(FRAME[["w", "id"]][::-1].to_csv(index=False, header=False), "bare.csv"),
        saved("\n".join(map(str, WEIGHTS)), "column.txt"),
        tmp_path / "w.npy",
    ]
    matrix = saved(MATRIX.to_csv(), "matrix.csv")
    for weights in files:
        check(pf.load_dataset(data, weights=weights).instance)
        check(pf.load_dataset(matrix, weights=weights, metric="precomputed").instance)
    beside = saved(MATRIX.assign(w=WEIGHTS, team=LABELS).to_csv(), "beside.csv")
    read = pf.load_dataset(beside, weights="w", labels="team", metric="precomputed")
    check(read.instance)
    assert read.labels == LABELS
    np.save(tmp_path / "all.npy", np.column_stack([XY, WEIGHTS]))
    check(pf.load_dataset(tmp_path / "all.npy", weights="3").instance)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,w\n1,2\n5,-1\n", "data.csv, row 3, column w: the weight -1 is negative"),
        ("x,w\n1,2\n5,\n7,1\n", "row 3, column w: the weight is missing"),
        ("x,w\n1,2\n5,n/a\n7,1\n", r"row 3, column w: the weight is missing \('n/a'\)"),
        ("x,w\n1,0\n5,0\n", "all the weights are zero"),
        ("x\tw\n1,5\t1.234\n5,5\t12\n", "either a decimal mark or a thousands mark"),
        ("x,y\n1,2\n5,1\n", "the weights 'w' are not a file, and there is no column"),
    ],
)
def test_unfit_weights_in_a_file(saved, text, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.load_dataset(saved(text), weights="w")


def test_whatever_is_fitted_to_weighted_rows_is_fitted_to_the_repeated_rows(saved):
    for seed in seeds(8):
        random = np.random.default_rng(seed)
        points, weights = random.normal(size=(10, 2)), random.integers(0, 4, 10)
        weights[:4] += 1
        rows = np.arange(10).repeat(weights)
        for metric in ("seuclidean", "mahalanobis", "gower"):
            expected = as_instance(points[rows], metric).matrix
            given = pf.Instance.from_points(points).with_weights(weights)
            for found in (as_instance(points, metric, weights=weights), as_instance(given, metric)):
                assert found.matrix[np.ix_(rows, rows)] == pytest.approx(expected)
        table = pd.DataFrame(points, columns=["x", "y"])
        scaled = pf.load_dataset(
            saved(table.assign(w=weights).to_csv(index=False)), weights="w", standardize=True
        ).instance
        assert scaled.points[rows] == pytest.approx(StandardScaler().fit_transform(points[rows]))
        assert scaled.weights.tolist() == weights.tolist()


def test_with_weights_matches_a_series_by_id():
    people = pf.Instance.from_points([0, 1, 10, 13], ids=list("abcd"))
    weights = pd.Series([1, 1, 1, 5], list("abcd"))[::-1]
    assert people.with_weights(weights).weights.tolist() == [1, 1, 1, 5]
    with pytest.raises(pf.InputError, match="index is not the ids"):
        people.with_weights(weights.rename({"a": "z"}))


def test_a_plain_index_is_ambiguous_beside_shuffled_whole_ids():
    people = pf.Instance.from_points([0, 1, 10, 13], ids=[3, 2, 1, 0])
    plain = pd.Series([1, 1, 2, 2])
    for given in ({"labels": plain}, {"labels": [0, 0, 1, 1], "weights": plain}):
        with pytest.raises(pf.InputError, match="in another order"):
            pf.audit_core(people, **given)


def test_a_column_of_the_weights_is_no_candidate():
    table = pd.DataFrame({"A": [0, 1, 10, 13], "B": [13, 12, 3, 2], "size": [1, 2, 1, 2]})
    given = {"center_indices": [0, 1], "candidates": "precomputed"}
    assert pf.audit_pf(table, weights=table["size"].to_numpy(), **given).ratio == 1


def test_a_frame_of_ids_and_weights_may_call_its_ids_name():
    data, weights = (pd.DataFrame({"name": ["a", "b"], x: [1, 2]}) for x in "xw")
    assert pf.audit_pf(data, [[0.5]], weights=weights[::-1]).instance.weights.tolist() == [1, 2]


def test_the_least_quota_of_heavy_divisible_weights():
    found = pf.least_quota([0, 1, 10, 13], [0, 0, 1, 1], loss="max", weights=[1e8 + 0.5] * 4)
    assert found.value == 100_000_001
