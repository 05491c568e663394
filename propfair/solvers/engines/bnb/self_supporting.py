"""The `bnb` engine for average loss."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Numbers
from propfair.instances.group import Group
from propfair.instances.scaled_comparison import as_integers
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.peeling import Level
from propfair.models.question import Run
from propfair.models.self_supporting.question import SelfSupporting
from propfair.solvers.engines.bnb.exact_ties import tie_refutation
from propfair.solvers.proof_steps import step

from .anchor_search import AnchorSearch, anchor_order
from .lanes import ANCHOR, DEPTH, FOUND, OFFERED, TIED, WORK, Lane
from .near_counts import NearCounts
from .self_supporting_kernel import search, tight_part

_MAX_ROWS = 40  # of a node's relaxation
_FIRST_DEPTH = 16  # of a lane's stack, which doubles when it is full
_FEW = 16  # agents; up to here peeling for each anchor costs more than it saves


def answer(question: SelfSupporting, effort: Effort) -> Run:
    return SelfSupportingSearch.answer(question, effort)


def proof(question: SelfSupporting, names: Agents, effort: Effort) -> str:
    return SelfSupportingSearch(question, effort).proof(question, names, effort)


def _by_level(levels: list[Level], names: Agents, steps: dict[int, str]) -> Iterator[str]:
    for anchors, removed, survives, finer in reversed(levels):
        left = names[anchors[survives[anchors]]].tolist()
        if not left:  # no more is needed once the last anchor has gone
            is_anchor = np.flatnonzero(np.isin(removed, anchors, kind="table"))
            removed = removed[: is_anchor[-1] + 1]
        yield step("anchor", names[anchors].tolist()) + step("drop", names[removed].tolist())
        yield from _by_level(finer, names, steps) if finer else map(steps.__getitem__, left[::-1])
        yield step("few")


def _fill_pools(levels: list[Level], pools: NDArray[np.bool_]) -> None:
    for anchors, _, survives, finer in levels:
        if finer:
            _fill_pools(finer, pools)
        else:
            pools[anchors] = survives


class SelfSupportingSearch(AnchorSearch):
    """The kernel sees one agent of each class, and chooses how many of the class to take."""

    stays_here = *AnchorSearch.stays_here, "question", "group_of", "levels", "ranked"
    strict = True  # whether an answer's rows sum below 0, and not just to 0

    @classmethod
    def answer(cls, question: SelfSupporting, effort: Effort) -> Run:
        if "bnb" not in question.progress:
            question.progress["bnb"] = cls(question, effort)
        return (yield from question.progress["bnb"].run(question, effort))

    def __init__(self, question: SelfSupporting, effort: Effort) -> None:
        instance = question.instance
        by_leader = {int(members[0]): c for c, members in enumerate(question.classes)}
        leaders = [place for place in anchor_order(question).tolist() if place in by_leader]
        super().__init__(question, np.array(leaders, dtype=np.intp))
        self.group_of, self.classes = question.group_of, np.array([by_leader[x] for x in leaders])
        view = KernelView.of(instance, question.agents[self.order], effort)
        counts = question.class_copies[self.classes]
        self.view = view._replace(copies=counts)
        # The relaxation counts in about the weight of a typical class, which keeps it well scaled.
        grain = 2.0 ** -math.floor(math.log2(self.view.copies.mean()))
        self.rules = self.size, grain, self.shared, question.size_suffices, question.is_fluid
        widening = (OUTWARD - 1) * float(counts.sum())  # in copies
        self.tie = 3 * widening * grain if self.has_ties(question, widening) else 0.0
        self.pools = np.empty((0, 0), dtype=np.bool_)  # by anchor, who may join it; empty for all
        self.levels: list[Level] = []
        self.exact_step: tuple[Agents, list[Fraction]] | None = None  # that refuted the last tie
        if self.shared and effort.presolve and len(counts) > _FEW:
            peeler, every = question.peeler(self.view, self.size, effort), np.arange(len(counts))
            self.levels = peeler.levels(question.float_limits()[self.order], every, every, effort)
            self.pools = np.zeros((len(counts), len(counts)), dtype=np.bool_)
            _fill_pools(self.levels, self.pools)

    def proof(self, question: SelfSupporting, names: Agents, effort: Effort) -> str:
        """Each group has a last agent, so the anchors are refuted from the last to the first."""
        copies = [names[question.agents[places]] for places in question.classes if len(places) > 1]
        names = names[question.agents[self.order]]
        steps = self.refutations(question, names, effort)
        anchors = _by_level(self.levels, names, steps) if self.levels else reversed(steps.values())
        return "".join([*(step("merge", x.tolist()) for x in copies), *anchors, step("few")])

    def lane_arrays(self) -> list[Any]:
        n = len(self.order)
        ranges = np.empty((_FIRST_DEPTH, 2, n), np.int64)
        bases = np.empty((_FIRST_DEPTH, 3 + 2 * _MAX_ROWS), np.int64)
        return [ranges, bases, self.near_counts(), np.empty(n, np.int64)]

    def has_ties(self, question: SelfSupporting, widening: float) -> bool:
        """Equal agents and sums need no exact step: their limits are lowered by enough."""
        instance = question.instance
        return instance.exact and instance.weighting is not None and not question.size_suffices

    def near_counts(self) -> NearCounts | None:
        return None

    def kernel_limits(self, question: SelfSupporting) -> Floats:
        return question.float_limits()

    def limits_of(self, question: SelfSupporting) -> Floats:
        for lane in self.lanes:
            lane.cursor[OFFERED] = 0
        self.question = question
        return self.kernel_limits(question)

    def stacks(self, lane: Lane) -> list[NDArray[Any]]:
        self._make_room(lane)
        depth, (ranges, bases) = lane.cursor[DEPTH], lane.arrays[:2]
        return [ranges[:depth, :, : lane.cursor[ANCHOR] + 1], bases[:depth]]

    def group(self, lane: Lane) -> NDArray[Any]:
        return lane.arrays[-1]

    def _make_room(self, lane: Lane) -> None:
        """The kernel pauses when its stack is full."""
        while lane.cursor[DEPTH] >= len(lane.arrays[0]):
            lane.arrays[:2] = [np.concatenate([stack, stack]) for stack in lane.arrays[:2]]

    def advance(self, lane: Lane, limits: Floats) -> int:
        self._make_room(lane)
        asked = *self.view, limits, *self.rules, self.tie
        return search(*asked, self.pools, lane.cursor, lane.log, *lane.arrays)

    def outcome(self, lane: Lane, status: int) -> Group | None:
        if status == TIED:
            if (refutation := self._exact_refutation(lane)) is not None:
                self.exact_step = refutation
                lane.cursor[DEPTH], lane.cursor[OFFERED] = lane.cursor[DEPTH] - 1, 0
            lane.cursor[WORK] += 300_000
        if status != FOUND:
            return None
        taken = np.flatnonzero(counts := self.group(lane))
        if self.question.is_fluid:  # the amounts are open, so every row of a class must be there
            counts = self.view.copies
        return self.group_of(zip(self.classes[taken], counts[taken], strict=True))

    def _exact_refutation(self, lane: Lane) -> tuple[Agents, list[Fraction]] | None:
        """The rows that refute the top node, with multipliers for them and then for the size."""
        question, anchor, top = self.question, lane.cursor[ANCHOR], lane.cursor[DEPTH] - 1
        (low, high), places = lane.arrays[0][top, :, : anchor + 1], self.order[: anchor + 1]
        tight, basic = tight_part(lane.arrays[1][top])
        limits = question.limits[places[tight]]
        limits = np.minimum(limits, question.limits[places[anchor]]) if self.shared else limits
        if not len(tight) or not low[tight].all() or math.inf in limits:
            return None
        block = question.instance.block(question.agents[places[tight]], question.agents[places])
        rows = self.exact_rows(block, limits[:, None])
        multipliers = tie_refutation(rows, basic, low, high, self.size, self.strict)
        return None if multipliers is None else (tight.copy(), multipliers)

    def exact_rows(self, block: Numbers, limits: Numbers) -> Numbers:
        return (as_integers(block) - limits) / limits

    def remarks(self, lane: Lane, rejected: Group | None, names: Agents) -> str:
        if rejected is not None and not lane.cursor[OFFERED]:  # the kernel has closed its node
            members = np.flatnonzero(lane.arrays[-1])
            rows = self.question.agents[self.order[members]]
            self.exact_step = members, self.question.refutation(rows, rejected)
        if self.exact_step is None:
            return ""
        (members, multipliers), self.exact_step = self.exact_step, None
        common = math.lcm(*(x.denominator for x in multipliers))
        *weights, level = (int(x * common) for x in multipliers)
        terms = (x for pair in zip(names[members], weights, strict=True) if pair[1] for x in pair)
        return step("refute", [level, *terms])
