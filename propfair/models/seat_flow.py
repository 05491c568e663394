"""A maximum flow from agents to centers that grows with a ball, for the minimum cuts of mPJR+.

A seat costs price/supply agents. Each agent gives `supply` and each center takes `price`. What
cannot be placed equals the largest supply·|S| − price·|centers that S touches| over groups S, so a
group is under-served when that reaches `price`.
"""

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import kernel, step
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.quota import Quota

Counts = NDArray[np.int64]

_WORK = 2_000_000  # entries read between two looks at the clock


def under_served(ranks: Counts, limits: Counts, quota: Quota, effort: Effort) -> Agents | None:
    """An under-served group among the first j agents, for the least j that has one.

    Among those, agent i touches center x if `ranks[i, x] < limits[j - 1]`. Limits must not fall.
    """
    (n, centers), (price, supply) = ranks.shape, quota.price.as_integer_ratio()
    flow = np.zeros((centers, n), dtype=np.int64)
    unplaced, room = np.full(n, supply, np.int64), np.full(centers, price, np.int64)
    came_from, reached_by = np.empty(n, dtype=np.int64), np.empty(centers, dtype=np.int64)
    network = flow, unplaced, room, came_from, reached_by
    count, stuck = 0, False
    while not stuck and count <= n:
        if count:
            effort.check()
        count, stuck = _grow(ranks, limits, supply, price, max(count, 1), *network, _WORK)
    return np.flatnonzero(came_from[:count] != _UNREACHED) if stuck else None


_UNREACHED, _SOURCE = -2, -1


@kernel
def _grow(
    ranks: Counts,
    limits: Counts,
    supply: int,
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
            count, waiting = count + 1, waiting + supply
            continue
        limit = limits[count - 1]
        work += count * centers
        waiting -= _place_directly(ranks, limit, count, flow, unplaced, room)
        if waiting >= price:
            end = _find_room(ranks, limit, count, flow, unplaced, room, came_from, reached_by)
            if end < 0:
                return count, True
            waiting -= _augment(end, flow, unplaced, room, came_from, reached_by)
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
    end: int, flow: Counts, unplaced: Counts, room: Counts, came_from: Counts, reached_by: Counts
) -> int:
    """Move as much as fits along the path to `end`. Every center but that one keeps its load."""
    amount, agent = room[end], reached_by[end]
    while came_from[agent] != _SOURCE:
        amount = min(amount, flow[came_from[agent], agent])
        agent = reached_by[came_from[agent]]
    amount = min(amount, unplaced[agent])
    unplaced[agent] -= amount
    room[end] -= amount
    center = end
    while center != _SOURCE:
        agent = reached_by[center]
        flow[center, agent] += amount
        center = came_from[agent]
        if center != _SOURCE:
            flow[center, agent] -= amount
    return amount
