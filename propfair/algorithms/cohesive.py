"""GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024) with the exact subroutine."""

from typing import Any

from propfair.algorithms.capture import greedy_clustering
from propfair.audit.subroutines import exact_subroutine
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.reading.inputs import as_instance, checked_count, quota
from propfair.models.loss import checked_loss
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable


@stoppable
def greedy_cohesive(
    X: Any,
    k: int,
    *,
    loss: str = "average",
    metric: Metric | None = None,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
) -> Agents:
    """Labels from taking the most cohesive cluster of the remaining agents, again and again.

    They satisfy FJR under any loss. Raises Undecided at the time limit rather than lose that.
    It may use fewer than k clusters, so pass `k` on to an audit.
    """
    effort = Effort.start(solver, time_limit, workers)
    instance = as_instance(X, metric)
    size = quota(instance.n, checked_count(k, instance.n))
    subroutine = exact_subroutine(instance, size, checked_loss(instance, loss), effort)
    return greedy_clustering(instance.n, subroutine)
