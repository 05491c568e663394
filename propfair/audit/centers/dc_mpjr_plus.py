"""DC-mPJR+ (He, Vollen, Elkind): every ball around an unchosen candidate has its share."""

import math
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from propfair.audit.center_axiom import DENIED_SEATS, SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.scaled_comparison import rough_gains, weighed
from propfair.instances.seats import best_seats, radii_holding, served
from propfair.instances.sites import Sites
from propfair.models.balls.boxes import Bound
from propfair.models.balls.queue import SiteQueue

if TYPE_CHECKING:
    from propfair.models.balls.cuts import View

_MOST_CELLS = 1 << 16


def audit_dc_mpjr_plus(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """The largest served_ℓ(P) / r, where P is all agents within r of an unchosen candidate.

    This is DC-mPJR+ (He, Vollen and Elkind), with the terms of `audit_prf`.

    Parameters
    ----------
    X, centers, center_indices, k, metric, weights, quota
        The agents, their centers and what earns a seat, as for `audit_prf`.
    candidates : array-like or str, default "agents"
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
    >>> audit = pf.audit_dc_mpjr_plus([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (3.0, [2, 3])
    """
    return AXIOM.audit(X, centers, **options)


class DcMpjrPlus(ScannedAxiom):
    """For each ℓ only the smallest ball that is owed ℓ seats matters."""

    name, title = "dc-mpjr+", "DC-mPJR+"
    candidates, centers_are_candidates, takes_boxes = "agents", True, True
    needs_all_distances = True  # they say which candidates are unchosen
    full_name = "metric proportional justified representation for default coalitions"
    asks = (
        "all the agents within any distance of an unused site have, as a group, their share of "
        "the centers within that distance"
    )
    measured_from = "nearest member"
    satisfied = "No group around an unchosen candidate lacks the centers that it is owed."
    violated = DENIED_SEATS

    def sites(self) -> tuple[Sites, Agents]:
        sites, _ = super().sites()
        unchosen = self._unchosen(sites)
        _, first = np.unique(sites.locations[unchosen], return_index=True)
        return sites, unchosen[first]

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        """A ball is served no worse than the few agents nearest to its candidate."""
        if len(self.placement.centers) < self.placement.k:
            return np.arange(len(block))
        placement = self.placement
        radii = radii_holding(placement.instance, block, placement.sizes)
        few = min(placement.quota.size, block.shape[1], 32)
        nearest = np.argpartition(block, few - 1, axis=1)[:, :few]
        if placement.instance.weighting is not None:  # the least ball may have fewer rows
            inside = np.take_along_axis(block, nearest, 1) <= radii[:, :1]
            nearest = np.where(inside, nearest, block.argmin(axis=1, keepdims=True))
        most = np.sort(placement.center_distances[nearest].min(axis=1), axis=1)[:, : radii.shape[1]]
        return np.flatnonzero(np.greater(*weighed(most, radii, alpha)).any(axis=1))

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        placement, order = self.placement, np.argsort(distances)
        held = placement.instance.copies[order].cumsum()
        radii = distances[order[held.searchsorted(placement.sizes)]]
        ends = np.searchsorted(distances[order], radii, side="right")
        balls = _nearest_so_far(placement.center_distances, order, ends)
        reached = served(balls, placement.k).diagonal()
        ratio, seats = best_seats(placement.instance, reached, radii)
        if not ratio > alpha:
            return None
        group = np.sort(order[: ends[seats - 1]])
        return Witness(ratio, group, seats, distances[group], np.array([site]))

    def box_bound(self, queue: SiteQueue) -> Bound:
        return queue.by_cells(queue.cuts(self.placement, _MOST_CELLS), self._least_inverse)

    def _least_inverse(self, view: "View", floor: float) -> float:
        """Each ball is at least so large, and is served no worse than the cells wholly inside."""
        order, outward = np.argsort(view.near), np.argsort(view.far)
        held = view.cells.weights[order].cumsum()
        radii = view.near[order[held.searchsorted(self.placement.sizes)]]
        ends = view.far[outward].searchsorted(radii, side="right")
        balls = _nearest_so_far(view.served.least_reach, outward, ends.clip(1))
        reached = np.where(ends, served(balls, self.placement.k).diagonal(), math.inf)
        most = float(rough_gains(reached, radii).max())
        return 1 / most if most else math.inf

    def exceeds(self, alpha: Number) -> bool:
        """This tries every ball, and counts the centers that are near enough to it."""
        placement = self.placement
        for row in self.rows(self.unchosen):
            order = np.argsort(row)
            last = np.searchsorted(row[order], row[order], side="right") - 1
            sizes = placement.instance.copies[order].cumsum()[last]
            reach = np.minimum.accumulate(placement.center_distances[order])[last]
            near = np.less_equal(*weighed(reach, row[order, None], alpha)).sum(axis=1)
            if (near < placement.quota.seats(sizes)).any():
                return True
        return False

    @property
    def unchosen(self) -> Sites:
        sites, _ = super().sites()
        return sites.take(self._unchosen(sites))

    def _unchosen(self, sites: Sites) -> Agents:
        """The candidates with a copy left over."""
        taken = np.bincount(self.placement.chosen, minlength=len(sites))
        return np.flatnonzero(sites.supply_up_to(self.placement.k) > taken)


def _nearest_so_far(reach: Numbers, order: Agents, ends: Agents) -> Numbers:
    """For each of the rising `ends`, the distance from each center to the rows `order[:end]`."""
    starts = np.unique([0, *ends])[:-1]
    rings = np.minimum.reduceat(reach.take(order[: ends[-1]], axis=0), starts, axis=0)
    return np.minimum.accumulate(rings, axis=0)[np.searchsorted(starts, ends) - 1]


AXIOM = DcMpjrPlus()
