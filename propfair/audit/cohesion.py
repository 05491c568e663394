"""The most cohesive cluster: the group of a given size or more whose largest loss is least."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from typing import Any, Unpack

import numpy as np

from propfair.audit.any_axiom import ProofOptions
from propfair.audit.certificates import cohesion_certificate, write_certificate
from propfair.audit.deviation import Deviation
from propfair.audit.labels.core import Core
from propfair.audit.ratio import Bounded
from propfair.effort import Effort, OutOfTime
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents
from propfair.instances.counts import checked_count
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss
from propfair.reading.column_roles import listing
from propfair.reading.inputs import as_instance
from propfair.report.text import bounds_text, count, number, paragraph, ratio_text
from propfair.solvers.thresholds import maximise


@dataclass(frozen=True, eq=False, repr=False)
class Cohesion(Bounded):
    """The most cohesive cluster found, with proven bounds on the least largest loss.

    Attributes
    ----------
    members, member_ids : list
        The positions and the ids of a group that attains `upper`.
    lower, upper : float
        No group of at least `size` has a largest loss below `lower`.
    value : float
        The least largest loss. It raises Undecided unless the bounds have met.
    fraction : Fraction or None
        The same in exact arithmetic, if it is proven and finite.
    optimal, interrupted : bool
        Whether the bounds have met, and whether Ctrl-C stopped the search.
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

    size: int
    loss: str
    members: list[int]
    confirmed_by: str | None
    claim: tuple[int, Loss, Group]  # the size in copies, the loss, and the members

    @property
    def member_ids(self) -> list[Hashable]:
        """The ids of `members`."""
        return [self.instance.ids[agent] for agent in self.members]

    @property
    def value(self) -> float:
        """The least largest loss. Raises Undecided unless the bounds have met."""
        return self._proven("value")

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        fields = self._json("size", "loss", "members", "member_ids", "confirmed_by")
        return {"n": self.instance.n} | self._bounds_dict("value") | fields

    def certificate(self) -> dict[str, Any]:
        """What `save` writes."""
        return cohesion_certificate(self.instance, *self.claim, self.interval)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a certificate for `propfair verify`."""
        write_certificate(path, self.certificate())

    def describe(self) -> str:
        """The result in sentences, as `propfair cohesive` prints it."""
        group = f"group of {self.size:,} or more agents"
        if self.optimal:
            proof = f"No {group} does better."
        else:
            proof = f"The search stopped early: no {group} is below the interval."
        if self.confirmed_by:
            proof += f" The {self.confirmed_by} engine confirmed the bound."
        members, most = count(len(self.members), "agent"), number(self.upper)
        lines = (
            f"In this group of {members}, no {self.loss} loss is above {most}. {proof}",
            f"Members: {listing(self.member_ids, 200)}",
        )
        headline = f"Most cohesive cluster, {self.loss} loss: value {ratio_text(self.interval)}"
        return "\n".join([headline, *(paragraph(line, "  ") for line in lines)])

    def __repr__(self) -> str:
        value = ratio_text(self.interval)
        return f"Cohesion({len(self.members)} members, largest {self.loss} loss {value})"


@stoppable
def most_cohesive_cluster(
    X: Any,
    size: int,
    *,
    loss: str | Loss = "average",
    metric: Metric | None = None,
    **solving: Unpack[ProofOptions],
) -> Cohesion:
    """The group of at least `size` agents whose largest loss is least.

    Under average and arbitrary losses it may have more than `size` members.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    size : int
        The fewest members.
    loss : str or Loss, default "average"
        "average", "max", or a `Loss` of your own.
    metric, solver, time_limit, workers, cross_check, presolve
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
    return most_cohesive(cohesion_objective(as_instance(X, metric), size, loss), effort)


def cohesion_objective(instance: Instance, size: int, loss: str | Loss) -> Deviation:
    """If everyone now loses 1, a group's core gain is 1 over its largest loss (in units)."""
    core, measure = Core(), find_loss(loss, instance)
    instance = core.arithmetic_for(instance, [measure])
    ones, rule = np.full(instance.n, instance.number(1)), core.rule_for(instance)
    size = checked_count(size, instance.n, "size")
    return Deviation(instance, measure, size, lambda _: ones, rule, instance.number(0))


def most_cohesive(objective: Deviation, effort: Effort) -> Cohesion:
    instance, size, found = objective.instance, objective.size, maximise(objective, effort)
    if len(group := found.group):
        worst = max(objective.losses_in(group).tolist())
    else:  # there was no time to look, or every group has an infinite loss
        group, worst = Group(np.arange(size)), math.inf
        with suppress(OutOfTime):
            brief = Effort.start(time_limit=0.2)
            worst = max(objective.loss.in_group(instance, group, brief).tolist())
    upper = lower = worst if worst == math.inf else worst * instance.unit
    if not found.interval.optimal:
        most = found.interval.upper
        lower = 0.0 if most == math.inf else Fraction(instance.unit) / Fraction(most)
    bounds = Interval(lower if lower < upper else upper, upper)
    shown = size, objective.loss.name, group.agents.tolist(), found.confirmed_by
    return Cohesion(instance, bounds, *shown, claim=(size, objective.loss, group))


def exact_subroutine(
    instance: Instance, size: int, loss: Loss, effort: Effort
) -> Callable[[Agents], Agents]:
    """From the agents who remain to their most cohesive group. Raises Undecided unless proven."""

    def cohesive_group(remaining: Agents) -> Agents:
        if instance.weight(remaining) <= size:
            return remaining
        found = most_cohesive(cohesion_objective(instance.subset(remaining), size, loss), effort)
        if not found.optimal:
            raise Undecided(
                f"the most cohesive cluster of {len(remaining)} agents is only known to have a "
                f"value in {bounds_text(found.interval)}: allow more time, or use "
                "SmallestAgentBall (greedy capture)"
            )
        return remaining[found.members]

    return cohesive_group
