"""A group leaves under a centered loss, and so picks one of the candidates as its center."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from propfair.audit.centered_proof import CenteredProver
from propfair.audit.deviation import Deviation
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.equal_rows import first_equal_dense
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.sites import Sites
from propfair.losses.max import MaxLoss
from propfair.models.centered.loss import CenteredLoss
from propfair.models.centered.offers import Offers
from propfair.models.centered.pair_losses import Blender
from propfair.models.clique.question import Clique
from propfair.models.loss import Loss
from propfair.models.question import Question
from propfair.solvers.proof_steps import step


@dataclass(eq=False)
class CenteredDeviation(Deviation):
    """A group that names no center gains what its best one offers. An axiom with stakes has a part
    for each center, and any other is enumerated.
    """

    loss: CenteredLoss
    candidates: Sites = field(kw_only=True)

    def __post_init__(self) -> None:
        self.choices = distinct_choices(self.candidates, self.loss)
        self.parts = 1 if self.rule.stakes is None else len(self.choices)
        self._order = np.arange(self.parts)  # the choice that each part stands for

    def prepare(self, effort: Effort) -> None:
        super().prepare(effort)
        self._sites = self.candidates.take(self.choices).stored(effort)
        self._chosen: dict[bytes, Group] = {}
        self._offers: Offers | None = None
        if isinstance(self._root, Clique):
            root, blender = replace(self._root, loss=MaxLoss()), Blender(self.loss, self._sites)
            self._offers = Offers(root, blender, self._sites, effort)

    def with_center(self, group: Group) -> Group:
        if group.center is not None:
            return group
        if (key := group.key) not in self._chosen:
            _, losses, choice = self._best_center(group)
            self._chosen[key] = replace(group, center=int(self.choices[choice]))
            self._losses[self._chosen[key].key] = losses
        return self._chosen[key]

    def losses_in(self, group: Group) -> Numbers:
        return super().losses_in(self.with_center(group))

    def measured(self, group: Group, effort: Effort) -> Numbers:
        farthest = self.loss.farthest(self.instance, group.agents, effort)
        to_center = self.candidates.block(np.array([group.center]), group.agents)[0]
        return self.loss.from_distances(self.instance, farthest, to_center)

    def some_group(self) -> Group:
        return replace(super().some_group(), center=int(self.choices[0]))

    def _judge(self, group: Group) -> tuple[Number, Numbers]:
        return self._best_center(group)[:2]

    def _best_center(self, group: Group) -> tuple[Number, Numbers, int]:
        """The gain, each member's loss, and the first choice that offers them."""
        members, choices = group.agents, self._sites.every
        farthest = self.loss.farthest(self.instance, members, self._effort)
        if self._offers and not self.rule.claimed:
            choices = self._offers.contenders(members, farthest)
        best: tuple[Number, Numbers, int] = -1, farthest, 0
        for piece, block in self._sites.blocks(choices, members, self._effort):
            for choice, to_center in zip(choices[piece].tolist(), block, strict=True):
                losses = self.loss.from_distances(self.instance, farthest, to_center)
                if (gain := self._gain(group, losses)) > best[0]:
                    best = gain, losses, choice
                self._effort.check()
        return best

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        if self.instance.population < self.size:
            return [self.floor] * self.parts
        if self._offers is None:
            return [math.inf]
        bounds = self._offers.measure()
        self._order = np.argsort(-bounds, kind="stable")
        return bounds[self._order].tolist()

    def guess(self, effort: Effort, start: Group | None) -> Iterator[Group]:
        """The local search keeps its center, so it goes on while a group picks a new one."""
        if self._offers is None:
            yield from super().guess(effort, start)
            return
        tried: set[int] = set()
        for choice in self._offers.promising() if start is None else [self._choice(start)]:
            group = start
            while choice not in tried:
                effort.check()
                tried.add(choice)
                group = Group(self._offers.guess(choice, None if group is None else group.agents))
                yield group
                choice = self._choice(group)

    def _choice(self, group: Group) -> int:
        return int((self.choices == self.with_center(group).center).argmax())

    def proof(self, alpha: Number, names: Agents, effort: Effort) -> str:
        assert self._offers is not None
        _, firsts = _alike(self.candidates, self.loss)
        if self.instance.population < self.size:
            return step("center", range(len(firsts))) + step("few")
        order = np.argsort(firsts, kind="stable")
        places = np.split(order, np.flatnonzero(np.diff(firsts[order])) + 1)
        return CenteredProver(self._offers, places, alpha, names, effort).proof()

    def question(self, part: int, alpha: Number, plain: bool = False) -> Question:
        if self._offers is None or (plain and self.rule.claimed):
            question = super().question(part, alpha, plain)  # which tries every center
            question.agents = question.agents[: 0 if part else None]
            return question
        return self._offers.question(self._order[part], alpha)

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        if self._offers is None:
            return self.question(part, alpha)
        return self._offers.presolved_question(self._order[part], alpha)


def deviation(instance: Instance, loss: Loss, candidates: Sites | None, *asked: Any) -> Deviation:
    """The objective that suits the loss. `asked` are the other fields of a `Deviation`."""
    if not loss.centered:
        return Deviation(instance, loss, *asked)
    assert isinstance(loss, CenteredLoss) and candidates is not None
    return CenteredDeviation(instance, loss, *asked, candidates=candidates)


def distinct_choices(candidates: Sites, loss: CenteredLoss) -> Agents:
    """The candidates that may be chosen, less those that offer just what an earlier one does."""
    offered, firsts = _alike(candidates, loss)
    return offered[firsts == np.arange(len(firsts))]


def _alike(candidates: Sites, loss: CenteredLoss) -> tuple[Agents, Agents]:
    """The candidates that may be chosen, and for each the place of the first that is as good."""
    offered = np.flatnonzero(candidates.supply_up_to(1))
    if not loss.minds_center:
        return offered, np.zeros_like(offered)
    agents = candidates.agents
    locations = candidates.locations if agents is None else candidates.instance.locations[agents]
    return offered, first_equal_dense(locations[offered, None])
