"""The loss of a member at location `a` in a group, and what it gains when that falls."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from .geometry import Geometry
from .population import Group, size
from .reading import INF, Number

SCALE = math.lcm(*range(1, 65))  # cancels in every gain, and makes most averages fast integers


def gain(old: Number, new: Number) -> Number:
    """The factor by which a loss falls, or 1 if it does not."""
    if old <= new:
        return Fraction(1)
    if new == 0 or old == INF:
        return INF
    return old / new if float in (type(old), type(new)) else Fraction(old, new)


def max_loss(geometry: Geometry, a: int, group: Group) -> Number:
    return max(geometry.distance(a, b) for b in group)


def average_loss(geometry: Geometry, a: int, group: Group) -> Number:
    total, m = sum(geometry.distance(a, b) * count for b, count in group.items()), size(group)
    if geometry.floats:
        return total / m
    return total * (SCALE // m) if SCALE % m == 0 else Fraction(total * SCALE, m)


def arbitrary_loss(geometry: Geometry, a: int, group: Group) -> Number:
    members = sorted(group)
    return geometry.table[",".join(map(str, members))][members.index(a)]


class LossRule(NamedTuple):
    value: Callable[[Geometry, int, Group], Number]
    squares: bool = False  # it is a single distance, so squared distances give its square


LOSSES = {
    "max": LossRule(max_loss, squares=True),
    "average": LossRule(average_loss),
    "arbitrary": LossRule(arbitrary_loss),
}
