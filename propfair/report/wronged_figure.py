"""The picture of who is wronged: where they are, beside their share of each part of the people."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from propfair.instances.arithmetic import Agents
from propfair.report.audit_figure import Picture
from propfair.report.breakdown import VERDICTS, Breakdown
from propfair.report.escaping import printable
from propfair.report.figure_files import drawing
from propfair.report.fonts import make_legible
from propfair.report.marks import LACKING, areas, key_below, mark, short
from propfair.report.scene import Scene
from propfair.report.scene_panel import draw_sites_on_frame
from propfair.report.wronged_summary import WrongedSummary

_COLOURS = np.array([LACKING, "#9fc3e0", "#f0b429"])  # in the order of `VERDICTS`
_MOST_BARS = 16


def wronged_figure(
    scene: Scene, verdicts: Agents, result: WrongedSummary, titled: bool = True
) -> Picture:
    """`verdicts` has a position in `VERDICTS` for each row."""
    with drawing():
        figure = Picture(figsize=(11, 5.2 if titled else 4.6), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        if titled:
            lines = [printable(result.headline)[:130]]
            if result.profile and result.profile.rule:
                lines += textwrap.wrap(printable(f"Who: {result.profile.lead}"), 125, max_lines=2)
            figure.suptitle("\n".join(lines), fontsize=11, linespacing=1.5)
        _draw_agents(left, scene, verdicts[scene.agents])
        shown = [x for x, weight in enumerate(result.total[1:]) if weight]
        marks = [mark(VERDICTS[x], color=_COLOURS[x]) for x in shown]
        key_below(left, [*marks, *draw_sites_on_frame(left, scene)], "left", 90)
        _draw_shares(right, result.breakdowns[0])
        make_legible(figure)
    return figure


def _draw_agents(axes: Axes, scene: Scene, verdicts: Agents) -> None:
    """The heavy come first, so that no dot hides a smaller one and no verdict hides another."""
    n, given = scene.instance.n, scene.instance.weights
    weights = np.ones(n) if given is None else given
    sizes = areas(weights[scene.agents], weights, float(np.clip(6000 / n, 4, 36)))
    order = np.lexsort([np.random.default_rng(0).random(len(sizes)), -sizes])
    x, y = scene.view.points[order].T
    axes.scatter(x, y, sizes[order], _COLOURS[verdicts[order]], linewidths=0, rasterized=n > 2000)
    remarks = ["a sample"] * (len(scene.agents) < n) + ["area is weight"] * (given is not None)
    title = "Where the wronged are" + f" ({', '.join(remarks)})" * bool(remarks)
    axes.set_title(title + "\nEach center is drawn at its nearest agent" * scene.stand_ins)


def _draw_shares(axes: Axes, breakdown: Breakdown) -> None:
    tallies = breakdown.shortened(_MOST_BARS)
    shares = np.array([np.divide(x[1:], x.weight) for x in tallies])
    places, start = np.arange(len(tallies)), np.zeros(len(tallies))
    for verdict in map(VERDICTS.index, ("wronged", "undecided", "safe")):
        axes.barh(places, shares[:, verdict], left=start, color=_COLOURS[verdict])
        start += shares[:, verdict]
    axes.set_yticks(places, [short(x.name) for x in tallies])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    margin = 0.6 + max(3 - len(tallies), 0) / 2  # so that a lone bar does not fill the panel
    axes.set(xlim=(0, 1), ylim=(places[-1] + margin, -margin))
    axes.set_title(f"The share wronged, by {short(breakdown.column)}")
