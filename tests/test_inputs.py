"""The forms in which Python code passes data and labels."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from propfair.algorithms.sear import sear
from propfair.errors import InputError
from propfair.reading.inputs import as_clustering, as_instance

LINE = [0, 1, 10, 11]


def named(clustering):
    return [clustering.names[label] for label in clustering.labels]


@pytest.fixture
def people():
    return pd.DataFrame(
        {"id": [7, 3, 9, 5], "x": [0, 1, 10, 11.5], "y": [5, 5, 6, 5], "city": list("rrss")}
    )


@pytest.mark.parametrize(
    "labels",
    [
        [5, 5, 2, 2],
        np.array([10**12, 10**12, 0, 0]),
        list("bbaa"),
        [1, 1, "1", "1"],
        (1.5, 1.5, 0, 0),
    ],
)
def test_labels_keep_their_names(labels):
    clustering = as_clustering(LINE, labels)
    assert named(clustering) == list(labels)
    assert (clustering.quota.k, clustering.k_inferred) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"labels": [0, 0, 1]}, "3 labels for 4"),
        ({"labels": [0, None, 1, 1]}, "agent 1.*missing"),
        ({"labels": np.array([0, 1, np.nan, 1])}, "agent 2.*missing"),
        ({"labels": [[0, 1], [2], [3], []]}, "clusters="),
        ({"labels": 3}, "one label per agent"),
        ({"labels": [0, 1, 2, 2], "k": 2}, "more than k"),
        ({"labels": [0, 0, 0, 0], "k": 5}, "from 1 to n"),
        ({"labels": [0, 0, -1, 1]}, "noise"),
        ({"labels": np.array([0, 0, -1.0, 1])}, "noise"),
        ({"labels": [-1] * 4, "noise": "drop"}, "no agent is left"),
        ({}, "either labels or clusters"),
        ({"clusters": [[0, 1], [1, 2, 3]]}, "twice"),
        ({"clusters": [[0, 1], [3]]}, "agent 2 is in no cluster"),
        ({"clusters": [[0, 1], [2, -1]]}, "no agent"),
        ({"labels": KMeans(2)}, "not fitted"),
    ],
)
def test_bad_clusterings(arguments, cause):
    with pytest.raises(InputError, match=cause):
        as_clustering(LINE, **arguments)


def test_the_three_readings_of_noise():
    labels = [-1, 4, 4, -1]
    assert named(as_clustering(LINE, labels, noise="cluster")) == labels
    assert named(as_clustering(LINE, labels, noise="singletons")) == ["noise 0", 4, 4, "noise 3"]
    dropped = as_clustering(LINE, labels, noise="drop")
    assert (dropped.instance.ids, named(dropped), dropped.quota.k) == ([1, 2], [4, 4], 1)


def test_a_square_table_is_not_taken_for_points_unasked():
    distances = abs(np.subtract.outer(LINE, LINE))
    for table in (distances, pd.DataFrame(distances)):
        with pytest.raises(InputError, match="looks like a distance matrix"):
            as_instance(table)
        assert as_instance(table, "euclidean").points.shape == (4, 4)
        assert as_instance(table, "precomputed").matrix.tolist() == distances.tolist()


def test_a_frame_gives_ids_features_and_notes(people):
    instance = as_instance(people)
    assert (instance.ids, instance.columns) == ([7, 3, 9, 5], ("x", "y"))
    assert "Left out as text: city." in instance.notes
    assert as_instance(people.set_index("city")[["x"]]).ids == list("rrss")


@pytest.mark.parametrize("bad", [np.nan, "?"])
def test_a_bad_cell_in_a_frame_is_named(people, bad):
    with pytest.raises(InputError, match="row 2, column x"):
        as_instance(people.assign(x=[0, 1, bad, 3]))


def test_the_label_column_is_no_feature(people):
    frame = people.assign(group=[1, 1, 2, 2])
    for labels in ("group", frame["group"]):
        clustering = as_clustering(frame, labels)
        assert (clustering.instance.columns, named(clustering)) == (("x", "y"), [1, 1, 2, 2])


def test_a_stored_copy_of_the_labels_is_no_feature():
    labels = np.arange(9) % 2
    frame = pd.DataFrame({"height": np.arange(9) ** 2, "km": labels})
    assert as_clustering(frame, labels).instance.columns == ("height",)


def test_series_and_dicts_match_by_id(people):
    by_id = {5: "b", 9: "b", 3: "a", 7: "a"}
    for frame in (people, people.set_index("id")):
        table = pd.DataFrame({"group": by_id.values(), "id": by_id.keys()})
        for labels in (by_id, table, pd.Series(by_id), pd.Series(list("aabb"))):
            assert named(as_clustering(frame, labels)) == list("aabb")
    assert named(as_clustering(people, pd.Series(list("aabb"))[::-1])) == list("aabb")
    with pytest.raises(InputError, match="no label has the id 7"):
        as_clustering(people, pd.Series(list("aabb"), index=[1, 3, 9, 5]))
    with pytest.raises(InputError, match="another order"):
        as_clustering(people[::-1], pd.Series(list("aabb")))


def test_a_pipeline_is_audited_in_the_space_of_its_last_step(people):
    scaler = make_column_transformer((StandardScaler(), ["x"]))
    model = make_pipeline(scaler, KMeans(2, random_state=0)).fit(people)
    clustering = as_clustering(people, model)
    np.testing.assert_allclose(clustering.instance.points, model[0].transform(people))
    assert clustering.instance.ids == [7, 3, 9, 5]
    assert (clustering.quota.k, clustering.k_inferred) == (2, False)


@pytest.mark.parametrize(
    "model", [KMeans(2), AgglomerativeClustering(2), GaussianMixture(2), DBSCAN(3, min_samples=2)]
)
def test_fitted_estimators(people, model):
    clustering = as_clustering(people, model.fit(people[["x", "y"]]))
    assert clustering.labels.tolist() in ([0, 0, 1, 1], [1, 1, 0, 0])
    assert clustering.instance.columns == ("x", "y")


def test_an_estimator_brings_its_metric_and_labels_the_rows_it_is_given():
    points = np.array([[0, 0], [1, 1], [10, 10], [11, 11.0]])
    model = DBSCAN(3, min_samples=2, metric="manhattan").fit(points)
    assert as_clustering(points, model).instance.metric == "cityblock"
    model, order = KMeans(2).fit(points), [0, 2, 1, 3]
    assert named(as_clustering(points[order], model)) == model.labels_[order].tolist()


def test_a_model_fitted_on_an_array_audits_the_frame(people):
    model = KMeans(2).fit(people[["x", "y"]].to_numpy(dtype=np.float32))
    clustering = as_clustering(people, model)
    assert (named(clustering), clustering.instance.columns) == (model.labels_.tolist(), ("x", "y"))


def test_an_algorithms_result_brings_the_k_it_was_asked_for():
    assert as_clustering([0, 0, 0, 5], sear([0, 0, 0, 5], 4)).quota.k == 4


def test_fractions_in_a_frame_stay_exact():
    assert as_instance(pd.DataFrame({"x": [Fraction(1, 3), Fraction(2)]})).exact


def test_plain_arrays_import_nothing_heavy():
    code = (
        "import sys; from propfair.reading.inputs import as_clustering;"
        "as_clustering([0, 1], [0, 1]); print({'pandas', 'sklearn'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
