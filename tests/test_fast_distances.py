"""The kernel for many dimensions and the sparse product, against sums of fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from forcing import forced
from scipy import sparse
from seeds import seeds

import propfair as pf
from propfair.effort import UNLIMITED


def awkward(seed):
    """Copies, near copies, large offsets and any scale, in shapes that end inside a tile."""
    random = np.random.default_rng(seed)
    n, dimension = random.choice([2, 7, 64, 65, 131]), random.choice([4, 7, 48, 51, 150])
    X = random.normal(size=(n, dimension)) * (random.random((n, dimension)) < random.random())
    X = X.round() if seed % 5 == 0 else X
    X[:, 0] += 10.0 ** random.integers(1, 9) * (seed % 3 == 0) + 0.5
    for row in random.integers(n, size=n // 2):
        shake = 10.0 ** -random.uniform(0, 16) * random.integers(2)
        X[row] = X[random.integers(n)] * (1 + shake * random.normal(size=dimension))
    return X * 2.0 ** random.choice([0, 0, -450, 450]), random


def check_space(seed, form):
    X, random = awkward(seed)
    metric = ("euclidean", "sqeuclidean", "cosine", "euclidean")[seed % 4]
    instance = pf.Instance.from_points(form(X), metric=metric)
    space, table, n = instance.space, instance.unit_matrix, len(X)
    assert (table == table.T).all() and not table.diagonal().any()
    assert (table == table[instance.locations]).all()
    assert (instance.locations <= (X[:, None] == X).all(axis=2).argmax(axis=1)).all()
    for _ in range(3):
        rows, columns = (random.integers(n, size=random.choice([0, 1, 3, 70])) for _ in "rc")
        assert np.array_equal(space.block(rows, columns), table[np.ix_(rows, columns)])
    points = sparse.csr_array(space.coordinates).toarray()
    for i in random.integers(n, size=2):
        for j in [*table[i].argsort()[:3], random.integers(n)]:
            gaps = (Fraction(x) - Fraction(y) for x, y in zip(points[i], points[j], strict=True))
            square = float(sum(gap * gap for gap in gaps))
            wanted = math.sqrt(square) if metric == "euclidean" else square
            assert abs(table[i, j] - wanted) <= 1e-12 * wanted + 2 * space.noise
    return X, metric, instance.matrix


def check_like_scipy(X, metric, matrix):
    # Unit vectors are rounded, so very small cosine distances have an absolute error.
    floor = 1e-15 * np.sqrt(matrix) + 1e-28 if metric == "cosine" else 0
    wanted = pf.Instance.from_points(X, metric=metric).matrix
    assert (abs(matrix - wanted) <= 1e-12 * wanted + floor).all()


def test_the_kernel_is_accurate_however_the_blocks_are_cut():
    with forced("distance kernel"):
        cases = [check_space(seed, np.asarray) for seed in seeds(24)]
    for case in cases:
        check_like_scipy(*case)


def test_the_sparse_product_is_accurate_however_the_blocks_are_cut(monkeypatch):
    monkeypatch.setattr("propfair.instances.sparse_squares._GAP_ENTRIES", 50_000)
    for seed in seeds(24):
        check_like_scipy(*check_space(seed, sparse.csr_array))


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_audits_through_the_kernel(metric):
    X = np.random.default_rng(0).integers(4, size=(20, 17)).repeat(2, axis=0)

    def ratios():
        core = pf.audit_core(X, np.arange(40) % 3, loss="max", metric=metric)
        return core.ratio, pf.audit_pf(X, X[:3] + np.eye(3, 17), metric=metric).ratio

    wanted = ratios()
    with forced("distance kernel", least=2):
        assert ratios() == pytest.approx(wanted, rel=1e-12)


def test_a_small_table_has_the_very_distances_of_a_block():
    for seed in seeds(40):
        rng = np.random.default_rng(seed)
        points = rng.normal(size=(rng.integers(1, 40), rng.integers(1, 12)))
        instance = pf.Instance.from_points(points)
        by_scipy = instance.space.block(instance.everyone, instance.everyone.copy())
        assert instance.built_matrix(UNLIMITED, by_kernel=True).tolist() == by_scipy.tolist(), seed
