"""What the panels of an audit's picture share: dots, keys and names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from rich.cells import cell_len

from propfair.instances.arithmetic import Floats, Numbers
from propfair.report.escaping import printable

NOW, CLAIMED, LACKING = "#8a8a8a", "#0b4f8a", "#b3261e"
ZONE = "#dcebf7"
_LARGEST_DOT = 16  # times the usual area


def short(name: object) -> str:
    text = printable(name)
    return text if len(text) <= 22 else f"{text[:13]}…{text[-8:]}"


def cluster_colours(count: int) -> Floats:
    dark_then_light = [*range(0, 20, 2), *range(1, 20, 2)]
    return colormaps["tab20"](np.resize(dark_then_light, count))


def areas(parts: Numbers, weights: Numbers, usual: float) -> Numbers:
    """Dots in proportion to weight, but never too small to see unless they have none."""
    per_weight = usual * min(1 / weights[weights > 0].mean(), _LARGEST_DOT / weights.max())
    return np.maximum(parts * per_weight, 2.0 * (parts > 0))


def mark(label: str, marker: str = "o", **style: Any) -> Line2D:
    """The space keeps a label that starts with an underscore in the key."""
    return Line2D([], [], marker=marker, linestyle="", label=f" {label}", **style)


def key_below(axes: Axes, marks: Sequence[Artist], side: str, width: int) -> None:
    """At one side of the panel's row, in as many columns as fit into `width` characters."""
    if marks:
        lengths = [cell_len(str(x.get_label())) + 5 for x in marks]
        columns = len(marks) if sum(lengths) <= width else max(1, width // max(lengths))
        style: dict[str, Any] = {"loc": f"outside lower {side}", "handletextpad": 0}
        axes.figure.legend(handles=marks, ncols=columns, columnspacing=1, **style)
