"""The moves of the tabu search under average loss."""

import numpy as np

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.weights import Copies
from propfair.models.below_limits.tabu import NEVER, begin, cheapest


@lean_step
def _add_distances(column: Floats, weight: float, sums: Floats) -> None:
    for v in range(len(sums)):
        sums[v] += weight * column[v]


@lean_kernel
def moves(
    distances: Floats,
    columns: Floats,
    copies: Copies,
    stakes: Floats,
    count: int,
    size: int,
    size_suffices: bool,
    patience: int,
    groups: Agents,
    scratch: Floats,
) -> tuple[int, float]:
    """pull[v] is how far v is from the members who were worst off lately, over their stakes."""
    members, best, rested, inverse = groups[0], groups[1], groups[2], scratch[3]
    begin(stakes, inverse, rested)
    costs, sums, pull = scratch[0], scratch[1], scratch[2]
    for v in range(len(sums)):
        sums[v], pull[v] = 0.0, 0.0
    weight = 0
    for place in range(count):
        rested[members[place]], weight = NEVER, weight + copies[members[place]]
        _add_distances(columns[members[place]], 1.0 * copies[members[place]], sums)
    record, kept, move, last = np.inf, count, 0, 2 * patience
    while move < min(last, 200 * patience):  # rounding in `sums` can look like endless progress
        move += 1
        poorest, worst = members[0], 0.0
        for place in range(count):
            if sums[members[place]] * inverse[members[place]] > worst:
                poorest, worst = members[place], sums[members[place]] * inverse[members[place]]
        if weight >= size and worst / weight < record * (1 - 1e-12):
            record, kept, last = worst / weight, count, move + 2 * patience
            for place in range(count):
                best[place] = members[place]
        bar, rate, push = min(record * weight, worst), max(1 / move, 0.2), 4 * count / weight
        row, own = distances[poorest], inverse[poorest]
        for v in range(len(sums)):
            pull[v] += rate * (row[v] * own - pull[v])
            costs[v] = pull[v] + push * max(sums[v] * inverse[v] - bar, 0.0)
        leaving = 0
        for place in range(count):
            if costs[members[place]] > costs[members[leaving]]:
                leaving = place
        joining = cheapest(costs, rested, move)
        if joining >= 0 and (
            weight < size or (costs[joining] * weight < bar and not size_suffices)
        ):
            members[count], rested[joining], count = joining, NEVER, count + 1
            weight += copies[joining]
            _add_distances(columns[joining], 1.0 * copies[joining], sums)
        elif count > 1:
            gone, count = members[leaving], count - 1
            members[leaving], rested[gone] = members[count], move + 8 + move % 5
            weight -= copies[gone]
            _add_distances(columns[gone], -1.0 * copies[gone], sums)
    return kept, 1 / record
