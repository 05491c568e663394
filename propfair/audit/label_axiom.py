"""What an axiom about labels is. The built-in ones are in `audit/labels`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from propfair.audit.any_axiom import AnyAxiom, AuditOptions, started
from propfair.audit.centered_deviation import deviation
from propfair.audit.deviation import Deviation, GainRule
from propfair.audit.large_deviation import LargeDeviation, is_large
from propfair.audit.result import Audit
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, as_target, gain
from propfair.instances.clustering import Clustering
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.merged import Merged
from propfair.interrupts import stoppable
from propfair.models.large.loss_bounds import needs_floats
from propfair.models.loss import Loss, check_countable, find_loss, refuse_centers
from propfair.reading.centered_clustering import CENTER_OPTIONS, as_centered_clustering
from propfair.reading.inputs import as_clustering
from propfair.registry import LABEL_AXIOMS
from propfair.solvers.thresholds import Objective, maximise


class LabelOptions(AuditOptions, total=False):
    clusters: Iterable[Iterable[Any]] | None
    loss: str | Loss
    noise: str | None
    centers: Any
    center_indices: Any
    candidates: Any


class Axiom(AnyAxiom, own="exact shared stakes_are_losses"):
    """How a group's gain follows from its members' losses. Subclass it, and call `audit` or pass
    an object as `axiom=`. The ratio is the largest gain of an entitled group, or 1.

    Only `gain` is needed. Groups are then enumerated, or searched locally if they are too many.
    `stakes` adds every engine and bound that the loss has. It and the attributes below count only
    in the class that declares them, never in a subclass.

    Attributes
    ----------
    name, title : str
        For results, and for reports. By default the name of the class.
    satisfied, violated : str
        What each verdict means. They may name {quota}, {group}, {loss}, {gain} and {entitled},
        which is such as "5 or more agents".
    exact : bool
        Whether the methods take and give Fractions where the distances are exact.
    shared : bool
        Whether the least stake in a group counts for all its members, as in FJR.
    at_most : str or None
        "core" or "fjr", if no group ever gains more under this axiom than under that one.

    Examples
    --------
    >>> import propfair as pf
    >>> class Utilitarian(pf.Axiom):
    ...     def gain(self, before, after):
    ...         return self.factor(before.sum(), after.sum())
    >>> Utilitarian().audit([0, 1, 10, 13], [0, 1, 0, 1]).ratio
    11.0
    """

    exact = False
    shared = False
    stakes_are_losses = False  # a quicker `stakes`, for a gain that does not depend on the units

    def gain(self, before: Numbers, after: Numbers) -> Number:
        """The factor that a group gains, from its members' losses now and on its own."""
        raise InputError(f"the axiom {self} needs a method gain(self, before, after)")

    def stakes(self, before: Numbers) -> Numbers:
        """A number for each agent, from its current loss, such that a group's gain is the least
        `factor(stake, loss after)` among its members.
        """
        raise NotImplementedError

    @staticmethod
    def factor(old: Number, new: Number) -> Number:
        """old/new, where 0/0 and ∞/∞ are no gain and anything else over 0 is infinite."""
        return gain(old, new)

    @stoppable
    def audit(self, X: Any, labels: Any = None, **options: Unpack[LabelOptions]) -> Audit:
        """Audit a clustering. The arguments are those of `audit_core`."""
        effort, alpha, given = started(options, LabelOptions.__annotations__)
        loss = find_loss(given.pop("loss", "average"), centers=True)
        return self.solve(clustering_under(loss, X, labels, **given), loss, effort, alpha)

    def solve(
        self, given: Clustering, loss: str | Loss, effort: Effort, alpha: Number | None
    ) -> Audit:
        """`audit`, for input that has been read."""
        measure, given = self._set_up(given, loss)
        instance = given.instance
        fewer, merged = given.merged()
        objective = self._objective(fewer, measure)
        if is_large(objective, effort):
            if needs_floats(fewer):
                return self.solve(given.in_arithmetic(instance.in_floats()), loss, effort, alpha)
            objective = LargeDeviation(**vars(objective), clustering=fewer)
        found = maximise(objective, effort, as_target(alpha, instance.exact))
        if found.interval.lower > 1e6 and given.quota.is_passed_by_a_sliver(found.group):
            # A thinner sliver would gain more, so the gain is that of the rounding.
            found = replace(found, interval=Interval(found.interval.lower, math.inf))
        before = after = np.empty(0)
        is_bounded = False
        if len(found.group):
            group = objective.with_center(found.group)
            if (spread := merged.spread(group)) is not found.group:
                found = replace(found, group=spread)
            is_bounded = objective.is_bounded(group)
            homes = merged.homes[found.group.agents]
            before = objective.current[homes]
            after = objective.losses_in(group)[group.agents.searchsorted(homes)]
        return Audit(
            instance,
            found.interval,
            subject=given,
            found=found,
            definition=self,
            loss_definition=objective.loss,
            loss_before=instance.all_in_user_units(before),
            loss_after=instance.all_in_user_units(after),
            losses_are_bounds=is_bounded,
        )

    def proof_task(self, subject: Clustering, loss: Loss | None) -> tuple[Objective, Merged] | None:
        if loss is None or not loss.has_proofs:
            return None
        fewer, merged = subject.merged()
        return self.objective(fewer, loss), merged

    def objective(self, clustering: Clustering, loss: str | Loss) -> Deviation:
        """What the search over thresholds maximises."""
        measure, clustering = self._set_up(clustering, loss)
        return self._objective(clustering, measure)

    def _objective(self, clustering: Clustering, measure: Loss) -> Deviation:
        instance, size = clustering.instance, clustering.quota.size
        current = partial(measure.in_clustering, clustering)
        asked = size, current, self.rule_for(instance), instance.number(1)
        return deviation(instance, measure, clustering.candidates, *asked)

    def _set_up(self, clustering: Clustering, loss: str | Loss) -> tuple[Loss, Clustering]:
        """The loss that applies, and the clustering in the arithmetic that it allows."""
        measure = find_loss(loss, clustering.instance, centers=clustering.centers is not None)
        return measure, clustering.in_arithmetic(
            self.arithmetic_for(clustering.instance, [measure])
        )

    def rule_for(self, instance: Instance) -> GainRule:
        """The gain and the stakes in the units of an instance."""
        if self.stakes_are_losses:
            return GainRule(self.gain, np.asarray, self.shared)
        check_countable(instance, f"the axiom {self}")
        stakes = partial(self._stakes, instance) if self.declares("stakes") else None
        return GainRule(partial(self._gain, instance), stakes, self.shared, claimed=True)

    def arithmetic_for(self, instance: Instance, losses: Sequence[Loss]) -> Instance:
        """The instance in floats, unless the axiom and all the losses are exact on it."""
        for definition in (self, *losses):
            definition.check_shortcuts()
        exact = self.exact and all(loss.exact for loss in losses)
        takes_parts = not all(loss.question and loss.question.whole_rows for loss in losses)
        if instance.weighting is not None and instance.divisible and takes_parts:
            instance.weighting.check_resolves(instance.copies[instance.agents].min(), "a weight")
            exact = False  # the best amounts may be irrational
        return instance if exact else instance.in_floats()

    def _gain(self, instance: Instance, before: Numbers, after: Numbers) -> Number:
        found = self.gain(instance.shown(before), instance.shown(after))
        return instance.taken(found, f"the gain of the axiom {self}")

    def _stakes(self, instance: Instance, before: Numbers) -> Numbers:
        stakes = self.stakes(instance.shown(before.repeat(copies := instance.copies)))
        if len(stakes) != instance.population:
            raise InputError(f"the axiom {self} must give one stake for each agent")
        return instance.all_taken(stakes, f"a stake of the axiom {self}")[copies.cumsum() - 1]


def clustering_under(loss: Loss, X: Any, labels: Any, **given: Any) -> Clustering:
    """A clustering with centers exactly if the loss has them."""
    if loss.centered:
        return as_centered_clustering(X, labels, **given)
    refuse_centers(loss, **{name: given.pop(name, None) for name in CENTER_OPTIONS})
    return as_clustering(X, labels, **given)


def find_axiom(given: object) -> Axiom:
    return LABEL_AXIOMS.find(given, Axiom)
