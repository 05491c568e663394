"""The volume algorithm (Barahona and Anbil) on the Lagrangian of `relaxation.py`. It only proposes
multipliers, so no bound depends on it.
"""

import numpy as np

from propfair.algorithms.optimise.centers.slots import Marks
from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats

_MEMORY = 0.93  # the share of the old direction in the new one
_PATIENCE = 8  # steps without a gain, after which the steps get shorter


@lean_step
def _price(costs: Floats, sites: Agents, lines: Floats, point: Floats, values: Floats) -> None:
    n = costs.shape[1]
    for slot in range(len(sites)):
        value = 0.0
        if sites[slot] >= 0:
            row = costs[sites[slot]]
            for agent in range(n):
                gap = row[agent] - point[agent]
                value += gap if gap < 0.0 else 0.0
        tolls = point[n:]
        for cut in range(lines.shape[1]):
            value -= lines[slot, cut] * tolls[cut]
        values[slot] = value


@lean_step
def _pick(values: Floats, opened: Marks, more: int, picked: Marks) -> None:
    """The open slots, and `more` of the others with the least values."""
    for slot in range(len(values)):
        picked[slot] = opened[slot]
    for _ in range(more):
        least, best = np.inf, 0
        for slot in range(len(values)):
            if values[slot] < least and not picked[slot]:
                least, best = values[slot], slot
        picked[best] = True


@lean_step
def _turn(
    costs: Floats,
    sites: Agents,
    lines: Floats,
    point: Floats,
    picked: Marks,
    new: float,
    way: Floats,
) -> None:
    """Mix this share of the subgradient at `point` into the direction."""
    n = costs.shape[1]
    for place in range(len(way)):
        way[place] += new * (1.0 - way[place])
    tolls = way[n:]
    for slot in range(len(sites)):
        if not picked[slot]:
            continue
        if sites[slot] >= 0:
            row = costs[sites[slot]]
            for agent in range(n):
                way[agent] -= new if row[agent] < point[agent] else 0.0
        for cut in range(lines.shape[1]):
            tolls[cut] -= new * lines[slot, cut]


@lean_kernel
def ascend(
    costs: Floats,
    sites: Agents,
    lines: Floats,
    opened: Marks,
    more: int,
    vectors: Floats,
    by_slot: Floats,
    picked: Marks,
    state: Floats,
    enough: float,
    steps: int,
) -> None:
    """Take steps until the bound is above `enough`. A later call goes on from there.

    `vectors` are the best multipliers, their scales, the direction, and room for a trial.
    `by_slot` are how often each slot was picked of late, and room for its value.
    `state` is the best bound, the length of a step, and the steps since the last gain.
    """
    best, scales, way, trial = vectors[0], vectors[1], vectors[2], vectors[3]
    shares, values = by_slot[0], by_slot[1]
    for _ in range(steps):
        norm = 0.0
        for place in range(len(best)):
            blocked = best[place] <= 0.0 and way[place] < 0.0
            norm += 0.0 if blocked else scales[place] * way[place] * way[place]
        is_first = state[0] == -np.inf
        gap = min(enough - state[0], 0.1 * enough) + 0.002 * enough
        length = state[1] * gap / norm if norm > 1e-12 * enough and not is_first else 0.0
        bound = 0.0
        for place in range(len(best)):
            moved = best[place] + length * scales[place] * way[place]
            trial[place] = moved if moved > 0.0 else 0.0
            bound += trial[place]
        _price(costs, sites, lines, trial, values)
        _pick(values, opened, more, picked)
        new = 1.0 if is_first else 1.0 - _MEMORY
        _turn(costs, sites, lines, trial, picked, new, way)
        for slot in range(len(sites)):
            bound += values[slot] if picked[slot] else 0.0
            shares[slot] += new * ((1.0 if picked[slot] else 0.0) - shares[slot])
        state[2] += 1
        if bound > state[0]:
            state[0], state[1], state[2] = bound, min(state[1] * 1.2, 2.0), 0.0
            for place in range(len(best)):
                best[place] = trial[place]
            if bound > enough:
                return
        elif state[2] >= _PATIENCE:
            state[1], state[2] = state[1] * 0.6, 0.0
