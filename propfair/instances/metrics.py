"""Distances between points, by blocks."""

import math
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist, squareform

from propfair.errors import InputError
from propfair.instances import categories, great_circle
from propfair.instances.arithmetic import (
    Agents,
    Floats,
    Number,
    Numbers,
    least_of,
    most_of,
    nearest_float,
    whole_units,
)
from propfair.instances.gate import is_sparse
from propfair.instances.sparse_points import SparseRows, dense, row_of_entries, with_entries
from propfair.instances.sparse_squares import SparseSquares

Metric: TypeAlias = str | Callable[[Floats, Floats], float]

BOOLEAN_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
# Each metric, with its other names in SciPy and scikit-learn. All of them are symmetric.
_METRICS = {
    **dict.fromkeys([*BOOLEAN_METRICS, *great_circle.ANGLE_UNITS, "braycurtis", "canberra"], ""),
    "chebyshev": "chebychev cheby cheb ch infinity",
    "cityblock": "manhattan l1 cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "l2 euclid eu e",
    "gower": "",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "minkowski": "pnorm mi m p",
    "rogerstanimoto": "sokalmichener",
    "seuclidean": "se s",
    "sqeuclidean": "sqeuclid sqe",
}
_ALIASES = {alias: name for name, aliases in _METRICS.items() for alias in aliases.split()}
_NORMS = {"euclidean", "cityblock", "chebyshev", "minkowski"}
_FITTED = ("gower", "mahalanobis", "seuclidean")  # to the agents, and so to their weights
_BY_SQUARES = ("euclidean", "sqeuclidean")  # which a cosine becomes, too
# The kernel pays from this dimension, and is worth loading from this many terms in all distances.
_WIDE, _MANY_TERMS = 16, 1 << 28
_NARROW = 256  # dimensions; up to here a few hundred points stay in the cache
_SELF_NOISE = 1e-6  # what a metric's own rounding may put between a point and its copy


def metric_name(metric: Metric) -> str:
    if callable(metric):
        return f"function {getattr(metric, '__name__', '')}".strip()
    name = str(metric).strip().lower()
    return _ALIASES.get(name, name)


