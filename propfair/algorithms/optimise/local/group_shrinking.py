"""A quick guess at many deviating groups: start around an agent and drop who gains least."""

import numpy as np

from propfair.algorithms.optimise.local.label_annealing import Rows
from propfair.compiled import kernel, lean_step, step
from propfair.instances.arithmetic import Agents, Floats


@lean_step
def _strain(there: float, back: float, limit: float, other_limit: float, averaged: bool) -> float:
    """What one member adds to another's strain: a share of its limit, or under max loss a clash."""
    return there / limit if averaged else 1.0 * (there >= limit or back >= other_limit)


@step
def _peel(
    rows: Rows, group: Agents, limits: Floats, taken: Floats, size: int, averaged: bool
) -> int:
    """Shrink the copies `taken` of a group to `size`, and count the rows that stay at its start.
    The count is 0 unless all are then under their limits.
    """
    count, spare, strains = len(group), -float(size), np.zeros(len(group))
    for one in range(count):
        spare += taken[one]
        for other in range(count):
            pair = group[one], group[other]
            there, back = rows.distances[pair], rows.incoming[pair]
            strains[one] += taken[other] * _strain(
                there, back, limits[one], limits[other], averaged
            )
    while spare >= 0:
        worst = 0
        for one in range(count):
            if strains[one] >= strains[worst]:
                worst = one
        if spare == 0:
            return count * (strains[worst] < (size if averaged else 1))
        dropped, limit, amount = group[worst], limits[worst], min(taken[worst], spare)
        spare -= amount
        taken[worst] -= amount
        if taken[worst] == 0:
            count -= 1
            group[worst], limits[worst] = group[count], limits[count]
            taken[worst], strains[worst] = taken[count], strains[count]
        for one in range(count):
            there, back = rows.incoming[dropped, group[one]], rows.distances[dropped, group[one]]
            strains[one] -= amount * _strain(there, back, limits[one], limit, averaged)
    return 0


@kernel
def deviations(
    rows: Rows,
    nearest: Agents,
    limits: Floats,
    anchors: Agents,
    size: int,
    averaged: bool,
    shared: bool,
    groups: Agents,
    offers: Floats,
    lengths: Agents,
) -> int:
    """Fill in groups of `size` copies whose members all lose less than their limits, and count
    them. Each has as many rows as `lengths` says.
    """
    width, found = nearest.shape[1], 0
    group, own, taken = np.empty(width, np.intp), np.empty(width), np.empty(width)
    usual = max(1, round(size * rows.per_copy))  # the rows in a group
    for anchor in anchors:
        count, room = 0, size + (anchor + found) % (usual + 3) * (size / usual)
        for other in nearest[anchor]:
            distance = rows.incoming[anchor, other]
            if shared:
                fits = limits[other] >= limits[anchor] > (0.0 if averaged else distance)
            else:
                fits = limits[other] > (distance / 2 if averaged else distance)
            if fits and room > 0:
                group[count], own[count] = other, limits[anchor if shared else other]
                taken[count] = rows.copies[other]
                count, room = count + 1, room - rows.copies[other]
        count = _peel(rows, group[:count], own, taken, size, averaged)
        for one in range(count):
            offer = 0.0
            for other in range(count):
                distance = rows.distances[group[one], group[other]]
                offer = offer + taken[other] * distance / size if averaged else max(offer, distance)
            groups[found, one], offers[found, one] = group[one], offer
        lengths[found] = count
        found += count > 0
        if found == len(groups):
            break
    return found
