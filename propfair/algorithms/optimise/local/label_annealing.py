"""Simulated annealing on the labels, against a pool of groups that threaten to deviate.

The energy is the number of agents away from home, plus the k-means cost, plus a penalty for each
group in which no member is content. Row 0 of a table of losses is the average, row 1 the max.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.local.pool import Pool
from propfair.compiled import kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats

_LEAST_PENALTY = 0.02  # so that a narrow violation is still worth a move


class Landscape(NamedTuple):
    distances: Floats
    neighbours: Agents  # each agent's nearest, whose clusters it tries
    home: Agents
    least: Agents  # members of each cluster
    most: int
    move_weight: float
    cost_weight: float
    track_max: bool


@lean_step
def _farthest(distances: Floats, labels: Agents, agent: int) -> float:
    most, label = 0.0, labels[agent]
    for other in range(len(labels)):
        most = max(most, distances[agent, other] if labels[other] == label else 0.0)
    return most


@lean_step
def _link(distances: Floats, labels: Agents, agent: int, label: int) -> tuple[float, float]:
    """The sum, and the sum of squares, of an agent's distances into a cluster."""
    total = squares = 0.0
    for other in range(len(labels)):
        distance = distances[agent, other] if labels[other] == label else 0.0
        total += distance
        squares += distance * distance
    return total, squares


@lean_step
def _relabel(
    land: Landscape, labels: Agents, sizes: Agents, scatter: Floats, agent: int, new: int
) -> float:
    """Move an agent and return the change in energy, penalties aside.

    `scatter` stays each cluster's sum of squared distances over pairs.
    """
    old = labels[agent]
    cost = -scatter[old] / sizes[old] - scatter[new] / max(1, sizes[new])
    scatter[old] -= _link(land.distances, labels, agent, old)[1]
    scatter[new] += _link(land.distances, labels, agent, new)[1]
    labels[agent] = new
    sizes[old] -= 1
    sizes[new] += 1
    cost += scatter[old] / max(1, sizes[old]) + scatter[new] / sizes[new]
    moves = 1.0 * (old == land.home[agent]) - (new == land.home[agent])
    return land.cost_weight * cost + land.move_weight * moves


@lean_step
def _update(
    land: Landscape, labels: Agents, sizes: Agents, losses: Floats, agent: int, old: int
) -> None:
    """Bring `losses` up to date, after `agent` has left the cluster `old`."""
    n, new, row = len(labels), labels[agent], land.distances[agent]
    left, joined = 1 / max(1, sizes[old]), 1 / sizes[new]
    for other in range(n):
        if labels[other] == old:
            losses[other] += (losses[other] - row[other]) * left
            if land.track_max and 0 < losses[n + other] <= row[other]:
                losses[n + other] = _farthest(land.distances, labels, other)
        elif labels[other] == new:
            losses[other] += (row[other] - losses[other]) * joined
            losses[n + other] = max(losses[n + other], row[other])
    losses[agent] = _link(land.distances, labels, agent, new)[0] * joined
    losses[n + agent] = _farthest(land.distances, labels, agent)


@lean_step
def _excess(pool: Pool, losses: Floats, group: int, watched: Agents, bars: Floats) -> float:
    """By how much the member nearest to content is not. One who is content gets watched."""
    least = np.inf
    for member in range(pool.places.shape[1]):
        place, limit = pool.places[group, member], pool.limits[group, member]
        if losses[place] <= limit:
            watched[group], bars[group] = place, limit
            return 0.0
        least = min(least, losses[place] - limit)
    return least


@lean_step
def _penalty(pool: Pool, losses: Floats, watched: Agents, bars: Floats, enough: float) -> float:
    """The groups' weighted violations, exact if at most `enough`.

    While a group's watched member stays within its bar, the others need no look.
    """
    total = 0.0
    for group in range(len(watched)):
        if losses[watched[group]] > bars[group]:
            excess = _excess(pool, losses, group, watched, bars)
            if excess > 0:
                total += pool.weights[group] * (_LEAST_PENALTY + excess / pool.scales[group])
                if total > enough:
                    break
    return total


@lean_step
def _below(count: int) -> int:
    return int(np.random.random() * count)


@lean_step
def _propose(land: Landscape, labels: Agents, sizes: Agents) -> tuple[int, int, int]:
    """An agent, its new cluster, and a partner to swap with or -1. Size limits are kept."""
    agent, choice = _below(len(labels)), np.random.random()
    old, partner = labels[agent], land.neighbours[agent, _below(land.neighbours.shape[1])]
    if choice < 0.15:
        partner = _below(len(labels))
    new = labels[partner]
    if choice < 0.8:
        if choice > 0.6:
            new, partner = land.home[agent], -1
        elif choice > 0.55:
            new, partner = _below(len(sizes)), -1
        if sizes[old] > land.least[old] and sizes[new] < land.most:
            return agent, new, -1
    return agent, (old if partner < 0 else new), partner


@kernel
def anneal(
    land: Landscape,
    pool: Pool,
    labels: Agents,
    temperature: float,
    steps: int,
    seed: int,
    final: Floats,
    violated: NDArray[np.bool_],
) -> float:
    """Change `labels`, fill in their `final` losses and the groups `violated`, give the cost."""
    np.random.seed(seed)
    n, k = len(labels), len(land.least)
    sizes, scatter, losses = np.zeros(k, np.intp), np.zeros(k), np.zeros(2 * n)
    for agent in range(n):
        sizes[labels[agent]] += 1
    for agent in range(n):
        total, squares = _link(land.distances, labels, agent, labels[agent])
        scatter[labels[agent]] += squares / 2
        losses[agent] = total / sizes[labels[agent]]
        losses[n + agent] = _farthest(land.distances, labels, agent)
    watched, bars = np.zeros(len(pool.weights), np.intp), np.full(len(pool.weights), -1.0)
    penalty, trial = _penalty(pool, losses, watched, bars, np.inf), np.zeros(2 * n)
    for _ in range(steps):
        agent, new, partner = _propose(land, labels, sizes)
        old = labels[agent]
        if new == old:
            continue
        kept = scatter[old], scatter[new], sizes[old], sizes[new]
        allowed = penalty - temperature * np.log(1 - np.random.random())
        allowed -= _relabel(land, labels, sizes, scatter, agent, new)
        if allowed >= 0 or partner >= 0:
            for place in range(2 * n):
                trial[place] = losses[place]
            _update(land, labels, sizes, trial, agent, old)
        if partner >= 0:
            allowed -= _relabel(land, labels, sizes, scatter, partner, old)
            if allowed >= 0:
                _update(land, labels, sizes, trial, partner, new)
        after = _penalty(pool, trial, watched, bars, allowed) if allowed >= 0 else np.inf
        if after <= allowed:
            penalty, losses, trial = after, trial, losses
            continue
        labels[agent] = old
        if partner >= 0:
            labels[partner] = new
        scatter[old], scatter[new], sizes[old], sizes[new] = kept
    for place in range(2 * n):
        final[place] = losses[place]
    for group in range(len(watched)):
        violated[group] = _excess(pool, losses, group, watched, bars) > 0
    cost = 0.0
    for label in range(k):
        cost += scatter[label] / max(1, sizes[label])
    return cost
