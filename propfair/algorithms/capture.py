"""GreedyCapture (Caragiannis, Micha and Shah 2024)."""

from typing import Any

from propfair.algorithms.greedy import greedy_clustering, servable_quota
from propfair.audit.ball import Balls
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule
from propfair.reading.inputs import as_instance


def greedy_capture(
    X: Any,
    k: int,
    *,
    metric: Metric | None = None,
    weights: Any = None,
    quota: QuotaRule = "hare",
    time_limit: float | None = None,
) -> Agents:
    """Labels from taking the smallest ball of ⌈n/k⌉ remaining agents, again and again.

    This is GreedyCapture (Caragiannis, Micha and Shah 2024). On a metric its FJR ratio is at most
    2 (max loss) or 4 (average loss). It may use fewer than k clusters, so pass `k` on to an audit.

    With weights a ball takes whole rows. Those factors still hold, and so does the max-loss core
    ratio of 2, but the average-loss core ratio may pass 2τ−3. No factor holds for directed
    distances.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    metric, weights
        As for `audit_core`. A row of weight 0 gets the label of its nearest agent.
    quota : {"hare", "droop"} or number, default "hare"
        The weight of a ball. One below Hare's is refused, since k balls would leave agents over.
    time_limit : float, optional
        Seconds, after which it raises Undecided. By default it runs to the end.

    Returns
    -------
    ndarray of int
        Each agent's cluster, numbered from 0 in the order in which they were taken.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.greedy_capture([0, 1, 10, 13], 2).tolist()
    [0, 0, 1, 1]
    """
    effort, instance = Effort.start(time_limit=time_limit), as_instance(X, metric, weights=weights)
    served = servable_quota(instance, k, quota)
    balls = Balls(instance, served.size, effort)
    return greedy_clustering(instance, served.k, balls.smallest, effort)
