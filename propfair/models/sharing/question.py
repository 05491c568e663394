"""The question behind PRF-II and PRF-III: a group that shares candidates much nearer than it has
as many centers.

The group's radius is one of the distances from agents to centers. A range of those is relaxed to
one question: the group needs only the least radius, and may be as far from its candidates as the
greatest allows. With a single radius nothing is relaxed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.models.linear import MAX_TERMS, Program, TooLarge
from propfair.models.question import Question
from propfair.models.radius_rank import RadiusRank
from propfair.models.sharing.offer import Offer
from propfair.models.sharing.peeling import Branch, peeled
from propfair.models.sharing.service import Marks, Service

_SPLITS = 6


@dataclass(eq=False)
class Sharing(Question):
    """Is there a group that is owed the seats of `service`, and whose members are all nearer than
    its radius over alpha to that many candidates?
    """

    kernel, has_program = "sharing", True

    service: Service
    offer: Offer
    alpha: Number
    branches: list[Branch]  # not yet refuted, at this alpha or any higher: engines remove them

    @property
    def instance(self) -> Instance:  # type: ignore[override]
        return self.service.instance

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.service.size

    @property
    def size_suffices(self) -> bool:  # type: ignore[override]
        return self.service.size_suffices

    @property
    def agents(self) -> Agents:  # type: ignore[override]
        present = np.zeros(self.instance.n, dtype=bool)
        for branch in self.branches:
            present[branch.agents] = True
        return np.flatnonzero(present)

    def accepts(self, group: Group) -> bool:
        if group.weight_in(self.instance) < self.size:
            return False
        radius = self.service.radius(group.agents)
        spread = self.offer.most_shared(group.agents, self.service.seats)[1][-1]
        return bool(radius > 0 and spread <= farthest_gaining(radius, self.alpha))

    def radii(self, branch: Branch) -> Numbers:
        """The radii that a group in this branch can have, in rising order."""
        radii = self.service.radii(branch.agents)
        return np.unique(radii[(radii > 0) & (radii >= branch.low) & (radii <= branch.high)])

    def halves(self, branch: Branch) -> list[Branch]:
        """The lower and the upper half of the radii; just one if there is one radius."""
        halves = [half for half in np.array_split(self.radii(branch), 2) if len(half)]
        return [replace(branch, low=half[0], high=half[-1]) for half in halves]

    def peeled(self, branch: Branch, effort: Effort) -> tuple[Branch, Marks] | None:
        if branch.high == 0:
            return None
        limit = farthest_gaining(branch.high, self.alpha)
        return peeled(self.service, self.offer, branch, limit, effort)

    def presolved(self, effort: Effort) -> Self | None:
        """Halve and peel the branches a few times. That is done in place, as it stays valid."""
        splits = 0 if effort.solver in ("auto", "bnb") else _SPLITS  # bnb goes on by itself
        for _ in range(splits):
            halves = [half for branch in self.branches for half in self.halves(branch)]
            left = [self.peeled(half, effort) for half in halves]
            self.branches[:] = [found[0] for found in left if found is not None]
        return replace(self) if self.branches else None

    def program(self, effort: Effort = UNLIMITED) -> Program:
        return any_of([self], effort)


def any_of(questions: Sequence[Sharing], effort: Effort = UNLIMITED) -> Program:
    """An exact model for questions that differ only in their seats. docs/models.md has it in
    formulas.
    """
    first, branches = questions[0], [(one, b) for one in questions for b in one.branches]
    agents = np.unique(np.concatenate([branch.agents for _, branch in branches]))
    candidates = np.unique(np.concatenate([branch.candidates for _, branch in branches]))
    centers = len(questions) * first.service.reach.shape[1]
    if 2 * len(agents) * (len(candidates) + 3 * centers) > MAX_TERMS:
        raise TooLarge
    radii = np.unique(np.concatenate([question.radii(branch) for question, branch in branches]))
    rank = RadiusRank(agents, radii, first.alpha)
    model, weights = rank.model, first.instance.copies[agents].tolist()
    shared = [model.variable(f"shared_{candidate}") for candidate in candidates.tolist()]
    for variable, candidate in zip(shared, candidates, strict=True):
        effort.check()
        rank.gains_over(first.offer.table[candidate, agents], when=variable)
    claims = []
    for service in (question.service for question in questions):
        claim = model.variable(f"seats_{service.seats}", low=len(questions) == 1)
        model.at_least(rank.joins, service.size, weights, when=claim)
        model.at_least(shared, service.seats, first.offer.supply[candidates].tolist(), when=claim)
        service.constrain(rank, when=claim)
        claims.append(claim)
    model.at_least(claims, 1)
    return rank.program
