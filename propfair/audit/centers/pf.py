"""Proportional fairness (Chen, Fain, Lyu, Munagala): no τ agents all prefer one candidate."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import CenterOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom, SiteCheck
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.scaled_comparison import rough_gains, weighed


def audit_pf(
    X: Any, centers: Any = None, *, candidates: Any = "agents", **options: Unpack[CenterOptions]
) -> CenterAudit:
    """The largest, over candidates c, of the τ-th largest gain d(i, centers) / d(i, c).

    With the agents as candidates, this is a lower bound on PF over the whole space.
    """
    return AXIOM.audit(X, centers, candidates=candidates, **options)


class _Preferred(SiteCheck):
    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        old, new = weighed(self.placement.current_loss, block, alpha)
        gaining = np.count_nonzero(old > new, axis=1)
        return np.argsort(-gaining, kind="stable")[: (gaining >= self.placement.quota.size).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        current, quota, number = (
            self.placement.current_loss,
            self.placement.quota.size,
            self.instance.number,
        )
        gaining = np.flatnonzero(np.greater(*weighed(current, distances, alpha)))
        if len(gaining) < quota:
            return None
        gains = rough_gains(current[gaining], distances[gaining])
        most = np.argsort(-gains, kind="stable")[:quota]
        # Rounding keeps the order, but can tie gains that differ.
        weakest = gaining[most[gains[most] == gains[most[-1]]]]
        least = min(gain(number(current[i]), number(distances[i])) for i in weakest)
        group = np.sort(gaining[most])
        return Witness(least, group, 1, distances[group], np.array([site]))

    def exceeds(self, alpha: Number) -> bool:
        placement = self.placement
        pairs = (
            weighed(placement.current_loss, row, alpha) for row in self.rows(placement.candidates)
        )
        return any(np.sort(old - new)[-placement.quota.size] > 0 for old, new in pairs)


class ProportionalFairness(ScannedAxiom):
    name, title, check = "pf", "PF", _Preferred
    candidates = "agents"
    satisfied = "No candidate is closer to {quota} or more agents than their nearest centers are."
    violated = (
        "{group} could move to one candidate, and each one's distance to a center would fall "
        "{gain}."
    )


AXIOM = ProportionalFairness()
