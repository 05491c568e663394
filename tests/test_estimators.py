"""The scikit-learn estimators, the scorer, and the baseline algorithms."""

import pickle
from itertools import product

import numpy as np
import pytest
from seeds import seeds
from sklearn import config_context
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import propfair as pf
from propfair.algorithms.baselines import kmeans, kmedoids
from propfair.algorithms.registry import find_algorithm

IRIS = load_iris().data
PEOPLE = np.random.default_rng(0).integers(1, 40, 150) ** 2


def excuses(estimator):
    reason = "the check shuffles the weighted rows, and SEAR breaks ties by the order of the rows"
    kinds = ("dense", "sparse") if isinstance(estimator, pf.SEAR) else ()
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [pf.GreedyCapture(), pf.GreedyCohesive(), pf.SEAR()], expected_failed_checks=excuses
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
def test_sear_with_weights_is_sear_on_rows_repeated_in_order():
    for seed in seeds(5):
        X, people = np.random.default_rng(seed).random((15, 30)), np.arange(seed, seed + 15) % 5
        repeated = pf.SEAR().fit(X.repeat(people, axis=0)).predict(X)
        assert pf.SEAR().fit(X, sample_weight=people).predict(X).tolist() == repeated.tolist()


def test_the_guarantees_hold_through_a_pipeline():
    def fitted(step):
        return make_pipeline(StandardScaler(), step).fit(IRIS)

    assert pf.audit_core(IRIS, fitted(pf.GreedyCapture(5)), loss="max").holds(2)
    assert pf.audit_fjr(IRIS, fitted(pf.GreedyCohesive(5))).ratio == 1
    assert pf.audit_prf(IRIS, fitted(pf.SEAR(5))).ratio == 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "mahalanobis", "precomputed"])
def test_sear_predicts_its_own_labels(metric):
    X = pf.Instance.from_points(IRIS).matrix if metric == "precomputed" else IRIS
    model = pf.SEAR(4, metric=metric).fit(X)
    assert model.predict(X[:70]).tolist() == model.labels_[:70].tolist()
    assert pf.audit_prf(X, model).ratio == 1


def test_fewer_clusters_are_announced_and_audited_with_the_k_asked_for():
    points = np.arange(6.0)[:, None]
    with pytest.warns(ConvergenceWarning, match="Only 3 of"):
        model = pf.GreedyCapture(4).fit(points)
    assert (model.n_clusters_, pf.audit_core(points, model).k) == (3, 4)


def test_a_dominant_column_is_announced():
    with pytest.warns(UserWarning, match="column 3 dominates"):
        pf.GreedyCapture(3).fit(IRIS * [1, 1, 1, 100])


def test_the_scorer_ranks_by_fairness_at_a_fixed_k():
    scorer = pickle.loads(pickle.dumps(pf.fairness_scorer(5, axiom="fjr", loss="max")))
    models = [KMeans(1), AgglomerativeClustering(5), pf.GreedyCohesive(5, loss="max")]
    halves = [(np.arange(0, 150, 2), np.arange(1, 150, 2))]
    search = GridSearchCV(
        Pipeline([("model", KMeans())]), {"model": models}, scoring=scorer, cv=halves
    )
    search.fit(IRIS)
    assert search.cv_results_["rank_test_score"].tolist() == [3, 2, 1]
    assert search.best_score_ == -1


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize("step", [pf.GreedyCapture(4), pf.GreedyCohesive(4), pf.SEAR(4)])
def test_an_audit_takes_the_weights_of_the_fit(step):
    X, people = IRIS[::3], PEOPLE[::3]
    model = Pipeline([("scale", StandardScaler()), ("fair", step)])
    labels = model.fit_predict(X, fair__sample_weight=people)
    audit = pf.audit_core(X, model, loss="max")
    assert audit.instance.weights.tolist() == people.tolist() and "fitted with" in str(audit)
    scaled = model[0].transform(X)
    assert audit.ratio == pf.audit_core(scaled, labels, k=4, weights=people, loss="max").ratio
    assert pf.audit_core(X, model, weights=np.ones(50), loss="max").instance.weights is None
    with pytest.raises(pf.InputError, match="on other rows"):
        pf.audit_core(IRIS[1::3], model)
    assert (labels != model.fit_predict(X)).any()
    assert pf.audit_core(X, model, loss="max").instance.weights is None


