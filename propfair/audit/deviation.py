"""What cohesion and the axioms about labels share: a group leaves, and its losses are compared."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, most_of
from propfair.instances.group import Group, first_agents
from propfair.instances.instance import DENSE_LIMIT, Instance
from propfair.models.below_limits.ceilings import anchor_ceilings
from propfair.models.below_limits.guesses import GroupGuesser
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear_rows import LinearRows
from propfair.models.loss import Loss
from propfair.models.predicate import Predicate
from propfair.models.question import Question
from propfair.models.swaps import swap_search
from propfair.solvers.engines import bnb
from propfair.solvers.proof_steps import step
from propfair.solvers.thresholds import Objective

_FEW = 12  # agents, whose groups are enumerated sooner than a local search would end
_FEW_SCREENED = 18  # the same, where most groups are dismissed by their first member


class GainRule(NamedTuple):
    """An axiom in the units of one instance."""

    gain: Callable[[Numbers, Numbers], Number]
    stakes: Callable[[Numbers], Numbers] | None
    shared: bool
    claimed: bool = False  # whether a user vouches for the stakes

    def of_group(self, instance: Instance, group: Group, before: Numbers, after: Numbers) -> Number:
        """The gain, from a loss for each row of the group."""
        if self.claimed and instance.weighting:  # a user's axiom may count the members
            before, after = (x.repeat(group.copies_in(instance)) for x in (before, after))
        return self.gain(before, after)


@dataclass(eq=False)
class Deviation(Objective):
    """The best gain of a group of `size` or more. It uses only the shortcuts that are declared.

    The ceilings and the local search need an instance in which every row has weight.
    """

    instance: Instance
    loss: Loss
    size: int
    losses_now: Callable[[Effort], Numbers]
    rule: GainRule
    floor: Number

    def prepare(self, effort: Effort) -> None:
        instance, loss, self._effort = self.instance, self.loss, effort
        self._losses: dict[bytes, Numbers] = {}
        self._guesser: GroupGuesser | None = None
        self._root: LossQuestion | None = None
        self._peeled: LossQuestion | None = None
        if instance.loss_function is None and instance.is_dense:
            instance.built_matrix(effort, by_kernel=effort.presolve and loss.question is not None)
        self.current = self.losses_now(effort)
        if self.rule.stakes is not None:
            kind = loss.question or (LinearRows if loss.declares("row") else LossQuestion)
            stakes = self.rule.stakes(self.current)[instance.agents]
            asked = instance.agents, stakes, self.floor, self.size
            self._root = kind(loss, instance, *asked, shared=self.rule.shared)

    def with_center(self, group: Group) -> Group:
        """The group with the center that it picks, if the loss has centers."""
        return group

    def losses_in(self, group: Group) -> Numbers:
        """Kept, so that reporting a large witness takes no time after the deadline."""
        if (key := group.key) not in self._losses:
            self._losses[key] = self.measured(group, self._effort)
        return self._losses[key]

    def measured(self, group: Group, effort: Effort) -> Numbers:
        """The loss of each member in the group. It needs no `prepare`."""
        return self.loss.in_group(self.instance, group, effort)

    def is_bounded(self, group: Group) -> bool:
        """Whether the losses of these members are only bounds, on the side that lowers the gain."""
        return False

    def some_group(self) -> Group:
        """An entitled group that takes no search."""
        return Group(first_agents(self.instance, self.instance.agents, self.size))

    def gain(self, group: Group) -> Number:
        return self._gain(group, self.losses_in(group))

    def _gain(self, group: Group, after: Numbers) -> Number:
        return self.rule.of_group(self.instance, group, self.current[group.agents], after)

    def _judge(self, group: Group) -> tuple[Number, Numbers]:
        losses = self.loss.in_group(self.instance, group, self._effort)
        return self._gain(group, losses), losses

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        root, instance = self._root, self.instance
        if instance.population < self.size:
            return [self.floor]
        if root is None or not self.loss.declares("best_case"):
            return [math.inf]
        if root.kernel and instance.n <= DENSE_LIMIT:
            self._peeled = root.peeled(effort)
            bounds = np.empty(instance.n)
            bounds[self._peeled.agents] = self._peeled.bounds
        else:
            bounds = anchor_ceilings(instance, root.stakes, self.size, self.loss, effort)
        if root.kernel:
            ranked = self._peeled.agents if self._peeled else None
            self._guesser = GroupGuesser(root, bounds, effort, ranked)
        return [float(most_of(bounds))]

    def guess(self, effort: Effort, start: Group | None) -> Iterable[Group]:
        if self._guesser:
            return self._guesser.groups(start)
        is_screened = type(self._root) is LossQuestion and self.instance.weighting is None
        if self.instance.population <= (_FEW_SCREENED if is_screened else _FEW):
            return ()
        return swap_search(self.instance, self.size, self.current, self._judge, effort, start)

    def proof(self, alpha: Number, names: Agents, effort: Effort) -> str:
        assert self._root is not None
        return refutation(self._root.peeled(effort), alpha, names, effort)

    def question(self, part: int, alpha: Number, plain: bool = False) -> Question:
        if self._root is None or (plain and self.rule.claimed):
            return Predicate(
                self.instance, self.instance.agents, self.size, lambda x: self._judge(x)[0] > alpha
            )
        return replace(self._root, alpha=alpha, progress={})

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        return self._peeled.above(alpha) if self._peeled else self.question(part, alpha)


def refutation(peeled: LossQuestion, alpha: Number, names: Agents, effort: Effort) -> str:
    """Peeling drops whom it can, and the kernel refutes the rest."""
    left = peeled.above(alpha)
    dropped = step("drop", names[peeled.agents[len(left.agents) :]][::-1].tolist())
    return dropped + (bnb.proof(left, names, effort) if left.is_possible() else step("few"))
