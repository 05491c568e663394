"""Peeling at one alpha, for more agents than a table of distances can hold.

An agent's *support* is a sum over all who are left, so it is cheap to keep as they go. Under max
and quantile loss it is the weight within the agent's limit. Where distances are summed it is
Σ wⱼ·max(t − dⱼ, 0). For any level t, a mean over τ or more is at least t − support/τ.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, TOLERANCE, Agents, Floats, float_below
from propfair.instances.cells import Splits
from propfair.instances.norms import Norm
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.cell_questions import of_cells
from propfair.models.quasi_clique.question import QuasiClique
from propfair.threads import in_threads

_CELLS = 1500
_SAMPLE = 1000  # columns, from which a level is chosen


def by_cells(question: LossQuestion, effort: Effort) -> LossQuestion:
    """Without the agents whom a quick peeling of cells rules out, if the distance has cells."""
    norm = Norm.of(question.instance.space)
    if norm is None or not norm.has_cells:
        return question
    splits = Splits.of(norm.space.coordinates[question.agents])
    coarse, cells = of_cells(question, norm, splits, splits.starts(_CELLS))
    peeled = coarse.peeled(effort)
    assert peeled.bounds is not None
    bounds = cells.spread_out(peeled.bounds[peeled.agents.argsort()])
    return question.among(np.sort(splits.rows[bounds > float_below(question.alpha)]))


def by_support(question: LossQuestion, tested: Agents, effort: Effort) -> Iterator[LossQuestion]:
    """Ever smaller questions with the same answers. Only the `tested` positions can go."""
    support = _Support(question, effort)
    is_left = np.ones(len(question.agents), np.bool_)
    sums = support.of(tested, np.flatnonzero(is_left), sets_levels=True)
    while (is_out := support.is_short(tested, sums)).any():
        gone, tested = tested[is_out], tested[~is_out]
        is_left[gone] = False
        yield question.among(np.flatnonzero(is_left))
        sums = sums[~is_out] - support.of(tested, gone)


class _Support:
    def __init__(self, question: LossQuestion, effort: Effort) -> None:
        self.question, self.effort, self.instance = question, effort, question.instance
        self.limits = question.limits_above() * OUTWARD
        self.weights = self.instance.copies[question.agents].astype(np.float64)
        self.levels = np.zeros(len(self.limits))

    def of(self, rows: Agents, columns: Agents, sets_levels: bool = False) -> Floats:
        question, instance, weights = self.question, self.instance, self.weights[columns]
        agents, others = question.agents[rows], question.agents[columns]

        def strip(piece: slice) -> Floats:
            block = instance.floats_below(instance.block(agents[piece], others))
            if question.averaged:
                if sets_levels:
                    self.levels[rows[piece]] = self._levels(block, weights)
                return (self.levels[rows[piece], None] - block).clip(0) @ weights
            is_near = block <= self.limits[rows[piece], None]
            if question.kernel == "clique" and not instance.directed:
                is_near &= block <= self.limits[columns]
            return is_near @ weights

        effort = self.effort if Norm.of(instance.space) else Effort(deadline=self.effort.deadline)
        pieces = instance.strips(len(rows), len(columns), effort)
        return np.concatenate([np.empty(0), *in_threads(strip, pieces, effort)])

    def _levels(self, block: Floats, weights: Floats) -> Floats:
        """About the distance within which each row has a quota. That is the best level."""
        total, count = weights.sum(), _SAMPLE
        drawn = weights.cumsum().searchsorted((np.arange(count) + 0.5) / count * total)
        place = min(int(count * self.question.size / total), count - 1)
        return np.fmin(np.partition(block[:, drawn], place)[:, place], 1e280)

    def is_short(self, rows: Agents, sums: Floats) -> NDArray[np.bool_]:
        question, size = self.question, self.question.size
        if question.averaged:
            rounding = TOLERANCE + 1e-15 * len(self.weights) * self.weights.sum() / size
            is_short = self.levels[rows] * (1 - rounding) - sums / size > self.limits[rows]
        else:
            is_short = sums < (
                math.ceil(question.share * size) if isinstance(question, QuasiClique) else size
            )
        return is_short | (question.stakes[rows] == 0)
