"""Sparse tables give what their dense forms give, and are never made dense."""

import re
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from seeds import seeds
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import propfair as pf
from propfair.algorithms.baselines import kmeans
from propfair.cli.main import main

METRICS = ("euclidean", "sqeuclidean", "cosine")
KINDS = ("array", "matrix")
WIDTH = 10**12  # not even one row could be made dense
LABELS = np.arange(12) % 3
TEXTS = ["red wine", "red wine list", "white wine", "fast car", "fast red car", "car list"] * 2
approx = partial(pytest.approx, rel=1e-9)


def table(seed, n=12):
    random = np.random.default_rng(seed)
    X = random.random((n, 7)) * (random.random((n, 7)) < 0.5)
    X[:, 0] = random.random(n) + 0.1
    return X


def wide(X):
    rows = sparse.csr_array(X)
    columns = rows.indices.astype(np.int64) * (WIDTH // 8)
    return sparse.csr_array((rows.data, columns, rows.indptr), (len(X), WIDTH))


def untidy(X):
    """Each entry in two parts, stored zeros, and the columns in falling order."""
    n, width = X.shape
    halves = X // 2 if X.dtype.kind == "i" else X / 2
    entries = np.hstack([halves[:, ::-1], (X - halves)[:, ::-1]]).ravel()
    columns = np.tile(np.arange(width)[::-1], 2 * n)
    return sparse.csr_matrix((entries, columns, np.arange(n + 1) * 2 * width), X.shape)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.int64, bool])
