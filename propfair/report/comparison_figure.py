"""Means against k, one panel per measure and one curve per algorithm."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from propfair.report.figure_files import drawing

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#009E73", "#56B4E9", "#CC79A7", "#D55E00", "#E69F00", "#000000")
_MARKERS = "osDPXv*h"

# For each panel and curve, rows of k, the bounds on the mean, and the ends of its band.
Curves: TypeAlias = Mapping[tuple[str, str], Sequence[Sequence[float | None]]]


def draw_curves(curves: Curves, title: str, ratios: bool) -> Figure:
    panels, names = map(dict.fromkeys, zip(*curves, strict=True))
    tables = {key: np.array(rows, dtype=np.float64) for key, rows in curves.items()}
    styles: dict[str, dict[str, Any]] = {
        curve: {"color": colour, "marker": marker, "markersize": 3.5, "linewidth": 1.2}
        for curve, colour, marker in zip(names, cycle(_COLOURS), cycle(_MARKERS))
    }
    rows = 2 if ratios else 1
    with drawing():
        figure = Figure(figsize=(11, 0.9 + 2.7 * rows), layout="constrained")
        figure.suptitle(title)
        grid = figure.subplots(rows, math.ceil(len(panels) / rows), squeeze=False).T.ravel()
        for axes, panel in zip(grid, panels, strict=False):
            for curve, style in styles.items():
                if (panel, curve) in tables:
                    _draw_curve(axes, tables[panel, curve], style)
            axes.set(title=panel, xlabel="k", ylabel="ratio" if ratios else "cost")
            axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
            axes.grid(alpha=0.25)
            if ratios:
                _ratio_axis(axes)
            else:
                axes.set_ylim(bottom=0)
        for axes in grid[len(panels) :]:
            axes.set_axis_off()
        keys = [Line2D([], [], label=f" {name}", **style) for name, style in styles.items()]
        lower, upper = np.concatenate([*tables.values()]).T[1:3]
        if (lower < upper).any():
            keys.append(Line2D([], [], color="grey", marker="|", ls="", ms=12, label=" timed out"))
        if np.isinf(upper).any():
            keys.append(Line2D([], [], color="grey", marker="^", ls="", label=" ∞ or unbounded"))
        figure.legend(handles=keys, loc="outside lower center", ncols=min(len(keys), 8))
    return figure


def _ratio_axis(axes: Any) -> None:
    """Logarithmic, so that ratios near 1 stay apart beside large ones."""
    top = max(1.05, axes.dataLim.y1)
    axes.set(yscale="log", ylim=(top**-0.04, top**1.04))
    ratio_ticks(axes.yaxis, top)


def ratio_ticks(axis: Any, top: float) -> None:
    """Round ratios on a logarithmic axis."""
    if top < 4:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5]))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 3, 5) if top < 200 else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())


def _draw_curve(axes: Any, table: Any, style: dict[str, Any]) -> None:
    """A bar joins the bounds of a mean that timed out. An infinite one sits on the top edge."""
    k, lower, upper, band_low, band_high = np.where(np.isinf(table), np.nan, table).T
    colour, late, endless = style["color"], table[:, 1] < table[:, 2], np.isnan(upper)
    axes.plot(k, lower, **style)
    axes.fill_between(k, band_low, band_high, color=colour, alpha=0.15, linewidth=0)
    if len(k) == 1:  # a band needs two points
        axes.vlines(k, band_low, band_high, color=colour, alpha=0.25, linewidth=8)
    axes.vlines(k[late], lower[late], upper[late], color=colour, linewidth=2)
    axes.plot(k[late], upper[late], "_", color=colour)
    edge = {"transform": axes.get_xaxis_transform(), "clip_on": False, "in_layout": False}
    axes.plot(k[endless], np.ones(endless.sum()), "^", color=colour, alpha=0.7, **edge)
