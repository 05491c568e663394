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
    **solving: Unpack[SolverOptions],
) -> float:
    """The estimate θ of AuditFJR (Caragiannis, Micha and Shah 2024), with θ ≤ FJR ratio ≤ λθ.

    Parameters
    ----------
    X, labels, clusters, k, metric, noise
        The agents and their clustering, as for `audit_core`.
    loss : str or Loss, default "average"
        "average", "max", or a `Loss` of your own.
    subroutine : {"ball", "exact"}, default "ball"
        How cohesive groups are found. With "ball" on a metric, λ is 2 for max loss and 4 for
        average loss. With "exact" it is 1.
    solver, time_limit, workers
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
    clustering = as_clustering(X, labels, clusters=clusters, k=k, metric=metric, noise=noise)
    fjr = Fjr().objective(clustering, loss)
    instance, quota, current = fjr.instance, fjr.size, fjr.losses_now(effort)
    if subroutine == "ball":
        cohesive_group: Callable[[Agents], Agents] = Balls(instance, quota, effort).smallest
    else:
        cohesive_group = exact_subroutine(instance, quota, fjr.loss, effort)
    theta: Number = instance.number(1)
    remaining = instance.everyone
    while instance.weight(remaining) >= quota:
        if not effort.seconds_left:
            raise Undecided(f"time ran out with θ known to be at least {nearest_float(theta):.6g}")
        group = cohesive_group(remaining)
        found = fjr.rule.gain(current[group], fjr.loss.in_group(instance, Group(group), effort))
        theta = found if found > beyond(theta) else theta
        remaining = remaining[remaining != group[np.argmin(current[group])]]
    return nearest_float(theta)
