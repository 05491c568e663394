"""Proportional fairness (Chen, Fain, Lyu, Munagala): no τ agents all prefer one candidate."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import first_agents
from propfair.instances.scaled_comparison import rough_gains, weighed
from propfair.instances.seats import entry_gain, marked_weight
from propfair.models.balls.boxes import Bound
from propfair.models.balls.queue import SiteQueue


def audit_pf(X: Any, centers: Any = None, **options: Unpack[SiteOptions]) -> CenterAudit:
    """The largest, over candidates c, of the ⌈n/k⌉-th largest gain d(i, centers) / d(i, c).

    This is proportional fairness (Chen, Fain, Lyu and Munagala). With the agents as candidates, it
    is a lower bound on PF over the whole space.

    Parameters
    ----------
    X, centers, center_indices, k, metric, weights, quota
        The agents, their centers and what earns a seat, as for `audit_prf`.
    candidates : array-like or str, default "agents"
        Where a center could stand, as for `audit_prf`.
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
    >>> audit = pf.audit_pf([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (4.0, [2, 3])
    """
    return AXIOM.audit(X, centers, **options)


class ProportionalFairness(ScannedAxiom):
    name, title = "pf", "PF"
    candidates, takes_boxes = "agents", True
    full_name = "proportional fairness"
    asks = (
        "no group large enough for a center of its own has one site that is nearer to every "
        "member than that member's nearest center"
    )
    satisfied = "No candidate is closer to {entitled} than their nearest centers are."
    violated = (
        "{group} could move to one candidate, and each one's distance to a center would fall "
        "{gain}."
    )

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        old, new = weighed(self.placement.current_loss, block, alpha)
        gaining = marked_weight(self.placement.instance, old > new)
        return np.argsort(-gaining, kind="stable")[: (gaining >= self.placement.quota.size).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        current, quota = self.placement.current_loss, self.placement.quota.size
        instance = self.placement.instance
        gaining = np.flatnonzero(np.greater(*weighed(current, distances, alpha)))
        if instance.weight(gaining) < quota:
            return None
        gains = rough_gains(current[gaining], distances[gaining])
        order = np.argsort(-gains, kind="stable")
        most = first_agents(instance, gaining[order], quota)
        # Rounding keeps the order, but can tie gains that differ.
        gains = gains[order[: len(most)]]
        least = min(
            entry_gain(instance, current[i], distances[i]) for i in most[gains == gains[-1]]
        )
        group = np.sort(most)
        return Witness(least, group, 1, distances[group], np.array([site]))

    def box_bound(self, queue: SiteQueue) -> Bound:
        copies, size = self.placement.instance.copies, self.placement.quota.size
        return queue.filling(copies, size, self.placement.current_loss, relative=True)

    def exceeds(self, alpha: Number) -> bool:
        current, quota = self.placement.current_loss, self.placement.quota.size
        pairs = (weighed(current, row, alpha) for row in self.rows(self.placement.candidates))
        copies = self.placement.instance.copies
        return any(copies[old - new > 0].sum() >= quota for old, new in pairs)


AXIOM = ProportionalFairness()
