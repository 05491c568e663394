"""Unanimous proportionality: ℓ·τ agents at one location get their ℓ nearest possible centers."""

import math
from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond, gain
from propfair.instances.equal_rows import first_equal_dense
from propfair.instances.seats import entry_gain, padded
from propfair.instances.sites import Sites, first_equal, given_kinds

_BY_COORDINATES = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski")


def audit_up(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """Ratio 1 if unanimous proportionality (UP) holds, else ∞.

    ℓ·⌈n/k⌉ agents who share a location are owed ℓ centers there or, with candidates, ℓ centers no
    farther than their ℓ-th nearest candidate.

    Parameters
    ----------
    X, centers, center_indices, k, metric, weights, quota
        The agents, their centers and what earns a seat, as for `audit_prf`.
    candidates : array-like or str, optional
        Where a center could stand, as for `audit_prf`. Each center must be one of them.
    alpha, time_limit
        When to stop, as for `audit_core`.
    cross_check : bool, default False
        Have the bound recounted by a second method.
    solver, workers, scheduler, presolve
        Accepted as by `audit_core`. This check takes polynomial time, and needs no engine.

    Returns
    -------
    CenterAudit
        Proven bounds on the ratio, which is 1 if the axiom holds, and the group that attains the
        lower.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_up([0, 0, 10, 13], center_indices=[2, 3])
    >>> audit.ratio, audit.coalition
    (inf, [0, 1])
    """
    return AXIOM.audit(X, centers, **options)


class UnanimousProportionality(ScannedAxiom):
    name, title = "up", "UP"
    centers_are_candidates = True
    full_name = "unanimous proportionality"
    asks = (
        "agents at one and the same location have their share of the centers there, or as near "
        "as the sites allow"
    )
    measured_from = "nearest member"
    satisfied = "Agents who share a location have the centers that their number entitles them to."
    violated = (
        "{group} share a location and are owed {seats} there, or at their nearest candidates, "
        "but have {serving}."
    )

    def sites(self) -> tuple[Sites, Agents]:
        placement, agents = self.placement, self.placement.agents
        # Under other measures, such as Jaccard's, different coordinates can be one location.
        plain = agents.space is None or agents.space.metric in _BY_COORDINATES
        locations = placement.instance.locations if plain else self._alike_in_crowds()
        if (kinds := given_kinds(placement.centers, placement.candidates)) is not None:
            locations = first_equal(np.column_stack([locations, kinds]))
        self.locations, crowds = locations, np.bincount(locations, placement.instance.copies)
        return agents, np.flatnonzero(crowds >= placement.quota.size)

    def _alike_in_crowds(self) -> Agents:
        """`_alike_to_agents` for those who may weigh a quota, which a few distances rule out."""
        instance, agents = self.placement.instance, self.placement.agents
        locations = instance.locations
        probes = agents.block(instance.everyone[:: instance.n // 8 + 1], instance.everyone)
        kinds = first_equal_dense(probes.T)
        crowded = np.bincount(kinds, instance.copies)[kinds] >= self.placement.quota.size
        alike = instance.everyone.copy()
        if len(leaders := np.unique(locations[crowded])):
            alike[leaders] = leaders[self._alike_to_agents(leaders)]
        return alike[locations]

    def _alike_to_agents(self, some: Agents) -> Agents:
        """For each of these, the first of them with the same distances to and from all agents."""
        instance = self.placement.instance
        kinds = Sites.at_agents(instance, "to").take(some).same_distances(self.effort)
        if not instance.directed:
            return kinds
        back = Sites.at_agents(instance, "from").take(some).same_distances(self.effort)
        return first_equal(np.column_stack([kinds, back]))

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        placement, number = self.placement, self.placement.instance.number
        group = np.flatnonzero(self.locations == site)
        most = placement.quota.whole_quotas(placement.instance.weight(group))
        owed, wanted = np.zeros(most, dtype=distances.dtype), group[:0]
        if (candidates := placement.candidates) is not None:
            offered = candidates.block(candidates.every, group[:1])[:, 0]
            wanted = candidates.first_choices(np.argsort(offered, kind="stable"), most)
            owed = offered[wanted]
        served = np.sort(placement.center_distances[site])
        tie = beyond(number(1))
        for place, radius in enumerate(owed.tolist()):
            if place >= len(served) or gain(number(served[place]), number(radius)) > tie:
                offer = np.full(len(group), radius, dtype=owed.dtype)
                return Witness(math.inf, group, place + 1, offer, np.sort(wanted[: place + 1]))
        return None

    def exceeds(self, alpha: Number) -> bool:
        """This groups the agents by their distances to all agents and sites."""
        placement, tie = self.placement, beyond(beyond(self.placement.instance.number(1)))
        served = padded(placement.center_distances, placement.k)
        offered, supply = np.zeros_like(served), np.ones(placement.k, np.int64)
        if (candidates := placement.candidates) is not None:
            offered, supply = candidates.table(self.effort), candidates.supply_up_to(placement.k)
        among_agents = self._alike_to_agents(placement.instance.everyone)
        alike = first_equal(np.column_stack([among_agents, placement.center_distances, offered]))
        crowds = np.bincount(alike, placement.instance.copies)
        for agent in np.flatnonzero(crowds >= placement.quota.size).tolist():
            seats = placement.quota.whole_quotas(int(crowds[agent]))
            owed = np.sort(offered[agent].repeat(supply))
            pairs = zip(np.sort(served[agent])[:seats], owed, strict=False)
            if any(entry_gain(placement.instance, old, new) > tie for old, new in pairs):
                return True
        return False


AXIOM = UnanimousProportionality()
