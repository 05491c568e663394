"""A question with a kernel, as sums: each member's loads must stay below an allowance."""

import math

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import TOLERANCE, Agents, Floats
from propfair.models.below_limits.question import LossQuestion
from propfair.models.clique.question import Clique
from propfair.models.quasi_clique.question import QuasiClique


class Loads:
    """A load is a distance over the limit where distances are summed. Elsewhere it is 1 for an
    agent who is too far, and else 0. No load is too small, so what passes here is an answer.

    Agents are positions in `question.agents`, and each has a limit of its own.
    """

    def __init__(self, question: LossQuestion, effort: Effort) -> None:
        assert question.kernel and not question.shared
        self.question, self.effort, instance = question, effort, question.instance
        self.copies, self.is_clique = instance.copies[question.agents], isinstance(question, Clique)
        limits = question.limits_above() / (1 + TOLERANCE)
        # Floats say nothing of limits that underflow, or of distances that were cut short.
        self.limits = np.where(limits > (math.inf if instance.shift else 1e-280), limits, 0)

    def distances(self, rows: Agents, columns: Agents) -> Floats:
        instance, agents = self.question.instance, self.question.agents
        return instance.floats_below(instance.block(agents[rows], agents[columns]))

    def of(self, rows: Agents, columns: Agents) -> Floats:
        """On each row, of one copy of each column. Under max loss it counts if either minds."""
        block, limits = self.distances(rows, columns), self.limits[rows, None]
        if self.question.averaged:
            with np.errstate(all="ignore"):
                return np.fmin(block / limits, 1e200)
        is_near = block < limits
        if self.is_clique:
            back = self.distances(columns, rows).T if self.question.instance.directed else block
            is_near &= back < self.limits[columns]
        return (~is_near).astype(np.float64)

    def totals(self, rows: Agents, columns: Agents, amounts: Agents) -> Floats:
        totals = np.empty(len(rows))
        for piece in self.strips(rows, columns):
            self.effort.check()
            totals[piece] = self.of(rows[piece], columns) @ amounts
        return totals

    def strips(self, rows: Agents, columns: Agents) -> list[slice]:
        return self.question.instance.strips(len(rows), len(columns), self.effort)

    def allowance(self, weight: int) -> float:
        """In a group of this weight."""
        if isinstance(self.question, QuasiClique):
            return weight - math.ceil(self.question.share * weight) + 0.5
        if self.is_clique:
            return 0.5
        return self.question.size if self.question.size_suffices else weight
