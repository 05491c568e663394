"""What core, FJR and cohesion share: a group deviates, and its members' losses are compared."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np

from propfair.audit.ceiling import anchor_ceilings
from propfair.models.below_limits.guesses import Guesser
from propfair.audit.result import Audit
from propfair.solvers.thresholds import Objective, maximise
from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers, as_threshold
from propfair.reading.inputs import Clustering
from propfair.instances.instance import DENSE_LIMIT, Instance
from propfair.models.loss import checked_loss, current_losses, group_losses
from propfair.models.clique.question import Clique
from propfair.models.below_limits.question import LossQuestion
from propfair.models.predicate import NEEDS_BRUTE, Predicate
from propfair.models.question import Question
from propfair.models.self_supporting.question import SelfSupporting

_QUESTIONS = {kind.loss: kind for kind in (Clique, SelfSupporting, Predicate)}


class Deviation(Objective):
    """The best gain of a group of `size` or more, whose members now bear the losses `current`."""

    axiom: ClassVar[str]
    shared: ClassVar[bool] = False  # whether all members must beat the least current loss
    current: Numbers

    def __init__(self, instance: Instance, labels: Agents, size: int, loss: str) -> None:
        self.instance, self.labels, self.size = instance, labels, size
        self.loss = checked_loss(instance, loss)
        self.floor = Fraction(1) if instance.exact else 1.0
        self._guesser: Guesser | None = None
        self._losses: dict[bytes, Numbers] = {}
        self._effort = UNLIMITED

    @classmethod
    def of(cls, clustering: Clustering, loss: str) -> Self:
        return cls(clustering.instance, clustering.labels, clustering.quota, loss)

    def losses_now(self, effort: Effort) -> Numbers:
        return current_losses(self.instance, self.labels, self.loss, effort)

    def losses_in(self, group: Agents) -> Numbers:
        """Kept, so that reporting a large witness takes no time after the deadline."""
        if (key := group.tobytes()) not in self._losses:
            self._losses[key] = group_losses(self.instance, group, self.loss, self._effort)
        return self._losses[key]

    def prepare(self, effort: Effort) -> None:
        if self.loss == "arbitrary" and {effort.solver, effort.second_engine} - _ENUMERATING:
            raise InputError(NEEDS_BRUTE)
        if self.loss != "arbitrary" and self.instance.is_dense:
            self.instance.built_matrix(effort)
        self.current, self._effort = self.losses_now(effort), effort
        self._root: LossQuestion = _QUESTIONS[self.loss](
            self.instance, self.instance.everyone, self.current, self.floor, self.size
        )
        self._root.shared = self.shared

    def ceilings(self, effort: Effort) -> Sequence[Number]:
        if self.loss == "arbitrary":
            return [math.inf]
        stakes = self.instance.floats_above(self.current)
        if self.instance.n <= DENSE_LIMIT:
            self._peeled = self._root.peeled(effort)
            bounds = np.empty(self.instance.n)
            bounds[self._peeled.agents] = self._peeled.bounds
        else:
            bounds = anchor_ceilings(self.instance, stakes, self.size, self.loss, effort)
        self._guesser = Guesser(self._root, stakes, bounds, effort)
        return [float(bounds.max())]

    def guess(self, effort: Effort, start: Agents | None) -> Iterable[Agents]:
        return self._guesser.groups(effort, start) if self._guesser else ()

    def question(self, part: int, alpha: Number) -> Question:
        return replace(self._root, alpha=alpha, progress={})

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        if isinstance(earlier, LossQuestion) and earlier.progress:
            return replace(earlier, alpha=alpha)
        if self._guesser and self.instance.n <= DENSE_LIMIT:
            return self._peeled.above(alpha)
        return self.question(part, alpha)


_ENUMERATING = {"auto", "brute", None}


def audit_deviation(
    kind: type[Deviation], clustering: Clustering, loss: str, alpha: Any, effort: Effort
) -> Audit:
    instance, objective = clustering.instance, kind.of(clustering, loss)
    target = None if alpha is None else as_threshold(alpha, instance.exact)
    interval = maximise(objective, effort, target)
    before = after = np.empty(0)
    if len(interval.group):
        before, after = objective.current[interval.group], objective.losses_in(interval.group)
    return Audit(
        instance,
        interval,
        axiom=kind.axiom,
        loss=objective.loss,
        k=clustering.k,
        k_inferred=clustering.k_inferred,
        loss_before=[instance.in_user_units(x) for x in before.tolist()],
        loss_after=[instance.in_user_units(x) for x in after.tolist()],
        clustering=clustering,
    )
