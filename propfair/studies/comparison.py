"""What `compare` returns: each measurement, and their means with 95% intervals."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from propfair.algorithms.costs import COSTS
from propfair.audit.any_axiom import AnyAxiom
from propfair.registry import AXIOMS
from propfair.report.figure_files import save_figure
from propfair.report.table_files import write_table
from propfair.report.text import amount, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("results.csv", "summary.csv", "ratios.png", "costs.png")


class Measurement(NamedTuple):
    sample: int
    k: int
    algorithm: str
    measure: str  # core, fjr, prf or a cost
    loss: str  # empty for PRF and the costs
    lower: float
    upper: float
    optimal: bool  # false if time ran out before the bounds met


class Mean(NamedTuple):
    """The mean over samples lies in [lower, upper], one number unless some timed out."""

    k: int
    algorithm: str
    measure: str
    loss: str
    lower: float
    upper: float
    ci_low: float | None  # Student's 95% interval; None for one sample or an infinite mean
    ci_high: float | None
    median: float | None  # None if it depends on a result that timed out
    worst: float
    samples: int
    timed_out: int
    infinite: int


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` measured. It prints as a table of means, with 95% intervals.

    Attributes
    ----------
    measurements : list of Measurement
        One for each `sample`, `k`, `algorithm`, `measure` and `loss`, with `lower`, `upper` and
        `optimal`. A measure is an axiom or a cost.
    size, samples : int
        The rows in a sample, and the number of samples.
    total_weight : float or None
        What those rows weigh, if they are the whole of weighted data.
    quota_rule : str
        "hare", "droop", or the number that was given.

    Examples
    --------
    >>> import propfair as pf
    >>> result = pf.compare([0, 1, 2, 10, 11, 12], 2, algorithms=["greedy-capture"])
    >>> result.size, result.samples, result.means[0].measure, result.means[0].worst
    (6, 1, 'core', 1.0)
    """

    measurements: list[Measurement]
    size: int
    samples: int
    total_weight: float | None = None
    quota_rule: str = "hare"

    @cached_property
    def means(self) -> list[Mean]:
        """Over the samples, for each k, algorithm, measure and loss."""
        groups = defaultdict(list)
        for row in self.measurements:
            groups[row.k, row.algorithm, row.measure, row.loss].append(row)
        return [_mean(rows) for rows in groups.values()]

    def to_frame(self) -> Any:
        """One row per measurement. `value` is missing where time ran out."""
        import pandas as pd

        return pd.DataFrame(_columns(self.measurements, "value"))

    def summary(self) -> Any:
        """One row per k, algorithm and measure. `mean` is missing where time ran out."""
        import pandas as pd

        return pd.DataFrame(_columns(self.means, "mean"))

    def to_dict(self) -> dict[str, Any]:
        """The size, the number of samples and the means."""
        summary = [mean._asdict() for mean in self.means]
        about: dict[str, Any] = {"size": self.size, "samples": self.samples}
        if self.total_weight is not None or self.quota_rule != "hare":
            about |= {"total_weight": self.total_weight, "quota_rule": self.quota_rule}
        return about | {"summary": summary}

    def plot(self, costs: bool = False) -> "Figure":
        """The mean ratios against k, or the mean costs."""
        from propfair.report.comparison_figure import draw_curves

        curves = defaultdict(list)
        for mean in self.means:
            if (mean.measure in COSTS) == costs:
                curves[_title(mean), mean.algorithm].append((mean.k, *mean[4:8]))
        return draw_curves(curves, self._design, ratios=not costs)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write results.csv, summary.csv, ratios.png and costs.png."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        results, summary, ratios, costs = (Path(folder, name) for name in FILES)
        write_table(results, _columns(self.measurements, "value"))
        write_table(summary, _columns(self.means, "mean"))
        save_figure(self.plot(), ratios)
        save_figure(self.plot(costs=True), costs)

    def __repr__(self) -> str:
        ratios_first = sorted(self.means, key=lambda mean: mean.measure in COSTS)
        titles = list(dict.fromkeys(map(_title, ratios_first)))
        cells: dict[tuple[int, str], dict[str, str]] = defaultdict(dict)
        for mean in self.means:
            cells[mean.k, mean.algorithm][_title(mean)] = _cell(mean)
        rows = [(*key, *(found.get(title, "") for title in titles)) for key, found in cells.items()]
        text = f"{self._design}.\n\n{table(('k', 'algorithm', *titles), rows)}"
        if late := sum(not row.optimal for row in self.measurements):
            text += f"\n\n{late:,} results timed out: a mean over them is shown as [lower, upper]."
        return text

    @property
    def _design(self) -> str:
        data = f"{self.size:,} agents"
        if self.total_weight is not None:
            data = f"{self.size:,} rows of total weight {amount(self.total_weight)}"
        if self.quota_rule != "hare":
            data += f" at the quota {self.quota_rule}".replace("quota droop", "Droop quota")
        if self.samples == 1:
            return f"One run on {data}"
        return f"Means of {self.samples:,} runs on {data}, with 95% intervals"


def _mean(rows: list[Measurement]) -> Mean:
    lowers, uppers = np.array([(row.lower, row.upper) for row in rows]).T
    lower, upper = float(lowers.mean()), float(uppers.mean())
    medians = float(np.median(lowers)), float(np.median(uppers))
    below, above = _margin(lowers), _margin(uppers)
    return Mean(
        *rows[0][1:5],
        lower,
        upper,
        None if below is None else max(lower - below, 0.0 if rows[0].measure in COSTS else 1.0),
        None if above is None else upper + above,
        medians[0] if medians[0] == medians[1] else None,
        float(uppers.max()),
        len(rows),
        sum(not row.optimal for row in rows),
        sum(row.lower == math.inf for row in rows),
    )


def _margin(values: Any) -> float | None:
    if len(values) < 2 or np.isinf(values).any():
        return None
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))


def _columns(rows: Sequence[Measurement] | Sequence[Mean], known: str) -> dict[str, list[Any]]:
    columns = list(zip(rows[0]._fields, map(list, zip(*rows, strict=True)), strict=True))
    values = [row.lower if row.lower == row.upper else None for row in rows]
    columns.insert(rows[0]._fields.index("lower"), (known, values))
    return dict(columns)


def _title(mean: Mean) -> str:
    name = (mean.measure in AXIOMS and AXIOMS.find(mean.measure, AnyAxiom).title) or mean.measure
    return f"{name}, {mean.loss}" if mean.loss else name


def _cell(mean: Mean) -> str:
    style = ".4g" if mean.measure in COSTS else ".3f"
    if mean.lower < mean.upper:
        return f"[{mean.lower:{style}}, {mean.upper:{style}}]"
    if mean.infinite:
        return f"∞ in {mean.infinite}" if mean.samples > 1 else "∞"
    margin = "" if mean.ci_high is None else f" ±{mean.ci_high - mean.upper:{style}}"
    return f"{mean.lower:{style}}{margin}"
