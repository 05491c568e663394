"""Whole arrays of distances compared up to a factor, without rounding where they are exact."""

import math
from fractions import Fraction

import numpy as np

from propfair.instances.arithmetic import Number, Numbers


def as_integers(exact: Numbers) -> Numbers:
    """Exact distances as Python integers, which no product overflows."""
    return exact if exact.dtype == object else exact.astype(np.int64).astype(object)


def weighed(old: Numbers, new: Numbers, alpha: Number, terms: int = 1) -> tuple[Numbers, Numbers]:
    """Arrays that compare as `old` and `alpha · new` do, also in sums of `terms` entries."""
    if isinstance(alpha, float):
        with np.errstate(over="ignore"):
            return old, alpha * new
    top, bottom = alpha.numerator, alpha.denominator
    if max(int(old.max()) * bottom, max(int(new.max()), 1) * top) * terms >= 2**53:
        old, new = as_integers(old), as_integers(new)
    return old * bottom, new * top


def farthest_gaining(old: Number, alpha: Number) -> Number | int:
    """The greatest distance that gains more than `alpha` over `old`, which must be above 0."""
    if old == math.inf:
        return math.inf
    if isinstance(alpha, float):
        return math.nextafter(float(old) / alpha, 0)
    return (int(old) * alpha.denominator - 1) // alpha.numerator


def rough_gains(old: Numbers, new: Numbers) -> Numbers:
    """Each old/new, to put things in order: floats are rounded, and 0/0 is 0."""
    if new.dtype == object:
        pairs = zip(old.tolist(), new.tolist(), strict=True)
        quotients = [o and (Fraction(o, n) if n and o != math.inf else math.inf) for o, n in pairs]
        return np.array(quotients, dtype=object)
    with np.errstate(all="ignore"):
        return np.where(old > 0, old / new, 0)
