"""What a violated group says about all plans.

A claim comes from the audit of one plan, but it is a fact about the agents and the candidates. So
it gives a valid cut at every level.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from propfair.algorithms.optimise.centers.cuts import Cut
from propfair.algorithms.optimise.centers.level import Level
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.audit.center_result import Witness
from propfair.instances.arithmetic import OUTWARD, Agents, Number, Numbers, float_above
from propfair.instances.seats import marked_weight

_RIVALS = 4  # candidates for which one failed PF audit makes claims
_FULL_CREDIT = 1024  # of a cut about a sum, whose shares are rounded up


class Claim(Protocol):
    def cut(self, siting: Siting, level: Level) -> Cut | None: ...


@dataclass(frozen=True, eq=False)
class Failed:
    """Under any axiom: a plan whose ratio is at least `ratio` must give way to another."""

    plan: Plan
    ratio: Number

    def cut(self, siting: Siting, level: Level) -> Cut | None:
        return None if level.allows(self.ratio) else Cut.of(~siting.slots.marks(self.plan), 1)


@dataclass(frozen=True, eq=False)
class Seats:
    """The sites that are near some member must hold `seats` centers."""

    members: Agents
    radii: Numbers  # near is within the level times this: one for all members, or one for each
    seats: int

    def near(self, siting: Siting, level: Level) -> Marks:
        """A row per site and a column per member."""
        return level.near(siting.distances[:, self.members], self.radii)

    def sites(self, siting: Siting, level: Level) -> Marks:
        return np.asarray(self.near(siting, level).any(axis=1))

    def cut(self, siting: Siting, level: Level) -> Cut | None:
        slots = siting.slots
        useful = slots.rank < self.seats
        return Cut.of(self.sites(siting, level)[..., slots.site] & useful, self.seats)

    def trimmed(self, siting: Siting, level: Level) -> "Seats":
        """A part that is still owed its seats, and is near fewer sites. This is for the axioms
        under which any such part has the same claim.
        """
        near, copies = self.near(siting, level), siting.instance.copies[self.members]
        spare = copies.sum() - siting.quota.size_for(self.seats)
        near, staying = near[near.any(axis=1)], np.ones(len(copies), dtype=bool)
        held = near @ copies
        while len(touched := np.flatnonzero((held > 0) & (held <= spare))):
            site = touched[held[touched].argmin()]
            leaving, spare = near[site] & staying, spare - held[site]
            held, staying = held - near[:, leaving] @ copies[leaving], staying & ~leaving
        radii = self.radii if len(self.radii) == 1 else self.radii[staying]
        return replace(self, members=self.members[staying], radii=radii)


class SeatsNearAll(Seats):
    """PRF-III: only a site that is near every member counts."""

    def sites(self, siting: Siting, level: Level) -> Marks:
        return np.asarray(self.near(siting, level).all(axis=1))


class SeatsNearOne(Seats):
    """PRF-II: a row for each member, unless another is near all that it is near."""

    def sites(self, siting: Siting, level: Level) -> Marks:
        rows = self.near(siting, level).T
        if self.seats == 1:
            return np.asarray(rows.any(axis=0))
        widest = []
        while len(rows):
            widest.append(rows[rows.sum(axis=1).argmax()])
            rows = rows[(rows & ~widest[-1]).any(axis=1)]
        return np.array(widest)


class SeatsAtAnyLevel(Seats):
    """UP, whose ratio is 1 or infinite."""

    def near(self, siting: Siting, level: Level) -> Marks:
        return super().near(siting, level if level.allows(math.inf) else _fair(siting))


@dataclass(frozen=True, eq=False)
class SeatsUnlessChosen(Seats):
    """mPJR+: the claim lapses once the site that it is around has no candidate left."""

    site: int

    def cut(self, siting: Siting, level: Level) -> Cut | None:
        cut, slots = super().cut(siting, level), siting.slots
        assert cut is not None
        cut.rows[:, slots.first[self.site] + slots.room[self.site] - 1] = self.seats
        return cut


@dataclass(frozen=True, eq=False)
class Total:
    """The transferable core: the members' total distance must fall from that of `losses`.

    Sites together save no more than the sum of what each saves alone.
    """

    witness: Witness
    losses: Numbers

    def cut(self, siting: Siting, level: Level) -> Cut | None:
        if level.allows(self.witness.gain):
            return None
        distances = siting.distances[:, self.witness.group]
        copies = self.witness.members.copies_in(siting.instance).astype(np.float64)
        before, offered = (siting.rough(x) @ copies for x in (self.losses, self.witness.offer))
        allowed = float(offered) and float_above(level.limit) * float(offered)
        credits = np.where((distances < self.losses).any(axis=1), _FULL_CREDIT, 0)
        if (needed := before / OUTWARD - allowed * OUTWARD) > 0:
            saved = siting.rough(np.maximum(self.losses - distances, 0)) @ copies
            shares = np.minimum(saved * OUTWARD, needed) / needed
            credits = np.minimum(credits, np.floor(shares * _FULL_CREDIT) + 1)
        return Cut.of(credits[siting.slots.site] * (siting.slots.rank == 0), _FULL_CREDIT)


def _fair(siting: Siting) -> Level:
    return Level(siting.instance.number(1))


def _as_found(witness: Witness) -> tuple[Agents, Numbers, int]:
    return witness.group, witness.offer.max(keepdims=True), witness.seats


def _wanted_sites(siting: Siting, witness: Witness) -> Agents:
    return siting.slots.site_of_candidate[witness.wanted]


def _pf(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    """Any quota of those who would move to a site have a claim. The most wanted sites are taken."""
    moving = ~level.near(siting.losses(plan), siting.distances) & (siting.instance.copies > 0)
    weights = marked_weight(siting.instance, moving)
    for site in np.argsort(-weights, kind="stable")[:_RIVALS]:
        if weights[site] >= siting.quota.size:
            members = np.flatnonzero(moving[site])
            yield Seats(members, siting.distances[site, members], 1).trimmed(siting, level)


def _widened(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Agents:
    """The group, and all who are as near to what it wants and near no further center."""
    members, radius, _ = _as_found(witness)
    near = level.near(siting.distances[siting.slots.site[list(plan)]], radius)
    inside = (siting.distances[_wanted_sites(siting, witness)] <= radius).all(axis=0)
    avoided = near[~near[:, members].any(axis=1)].any(axis=0)
    return np.flatnonzero(inside & ~avoided & (siting.instance.copies > 0))


def _prf(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    claim = Seats(*_as_found(witness))
    if not siting.discrete:
        yield claim.trimmed(siting, level)
        return
    claim = replace(claim, members=_widened(siting, plan, witness, level))
    while True:  # fewer members may share their candidates within less
        claim = claim.trimmed(siting, level)
        spans = siting.distances[:, claim.members].max(axis=1)[siting.slots.site]
        if (radius := np.sort(spans)[claim.seats - 1, None]) >= claim.radii:
            yield claim
            return
        claim = replace(claim, radii=radius)


def _prf_ii(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    yield SeatsNearOne(*_as_found(witness)).trimmed(siting, level)


def _prf_iii(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    _, radius, seats = _as_found(witness)
    inside = (siting.distances[_wanted_sites(siting, witness)] <= radius).all(axis=0)
    yield SeatsNearAll(np.flatnonzero(inside & (siting.instance.copies > 0)), radius, seats)


def _dc_mpjr_plus(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    yield SeatsUnlessChosen(*_as_found(witness), _wanted_sites(siting, witness).item())


def _mpjr_plus(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    _, radius, seats = _as_found(witness)
    members, site = _widened(siting, plan, witness, level), _wanted_sites(siting, witness).item()
    yield SeatsUnlessChosen(members, radius, seats, site).trimmed(siting, level)


def _up(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    yield SeatsAtAnyLevel(*_as_found(witness))


def _individual(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    yield Seats(*_as_found(witness))


def _transferable(siting: Siting, plan: Plan, witness: Witness, level: Level) -> Iterator[Claim]:
    yield Total(witness, siting.losses(plan)[witness.group])


_CLAIMS: dict[str, Callable[[Siting, Plan, Witness, Level], Iterator[Claim]]] = {
    "pf": _pf,
    "prf": _prf,
    "prf-ii": _prf_ii,
    "prf-iii": _prf_iii,
    "mpjr+": _mpjr_plus,
    "dc-mpjr+": _dc_mpjr_plus,
    "up": _up,
    "individual-fairness": _individual,
    "transferable-core": _transferable,
}


def claims_against(siting: Siting, plan: Plan, witness: Witness, level: Level) -> list[Claim]:
    """From the witness that a plan misses the level. An axiom that is not known here gives none."""
    if not siting.is_under(*_CLAIMS):
        return []
    return list(_CLAIMS[siting.axiom.name](siting, plan, witness, level))