def test_directed_distances_reach_the_audit():
    minds = np.random.default_rng(0).integers(1, 50, (12, 12)) * (1 - np.eye(12, dtype=int))
    model = pf.GreedyCohesive(3, metric="precomputed", directed=True).fit(minds)
    assert (audit := pf.audit_fjr(minds, model)).instance.directed and audit.ratio == 1
    with pytest.raises(pf.InputError, match="directed"):
        pf.GreedyCapture(3, metric="precomputed").fit(minds)

    def uphill(a, b):
        return 3 * (b - a).clip(0).sum() + (a - b).clip(0).sum()

    sear = pf.SEAR(3, metric=uphill, directed=True).fit(X := IRIS[::6])
    assert sear.predict(X).tolist() == sear.labels_.tolist()
    assert pf.audit_pf(X, sear).instance.directed


def test_the_scorer_never_drops_weights():
    X, people, halves = IRIS[::3], PEOPLE[::3], [(np.arange(0, 50, 2), np.arange(1, 50, 2))]
    scorer, step = pf.fairness_scorer(3, loss="max"), pf.GreedyCapture(2)

    def score(X, weights):
        labels = pf.greedy_capture(X, 2, weights=weights)
        return -pf.audit_core(X, labels, k=3, weights=weights, loss="max").upper

    assert scorer(step.fit(X, sample_weight=people), X) == score(X, people)
    with pytest.raises(pf.InputError, match="on other rows"):
        scorer(step, IRIS[1::3])
    held_out = score(X[1::2], people[1::2])
    assert held_out != score(X[1::2], None)
    piped = Pipeline([("same", "passthrough"), ("fair", step)])
    assert scorer(piped, X[1::2], sample_weight=people[1::2]) == held_out
    with config_context(enable_metadata_routing=True):
        step.set_fit_request(sample_weight=True)
        scores = cross_validate(
            piped, X, scoring=scorer, cv=halves, params={"sample_weight": people}
        )
    assert scores["test_score"].tolist() == [held_out]


@pytest.mark.parametrize("k", [1, 3, 5, 8])
def test_kmeans_is_as_good_as_scikit_learns(k):
    labels, centers = kmeans(pf.Instance.from_points(IRIS + 1e7), k)
    inertia = ((IRIS + 1e7 - centers[labels]) ** 2).sum()
    assert inertia <= 1.01 * KMeans(k, n_init=10, random_state=0).fit(IRIS).inertia_


@pytest.mark.parametrize("seed", range(20))
def test_no_swap_improves_the_medoids(seed):
    instance = pf.Instance.from_points(np.random.default_rng(seed).integers(0, 5, (12, 2)))
    labels, medoids = kmedoids(instance, 1 + seed % 4)
    cost = instance.matrix[instance.everyone, medoids[labels]].sum()
    for place, agent in product(range(len(medoids)), range(12)):
        swapped = [*np.delete(medoids, place), agent]
        assert instance.matrix[swapped].min(axis=0).sum() >= cost - 1e-9


@pytest.mark.parametrize("name", ["kmeans", "kmedoids"])
def test_baselines_give_no_more_clusters_than_locations(name):
    algorithm = pickle.loads(pickle.dumps(find_algorithm(name)))
    assert algorithm(pf.Instance.from_points([0.1, 0.1, 0.1, 7]), 3).labels.tolist() == [0, 0, 0, 1]


def test_an_algorithm_of_ones_own_cannot_change_what_is_audited():
    def vandal(instance, k):
        instance.matrix[:] = 0
        return [0, 0, 1, 1]

    instance = pf.Instance.from_points([0, 3, 4, 7])
    assert pf.audit_core(instance, find_algorithm(vandal)(instance, 2).labels).ratio == 3
