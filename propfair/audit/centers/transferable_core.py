"""The transferable core (Li, Li, Sun, Wang, Wang): no τ agents gain in total from one candidate."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_axiom import CenterOptions
from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import ScannedAxiom, SiteCheck
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.scaled_comparison import weighed


def audit_transferable_core(
    X: Any, centers: Any = None, *, candidates: Any = "agents", **options: Unpack[CenterOptions]
) -> CenterAudit:
    """The largest, over candidates c and groups of τ or more, of Σ d(i, centers) / Σ d(i, c)."""
    return AXIOM.audit(X, centers, candidates=candidates, **options)


class _Surplus(SiteCheck):
    """A group beats α when its members' surpluses d(i, centers) − α·d(i, c) sum to above 0.

    If any group does, the τ agents with the most surplus do.
    """

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        quota = self.placement.quota.size
        totals = np.partition(self._surplus(block, alpha), -quota, axis=1)[:, -quota:].sum(axis=1)
        return np.argsort(-totals, kind="stable")[: (totals > 0).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        most = np.argsort(-self._surplus(distances, alpha), kind="stable")[
            : self.placement.quota.size
        ]
        group, number = np.sort(most), self.instance.number
        ratio = gain(
            number(self.placement.current_loss[group].sum()), number(distances[group].sum())
        )
        if not ratio > alpha:
            return None
        return Witness(ratio, group, 1, distances[group], np.array([site]))

    def _surplus(self, distances: Numbers, alpha: Number) -> Numbers:
        return np.subtract(*weighed(self.placement.current_loss, distances, alpha, self.instance.n))

    def exceeds(self, alpha: Number) -> bool:
        """This tries the best group of every entitled size."""
        placement = self.placement
        for row in self.rows(placement.candidates):
            old, new = weighed(placement.current_loss, row, alpha, self.instance.n)
            order = np.argsort(new - old)
            if (old[order].cumsum() > new[order].cumsum())[placement.quota.size - 1 :].any():
                return True
        return False


class TransferableCore(ScannedAxiom):
    name, check = "transferable-core", _Surplus
    candidates = "agents"
    satisfied = (
        "No group of {quota} or more agents has a lower total distance to one candidate than to "
        "their nearest centers."
    )
    violated = "{group} could move to one candidate, and their total distance would fall {gain}."


AXIOM = TransferableCore()
