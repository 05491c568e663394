"""The picture of a sweep: the highest value found at each size, or under each loss."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from propfair.report.audit_figure import Picture
from propfair.report.escaping import printable
from propfair.report.figure_files import drawing

_FOUND, _UNSEARCHED = "#0072B2", "#9a9a9a"
_MOST_LABELS = 20


def sweep_figure(
    table: Mapping[str, Sequence[Any]], over: str, quantity: str, setting: str
) -> Picture:
    """Infinite values sit on the top edge."""
    values, searched = np.array(table["value"], float), np.array(table["seconds"]) > 0
    searched |= np.array(table["passes"]) > 0
    span = max(float(values[values < math.inf].max(initial=1)) - 1, 0.1)
    top, edge = 1 + 1.12 * span, " (∞ on the top edge)" * bool(np.isinf(values).any())
    is_new = values > (np.r_[1, values[:-1]] if over == "n" else 1)
    heights = values.clip(max=top)
    with drawing():
        figure = Picture(figsize=(7.5, 4.8), layout="constrained")
        axes = figure.subplots()
        places = (_sizes if over == "n" else _losses)(axes, table[over], heights, searched)
        nothing = "nothing better found" if over == "n" else "nothing found above 1"
        for label, shown, color, fill in (
            ("a find, with its number of agents", is_new, _FOUND, _FOUND),
            (nothing, searched & ~is_new, _FOUND, "white"),
            ("not searched", ~searched & ~is_new, _UNSEARCHED, "white"),
        ):
            if shown.any():
                style: Any = {"color": color, "mfc": fill, "ms": 5, "clip_on": False}
                axes.plot(places[shown], heights[shown], "o", label=label, **style)
        for step in np.flatnonzero(is_new)[:: 1 + int(is_new.sum()) // (_MOST_LABELS + 1)]:
            # Clear of the line, which rises with n and tends to fall with a parameter.
            beside: Any = {"xytext": (-4, 4), "ha": "right"} if over == "n" else {"xytext": (4, 4)}
            beside["textcoords"] = "offset points"
            axes.annotate(table["agents"][step], (places[step], heights[step]), size=8, **beside)
        title = textwrap.fill(printable(f"The highest found for {quantity}"), 85)
        axes.set(ylim=(1 - 0.04 * span, top), ylabel=f"lower bound on the worst case{edge}")
        axes.set_title(f"{title}\n{printable(setting)}", fontsize=10, pad=14)
        axes.grid(alpha=0.25)
        figure.legend(loc="outside lower center", ncols=3, columnspacing=1, handletextpad=0.3)
    return figure


def _sizes(axes: Axes, sizes: Sequence[int], heights: Any, searched: Any) -> Any:
    """Draws the line, and gives each step's place. A find serves every larger size."""
    axes.step(sizes, heights, where="post", color=_FOUND)
    axes.set_xlabel("n, the most agents")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return np.array(sizes)


def _losses(axes: Axes, names: Sequence[str], heights: Any, searched: Any) -> Any:
    """The losses of one family stand at their numbers, and any others side by side."""
    families, _, numbers = zip(*(name.partition(":") for name in names), strict=True)
    if len({*families}) == 1 and all(number[:1].isdigit() for number in numbers):
        axes.set_xlabel(printable(f"the parameter of the {families[0]} loss"))
        places = np.array([float(Fraction(number)) for number in numbers])
        order = [step for step in places.argsort() if searched[step]]
        axes.plot(places[order], heights[order], color=_FOUND)
        return places
    axes.set_xticks(range(len(names)), [*map(printable, names)])
    axes.set_xlabel("loss")
    return np.arange(len(names))
