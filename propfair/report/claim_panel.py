"""The right of an audit's picture: what the coalition would gain, or which centers it lacks."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from propfair.instances.arithmetic import Agents, Floats
from propfair.report.escaping import printable
from propfair.report.marks import (
    CLAIMED,
    LACKING,
    NOW,
    ZONE,
    areas,
    cluster_colours,
    key_below,
    mark,
    short,
)
from propfair.report.scene import Scene
from propfair.report.shortfall import Shortfall
from propfair.report.summary import Summary
from propfair.report.text import count, rough

_NAMED_ROWS = 30
_KEY_WIDTH = 62  # characters


def draw_claim(axes: Axes, scene: Scene, result: Summary) -> None:
    if not result.members:
        _draw_sizes(axes, scene, result)
    elif result.shortfall is not None:
        _draw_shortfall(axes, result.shortfall, result.unit)
    else:
        _draw_losses(axes, result, scene.places)


def _finite(values: Floats) -> Floats:
    """Infinity goes to the far right."""
    return np.where(
        np.isinf(values), 1.25 * values[np.isfinite(values)].max(initial=0) or 1, values
    )


def _name_rows(axes: Axes, places: Any, names: list[Any]) -> None:
    axes.set_yticks(places, [*map(short, names)], fontsize=7 if len(names) > 15 else 9)


def _in(unit: str) -> str:
    return unit and f" in{unit}"


def _draw_sizes(axes: Axes, scene: Scene, result: Summary) -> None:
    """Without a claim to show, there is room for how many each cluster or center has."""
    sizes = np.bincount(scene.labels, scene.instance.weights, len(scene.names))
    largest = np.argsort(-sizes, kind="stable")[:_NAMED_ROWS]
    places = np.arange(len(largest))
    axes.barh(places, sizes[largest], 0.6, color=cluster_colours(len(sizes))[largest])
    _name_rows(axes, places, [scene.names[x] for x in largest])
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.xaxis.set_major_formatter(lambda size, _: rough(size))
    axes.set_xlabel("weight" if result.weighted else "agents")
    some = f" (the {len(largest)} largest)" * (len(largest) < len(sizes))
    axes.set_ylabel(("cluster" if result.loss else "nearest center") + some)
    axes.set_title("No group gains" if result.verdict == "satisfied" else "No coalition found")


def _draw_losses(axes: Axes, result: Summary, places: Agents) -> None:
    """Of the members in the order of their loss before, those at `places` are drawn."""
    rows = result.members
    drawn = rows.before.argsort(kind="stable")[places]
    losses = np.column_stack([rows.before[drawn], rows.after[drawn]])
    before, after = _finite(losses).T
    many, weights = len(rows) > 200, rows.weights[drawn]
    sizes = areas(weights, weights, 4 if many else 20)
    dots: dict[str, Any] = {"s": sizes, "linewidths": 0, "rasterized": many}
    if not many:
        axes.hlines(places, after, before, color="#d0d0d0", linewidth=1, zorder=0)
    axes.scatter(before, places, c=NOW, clip_on=False, **dots)
    axes.scatter(after, places, c=CLAIMED, clip_on=False, **dots)
    if len(rows) <= _NAMED_ROWS:
        _name_rows(axes, places, rows.ids(drawn))
        axes.set_ylabel("row" if result.weighted else "member")
    else:
        who = "rows" if result.weighted else "members"
        axes.set_ylabel(f"the {len(rows):,} {who}, worst off at the top")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    what = printable(f"{result.loss} loss" if result.loss else "distance") + _in(result.unit)
    far = "; infinity is at the far right" * bool(np.isinf(losses).any())
    axes.set_xlabel(f"{what}: less is better{far}")
    new = "in a cluster of their own" if result.loss else "to the site they want"
    old = "now" if result.loss else "to the nearest center"
    marks: list[Artist] = [mark(old, color=NOW), mark(new, color=CLAIMED)]
    title = "Each member's " + ("loss" if result.loss else "distance")
    if result.by_total:  # single members may lose
        for values, colour in (rows.before, NOW), (rows.after, CLAIMED):
            axes.axvline(np.average(values, weights=rows.weights), color=colour, linestyle="--")
        title = "The members' mean distance (dashed) falls"
    if result.by_extremes:
        best, worst = rows.before.min(), rows.after.max()
        for loss, colour in (best, NOW), (worst, CLAIMED):
            if loss < math.inf:
                axes.axvline(loss, color=colour, linestyle="--")
        title = "The worst new loss beats the best now (dashed)"
    axes.set_xlim(left=0)
    axes.set_title(title + " (a sample)" * (len(drawn) < len(rows)))
    key_below(axes, marks, "right", _KEY_WIDTH)


def _draw_shortfall(axes: Axes, shortfall: Shortfall, unit: str) -> None:
    """The centers by their distance, beside the radius within which some are owed."""
    seats, radius = shortfall.seats, shortfall.radius
    rows = shortfall.rows(seats + 3)
    reach = _finite(np.array([radius, *(row.distance for row in rows)]))[1:]
    ranks, many = np.arange(1, len(rows) + 1), len(rows) > _NAMED_ROWS
    near, owed = ranks <= shortfall.near, ranks <= seats
    axes.axvspan(0, radius, color=ZONE, zorder=0)
    axes.axvline(radius, color=CLAIMED, linewidth=0.9, linestyle="--")
    late = owed & ~near
    axes.hlines(ranks[late], radius, reach[late], color=LACKING, linewidth=0.6 if many else 1.2)
    marks: list[Artist] = [
        mark(f"within {rough(radius)}{unit}", "s", color=ZONE, markeredgecolor=CLAIMED)
    ]
    opened = np.array([row.distance < math.inf for row in rows])
    for label, chosen, colour, marker in (
        ("near enough", near, CLAIMED, "X"),
        ("owed, but too far", late & opened, LACKING, "X"),
        ("owed, but there is none", late & ~opened, LACKING, "4"),
        ("further centers", ~owed & ~near, NOW, "X"),
    ):
        if chosen.any():
            size = 14 if many else 60
            axes.scatter(reach[chosen], ranks[chosen], size, colour, marker=marker, clip_on=False)
            marks.append(mark(label, marker, color=colour))
    if many:
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        _name_rows(axes, ranks, [row.center for row in rows])
    axes.set(ylabel="centers, nearest first", ylim=(len(rows) + 0.6, 0.4))
    axes.set_xlabel(f"distance{_in(unit)} from the {shortfall.measured_from}")
    axes.set_xlim(0, 1.06 * max(reach.max(), radius) or 1)
    title = f"Owed {count(seats, 'center')} within {rough(radius)}{unit}, but has {shortfall.near}"
    axes.set_title(title)
    key_below(axes, marks, "right", _KEY_WIDTH)
