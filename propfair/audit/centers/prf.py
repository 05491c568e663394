"""Proportionally representative fairness (Aziz, Lee, Morota Chu, Vollen).

A group of ℓn/k agents is owed ℓ centers, each as near to some member as the group's spread: its
diameter or, with candidates, the least distance within which all members share ℓ of those.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from propfair.models.under_served import bounds as prf_bounds
from propfair.audit.center_result import CenterAudit, Witness
from propfair.models.under_served.guesses import Guesser
from propfair.solvers.thresholds import Objective, maximise
from propfair.instances.seats import best_seats, group_served, owed_sizes, padded, sorted_rows
from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, as_threshold, beyond
from propfair.instances.metrics import Metric
from propfair.reading.centers import Outcome, as_outcome
from propfair.instances.sites import Sites
from propfair.interrupts import stoppable
from propfair.models.under_served.farthest import farthest, most_shared
from propfair.models.question import Question
from propfair.models.under_served.question import UnderServed, Window

if TYPE_CHECKING:
    from propfair.models.linear import Program


@stoppable
def audit_prf(
    X: Any,
    centers: Any = None,
    *,
    candidates: Any = None,
    center_indices: Any = None,
    k: int | None = None,
    metric: Metric | None = None,
    alpha: Number | None = None,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    cross_check: bool | str = False,
    presolve: bool = True,
) -> CenterAudit:
    """The largest, over groups S owed ℓ seats, of served_ℓ(S) over the spread of S.

    `centers` is coordinates, a result of `sear`, or a fitted estimator; `center_indices` names
    candidates or agents instead. With `candidates` the audit is of discrete PRF. With `alpha` it
    stops once `holds(alpha)` is decided.
    """
    effort = Effort.start(solver, time_limit, workers, presolve, cross_check)
    outcome = as_outcome(
        X, centers, candidates=candidates, center_indices=center_indices, k=k, metric=metric
    )
    target = None if alpha is None else as_threshold(alpha, outcome.instance.exact)
    outcome.check_chosen()
    objective = Representation(outcome, effort)
    interval = maximise(objective, effort, target)
    found = objective.witness(interval.group) if len(interval.group) else Witness(objective.floor)
    return CenterAudit.of("prf", outcome, interval, found)


def prf_program(X: Any, centers: Any = None, *, alpha: Number = 1, **given: Any) -> "Program":
    """One integer model that is feasible exactly when the PRF ratio is above `alpha`.

    The other arguments are those of `audit_prf` that describe the agents, centers and candidates.
    """
    from propfair.models.under_served.program import under_served_program

    outcome = as_outcome(X, centers, **given)
    threshold = beyond(as_threshold(alpha, outcome.instance.exact))
    outcome.check_chosen()
    objective = Representation(outcome)
    objective.prepare(UNLIMITED)
    return under_served_program(objective.question(0, threshold), outcome.k)


class Representation(Objective):
    """Part ℓ − 1 is the groups that claim ℓ seats."""

    def __init__(self, outcome: Outcome, effort: Effort = UNLIMITED) -> None:
        self.outcome, self.parts, self.sizes = outcome, outcome.k, owed_sizes(outcome).tolist()
        self.floor = Fraction(1) if outcome.instance.exact else 1.0
        self.discrete = outcome.candidates is not None
        self.spots = outcome.candidates or Sites.at_agents(outcome.instance)
        self.effort = effort
        self.tightest: Numbers | None = None
        self.witnesses: dict[bytes, Witness] = {}

    def witness(self, group: Agents) -> Witness:
        """Kept, so that reporting a large group takes no time past the limit."""
        if (key := group.tobytes()) not in self.witnesses:
            self.witnesses[key] = self._measured(group)
        return self.witnesses[key]

    def _measured(self, group: Agents) -> Witness:
        served, spots = group_served(self.outcome, group), self.spots
        if self.discrete:
            nearest, spans = most_shared(spots, group, len(served), self.effort)
            gain, seats = best_seats(self.outcome.instance, served, spans)
            wanted = np.sort(nearest[:seats])
            return Witness(gain, group, seats, spots.block(wanted, group).max(axis=0), wanted)
        spans = farthest(spots, group, group, self.effort)
        diameter = np.full(len(served), spans.max(), dtype=spans.dtype)
        gain, seats = best_seats(self.outcome.instance, served, diameter)
        return Witness(gain, group, seats, spans)

    def gain(self, group: Agents) -> Number:
        return self.witness(group).gain

    def question(self, part: int, alpha: Number) -> UnderServed:
        everything = self.outcome.instance.everyone, np.arange(self.parts), self.spots.every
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
        self.reach = padded(self.outcome.measure(effort), self.outcome.k)
        self.own_radii = sorted_rows(self.reach, effort).T
        self.spots = self.spots.stored(effort)

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        self.widest = prf_bounds.widest(self.reach, self.sizes, effort)
        self.tightest, nearest = prf_bounds.tightest(self.spots, self.sizes, effort)
        questions = [self._informed(part, self.floor) for part in range(self.parts)]
        ceilings = []
        for question in questions:
            ceilings.append(prf_bounds.ceiling(question))
            effort.check()
        self.guesser = Guesser(questions, ceilings, nearest)
        return ceilings

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        if isinstance(earlier, UnderServed):
            return replace(earlier, alpha=alpha)
        return prf_bounds.narrowed(self._informed(part, alpha))

    def guess(self, effort: Effort, start: Agents | None) -> Iterator[Agents]:
        if start is None:
            return self.guesser.first(effort)
        return self.guesser.improved(start, self.witness(start).seats, effort)

    def _informed(self, part: int, alpha: Number) -> UnderServed:
        assert self.tightest is not None
        question = self.question(part, alpha)
        window = replace(question.windows[0], high=self.widest[part])
        return replace(question, windows=[window], tightest=self.tightest[part])
