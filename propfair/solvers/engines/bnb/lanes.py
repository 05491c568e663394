"""A lane is a share of a search, which a kernel can pause and take up again.

With the agents in a fixed order, every group has a last member: its anchor. A lane holds a stack of
open nodes for one anchor, and then owes the anchors NEXT_ANCHOR, NEXT_ANCHOR + STRIDE, and so on.
While it has a stack, NEXT_ANCHOR is ANCHOR + STRIDE.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Floats

from .log import NO_LOG

Integers: TypeAlias = NDArray[np.int64]

# The entries of a lane's cursor. WORK counts the last call's operations, in rough nanoseconds,
# and a call pauses when that reaches BUDGET. OFFERED says what the top node has last offered at
# these limits.
DEPTH, ANCHOR, NEXT_ANCHOR, STRIDE, WORK, BUDGET, OFFERED = range(7)
PAUSED, FOUND, DONE, TIED = range(4)
QUANTUM = 2_000_000
_LONGEST_CALL = 16_000_000


class Lane:
    def __init__(self, first_anchor: int, stride: int, arrays: list[Any]) -> None:
        self.cursor = np.array([0, 0, first_anchor, stride, 0, QUANTUM, 0], dtype=np.int64)
        self.arrays, self.log = arrays, NO_LOG
        self.is_stuck = False  # its last turn began and ended within one anchor


class Saved(NamedTuple):
    """All that is needed to go on with a lane. It is far smaller than the lane's arrays."""

    cursor: Integers
    tables: list[NDArray[Any]]
    stacks: list[NDArray[Any]]


class LaneKernel(ABC):
    """How to run, save and split the lanes of one search."""

    anchors: int

    @abstractmethod
    def lane_arrays(self) -> list[Any]: ...

    @abstractmethod
    def advance(self, lane: Lane, limits: Floats) -> int:
        """Call the kernel once, and give its status. This may run on another machine."""

    @abstractmethod
    def stacks(self, lane: Lane) -> list[NDArray[Any]]:
        """Views with a row for each open node. A node must not rely on those below it."""

    @abstractmethod
    def group(self, lane: Lane) -> NDArray[Any]:
        """Where the kernel writes the group that it has found."""

    def tables(self, lane: Lane) -> Iterator[NDArray[Any]]:
        """Views of all else that the kernel keeps for an open anchor between two calls.

        `restore` fills each before it asks for the next, so one may give the size of a later one.
        """
        return iter(())

    def turn(self, lane: Lane, limits: Floats, budget: int, stopped: Callable[[], bool]) -> int:
        """Work until the budget is spent, the kernel has news, or time is up."""
        cursor, spent = lane.cursor, 0
        began_in = cursor[ANCHOR] if cursor[DEPTH] else -1
        while True:
            cursor[BUDGET] = min(budget - spent, _LONGEST_CALL)
            status = self.advance(lane, limits)
            spent += int(cursor[WORK])
            if status != PAUSED or spent >= budget or stopped():
                cursor[WORK], lane.is_stuck = spent, cursor[ANCHOR] == began_in
                return status

    def saved(self, lane: Lane) -> Saved:
        if not lane.cursor[DEPTH]:
            return Saved(lane.cursor.copy(), [], [])
        tables, stacks = [x.copy() for x in self.tables(lane)], self.stacks(lane)
        return Saved(lane.cursor.copy(), tables, [x.copy() for x in stacks])

    def restore(self, lane: Lane, saved: Saved) -> Lane:
        lane.cursor[:] = saved.cursor
        if lane.cursor[DEPTH]:
            for view, table in zip(self.tables(lane), saved.tables, strict=True):
                view[:] = table
            for view, stack in zip(self.stacks(lane), saved.stacks, strict=True):
                view[:] = stack
        return lane

    def new_lane(self) -> Lane:
        """A lane that owes nothing."""
        return Lane(self.anchors, 1, self.lane_arrays())

    def owed(self, lane: Lane) -> int:
        """How many anchors the lane has yet to open."""
        return len(range(lane.cursor[NEXT_ANCHOR], self.anchors, lane.cursor[STRIDE]))

    def spread(self, lanes: list[Lane], wanted: int) -> None:
        """Split lanes until there are as many as `wanted`, or none can be split.

        A hard anchor is shared before more are opened: a better group may undo the open ones.
        """
        donors = lanes
        while donors and len(lanes) < wanted:
            donors, waiting = [], sorted(donors, key=self.owed, reverse=True)
            for lane in waiting:
                if len(lanes) == wanted:
                    return
                has_anchors = self.owed(lane) > (lane.cursor[DEPTH] == 0)
                if lane.cursor[DEPTH] > 1 and (lane.is_stuck or not has_anchors):
                    lanes.append(self._give_nodes(lane, self.new_lane()))
                elif has_anchors:
                    lanes.append(self._give_anchors(lane, self.new_lane()))
                else:
                    continue
                donors += [lane, lanes[-1]]

    def _give_anchors(self, lane: Lane, taker: Lane) -> Lane:
        """Every other anchor, from the next one on."""
        first, stride = lane.cursor[NEXT_ANCHOR], lane.cursor[STRIDE]
        taker.cursor[NEXT_ANCHOR], taker.cursor[STRIDE] = first, 2 * stride
        lane.cursor[NEXT_ANCHOR], lane.cursor[STRIDE] = first + stride, 2 * stride
        return taker

    def _give_nodes(self, lane: Lane, taker: Lane) -> Lane:
        """All but the bottom node, which tends to be the largest. The taker owes no anchors."""
        cursor, tables, stacks = self.saved(lane)
        cursor[DEPTH] -= 1
        cursor[NEXT_ANCHOR], cursor[STRIDE] = cursor[ANCHOR] + self.anchors, self.anchors
        lane.cursor[DEPTH], lane.cursor[OFFERED], taker.is_stuck = 1, 0, True
        return self.restore(taker, Saved(cursor, tables, [stack[1:] for stack in stacks]))

    def without_repeats(self, lanes: list[Lane]) -> list[Lane]:
        """The lanes that shared an anchor may all have gone back to its start. One is enough."""
        kept, starts = [], set()
        for lane in sorted(lanes, key=self.owed, reverse=True):
            if not lane.cursor[DEPTH]:
                if self.owed(lane) == 1 and lane.cursor[NEXT_ANCHOR] in starts:
                    continue
                starts.add(lane.cursor[NEXT_ANCHOR])
            kept.append(lane)
        return kept
