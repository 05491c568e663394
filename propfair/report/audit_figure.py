"""The picture of an audit: the coalition in the clustering, beside its claim."""

import io
import sys
import textwrap
from collections.abc import Sequence
from os import PathLike

from matplotlib.figure import Figure

from propfair.report.claim_panel import draw_claim
from propfair.report.escaping import printable
from propfair.report.figure_files import drawing, save_figure
from propfair.report.fonts import make_legible
from propfair.report.scene import Scene
from propfair.report.scene_panel import draw_scene
from propfair.report.summary import Summary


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
        figure = Picture(
            figsize=(11, (5.2 if titled else 4.6) * len(results)), layout="constrained"
        )
        rows = figure.subfigures(len(results), squeeze=False)[:, 0]
        for row, scene, result in zip(rows, scenes, results, strict=True):
            left, right = row.subplots(1, 2, width_ratios=(3, 2))
            if titled:
                row.suptitle(_title(result), fontsize=11, linespacing=1.5)
            draw_scene(left, scene, result)
            draw_claim(right, scene, result)
        make_legible(figure)
    return figure


def _title(result: Summary) -> str:
    lines = [printable(result.long_headline)[:130]]
    if result.profile and result.profile.rule:
        lines += textwrap.wrap(printable(f"Who: {result.profile.lead}"), 125, max_lines=2)
    return "\n".join(lines)


def presented(figure: Figure, path: str | PathLike[str] | None) -> Figure:
    """Save the figure or else, in a script that uses pyplot, let `plt.show()` show it."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if path is not None:
        save_figure(figure, path)
    elif pyplot is not None and "ipykernel" not in sys.modules:
        pyplot.figure(FigureClass=lambda **_: figure)
    return figure
