"""From a user's clustering to a fair one, with few moves and little added cost."""

import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from itertools import count, islice
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from propfair.algorithms.optimise.about_centers import refuse_centers
from propfair.algorithms.optimise.audited_labels import named_labels
from propfair.algorithms.optimise.coarse_repairing import repairing
from propfair.algorithms.optimise.judge import Judge
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.repair_result import Repair
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.label_axiom import Axiom
from propfair.audit.ratio import Ratio
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, nearest_float
from propfair.instances.clustering import Clustering
from propfair.instances.counts import checked_seed
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.pair_limit import check_paired
from propfair.instances.quota import QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.reading.inputs import as_clustering
from propfair.reading.new_rows import NewRows


@stoppable
def repair(
    X: Any,
    labels: Any = None,
    *,
    target: Number = 1.0,
    axiom: str | Axiom = "core",
    loss: str | Loss = "average",
    min_size: float | None = None,
    max_size: float | None = None,
    clusters: Iterable[Iterable[int]] | None = None,
    k: int | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
    weights: Any = None,
    quota: QuotaRule | None = None,
    seed: int = 0,
    **solving: Unpack[SolverOptions],
) -> Repair:
    """Move agents between clusters until an exact audit proves a ratio of at most `target`.

    Moving 1% of the agents weighs as much as raising the k-means cost by 1%. Clusters keep their
    names, and none is emptied. With weights a row moves whole, and moves, costs and sizes count by
    weight. A row of weight 0 stays where it is.

    Parameters
    ----------
    X, labels, clusters, k, metric, noise, weights, quota
        The agents and their clustering, as for `audit_core`.
    target : float or Fraction, default 1
        The ratio to reach.
    axiom : str or Axiom, default "core"
        "core", "fjr", or an `Axiom` of your own.
    loss : str or Loss, default "average"
        Any loss of `audit_core`, or "both" for the larger of the ratios under average and max loss.
    min_size, max_size : number, optional
        Limits on the number of members, or the weight, of every cluster.
    seed : int, default 0
        For the local search.
    solver, time_limit, workers, scheduler
        The engine, the seconds (60 by default) and the cores, as for `audit_core`.

    Returns
    -------
    Repair
        If the target is not reached, `reached` is false and it holds the fairest clustering found.

    Examples
    --------
    >>> import propfair as pf
    >>> repaired = pf.repair([0, 1, 2, 10, 11, 12], list("aabbbb"))
    >>> repaired.reached, repaired.moved
    (True, [2])
    """
    refuse_centers("repair_centers", axiom, solving, labels)
    effort = Effort.start(**solving)
    counting = {"k": k, "weights": weights, "quota": quota}
    given = as_clustering(X, labels, clusters=clusters, metric=metric, noise=noise, **counting)
    instance = given.instance
    if instance.loss_function is not None:
        raise InputError("repair needs distances, but the instance has only a loss function")
    check_paired(len(instance.agents), "repair")
    judge = Judge(instance, given.quota, axiom, loss, effort)
    instance, judge.new_rows = judge.given, NewRows.like(instance, X, labels)
    goal = judge.checked_target(target)
    used, home = np.unique(given.labels[instance.agents], return_inverse=True)
    limits = _size_limits(judge, len(used), min_size, max_size)
    job = repairing(judge, goal, Shape(judge.instance, home, *limits, effort))
    with until_stopped():
        job.run(checked_seed(seed))
    names = [*given.names, *islice(_unused_names(given.names), judge.k - len(used))]
    after, result = given.labels.copy(), job.result
    after[instance.agents] = np.r_[used, len(given.names) : len(names)][result.labels]
    repaired = Clustering(instance, after, names, given.quota, given.k_inferred)
    return Repair(
        instance,
        result.ratio,
        audits=judge.audits_of(repaired, result),
        labels=named_labels(names, after),
        labels_before=named_labels(names, given.labels),
        before=Ratio(instance, job.before.ratio),
        target=nearest_float(goal),
        reached=result.meets(goal),
        k_inferred=given.k_inferred,
        **judge.question,
    )


def _size_limits(judge: Judge, used: int, least: Any, most: Any) -> tuple[Agents, int]:
    """The fewest copies in each cluster, and the most in any. Spare clusters may stay empty."""
    instance, usable = judge.instance, used if least else judge.k
    population, slack = instance.population, judge.quota.slack
    floor = max(1, _copies(instance, least, "min_size") - slack) if least else 1
    ceiling = population if most is None else _copies(instance, most, "max_size") + slack
    total = instance.in_user_weights(population)
    whole = f"{total} agents" if instance.weighting is None else f"weight of {total:,.10g}"
    if floor * used > population:
        raise InputError(f"{used} clusters of at least {least} need more than the {whole}")
    if ceiling * usable < population:
        raise InputError(f"{usable} clusters of at most {most} cannot hold the {whole}")
    if instance.copies[heaviest := int(instance.copies.argmax())] > ceiling:
        raise InputError(f"the row {instance.ids[heaviest]} alone weighs more than max_size")
    return floor * (np.arange(usable) < used).astype(np.intp), min(ceiling, population)


def _copies(instance: Instance, size: Any, name: str) -> int:
    """A limit on the weight of a cluster, in copies."""
    kind: Any = Real if instance.divisible else Integral
    if isinstance(size, bool) or not isinstance(size, kind) or not 0 < size < math.inf:
        noun = "number" if instance.divisible else "whole number"
        raise InputError(f"{name} must be a {noun} above 0, not {size!r}")
    if instance.weighting is None or not instance.divisible:
        return int(size)
    return round(Fraction(float(size)) / instance.weighting.grain)


def _unused_names(names: Iterable[Hashable]) -> Iterable[Hashable]:
    taken = set(names)
    numbered = all(isinstance(name, Integral) for name in taken)
    fresh = count(max(*taken, -1) + 1) if numbered else (f"new {i}" for i in count(1))  # type: ignore
    return (name for name in fresh if name not in taken)
