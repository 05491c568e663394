"""A maximum flow from agents to centers that grows with a ball, for the minimum cuts of mPJR+.

Each agent gives its weight and each center takes the price of a seat, both in a unit that makes
them whole. What cannot be placed equals the largest weight(S) − price·|centers that S touches| over
groups S, so a group is under-served when that reaches the price.
"""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import kernel, step
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents

Counts = NDArray[np.int64]

_WORK = 2_000_000  # entries read between two looks at the clock


def under_served(
    ranks: Counts, copies: Counts, limits: Counts, price: Fraction, k: int, effort: Effort
) -> Agents | None:
    """An under-served group among the first j agents, for some j that has one.

    Among those, agent i touches center x if `ranks[i, x] < limits[j - 1]`. Limits must not fall.
    """
    supply, rooms = copies * price.denominator, np.full(ranks.shape[1], price.numerator, np.int64)
    group = _first_stuck(ranks, limits, supply.copy(), price.numerator, rooms.copy(), effort)
    if group is None or (ranks[group] < limits[group[-1]]).any(axis=0).sum() < k:
        return group
    # Under a low quota that group may weigh more than k seats, but it is owed no more than it has.
    # So some center must be avoided, and no minimum cut touches one that takes everything.
    for avoided in range(k):
        room = np.where(np.arange(k) == avoided, supply.sum(), rooms)
        group = _first_stuck(ranks, limits, supply.copy(), price.numerator, room, effort)
        if group is not None:
            return group
    return None


def _first_stuck(
    ranks: Counts, limits: Counts, unplaced: Counts, price: int, room: Counts, effort: Effort
) -> Agents | None:
    """A minimum cut among the first j agents, for the least j at which `price` cannot be placed."""
    n, centers = ranks.shape
    flow = np.zeros((centers, n), dtype=np.int64)
    came_from, reached_by = np.empty(n, dtype=np.int64), np.empty(centers, dtype=np.int64)
    network = flow, unplaced, room, came_from, reached_by
    count, stuck = 0, False
    while not stuck and count <= n:
        if count:
            effort.check()
        count, stuck = _grow(ranks, limits, price, max(count, 1), *network, _WORK)
    return np.flatnonzero(came_from[:count] != _UNREACHED) if stuck else None


_UNREACHED, _SOURCE = -2, -1


@kernel
def _grow(
    ranks: Counts,
    limits: Counts,
    price: int,
    count: int,
    flow: Counts,
    unplaced: Counts,
    room: Counts,
    came_from: Counts,
    reached_by: Counts,
    budget: int,
) -> tuple[int, bool]:
    """Take in agents, and say whether `price` is stuck. With fewer than `count` it was not."""
    n, centers = ranks.shape
    waiting, work = 0, 0
    for agent in range(count):
        waiting += unplaced[agent]
    while count <= n and work < budget:
        if waiting < price:
            count, waiting = count + 1, waiting + (unplaced[count] if count < n else 0)
            continue
        limit = limits[count - 1]
        work += count * centers
        waiting -= _place_directly(ranks, limit, count, flow, unplaced, room)
        if waiting >= price:
            end = _find_room(ranks, limit, count, flow, unplaced, room, came_from, reached_by)
            if end < 0:
                return count, True
            waiting -= _augment(
                ranks, limit, count, end, flow, unplaced, room, came_from, reached_by
            )
    return count, False


@step
def _place_directly(
    ranks: Counts, limit: int, count: int, flow: Counts, unplaced: Counts, room: Counts
) -> int:
    """Afterwards no agent with supply left touches a center with room."""
    placed = 0
    for agent in range(count):
        if unplaced[agent]:
            for center in range(len(room)):
                if ranks[agent, center] < limit and room[center]:
                    amount = min(unplaced[agent], room[center])
                    flow[center, agent] += amount
                    unplaced[agent] -= amount
                    room[center] -= amount
                    placed += amount
    return placed


@step
def _find_room(
    ranks: Counts,
    limit: int,
    count: int,
    flow: Counts,
    unplaced: Counts,
    room: Counts,
    came_from: Counts,
    reached_by: Counts,
) -> int:
    """A center with room, by breadth-first search. If none, those reached are a minimum cut."""
    centers = len(room)
    queue, head, tail, origin = np.empty(centers, dtype=np.int64), 0, 0, _SOURCE
    for center in range(centers):
        reached_by[center] = _UNREACHED
    for agent in range(count):
        came_from[agent] = _UNREACHED
    while True:
        movable = unplaced if origin == _SOURCE else flow[origin]
        for agent in range(count):
            if movable[agent] and came_from[agent] == _UNREACHED:
                came_from[agent] = origin
                for center in range(centers):
                    if ranks[agent, center] < limit and reached_by[center] == _UNREACHED:
                        reached_by[center] = agent
                        if room[center]:
                            return center
                        queue[tail] = center
                        tail += 1
        if head == tail:
            return -1
        origin, head = queue[head], head + 1


@step
def _augment(
    ranks: Counts,
    limit: int,
    count: int,
    end: int,
    flow: Counts,
    unplaced: Counts,
    room: Counts,
    came_from: Counts,
    reached_by: Counts,
) -> int:
    """Move as much as fits along the centers on the path to `end`, through all agents who can.

    Every center but that one keeps its load.
    """
    amount, center = room[end], end
    while center != _SOURCE:
        origin, fits = came_from[reached_by[center]], 0
        movable = unplaced if origin == _SOURCE else flow[origin]
        for agent in range(count):
            fits += movable[agent] * (ranks[agent, center] < limit)
        amount, center = min(amount, fits), origin
    room[end] -= amount
    center = end
    while center != _SOURCE:
        origin, left = came_from[reached_by[center]], amount
        movable = unplaced if origin == _SOURCE else flow[origin]
        for agent in range(count):
            moved = min(movable[agent], left) * (ranks[agent, center] < limit)
            movable[agent] -= moved
            flow[center, agent] += moved
            left -= moved
        center = origin
    return amount
