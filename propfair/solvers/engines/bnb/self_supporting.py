"""The `bnb` engine for average loss."""

import math
from typing import Any

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Floats
from propfair.instances.group import Group
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.scaled_comparison import as_integers
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.question import UNKNOWN, Run
from propfair.models.self_supporting.question import SelfSupporting
from propfair.solvers.engines.bnb.exact_ties import tie_refutes

from .lanes import (
    ANCHOR,
    DEPTH,
    FOUND,
    OFFERED,
    PAUSED,
    TIED,
    WORK,
    AnchorSearch,
    Lane,
    anchor_order,
)
from .self_supporting_kernel import search, tight_part

_MAX_ROWS = 40  # of a node's relaxation
_FIRST_DEPTH = 16  # of a lane's stack, which doubles when it is full
_FEW = 16  # agents; up to here peeling for each anchor costs more than it saves


def answer(question: SelfSupporting, effort: Effort) -> Run:
    if "bnb" not in question.progress:
        if len(question.classes) > DENSE_LIMIT:
            return UNKNOWN
        question.progress["bnb"] = _SelfSupportingSearch(question, effort)
    return (yield from question.progress["bnb"].run(question, effort))


class _SelfSupportingSearch(AnchorSearch):
    """The kernel sees one agent of each class, and chooses how many of the class to take."""

    def __init__(self, question: SelfSupporting, effort: Effort) -> None:
        instance = question.instance
        by_leader = {int(members[0]): c for c, members in enumerate(question.classes)}
        leaders = [place for place in anchor_order(question).tolist() if place in by_leader]
        super().__init__(question, np.array(leaders, dtype=np.intp))
        self.group_of, self.classes = question.group_of, np.array([by_leader[x] for x in leaders])
        view = KernelView.of(instance, question.agents[self.order], effort)
        counts = question.class_copies[self.classes]
        self.view = view._replace(
            copies=np.minimum(counts, self.size) if question.size_suffices else counts
        )
        # The relaxation counts in about the weight of a typical class, which keeps it well scaled.
        grain = 2.0 ** -math.floor(math.log2(self.view.copies.mean()))
        self.rules = self.size, grain, self.shared, question.size_suffices, question.is_fluid
        # Equal agents and sums need no exact step: their limits are lowered by enough.
        has_ties = instance.exact and instance.weighting is not None and not question.size_suffices
        self.tie = 3 * (OUTWARD - 1) * grain * float(counts.sum()) if has_ties else 0.0
        self.pools = np.empty((0, 0), dtype=np.bool_)  # by anchor, who may join it; empty for all
        if self.shared and effort.presolve and _FEW < len(question.agents) <= DENSE_LIMIT:
            peeler = question.peeler(
                KernelView.of(instance, question.agents, effort), self.size, effort
            )
            pools = peeler.pools(question.float_limits(), effort)
            self.pools = pools.take(self.order, axis=0).take(self.order, axis=1)

    def lane_arrays(self) -> list[Any]:
        n = len(self.order)
        ranges = np.empty((_FIRST_DEPTH, 2, n), np.int64)
        bases = np.empty((_FIRST_DEPTH, 3 + 2 * _MAX_ROWS), np.int64)
        return [ranges, bases, np.empty(n, np.int64)]

    def limits_of(self, question: SelfSupporting) -> Floats:
        for lane in self.lanes:
            lane.cursor[OFFERED] = 0
        self.question = question
        return question.float_limits()

    def advance(self, lane: Lane, limits: Floats) -> tuple[int, Group | None]:
        if lane.cursor[DEPTH] == len(lane.arrays[0]):  # the kernel paused for a deeper stack
            lane.arrays[:2] = [np.concatenate([stack, stack]) for stack in lane.arrays[:2]]
        asked = *self.view, limits, *self.rules, self.tie
        status = search(*asked, self.pools, lane.cursor, *lane.arrays)
        if status == TIED:
            if self._is_refuted_exactly(lane):
                lane.cursor[DEPTH], lane.cursor[OFFERED] = lane.cursor[DEPTH] - 1, 0
            lane.cursor[WORK] += 300_000
            return PAUSED, None
        if status != FOUND:
            return status, None
        taken = np.flatnonzero(counts := lane.arrays[-1])
        return status, self.group_of(zip(self.classes[taken], counts[taken], strict=True))

    def _is_refuted_exactly(self, lane: Lane) -> bool:
        question, anchor, top = self.question, lane.cursor[ANCHOR], lane.cursor[DEPTH] - 1
        (low, high), places = lane.arrays[0][top, :, : anchor + 1], self.order[: anchor + 1]
        tight, basic = tight_part(lane.arrays[1][top])
        limits = question.limits[places[tight]]
        limits = np.minimum(limits, question.limits[places[anchor]]) if self.shared else limits
        if not len(tight) or not low[tight].all() or math.inf in limits:
            return False
        block = question.instance.block(question.agents[places[tight]], question.agents[places])
        return tie_refutes(as_integers(block) - limits[:, None], basic, low, high, self.size)
