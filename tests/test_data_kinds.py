"""Every accepted kind of data gives the ratio of the plain distance matrix, in any row order."""

from array import array
from collections import deque
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, cityblock, squareform

import propfair as pf

N = 10
FRAMES = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
}
SERIES = {
    "pandas series": pd.Series,
    "pandas index": pd.Index,
    "pandas nullable": pd.array,
    "polars series": pl.Series,
    "arrow array": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([values]),
    "tuple": lambda values: tuple(values.tolist()),
    "list": np.ndarray.tolist,
    "deque": deque,
    "array.array": lambda values: array("q", values.tolist()),
    "ndarray": np.array,
    "unmasked": np.ma.array,
}


class Tensor:
    """As much of PyTorch, JAX or xarray as the gate looks at."""

    def __init__(self, values):
        self.values, self.shape, self.dtype = values, values.shape, "int64"

    def __array__(self, dtype=None, copy=None):
        return self.values


def table(points, ids, **more):
    return {"id": ids, "x": points[:, 0], "y": points[:, 1], **more}


def distances(points, others=None):
    return cdist(points, points if others is None else others, "cityblock").astype(int)


def graph(points, ids):
    whole = nx.complete_graph(ids.tolist())
    for (i, j), length in np.ndenumerate(distances(points)):
        whole.add_edge(int(ids[i]), int(ids[j]), weight=length)
    return whole


def named_matrix(make, matrix, ids):
    return make({"id": ids, **{str(name): matrix[:, j] for j, name in enumerate(ids)}})


TABLES = {
    "ndarray": np.array,
    "floats": lambda p: np.asfortranarray(p, dtype=np.float32),
    "matrix": lambda p: p.view(np.matrix),
    "memmap": lambda p: p.view(np.memmap),
    "unmasked": np.ma.array,
    "lists": np.ndarray.tolist,
    "tuples": lambda p: tuple(map(tuple, p)),
    "fractions": lambda p: [[Fraction(x) for x in row] for row in p.tolist()],
    "tensor": Tensor,
    "unnamed frame": pd.DataFrame,
}
POINTS = {
    **{name: lambda p, ids, make=make: make(p) for name, make in TABLES.items()},
    **{name: lambda p, ids, make=make: make(table(p, ids)) for name, make in FRAMES.items()},
    "indexed": lambda p, ids: pd.DataFrame(table(p, ids)).set_index("id"),
    "levels": lambda p, ids: pd.DataFrame({(k, ""): v for k, v in table(p, ids).items()}),
    "csr": lambda p, ids: sparse.csr_matrix(p),
    "coo": lambda p, ids: sparse.coo_array(p),
}
# Each gives X and its metric, from points and ids.
KINDS = {
    **{name: (make, "cityblock") for name, make in POINTS.items()},
    **{
        f"{name} distances": (lambda p, ids, make=make: make(distances(p)), "precomputed")
        for name, make in TABLES.items()
    },
    **{
        f"{name} distances": (lambda p, i, m=make: named_matrix(m, distances(p), i), "precomputed")
        for name, make in FRAMES.items()
    },
    **{
        f"condensed {name}": (lambda p, ids, m=make: m(squareform(distances(p))), "precomputed")
        for name, make in SERIES.items()
    },
    "function": (lambda p, ids: p, cityblock),
    "graph": (graph, None),
    "instance": (lambda p, ids: pf.Instance.from_points(p, metric="l1", ids=ids), None),
}


def cases(dimension=2):
    """Points, ids and labels, rich in ties, zeros and copies, each in two orders of the rows."""
    for seed in range(4):
        random = np.random.default_rng(seed)
        points = random.choice([0, 0, 1, 2, 3, 7], (N, dimension))
        ids, labels = random.permutation(N) * 100 + 100, random.permutation(N) % 3
        orders = (np.arange(N), random.permutation(N))
        yield [(points[rows], ids[rows], labels[rows]) for rows in orders]


