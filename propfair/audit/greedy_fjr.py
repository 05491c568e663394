"""AuditFJR (Caragiannis, Micha and Shah 2024): the FJR ratio from a cohesion subroutine."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from propfair.audit.ball import Balls
from propfair.audit.cohesion import exact_subroutine
from propfair.audit.labels.fjr import Fjr
from propfair.effort import Effort
from propfair.errors import InputError, Undecided
from propfair.instances.arithmetic import Agents, Number, beyond, nearest_float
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
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
) -> float:
    """The estimate θ, with θ ≤ FJR ratio ≤ λθ.

    With the subroutine "ball" on a metric, λ is 2 for max loss and 4 for average loss. With
    "exact" it is 1. Raises Undecided at the time limit.
    """
    if subroutine not in ("ball", "exact"):
        raise InputError(f"unknown subroutine {subroutine!r}: choose ball or exact")
    effort = Effort.start(solver, time_limit, workers)
    clustering = as_clustering(X, labels, clusters=clusters, k=k, metric=metric, noise=noise)
    fjr = Fjr().objective(clustering, loss)
    instance, quota, current = fjr.instance, fjr.size, fjr.losses_now(effort)
    if subroutine == "ball":
        cohesive_group: Callable[[Agents], Agents] = Balls(instance, quota, effort).smallest
    else:
        cohesive_group = exact_subroutine(instance, quota, fjr.loss, effort)
    theta: Number = instance.number(1)
    remaining = instance.everyone
    while len(remaining) >= quota:
        if not effort.seconds_left:
            raise Undecided(f"time ran out with θ known to be at least {nearest_float(theta):.6g}")
        group = cohesive_group(remaining)
        found = fjr.rule.gain(current[group], fjr.loss.in_group(instance, group, effort))
        theta = found if found > beyond(theta) else theta
        remaining = remaining[remaining != group[np.argmin(current[group])]]
    return nearest_float(theta)
