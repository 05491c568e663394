"""The most cohesive cluster: the group of a given size or more whose largest loss is least."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from propfair.audit.deviation import Deviation, GainRule
from propfair.audit.labels.core import Core
from propfair.audit.ratio import Bounded
from propfair.effort import Effort, OutOfTime
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents
from propfair.instances.counts import checked_count
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss
from propfair.reading.column_roles import listing
from propfair.reading.inputs import as_instance
from propfair.report.escaping import json_ready
from propfair.report.text import bounds_text, count, number, paragraph, ratio_text
from propfair.solvers.thresholds import maximise


@dataclass(frozen=True, eq=False, repr=False)
class Cohesion(Bounded):
    """`members` attains `upper`, and no group of at least `size` is below `lower`."""

    size: int
    loss: str
    members: list[int]
    confirmed_by: str | None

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
        names = "size", "loss", "members", "member_ids", "confirmed_by"
        fields = json_ready({name: getattr(self, name) for name in names})
        return {"n": self.instance.n} | self._bounds_dict("value") | fields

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
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    cross_check: bool | str = False,
    presolve: bool = True,
) -> Cohesion:
    """The group of at least `size` agents whose largest loss is least.

    Under average and arbitrary losses it may have more than `size` members.
    """
    effort = Effort.start(solver, time_limit, workers, presolve, cross_check)
    return most_cohesive(cohesion_objective(as_instance(X, metric), size, loss), effort)


def cohesion_objective(instance: Instance, size: int, loss: str | Loss) -> Deviation:
    """If everyone now loses 1, a group's core gain is 1 over its largest loss (in units)."""
    core, measure = Core(), find_loss(loss, instance)
    instance = core.arithmetic_for(instance, [measure])
    ones, rule = np.full(instance.n, instance.number(1)), GainRule(core.gain, np.asarray, False)
    size = checked_count(size, instance.n, "size")
    return Deviation(instance, measure, size, lambda _: ones, rule, instance.number(0))


def most_cohesive(objective: Deviation, effort: Effort) -> Cohesion:
    instance, size, found = objective.instance, objective.size, maximise(objective, effort)
    if len(group := found.group):
        worst = max(objective.losses_in(group).tolist())
    else:  # there was no time to look, or every group has an infinite loss
        group, worst = np.arange(size), math.inf
        with suppress(OutOfTime):
            brief = Effort.start(time_limit=0.2)
            worst = max(objective.loss.in_group(instance, group, brief).tolist())
    upper = lower = worst if worst == math.inf else worst * instance.unit
    if not found.interval.optimal:
        most = found.interval.upper
        lower = 0.0 if most == math.inf else Fraction(instance.unit) / Fraction(most)
    bounds = Interval(lower if lower < upper else upper, upper)
    return Cohesion(instance, bounds, size, objective.loss.name, group.tolist(), found.confirmed_by)


def exact_subroutine(
    instance: Instance, size: int, loss: Loss, effort: Effort
) -> Callable[[Agents], Agents]:
    """From the agents who remain to their most cohesive group. Raises Undecided unless proven."""

    def cohesive_group(remaining: Agents) -> Agents:
        if len(remaining) <= size:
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
