"""Distances and limits as floats that compare exactly, for losses that only compare them."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.instance import Instance
from propfair.models.below_limits.question import LossQuestion


def within_limits(question: LossQuestion, effort: Effort) -> NDArray[np.bool_]:
    """Row i marks who is nearer to i than its own limit."""
    distances, levels = ordinal(question.instance, question.agents, effort)
    return distances < ordinal_limits(question.instance, question.limits, levels)[:, None]


def ordinal_limits(instance: Instance, limits: Numbers, levels: Numbers | None) -> Floats:
    """Floats that compare with `ordinal` distances exactly as the limits do with true ones."""
    if not instance.exact:
        return limits
    whole = [limit if limit == math.inf else math.ceil(limit) for limit in limits]
    if levels is None:
        return np.array([min(limit, 2**53) for limit in whole], dtype=np.float64)
    return np.searchsorted(levels, np.array(whole, dtype=object)).astype(np.float64)


def ordinal(instance: Instance, agents: Agents, effort: Effort) -> tuple[Floats, Numbers | None]:
    """Floats in the same order as the distances: ranks among the levels returned, if need be."""
    floats = instance.float_block(agents, effort)
    if not instance.exact or (not instance.shift and floats.max(initial=0) < 2**53):
        return floats, None
    rank: dict[int, int] = {}
    strips = [sorted(set(block.flat)) for _, block in instance.blocks(agents, agents, effort)]
    for seen, level in enumerate(heapq.merge(*strips)):
        rank.setdefault(level, len(rank))
        if seen % 10_000 == 0:
            effort.check()
    for piece, block in instance.blocks(agents, agents, effort):
        floats[piece] = np.frompyfunc(rank.get, 1, 1)(block)
    return floats, np.array(list(rank), dtype=object)
