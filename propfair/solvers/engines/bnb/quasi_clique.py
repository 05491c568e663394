"""The `bnb` engine for quantile loss: that of average loss, with the steps of `near_counts.py`."""

from fractions import Fraction

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Numbers, float_below
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.ordinal import ordinal, ordinal_limits
from propfair.models.quasi_clique.question import QuasiClique
from propfair.models.question import Run
from propfair.models.self_supporting.question import SelfSupporting

from .near_counts import NearCounts
from .self_supporting import SelfSupportingSearch


def answer(question: QuasiClique, effort: Effort) -> Run:
    return _QuasiCliqueSearch.answer(question, effort)


def proof(question: QuasiClique, names: Agents, effort: Effort) -> str:
    return _QuasiCliqueSearch(question, effort).proof(question, names, effort)


class _QuasiCliqueSearch(SelfSupportingSearch):
    strict = False

    def __init__(self, question: QuasiClique, effort: Effort) -> None:
        instance = question.instance
        # A limit must be positive, and a share of less than one copy allows no more than 0 does.
        share = min(question.share, 1 - Fraction(1, 2 * instance.population))
        top, bottom = share.limit_denominator(2**60).as_integer_ratio()
        self.shares = float_below(share), float(1 - share) * OUTWARD, top, bottom
        self.heaviest = int(question.class_copies.max())
        super().__init__(question, effort)
        self.share, self.ranked = share, None
        if instance.exact:
            ranks, self.ranked = ordinal(instance, question.agents[self.order], effort)
            self.view = KernelView(ranks, np.ascontiguousarray(ranks.T), self.view.copies)

    def has_ties(self, question: SelfSupporting, widening: float) -> bool:
        """A group misses its share by a good part of a copy, which only heavy weights can hide."""
        return widening > 0.01 and not question.is_fluid

    def exact_rows(self, block: Numbers, limits: Numbers) -> Numbers:
        return np.array([Fraction(-1), self.share / (1 - self.share)])[1 * (block >= limits)]

    def near_counts(self) -> NearCounts:
        n = len(self.order)
        return NearCounts(*self.shares, self.heaviest, np.zeros(n), *np.zeros((3, n), np.int64))

    def kernel_limits(self, question: SelfSupporting) -> Floats:
        return ordinal_limits(question.instance, question.limits, self.ranked)
