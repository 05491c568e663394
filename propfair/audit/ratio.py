"""A number known to lie in a proven interval, and what may be concluded from that."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any

from propfair.errors import Undecided
from propfair.instances.arithmetic import Number, as_threshold, beyond, float_above, float_below
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.report.escaping import json_ready
from propfair.report.text import bounds_text, ratio_text


class Verdict(StrEnum):
    """The outcome of an audit at α = 1: "satisfied", "violated", or "undecided" if the search
    stopped before it had proven either. Each member equals its string.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1]).verdict == "violated"
    True
    """

    SATISFIED = "satisfied"
    VIOLATED = "violated"
    UNDECIDED = "undecided"


@dataclass(frozen=True, eq=False, repr=False)
class Bounded:
    """What every result with bounds has."""

    instance: Instance
    interval: Interval
    interrupted: bool = field(default=False, kw_only=True)  # whether Ctrl-C stopped the search

    @property
    def lower(self) -> float:
        """A proven lower bound. An exact number that no float equals is rounded down."""
        return float_below(self.interval.lower)

    @property
    def upper(self) -> float:
        """A proven upper bound. An exact number that no float equals is rounded up."""
        return float_above(self.interval.upper)

    @property
    def optimal(self) -> bool:
        """Whether the bounds have met."""
        return self.interval.optimal

    @property
    def fraction(self) -> Fraction | None:
        """The number, if it is proven, finite and in exact arithmetic."""
        known = self.optimal and self.instance.exact and self.interval.lower != math.inf
        return Fraction(self.interval.lower) if known else None

    def _proven(self, noun: str) -> float:
        if not self.optimal:
            raise Undecided(f"the {noun} is only known to lie in {bounds_text(self.interval)}")
        return self.interval.value

    def _json(self, *attributes: str) -> dict[str, Any]:
        return json_ready({name: getattr(self, name) for name in attributes})

    def _bounds_dict(self, noun: str) -> dict[str, Any]:
        proven = json_ready({noun: self.interval.value if self.optimal else None})
        proven |= self._json("lower", "upper", "optimal")
        fraction = None if self.fraction is None else str(self.fraction)
        return proven | {"fraction": fraction, "interrupted": self.interrupted}


class Ratio(Bounded):
    """A bounded factor, at which 1 means fair."""

    @property
    def ratio(self) -> float:
        """The ratio. Raises Undecided unless the bounds have met."""
        return self._proven("ratio")

    def holds(self, alpha: Number = 1) -> bool:
        """Whether the ratio is at most `alpha`. A tie is no violation. Raises Undecided if open."""
        if (holds := self.decides(alpha)) is None:
            bounds = bounds_text(self.interval)
            raise Undecided(f"the ratio lies in {bounds}, which does not decide α = {alpha}")
        return holds

    def decides(self, alpha: Number = 1) -> bool | None:
        """The same as `holds`, with None where the interval leaves it open."""
        limit = beyond(as_threshold(alpha, self.instance.exact))
        return False if self.interval.lower > limit else self.interval.upper <= limit or None

    @property
    def verdict(self) -> Verdict:
        """The outcome at α = 1."""
        verdicts = {True: Verdict.SATISFIED, False: Verdict.VIOLATED, None: Verdict.UNDECIDED}
        return verdicts[self.decides(1)]

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types. Infinity is "inf", and `ratio` is None unless proven."""
        return self._bounds_dict("ratio") | {"verdict": self.verdict.value}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: ratio {ratio_text(self.interval)}, {self.verdict}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __bool__(self) -> bool:
        raise TypeError("a result is not true or false: use .holds(alpha) or .verdict")
