"""DC-mPJR+ (He, Vollen, Elkind): every ball around an unchosen candidate has its share."""

from functools import cached_property
from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import DENIED_SEATS, CenterOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom, SiteCheck
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.scaled_comparison import weighed
from propfair.instances.seats import best_seats, owed_sizes, served
from propfair.instances.sites import Sites


def audit_dc_mpjr_plus(
    X: Any, centers: Any = None, *, candidates: Any = "agents", **options: Unpack[CenterOptions]
) -> CenterAudit:
    """The largest served_ℓ(P) / r, where P is all agents within r of an unchosen candidate."""
    return AXIOM.audit(X, centers, candidates=candidates, **options)


class DefaultCoalitions(SiteCheck):
    """For each ℓ only the smallest ball that is owed ℓ seats matters."""

    def sites(self) -> tuple[Sites, Agents]:
        sites, _ = super().sites()
        unchosen = np.setdiff1d(sites.every, self.placement.chosen)
        _, first = np.unique(sites.locations[unchosen], return_index=True)
        return sites, unchosen[first]

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        """A ball is served no worse than the few agents nearest to its candidate."""
        if len(self.placement.centers) < self.placement.k:
            return np.arange(len(block))
        few = min(self.placement.quota.size, 32)
        nearest = np.argpartition(block, few - 1, axis=1)[:, :few]
        most = np.sort(self.placement.center_distances[nearest].min(axis=1), axis=1)
        radii = np.sort(block, axis=1)[:, self.sizes - 1]
        return np.flatnonzero(np.greater(*weighed(most, radii, alpha)).any(axis=1))

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        order = np.argsort(distances)
        radii = distances[order[self.sizes - 1]]
        ends = np.searchsorted(distances[order], radii, side="right")
        starts = np.unique([0, *ends])[:-1]
        rings = np.minimum.reduceat(self.placement.center_distances[order], starts, axis=0)
        balls = np.minimum.accumulate(rings, axis=0)[np.searchsorted(starts, ends) - 1]
        ratio, seats = best_seats(self.instance, served(balls, self.placement.k).diagonal(), radii)
        if not ratio > alpha:
            return None
        group = np.sort(order[: ends[seats - 1]])
        return Witness(ratio, group, seats, distances[group], np.array([site]))

    @cached_property
    def sizes(self) -> Agents:
        return owed_sizes(self.placement)

    def exceeds(self, alpha: Number) -> bool:
        """This tries every ball, and counts the centers that are near enough to it."""
        placement = self.placement
        for row in self.rows(self.unchosen):
            order = np.argsort(row)
            sizes = np.searchsorted(row[order], row[order], side="right")
            reach = np.minimum.accumulate(placement.center_distances[order])[sizes - 1]
            near = np.less_equal(*weighed(reach, row[order, None], alpha)).sum(axis=1)
            if (near < placement.quota.seats(sizes)).any():
                return True
        return False

    @property
    def unchosen(self) -> Sites:
        sites, _ = super().sites()
        return sites.take(np.setdiff1d(sites.every, self.placement.chosen))


class DcMpjrPlus(ScannedAxiom):
    name, title, check = "dc-mpjr+", "DC-mPJR+", DefaultCoalitions
    candidates, centers_are_candidates = "agents", True
    satisfied = "No group around an unchosen candidate lacks the centers that it is owed."
    violated = DENIED_SEATS


AXIOM = DcMpjrPlus()
