"""A quick guess at many deviating groups: start around an agent and drop who gains least."""

import numpy as np

from propfair.compiled import kernel, lean_step, step
from propfair.instances.arithmetic import Agents, Floats


@lean_step
def _strain(distance: float, limit: float, other_limit: float, averaged: bool) -> float:
    """What one member adds to another's strain: a share of its limit, or under max loss a clash."""
    return distance / limit if averaged else 1.0 * (distance >= min(limit, other_limit))


@step
def _peel(
    distances: Floats, group: Agents, limits: Floats, count: int, size: int, averaged: bool
) -> bool:
    """Shrink the first `count` of `group` to `size`. True if all then stay under their limits."""
    strains = np.zeros(count)
    for one in range(count):
        for other in range(count):
            distance = distances[group[one], group[other]]
            strains[one] += _strain(distance, limits[one], limits[other], averaged)
    while True:
        worst = 0
        for one in range(count):
            if strains[one] >= strains[worst]:
                worst = one
        if count == size:
            return strains[worst] < (size if averaged else 1)
        count -= 1
        dropped, limit = group[worst], limits[worst]
        group[worst], limits[worst], strains[worst] = group[count], limits[count], strains[count]
        for one in range(count):
            strains[one] -= _strain(distances[dropped, group[one]], limits[one], limit, averaged)


@kernel
def deviations(
    distances: Floats,
    neighbours: Agents,
    limits: Floats,
    anchors: Agents,
    averaged: bool,
    shared: bool,
    groups: Agents,
    offers: Floats,
) -> int:
    """Fill rows of `groups` whose members all lose less than their limits, and count them."""
    size, found = groups.shape[1], 0
    group, own = np.empty(2 * size + 2, np.intp), np.empty(2 * size + 2)
    for anchor in anchors:
        count, room = 0, size + (anchor + found) % (size + 3)
        for other in neighbours[anchor]:
            distance = distances[anchor, other]
            if shared:
                fits = limits[other] >= limits[anchor] > (0.0 if averaged else distance)
            else:
                fits = limits[other] > (distance / 2 if averaged else distance)
            if fits and count < room:
                group[count], own[count] = other, limits[anchor if shared else other]
                count += 1
        if count < size or not _peel(distances, group, own, count, size, averaged):
            continue
        for one in range(size):
            offer = 0.0
            for other in range(size):
                distance = distances[group[one], group[other]]
                offer = offer + distance / size if averaged else max(offer, distance)
            groups[found, one], offers[found, one] = group[one], offer
        found += 1
        if found == len(groups):
            break
    return found
