"""The most cohesive cluster: the group of a given size or more whose largest loss is least."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from os import PathLike
from typing import Any, Unpack

import numpy as np

from propfair.audit.any_axiom import ProofOptions
from propfair.audit.centered_deviation import deviation
from propfair.audit.certificates import cohesion_certificate, write_certificate
from propfair.audit.deviation import Deviation
from propfair.audit.labels.core import Core
from propfair.audit.proofs import proven
from propfair.audit.ratio import Bounded
from propfair.effort import Effort, OutOfTime
from propfair.errors import InputError, Undecided
from propfair.instances.arithmetic import Agents, Number, beyond, float_below, gain
from propfair.instances.counts import checked_count
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.merged import Merged
from propfair.instances.metrics import Metric
from propfair.instances.sites import Sites
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss, refuse_centers
from propfair.reading.centered_clustering import as_center_choices
from propfair.reading.column_roles import listing
from propfair.reading.inputs import as_instance
from propfair.report.groups import whereabouts
from propfair.report.text import bounds_text, count, number, paragraph, ratio_text
from propfair.solvers.thresholds import maximise


@dataclass(frozen=True, eq=False, repr=False)
class Cohesion(Bounded):
    """The most cohesive cluster found, with proven bounds on the least largest loss.

    Attributes
    ----------
    members, member_ids, member_weights : list
        The positions and the ids of a group that attains `upper`, and how much of each it takes.
    lower, upper : float
        No group of at least `size` has a largest loss below `lower`.
    value : float
        The least largest loss. It raises Undecided unless the bounds have met.
    fraction : Fraction or None
        The same in exact arithmetic, if it is proven and finite.
    optimal, interrupted : bool
        Whether the bounds have met, and whether Ctrl-C stopped the search.
    center : int or None
        Under a loss with centers, the candidate that it picks: by default an agent's position.
    size, loss
        What was asked for.
    confirmed_by : str or None
        The engine that `cross_check` used.

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.most_cohesive_cluster([0, 1, 10, 13], 2)
    >>> found.optimal, found.fraction
    (True, Fraction(1, 2))
    """

    size: float
    loss_definition: Loss
    group: Group
    confirmed_by: str | None
    candidates: Sites | None = None

    @property
    def loss(self) -> str:
        """The name of the loss."""
        return self.loss_definition.name

    @property
    def members(self) -> list[int]:
        """The positions of the group."""
        return self.group.agents.tolist()

    @property
    def member_weights(self) -> list[float]:
        """How much of each row in `members` takes part: 1 without weights."""
        return self.group.weights_in(self.instance)

    @property
    def member_ids(self) -> list[Hashable]:
        """The ids of `members`."""
        return self.instance.ids_of(self.group.agents)

    @property
    def center(self) -> int | None:
        """The position of the group's center among the candidates, if the loss has centers."""
        return self.group.center

    @property
    def value(self) -> float:
        """The least largest loss. Raises Undecided unless the bounds have met."""
        return self._proven("value")

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        fields = self._json("size", "loss", "members", "member_ids", "confirmed_by")
        fields |= self._json("member_weights") if self.instance.weighting else {}
        fields |= self._json("center") if self.candidates else {}
        return {"n": self.instance.n} | self._bounds_dict("value") | fields

    @stoppable
    def certificate(self, time_limit: float | None = 60) -> dict[str, Any]:
        """What `save` writes."""
        effort, (lower, upper) = Effort.start(time_limit=time_limit), self.interval
        instance, loss, steps = self.instance, self.loss_definition, list[str]()
        size, unit = size_in_copies(instance, self.size), instance.unit
        if loss.has_proofs and lower > 0:
            task, most = _merged_objective(instance, size, loss, self.candidates), gain(unit, lower)
            bound, steps = proven(*task, most, effort, lambda x: _at_least(gain(unit, x)))
            lower = lower if bound == most else gain(unit, bound)
        return cohesion_certificate(
            instance, self.size, loss, self.group, Interval(lower, upper), steps, self.candidates
        )

    def save(self, path: str | PathLike[str], time_limit: float | None = 60) -> None:
        """Write a certificate for `propfair verify`, with a proof of the lower bound.

        If the proof takes over `time_limit` seconds, the file claims less, with a `ProofWarning`.
        """
        write_certificate(path, self.certificate(time_limit))

    def describe(self) -> str:
        """The result in sentences, as `propfair cohesive` prints it."""
        group = f"group of {self.size:,} or more agents"
        if weighted := self.instance.weighting is not None:
            group = f"group that weighs {number(self.size)} or more"
        if self.optimal:
            proof = f"No {group} does better."
        else:
            proof = f"The search stopped early: no {group} is below the interval."
        if self.candidates and self.center is not None:
            proof = f"Its center is {whereabouts(self.candidates, [self.center])}. {proof}"
        if self.confirmed_by:
            proof += f" The {self.confirmed_by} engine confirmed the bound."
        members, most = count(len(self.members), "row" if weighted else "agent"), number(self.upper)
        lines = (
            f"In this group of {members}, no {self.loss} loss is above {most}. {proof}",
            f"Members: {listing(self.member_ids, 200)}",
        )
        headline = f"Most cohesive cluster, {self.loss} loss: value {ratio_text(self.interval)}"
        return "\n".join([headline, *(paragraph(line, "  ") for line in lines)])

    def __repr__(self) -> str:
        value = ratio_text(self.interval)
        return f"Cohesion({len(self.members)} members, largest {self.loss} loss {value})"