def ratios(X, labels, metric):
    audits = [(pf.audit_core, "average"), (pf.audit_core, "max"), (pf.audit_fjr, "average")]
    return [audit(X, labels, metric=metric, loss=loss).ratio for audit, loss in audits]


def expected(points, _, labels):
    return pytest.approx(ratios(distances(points), labels, "precomputed"), rel=1e-9)


def test_the_cases_tell_data_apart():
    found = {r for (p, _, labels), _ in cases() for r in ratios(p, labels, "cityblock")}
    assert len(found) >= 8


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_data(kind):
    make, metric = KINDS[kind]
    for orders in cases():
        for points, ids, labels in orders:
            X, centers = make(points, ids), np.flatnonzero(ids <= 300)
            assert ratios(X, labels, metric) == expected(*orders[0])
            plain = pf.audit_pf(distances(points), center_indices=centers, metric="precomputed")
            found = pf.audit_pf(X, center_indices=centers, metric=metric)
            assert found.ratio == pytest.approx(plain.ratio)


@pytest.mark.parametrize("kind", SERIES)
def test_each_kind_of_line(kind):
    for orders in cases(dimension=1):
        for points, _, labels in orders:
            assert ratios(SERIES[kind](points[:, 0]), labels, None) == expected(*orders[0])


def test_a_range_is_a_line():
    assert pf.audit_core(range(4), [0, 1, 1, 0], loss="max").ratio == 1


LABELS = {
    **{name: lambda labels, ids, make=make: make(labels) for name, make in SERIES.items()},
    **{
        f"{name} column": lambda labels, ids, make=make: make({"team": labels})
        for name, make in FRAMES.items()
    },
    **{
        f"{name} by id": lambda labels, ids, make=make: make(
            {"team": labels[::-1], "id": ids[::-1]}
        )
        for name, make in FRAMES.items()
    },
    "dict": lambda labels, ids: dict(sorted(zip(ids.tolist(), labels.tolist(), strict=True))),
    "series by id": lambda labels, ids: pd.Series(labels, ids).sort_index(),
    "categorical": lambda labels, ids: pd.Categorical(labels),
    "floats": lambda labels, ids: labels * 1.0,
    "column vector": lambda labels, ids: labels[:, None],
    "tensor": lambda labels, ids: Tensor(labels),
    "name": lambda labels, ids: "team",
}


@pytest.mark.parametrize("frame", ["pandas", "polars", "arrow"])
@pytest.mark.parametrize("kind", LABELS)
def test_each_kind_of_labels_beside_a_frame_that_holds_them(kind, frame):
    for orders in list(cases())[:2]:
        for points, ids, labels in orders:
            X = FRAMES[frame](table(points, ids, team=labels))
            assert ratios(X, LABELS[kind](labels, ids), "cityblock") == expected(*orders[0])


@pytest.mark.parametrize("kind", POINTS)
def test_each_kind_of_centers_and_candidates(kind):
    for (points, ids, _), _ in cases():
        places, X = points[:6] + 1, pd.DataFrame(table(points, ids))
        plain = pf.audit_pf(
            distances(points, places), center_indices=[0, 1, 2], candidates="precomputed"
        )
        if kind == "levels":
            X = POINTS[kind](points, ids)
        centers, candidates = (POINTS[kind](places[:m], ids[:m]) for m in (3, 6))
        found = pf.audit_pf(X, centers, candidates=candidates, metric="cityblock")
        assert found.ratio == plain.ratio


@pytest.mark.parametrize("frame", FRAMES)
def test_the_ids_beside_distances_to_candidates_are_no_candidate(frame):
    for (points, ids, _), _ in cases():
        matrix = distances(points, points[:4] + 1)
        X = FRAMES[frame]({"id": ids, **dict(zip("abcd", matrix.T, strict=True))})
        options = {"center_indices": [0, 1], "candidates": "precomputed"}
        found = pf.audit_pf(X, **options)
        assert found.ratio == pf.audit_pf(matrix, **options).ratio
        assert found.instance.ids == ids.tolist()