@dataclass(frozen=True)
class Space:
    """Points prepared so that a block of their distances is one call, mostly to SciPy."""

    coordinates: Numbers  # or SparseRows, under Euclidean and squared Euclidean distance
    metric: Metric
    unit: Number = 1.0  # a Fraction when the distances are exact
    options: dict[str, Any] = field(default_factory=dict)
    noise: float = 0.0  # a distance up to this is a rounded zero
    asymmetry: float = 0.0  # what a function's rounding may put between a way and the way back
    directed: bool = False  # whether a function's way back is a distance of its own
    compiled: bool = False  # whether the kernel measures. All blocks must round in the same way

    def block(self, rows: Agents, columns: Agents) -> Numbers:
        if self.compiled or self.is_sparse:
            return self._by_squares(rows, columns)
        left, right = self.coordinates[rows], self.coordinates[columns]
        if left.dtype == object:
            gaps = abs(left[:, None, :] - right[None, :, :])
            return gaps.max(axis=2) if self.metric == "chebyshev" else gaps.sum(axis=2)
        is_norm = self.metric in _NORMS
        try:
            if callable(self.metric):
                return (self._one_way if self.directed else self._both_ways)(rows, columns)
            if self.metric == "haversine":
                block = great_circle.kilometres(left, right)
            elif self.metric == "gower":
                block = categories.gower(left, right, **self.options)
            elif rows is columns and len(rows) > 1 and (left.shape[1] > 8 or not is_norm):
                block = squareform(pdist(left, self.metric, **self.options), checks=False)
            else:
                block = cdist(left, right, self.metric, **self.options)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"cannot use the metric {metric_name(self.metric)}: {error}") from None
        return block if is_norm else self._checked(block, rows, columns)

    @property
    def is_narrow_euclidean(self) -> bool:
        is_narrow = self.coordinates.shape[1] <= _NARROW
        return self.metric == "euclidean" and is_narrow and not (self.compiled or self.is_sparse)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.coordinates, np.ndarray)

    @cached_property
    def _sparse_squares(self) -> SparseSquares:
        return SparseSquares(self.coordinates)

    def _by_squares(self, rows: Agents, columns: Agents) -> Floats:
        if self.is_sparse:
            squares = self._sparse_squares.between(rows, columns)
        else:
            from propfair.instances.squares_kernel import squared_distances

            squares = squared_distances(self.coordinates, rows, columns)
        if self.noise:
            squares[squares <= self.noise] = 0
        return np.sqrt(squares, out=squares) if self.metric == "euclidean" else squares

    def _checked(self, block: Floats, rows: Agents, columns: Agents) -> Floats:
        block[rows[:, None] == columns] = 0
        lowest = 1e-12 + min(self.asymmetry, _SELF_NOISE)
        if not (np.isfinite(block).all() and block.min(initial=0) >= -lowest):
            name = metric_name(self.metric)
            raise InputError(f"some {name} distances are undefined or negative on these points")
        block[block <= self.noise] = 0
        return block

    def _one_way(self, rows: Agents, columns: Agents) -> Floats:
        left, right = self.coordinates[rows], self.coordinates[columns]
        block = self._checked(cdist(left, right, self.metric), rows, columns)
        i, j = np.nonzero((block > 0) & (block <= _SELF_NOISE))
        copies = (left[i] == right[j]).all(axis=1)
        block[i[copies], j[copies]] = 0
        return block

    def _both_ways(self, rows: Agents, columns: Agents) -> Floats:
        """No sample proves a function symmetric, so each distance is checked before it is used."""
        there = self._one_way(rows, columns)
        back = (there if rows is columns else self._one_way(columns, rows)).T
        shorter = np.minimum(there, back)  # which the rounding must be small beside, too
        rounding = np.minimum(self.asymmetry, _SELF_NOISE + 1e-3 * shorter) + 1e-6 * shorter
        wrong = abs(there - back) > rounding
        if wrong.any():
            i, j = np.argwhere(wrong)[0]
            start, end = (reprlib.repr(self.coordinates[x].tolist()) for x in (rows[i], columns[j]))
            raise InputError(
                f"the metric {metric_name(self.metric)} is not symmetric: from {start} to {end} it "
                f"gives {there[i, j]}, and the way back {back[i, j]}. Use the mean or the larger "
                "of the two, or keep both with Instance.from_points(X, metric=…, directed=True)"
            )
        return there / 2 + back / 2

    def fitted_to(self, copies: NDArray[np.int64]) -> "Space":
        """The space in which each row counts this often. Most metrics do not care."""
        if self.metric not in _FITTED:
            return self
        options = _fitted(self.coordinates[copies > 0], self.metric, copies[copies > 0])
        return replace(self, options=self.options | options)

    @property
    def cost(self) -> int:
        """The work for one distance, in rough nanoseconds."""
        if self.metric == "haversine":
            return 30
        count, dimension = self.coordinates.shape
        if self.is_sparse:
            return 20 + self.coordinates.size // max(1, count)  # which counts the stored entries
        if self.compiled:
            return 1 + dimension // 12
        if callable(self.metric) or self.coordinates.dtype == object:
            return (2000 + 50 * dimension) * (1 + callable(self.metric))
        return 1 + dimension * (dimension if self.options and self.metric != "gower" else 1) // 3


def takes_text(metric: Metric | None) -> bool:
    return metric is not None and metric_name(metric) in categories.TEXT_METRICS


def takes_sparse(metric: Metric | None) -> bool:
    return metric is None or metric_name(metric) in (*_BY_SQUARES, "cosine")


