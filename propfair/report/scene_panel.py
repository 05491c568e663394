"""The left of an audit's picture: where the coalition, the centers and the wanted sites are."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib import patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len

from propfair.instances.arithmetic import Floats
from propfair.instances.great_circle import EARTH_RADIUS
from propfair.report.escaping import printable
from propfair.report.marks import (
    CLAIMED,
    LACKING,
    ZONE,
    areas,
    cluster_colours,
    key_below,
    mark,
    short,
)
from propfair.report.scene import Scene
from propfair.report.summary import Summary
from propfair.report.text import amount

_NAMED_CLUSTERS, _NAMED_MEMBERS, _MOST_NAMES = 12, 15, 60
_SIZE = np.array([380, 235])  # of the panel in points, roughly
_CLOSED = "#555555"
_GRID = 130  # places along each side, at which the zone is measured
_SIDES = (1, 1), (1, -1), (-1, 1), (-1, -1), (0, 1.5), (0, -1.5), (1.4, 0), (-1.4, 0)


class _Name(NamedTuple):
    text: str
    place: Floats
    colour: str
    needed: bool  # whether it is written even where there is no free room


def draw_scene(axes: Axes, scene: Scene, result: Summary) -> None:
    palette = cluster_colours(len(scene.names))
    marks = _draw_agents(axes, scene, result, palette) + _draw_sites(axes, scene, palette)
    marks += _draw_moved(axes, scene)
    corners = _frame(axes, scene)
    _point_out(axes, scene, corners)
    marks += _draw_zone(axes, scene, result, corners)
    _write_names(axes, _names(scene, result), corners)
    _label_axes(axes, scene, corners, "cluster" if result.loss else "nearest center")
    title = "The coalition in the clustering" if result.members else "The clustering"
    remarks = ["a sample"] * (len(scene.agents) < len(scene.labels))
    remarks += ["area is weight"] * result.weighted
    title += f" ({', '.join(remarks)})" * bool(remarks)
    axes.set_title(title + "\nEach site is drawn at its nearest agent" * scene.stand_ins)
    key_below(axes, marks, "left", 90)


def draw_sites_on_frame(axes: Axes, scene: Scene) -> list[Artist]:
    """For a picture without a coalition: the centers and the axes. Gives the marks for its key."""
    marks = _draw_sites(axes, scene, np.ones((len(scene.centers), 4)))
    corners = _frame(axes, scene)
    titles = (f"center {x}" if isinstance(x, int) else str(x) for x in scene.names[:_MOST_NAMES])
    few, centers = len(scene.centers) <= _NAMED_CLUSTERS, zip(titles, scene.centers, strict=False)
    _write_names(axes, [_Name(text, at, "black", few) for text, at in centers], corners)
    _label_axes(axes, scene, corners, "cluster")
    return marks


def _label_axes(axes: Axes, scene: Scene, corners: Floats, lines: str) -> None:
    """`lines` says what tells the agents apart where they are lined up."""
    view = scene.view
    axes.set(xlabel=printable(view.axes[0])[:60], ylabel=printable(view.axes[1])[:50])
    if view.is_map:
        _dress_as_map(axes, corners, view.aspect or 1)
    elif view.lined_up:
        named = scene.names if len(scene.names) <= _NAMED_CLUSTERS else ()
        axes.set_yticks(range(len(named)), [*map(short, named)])
        axes.set_ylabel(lines)


def _draw_agents(axes: Axes, scene: Scene, result: Summary, palette: Floats) -> list[Artist]:
    coalition, drawn, n = result.members, len(scene.agents), len(scene.labels)
    x, y = scene.view.points.T
    colours = palette[np.r_[scene.labels[scene.agents], coalition.labels[scene.places]]]
    weights = np.ones(n) if scene.instance.weights is None else scene.instance.weights
    usual, many = float(np.clip(6000 / n, 4, 36)), n > 2000
    plain: dict[str, Any] = {"linewidths": 0, "rasterized": many}
    sizes = areas(weights[scene.agents], weights, usual)
    axes.scatter(
        x[:drawn], y[:drawn], sizes, colours[:drawn], alpha=0.4 if coalition else 0.9, **plain
    )
    marks: list[Artist] = []
    if len(scene.names) <= _NAMED_CLUSTERS and not (len(scene.centers) or scene.view.lined_up):
        names = (f"cluster {x}" if isinstance(x, int) else short(x) for x in scene.names)
        marks = [mark(name, color=colour) for name, colour in zip(names, palette, strict=True)]
    if coalition:
        ring: dict[str, Any] = {"edgecolors": "black", "linewidths": 0.25 if many else 1}
        parts = coalition.weights[scene.places]
        order = np.argsort(-parts, kind="stable")  # so that no dot hides a smaller one
        ringed, sizes = drawn + order, areas(parts[order], weights, usual)
        axes.scatter(x[ringed], y[ringed], sizes, colours[ringed], **ring, rasterized=many)
        marks.append(mark("coalition", color="white", markeredgecolor="black"))
    return marks


def _draw_moved(axes: Axes, scene: Scene) -> list[Artist]:
    x, y = scene.view.points[np.flatnonzero(np.isin(scene.agents, scene.moved))].T
    if not len(x):
        return []
    size = float(np.clip(20_000 / len(scene.labels), 9, 130))
    axes.scatter(x, y, size, "none", marker="s", edgecolors="#555555", linewidths=size**0.5 / 12)
    return [mark("moved", "s", color="none", markeredgecolor="#555555", markersize=8)]


def _draw_sites(axes: Axes, scene: Scene, palette: Floats) -> list[Artist]:
    """A star is larger than a cross and lies below it, since an open site may be wanted too."""
    marks: list[Artist] = []
    size = 100 if len(scene.centers) <= _NAMED_CLUSTERS else 40
    edge: dict[str, Any] = {"edgecolors": "black", "linewidths": 0.9}
    if len(scene.centers):
        x, y = scene.centers.T
        axes.scatter(x, y, size, palette, marker="X", zorder=3, **edge)
        marks.append(mark("center", "X", color="white", markeredgecolor="black", markersize=9))
    if scene.opened:
        x, y = scene.centers[[*scene.opened]].T
        axes.scatter(x, y, 2.6 * size, "none", marker="s", zorder=3, **edge)
        marks.append(mark("opened", "s", color="none", markeredgecolor="black", markersize=10))
    if len(scene.closed):
        x, y = scene.closed.T
        axes.scatter(x, y, size, _CLOSED, marker="v", zorder=2.95, **edge)
        marks.append(mark("closed", "v", color=_CLOSED, markeredgecolor="black", markersize=8))
    if len(scene.wanted):
        x, y = scene.wanted.T
        axes.scatter(x, y, 340, "gold", marker="*", zorder=2.9, **edge)
        marks.append(mark("site it wants", "*", color="gold", markeredgecolor="k", markersize=12))
    return marks


def _frame(axes: Axes, scene: Scene) -> Floats:
    """Set the limits to the shape of the panel, and give their lower and upper corner."""
    view = scene.view
    every = np.vstack([view.points, scene.centers, scene.wanted, scene.closed])
    low, high = every.min(axis=0), every.max(axis=0)
    middle, spans = low / 2 + high / 2, (high - low) * 1.16
    spans[1] += 0.8 * view.lined_up
    if view.aspect is not None:
        shape = _SIZE / [1, view.aspect]
        spans = shape * ((spans / shape).max() or 1 / shape.max())
        axes.set_aspect(view.aspect, anchor="N")  # so that the layout makes room for the title
    spans = np.where(spans > 1e-9 * abs(middle), spans, np.maximum(1, 1e-6 * abs(middle)))
    corners = middle + np.outer([-0.5, 0.5], spans)
    if view.is_map:
        corners[:, 1] = corners[:, 1].clip(-92, 92)
    axes.set(xlim=corners[:, 0], ylim=corners[:, 1])
    return corners


def _point_out(axes: Axes, scene: Scene, corners: Floats) -> None:
    """A coalition in one spot gets a wide ring, since a center may hide its dots."""
    members = scene.members
    if len(members) and (np.ptp(members, axis=0) * _SIZE < 4 * np.ptp(corners, axis=0)).all():
        axes.plot(*members[0], "o", color="black", markersize=19, fillstyle="none")


def _draw_zone(axes: Axes, scene: Scene, result: Summary, corners: Floats) -> list[Artist]:
    """Where a center would count toward what the coalition is owed."""
    if (shortfall := result.shortfall) is None or not 0 < shortfall.radius < math.inf:
        return []
    grid = np.stack(np.meshgrid(*np.linspace(corners[0], corners[1], _GRID).T), axis=2)
    spare = scene.spare_radius(grid.reshape(-1, 2), shortfall.radius, shortfall.near_all)
    if spare is None or not spare.max() > 0:
        return []
    surface = grid[..., 0], grid[..., 1], spare.reshape(_GRID, _GRID)
    axes.contourf(*surface, levels=[0, 2 * spare.max()], colors=[ZONE], zorder=0)
    if spare.min() < 0:
        axes.contour(*surface, levels=[0], colors=[CLAIMED], linewidths=0.7, linestyles="--")
    return [
        mark("where it is owed centers", "s", color=ZONE, markeredgecolor=CLAIMED, markersize=9)
    ]


def _names(scene: Scene, result: Summary) -> list[_Name]:
    """The most needed first. What has several roles is named once."""
    wanted = zip(scene.wanted_names, scene.wanted, strict=True)
    names = [_Name(x, at, LACKING, len(scene.wanted) <= _NAMED_CLUSTERS) for x, at in wanted]
    few = len(scene.centers) <= _NAMED_CLUSTERS
    closed = zip(scene.closed_names, scene.closed, strict=True)
    names += [_Name(x, at, _CLOSED, few) for x, at in closed]
    if len(scene.centers):
        concerned = np.argsort(-np.bincount(result.members.labels, minlength=len(scene.centers)))
        owed = result.shortfall.centers[: result.shortfall.seats] if result.shortfall else []
        for rank, center in enumerate(dict.fromkeys([*owed, *concerned.tolist()])):
            name = scene.names[center]
            text = f"center {name}" if few and isinstance(name, int) else str(name)
            names.append(_Name(text, scene.centers[center], "black", few or rank < 3))
    for agents, spots in (
        (result.members.agents, scene.members),
        (scene.agents, scene.view.points[: len(scene.agents)]),
    ):
        if len(agents) <= _NAMED_MEMBERS and not isinstance(scene.instance.ids, range):
            named = zip(scene.instance.ids_of(agents), spots, strict=True)
            names += [_Name(str(x), at, "#555555", False) for x, at in named]
    once: dict[object, _Name] = {}
    for one in names[:_MOST_NAMES]:
        once.setdefault((one.text, *one.place.round(9)), one)
    return [*once.values()]


def _write_names(axes: Axes, names: list[_Name], corners: Floats) -> None:
    """Each goes to the side of its place where it covers least."""
    scale = _SIZE / (corners[1] - corners[0])
    spots = np.array([(x.place - corners[0]) * scale for x in names]).reshape(-1, 2)
    taken = np.hstack([spots - 4, spots + 4])
    outline = [patheffects.withStroke(linewidth=2.2, foreground="white")]
    for (name, at, colour, needed), spot in zip(names, spots, strict=True):
        size, sides = np.array([4.7 * cell_len(short(name)), 9]), np.array(_SIDES)
        lows = spot + 5 * sides + (np.sign(sides) - 1) * size / 2
        shared = np.minimum(lows[:, None] + size, taken[:, 2:]) - np.maximum(
            lows[:, None], taken[:, :2]
        )
        inside = (np.minimum(lows + size, _SIZE) - lows.clip(0)).clip(0).prod(axis=1)
        covered = shared.clip(0).prod(axis=2).sum(axis=1) + 3 * (size.prod() - inside)
        best = int(covered.round(3).argmin())
        if covered[best] > 10 and not needed:
            continue
        taken = np.vstack([taken, np.r_[lows[best], lows[best] + size]])
        across, up = np.sign(sides[best]).astype(int)
        text = axes.annotate(
            short(name),
            tuple(at),
            tuple(5 * sides[best]),
            textcoords="offset points",
            ha=("center", "left", "right")[across],
            va=("center", "bottom", "top")[up],
            color=colour,
            fontsize=8,
            path_effects=outline,
        )
        text.set_in_layout(False)


def _dress_as_map(axes: Axes, corners: Floats, aspect: float) -> None:
    """Ticks in degrees, and a bar of a round number of kilometres."""
    for axis, ways in (axes.xaxis, "WE"), (axes.yaxis, "SN"):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 5, 6, 10]))
        axis.set_major_formatter(FuncFormatter(lambda x, _, ways=ways: _degrees_text(x, ways)))
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    if np.ptp(corners[:, 1]) > 60:  # no one scale holds
        return
    width = np.radians(np.ptp(corners[:, 0])) * EARTH_RADIUS / aspect
    power = 10.0 ** math.floor(math.log10(width / 5))
    length = max(x * power for x in (1, 2, 5) if x * power <= width / 4.99)
    ends = 0.02, 0.02 + length / width
    axes.plot(ends, [0.02, 0.02], color="black", linewidth=1.5, transform=axes.transAxes)
    axes.text(ends[1] + 0.01, 0.01, f"{amount(length)} km", fontsize=8, transform=axes.transAxes)


def _degrees_text(degrees: float, ways: str) -> str:
    degrees = round((degrees + 180) % 360 - 180, 8)
    return f"{abs(degrees):.10g}°" + ("" if degrees in (0, -180) else ways[int(degrees > 0)])
