"""AuditFJR (Caragiannis, Micha and Shah 2024): the FJR ratio from a cohesion subroutine."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np

from propfair.audit.any_axiom import SolverOptions
from propfair.audit.ball import Balls
from propfair.audit.cohesion import exact_subroutine
from propfair.audit.labels.fjr import Fjr
from propfair.effort import Effort
from propfair.errors import Undecided, checked_choice
from propfair.instances.arithmetic import Agents, Number, beyond, nearest_float
from propfair.instances.group import Group
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.reading.inputs import as_clustering


@stoppable
def approximate_fjr(
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[Iterable[int]] | None = None,
    loss: str | Loss = "average",
    k: int | None = None,
    subroutine: str = "ball",
    metric: Metric | None = None,
    noise: str | None = None,
    weights: Any = None,
    quota: QuotaRule | None = None,
    **solving: Unpack[SolverOptions],
) -> float:
    """The estimate θ of AuditFJR (Caragiannis, Micha and Shah 2024), with θ ≤ FJR ratio ≤ λθ.

    It sets aside one row at a time, with all its weight. That keeps both bounds under any quota.

    Parameters
    ----------
    X, labels, clusters, k, metric, noise, weights, quota
        The agents and their clustering, as for `audit_core`.
    loss : str or Loss, default "average"
        Any loss of `audit_core`.
    subroutine : {"ball", "exact"}, default "ball"
        How cohesive groups are found. With "ball" on a metric, λ is 2 for max loss and 4 for
        average loss; for directed distances θ is only a lower bound. With "exact" λ is 1.
    solver, time_limit, workers, scheduler
        The engine, the seconds (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    float
        θ.

    Raises
    ------
    Undecided
        At the time limit.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.approximate_fjr([0, 1, 10, 13], [0, 1, 0, 1], loss="max")
    10.0
    """
    checked_choice("subroutine", subroutine, ("ball", "exact"))
    effort = Effort.start(**solving)
    counting = {"k": k, "weights": weights, "quota": quota}
    clustering = as_clustering(X, labels, clusters=clusters, metric=metric, noise=noise, **counting)
    fjr = Fjr().objective(clustering, loss)
    instance, size, current = fjr.instance, fjr.size, fjr.losses_now(effort)
    if subroutine == "ball":
        cohesive_group: Callable[[Agents], Group] = Balls(instance, size, effort).smallest
    else:
        cohesive_group = exact_subroutine(instance, size, fjr.loss, effort)
    theta: Number = instance.number(1)
    remaining = instance.agents
    while instance.weight(remaining) >= size:
        if not effort.seconds_left:
            raise Undecided(f"time ran out with θ known to be at least {nearest_float(theta):.6g}")
        group = cohesive_group(remaining)
        before = current[group.agents]
        found = fjr.rule.gain(before, fjr.loss.in_group(instance, group, effort))
        theta = found if found > beyond(theta) else theta
        remaining = remaining[remaining != group.agents[np.argmin(before)]]
    return nearest_float(theta)