def prepare(
    points: Numbers,
    metric: Metric,
    agents: int,
    columns: Sequence[str] = (),
    directed: bool = False,
) -> Space:
    """The space of `points`. A metric that is fitted to data uses only the first `agents` rows."""
    if not callable(metric):
        metric = metric_name(metric)
        if metric not in _METRICS:
            raise InputError(
                f"cannot use the metric {metric}: pass a function, or one of "
                f"{', '.join(sorted(_METRICS))}"
            )
        if directed:
            raise InputError(
                f"{metric} distance is the same both ways: directed is for a function, a graph or "
                "given distances"
            )
    if is_sparse(points):
        return _sparse_space(points, metric)
    options = {"text": categories.text_columns(points)} if metric == "gower" else {}
    if categories.has_text(points):
        points = categories.encoded(points)
    if metric in _NORMS and points.shape[1] == 1:
        metric = "cityblock"
    if points.dtype.kind != "f" and metric in ("cityblock", "chebyshev"):
        coordinates, unit = whole_units(points, 2 * points.size)
        return Space(coordinates, metric, unit)
    points = float_points(points, movable=metric in _NORMS or metric == "sqeuclidean")
    if isinstance(metric, str) and metric in great_circle.ANGLE_UNITS:
        vectors = great_circle.unit_vectors(points, metric, columns)
        return Space(vectors, "haversine", noise=great_circle.NOISE)
    if metric in ("cosine", "correlation"):
        return _compiled_if_large(_sphere(points, metric))
    if metric in _NORMS or metric == "sqeuclidean":
        return _compiled_if_large(_rescaled(points, metric))
    if callable(metric) or metric == "russellrao":
        _check_self_distances(points, metric)
    if callable(metric):
        return _by_function(points, metric, directed)
    if metric == "dice" and not np.isin(points, (0, 1)).all():  # SciPy's is then no distance
        raise InputError("dice distance is defined for 0 and 1 only: pass X != 0")
    if metric in _FITTED:
        options |= _fitted(points[:agents], metric, np.ones(agents, np.int64))
    return Space(points, metric, options=options)


def _compiled_if_large(space: Space) -> Space:
    count, dimension = space.coordinates.shape
    pays = dimension >= _WIDE and count * count * dimension >= _MANY_TERMS
    return replace(space, compiled=True) if pays and space.metric in _BY_SQUARES else space


def _sparse_space(points: SparseRows, metric: Metric) -> Space:
    points = float_points(points)
    if metric == "cosine":
        return _sphere(points, metric)
    entries = _rescaled(np.append(points.data, 0.0)[:, None], metric)
    return replace(entries, coordinates=with_entries(points, entries.coordinates[:-1, 0]))


