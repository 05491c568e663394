"""mPJR+ (He, Vollen, Elkind): every group near an unchosen candidate has its share."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from propfair.audit.center_axiom import DENIED_SEATS, SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.centers.dc_mpjr_plus import DcMpjrPlus
from propfair.audit.centers.prf import Representation
from propfair.effort import OutOfTime
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Number, Numbers, beyond, float_below
from propfair.instances.scaled_comparison import weighed
from propfair.instances.seats import entry_gain, group_served, padded, served, whole_seat_price
from propfair.instances.sites import Sites
from propfair.models.balls.boxes import Bound
from propfair.models.balls.queue import SiteQueue
from propfair.models.seat_flow import under_served
from propfair.models.under_served.guesses import avoided_centers, best_trade
from propfair.solvers.thresholds import maximise

if TYPE_CHECKING:
    from propfair.models.balls.cuts import View

_MOST_CELLS, _HALVINGS = 1 << 16, 5


def audit_mpjr_plus(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """The largest served_ℓ(S) / r, for S owed ℓ seats and within r of an unchosen candidate.

    This is mPJR+ (He, Vollen and Elkind), with the terms of `audit_prf`. The ratio is at least the
    discrete PRF ratio and the DC-mPJR+ ratio.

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
    >>> audit = pf.audit_mpjr_plus([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (3.0, [2, 3])
    """
    return AXIOM.audit(X, centers, **options)


class MpjrPlus(DcMpjrPlus):
    name, title, cost = "mpjr+", "mPJR+", 10
    full_name = "metric proportional justified representation"
    asks = (
        "any group within some distance of an unused site has its share of the centers within "
        "that distance"
    )
    satisfied = DcMpjrPlus.satisfied
    violated = DENIED_SEATS

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        """The balls themselves are groups, so those that may gain come first."""
        likely = super().screen(sites, block, alpha)
        return np.concatenate([likely, np.setdiff1d(np.arange(len(block)), likely)])

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        found = self._cut(site, distances, alpha)
        # The first cut barely beats alpha, so leap ahead, and come back by halves.
        leap = type(alpha)(1) / 2
        while found is not None and found.gain < math.inf and leap > 1e-3:
            self.effort.check()
            further = self._cut(site, distances, found.gain * (1 + leap))
            found, leap = (found, leap / 2) if further is None else (further, leap)
        return found

    def _cut(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        order, placement = np.argsort(distances), self.placement
        if isinstance(alpha, float):
            reach = placement.center_distances.take(order, axis=0)
            rows = self._stuck(reach, placement.instance.copies[order], distances[order], alpha)
        else:
            levels, ranks = self._ranked
            limits = np.searchsorted(*weighed(levels, distances[order], alpha), side="right")
            agents = ranks.take(order, axis=0), placement.instance.copies[order]
            rows = under_served(*agents, limits, self._price, placement.k, self.effort)
        return None if rows is None else self._witness(site, distances, np.sort(order[rows]))

    def _stuck(self, reach: Floats, copies: Agents, rising: Floats, alpha: float) -> Agents | None:
        """`under_served` in floats. From 0 up they order as their bits do, so they are ranks."""
        with np.errstate(over="ignore"):
            limits = (alpha * rising + 0.0).view(np.int64) + 1
        return under_served(
            reach.view(np.int64), copies, limits, self._price, self.placement.k, self.effort
        )

    def box_bound(self, queue: SiteQueue) -> Bound:
        self._cuts = queue.cuts(self.placement, _MOST_CELLS)
        return queue.by_cells(self._cuts, self._least_inverse)

    def _least_inverse(self, view: "View", floor: float) -> float:
        return self._among_cells(view, floor)[0]

    def _among_cells(self, view: "View", floor: float) -> tuple[float, Agents | None]:
        """Bisect, with each cell as near to the site and as far from the centers as any member.

        Also gives the cells of the best group that was met.
        """
        order = np.argsort(view.near)
        cells = (
            view.served.most_reach.take(order, axis=0),
            view.cells.weights[order],
            view.near[order],
        )
        ceiling = 1 / float_below(self.goal)
        if (best := self._stuck(*cells, float_below(self.goal))) is None:
            return math.inf, None
        for _ in range(_HALVINGS):
            reached = served(cells[0][best].min(axis=0, keepdims=True), self.placement.k)[0]
            seats = self.placement.quota.seats(cells[1][best].sum())
            ceiling = min(ceiling, float(cells[2][best[-1]] / reached[seats - 1]))
            if ceiling <= max(floor * 1.002, 1e-9):
                break
            middle = max((floor + ceiling) / 2, ceiling * 0.8)
            if (rows := self._stuck(*cells, 1 / middle)) is None:
                floor = middle * (1 - 1e-14)
            else:
                best = rows
        return floor, order[best]

    def try_site(self, sites: Sites, site: int) -> None:
        """A flow over all agents is slow, so the cells say which centers to avoid."""
        assert sites.space is not None
        placement, point = self.placement, sites.space.coordinates[sites.places[site]]
        view = self._cuts.view(np.stack([point, point]), 0)
        if (cells := self._among_cells(view, 0)[1]) is None:
            return
        seats = int(placement.quota.seats(view.cells.weights[cells].sum()))
        avoided = avoided_centers(padded(view.served.most_reach[cells], placement.k), seats)
        distances = sites.block(np.array([site]), placement.instance.everyone)[0]
        pool = np.flatnonzero(distances <= 1.1 * view.far[cells].max())
        radii = padded(placement.center_distances[pool], placement.k)[:, avoided].min(axis=1)
        size = int(placement.sizes[seats - 1])
        group = best_trade(placement.instance, size, pool, radii, distances[pool])
        if (found := self._witness(site, distances, group)).gain > beyond(self.goal):
            self.offer(found)

    def _witness(self, site: int, distances: Numbers, group: Agents) -> Witness:
        reached = group_served(self.placement, group)
        ratio = entry_gain(self.placement.instance, reached[-1], distances[group].max())
        return Witness(ratio, group, len(reached), distances[group], np.array([site]))

    @cached_property
    def _price(self) -> Fraction:
        price, quota = whole_seat_price(self.placement.quota), self.placement.quota
        if price.denominator * quota.population >= 2**63:
            raise InputError(
                f"mPJR+ cannot count such fine weights with k = {quota.k:,}: round them"
            )
        return price

    @cached_property
    def _ranked(self) -> tuple[Numbers, Agents]:
        """The distinct distances to centers, and the place of each distance among them."""
        levels, ranks = np.unique(self.placement.center_distances, return_inverse=True)
        return levels, ranks.reshape(self.placement.center_distances.shape)

    def exceeds(self, alpha: Number) -> bool:
        """This is discrete PRF with k copies of one candidate, which branch and bound decides."""
        unchosen, effort = self.unchosen, replace(self.effort, solver="bnb", second_engine=None)
        for place in unchosen.places:
            copies = unchosen.at(np.full(self.placement.k, place))
            objective = Representation(replace(self.placement, candidates=copies), effort)
            found = maximise(objective, effort, alpha).interval
            if found.lower > beyond(alpha):
                return True
            if found.upper > beyond(alpha):
                raise OutOfTime
        return False


AXIOM = MpjrPlus()
