"""GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024) with the exact subroutine."""

from typing import Any, Unpack

from propfair.algorithms.capture import greedy_clustering
from propfair.audit.any_axiom import SolverOptions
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
    **solving: Unpack[SolverOptions],
) -> Agents:
    """Labels from taking the most cohesive cluster of the remaining agents, again and again.

    This is GreedyCohesiveClustering (Caragiannis, Micha and Shah 2024), and satisfies FJR under any
    loss. It may use fewer than k clusters, so pass `k` on to an audit.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    loss : str or Loss, default "average"
        "average", "max", or a `Loss` of your own.
    metric
        As for `audit_core`.
    solver, time_limit, workers
        The engine, the seconds (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    ndarray of int
        Each agent's cluster, numbered from 0 in the order in which they were taken.

    Raises
    ------
    Undecided
        At the time limit, rather than lose the guarantee.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.greedy_cohesive([0, 1, 10, 13], 2).tolist()
    [0, 0, 1, 1]
    """
    effort, instance = Effort.start(**solving), as_instance(X, metric)
    size = Quota.of(instance, k).size
    subroutine = exact_subroutine(instance, size, find_loss(loss, instance), effort)
    return greedy_clustering(instance.n, subroutine)
