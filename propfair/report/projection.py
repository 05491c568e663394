"""A 2-D view of an instance, made without a full table of distances."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.gate import is_sparse
from propfair.instances.instance import Instance
from propfair.instances.sparse_points import SparseRows, narrowed, stacked

_LANDMARKS = 300
_MOST_DOTS = 5000  # more take seconds to draw, and show nothing more


@dataclass(frozen=True, eq=False)
class View:
    points: Floats  # a row for each dot
    axes: tuple[str, str]
    centers: Floats | None = None
    to_scale: bool = True  # whether a step along either axis is the same distance


@dataclass(frozen=True, eq=False)
class Scene:
    """What is drawn of a clustering and a coalition: all of each, or else a sample."""

    view: View  # of `agents`, and then of the coalition's members at `places`
    agents: Agents
    places: Agents
    labels: Agents  # of all agents
    names: Sequence[Hashable]
    weights: Numbers | None

    @classmethod
    def of(
        cls,
        instance: Instance,
        labels: Agents,
        names: Sequence[Hashable],
        centers: Numbers | None,
        coalition: Agents,
    ) -> "Scene":
        agents, places = _sample(instance.n), _sample(len(coalition))
        view = flat_view(instance, labels, centers, np.r_[agents, coalition[places]], len(agents))
        return cls(view, agents, places, labels, names, instance.weights)


def _sample(count: int) -> Agents:
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_DOTS), replace=False))


def flat_view(
    instance: Instance, labels: Agents, centers: Numbers | None, rows: Agents, n: int
) -> View:
    """These rows, on axes that suit the first n. `centers` are in the space of the points."""
    labels = labels[rows]
    if instance.loss_function is not None:
        places = np.column_stack([rows, labels]).astype(np.float64)
        return View(places, ("agent", "cluster"), to_scale=False)
    given = instance.points
    # Gower distance scales each column, which principal components would not.
    if given is None or given.dtype == object or (instance.metric == "gower" and len(given.T) > 2):
        return View(_scaled_down(instance, rows, n), ("MDS 1", "MDS 2"))
    points = given[rows].astype(np.float64)
    centers = None if centers is None else centers.astype(np.float64)
    names = instance.columns or ("column 0", "column 1")
    if points.shape[1] == 1:
        above = None if centers is None else np.column_stack([centers, np.arange(len(centers))])
        return View(np.column_stack([points, labels]), (names[0], "cluster"), above, False)
    if points.shape[1] == 2:
        spans = np.ptp(points, axis=0)
        return View(points, (names[0], names[1]), centers, bool(spans.max() <= 5 * spans.min()))
    both = narrowed(points if centers is None else stacked([points, centers]))[0]
    places, variances = (_sparse_components if is_sparse(both) else _components)(both, n)
    first, second = np.append(variances, 0)[:2] / (variances.sum() or 1)
    return View(
        places[: len(rows)],
        (f"PC 1 ({first:.0%} of the variance)", f"PC 2 ({second:.0%})"),
        None if centers is None else places[len(rows) :],
        bool(first <= 25 * second),
    )


def _components(points: Floats, n: int) -> tuple[Floats, Floats]:
    """The points on two principal axes of the first n, and the relative variance along all axes."""
    points = points - points[:n].mean(axis=0)
    _, weights, directions = np.linalg.svd(points[:n], full_matrices=False)
    plane = np.zeros((points.shape[1], 2))
    plane[:, : len(directions)] = directions[:2].T
    return points @ plane, (weights / (weights[0] or 1)) ** 2


def _sparse_components(points: SparseRows, n: int) -> tuple[Floats, Floats]:
    """The same, from the products of a sample's rows, which can be centred while these are not."""
    sample = points[: n : n // 1000 + 1]
    sample = sample / (abs(sample).max() or 1)
    products = (sample @ sample.T).toarray()
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    variances, mixes = np.linalg.eigh(products)
    variances, plane = variances[::-1].clip(0), np.zeros((points.shape[1], 2))
    for axis in np.flatnonzero(variances[:2] > 1e-12 * variances[0]):
        plane[:, axis] = mixes[:, -1 - axis] @ sample / variances[axis] ** 0.5
    places = points @ plane
    return places - places[:n].mean(axis=0), variances


def _scaled_down(instance: Instance, rows: Agents, n: int) -> Floats:
    """Classical scaling of a few landmarks; the other agents are placed by distance to those."""
    landmarks = np.arange(0, n, n // _LANDMARKS + 1)
    distances = instance.floats_below(instance.block(rows, rows[landmarks]))
    if instance.directed:  # a map has one distance for both ways
        back = instance.floats_below(instance.block(rows[landmarks], rows))
        distances = distances / 2 + back.T / 2
    squares = (distances / (distances.max() or 1)) ** 2
    squares -= squares[landmarks].mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(-squares[landmarks] / 2)
    places = np.zeros((len(rows), 2))
    for axis, (value, vector) in enumerate(zip(values[::-1][:2], vectors.T[::-1], strict=False)):
        if value > 1e-12:
            places[:, axis] = -squares @ vector / (2 * value**0.5)
    return places
