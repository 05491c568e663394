"""The moves of the tabu search under max loss."""

import numpy as np

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.weights import Copies
from propfair.models.below_limits.tabu import NEVER, begin, cheapest

_FEW = 300  # agents; among so few, a start is too near the best group for bold targets to pay


@lean_step
def _count_conflicts(
    distances: Floats,
    columns: Floats,
    inverse: Floats,
    member: int,
    bar: float,
    weight: float,
    costs: Floats,
) -> None:
    row, column, own = distances[member], columns[member], inverse[member]
    for v in range(len(costs)):
        costs[v] += weight if (row[v] * own >= bar) | (column[v] * inverse[v] >= bar) else 0.0


@lean_step
def _worst(distances: Floats, inverse: Floats, members: Agents, count: int) -> float:
    """The largest loss over stake among the members."""
    worst = 0.0
    for place in range(count):
        row, farthest = distances[members[place]], 0
        for other in range(count):
            farthest = max(farthest, int(np.float64(row[members[other]]).view(np.int64)))
        worst = max(worst, np.int64(farthest).view(np.float64) * inverse[members[place]])
    return worst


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
    """costs[v] is the weight of the members who are too far from v for the next target."""
    members, best, rested, inverse = groups[0], groups[1], groups[2], scratch[3]
    begin(stakes, inverse, rested)
    costs, each_copy = scratch[0], scratch[1]
    record, kept, move, weight = np.inf, count, 0, 0
    stride = 0.08 if len(stakes) > _FEW else 0.0  # how far a target is beyond the record
    for place in range(count):
        rested[members[place]], weight = NEVER, weight + copies[members[place]]
    unequal, typical = weight != count, weight / count
    while True:
        worst = _worst(distances, inverse, members, count)
        if worst < record:
            record, kept = worst, count
            for place in range(count):
                best[place] = members[place]
        elif stride == 0:
            return kept, 1 / record
        else:
            stride = stride / 4 if stride * count > 0.2 else 0.0
        if record == 0:
            return kept, 1 / record
        bar = record * (1 - stride - 1e-12)
        for v in range(len(costs)):
            costs[v] = 0.0
        for place in range(count):
            v = members[place]
            _count_conflicts(distances, columns, inverse, v, bar, 1.0 * copies[v], costs)
        fewest, last = np.inf, move + patience
        while move < last:
            move += 1
            leaving, most, total = 0, 0.0, 0.0
            for place in range(count):
                cost = costs[members[place]]
                total += cost
                cost = cost / copies[members[place]] if unequal else cost
                cost += ((place ^ move * 40503) & 255) / 512 if cost else 0.0
                if cost > most:
                    leaving, most = place, cost
            if total == 0:
                break
            if total < fewest:
                fewest, last = total, move + patience
            gone, count = members[leaving], count - 1
            members[leaving], weight = members[count], weight - copies[gone]
            _count_conflicts(distances, columns, inverse, gone, bar, -1.0 * copies[gone], costs)
            rested[gone] = move + 2 + move % 3
            while weight < size:
                for v in range(len(costs) if unequal else 0):
                    each_copy[v] = (costs[v] + typical / 8) / copies[v]
                v = cheapest(each_copy if unequal else costs, rested, move)
                v = gone if v < 0 else v
                _count_conflicts(distances, columns, inverse, v, bar, 1.0 * copies[v], costs)
                members[count], rested[v], count, weight = v, NEVER, count + 1, weight + copies[v]
