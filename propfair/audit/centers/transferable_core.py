"""The transferable core (Li, Li, Sun, Wang, Wang): no τ agents gain in total from one candidate."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import SiteOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.scaled_comparison import weighed
from propfair.instances.seats import entry_gain


def audit_transferable_core(
    X: Any, centers: Any = None, **options: Unpack[SiteOptions]
) -> CenterAudit:
    """The largest, over candidates c and groups of ⌈n/k⌉ or more, of Σ d(i, centers) / Σ d(i, c).

    The transferable core is due to Li, Li, Sun, Wang and Wang.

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
    solver, workers, presolve
        Accepted as by `audit_core`. This check takes polynomial time, and needs no engine.

    Returns
    -------
    CenterAudit
        Proven bounds on the ratio, which is 1 if the axiom holds, and the group that attains the
        lower.

    Examples
    --------
    >>> import propfair as pf
    >>> audit = pf.audit_transferable_core([0, 1, 10, 13], center_indices=[0, 1])
    >>> audit.ratio, audit.coalition
    (7.0, [2, 3])
    """
    return AXIOM.audit(X, centers, **options)


class TransferableCore(ScannedAxiom):
    """A group beats α when its members' surpluses d(i, centers) − α·d(i, c) sum to above 0.

    If any group does, the τ agents with the most surplus do.
    """

    name = "transferable-core"
    candidates = "agents"
    satisfied = (
        "No group of {quota} or more agents has a lower total distance to one candidate than to "
        "their nearest centers."
    )
    violated = "{group} could move to one candidate, and their total distance would fall {gain}."

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        quota = self.placement.quota.size
        totals = np.partition(self._surplus(block, alpha), -quota, axis=1)[:, -quota:].sum(axis=1)
        return np.argsort(-totals, kind="stable")[: (totals > 0).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        placement, surplus = self.placement, self._surplus(distances, alpha)
        group = np.sort(np.argsort(-surplus, kind="stable")[: placement.quota.size])
        totals = placement.current_loss[group].sum(), distances[group].sum()
        ratio = entry_gain(placement.instance, *totals)
        if not ratio > alpha:
            return None
        return Witness(ratio, group, 1, distances[group], np.array([site]))

    def _surplus(self, distances: Numbers, alpha: Number) -> Numbers:
        current = self.placement.current_loss
        return np.subtract(*weighed(current, distances, alpha, len(current)))

    def exceeds(self, alpha: Number) -> bool:
        """This tries the best group of every entitled size."""
        placement = self.placement
        for row in self.rows(placement.candidates):
            old, new = weighed(placement.current_loss, row, alpha, len(row))
            order = np.argsort(new - old)
            if (old[order].cumsum() > new[order].cumsum())[placement.quota.size - 1 :].any():
                return True
        return False


AXIOM = TransferableCore()