def _at_least(value: Number) -> str:
    return f"a value of at least {number(float_below(value))}"


@stoppable
def most_cohesive_cluster(
    X: Any,
    size: float,
    *,
    loss: str | Loss = "average",
    candidates: Any = None,
    metric: Metric | None = None,
    weights: Any = None,
    **solving: Unpack[ProofOptions],
) -> Cohesion:
    """The group of at least `size` agents whose largest loss is least.

    Under average and arbitrary losses it may have more than `size` members.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    size : int or float
        The fewest members, or their least weight.
    loss : str or Loss, default "average"
        A name or a `Loss`, as for `audit_core`.
    candidates : array-like, optional
        Under a `SemiCentroid` loss, where the group's center may stand. By default at any agent.
    metric, weights, solver, time_limit, workers, scheduler, cross_check, presolve
        As for `audit_core`.

    Returns
    -------
    Cohesion
        The group, and proven bounds on the least largest loss.

    Examples
    --------
    >>> import propfair as pf
    >>> found = pf.most_cohesive_cluster([0, 1, 10, 13], 2, loss="max")
    >>> found.members, found.value
    ([0, 1], 1.0)
    """
    effort = Effort.for_proof(**solving)
    instance, sites = agents_under(loss, X, candidates, metric, weights)
    found = most_cohesive(instance, size_in_copies(instance, size), loss, effort, sites)
    return replace(found, size=size)


def agents_under(
    loss: str | Loss,
    X: Any,
    candidates: Any = None,
    metric: Metric | None = None,
    weights: Any = None,
) -> tuple[Instance, Sites | None]:
    """The agents, with candidates exactly if the loss has centers."""
    if (measure := find_loss(loss, centers=True)).centered:
        sites = as_center_choices(X, candidates, metric, weights)
        return sites.instance, sites
    refuse_centers(measure, candidates=candidates)
    return as_instance(X, metric, weights=weights), None


def size_in_copies(instance: Instance, size: Any) -> int:
    if instance.weighting is None or not instance.divisible:
        return checked_count(size, instance.population, "size")
    total, weighting = instance.in_user_weights(instance.population), instance.weighting
    if not (isinstance(size, Real) and 0 < size <= beyond(total)):  # type: ignore[operator]
        raise InputError(
            f"size must be above 0 and at most the total weight {total:g}, not {size!r}"
        )
    copies = math.ceil(Fraction(float(size)) / weighting.grain) - weighting.slack
    weighting.check_resolves(copies // weighting.slack, "the size")
    return min(copies, instance.population)


def cohesion_objective(
    instance: Instance, size: int, loss: str | Loss, candidates: Sites | None = None
) -> Deviation:
    """If everyone now loses 1, a group's core gain is 1 over its largest loss (in units)."""
    core, measure = Core(), find_loss(loss, instance, centers=candidates is not None)
    instance = core.arithmetic_for(instance, [measure])
    ones, rule = np.full(instance.n, instance.number(1)), core.rule_for(instance)
    return deviation(instance, measure, candidates, size, lambda _: ones, rule, instance.number(0))


def _merged_objective(
    instance: Instance, size: int, loss: Loss, candidates: Sites | None
) -> tuple[Deviation, Merged]:
    merged = Merged.among(instance, candidates)
    sites = candidates and merged.moved(candidates)
    return cohesion_objective(merged.instance, size, loss, sites), merged


def most_cohesive(
    instance: Instance, size: int, loss: str | Loss, effort: Effort, candidates: Sites | None = None
) -> Cohesion:
    """`size` is in copies."""
    measure = find_loss(loss, instance, centers=candidates is not None)
    instance = Core().arithmetic_for(instance, [measure])
    objective, merged = _merged_objective(instance, size, measure, candidates)
    found = maximise(objective, effort)
    if len(group := found.group):
        group, worst = objective.with_center(group), max(objective.losses_in(group).tolist())
    else:  # there was no time to look, or every group has an infinite loss
        group, worst = objective.some_group(), math.inf
        with suppress(OutOfTime):
            worst = max(objective.measured(group, Effort.start(time_limit=0.2)).tolist())
    upper = lower = worst if worst == math.inf else worst * instance.unit
    if not found.interval.optimal:
        most = found.interval.upper
        lower = 0.0 if most == math.inf else Fraction(instance.unit) / Fraction(most)
    bounds = Interval(lower if lower < upper else upper, upper)
    asked = instance.in_user_weights(size), measure
    return Cohesion(instance, bounds, *asked, merged.spread(group), found.confirmed_by, candidates)


def exact_subroutine(
    instance: Instance, size: int, loss: Loss, effort: Effort, candidates: Sites | None = None
) -> Callable[[Agents], Group]:
    """From the agents who remain to their most cohesive group. Raises Undecided unless proven."""

    def cohesive_group(remaining: Agents) -> Group:
        if (weight := instance.weight(remaining)) <= size and candidates is None:
            return Group(remaining)
        rest = instance.subset(remaining)
        sites = candidates and candidates.seen_by(rest, remaining)
        found = most_cohesive(rest, min(size, weight), loss, effort, sites)
        if not found.optimal:
            raise Undecided(
                f"the most cohesive cluster of {len(remaining)} agents is only known to have a "
                f"value in {bounds_text(found.interval)}: allow more time, or use "
                "SmallestAgentBall (greedy capture)"
            )
        return replace(found.group, agents=remaining[found.group.agents])

    return cohesive_group
