"""GreedyCapture (Caragiannis, Micha and Shah 2024), and the greedy loop it is a case of."""

from collections.abc import Callable
from typing import Any

import numpy as np

from propfair.audit.ball import Balls
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.metrics import Metric
from propfair.instances.quota import Quota
from propfair.reading.inputs import as_instance


def greedy_clustering(n: int, cohesive_group: Callable[[Agents], Agents]) -> Agents:
    """Make each group that the subroutine gives the next cluster, until no agent remains."""
    labels, cluster = np.full(n, -1, dtype=np.intp), 0
    while len(remaining := np.flatnonzero(labels < 0)):
        labels[cohesive_group(remaining)] = cluster
        cluster += 1
    return labels


def greedy_capture(
    X: Any, k: int, *, metric: Metric | None = None, time_limit: float | None = None
) -> Agents:
    """Labels from taking the smallest ball of ⌈n/k⌉ remaining agents, again and again.

    This is GreedyCapture (Caragiannis, Micha and Shah 2024). On a metric its FJR ratio is at most
    2 (max loss) or 4 (average loss). It may use fewer than k clusters, so pass `k` on to an audit.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    k : int
        The most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    metric
        As for `audit_core`.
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
    effort, instance = Effort.start(time_limit=time_limit), as_instance(X, metric)
    size = Quota.of(instance, k).size
    return greedy_clustering(instance.n, Balls(instance, size, effort).smallest)
