"""Proven bounds on a number."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from propfair.instances.arithmetic import Number, float_above, gain, nearest_float


class Interval(NamedTuple):
    lower: Number
    upper: Number

    @property
    def optimal(self) -> bool:
        return self.lower >= self.upper

    @property
    def value(self) -> float:
        """The number, once the bounds have met. A violation does not round to 1."""
        nearest = nearest_float(self.lower)
        return float_above(self.lower) if nearest == 1 else nearest

    def over(self, divisor: "Interval") -> "Interval":
        """The quotient. Here 0/0 and ∞/∞ are 1: the two sides agree."""
        lower = _quotient(self.lower, divisor.upper)
        return Interval(lower, max(lower, _quotient(self.upper, divisor.lower)))


def combined(pick: Callable[..., Number], intervals: Iterable[Interval]) -> Interval:
    """Bounds on the `min` or the `max` of several numbers."""
    return Interval(*map(pick, zip(*intervals, strict=True)))


def _quotient(top: Number, bottom: Number) -> Number:
    return Fraction(1) if top == bottom and top in (0, math.inf) else gain(top, bottom)
