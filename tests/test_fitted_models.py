"""A fitted model is audited in its own space, with its own noise, or refused."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster, mixture
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import haversine_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import propfair as pf

pytestmark = pytest.mark.filterwarnings("ignore")
X = np.random.default_rng(0).normal(size=(18, 2)) / 4 + np.repeat([[1, 0], [0, 2], [3, 3]], 6, 0)
D = cdist(X, X)


def spectral(affinity):
    return cluster.SpectralClustering(3, affinity=affinity, n_neighbors=5, random_state=0)


def distances(data, model, **options):
    return pf.audit_core(data, model, noise="cluster", **options).instance.matrix


@pytest.mark.parametrize(
    ("model", "metric"),
    [
        (cluster.AffinityPropagation(random_state=0), "euclidean"),
        (cluster.AgglomerativeClustering(3, metric="l1", linkage="single"), "cityblock"),
        (cluster.Birch(), "euclidean"),
        (cluster.BisectingKMeans(3), "euclidean"),
        (cluster.DBSCAN(metric="minkowski", p=1), "cityblock"),
        (cluster.HDBSCAN(metric="cosine"), "cosine"),
        (cluster.KMeans(3), "euclidean"),
        (cluster.MeanShift(), "euclidean"),
        (cluster.MiniBatchKMeans(3), "euclidean"),
        (cluster.OPTICS(p=1), "cityblock"),
        (spectral("rbf"), "euclidean"),
        (spectral("nearest_neighbors"), "euclidean"),
        (spectral("laplacian"), "cityblock"),
        (mixture.BayesianGaussianMixture(n_components=3), "euclidean"),
        (mixture.GaussianMixture(3), "euclidean"),
    ],
)
def test_the_space_of_each_clusterer(model, metric):
    assert np.allclose(distances(X, model.fit(X)), cdist(X, X, metric))


def test_a_model_of_precomputed_neighbours_was_given_distances():
    assert np.allclose(distances(D, spectral("precomputed_nearest_neighbors").fit(D)), D)


def test_a_boolean_metric_sees_fractions_as_true():
    shares = np.where(np.random.default_rng(0).random((18, 6)) < 0.4, 0, X[:, :1] / 9)
    shares[:, 0] = 0.3
    model = cluster.OPTICS(metric="dice", min_samples=3).fit(shares)
    assert np.allclose(distances(shares, model), cdist(shares != 0, shares != 0, "dice"))


def test_the_haversine_of_scikit_learn_takes_radians():
    places = X / 3
    model = cluster.DBSCAN(0.3, metric="haversine").fit(places)
    for options in ({}, {"metric": "haversine"}):
        found = distances(places, model, **options)
        assert np.allclose(found, 6371.0088 * haversine_distances(places))


def test_latitude_and_longitude_beside_a_model():
    frame = pd.DataFrame({"lon": [179.5, -179.5, 170, -170, 171], "lat": [-17, -17, -17, 0, -17]})
    assert pf.audit_core(frame, cluster.KMeans(2).fit(frame)).metric == "euclidean"
    model = pf.SEAR(3, metric="haversine").fit(frame)
    assert model.metric_ == "haversine"
    assert model.predict(frame).tolist() == model.labels_.tolist()
    for data in (frame, frame.to_numpy()):
        assert np.array_equal(distances(data, model), pf.Instance.from_points(frame).matrix)


class Foreign:
    def fit(self, X):
        self.labels_ = np.arange(len(X)) % 3
        return self


def test_k_modes_counts_mismatches():
    def matching_dissim(a, b):
        return (a != b).sum(axis=1)

    codes = np.round(X).astype(int)
    model = Foreign().fit(codes)
    model.cat_dissim = matching_dissim
    assert np.allclose(distances(codes, model), cdist(codes, codes, "hamming"))


class Spherical(cluster.KMeans):
    pass


@pytest.mark.parametrize(
    "model", [Foreign(), Spherical(3), spectral("poly"), cluster.DBSCAN(metric="minkowski", p=3)]
)
def test_an_unknown_space_needs_a_metric(model):
    with pytest.raises(pf.InputError, match="metric="):
        pf.audit_core(X, model.fit(X))
    assert np.allclose(distances(X, model, metric="l1"), cdist(X, X, "cityblock"))


def test_a_model_of_similarities_needs_distances():
    model = cluster.AffinityPropagation(affinity="precomputed", random_state=0).fit(-D)
    with pytest.raises(pf.InputError, match="similarities"):
        pf.audit_core(-D, model)
    assert np.allclose(distances(D, model, metric="precomputed"), D)


def test_a_model_of_one_column_takes_a_line():
    model = cluster.AgglomerativeClustering(3).fit(X[:, :1])
    assert np.allclose(distances(X[:, 0], model), cdist(X[:, :1], X[:, :1]))


def test_models_of_other_data_are_refused():
    with pytest.raises(pf.InputError, match="clusters columns"):
        pf.audit_core(D, cluster.FeatureAgglomeration(3).fit(D), metric="euclidean")
    with pytest.raises(pf.InputError, match="fitted on 2 columns"):
        pf.audit_core(X[:, :1], cluster.AgglomerativeClustering(3).fit(X))


@pytest.mark.parametrize("bandwidth", [0.5, None])
def test_the_orphans_of_mean_shift_are_noise(bandwidth):
    model = cluster.MeanShift(bandwidth=bandwidth, cluster_all=False, seeds=X[[0, 6]]).fit(X)
    members = np.flatnonzero(model.labels_ >= 0).tolist()
    with pytest.raises(pf.InputError, match="marks noise"):
        pf.audit_core(X, model)
    assert pf.audit_core(X, model, noise="drop").instance.ids == members
    if bandwidth is None:
        with pytest.raises(pf.InputError, match="same order"):
            pf.audit_core(X[::-1], model, noise="drop")


def test_the_three_kinds_of_noise_of_hdbscan():
    broken = np.concatenate([X, [[np.inf, 0], [np.nan, 0], [90, 90]]])
    model = cluster.HDBSCAN(4).fit(broken)
    assert model.labels_[18:].tolist() == [-2, -3, -1]
    right = pf.audit_core(X, model.labels_[:18], noise="drop")
    filled = np.nan_to_num(broken, posinf=0)
    for data, labels in ((broken, model), (filled, model), (filled, model.labels_)):
        found = pf.audit_core(data, labels, noise="drop")
        assert (found.ratio, found.instance.ids) == (right.ratio, list(right.instance.ids))
    labels = [0, 0, -2, -3]
    assert pf.audit_core(range(4), labels, noise="cluster").k == 2
    assert pf.audit_core(range(4), labels, noise="singletons").k == 3


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frozen_models_and_pipelines_on_any_frame(make):
    features = {"x": X[:, 0], "y": X[:, 1] * 100}
    frame = make({"id": np.arange(18) * 7, **dict(reversed(features.items()))})
    scaler = StandardScaler().fit(make(features))
    plain = cluster.KMeans(4, random_state=0).fit(make(features))
    piped = make_pipeline(FrozenEstimator(scaler), cluster.KMeans(4)).fit(make(features))
    for model, seen in ((plain, X * [1, 100]), (piped, scaler.transform(make(features)))):
        last = piped[-1] if model is piped else plain
        for given in (model, FrozenEstimator(model)):
            audit = pf.audit_core(frame, given)
            assert audit.ratio == pytest.approx(pf.audit_core(seen, last.labels_).ratio)
            assert audit.instance.ids == list(range(0, 126, 7))
            right = pf.audit_pf(seen, last.cluster_centers_).ratio
            assert pf.audit_pf(frame, given).ratio == pytest.approx(right)
