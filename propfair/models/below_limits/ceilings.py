"""The ceiling u: a group's member with the least stake does no better than with its nearest agents
among those who have as much at stake.
"""

from collections.abc import Iterator

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats, Numbers, gains_above
from propfair.instances.instance import Instance
from propfair.models.loss import Loss


def anchor_ceilings(
    instance: Instance, stakes: Numbers, size: int, loss: Loss, effort: Effort
) -> Floats:
    """For each agent, a bound on the groups in which it has the least stake; 0 for a copy."""
    bounds = np.zeros(instance.n)
    for agents, best in anchor_best_cases(instance, stakes, size, loss, effort):
        bounds[agents] = gains_above(stakes[agents], best)
    return bounds


def anchor_best_cases(
    instance: Instance, stakes: Numbers, size: int, loss: Loss, effort: Effort
) -> Iterator[tuple[Agents, Numbers]]:
    """Agents, each with its best case among those who have as much at stake.

    Agents with too few such others are skipped, and so are copies of an agent.
    """
    _, rank = np.unique(-stakes, return_inverse=True)
    order = np.argsort(rank, kind="stable")
    reach = np.searchsorted(rank[order], rank, side="right")
    _, distinct = np.unique(rank * instance.n + instance.locations, return_index=True)
    distinct = distinct[instance.copies[order].cumsum()[reach[distinct] - 1] >= size]
    height = max(1, 2**19 // instance.n)
    for start in range(0, len(distinct), height):
        effort.check()
        strip = distinct[start : start + height]
        others = order[: reach[strip[-1]]]
        for piece, block in instance.blocks(strip, others, effort):
            block = np.where(np.arange(block.shape[1]) < reach[strip[piece], None], block, np.inf)
            yield strip[piece], loss.with_nearest(instance, block, others, size)
