"""GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024) with the exact subroutine."""

from typing import Any

from propfair.algorithms.capture import greedy_clustering
from propfair.audit.cohesion import exact_subroutine
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.metrics import Metric
from propfair.instances.quota import Quota
from propfair.interrupts import stoppable
from propfair.models.loss import Loss, find_loss
from propfair.reading.inputs import as_instance


@stoppable
def greedy_cohesive(
    X: Any,
    k: int,
    *,
    loss: str | Loss = "average",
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
    size = Quota.of(instance, k).size
    subroutine = exact_subroutine(instance, size, find_loss(loss, instance), effort)
    return greedy_clustering(instance.n, subroutine)
