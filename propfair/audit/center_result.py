"""What an audit of centers returns."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.result import Audit
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.placement import Placement
from propfair.report.escaping import json_ready
from propfair.report.text import count, number
from propfair.solvers.thresholds import Maximum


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

    subject: Placement
    seats: int  # 0 without a witness
    radius: float | None  # the largest of `loss_after`
    served: float | None  # the distance within which the group does have `seats` centers
    serving_centers: list[int]  # those within `radius` of a member
    wanted_candidates: list[int]

    @classmethod
    def of(
        cls, axiom: AnyAxiom, placement: Placement, best: Maximum, found: Witness
    ) -> "CenterAudit":
        instance = placement.instance

        def shown(entries: Numbers) -> list[float]:
            return [instance.in_user_units(instance.number(entry)) for entry in entries.tolist()]

        before, after, radius, served, serving = [], shown(found.offer), None, None, []
        if found.seats:
            before = shown(placement.center_distances[found.group].min(axis=1))
            nearest = placement.center_distances[found.group].min(axis=0)
            radius, serving = max(after), np.flatnonzero(nearest <= found.offer.max()).tolist()
            served = [*shown(np.sort(nearest)), *[math.inf] * placement.k][found.seats - 1]
        return cls(
            instance,
            best.interval,
            subject=placement,
            found=best,
            definition=axiom,
            loss_definition=None,
            loss_before=before,
            loss_after=after,
            seats=found.seats,
            radius=radius,
            served=served,
            serving_centers=serving,
            wanted_candidates=found.wanted.tolist(),
        )

    @property
    def discrete(self) -> bool:
        """Whether the audit was over a set of candidates."""
        return self.subject.candidates is not None

    @property
    def title(self) -> str:
        return super().title + " (discrete)" * (self.discrete and self.axiom == "prf")

    def words(self) -> dict[str, object]:
        reach = f"It takes distance {number(self.served or 0)} to reach what is owed."
        return super().words() | {
            "seats": count(self.seats, "center"),
            "radius": number(self.radius or 0),
            "serving": len(self.serving_centers),
            "reach": "There are too few centers at any distance."
            if self.served == math.inf
            else reach,
        }

    def to_dict(self) -> dict[str, Any]:
        names = "discrete", "seats", "radius", "served", "serving_centers", "wanted_candidates"
        return super().to_dict() | json_ready({name: getattr(self, name) for name in names})
