"""The moves of the tabu search under quantile loss."""

import numpy as np

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.weights import Copies
from propfair.models.below_limits.tabu import NEVER, begin, cheapest

# Measured: what a member who is short adds to `pull`, which fades by as much in each move, and the
# cost of being one typical member short oneself.
_RATE, _OWN_COST = 0.15, 0.7
_MOST_HEARD = 8  # short members in one move, who take turns. It keeps a move's time linear
_MOST_WORK = 20_000_000  # moves times agents; a call cannot be stopped, so it must be short


@lean_step
def _count_near(column: Floats, limits: Floats, weight: float, near: Floats) -> None:
    for v in range(len(near)):
        near[v] += weight if column[v] < limits[v] else 0.0


@lean_step
def _blame_the_far(row: Floats, limit: float, pull: Floats) -> None:
    for v in range(len(pull)):
        pull[v] += _RATE if row[v] >= limit else 0.0


@lean_step
def _worst(
    distances: Floats, copies: Copies, stakes: Floats, members: Agents, count: int, need: float
) -> float:
    """The largest loss over stake among the members, who each need so much of the group."""
    worst, place = 0.0, 0
    while place < count:
        row, inverse = distances[members[place]], 1 / stakes[members[place]]
        within, further = 0, np.inf
        for other in range(count):
            strain = row[members[other]] * inverse
            within += copies[members[other]] if strain <= worst else 0
            further = strain if worst < strain < further else further
        if within >= need or further == np.inf:
            place += 1
        else:
            worst = further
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
    share: float,
) -> tuple[int, float]:
    """near[v] is the weight of the members who are near enough to v for the next target. pull[v] is
    how many of the members who were short of that lately are far from v.
    """
    members, best, rested = groups[0], groups[1], groups[2]
    costs, near, pull, limits = scratch[0], scratch[1], scratch[2], scratch[3]
    begin(stakes, limits, rested)
    record, kept, stride, move, weight = np.inf, count, 0.04, 0, 0
    for place in range(count):
        rested[members[place]], weight = NEVER, weight + copies[members[place]]
    typical, most = weight / count, _MOST_WORK // len(stakes)
    while True:
        need = np.ceil(share * weight)
        worst = _worst(distances, copies, stakes, members, count, need)
        if weight >= size and worst < record:
            record, kept = worst, count
            for place in range(count):
                best[place] = members[place]
        else:
            stride /= 4
        if stride < 1e-3 or record == 0 or move >= most:
            return kept, 1 / record
        for v in range(len(near)):
            limits[v], near[v], pull[v] = stakes[v] * record * (1 - stride), 0.0, 0.0
        for place in range(count):
            _count_near(columns[members[place]], limits, 1.0 * copies[members[place]], near)
        least, last = np.inf, move + 2 * patience
        while move < min(last, most):
            move, need, short = move + 1, np.ceil(share * max(weight, size)), 0.0
            first, heard = move * 40503 % count, 0
            for place in range(first - count, first):
                v = members[place + count * (place < 0)]
                if near[v] < need:
                    short, heard = short + need - near[v], heard + 1
                    if heard <= _MOST_HEARD:
                        _blame_the_far(distances[v], limits[v], pull)
            if weight >= size and short < least:
                least, last = short, move + 2 * patience
                if short == 0:
                    break
            for v in range(len(near)):
                own = near[v] + (0 if rested[v] == NEVER else copies[v])
                costs[v] = pull[v] + _OWN_COST * max(need - own, 0.0) / typical
                pull[v] *= 1 - _RATE
            v = cheapest(costs, rested, move)
            if v >= 0 and (weight < size or share * (weight + copies[v]) <= need):
                members[count], rested[v], count, weight = v, NEVER, count + 1, weight + copies[v]
                _count_near(columns[v], limits, 1.0 * copies[v], near)
            elif count > 1:
                leaving, count = _costliest(costs, members, count, move), count - 1
                v, members[leaving] = members[leaving], members[count]
                rested[v], weight = move + 3 + move % 5, weight - copies[v]
                _count_near(columns[v], limits, -1.0 * copies[v], near)


@lean_step
def _costliest(costs: Floats, members: Agents, count: int, move: int) -> int:
    """The place of the member who costs most. Ties go round with the move."""
    chosen, most = 0, -1.0
    for place in range(count):
        cost = costs[members[place]] + 4e-6 * ((place ^ move * 40503) & 255)
        if cost > most:
            chosen, most = place, cost
    return chosen
