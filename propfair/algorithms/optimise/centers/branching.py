"""Branch and cut for the cheapest plan: open a slot or close it, and audit what looks best."""

import heapq
import math
from dataclasses import dataclass, field, replace

import numpy as np

from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.relaxation import Multipliers, Relaxation, Relaxed
from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.algorithms.optimise.centers.swaps import polish, pursue
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import Number

_ROOT_STEPS, _STEPS = 400, 80  # of the ascent
_ROUNDS = 3  # of new cuts at a node, before it branches
_SWAP_EVERY, _SWAP_ROUNDS = 40, 10  # nodes between local searches, and the audits of each
_MAX_NUMBERS = 40_000_000  # in the waiting nodes; past it the search goes depth first


@dataclass(frozen=True, order=True)
class Node:
    """The plans that have the `opened` slots, and others only among the `free` ones."""

    bound: float
    opened: Marks = field(compare=False)
    free: Marks = field(compare=False)
    multipliers: Multipliers = field(compare=False)


class Tree:
    """Each plan that meets the goal and beats its best is in a node that is still listed."""

    def __init__(self, goal: Goal, typical: Plan) -> None:
        self.goal, self.siting, self.slots = goal, goal.siting, goal.siting.slots
        self.relaxation = Relaxation(self.siting, goal.cuts, typical)
        self.heap = [Node(0.0, self.slots.kept, ~self.slots.kept, self.relaxation.start)]
        self.stack: list[Node] = []
        self.undecided: list[Node] = []  # single plans whose audit gave no answer
        self.visited = 0
        self._above_all = 2 * float(self.siting.rough_costs.max(axis=0).sum()) + 1

    @property
    def lower(self) -> Number:
        """No plan that meets the goal costs less."""
        bound = min(
            (x.bound for x in self.heap[:1] + self.stack + self.undecided), default=math.inf
        )
        if bound > self._enough:
            return self.goal.cost
        return min(max(self.siting.proven_by(bound), self.siting.least_cost), self.goal.cost)

    @property
    def _enough(self) -> float:
        """A bound above this ends a node."""
        return self._above_all if self.goal.best is None else self.siting.to_beat(self.goal.cost)

    def run(self, effort: Effort) -> None:
        while self.stack or self.heap:
            effort.check()
            node = self.stack[-1] if self.stack else self.heap[0]
            children = self._children(node, effort)
            self.stack.pop() if self.stack else heapq.heappop(self.heap)
            size = len(node.multipliers.prices) + len(self.goal.cuts) + len(self.slots)
            for child in children:
                if len(self.heap) * size < _MAX_NUMBERS:
                    heapq.heappush(self.heap, child)
                else:
                    self.stack.append(child)

    def _children(self, whole: Node, effort: Effort) -> list[Node]:
        """Nothing here but `_narrowed` and the bounds drops a plan."""
        node, goal = self._narrowed(whole), self.goal
        self.visited += 1
        for turn in range(_ROUNDS):
            if node is None or not node.free.any():
                break
            steps = _ROOT_STEPS if self.visited == 1 else _STEPS
            start = node.opened, node.free, node.multipliers
            relaxed = self.relaxation.solve(*start, self._enough, steps, effort)
            known = len(goal.cuts)
            if relaxed.bound <= self._enough:
                self._try(self.slots.best(relaxed.shares), effort, swaps=turn == 0)
            node = self._narrowed(self._fixed(node, relaxed))
            if len(goal.cuts) == known or not effort.seconds_left:
                break
        if node is None:
            return []
        if node.free.any():
            return self._split(node, relaxed)
        plan = tuple(np.flatnonzero(node.opened).tolist())
        if goal.improved_by(plan, effort) is None:
            self.undecided.append(node)
        return []

    def _try(self, plan: Plan, effort: Effort, swaps: bool) -> None:
        """Look for a better plan, or else a cut. Time that runs out here loses no bound."""
        goal, before = self.goal, self.goal.best
        with until_stopped():
            effort.check()
            goal.improved_by(plan, effort.share(0.3))
            if swaps and self.visited % _SWAP_EVERY == 2:
                pursue(goal, plan, effort, _SWAP_ROUNDS)
            if goal.best != before:
                polish(goal, effort.share(0.3))

    def _fixed(self, node: Node, relaxed: Relaxed) -> Node:
        """Without the choices that the bound rules out."""
        must = node.free & (relaxed.if_closed > self._enough)
        free = node.free & ~must & (relaxed.if_open <= self._enough)
        return Node(max(node.bound, relaxed.bound), node.opened | must, free, relaxed.multipliers)

    def _narrowed(self, node: Node) -> Node | None:
        """With what follows from k, the order of slots and the cuts. None if no plan is left."""
        if node.bound > self._enough:
            return None
        slots, opened, closed = self.slots, node.opened, ~(node.opened | node.free)
        while True:
            least = np.maximum.reduceat(np.where(opened, slots.rank + 1, 0), slots.first)
            most = np.minimum.reduceat(np.where(closed, slots.rank, slots.k), slots.first)
            opened, closed = slots.rank < least[slots.site], slots.rank >= most[slots.site]
            free, more = ~(opened | closed), slots.k - int(opened.sum())
            if (opened & closed).any() or not 0 <= more <= free.sum():
                return None
            if more in (0, free.sum()):
                return replace(node, opened=opened | (free & (more > 0)), free=free & False)
            if (forced := self.goal.cuts.forced(opened, free, more)) is None:
                return None
            if not np.any(forced):
                return replace(node, opened=opened, free=free)
            opened, closed = opened | forced[0], closed | forced[1]

    def _split(self, node: Node, relaxed: Relaxed) -> list[Node]:
        """On the slot that the relaxation is least sure of."""
        slot = int(np.where(node.free, abs(relaxed.shares - 0.6), math.inf).argmin())
        one = self.slots.marks([slot])
        rest = replace(node, free=node.free & ~one)
        return [
            replace(rest, bound=max(node.bound, relaxed.if_closed[slot])),
            replace(rest, bound=max(node.bound, relaxed.if_open[slot]), opened=node.opened | one),
        ]
