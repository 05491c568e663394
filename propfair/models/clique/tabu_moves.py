"""The moves of the tabu search under max loss."""

import numpy as np

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats
from propfair.models.below_limits.tabu import NEVER, begin, cheapest


@lean_step
def _count_conflicts(
    row: Floats, inverse: Floats, own: float, bar: float, sign: float, costs: Floats
) -> None:
    for v in range(len(costs)):
        costs[v] += sign if row[v] * max(own, inverse[v]) >= bar else 0.0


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
    """costs[v] counts the members who are too far from v for the next target."""
    members, best, rested, inverse = groups[0], groups[1], groups[2], scratch[3]
    begin(stakes, inverse, rested)
    costs = scratch[0]
    record, stride, move = np.inf, 0.08, 0
    for place in range(size):
        rested[members[place]] = NEVER
    while True:
        worst = 0.0
        for place in range(size):
            row, farthest = distances[members[place]], 0
            for other in range(size):
                farthest = max(farthest, int(np.float64(row[members[other]]).view(np.int64)))
            worst = max(worst, np.int64(farthest).view(np.float64) * inverse[members[place]])
        if worst < record:
            record = worst
            for place in range(size):
                best[place] = members[place]
        elif stride == 0:
            return size, 1 / record
        else:
            stride = stride / 4 if stride * size > 0.2 else 0.0
        if record == 0:
            return size, 1 / record
        bar = record * (1 - stride - 1e-12)
        for v in range(len(costs)):
            costs[v] = 0.0
        for place in range(size):
            v = members[place]
            _count_conflicts(distances[v], inverse, inverse[v], bar, 1.0, costs)
        fewest, last = np.inf, move + patience
        while move < last:
            move += 1
            leaving, most, total = 0, 0.0, 0.0
            for place in range(size):
                cost = costs[members[place]]
                total += cost
                cost += ((place ^ move * 40503) & 255) / 512
                if cost > most:
                    leaving, most = place, cost
            if total == 0:
                break
            if total < fewest:
                fewest, last = total, move + patience
            gone = members[leaving]
            _count_conflicts(distances[gone], inverse, inverse[gone], bar, -1.0, costs)
            joining = cheapest(costs, rested, move)
            joining = gone if joining < 0 else joining
            _count_conflicts(distances[joining], inverse, inverse[joining], bar, 1.0, costs)
            members[leaving], rested[gone] = joining, move + 2 + move % 3
            rested[joining] = NEVER
