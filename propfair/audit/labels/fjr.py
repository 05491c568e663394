"""Fully justified representation (Caragiannis, Micha and Shah 2024): no group of n/k agents can
leave so that even its worst-off member beats what its best-off member has now.
"""

from collections.abc import Iterable
from typing import Any

from propfair.audit.deviation import Deviation, audit_deviation
from propfair.audit.result import Audit
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, gain
from propfair.reading.inputs import as_clustering
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable


class FjrObjective(Deviation):
    axiom = "fjr"
    shared = True

    def gain(self, group: Agents) -> Number:
        """The least current loss in the group, over the largest new one."""
        return gain(self.current[group].min(), self.losses_in(group).max())


@stoppable
def audit_fjr(
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[Iterable[int]] | None = None,
    loss: str = "average",
    k: int | None = None,
    alpha: Number | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    cross_check: bool | str = False,
    presolve: bool = True,
) -> Audit:
    """The largest factor by which some group of ⌈n/k⌉ or more agents could bring all its losses
    below the least loss that a member has now. The options are those of `audit_core`.
    """
    effort = Effort.start(solver, time_limit, workers, presolve, cross_check)
    clustering = as_clustering(X, labels, clusters=clusters, k=k, metric=metric, noise=noise)
    return audit_deviation(FjrObjective, clustering, loss, alpha, effort)
