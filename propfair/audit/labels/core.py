"""The core (Caragiannis, Micha and Shah 2024): no group of n/k agents can all gain by leaving."""

from collections.abc import Iterable
from typing import Any

from propfair.audit.deviation import Deviation, audit_deviation
from propfair.audit.result import Audit
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, gain
from propfair.reading.inputs import as_clustering
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable


class CoreObjective(Deviation):
    axiom = "core"

    def gain(self, group: Agents) -> Number:
        """The least factor by which a member's loss falls."""
        return min(map(gain, self.current[group].tolist(), self.losses_in(group).tolist()))


@stoppable
def audit_core(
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
    """The largest factor by which every member of some group of ⌈n/k⌉ or more agents would
    lower its loss, if the group formed a cluster of its own.

    With `alpha`, the search stops as soon as `holds(alpha)` is decided. At the time limit or
    Ctrl-C, the result has the proven interval reached.
    """
    effort = Effort.start(solver, time_limit, workers, presolve, cross_check)
    clustering = as_clustering(X, labels, clusters=clusters, k=k, metric=metric, noise=noise)
    return audit_deviation(CoreObjective, clustering, loss, alpha, effort)
