"""The ceiling u, a polynomial upper bound on the core ratio for any distances."""

from collections.abc import Iterable
from typing import Any

from propfair.audit.labels.core import Core
from propfair.effort import Effort
from propfair.instances.arithmetic import float_above, gain
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule
from propfair.models.below_limits.ceilings import anchor_best_cases
from propfair.models.loss import Loss
from propfair.reading.inputs import as_clustering


def core_ceiling(
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[Iterable[int]] | None = None,
    loss: str | Loss = "average",
    k: int | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
    weights: Any = None,
    quota: QuotaRule | None = None,
    time_limit: float | None = None,
) -> float:
    """An upper bound u on the core ratio, in polynomial time and for any distances.

    A group's member with the least current loss can do no better than with its nearest agents
    among those who now lose as much. Under max loss on a metric, u ≤ 2 × ratio.

    Parameters
    ----------
    X, labels, clusters, k, metric, noise, weights, quota
        The agents and their clustering, as for `audit_core`.
    loss : str or Loss, default "average"
        A name or a `Loss`, as for `audit_core`.
    time_limit : float, optional
        Seconds, after which it raises Undecided. By default it runs to the end.

    Returns
    -------
    float
        The bound, rounded up.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.core_ceiling([0, 1, 10, 13], [0, 1, 0, 1], loss="max")
    10.0
    """
    effort = Effort.start(time_limit=time_limit)
    given = as_clustering(
        X, labels, clusters=clusters, k=k, metric=metric, noise=noise, weights=weights, quota=quota
    )
    core = Core().objective(given.merged()[0], loss)
    current, ceiling = core.losses_now(effort), core.floor
    for agents, best in anchor_best_cases(core.instance, current, core.size, core.loss, effort):
        ceiling = max(ceiling, *map(gain, current[agents].tolist(), best.tolist()))
    return float_above(ceiling)
