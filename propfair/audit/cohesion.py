"""The most cohesive cluster: the group of a given size or more whose largest loss is least."""

import math
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from propfair.audit.labels.core import CoreObjective
from propfair.solvers.thresholds import Interval, maximise
from propfair.effort import Effort, OutOfTime
from propfair.errors import Undecided
from propfair.instances.arithmetic import Number, Numbers, float_above, float_below, nearest_float
from propfair.reading.inputs import as_instance, checked_count
from propfair.instances.instance import Instance
from propfair.models.loss import group_losses
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable


class CohesionObjective(CoreObjective):
    """If everyone now loses 1, a group's core gain is 1 over its largest loss (in units)."""

    axiom = "cohesion"

    def __init__(self, instance: Instance, size: int, loss: str) -> None:
        super().__init__(instance, instance.everyone, size, loss)
        self.floor = instance.number(0)

    def losses_now(self, effort: Effort) -> Numbers:
        return np.full(self.instance.n, self.instance.number(1))


@dataclass(frozen=True, eq=False, repr=False)
class Cohesion:
    """`members` attains `upper`, and no group of at least `size` is below `lower`."""

    instance: Instance
    interval: Interval
    size: int
    loss: str
    members: list[int]
    attained: Number  # in the user's units
    interrupted: bool = False

    @property
    def member_ids(self) -> list[Hashable]:
        return [self.instance.ids[agent] for agent in self.members]

    @property
    def optimal(self) -> bool:
        return self.interval.optimal

    @property
    def upper(self) -> float:
        return float_above(self.attained)

    @property
    def lower(self) -> float:
        if self.optimal or self.interval.upper == math.inf:
            return float_below(self.attained) if self.optimal else 0.0
        return float_below(Fraction(self.instance.unit) / Fraction(self.interval.upper))

    @property
    def value(self) -> float:
        if not self.optimal:
            raise Undecided(f"the value is only known to lie in [{self.lower}, {self.upper}]")
        return nearest_float(self.attained)

    @property
    def fraction(self) -> Fraction | None:
        """The value, if it is proven, finite and in exact arithmetic."""
        return self.attained if self.optimal and isinstance(self.attained, Fraction) else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "n": self.instance.n,
            "size": self.size,
            "loss": self.loss,
            "value": self.value if self.optimal else None,
            "fraction": None if self.fraction is None else str(self.fraction),
            "lower": self.lower,
            "upper": self.upper,
            "optimal": self.optimal,
            "members": self.members,
            "member_ids": self.member_ids,
        }

    def __repr__(self) -> str:
        value = f"{self.value:.6g}" if self.optimal else f"in [{self.lower:.6g}, {self.upper:.6g}]"
        return f"Cohesion({len(self.members)} members, largest {self.loss} loss {value})"


@stoppable
def most_cohesive_cluster(
    X: Any,
    size: int,
    *,
    loss: str = "average",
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
    instance = as_instance(X, metric)
    return most_cohesive(instance, checked_count(size, instance.n, "size"), loss, effort)


def most_cohesive(instance: Instance, size: int, loss: str, effort: Effort) -> Cohesion:
    objective = CohesionObjective(instance, size, loss)
    interval = maximise(objective, effort)
    if len(group := interval.group):
        worst = max(objective.losses_in(group).tolist())
    else:  # there was no time to look, or every group has an infinite loss
        group, worst = np.arange(size), math.inf
        with suppress(OutOfTime):
            brief = Effort.start(time_limit=0.2)
            worst = max(group_losses(instance, group, objective.loss, brief).tolist())
    attained = worst if worst == math.inf else worst * instance.unit
    return Cohesion(instance, interval, size, objective.loss, group.tolist(), attained)
