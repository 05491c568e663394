"""What a group is owed and how it is served: the terms that PRF and its relatives share."""

import math

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.instance import Instance
from propfair.instances.placement import Placement
from propfair.instances.scaled_comparison import rough_gains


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
