"""mPJR+ (He, Vollen, Elkind): every group near an unchosen candidate has its share."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import DENIED_SEATS, SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.centers.dc_mpjr_plus import DcMpjrPlus
from propfair.audit.centers.prf import Representation
from propfair.effort import OutOfTime
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond
from propfair.instances.scaled_comparison import weighed
from propfair.instances.seats import entry_gain, group_served, whole_seat_price
from propfair.solvers.thresholds import maximise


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
    name, title = "mpjr+", "mPJR+"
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
        from propfair.models.seat_flow import under_served

        order = np.argsort(distances)
        levels, ranks = self._ranked
        limits = np.searchsorted(*weighed(levels, distances[order], alpha), side="right")
        agents = ranks.take(order, axis=0), self.placement.instance.copies[order]
        rows = under_served(*agents, limits, self._price, self.placement.k, self.effort)
        if rows is None:
            return None
        group = np.sort(order[rows])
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
