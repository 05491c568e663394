"""Unanimous proportionality: ℓ·τ agents at one location get their ℓ nearest possible centers."""

import math
from collections import Counter
from typing import Any, Unpack

import numpy as np

from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import Check, Options, run_check
from propfair.instances.seats import entry_gain, padded
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond, gain
from propfair.instances.sites import Sites, first_equal

_BY_COORDINATES = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski")


def audit_up(
    X: Any, centers: Any = None, *, candidates: Any = None, **options: Unpack[Options]
) -> CenterAudit:
    """Ratio 1 if UP holds, else ∞.

    ℓ·τ agents who share a location are owed ℓ centers there or, with candidates, ℓ centers no
    farther than their ℓ-th nearest candidate.
    """
    return run_check(_Unanimity, X, centers, candidates, **options)


class _Unanimity(Check):
    axiom = "up"

    def sites(self) -> tuple[Sites, Agents]:
        outcome, agents = self.outcome, Sites.at_agents(self.instance)
        outcome.check_chosen()
        # Under other measures, such as Jaccard's, different coordinates can be one location.
        plain = agents.space is None or agents.space.metric in _BY_COORDINATES
        locations = self.instance.locations if plain else agents.same_distances(self.effort)
        # Given distances to sites can tell apart agents who are alike to all other agents.
        for sites in (outcome.centers, outcome.candidates):
            if sites is not None and sites.extra is not None:
                locations = first_equal(np.column_stack([locations, first_equal(sites.table())]))
        self.locations = locations
        crowded = np.flatnonzero(np.bincount(locations) >= outcome.quota)
        return agents, crowded

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        outcome, number = self.outcome, self.instance.number
        group = np.flatnonzero(self.locations == site)
        most = len(group) // outcome.quota
        owed, wanted = np.zeros(most, dtype=distances.dtype), group[:0]
        if (candidates := outcome.candidates) is not None:
            offered = candidates.block(candidates.every, group[:1])[:, 0]
            wanted = np.argsort(offered, kind="stable")[:most]
            owed = offered[wanted]
        served = np.sort(outcome.center_distances[site])
        tie = beyond(number(1))
        for place, radius in enumerate(owed.tolist()):
            if place >= len(served) or gain(number(served[place]), number(radius)) > tie:
                offer = np.full(len(group), radius, dtype=owed.dtype)
                return Witness(math.inf, group, place + 1, offer, np.sort(wanted[: place + 1]))
        return None

    def exceeds(self, alpha: Number) -> bool:
        """This groups the agents by their distances to all agents and sites."""
        outcome, tie = self.outcome, beyond(beyond(self.instance.number(1)))
        served = padded(outcome.center_distances, outcome.k)
        offered = np.zeros_like(served)
        if outcome.candidates is not None:
            offered = outcome.candidates.table(self.effort)
        among_agents = first_equal(self.rows(Sites.at_agents(self.instance)))
        alike = first_equal(np.column_stack([among_agents, outcome.center_distances, offered]))
        for agent, count in Counter(alike.tolist()).items():
            seats = count // outcome.quota
            pairs = zip(np.sort(served[agent])[:seats], np.sort(offered[agent]), strict=False)
            if any(entry_gain(self.instance, old, new) > tie for old, new in pairs):
                return True
        return False
