"""Simulated annealing on the labels, against a pool of groups that threaten to deviate.

The energy is the weight away from home, plus the k-means cost, plus a penalty for each group in
which no member is content. Row 0 of a table of losses is the average or the sum, row 1 the max.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.local.pool import Pool
from propfair.compiled import kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats

_LEAST_PENALTY = 0.02  # so that a narrow violation is still worth a move


class Rows(NamedTuple):
    """An instance as the kernels see it."""

    distances: Floats
    incoming: Floats  # the transpose, which is the same array unless `directed`
    directed: bool
    copies: Floats
    per_copy: float  # what a copy counts for, in moves and in sums, so that a mean row counts 1


class Landscape(NamedTuple):
    rows: Rows
    neighbours: Agents  # each agent's nearest, whose clusters it tries
    home: Agents
    least: Agents  # copies in each cluster
    most: int
    move_weight: float
    cost_weight: float
    track_max: bool
    summed: bool


@lean_step
def _farthest(distances: Floats, labels: Agents, agent: int) -> float:
    most, label = 0.0, labels[agent]
    for other in range(len(labels)):
        most = max(most, distances[agent, other] if labels[other] == label else 0.0)
    return most


@lean_step
def _link(row: Floats, copies: Floats, labels: Agents, label: int) -> tuple[float, float]:
    """The sum, and the sum of squares, of a row's distances to the copies in a cluster."""
    total = squares = 0.0
    for other in range(len(labels)):
        part = row[other] * copies[other] * (labels[other] == label)
        total += part
        squares += part * row[other]
    return total, squares


@lean_step
def _scatter(rows: Rows, labels: Agents, agent: int, label: int) -> float:
    """The squared distances between an agent's copies and a cluster: the mean of the two ways."""
    squares = _link(rows.distances[agent], rows.copies, labels, label)[1]
    if rows.directed:
        squares = (squares + _link(rows.incoming[agent], rows.copies, labels, label)[1]) / 2
    return squares * rows.copies[agent]


@lean_step
def _measure(land: Landscape, labels: Agents, sizes: Floats, losses: Floats, agent: int) -> None:
    """Work out an agent's losses afresh."""
    rows, label = land.rows, labels[agent]
    total = _link(rows.distances[agent], rows.copies, labels, label)[0]
    losses[agent] = total * rows.per_copy if land.summed else total / sizes[label]
    losses[len(labels) + agent] = _farthest(rows.distances, labels, agent)


@lean_step
def _relabel(
    land: Landscape, labels: Agents, sizes: Floats, scatter: Floats, agent: int, new: int
) -> float:
    """Move an agent and return the change in energy, penalties aside.

    `scatter` stays each cluster's sum of squared distances over pairs.
    """
    old, copies = labels[agent], land.rows.copies[agent]
    cost = -scatter[old] / sizes[old] - scatter[new] / max(1, sizes[new])
    scatter[old] -= _scatter(land.rows, labels, agent, old)
    scatter[new] += _scatter(land.rows, labels, agent, new)
    labels[agent] = new
    sizes[old] -= copies
    sizes[new] += copies
    cost += scatter[old] / max(1, sizes[old]) + scatter[new] / sizes[new]
    moves = 1.0 * (old == land.home[agent]) - (new == land.home[agent])
    return land.cost_weight * cost + land.move_weight * moves * copies * land.rows.per_copy


@lean_step
def _update(
    land: Landscape, labels: Agents, sizes: Floats, losses: Floats, agent: int, old: int
) -> None:
    """Bring `losses` up to date, after `agent` has left the cluster `old`."""
    n, new, rows = len(labels), labels[agent], land.rows
    row, copies = rows.incoming[agent], rows.copies[agent]
    left, joined, dilution = copies / max(1, sizes[old]), copies / sizes[new], 1.0
    if land.summed:
        left, joined, dilution = copies * rows.per_copy, copies * rows.per_copy, 0.0
    for other in range(n):
        if labels[other] == old:
            losses[other] += (dilution * losses[other] - row[other]) * left
            if land.track_max and 0 < losses[n + other] <= row[other]:
                losses[n + other] = _farthest(rows.distances, labels, other)
        elif labels[other] == new:
            losses[other] += (row[other] - dilution * losses[other]) * joined
            losses[n + other] = max(losses[n + other], row[other])
    _measure(land, labels, sizes, losses, agent)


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
def _may_shift(land: Landscape, sizes: Floats, giver: int, taker: int, copies: float) -> bool:
    """Whether the size limits let so many copies go from one cluster to another."""
    if copies < 0:
        giver, taker, copies = taker, giver, -copies
    return sizes[giver] - copies >= land.least[giver] and sizes[taker] + copies <= land.most


@lean_step
def _propose(land: Landscape, labels: Agents, sizes: Floats) -> tuple[int, int, int]:
    """An agent, its new cluster, and a partner to swap with or -1. Size limits are kept."""
    agent, choice = _below(len(labels)), np.random.random()
    old, partner = labels[agent], land.neighbours[agent, _below(land.neighbours.shape[1])]
    if choice < 0.15:
        partner = _below(len(labels))
    new, copies = labels[partner], land.rows.copies
    if choice < 0.8:
        if choice > 0.6:
            new, partner = land.home[agent], -1
        elif choice > 0.55:
            new, partner = _below(len(sizes)), -1
        if _may_shift(land, sizes, old, new, copies[agent]):
            return agent, new, -1
    swaps = partner >= 0 and _may_shift(land, sizes, old, new, copies[agent] - copies[partner])
    return agent, (new if swaps else old), partner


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
    sizes, scatter, losses = np.zeros(k), np.zeros(k), np.zeros(2 * n)
    for agent in range(n):
        sizes[labels[agent]] += land.rows.copies[agent]
    for agent in range(n):
        scatter[labels[agent]] += _scatter(land.rows, labels, agent, labels[agent]) / 2
        _measure(land, labels, sizes, losses, agent)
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