def test_every_format_and_type_gives_the_dense_distances(dtype):
    X = (table(0) * 100).astype(dtype)
    forms = [f"{x}_{y}" for x in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia") for y in KINDS]
    given = [getattr(sparse, form)(X) for form in forms] + ([] if dtype is bool else [untidy(X)])
    for number, rows in enumerate(given):
        metric, stored = METRICS[number % 3], rows.nnz
        instance = pf.Instance.from_points(rows, metric=metric)
        assert sparse.issparse(instance.points) and rows.nnz == stored
        wanted = pf.Instance.from_points(X, metric=metric).matrix
        assert instance.matrix == pytest.approx(wanted, rel=1e-12, abs=0)


def test_audits_equal_those_of_the_dense_table():
    for seed in seeds(4):
        X, sites = table(seed), table(seed + 1, 5)
        X[seed % 12], X[7] = X[3], X[3] * (seed % 3 == 2)  # a copy, and a row of zeros
        weights = np.random.default_rng(seed).integers(4, size=12) + (LABELS == 0)
        options = {"metric": METRICS[seed % 3], "weights": weights if seed % 2 else None}

        def ratios(form, site_form, X=X, sites=sites, options=options):
            rows, centers, offered = form(X), site_form(sites[:3]), site_form(sites)
            audits = [
                pf.audit_core(rows, LABELS, loss="max", **options),
                pf.audit_fjr(rows, LABELS, **options),
                pf.audit_core(rows, LABELS, loss=pf.SemiCentroid(0.5), centers=centers, **options),
                pf.audit_prf(rows, center_indices=[0, 1, 2], **options),
                pf.audit_up(rows, centers, **options),
                pf.audit_pf(rows, centers, candidates=offered, **options),
                pf.audit_mpjr_plus(rows, centers, candidates="agents+centers", **options),
            ]
            return [audit.ratio for audit in audits]

        mixed = (sparse.coo_array, np.asarray), (np.asarray, untidy)
        wanted = approx(ratios(np.asarray, np.asarray))
        assert ratios(wide, wide) == wanted and ratios(*mixed[seed // 2 % 2]) == wanted


@pytest.mark.parametrize("metric", METRICS[::2])
def test_algorithms_equal_those_on_the_dense_table(metric):
    X = table(1)
    for rule in (pf.greedy_capture, pf.greedy_cohesive):
        assert (rule(wide(X), 3, metric=metric) == rule(X, 3, metric=metric)).all()
    for rule in (pf.sear, pf.greedy_capture_centers):
        found, wanted = (
            rule(form(X), 3, candidates=form(table(2)), metric=metric) for form in (wide, np.array)
        )
        assert not (found.points != wide(wanted.points)).nnz
        ratio = pf.audit_pf(X, wanted, metric=metric).ratio
        assert pf.audit_pf(wide(X), found, metric=metric).ratio == approx(ratio)
    found, wanted = (pf.SEAR(3, metric=metric).fit(x, None, LABELS + 1) for x in (wide(X), X))
    assert (found.predict(wide(table(2))) == wanted.predict(table(2))).all()
    assert pf.audit_prf(wide(X), found).ratio == approx(pf.audit_prf(X, wanted).ratio)
    found, wanted = (kmeans(pf.Instance.from_points(x), 3) for x in (wide(X), X))
    assert (found[0] == wanted[0]).all()
    assert abs(found[1] - wide(wanted[1])).data.max(initial=0) < 1e-12


def test_reports_pictures_and_certificates(tmp_path):
    X, centers = table(3) * [1, 1, 90, 1, 1, 1, 1], table(4, 3)
    found, wanted = (pf.audit_pf(form(X), form(centers)) for form in (wide, np.array))
    renamed = re.sub(r"column (\d)", lambda x: f"column {int(x[1]) * (WIDTH // 8)}", str(wanted))
    assert found.profile.rule and str(found).split() == renamed.split()
    view, dense_view = found.scene().view, wanted.scene().view
    assert view.axes == dense_view.axes and "dominates" in found._repr_html_()
    assert abs(view.points) == pytest.approx(abs(dense_view.points), abs=1e-8)
    assert abs(view.centers) == pytest.approx(abs(dense_view.centers), abs=1e-8)
    for audit in found, pf.audit_core(wide(X), LABELS, loss="max", metric="cosine"):
        audit.save(tmp_path / "saved.json")
        assert main(["verify", str(tmp_path / "saved.json")]) == 0


def test_fitted_models(monkeypatch):
    documents = TfidfVectorizer().fit_transform(TEXTS)
    X = documents.toarray()
    mixture = GaussianMixture(2, random_state=0).fit(X)
    assert pf.audit_core(documents, mixture).ratio == approx(pf.audit_core(X, mixture).ratio)
    monkeypatch.setattr("propfair.instances.gate.MAX_SPARSE_CELLS", X.size - 1)
    steps = KMeans(3, random_state=0), DBSCAN(0.5, min_samples=2, metric="cosine"), pf.SEAR(3)
    for step in steps:
        pipeline = make_pipeline(TfidfVectorizer(), step).fit(TEXTS)
        for audit in [pf.audit_core] + [pf.audit_pf] * hasattr(step, "predict"):
            assert audit(TEXTS, pipeline).ratio == approx(audit(X, step).ratio)
    X[0, 0] = np.inf
    model = HDBSCAN(2, copy=True).fit(X)
    audits = [pf.audit_core(x, model, noise="drop") for x in (X, sparse.coo_array(X))]
    assert audits[0].ratio == approx(audits[1].ratio)


def test_a_center_that_misses_its_copies_by_rounding_is_moved_onto_them():
    X = table(5, 2).repeat(3, axis=0)
    assert pf.audit_pf(wide(X), wide(X[::3] * (1 + 2e-16))).ratio == 1
    assert pf.audit_pf(wide(X), wide(X[::3] * (1 + 1e-9))).ratio == np.inf


def test_other_metrics_take_the_dense_form():
    X = (table(6) * 5).astype(int)
    for metric in ("cityblock", "jaccard", "hamming", "correlation"):
        for rows in (sparse.csr_array(X), pf.Instance.from_points(sparse.csr_array(X))):
            found = pf.audit_core(rows, LABELS, metric=metric)
            assert found.ratio == pf.audit_core(X, LABELS, metric=metric).ratio


def with_cell(value):
    X = table(7).astype(type(value))
    X[5, 3] = value
    return sparse.csc_array(X)


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        (with_cell(np.nan), None, r"missing value \(NaN\) at row 5, column 3"),
        (with_cell(1j), None, "real numbers"),
        (with_cell(2**60 + 1), None, "cannot hold all the digits"),
        (sparse.csr_array(np.eye(12, 11)), "cosine", "row 11 is all zeros"),
        (sparse.csr_array((12, 9)), "cosine", "row 0 is all zeros"),
        (sparse.csr_array((0, 9)), None, "a row per agent"),
        (sparse.coo_array((10**11, 9)), None, "past the limit"),
        (wide(table(0)), "cityblock", "must be made dense"),
        (sparse.csr_array(1 - np.eye(12)), None, "looks like a distance matrix"),
    ],
)
def test_refusals(X, metric, message):
    with pytest.raises(pf.InputError, match=message):
        pf.audit_core(X, LABELS, metric=metric)


@pytest.mark.parametrize("width", [3, 4])
def test_a_damaged_table_is_refused_before_it_is_converted(width):
    from scipy.sparse import csc_array

    rows = [*range(width - 1), 2_000_000_000]
    table = csc_array((np.ones(width), rows, np.arange(width + 1)), shape=(3, width))
    with pytest.raises(pf.InputError, match="damaged"):
        pf.Instance.from_points(table)
