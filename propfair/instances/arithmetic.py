"""Exact and floating-point numbers, and what counts as a tie in each.

The type of a number says how to compare it: integers and fractions exactly, floats to a relative
`TOLERANCE`. Infinity is a float in both.
"""

import math
import sys
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.errors import InputError
from propfair.instances.gate import admitted

Number: TypeAlias = float | Fraction
Agents: TypeAlias = NDArray[np.intp]  # positions in an instance
Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[Any]  # float64, or Python integers and fractions as objects

TOLERANCE = 1e-9
# Kernels widen each limit by this factor. It covers their rounding, and stays inside a tie.
OUTWARD = 1 + 1e-10
# Where amounts are real numbers, a group this near to its limits counts, so that a search ends.
HALF_A_TIE = 1 + TOLERANCE / 2


def gain(old: Number, new: Number) -> Number:
    """The factor old/new. It is 0 where the quotient is undefined: 0/0 and ∞/∞ are no gain."""
    if type(old) is type(new) is float and 0 < new < math.inf:
        return old / new
    if old and new and not (isinstance(old, float) or isinstance(new, float)):
        return Fraction(old.numerator * new.denominator, old.denominator * new.numerator)
    if old == 0 or new == math.inf:
        return 0.0 if isinstance(old, float) and old != math.inf else Fraction(0)
    return math.inf if new == 0 or old == math.inf else float(old) / float(new)


def least_of(values: Numbers) -> Any:
    """The `min` of a flat array, in a quarter of the time if the array is short."""
    return values[values.argmin()]


def most_of(values: Numbers) -> Any:
    """The same for `max`."""
    return values[values.argmax()]


def beyond(threshold: Number) -> Number:
    """What a gain must be above, to beat `threshold` by more than a tie."""
    return threshold * (1 + TOLERANCE) if isinstance(threshold, float) else threshold


def as_threshold(alpha: object, exact: bool) -> Number:
    """A factor that the user typed, in the arithmetic of an instance."""
    if not isinstance(alpha, Real) or not alpha >= 1:  # type: ignore[operator]
        raise InputError(f"alpha must be a number from 1 up, not {alpha!r}")
    if isinstance(alpha, Rational) and exact:
        return Fraction(int(alpha.numerator), int(alpha.denominator))
    if not exact or alpha == math.inf:
        return float(alpha)
    return typed_fraction(float(alpha))


def typed_fraction(number: Any) -> Fraction:
    """Whoever types 1.2 or 40/27 means that fraction, not the float next to it."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    number = float(str(number) if isinstance(number, np.floating) else number)
    simple = Fraction(number).limit_denominator(10**7)
    return simple if float(simple) == number else Fraction(repr(number))


def as_typed(number: Fraction) -> str:
    """The way back: a decimal if that is exact, and else a fraction. It has no exponent."""
    decimal = Decimal(number.numerator) / number.denominator
    return f"{decimal:f}" if decimal == number else str(number)


def as_target(alpha: object, exact: bool) -> Number | None:
    return None if alpha is None else as_threshold(alpha, exact)


def nearest_float(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def float_above(number: Number) -> float:
    nearest = nearest_float(number)
    return nearest if nearest >= number else math.nextafter(nearest, math.inf)


def float_below(number: Number) -> float:
    nearest = nearest_float(number)
    return (
        nearest
        if nearest <= number
        else min(math.nextafter(nearest, -math.inf), sys.float_info.max)
    )


def numeric_array(values: Any, what: str, *, distances: bool = False) -> Numbers:
    """`values` as finite floats, integers or objects. Integers and fractions lose no digit."""
    values = admitted(values, what, distances=distances)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "f" and isinstance(values, list | tuple):
            array = np.array(values, dtype=object)  # NumPy turns [0, 2**63 + 1] into floats
        if array.dtype == object and not all(isinstance(x, Rational) for x in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a full table of numbers: {error}") from None
    if array.dtype.kind not in "biufO":
        raise InputError(f"{what} must be real numbers, not {array.dtype.name}")
    if array.dtype.kind == "f" and np.count_nonzero(np.isfinite(array)) < array.size:
        place = tuple(np.argwhere(~np.isfinite(np.atleast_1d(array)))[0])
        refuse_not_finite(np.atleast_1d(array)[place], place, what)
    return array


def refuse_not_finite(value: float, place: tuple[int, ...], what: str) -> NoReturn:
    where = ", ".join(f"{a} {i}" for a, i in zip(("row", "column"), place, strict=False))
    cause = "a missing value (NaN)" if np.isnan(value) else "infinity"
    raise InputError(f"{what} contain {cause} at {where} (counting from 0)")


def whole_units(array: Numbers, terms: int) -> tuple[Numbers, Fraction]:
    """Exact numbers as whole multiples of one unit.

    They come as float64 when any sum of `terms` of them is still exact, else as Python integers.
    """
    unit = Fraction(1)
    if array.dtype == object:
        common = math.lcm(*{int(x.denominator) for x in array.flat})
        whole = [int(x.numerator) * (common // int(x.denominator)) for x in array.flat]
        array, unit = np.array(whole, dtype=object).reshape(array.shape), Fraction(1, common)
    largest = max(int(array.max(initial=0)), -int(array.min(initial=0)))
    if largest > 2**20:  # small numbers keep ties apart from near-ties in the kernels
        wide: Numbers = array.astype(object) if largest >= 2**63 else array.astype(np.int64)
        if (divisor := int(np.gcd.reduce(wide.ravel()))) > 1:
            array, largest, unit = wide // divisor, largest // divisor, unit * divisor
    return array.astype(np.float64 if largest * terms < 2**53 else object, order="C"), unit


def gains_above(old: Numbers, new: Numbers) -> Floats:
    """Each old/new as a float that is never too small."""
    if old.dtype == object:
        return np.array([*map(float_above, map(gain, old.tolist(), new.tolist()))])
    with np.errstate(all="ignore"):
        return np.where(old > 0, np.fmax(old / new * OUTWARD, 1e-300), 0.0)