def _by_function(points: Floats, function: Metric, directed: bool) -> Space:
    """A few points give the scale of the rounding, and refuse most unfit functions at once."""
    space = Space(points, function, asymmetry=math.inf, directed=directed)
    sample = np.arange(0, len(points), len(points) // 8 + 1)
    typical = np.median(space.block(sample, sample), axis=1).min()
    space = replace(space, asymmetry=4e-6 * typical)
    space.block(sample, sample)
    return space


def _check_self_distances(points: Floats, metric: Metric) -> None:
    """Agents with the same coordinates are treated as one location everywhere."""
    for row, point in enumerate(points[:, None]):
        if (distance := cdist(point, point, metric)[0, 0]) > _SELF_NOISE:
            raise InputError(
                f"the metric {metric_name(metric)} puts row {row} at {distance:.3g} from itself: "
                "give a distance matrix with a zero diagonal instead"
            )


def float_points(points: Numbers, movable: bool = False) -> Floats:
    """The points as floats, in which no integer loses a digit. `movable` points may be shifted."""
    if is_sparse(points):
        rows: SparseRows = points
        return with_entries(rows, float_points(np.append(rows.data, rows.dtype.type(0)))[:-1])
    if points.dtype.kind != "f" and max(points.max(), -int(points.min())) >= 2**53:
        points = points.astype(object)
        points = points - points.min(axis=0) if movable else points
        if any(abs(x) >= 2**53 and nearest_float(x) != x for x in points.flat):
            raise InputError(
                "floats cannot hold all the digits of these points: convert them to floats, or "
                "use only integers, with cityblock or chebyshev distance or a distance matrix"
            )
    return np.ascontiguousarray(points, dtype=np.float64)


def _rescaled(points: Floats, metric: Metric) -> Space:
    """Squares under- and overflow long before the data does, so scale by a power of two."""
    largest, smallest = 0.0, 1.0
    for start in range(0, points.size, 2**17):  # in pieces, which spares a copy of large data
        sizes = abs(points.ravel()[start : start + 2**17])
        least = least_of(sizes) or sizes.min(where=sizes > 0, initial=1.0)
        largest, smallest = max(largest, most_of(sizes)), min(smallest, least)
    if smallest > 2.0**-400 and largest < 2.0**400:
        return Space(points, metric)
    unit = 2.0 ** max(math.frexp(largest)[1] - 400, min(0, math.frexp(smallest)[1] + 399))
    scaled = points / unit
    visible = np.where(abs(scaled) >= 2.0**-400, scaled, 0.0)
    unit = unit * unit if metric == "sqeuclidean" else unit
    if not 0 < unit < math.inf or len(np.unique(visible, axis=0)) < len(np.unique(points, axis=0)):
        raise InputError(
            f"the coordinates range from {smallest:.3g} to {largest:.3g}, too widely for floats to "
            "tell all the points apart: bring far points nearer, or round tiny values to 0"
        )
    return Space(scaled, metric, unit)


def _sphere(points: Floats, metric: Metric) -> Space:
    """SciPy's cosine can set a vector apart from its own copy. Half a squared chord cannot."""
    if metric == "correlation":
        constant = np.ptp(points, axis=1, keepdims=True) == 0
        points = np.where(constant, 0, points - points.mean(axis=1, keepdims=True))
    largest = dense(abs(points).max(axis=1))
    if not largest.all():
        kind = "all zeros" if metric == "cosine" else "constant"
        raise InputError(f"{metric} distance is undefined: row {largest.argmin()} is {kind}")
    if is_sparse(points):
        points = _unit_rows(points, largest)
    else:
        points = points / largest[:, None]
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    return Space(points, "sqeuclidean", unit=0.5, noise=1e-29)


def _unit_rows(points: SparseRows, largest: Floats) -> SparseRows:
    rows = row_of_entries(points)
    entries = points.data / largest[rows]
    lengths = np.sqrt(np.add.reduceat(entries**2, points.indptr[:-1]))
    return with_entries(points, entries / lengths[rows])


def _fitted(points: Floats, metric: Metric, copies: NDArray[np.int64]) -> dict[str, Any]:
    """SciPy would fit these to each block anew."""
    if metric == "gower":
        with np.errstate(over="ignore"):
            ranges = np.ptp(points, axis=0)
        if ((ranges > 1e300) | ((ranges > 0) & (ranges < 1e-300))).any():
            raise InputError("the range of a column is too wide or too fine for floats: rescale it")
        return {"ranges": ranges}
    if not np.ptp(points, axis=0).all():
        raise InputError(f"{metric} distance is undefined: a column is constant")
    if metric == "seuclidean":
        return {"V": moments(points, copies)[1] * (copies.sum() / (copies.sum() - 1))}
    covariance = np.atleast_2d(np.cov(points.T, fweights=copies))
    deviations = np.sqrt(covariance.diagonal())
    if np.linalg.matrix_rank(covariance / deviations / deviations[:, None]) < points.shape[1]:
        raise InputError("mahalanobis distance is undefined: the columns are linearly dependent")
    return {"VI": np.linalg.inv(covariance)}


def moments(points: Any, weights: Numbers | None) -> tuple[Floats, Floats]:
    """The mean and the variance of each column."""
    shares = None if weights is None else weights / weights.sum()
    if is_sparse(points):
        shares = np.full(points.shape[0], 1 / points.shape[0]) if shares is None else shares
        mean, columns, stored = shares @ points, points.indices, shares[row_of_entries(points)]
        zeros = (1 - np.bincount(columns, stored, len(mean))).round(12)  # their share
        spread = np.bincount(columns, stored * (points.data - mean[columns]) ** 2, len(mean))
        return mean, spread + zeros * mean**2
    mean = np.average(points, axis=0, weights=shares)
    return mean, np.average((points - mean) ** 2, axis=0, weights=shares)
