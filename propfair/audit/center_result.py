"""What an audit of centers returns."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from propfair.audit.result import Audit
from propfair.solvers.thresholds import Interval
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.reading.centers import Outcome
from propfair.report.escaping import json_ready


def _nobody() -> Agents:
    return np.empty(0, dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Witness:
    """A group, what it is owed, and what it gains. The default is no group."""

    gain: Number
    group: Agents = field(default_factory=_nobody)
    seats: int = 0
    offer: Numbers = field(default_factory=_nobody)  # each member's distance in the deviation
    wanted: Agents = field(default_factory=_nobody)  # the candidates that offer this


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CenterAudit(Audit):
    """An audit of centers. Its witness is owed `seats` centers within `radius` of a member.

    `loss_before` is each member's distance to its nearest center, and `loss_after` to its farthest
    wanted candidate or, without candidates, its farthest fellow member.
    """

    outcome: Outcome
    seats: int  # 0 without a witness
    radius: float | None  # the largest of `loss_after`
    served: float | None  # the distance within which the group does have `seats` centers
    serving_centers: list[int]  # those within `radius` of a member
    wanted_candidates: list[int]

    @classmethod
    def of(cls, axiom: str, outcome: Outcome, interval: Interval, found: Witness) -> "CenterAudit":
        instance = outcome.instance

        def shown(entries: Numbers) -> list[float]:
            return [instance.in_user_units(instance.number(entry)) for entry in entries.tolist()]

        before, after, radius, served, serving = [], shown(found.offer), None, None, []
        if found.seats:
            before = shown(outcome.center_distances[found.group].min(axis=1))
            nearest = outcome.center_distances[found.group].min(axis=0)
            radius, serving = max(after), np.flatnonzero(nearest <= found.offer.max()).tolist()
            served = [*shown(np.sort(nearest)), *[math.inf] * outcome.k][found.seats - 1]
        return cls(
            instance,
            interval,
            axiom=axiom,
            loss=None,
            k=outcome.k,
            k_inferred=outcome.k_inferred,
            loss_before=before,
            loss_after=after,
            outcome=outcome,
            seats=found.seats,
            radius=radius,
            served=served,
            serving_centers=serving,
            wanted_candidates=found.wanted.tolist(),
        )

    @property
    def discrete(self) -> bool:
        """Whether the audit was over a set of candidates."""
        return self.outcome.candidates is not None

    @property
    def labels(self) -> Agents:
        return self.outcome.labels

    @property
    def names(self) -> Sequence[Hashable]:
        return range(len(self.outcome.centers))

    @property
    def center_points(self) -> Numbers | None:
        return self.outcome.centers.coordinates

    def to_dict(self) -> dict[str, Any]:
        names = "discrete", "seats", "radius", "served", "serving_centers", "wanted_candidates"
        return super().to_dict() | json_ready({name: getattr(self, name) for name in names})

    def certificate(self) -> dict[str, Any]:
        from propfair.audit.certificates import centers_certificate

        lower, upper = self.interval.lower, self.interval.upper
        return centers_certificate(
            self.outcome, axiom=self.axiom, coalition=self.coalition, lower=lower, upper=upper
        )
