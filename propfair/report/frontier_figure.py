"""The picture of a frontier: the cheapest outcomes found, the proven bound, and the user's own."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from propfair.report.audit_figure import Picture
from propfair.report.comparison_figure import ratio_ticks
from propfair.report.escaping import printable
from propfair.report.figure_files import drawing

_FOUND, _BOUND, _OWN = "#0072B2", "#9a9a9a", "#D55E00"


def frontier_figure(
    table: Mapping[str, Sequence[Any]],
    own: tuple[float, float, float] | None,
    ratio_name: str,
    cost_name: str,
) -> Picture:
    """`own` has the bounds on its ratio, and its cost. Infinite ratios sit on the right edge."""
    targets, ratios, costs, lowers = (
        np.array(table[x], float) for x in ("target", "ratio_upper", "cost", "cost_lower")
    )
    shown = np.r_[targets, ratios[costs < math.inf], own[:2] if own else ()]
    right = float(shown[shown < math.inf].max(initial=1.05)) ** 1.08
    edge = " (∞ on the right edge)" * bool(np.isinf(shown[len(targets) :]).any())
    least = float(costs[-1])
    seen = np.r_[costs, lowers, own[2:] if own else ()]
    low, high = float(seen.min()), float(seen[seen < math.inf].max())
    margin = 0.15 * max(high - low, 0.02 * high) or 1.0
    bottom, top = max(0.0, low - 2 * margin), high + margin
    with drawing():
        figure = Picture(figsize=(7.5, 4.8), layout="constrained")
        axes = figure.subplots()
        _draw_bound(axes, np.r_[1, targets.clip(max=right)], lowers, top)
        met = costs < math.inf
        proven = np.array(table["optimal"])[met]
        _draw_found(axes, ratios[met].clip(max=right), costs[met], proven, right)
        if own is not None:
            lower, upper, cost = min(own[0], right), min(own[1], right), own[2]
            axes.plot([lower, upper], [cost, cost], color=_OWN, linewidth=2)
            axes.plot(lower, cost, "*", color=_OWN, markersize=14, clip_on=False, label="your own")
        axes.set(xscale="log", xlim=(right**-0.02, right), ylim=(bottom, top))
        axes.set(
            xlabel=printable(ratio_name) + edge, ylabel=cost_name, title="The price of fairness"
        )
        ratio_ticks(axes.xaxis, right)
        axes.yaxis.set_major_formatter("{x:,.10g}")
        if least:
            prices = axes.secondary_yaxis(
                "right", (lambda y: np.divide(y, least), lambda y: np.multiply(y, least))
            )
            prices.set_ylabel("price: times the least cost found")
        axes.grid(alpha=0.25)
        figure.legend(loc="outside lower center", ncols=4, columnspacing=1, handletextpad=0.3)
    return figure


def _draw_bound(axes: Axes, edges: Any, lowers: Any, top: float) -> None:
    """A bound holds from its target down to the one before."""
    axes.stairs(
        lowers.clip(max=top),
        edges,
        fill=True,
        color=_BOUND,
        alpha=0.35,
        label="proven: nothing here",
    )
    axes.vlines(1, 0, min(lowers[0], top), color=_BOUND, alpha=0.35, linewidth=3)


def _draw_found(axes: Axes, ratios: Any, costs: Any, proven: Any, right: float) -> None:
    """An outcome serves every target from its own ratio up."""
    order = np.lexsort((-costs, ratios))
    ratios, costs, proven = ratios[order], costs[order], proven[order]
    steps = np.r_[ratios, right], np.r_[costs, costs[-1]]
    axes.step(*steps, "-" if proven.all() else "--", where="post", color=_FOUND)
    for label, shown, fill in (
        ("best found: a cheaper one may exist", ~proven, "white"),
        ("proven cheapest", proven, _FOUND),
    ):
        if shown.any():
            axes.plot(ratios[shown], costs[shown], "o", color=_FOUND, mfc=fill, ms=5, label=label)
