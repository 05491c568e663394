"""Runs a resumable kernel over the anchors of a loss question, on any number of cores.

With the agents in a fixed order, every group has a last member: its anchor. The anchors are dealt
to a fixed number of lanes, which all do the same amount of work in a round. So the groups that
are found, and their order, do not depend on the number of workers.
"""

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.errors import ProofError
from propfair.instances.arithmetic import Agents, Floats, float_below
from propfair.instances.group import Group
from propfair.models.below_limits.question import LossQuestion
from propfair.models.question import NONE, UNKNOWN, Run, Status, TooManyNearTies
from propfair.solvers.integer import WIDEST_BOUND
from propfair.solvers.proof_steps import NoProof, check_length

from .log import NO_LOG, drained, new_log

Integers: TypeAlias = NDArray[np.int64]

# The entries of a lane's cursor. WORK counts the last call's operations, in rough nanoseconds,
# and a call pauses when that reaches BUDGET. OFFERED says what the top node has last offered at
# these limits.
DEPTH, ANCHOR, NEXT_ANCHOR, STRIDE, WORK, BUDGET, OFFERED = range(7)
PAUSED, FOUND, DONE, TIED = range(4)
QUANTUM = 2_000_000
_LANES = 8
_MOST_REJECTED = 2000


class Lane:
    def __init__(self, first_anchor: int, stride: int, arrays: list[Any]) -> None:
        self.cursor = np.array([0, 0, first_anchor, stride, 0, QUANTUM, 0], dtype=np.int64)
        self.arrays, self.log = arrays, NO_LOG


class AnchorSearch(ABC):
    """What is left to search. It stays valid when the question's alpha rises."""

    def __init__(self, question: LossQuestion, order: Agents) -> None:
        """`order` has the positions in `question.agents` that the kernel sees, as it sees them."""
        self.order, self.size, self.shared = order, question.size, question.shared
        first_anchor = 0 if question.required is None else len(order) - 1
        self.lanes = [Lane(first_anchor, 1, self.lane_arrays())]
        self.unchecked: list[Group] = []
        self.unsettled: list[Group] = []  # too near the limits to tell, so tried again at lower
        self.rejected = 0

    @abstractmethod
    def lane_arrays(self) -> list[Any]: ...

    @abstractmethod
    def limits_of(self, question: Any) -> Floats:
        """The limits of `question.agents` as the kernel takes them, as the search (re)starts."""

    @abstractmethod
    def advance(self, lane: Lane, limits: Floats) -> tuple[int, Group | None]:
        """Work for one quantum. Gives the kernel's status, and the group if it found one."""

    def run(self, question: LossQuestion, effort: Effort) -> Run:
        limits = self.limits_of(question)
        if question.bounds is not None:
            limits = np.where(question.bounds > float_below(question.alpha), limits, 0.0)
        limits = limits[self.order]
        self.unchecked, self.unsettled = self.unchecked + self.unsettled, []
        fits_a_model = question.whole_rows or question.instance.population <= WIDEST_BOUND
        can_hand_over = question.instance.exact and effort.solver == "auto" and fits_a_model
        with ExitStack() as stack:
            pool = None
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
                if pool is None and min(effort.workers, len(self.lanes)) > 1:
                    pool = stack.enter_context(ThreadPoolExecutor(effort.workers))
                lanes, each = self.lanes, pool.map if pool else map
                steps = list(each(self.advance, lanes, [limits] * len(lanes)))
                self.unchecked = [group for _, group in steps if group is not None]
                self.lanes = [lane for lane, s in zip(lanes, steps, strict=True) if s[0] != DONE]
                if steps[0][0] == PAUSED and lanes[0].cursor[STRIDE] == 1:
                    self._spread()
                yield 1e-9 * sum(int(lane.cursor[WORK]) for lane in lanes)

    def refutations(self, question: LossQuestion, names: Agents, effort: Effort) -> dict[int, str]:
        """Run on one lane with a log. Gives the steps for each anchor, by its name.

        `names` has the name of each agent as the kernel numbers it.
        """
        limits, (lane,) = self.limits_of(question)[self.order], self.lanes
        lane.log, pieces, status, length = new_log(len(limits)), [], PAUSED, 0
        while status != DONE:
            status, group = self.advance(lane, limits)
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

    def _spread(self) -> None:
        """Most questions are over before this, and never pay for lanes or threads."""
        cursor = self.lanes[0].cursor
        first = int(cursor[NEXT_ANCHOR])
        self.lanes += [Lane(first + i, _LANES, self.lane_arrays()) for i in range(_LANES - 1)]
        cursor[NEXT_ANCHOR], cursor[STRIDE] = first + _LANES - 1, _LANES


def anchor_order(question: LossQuestion) -> Agents:
    """Positions in `agents`, such that a required agent or a group's least stake comes last."""
    if question.required is not None:
        return np.argsort(question.agents == question.required, kind="stable")
    if question.shared:
        return np.argsort(-question.stakes, kind="stable")
    return np.arange(len(question.agents))
