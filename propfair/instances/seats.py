"""What a group is owed and how it is served: the terms that PRF and its relatives share."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.instance import Instance
from propfair.instances.placement import Placement
from propfair.instances.quota import Quota
from propfair.instances.scaled_comparison import rough_gains
from propfair.instances.weights import Copies


def padded(distances: Numbers, k: int) -> Numbers:
    """Rows of distances to the centers, with those that were never opened at infinity."""
    missing = np.full((len(distances), k - distances.shape[1]), math.inf, dtype=distances.dtype)
    return np.hstack([distances, missing])


def sorted_rows(table: Numbers, effort: Effort) -> Numbers:
    """Each row in rising order, a few at a time so that it can be stopped."""
    rising, height = np.empty(table.shape, table.dtype), 2**17 // table.shape[1] + 1
    for start in range(0, len(table), height):
        effort.check()
        rising[start : start + height] = np.sort(table[start : start + height], axis=1)
    return rising


def marked_weight(instance: Instance, marks: Any) -> Any:
    """The weight of the marked agents, along the last axis."""
    if instance.weighting is None:
        return np.count_nonzero(marks, axis=-1)
    return np.einsum("...i,i", marks, instance.copies)


def radii_holding(
    instance: Instance, block: Numbers, sizes: Copies, columns: Agents | slice = slice(None)
) -> Numbers:
    """For each row of distances to `columns`, the least radius that holds each of these sizes."""
    if instance.weighting is None:
        rising = np.partition(block, sizes - 1) if len(sizes) == 1 else np.sort(block)
        return rising[:, sizes - 1]
    order = np.argsort(block)
    last = [held.searchsorted(sizes) for held in instance.copies[columns][order].cumsum(axis=1)]
    return np.take_along_axis(block, np.take_along_axis(order, np.array(last), 1), 1)


def whole_seat_price(quota: Quota) -> Fraction:
    """The highest price at which all weights earn the same seats. Its denominator is at most k."""
    sizes = quota.sizes[: quota.seats(quota.population)].tolist() or [quota.size]
    least, seats = sizes[0], 1
    for count, size in enumerate(sizes, 1):
        if size * seats < least * count:
            least, seats = size, count
    return Fraction(least, seats)


def served(distances: Numbers, k: int) -> Numbers:
    """served_ℓ for ℓ from 1 to k, from each row of distances to the centers."""
    return padded(np.sort(distances, axis=1), k)


def group_served(placement: Placement, group: Agents) -> Numbers:
    """served_ℓ(group) for each ℓ that the group is owed."""
    nearest = placement.center_distances[group].min(axis=0, keepdims=True)
    owed = placement.quota.seats(placement.instance.weight(group))
    return served(nearest, placement.k)[0, :owed]


def best_seats(instance: Instance, reached: Numbers, radii: Numbers) -> tuple[Number, int]:
    """The largest quotient of served_ℓ and the radius for ℓ, and the least ℓ that has it."""
    gains = rough_gains(reached, radii)
    tied = np.flatnonzero(gains == gains.max()).tolist()
    exact = [entry_gain(instance, reached[place], radii[place]) for place in tied]
    return max(exact), tied[exact.index(max(exact))] + 1


def entry_gain(instance: Instance, old: Number, new: Number) -> Number:
    return math.inf if old == math.inf else gain(instance.number(old), instance.number(new))
