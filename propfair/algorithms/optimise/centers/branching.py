"""Branch and cut for the cheapest plan: open a slot or close it, and audit what looks best."""

import heapq
import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.relaxation import Multipliers, Relaxation, Relaxed
from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.algorithms.optimise.centers.swaps import polish, pursue
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import Floats, Number

_ROOT_STEPS, _STEPS = 800, 160  # of the ascent
_ROUNDS = 3  # of new cuts at a node, before it branches
_SWAP_EVERY, _SWAP_ROUNDS = 100, 10  # nodes between local searches, and the audits of each
_MAX_NUMBERS = 40_000_000  # in the waiting nodes; past it the search goes depth first


class Branch(NamedTuple):
    side: int  # 1 if it opened the slot, and 0 if it closed it
    slot: int
    move: float  # of the slot's share
    bound: float  # before


class History:
    """How much closing and opening each slot has raised the bound, for each unit of its move."""

    def __init__(self, slots: int) -> None:
        self.gains, self.moves = np.zeros((2, slots)), np.zeros((2, slots))

    def note(self, branch: Branch, bound: float) -> None:
        self.gains[branch.side, branch.slot] += max(bound - branch.bound, 0)
        self.moves[branch.side, branch.slot] += branch.move

    def promise(self, moves: Floats) -> Floats:
        """A slot that was never tried counts as better than most."""
        mean = self.gains.sum() / self.moves.sum() if self.gains.any() else 1.0
        rates = (self.gains / mean + 0.2) / (self.moves + 0.1)
        return (rates * moves).prod(axis=0)


@dataclass(frozen=True, order=True)
class Node:
    """The plans that have the `opened` slots, and others only among the `free` ones."""

    bound: float
    opened: Marks = field(compare=False)
    free: Marks = field(compare=False)
    multipliers: Multipliers = field(compare=False)
    branch: Branch | None = field(default=None, compare=False)  # that made it


class Tree:
    """Each plan that meets the goal and beats its best is in a node that is still listed."""

    def __init__(self, goal: Goal, typical: Plan) -> None:
        self.goal, self.siting, self.slots = goal, goal.siting, goal.siting.slots
        self.relaxation = Relaxation(self.siting, goal.cuts, typical)
        self.heap = [Node(0.0, self.slots.kept, ~self.slots.kept, self.relaxation.start)]
        self.stack: list[Node] = []
        self.undecided: list[Node] = []  # single plans whose audit gave no answer
        self.in_hand: list[Node] = []  # a second Ctrl-C may come before its children are listed
        self.visited, self.history = 0, History(len(self.slots))
        self._above_all = 2 * float(self.siting.worst_costs.sum()) + 1

    @property
    def lower(self) -> Number:
        """No plan that meets the goal costs less."""
        nodes = self.heap[:1] + self.stack + self.undecided + self.in_hand
        bound = min((node.bound for node in nodes), default=math.inf)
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
            self.in_hand = [node := self.stack[-1] if self.stack else self.heap[0]]
            children = self._children(node, effort)
            self.stack.pop() if self.stack else heapq.heappop(self.heap)
            size = len(node.multipliers.prices) + len(self.goal.cuts) + len(self.slots)
            for child in children:
                if len(self.heap) * size < _MAX_NUMBERS:
                    heapq.heappush(self.heap, child)
                else:
                    self.stack.append(child)
            self.in_hand = []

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
            if node.branch is not None:
                self.history.note(node.branch, min(relaxed.bound, self._enough))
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
        """On the slot that promises to raise the bound most, both open and closed."""
        moves = np.array([relaxed.shares, 1 - relaxed.shares]) + 1e-3
        slot = int(np.where(node.free, self.history.promise(moves), -math.inf).argmax())
        one, children = self.slots.marks([slot]), []
        for side, bounds in enumerate((relaxed.if_closed, relaxed.if_open)):
            branch = Branch(side, slot, moves[side, slot], node.bound)
            marks = node.opened | (one & bool(side)), node.free & ~one
            children.append(Node(max(node.bound, bounds[slot]), *marks, node.multipliers, branch))
        return children
