"""The units that an instance counts in, and the ways to and from the user's and the kernels'."""

import math
from collections.abc import Iterable
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats, Number, Numbers, nearest_float
from propfair.instances.scaled_comparison import as_integers


class Units:
    """Inside the package distances and losses are multiples of `unit`. Exact distances are whole
    multiples: they may be compared and summed as they are, but `number` comes before any other
    arithmetic.
    """

    unit: Number
    loss_function: Any
    shift: Any  # a kernel unit is 2**shift units

    @property
    def exact(self) -> bool:
        """Whether distances and losses are integers or fractions, so that nothing is rounded."""
        return type(self.unit) is Fraction

    def as_given(self, block: Numbers) -> Numbers:
        """A copy of a block in the user's units, in which an exact distance loses no digit."""
        if not self.exact:
            return block * self.unit
        unit = int(self.unit) if self.unit % 1 == 0 else self.unit
        if isinstance(unit, int) and max(1, int(block.max())) * unit < 2**53:
            return block.astype(np.float64) * unit
        return as_integers(block) * unit

    def shown(self, numbers: Numbers) -> Numbers:
        """Distances or losses as a user's definition gets them: Fractions if exact, else floats."""
        return (_fractions(numbers) if self.exact else numbers) * self.unit

    def taken(self, value: Any, what: str) -> Number:
        """A number from 0 up that a user's definition gave, in this instance's arithmetic."""
        if not (isinstance(value, Real) and value >= 0):  # type: ignore[operator]
            raise InputError(f"{what} is {value!r:.60}, not a number from 0 up")
        return self.unrounded(value, what) if self.exact else float(value)

    def unrounded(self, value: Any, what: str) -> Number:
        """A definition that claims to be exact must not have passed through floats."""
        if not (isinstance(value, Rational) or value in (0, math.inf) or self.loss_function):
            raise InputError(f"{what} is the float {value}: use only Fractions, or drop exact=True")
        return _fraction(value)

    def all_taken(self, values: Iterable[Any], what: str) -> Numbers:
        """The same for several distances or losses, which it turns into units."""
        taken = [self.taken(value, what) for value in values]
        return np.array(taken, dtype=object if self.exact else np.float64) / self.unit

    def number(self, entry: Any) -> Number:
        """An entry of a block, or a sum of entries, as a number to compute with."""
        return Fraction(int(entry)) if self.exact else float(entry)

    def in_user_units(self, number: Number) -> float:
        """A distance or a loss as results report it."""
        return math.inf if number == math.inf else nearest_float(number * self.unit)

    def all_in_user_units(self, numbers: Numbers) -> list[float]:
        """The same for an array of them."""
        if numbers.dtype == np.float64 and self.unit == 1:
            return numbers.tolist()
        if numbers.dtype == np.float64 and not self.exact:
            with np.errstate(over="ignore"):
                return (numbers * self.unit).tolist()
        return [*map(self.in_user_units, numbers.tolist())]

    def floats_below(self, block: Numbers) -> Floats:
        """A block as kernels see it: in kernel units, and too large by one rounding at most."""
        if block.dtype != object:
            return block
        return (block >> self.shift if self.shift else block).astype(np.float64)

    def floats_above(self, losses: Numbers) -> Floats:
        """Losses or limits as kernels see them: in kernel units, and never too small."""
        if losses.dtype != object:
            return losses
        return np.array([_above(loss, self.shift) for loss in losses.tolist()], dtype=np.float64)


def _fraction(number: Any) -> Number:
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    return math.inf if number == math.inf else Fraction(float(number))


_fractions = np.frompyfunc(_fraction, 1, 1)


def _above(number: Any, shift: int) -> float:
    try:
        nearest = number.numerator / (number.denominator << shift)
    except (AttributeError, OverflowError):  # infinite, or as good as
        return math.inf
    return max(math.nextafter(nearest, math.inf), 1e-290) if number.numerator else 0.0
