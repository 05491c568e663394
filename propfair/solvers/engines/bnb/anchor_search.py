"""Answers a loss question by running a resumable kernel over its anchors, in lanes."""

from abc import abstractmethod
from contextlib import closing
from typing import Any, ClassVar

import numpy as np

from propfair.effort import Effort
from propfair.errors import ProofError
from propfair.instances.arithmetic import Agents, Floats, float_below
from propfair.instances.group import Group
from propfair.models.below_limits.question import LossQuestion
from propfair.models.question import NONE, UNKNOWN, Run, Status, TooManyNearTies
from propfair.solvers.integer import WIDEST_BOUND
from propfair.solvers.proof_steps import NoProof, check_length

from .lanes import DONE, PAUSED, Lane, LaneKernel
from .log import drained, new_log
from .rounds import Rounds

_MOST_REJECTED = 2000


class AnchorSearch(LaneKernel):
    """What is left to search. It stays valid when the question's alpha rises."""

    # What `advance` does not need, and a cluster is not sent.
    stays_here: ClassVar[tuple[str, ...]] = "lanes", "unchecked", "unsettled"

    def __init__(self, question: LossQuestion, order: Agents) -> None:
        """`order` has the positions in `question.agents` that the kernel sees, as it sees them."""
        self.order, self.size, self.shared = order, question.size, question.shared
        self.anchors = len(order)
        first_anchor = question.first_anchor if question.required is None else len(order) - 1
        self.lanes = [Lane(first_anchor, 1, self.lane_arrays())]
        self.unchecked: list[Group] = []
        self.unsettled: list[Group] = []  # too near the limits to tell, so tried again at lower
        self.rejected = 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name not in self.stays_here}

    @abstractmethod
    def limits_of(self, question: Any) -> Floats:
        """The limits of `question.agents` as the kernel takes them, as the search (re)starts."""

    @abstractmethod
    def outcome(self, lane: Lane, status: int) -> Group | None:
        """Deal with what the kernel stopped for. Gives the group, if it found one."""

    def run(self, question: LossQuestion, effort: Effort) -> Run:
        limits = self.limits_of(question)
        if question.bounds is not None:
            limits = np.where(question.bounds > float_below(question.alpha), limits, 0.0)
        limits = limits[self.order]
        if len(self.lanes) > 1:
            self.lanes = self.without_repeats(self.lanes)
        self.unchecked, self.unsettled = self.unchecked + self.unsettled, []
        self.rejected -= len(self.unchecked)  # they were found at older limits, and are no ties
        fits_a_model = question.whole_rows or question.instance.population <= WIDEST_BOUND
        can_hand_over = question.instance.exact and effort.solver == "auto" and fits_a_model
        with closing(Rounds(self, limits, effort)) as rounds:
            is_cut_short = False
            while True:
                while self.unchecked:
                    answer = question.settled(self.unchecked[0].sorted())
                    if answer.status is Status.FOUND:
                        # The same rows in other amounts may gain more still.
                        self.unchecked = self.unchecked[0 if question.is_fluid else 1 :]
                        return answer
                    if answer.status is Status.UNKNOWN:
                        self.unsettled.append(self.unchecked[0])
                    del self.unchecked[0]
                    self.rejected += 1
                if can_hand_over and self.rejected > _MOST_REJECTED:
                    raise TooManyNearTies
                if not self.lanes:
                    return UNKNOWN if self.unsettled else NONE
                if is_cut_short:
                    effort.check()
                work = self._play(rounds)
                # A round that time has cut short may hold a find, which is checked before the end.
                if not (is_cut_short := rounds.is_late and bool(self.unchecked)):
                    yield 1e-9 * work

    def _play(self, rounds: Rounds) -> int:
        """Give each lane a turn, and count the work. Only the kernel's DONE closes a lane."""
        before, statuses = rounds.work, rounds.play(self.lanes)
        turns = list(zip(self.lanes, statuses, strict=True))
        groups = [self.outcome(lane, status) for lane, status in turns]
        self.unchecked = [group for group in groups if group is not None]
        self.lanes = [lane for lane, status in turns if status != DONE]
        return rounds.work - before

    def refutations(self, question: LossQuestion, names: Agents, effort: Effort) -> dict[int, str]:
        """Run on one lane with a log. Gives the steps for each anchor, by its name.

        `names` has the name of each agent as the kernel numbers it.
        """
        limits, (lane,) = self.limits_of(question)[self.order], self.lanes
        lane.log, pieces, status, length = new_log(len(limits)), [], PAUSED, 0
        while status != DONE:
            group = self.outcome(lane, status := self.advance(lane, limits))
            if group is not None and question.accepts(group := group.sorted()):
                raise ProofError(f"the group {group.agents.tolist()} beats a proven bound")
            pieces.append(drained(lane.log, names) + self.remarks(lane, group, names))
            check_length(length := length + len(pieces[-1]))
            if status != DONE:
                effort.check()
        sections = "".join(pieces).split("\nanchor ")[1:]
        return {int(x[: x.index("\n")]): f"\nanchor {x}" for x in sections}

    def remarks(self, lane: Lane, rejected: Group | None, names: Agents) -> str:
        """The steps for a node that the kernel has just left to Python, if there is one."""
        if rejected is not None:
            raise NoProof("a group is within rounding of the bound")
        return ""


def anchor_order(question: LossQuestion) -> Agents:
    """Positions in `agents`, such that a required agent or a group's least stake comes last."""
    if question.required is not None:
        return np.argsort(question.agents == question.required, kind="stable")
    if question.shared:
        return np.argsort(-question.stakes, kind="stable")
    return np.arange(len(question.agents))
