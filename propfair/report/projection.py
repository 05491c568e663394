"""A 2-D view of an instance, made without a full table of distances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.gate import is_sparse
from propfair.instances.great_circle import (
    ANGLE_UNITS,
    in_radians,
    latitude_column,
    longitude_first,
)
from propfair.instances.instance import Instance
from propfair.instances.sparse_points import SparseRows, narrowed, stacked
from propfair.reading.user_columns import UserColumns

_LANDMARKS = 300
_MOST_COLUMNS = 200  # of the user's, among which the axes are sought
_SKETCH_AXES = "a sketch of the distances: first direction", "second direction"


@dataclass(frozen=True, eq=False)
class View:
    points: Floats  # a row for each dot
    axes: tuple[str, str]
    centers: Floats | None = None
    aspect: float | None = 1  # how much longer a step up is drawn than one across; None for any
    is_map: bool = False  # then the points are degrees east and north
    lined_up: bool = False  # whether the second axis only tells the clusters apart
    # From places in the view to the instance's points, where the view leaves out no dimension.
    back: Callable[[Floats], Floats] | None = None


class _Axis(NamedTuple):
    """It shows `slope` times a column of the points, plus `offset`."""

    name: str
    column: int
    slope: float = 1
    offset: float = 0


def flat_view(
    instance: Instance, labels: Agents, centers: Numbers | None, rows: Agents, n: int
) -> View:
    """These rows, on axes that suit the first n. `centers` are in the space of the points."""
    labels = labels[rows]
    if instance.loss_function is not None:
        places = np.column_stack([rows, labels]).astype(np.float64)
        return View(places, ("agent", "cluster"), aspect=None, lined_up=True)
    given, own = instance.points, UserColumns(instance)
    degrees = _degrees(own, rows)
    # Gower distance scales each column, which principal components would not.
    if given is None or given.dtype == object or (instance.metric == "gower" and len(given.T) > 2):
        if degrees is not None and (given is None or _places(instance.columns)):
            return _map(degrees, None, None)
        return View(_scaled_down(instance, rows, n), _SKETCH_AXES)
    points = given[rows].astype(np.float64)
    centers = None if centers is None else centers.astype(np.float64)
    if axes := _map_axes(instance, points, degrees):
        view = _on_axes(points, centers, axes)
        drawn = _map(view.points, view.centers, view.back)
        # Flat distances do not cross the date line, so there the map does not show them.
        torn = instance.metric not in ANGLE_UNITS and np.ptp(view.points[:, 0]) > 180
        return replace(drawn, back=None) if torn else drawn
    if points.shape[1] > 2:
        return _principal_view(points, centers, n)
    axes = _own_axes(instance, own, points, rows)
    view = _on_axes(points, centers, axes)
    if len(axes) == 2:
        return view
    above = None if view.centers is None else np.c_[view.centers, np.arange(len(view.centers))]
    names = axes[0].name, "cluster"
    return View(np.c_[view.points, labels], names, above, None, lined_up=True, back=view.back)


def _on_axes(points: Floats, centers: Floats | None, axes: list[_Axis]) -> View:
    """To scale, unless the axes have other units than the distances or that leaves a thin strip."""
    names, columns, slopes, offsets = ([*x] for x in zip(*axes, strict=True))

    def shown(rows: Floats) -> Floats:
        return rows[:, columns] * slopes + offsets

    def back(places: Floats) -> Floats:
        return ((places[:, : len(axes)] - offsets) / slopes)[:, np.argsort(columns)]

    spans = np.ptp(points[:, columns], axis=0)
    return View(
        shown(points),
        (names[0], names[-1]),
        None if centers is None else shown(centers),
        1 if spans.max() <= 5 * spans.min() and np.isclose(slopes[0], slopes[-1]) else None,
        back=back if len(axes) == points.shape[1] else None,
    )


def _own_axes(instance: Instance, own: UserColumns, points: Floats, rows: Agents) -> list[_Axis]:
    """Each column of the points, in the user's units if it is only a rescaled column of theirs."""
    axes = [_Axis(f"column {x}", x) for x in range(points.shape[1])]
    axes = [_Axis(name, x) for x, name in enumerate(instance.columns)] or axes
    if instance.user_table is None:
        return axes
    read = (own.column(x) for x in range(min(own.width, _MOST_COLUMNS)) if own.describes(x))
    numbers = [x for x in read if x is not None and x.kind == "number"]
    for place, axis in enumerate(axes):
        likely_first = sorted(numbers, key=lambda x: not axis.name.endswith(x.name))
        fits = (_rescaled(x.name, x.values[rows], points[:, [place]]) for x in likely_first)
        axes[place] = next(filter(None, fits), axis)._replace(column=place)
    return axes


