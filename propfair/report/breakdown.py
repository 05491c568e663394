"""The weight of the wronged, the safe and the undecided, for each value or band of a column."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Numbers
from propfair.reading.user_columns import Column
from propfair.report.conditions import rounded, value_text
from propfair.report.text import amount, percent

VERDICTS = "wronged", "safe", "undecided"
_MOST_VALUES, _BANDS = 12, 8  # more numbers than that are put in bands


class Tally(NamedTuple):
    """Some of the population, by weight."""

    name: Any
    wronged: float
    safe: float
    undecided: float

    @property
    def weight(self) -> float:
        return self.wronged + self.safe + self.undecided

    @property
    def lower(self) -> float:
        return self.wronged / self.weight

    @property
    def upper(self) -> float:
        return (self.wronged + self.undecided) / self.weight if self.safe else 1.0

    @property
    def share_text(self) -> str:
        return " to ".join(dict.fromkeys([percent(self.lower), percent(self.upper)]))

    def to_dict(self) -> dict[str, float]:
        weights = {x: getattr(self, x) for x in ("weight", *VERDICTS)}
        return weights | {"share_lower": self.lower, "share_upper": self.upper}


class Breakdown(NamedTuple):
    column: str
    tallies: list[Tally]

    @classmethod
    def of(cls, column: Column, verdicts: Agents, weights: Numbers) -> "Breakdown":
        if column.kind == "category":
            names = ["missing" if x is None else x for x in column.categories]
            found = tallies(names, column.values, verdicts, weights)
            return cls(column.name, sorted(found, key=lambda x: -x.weight))
        return cls(column.name, tallies(*_bands(column, weights), verdicts, weights))

    def shortened(self, most: int) -> list[Tally]:
        """The last stands for all that do not fit."""
        if len(self.tallies) <= most:
            return self.tallies
        ranked = sorted(self.tallies, key=lambda x: -x.weight)
        _, *weights = zip(*(rest := ranked[most - 1 :]), strict=True)
        return [*ranked[: most - 1], Tally(f"({len(rest):,} others)", *map(sum, weights))]

    def grid(self, most: int, unit: str) -> tuple[list[str], list[list[str]]]:
        """A header and rows of text."""
        header = [self.column, unit, *VERDICTS, "share wronged"]
        rows = [
            [str(x.name), *map(amount, (x.weight, *x[1:])), x.share_text]
            for x in self.shortened(most)
        ]
        return header, rows

    def to_dict(self) -> dict[str, Any]:
        groups = [{"value": x.name, **x.to_dict()} for x in self.tallies]
        return {"column": self.column, "groups": groups}


def tallies(names: Sequence[Any], codes: Agents, verdicts: Agents, weights: Numbers) -> list[Tally]:
    """Of the names that have weight. A verdict is a position in `VERDICTS`."""
    sums = np.zeros((len(names), len(VERDICTS)), weights.dtype)
    np.add.at(sums, (codes, verdicts), weights)
    return [Tally(name, *row) for name, row in zip(names, sums.tolist(), strict=True) if any(row)]


def _bands(column: Column, weights: Numbers) -> tuple[list[str], Agents]:
    """Of about equal weight, each named by the least and the largest value in it."""
    if column.kind == "date":  # names show whole seconds
        column = replace(column, values=np.floor(column.values))
    is_known = ~np.isnan(column.values)
    values, places = np.unique(column.values[is_known & (weights > 0)], return_inverse=True)
    starts = np.arange(len(values))
    if len(values) > _MOST_VALUES:
        starts = _band_starts(np.bincount(places, weights[is_known & (weights > 0)]))
    ends = [values[x] for start, end in pairwise([*starts, len(values)]) for x in (start, end - 1)]
    texts = [value_text(x, column) for x in _rounded([float(str(x)) for x in ends])]
    names = [*(" to ".join(dict.fromkeys(x)) for x in zip(texts[::2], texts[1::2], strict=True))]
    names.append("missing")
    codes = (values[starts].searchsorted(column.values, side="right") - 1).clip(0)
    return names, np.where(is_known, codes, len(starts))


def _rounded(values: list[float]) -> list[float]:
    """To four digits, or as many more as keep them apart."""
    tries = ([rounded(x, digits) for x in values] for digits in range(4, 18))
    return next(x for x in tries if len(set(x)) == len(set(values)))


def _band_starts(weights: Numbers) -> Agents:
    """A value that most rows share, such as 0, leaves the other bands to the rest."""
    held, starts = np.r_[0, weights.cumsum()], [0]
    for left in range(_BANDS, 1, -1):
        aim = held[starts[-1]] + (held[-1] - held[starts[-1]]) / left
        start = max(int(abs(held - aim).argmin()), starts[-1] + 1)
        if start >= len(weights):
            break
        starts.append(start)
    return np.array(starts)
