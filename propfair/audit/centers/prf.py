"""Proportionally representative fairness (Aziz, Lee, Morota Chu, Vollen).

A group of ℓn/k agents is owed ℓ centers, each as near to some member as the group's spread: its
diameter or, with candidates, the least distance within which all members share ℓ of those.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import DENIED_SEATS, CenterAxiom, CenterOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond
from propfair.instances.placement import Placement
from propfair.instances.seats import best_seats, group_served, owed_sizes, padded, sorted_rows
from propfair.instances.sites import Sites
from propfair.models.linear import Program
from propfair.models.question import Question
from propfair.models.under_served import bounds
from propfair.models.under_served.farthest import farthest, most_shared
from propfair.models.under_served.guesses import UnderServedGuesser
from propfair.models.under_served.question import UnderServed
from propfair.models.under_served.window import Window
from propfair.solvers.thresholds import Maximum, Objective, maximise


def audit_prf(
    X: Any, centers: Any = None, *, candidates: Any = None, **options: Unpack[CenterOptions]
) -> CenterAudit:
    """The largest, over groups S owed ℓ seats, of served_ℓ(S) over the spread of S.

    `centers` is coordinates, a result of `sear`, or a fitted estimator; `center_indices` names
    candidates or agents instead. With `candidates` the audit is of discrete PRF. With `alpha` it
    stops once `holds(alpha)` is decided.
    """
    return AXIOM.audit(X, centers, candidates=candidates, **options)


class Representation(Objective):
    """Part ℓ − 1 is the groups that claim ℓ seats."""

    def __init__(self, placement: Placement, effort: Effort = UNLIMITED) -> None:
        self.placement, self.parts, self.sizes = (
            placement,
            placement.k,
            owed_sizes(placement).tolist(),
        )
        self.floor = Fraction(1) if placement.instance.exact else 1.0
        self.discrete = placement.candidates is not None
        self.spots = placement.candidates or Sites.at_agents(placement.instance)
        self.effort = effort
        self.tightest: Numbers | None = None
        self.witnesses: dict[bytes, Witness] = {}

    def witness(self, group: Agents) -> Witness:
        """Kept, so that reporting a large group takes no time past the limit."""
        if (key := group.tobytes()) not in self.witnesses:
            self.witnesses[key] = self._measured(group)
        return self.witnesses[key]

    def _measured(self, group: Agents) -> Witness:
        served, spots = group_served(self.placement, group), self.spots
        if self.discrete:
            nearest, spans = most_shared(spots, group, len(served), self.effort)
            gain, seats = best_seats(self.placement.instance, served, spans)
            wanted = np.sort(nearest[:seats])
            return Witness(gain, group, seats, spots.block(wanted, group).max(axis=0), wanted)
        spans = farthest(spots, group, group, self.effort)
        diameter = np.full(len(served), spans.max(), dtype=spans.dtype)
        gain, seats = best_seats(self.placement.instance, served, diameter)
        return Witness(gain, group, seats, spans)

    def gain(self, group: Agents) -> Number:
        return self.witness(group).gain

    def question(self, part: int, alpha: Number) -> UnderServed:
        everything = self.placement.instance.everyone, np.arange(self.parts), self.spots.every
        return UnderServed(
            self.reach,
            self.own_radii[part],
            self.spots,
            self.discrete,
            part + 1,
            self.sizes[part],
            alpha,
            [Window(0, math.inf, *everything)],
        )

    def prepare(self, effort: Effort) -> None:
        self.reach = padded(self.placement.measure(effort), self.placement.k)
        self.own_radii = sorted_rows(self.reach, effort).T
        self.spots = self.spots.stored(effort)

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        self.widest = bounds.widest(self.reach, self.sizes, effort)
        self.tightest, nearest = bounds.tightest(self.spots, self.sizes, effort)
        questions = [self._informed(part, self.floor) for part in range(self.parts)]
        ceilings = []
        for question in questions:
            ceilings.append(bounds.ceiling(question))
            effort.check()
        self.guesser = UnderServedGuesser(questions, ceilings, nearest)
        return ceilings

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        if isinstance(earlier, UnderServed):
            return replace(earlier, alpha=alpha)
        return bounds.narrowed(self._informed(part, alpha))

    def guess(self, effort: Effort, start: Agents | None) -> Iterator[Agents]:
        if start is None:
            return self.guesser.first(effort)
        return self.guesser.improved(start, self.witness(start).seats, effort)

    def _informed(self, part: int, alpha: Number) -> UnderServed:
        assert self.tightest is not None
        question = self.question(part, alpha)
        window = replace(question.windows[0], high=self.widest[part])
        return replace(question, windows=[window], tightest=self.tightest[part])


class Prf(CenterAxiom):
    name, title, centers_are_candidates = "prf", "PRF", True
    satisfied = (
        "Every group has the centers that its size entitles it to, as near as its own spread."
    )
    violated = DENIED_SEATS

    def solve(
        self, placement: Placement, effort: Effort, target: Number | None
    ) -> tuple[Maximum, Witness]:
        objective = Representation(placement, effort)
        found = maximise(objective, effort, target)
        return found, objective.witness(found.group) if len(found.group) else Witness(
            objective.floor
        )

    def program(self, placement: Placement, alpha: Number) -> Program:
        placement.check_chosen()
        objective = Representation(placement)
        objective.prepare(UNLIMITED)
        return objective.question(0, beyond(alpha)).program(quota=placement.quota)


AXIOM = Prf()
