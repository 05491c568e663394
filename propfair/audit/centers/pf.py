"""Proportional fairness (Chen, Fain, Lyu, Munagala): no τ agents all prefer one candidate."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import Check, Options, run_check
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.scaled_comparison import rough_gains, weighed


def audit_pf(
    X: Any, centers: Any = None, *, candidates: Any = "agents", **options: Unpack[Options]
) -> CenterAudit:
    """The largest, over candidates c, of the τ-th largest gain d(i, centers) / d(i, c).

    With the agents as candidates, this is a lower bound on PF over the whole space.
    """
    return run_check(_ProportionalFairness, X, centers, candidates, **options)


class _ProportionalFairness(Check):
    axiom = "pf"

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        old, new = weighed(self.outcome.current_loss, block, alpha)
        gaining = np.count_nonzero(old > new, axis=1)
        return np.argsort(-gaining, kind="stable")[: (gaining >= self.outcome.quota).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        current, quota, number = self.outcome.current_loss, self.outcome.quota, self.instance.number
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
        outcome = self.outcome
        pairs = (weighed(outcome.current_loss, row, alpha) for row in self.rows(outcome.candidates))
        return any(np.sort(old - new)[-outcome.quota] > 0 for old, new in pairs)
