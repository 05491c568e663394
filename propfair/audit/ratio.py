"""A ratio known to lie in a proven interval, and what may be concluded from that."""

import math
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Any

from propfair.solvers.thresholds import Interval
from propfair.errors import Undecided
from propfair.instances.arithmetic import (
    Number,
    as_threshold,
    beyond,
    float_above,
    float_below,
    nearest_float,
)
from propfair.instances.instance import Instance
from propfair.report.escaping import json_ready
from propfair.report.text import ratio_text


class Verdict(StrEnum):
    SATISFIED = "satisfied"
    VIOLATED = "violated"
    UNDECIDED = "undecided"


@dataclass(frozen=True, eq=False, repr=False)
class Ratio:
    instance: Instance
    interval: Interval
    interrupted: bool = False  # whether Ctrl-C stopped the search

    @property
    def lower(self) -> float:
        """A proven lower bound. An exact ratio that no float equals is rounded down."""
        return float_below(self.interval.lower)

    @property
    def upper(self) -> float:
        """A proven upper bound. An exact ratio that no float equals is rounded up."""
        return float_above(self.interval.upper)

    @property
    def optimal(self) -> bool:
        return self.interval.optimal

    @property
    def ratio(self) -> float:
        if not self.optimal:
            raise Undecided(f"the ratio is only known to lie in {self._bounds}")
        nearest = nearest_float(self.interval.lower)
        return self.upper if nearest == 1 else nearest  # a violation must not round to 1

    @property
    def fraction(self) -> Fraction | None:
        """The ratio, if it is proven, finite and in exact arithmetic."""
        value = self.interval.lower
        known = self.optimal and self.instance.exact and value != math.inf
        return Fraction(value) if known else None

    def holds(self, alpha: Number = 1) -> bool:
        """Whether the ratio is at most `alpha`. A tie is no violation."""
        limit = beyond(as_threshold(alpha, self.instance.exact))
        if self.interval.lower > limit:
            return False
        if self.interval.upper <= limit:
            return True
        raise Undecided(f"the ratio lies in {self._bounds}, which does not decide α = {alpha}")

    @property
    def verdict(self) -> Verdict:
        try:
            return Verdict.SATISFIED if self.holds(1) else Verdict.VIOLATED
        except Undecided:
            return Verdict.UNDECIDED

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types. Infinity is "inf", and `ratio` is None unless proven."""
        return json_ready(
            {
                "ratio": self.ratio if self.optimal else None,
                "lower": self.lower,
                "upper": self.upper,
                "optimal": self.optimal,
                "verdict": self.verdict.value,
                "fraction": None if self.fraction is None else str(self.fraction),
                "interrupted": self.interrupted,
            }
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: ratio {ratio_text(Ratio.to_dict(self))}, {self.verdict}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __bool__(self) -> bool:
        raise TypeError("a result is not true or false: use .holds(alpha) or .verdict")

    @property
    def _bounds(self) -> str:
        return f"[{self.lower:.10g}, {self.upper:.10g}]"
