"""The picture of an audit: the coalition in the clustering, and its losses before and after."""

import io
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from propfair.instances.arithmetic import Agents, Numbers
from propfair.report.escaping import printable
from propfair.report.figure_files import drawing
from propfair.report.projection import Scene
from propfair.report.summary import Summary

_NAMED_MEMBERS = 30
_NAMED_CLUSTERS = 12
_LARGEST_DOT = 16  # times the usual area
_BEFORE, _AFTER = "#9a9a9a", "#0b4f8a"


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def png(self, dpi: int) -> bytes:
        image = io.BytesIO()
        with drawing():
            self.savefig(image, format="png", dpi=dpi)
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png(100)


def audit_figure(
    scenes: Sequence[Scene], results: Sequence[Summary], titled: bool = True
) -> Picture:
    """A row of two panels for each result."""
    with drawing():
        figure = Picture(figsize=(11, 4.3 * len(results)), layout="constrained")
        rows = figure.subfigures(len(results), squeeze=False)[:, 0]
        for row, scene, result in zip(rows, scenes, results, strict=True):
            left, right = row.subplots(1, 2, width_ratios=(5, 4))
            if titled:
                row.suptitle(printable(result.headline), fontsize=12, fontweight="bold")
            _draw_coalition(left, scene, result)
            _draw_losses(right, result, scene.places)
    return figure


def hand_to_pyplot(figure: Figure) -> None:
    """Let `plt.show()` show the figure, in a script that uses pyplot."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is not None and "ipykernel" not in sys.modules:
        pyplot.figure(FigureClass=lambda **_: figure)


def _short(name: object) -> str:
    text = printable(name)
    return text if len(text) <= 22 else f"{text[:13]}…{text[-8:]}"


def _draw_coalition(axes: Axes, scene: Scene, result: Summary) -> None:
    view, coalition, drawn, n = scene.view, result.members, len(scene.agents), len(scene.labels)
    x, y = view.points.T
    dark_then_light = [*range(0, 20, 2), *range(1, 20, 2)]
    palette = colormaps["tab20"](np.resize(dark_then_light, len(scene.names)))
    colours = palette[np.r_[scene.labels[scene.agents], coalition.labels[scene.places]]]
    weights = np.ones(n) if scene.weights is None else scene.weights
    usual, many = float(np.clip(6000 / n, 4, 36)), n > 2000
    areas = _areas(weights[scene.agents], weights, usual)
    alpha = 0.4 if coalition else 0.9
    plain: dict[str, Any] = {"alpha": alpha, "linewidths": 0, "rasterized": many}
    axes.scatter(x[:drawn], y[:drawn], areas, colours[:drawn], **plain)
    marks = []
    if len(scene.names) <= _NAMED_CLUSTERS:
        names = map(_short, scene.names)
        marks = [_mark(name, color=colour) for name, colour in zip(names, palette, strict=True)]
    if coalition:
        ring: dict[str, Any] = {"edgecolors": "black", "linewidths": 0.25 if many else 1}
        parts = coalition.weights[scene.places]
        order = np.argsort(-parts, kind="stable")  # so that no dot hides a smaller one
        ringed = drawn + order
        area = _areas(parts[order], weights, usual)
        axes.scatter(x[ringed], y[ringed], area, colours[ringed], **ring, rasterized=many)
        marks.append(_mark("coalition", color="white", markeredgecolor="black"))
    if view.centers is not None:
        axes.scatter(
            view.centers[:, 0], view.centers[:, 1], marker="X", s=90, c="black", edgecolors="white"
        )
        marks.append(_mark("center", color="black", marker="X"))
    axes.set(xlabel=printable(view.axes[0])[:60], ylabel=printable(view.axes[1])[:50])
    title = "The coalition in the clustering" if coalition else "The clustering"
    remarks = ["a sample"] * (drawn < n) + ["area is weight"] * result.weighted
    axes.set_title(title + f" ({', '.join(remarks)})" * bool(remarks))
    if view.to_scale:
        axes.set_aspect("equal", adjustable="datalim")
    elif view.axes[1] == "cluster":
        axes.set_yticks([])
    if marks:
        axes.legend(handles=marks, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)


def _areas(parts: Numbers, weights: Numbers, usual: float) -> Numbers:
    """Dots in proportion to weight, but never too small to see unless they have none."""
    per_weight = usual * min(1 / weights[weights > 0].mean(), _LARGEST_DOT / weights.max())
    return np.maximum(parts * per_weight, 2.0 * (parts > 0))


def _mark(label: str, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], marker=marker, linestyle="", label=f" {label}", **style)


def _draw_losses(axes: Axes, result: Summary, places: Agents) -> None:
    """Of the members in the order of their loss before, those at `places`."""
    rows = result.members
    if not rows:
        found = "No group gains." if result.verdict == "satisfied" else "No coalition found."
        axes.text(0.5, 0.5, found, ha="center", fontsize=12, color="#555555")
        axes.set_axis_off()
        return
    drawn = rows.before.argsort(kind="stable")[places]
    losses = np.column_stack([rows.before[drawn], rows.after[drawn]])
    endless = np.isinf(losses)
    losses[endless] = 1.25 * losses[~endless].max(initial=0) or 1
    before, after = losses.T
    many = len(rows) > 200
    weights = rows.weights[drawn]
    areas = _areas(weights, weights, 4 if many else 20)
    dots: dict[str, Any] = {"s": areas, "linewidths": 0, "rasterized": many}
    if not many:
        axes.hlines(places, after, before, color="#d0d0d0", linewidth=1, zorder=0)
    axes.scatter(before, places, c=_BEFORE, clip_on=False, **dots)
    axes.scatter(after, places, c=_AFTER, clip_on=False, **dots)
    if len(rows) <= _NAMED_MEMBERS:
        axes.set_yticks(
            places, [*map(_short, rows.ids(drawn))], fontsize=7 if len(rows) > 15 else 9
        )
    else:
        who = "rows" if result.weighted else "members"
        axes.set_ylabel(f"the {len(rows):,} {who}, by their loss before")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    loss = f"{printable(result.loss)} loss" if result.loss else "distance"
    axes.set_xlabel(loss + (" (infinity is drawn at the far right)" if endless.any() else ""))
    axes.set_xlim(left=0)
    axes.set_title("Each member's loss" + " (a sample)" * (len(drawn) < len(rows)))
    old, new = ("before", "after") if result.loss else ("to its center", "claimed")
    marks = [_mark(old, color=_BEFORE), _mark(new, color=_AFTER)]
    axes.legend(handles=marks, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
