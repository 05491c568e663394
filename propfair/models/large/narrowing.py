"""Peeling for any number of agents: by cells, then in rounds, and at last with a table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.group import first_agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.cell_questions import of_cells
from propfair.models.large.loss_bounds import LossBounds

_CELLS = 1000, 3000
_SLOW = 0.96  # a step that leaves this share of the agents is not repeated
_QUICK_ROUND = 2**28  # pairs; or, where there are no cells, nanoseconds
_COSTLY, _MOST_KEPT = 8, 10_000  # nanoseconds for a distance, and agents
_LONG_ROUND = 2**35


class Narrowed(NamedTuple):
    bounds: Floats  # for each row, on the gain of any group that has it
    upper: float  # on the gain of any entitled group
    pool: LossQuestion  # of those whose bounds are above the goal, by falling bound


def narrowed(
    root: LossQuestion, losses: LossBounds, goal: float, effort: Effort
) -> Iterator[Narrowed]:
    """Ever lower bounds. A step works on the pool alone, so it bounds nobody below the goal."""
    instance, norm = root.instance, losses.norm
    bounds, pool = np.full(instance.n, np.inf), instance.everyone
    cut = goal if goal < np.inf else 0.0  # with nothing left to decide, one quick bound will do

    def lowered(agents: Agents, found: Floats) -> Narrowed:
        nonlocal pool
        bounds[agents] = np.minimum(bounds[agents], np.maximum(found, cut))
        ranked = agents[np.argsort(-bounds[agents], kind="stable")]
        pool = ranked[bounds[ranked] > cut]
        is_enough = instance.weight(pool) >= root.size
        upper = bounds[first_agents(instance, pool, root.size)[-1]] if is_enough else cut
        return Narrowed(bounds, float(upper), root.among(pool, bounds=bounds[pool]))

    def is_open() -> bool:
        return len(pool) > DENSE_LIMIT and instance.weight(pool) >= root.size

    yield lowered(pool, bounds)
    has_cells = norm is not None and norm.has_cells
    count = _CELLS[0]
    while norm is not None and has_cells and is_open():
        splits = losses.together(before := pool)
        coarse, cells = of_cells(root, norm, splits, splits.starts(count))
        peeled = coarse.peeled(effort)
        assert peeled.bounds is not None
        yield lowered(splits.rows, cells.spread_out(peeled.bounds[peeled.agents.argsort()]))
        if goal == np.inf or (count == _CELLS[1] and len(pool) > _SLOW * len(before)):
            break
        count = _CELLS[1]
    if goal == np.inf:
        return
    while is_open() and _is_worth_a_round(root, len(pool), has_cells):
        root = _with_table(root, pool, effort)
        yield lowered(before := pool, root.among(pool).best_gains(effort))
        if len(pool) > _SLOW * len(before) > DENSE_LIMIT or len(pool) > 0.99 * len(before):
            break
    if len(pool) <= DENSE_LIMIT and instance.weight(pool) >= root.size:
        losses.tighten(pool)
        root = _with_table(root, pool, effort)
        peeled = root.among(pool).peeled(effort)
        assert peeled.bounds is not None
        yield lowered(peeled.agents, peeled.bounds)


def _with_table(root: LossQuestion, pool: Agents, effort: Effort) -> LossQuestion:
    """Costly distances within the pool are kept, since every later step asks for them."""
    instance = root.instance
    if instance.space is None or instance.space.cost < _COSTLY or len(pool) > _MOST_KEPT:
        return root
    return root if instance.kept else replace(root, instance=instance.keeping(pool, effort))


def _is_worth_a_round(root: LossQuestion, count: int, has_cells: bool) -> bool:
    """A round takes all pairs. Without cells or layers, it is the only way to a bound."""
    if has_cells:
        return count**2 <= _QUICK_ROUND and not (root.shared and root.averaged)
    cost = root.instance.space.cost if root.instance.space else 1
    return root.kernel != "clique" or count**2 * (cost + 3) <= _LONG_ROUND
