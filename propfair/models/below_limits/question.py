"""The question behind core, FJR and cohesion: a large group whose losses are all below limits."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from propfair.effort import Effort
from propfair.instances import arithmetic
from propfair.instances.arithmetic import (
    HALF_A_TIE,
    Agents,
    Floats,
    Number,
    Numbers,
    float_below,
    gains_above,
)
from propfair.instances.group import Group, first_copies
from propfair.instances.instance import DENSE_LIMIT, Instance
from propfair.instances.norms import Norm
from propfair.instances.weights import Copies
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.peeling import Peeler
from propfair.models.below_limits.screen import first_failure
from propfair.models.loss import Loss
from propfair.models.question import Question
from propfair.threads import in_threads


@dataclass(eq=False)
class LossQuestion(Question):
    """Is there a group in which each member's loss is below its limit, stake / alpha?

    With `shared`, all the members are held to the least limit among them.
    """

    whole_rows = False
    # A question with a kernel sets these two. It is about the mean of a row, or else its largest.
    averaged: ClassVar[bool]
    moves: ClassVar[Callable[..., tuple[int, float]]]  # the kernel of its tabu search
    few_starts: ClassVar[bool] = False  # whether bnb betters a group sooner than more starts would

    loss: Loss
    instance: Instance
    agents: Agents
    stakes: Numbers  # one for each of `agents`
    alpha: Number
    size: int
    required: int | None = None
    shared: bool = False
    bounds: Floats | None = None  # from peeling, once that is done; `agents` is then in its order
    first_anchor: int = 0  # bnb may skip the groups that lie within this many first `agents`
    progress: dict[str, Any] = field(default_factory=dict)  # an engine's, kept as alpha rises
    least_required: int = 1  # the copies that a fluid group must take of the required agent

    def __post_init__(self) -> None:
        if self.instance.exact != (self.stakes.dtype == object):  # or the limits would be rounded
            raise TypeError("stakes must be fractions exactly when the instance is exact")

    @cached_property
    def limits(self) -> Numbers:
        if self.stakes.dtype == object or self.alpha == 0:
            limits = [arithmetic.gain(stake, self.alpha) for stake in self.stakes.tolist()]
            return np.array(limits, dtype=self.stakes.dtype)
        # A positive limit must stay positive, or a loss of 0 would no longer be below it.
        return np.maximum(self.stakes / self.alpha, np.minimum(self.stakes, math.ulp(0.0)))

    @cached_property
    def distances(self) -> Numbers:
        return self.instance.block(self.agents, self.agents)

    @cached_property
    def classes(self) -> list[Agents]:
        """Interchangeable agents, as positions in `agents`. The required one leads its class."""
        members: dict[tuple[int, Number], list[int]] = {}
        keys = zip(self.instance.locations[self.agents].tolist(), self.stakes.tolist(), strict=True)
        for place, (agent, key) in enumerate(zip(self.agents.tolist(), keys, strict=True)):
            group = members.setdefault(key, [])
            group.insert(0 if agent == self.required else len(group), place)
        return [np.array(group) for group in members.values()]

    @cached_property
    def class_copies(self) -> Copies:
        """The weight of each class."""
        if self.instance.weighting is None:
            return np.array([*map(len, self.classes)], dtype=np.int64)
        weights = [self.instance.weight(self.agents[places]) for places in self.classes]
        return np.array(weights, dtype=np.int64)

    def group_of(self, counts: Iterable[tuple[int, int]]) -> Group:
        """The group that takes so many copies of each class, from its first rows."""
        parts = [(self.agents[self.classes[c]], count) for c, count in counts if count]
        if self.instance.weighting is None:
            return Group(np.sort(np.concatenate([rows[:count] for rows, count in parts])))
        rows = np.concatenate([rows for rows, _ in parts])
        taken = np.concatenate([first_copies(self.instance.copies[x], count) for x, count in parts])
        return Group(rows[taken > 0], taken[taken > 0]).sorted()

    @cached_property
    def _places(self) -> Agents:
        places = np.full(self.instance.n, len(self.agents))  # out of range for an outsider
        places[self.agents] = np.arange(len(self.agents))
        return places

    def limits_in(self, members: Agents) -> Numbers:
        """What each of these agents is held to, in a group of them."""
        limits = self.limits[self._places[members]]
        return np.full_like(limits, limits.min()) if self.shared else limits

    def remixed(self, group: Group) -> Iterator[Group]:
        """Ever better amounts of the same rows, if the question knows a quick way to them."""
        return iter(())

    def accepts(self, group: Group) -> bool:
        lacks_required = self.required is not None and self.required not in group.agents
        if lacks_required or group.weight_in(self.instance) < self.size:
            return False
        limits = self.limits_in(group.agents) * (HALF_A_TIE if self.is_fluid else 1)
        return bool((self.loss.in_group(self.instance, group) < limits).all())

    def eligible(self) -> list[int]:
        """By rising limit, so that a group's first member has the least."""
        rising = np.argsort(self.stakes, kind="stable")
        return self.agents[rising[self.stakes[rising] > 0]].tolist()

    def screen(self) -> Callable[[tuple[int, ...]], bool] | None:
        if self.instance.weighting is not None or self.loss.question is not None:
            return None
        limits = self.instance.shown(self.limits)
        return first_failure(self.loss.of_member(self.instance), self.agents, limits, self.shared)

    @classmethod
    def improve(
        cls, view: KernelView, stakes: Floats, start: Agents, size: int, patience: int, *more: float
    ) -> tuple[Agents, float]:
        """The best rows seen from `start` on, and their gain. Those with no stake stay out."""
        groups, scratch = np.empty((3, len(stakes)), np.intp), np.empty((4, len(stakes)))
        groups[:2, : len(start)] = start
        asked = stakes, len(start), size, cls.size_suffices, patience
        count, gain = cls.moves(*view, *asked, groups, scratch, *more)
        return groups[1, :count], gain

    def float_stakes(self) -> Floats:
        """The stakes as peeling and the local search take them: never too small."""
        return self.instance.floats_above(self.stakes)

    def limits_above(self) -> Floats:
        """The limits as distances or mean distances, in floats that are never too small."""
        return self.instance.floats_above(self.limits)

    def peeler(self, view: KernelView, size: int, effort: Effort) -> Peeler:
        return Peeler(view, size, size, self.averaged, effort)

    def rough_losses(self, columns: Floats) -> Floats:
        """For the local search: about the loss that the distances of each column make."""
        return columns.mean(axis=0) if self.averaged else columns.max(axis=0)

    def among(self, places: Agents | slice, **changes: Any) -> Self:
        """The same question, of the agents at these positions in `agents`."""
        fields: dict[str, Any] = {name: getattr(self, name) for name in self.__match_args__}
        fields.update(agents=self.agents[places], stakes=self.stakes[places])
        fields.update(bounds=None, progress={})
        return type(self)(**fields | changes)  # quicker than `replace`

    def resumed(self, alpha: Number) -> Self | None:
        return replace(self, alpha=alpha) if self.progress else None

    def pieces(self) -> Iterator[Question]:
        """A shared limit is set by the member with the least stake: one piece for each of them."""
        if not self.shared:
            yield self
            return
        classes = sorted(self.classes, key=lambda group: self.stakes[group[0]], reverse=True)
        for count, group in enumerate(classes, 1):
            places, anchor = np.concatenate(classes[:count]), group[0]
            if self.instance.weight(self.agents[places]) >= self.size:
                stakes = np.full(len(places), self.stakes[anchor], dtype=self.stakes.dtype)
                required = int(self.agents[anchor])
                yield self.among(places, stakes=stakes, required=required, shared=False)

    def presolved(self, effort: Effort) -> Self | None:
        question = self
        if not self.loss.declares("best_case"):
            return self if self.is_possible() else None
        while question.is_possible() and question.bounds is None:
            if self.kernel and len(question.agents) <= DENSE_LIMIT:
                question = question.peeled(effort).above(self.alpha)
                continue
            bounds = question.best_gains(effort)
            kept = np.flatnonzero(bounds > float_below(self.alpha))
            question = question.among(kept)
            slow = len(kept) > max(DENSE_LIMIT, 0.9 * len(bounds))  # too slow to reach a matrix
            if slow or len(kept) == len(bounds):
                break
        return question if question.is_possible() else None

    def best_gains(self, effort: Effort) -> Floats:
        """One round of peeling, for any loss and any number of agents: a bound for each."""
        instance, agents, size = self.instance, self.agents, self.size
        _, first, home = np.unique(
            instance.locations[agents], return_index=True, return_inverse=True
        )

        def least_losses(piece: slice) -> Numbers:
            block = instance.block(agents[first[piece]], agents)
            return self.loss.with_nearest(instance, block, agents, size)

        alone = effort if self.kernel and Norm.of(instance.space) else replace(effort, workers=1)
        least = in_threads(least_losses, instance.strips(len(first), len(agents), effort), alone)
        return gains_above(self.stakes, np.concatenate(least)[home])

    def peeled(self, effort: Effort) -> Self:
        """With the agents in peeling order, and their bounds. Neither depends on alpha."""
        peeler = self.peeler(KernelView.of(self.instance, self.agents, effort), self.size, effort)
        order, bounds = peeler.peel(np.arange(len(self.agents)), self.float_stakes())
        return self.among(order, bounds=bounds)

    def above(self, alpha: Number) -> Self:
        """A peeled question at this alpha, without the agents whose bounds rule them out."""
        assert self.bounds is not None
        kept = slice(np.count_nonzero(self.bounds > float_below(alpha)))
        return self.among(kept, alpha=alpha, bounds=self.bounds[kept])

    def is_possible(self) -> bool:
        has_required = self.required is None or self.required in self.agents
        return self.instance.weight(self.agents) >= self.size and has_required
