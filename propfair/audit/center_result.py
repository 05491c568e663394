"""What an audit of centers returns."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from propfair.audit.any_axiom import AnyAxiom
from propfair.audit.result import Audit
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.merged_placement import MergedPlacement
from propfair.instances.placement import Placement
from propfair.instances.weights import Copies
from propfair.report.groups import center_titles, site_title
from propfair.report.shortfall import Shortfall
from propfair.report.text import count, number
from propfair.solvers.thresholds import Maximum

_NOBODY: Agents = np.empty(0, dtype=np.intp)


class Witness(NamedTuple):
    """A group, what it is owed, and what it gains. The default is no group."""

    gain: Number
    group: Agents = _NOBODY
    seats: int = 0
    offer: Numbers = _NOBODY  # each member's distance in the deviation
    wanted: Agents = _NOBODY  # the candidates that offer this
    copies: Copies | None = None  # how many it takes of each row in `group`; by default all
    reach: Numbers | None = None  # how far each center is; by default from the nearest member

    @property
    def members(self) -> Group:
        return Group(self.group, self.copies)

    def distances(self, placement: Placement) -> Numbers:
        """How far each center is from the group, as the axiom counts it."""
        own = self.reach
        return placement.center_distances[self.group].min(axis=0) if own is None else own

    def spread(self, merged: MergedPlacement) -> "Witness":
        """The same witness in the user's own rows and candidates."""
        if merged.rows.instance is merged.rows.original:
            return self
        members, order = merged.rows.spread(self.members), self.group.argsort()
        places = order[self.group[order].searchsorted(merged.rows.homes[members.agents])]
        wanted = self.wanted if merged.candidates is None else merged.candidates[self.wanted]
        offer, copies = self.offer[places], members.copies
        return self._replace(group=members.agents, offer=offer, wanted=wanted, copies=copies)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CenterAudit(Audit):
    """An audit of centers. Its witness is owed `seats` centers within `radius`.

    It has all that an `Audit` has. `loss_before` is each member's distance to its nearest center,
    and `loss_after` to its farthest wanted candidate or, without candidates, its farthest fellow
    member.

    Attributes
    ----------
    seats : int
        How many centers the coalition is owed. 0 without one.
    radius : float or None
        The distance within which it is owed them: the largest of `loss_after`.
    served : float or None
        The distance within which it does have that many.
    serving_centers : list of int
        The centers within `radius` of a member: under PRF-II of the best served member, and under
        PRF-III of all members. `served` counts centers in the same way.
    wanted_candidates : list of int
        The candidates that the coalition would rather have. A weighted row may come several times.
    center_names, wanted_names : list
        What reports call each center, and each of `wanted_candidates`.
    discrete : bool
        Whether the audit was over a set of candidates.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_prf([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.seats, audit.radius, audit.served
    (1, 3.0, 9.0)
    """

    subject: Placement
    seats: int
    radius: float | None
    served: float | None
    serving_centers: list[int]
    wanted_candidates: list[int]
    witness: Witness  # the same in the units of the instance

    @classmethod
    def of(
        cls, axiom: AnyAxiom, placement: Placement, best: Maximum, found: Witness
    ) -> "CenterAudit":
        """The result of a search, with its witness put in the units of the data."""
        instance = placement.instance

        shown = partial(_in_user_units, instance)
        before, after, radius, served, serving = [], shown(found.offer), None, None, []
        if found.seats:
            before = shown(placement.center_distances[found.group].min(axis=1))
            nearest = found.distances(placement)
            radius, serving = max(after), np.flatnonzero(nearest <= found.offer.max()).tolist()
            served = [*shown(np.sort(nearest)), *[math.inf] * placement.k][found.seats - 1]
        return cls(
            instance,
            best.interval,
            subject=placement,
            found=replace(best, group=found.members),
            definition=axiom,
            loss_definition=None,
            loss_before=before,
            loss_after=after,
            seats=found.seats,
            radius=radius,
            served=served,
            serving_centers=serving,
            wanted_candidates=found.wanted.tolist(),
            witness=found,
        )

    @property
    def discrete(self) -> bool:
        """Whether the audit was over a set of candidates."""
        return self.subject.candidates is not None

    @property
    def title(self) -> str:
        """The heading of this audit in reports."""
        return super().title + " (discrete)" * (self.discrete and self.definition.marks_discrete)

    @cached_property
    def center_names(self) -> list[Hashable]:
        """Each center's name, or that of the candidate or agent in its place, or its position."""
        subject = self.subject
        return [*subject.center_names] or center_titles(subject.centers, subject.candidates)

    @property
    def wanted_names(self) -> list[str]:
        """What reports call each of `wanted_candidates`."""
        offered = self.subject.candidates
        return [site_title(offered, site) for site in self.wanted_candidates] if offered else []

    @cached_property
    def _shown_names(self) -> Sequence[Hashable]:
        return self.center_names

    @property
    def _wanted(self) -> list[int]:
        return [*dict.fromkeys(self.wanted_candidates)]

    def _shortfall(self) -> Shortfall | None:
        if self.radius is None or not (measured_from := self.definition.measured_from):
            return None
        found, near_all = self.witness, None
        distances = found.distances(self.subject)
        if found.reach is not None:  # the members to whom no center is farther than that
            within = self.subject.center_distances[found.group] <= distances
            near_all = found.group[within.all(axis=1)]
        order = distances.argsort(kind="stable")
        ranked = order.tolist(), _in_user_units(self.instance, distances[order])
        owed = self.seats, self.radius, len(self.serving_centers)
        return Shortfall(*owed, *ranked, self.center_names, measured_from, near_all)

    def words(self) -> dict[str, object]:
        reach = f"It takes distance {number(self.served or 0)}{self._unit} to reach what is owed."
        too_few = "There are too few centers at any distance."
        return super().words() | {
            "seats": count(self.seats, "center"),
            "radius": number(self.radius or 0) + self._unit,
            "serving": len(self.serving_centers),
            "reach": too_few if self.served == math.inf else reach,
        }

    def to_dict(self) -> dict[str, Any]:
        names = "discrete", "seats", "radius", "served", "serving_centers", "wanted_candidates"
        return super().to_dict() | self._json(*names, "center_names", "wanted_names")


def _in_user_units(instance: Instance, entries: Numbers) -> list[float]:
    if entries.dtype == np.float64 and (not instance.exact or instance.unit == 1):
        return instance.all_in_user_units(entries)
    return [instance.in_user_units(instance.number(entry)) for entry in entries.tolist()]
