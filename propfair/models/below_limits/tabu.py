"""Tabu search for a group with a high gain, min(stake / loss). It proves nothing."""

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats

_NEVER = 1 << 60  # the move from which a member, or an agent with no stake, may join
_LAST = (1 << 63) - 1


def improve(
    distances: Floats, stakes: Floats, start: Agents, size: int, average: bool, patience: int
) -> tuple[Agents, float]:
    """The best group seen from `start` on, and its gain. Agents with no stake stay out.

    Each move adds the outsider who costs least and drops the member who costs most. The search
    ends after `patience` moves with no progress.
    """
    best = np.empty(len(stakes), np.intp)
    count, gain = _search(distances, stakes, start, size, average, patience, best)
    return best[:count], gain


@kernel
def _search(
    distances: Floats,
    stakes: Floats,
    start: Agents,
    size: int,
    average: bool,
    patience: int,
    best: Agents,
) -> tuple[int, float]:
    n = len(stakes)
    inverse, scratch = np.empty(n), np.empty((3, n))
    members, rested = np.empty(n, np.intp), np.empty(n, np.intp)
    for v in range(n):
        inverse[v], rested[v] = 1 / stakes[v], 0 if stakes[v] > 0 else _NEVER
    for place in range(len(start)):
        members[place] = best[place] = start[place]
    if average:
        count, worst = _average_moves(
            distances, inverse, members, len(start), size, patience, best, rested, scratch
        )
    else:
        count, worst = (
            size,
            _max_moves(distances, inverse, members, size, patience, best, rested, scratch[0]),
        )
    return count, 1 / worst


@lean_step
def _cheapest(costs: Floats, rested: NDArray[np.intp], move: int) -> int:
    """The agent of least cost who may join at this move, or -1. Ties go round with the move."""
    n, least = len(costs), _LAST
    for v in range(n):
        # Non-negative floats order as their bits do, and a minimum of integers vectorises.
        key = (int(np.float64(costs[v]).view(np.int64)) & ~0xFFFF) | ((v ^ move * 40503) & 0xFFFF)
        least = min(least, key if rested[v] <= move else _LAST)
    return -1 if least == _LAST else (least ^ move * 40503) & 0xFFFF


@lean_step
def _count_conflicts(
    row: Floats, inverse: Floats, own: float, bar: float, sign: float, costs: Floats
) -> None:
    for v in range(len(costs)):
        costs[v] += sign if row[v] * max(own, inverse[v]) >= bar else 0.0


@lean_step
def _max_moves(
    distances: Floats,
    inverse: Floats,
    members: Agents,
    size: int,
    patience: int,
    best: Agents,
    rested: Agents,
    costs: Floats,
) -> float:
    """costs[v] counts the members who are too far from v for the next target."""
    record, stride, move = np.inf, 0.08, 0
    for place in range(size):
        rested[members[place]] = _NEVER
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
            return record
        else:
            stride = stride / 4 if stride * size > 0.2 else 0.0
        if record == 0:
            return record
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
            joining = _cheapest(costs, rested, move)
            joining = gone if joining < 0 else joining
            _count_conflicts(distances[joining], inverse, inverse[joining], bar, 1.0, costs)
            members[leaving], rested[gone] = joining, move + 2 + move % 3
            rested[joining] = _NEVER


@lean_step
def _add_distances(row: Floats, sign: float, sums: Floats) -> None:
    for v in range(len(sums)):
        sums[v] += sign * row[v]


@lean_step
def _average_moves(
    distances: Floats,
    inverse: Floats,
    members: Agents,
    count: int,
    size: int,
    patience: int,
    best: Agents,
    rested: Agents,
    scratch: Floats,
) -> tuple[int, float]:
    """pull[v] is how far v is from the members who were worst off lately, over their stakes."""
    costs, sums, pull = scratch[0], scratch[1], scratch[2]
    for v in range(len(sums)):
        sums[v], pull[v] = 0.0, 0.0
    for place in range(count):
        rested[members[place]] = _NEVER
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
        joining = _cheapest(costs, rested, move)
        if joining >= 0 and (count < size or costs[joining] * count < bar):
            members[count], rested[joining], count = joining, _NEVER, count + 1
            _add_distances(distances[joining], 1.0, sums)
        elif count > 1:
            gone, count = members[leaving], count - 1
            members[leaving], rested[gone] = members[count], move + 8 + move % 5
            _add_distances(distances[gone], -1.0, sums)
    return kept, record