def _rescaled(name: str, values: Numbers, points: Floats) -> _Axis | None:
    """The axis that shows these values, if a column of the points is them in another unit."""
    values = values.astype(np.float64)
    low, high = values.argmin(), values.argmax()
    with np.errstate(all="ignore"):
        slopes = (values[high] - values[low]) / (points[high] - points[low])
        errors = abs((points - points[low]) * slopes + values[low] - values[:, None]).max(axis=0)
        fitting = np.flatnonzero(errors < 1e-4 * (values[high] - values[low]))
    if not len(fitting):
        return None
    column = int(fitting[0])
    return _Axis(name, column, slopes[column], values[low] - slopes[column] * points[low, column])


def _places(names: Sequence[str]) -> tuple[int, int] | None:
    """The first longitude that has its latitude, and that latitude."""
    northern = [x for x, name in enumerate(names) if "lat" in name.lower()]
    eastern = [x for x, name in enumerate(names) if "lon" in name.lower() or "lng" in name.lower()]
    pairs = ((east, north) for north in northern for east in eastern)
    return next((x for x in pairs if latitude_column([names[x[0]], names[x[1]]]) == 1), None)


def _degrees(own: UserColumns, rows: Agents) -> Floats | None:
    """East and north, if the user's table has those for all these rows."""
    if (pair := _places([*map(str, own.titles)])) is None:
        return None
    columns = [x for x in map(own.column, pair) if x is not None and x.kind == "number"]
    if len(columns) < 2:
        return None
    degrees = np.column_stack([x.values[rows] for x in columns]).astype(np.float64)
    degrees = np.degrees(degrees) if in_radians([x.name for x in columns]) else degrees
    return degrees if (abs(degrees) <= [360.0001, 90.00001]).all() else None


def _map_axes(instance: Instance, points: Floats, degrees: Floats | None) -> list[_Axis]:
    """East and north, if they count toward the distances."""
    if instance.metric in ANGLE_UNITS:
        slope = 1 if ANGLE_UNITS[instance.metric] == "degrees" else 180 / np.pi
        east = int(not longitude_first(instance.columns))
        return [_Axis("", east, slope), _Axis("", 1 - east, slope)]
    if degrees is None or is_sparse(points):
        return []
    east_axis, north_axis = (_rescaled("", values, points) for values in degrees.T)
    if east_axis is None or north_axis is None:
        return []
    if east_axis.column == north_axis.column:  # the places lie on one line
        others = points.copy()
        others[:, east_axis.column] = 0
        north_axis = _rescaled("", degrees[:, 1], others)
    return [east_axis, north_axis] if north_axis else []


def _map(degrees: Floats, centers: Floats | None, back: Callable[[Floats], Floats] | None) -> View:
    """The Earth is cut where it is emptiest, and drawn true to scale at the middle latitude."""
    every = degrees if centers is None else np.vstack([degrees, centers])
    eastward = np.sort(every[:, 0] % 360)
    gaps = np.diff(eastward, append=eastward[0] + 360)
    cut = (eastward + gaps / 2)[gaps.argmax()] - 360
    if gaps.max() < 30:  # the whole world, as atlases have it
        cut = -180
    turned = every.copy()
    turned[:, 0] -= 360 * np.floor((every[:, 0] - cut) / 360)
    turns = turned[:, 0] - every[:, 0]
    turned[:, 0] -= turns[0]
    middle = (every[:, 1].min() + every[:, 1].max()) / 2
    return View(
        turned[: len(degrees)],
        ("longitude", "latitude"),
        None if centers is None else turned[len(degrees) :],
        1 / max(np.cos(np.radians(middle)), 0.02),
        is_map=True,
        back=back,
    )


def _principal_view(points: Floats, centers: Floats | None, n: int) -> View:
    both = narrowed(points if centers is None else stacked([points, centers]))[0]
    places, variances = (_sparse_components if is_sparse(both) else _components)(both, n)
    first, second = np.append(variances, 0)[:2] / (variances.sum() or 1)
    wide, tall = np.ptp(places, axis=0)
    return View(
        places[: points.shape[0]],
        (f"main direction of the data ({first:.0%} of the variance)", f"second ({second:.0%})"),
        None if centers is None else places[points.shape[0] :],
        1 if first <= 25 * second and tall <= wide else None,  # outliers would squeeze the rest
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
