"""The transferable core (Li, Li, Sun, Wang, Wang): no τ agents gain in total from one candidate."""

from typing import Any, Unpack

import numpy as np

from propfair.audit.center_result import CenterAudit, Witness
from propfair.audit.scan import Check, Options, run_check
from propfair.instances.arithmetic import Agents, Number, Numbers, gain
from propfair.instances.scaled_comparison import weighed


def audit_transferable_core(
    X: Any, centers: Any = None, *, candidates: Any = "agents", **options: Unpack[Options]
) -> CenterAudit:
    """The largest, over candidates c and groups of τ or more, of Σ d(i, centers) / Σ d(i, c)."""
    return run_check(_TransferableCore, X, centers, candidates, **options)


class _TransferableCore(Check):
    """A group beats α when its members' surpluses d(i, centers) − α·d(i, c) sum to above 0.

    If any group does, the τ agents with the most surplus do.
    """

    axiom = "transferable-core"

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        quota = self.outcome.quota
        totals = np.partition(self._surplus(block, alpha), -quota, axis=1)[:, -quota:].sum(axis=1)
        return np.argsort(-totals, kind="stable")[: (totals > 0).sum()]

    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        most = np.argsort(-self._surplus(distances, alpha), kind="stable")[: self.outcome.quota]
        group, number = np.sort(most), self.instance.number
        ratio = gain(number(self.outcome.current_loss[group].sum()), number(distances[group].sum()))
        if not ratio > alpha:
            return None
        return Witness(ratio, group, 1, distances[group], np.array([site]))

    def _surplus(self, distances: Numbers, alpha: Number) -> Numbers:
        return np.subtract(*weighed(self.outcome.current_loss, distances, alpha, self.instance.n))

    def exceeds(self, alpha: Number) -> bool:
        """This tries the best group of every entitled size."""
        outcome = self.outcome
        for row in self.rows(outcome.candidates):
            old, new = weighed(outcome.current_loss, row, alpha, self.instance.n)
            order = np.argsort(new - old)
            if (old[order].cumsum() > new[order].cumsum())[outcome.quota - 1 :].any():
                return True
        return False
