"""The moves of the tabu search under average loss."""

import numpy as np

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats
from propfair.models.below_limits.tabu import NEVER, begin, cheapest


@lean_step
def _add_distances(row: Floats, sign: float, sums: Floats) -> None:
    for v in range(len(sums)):
        sums[v] += sign * row[v]


@lean_kernel
def moves(
    distances: Floats,
    stakes: Floats,
    count: int,
    size: int,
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
    for place in range(count):
        rested[members[place]] = NEVER
        _add_distances(distances[members[place]], 1.0, sums)
    record, kept, move, last = np.inf, count, 0, 2 * patience
    while move < min(last, 200 * patience):  # rounding in `sums` can look like endless progress
        move += 1
        poorest, worst = members[0], 0.0
        for place in range(count):
            if sums[members[place]] * inverse[members[place]] > worst:
                poorest, worst = members[place], sums[members[place]] * inverse[members[place]]
        if count >= size and worst / count < record * (1 - 1e-12):
            record, kept, last = worst / count, count, move + 2 * patience
            for place in range(count):
                best[place] = members[place]
        bar, rate = min(record * count, worst), max(1 / move, 0.2)
        row, own = distances[poorest], inverse[poorest]
        for v in range(len(sums)):
            pull[v] += rate * (row[v] * own - pull[v])
            costs[v] = pull[v] + 4 * max(sums[v] * inverse[v] - bar, 0.0)
        leaving = 0
        for place in range(count):
            if costs[members[place]] > costs[members[leaving]]:
                leaving = place
        joining = cheapest(costs, rested, move)
        if joining >= 0 and (count < size or costs[joining] * count < bar):
            members[count], rested[joining], count = joining, NEVER, count + 1
            _add_distances(distances[joining], 1.0, sums)
        elif count > 1:
            gone, count = members[leaving], count - 1
            members[leaving], rested[gone] = members[count], move + 8 + move % 5
            _add_distances(distances[gone], -1.0, sums)
    return kept, 1 / record
