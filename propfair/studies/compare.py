"""Clustering algorithms side by side, on exact fairness ratios and on cost."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import joblib
import numpy as np

from propfair.algorithms.costs import COSTS, clustering_costs
from propfair.algorithms.registry import Algorithm, at_quota_or_hare, find_algorithm
from propfair.audit.centers.prf import audit_prf
from propfair.audit.label_axiom import find_axiom
from propfair.audit.schedule import share_bounds
from propfair.effort import Effort
from propfair.errors import InputError, Undecided
from propfair.instances.categories import TEXT_METRICS, has_text
from propfair.instances.counts import check_whole, checked_count, checked_seed
from propfair.instances.great_circle import ANGLE_UNITS
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule, checked_rule
from propfair.instances.standardising import standardised
from propfair.interrupts import stoppable
from propfair.reading.inputs import as_instance
from propfair.registry import LABEL_AXIOMS
from propfair.studies.compare_samples import Sampler
from propfair.studies.comparison import Comparison, Measurement
from propfair.studies.journal import Progress, algorithm_version, fingerprint, run_journaled

_COHESIVE = ("greedy-cohesive-average", "greedy-cohesive-max")
ALGORITHMS = ("greedy-capture", *_COHESIVE, "sear", "kmeans", "kmedoids")
_LOSSES, _SAMPLES = ("average", "max"), 40

_Reading = tuple[str, str, float, float, bool]  # measure, loss, lower, upper, whether they met


def compare(
    X: Any,
    k: int | Iterable[int],
    *,
    algorithms: Iterable[Any] | Mapping[str, Any] | None = None,
    size: int | None = None,
    samples: int | None = None,
    weights: Any = None,
    draw_by: Any = None,
    quota: QuotaRule | None = None,
    standardize: bool = False,
    metric: Metric | None = None,
    seed: int = 0,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    scheduler: str | None = None,
    journal: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Run each algorithm for each k on each sample, and audit what it returns.

    Parameters
    ----------
    X, metric, weights
        The data, how to measure it and how many agents each row stands for, as for `audit_core`.
    k : int or iterable of int
        The numbers of clusters.
    algorithms : iterable or mapping, optional
        Names, "module:function" or functions `algorithm(instance, k)`, or a dict of them by title.
        By default GreedyCapture, GreedyCohesive under each loss, SEAR, k-means and k-medoids.
    size, samples : int, optional
        A sample is `size` agents, drawn without replacement. By default up to 500 rows are used
        whole, once, with their weights. More give 40 samples of 100.
    draw_by : array-like or str, optional
        In place of `weights`, and given like them: each row's chance to be drawn. A sample is then
        distinct rows, each one agent, and there are 40 samples by default.
    quota : {"hare", "droop"} or number, default "hare"
        As for `audit_core`. A number needs the whole data. An algorithm that cannot serve so low a
        quota runs at Hare's.
    standardize : bool
        Scale the features of each sample on its own.
    seed : int
        Seeds every random choice.
    solver, time_limit, workers
        As for `audit_core`. The time limit is for each audit, and each worker runs one at a time.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    journal : str or path, optional
        A file that keeps each finished task, so that the same call resumes.
    progress : callable, optional
        Gets the number of finished tasks, and the number of all.

    Returns
    -------
    Comparison
        The ratios and costs. An audit that runs out of time stays an interval.

    Examples
    --------
    >>> import propfair as pf
    >>> result = pf.compare([0, 1, 2, 10, 11, 12], 2, algorithms=["greedy-capture"])
    >>> {row.upper for row in result.measurements if row.measure == "core"}
    {1.0}
    """
    Effort.start(solver, time_limit, workers)
    instance = as_instance(X, metric, weights=weights if draw_by is None else draw_by)
    if instance.loss_function is not None:
        raise InputError("compare needs distances, but the instance has only a loss function")
    if draw_by is not None and (weights is not None or (isinstance(X, Instance) and X.weighting)):
        raise InputError("give either weights or draw_by (--draw-by), not both")
    sampler = Sampler.of(instance, size, by_rows=draw_by is not None)
    if samples is None:
        samples = 1 if sampler.is_whole else _SAMPLES
    check_whole("samples", samples, 1, 10_000)
    if not isinstance(rule := checked_rule(quota), str) and not sampler.is_whole:
        raise InputError("a number as the quota does not carry over to a sample: use hare or droop")
    counts = sorted(
        {checked_count(one, sampler.size) for one in (k if isinstance(k, Iterable) else [k])}
    )
    named = _named(algorithms, instance)
    if not counts or not named:
        raise InputError("there is nothing to compare: give at least one k and one algorithm")
    versions = {name: journal and algorithm_version(one) for name, one in named.items()}
    solving = {"solver": solver, "time_limit": time_limit, "workers": 1}

    tasks = {}
    places: list[tuple[Any, ...]] = []
    for sample in range(samples):
        random = np.random.default_rng([checked_seed(seed), sample])
        drawn = sampler.drawn(random)
        scaled = drawn.metric in (*ANGLE_UNITS, *TEXT_METRICS)  # their columns have one scale
        drawn = standardised(drawn)[0] if standardize and not scaled else drawn
        data = joblib.hash((drawn.space or drawn.table, drawn.unit, drawn.weights, rule))
        own_seed = int(random.integers(2**31))
        for count in counts:
            for name, algorithm in named.items():
                key = fingerprint(data, count, own_seed, name, versions[name], solving)
                tasks[key] = partial(_measure, drawn, count, rule, own_seed, algorithm, solving)
                places.append((key, sample, count, name))
    results = run_journaled(tasks, journal, progress, workers, scheduler)
    rows = [Measurement(*place, *reading) for key, *place in places for reading in results[key]]
    total = None if drawn.weighting is None else drawn.total_weight
    return Comparison(rows, drawn.n, samples, total, str(rule))


def _named(algorithms: Any, instance: Instance) -> dict[str, Any]:
    if algorithms is None:
        has_means = instance.points is not None and not has_text(instance.points)
        algorithms = [name for name in ALGORITHMS if name != "kmeans" or has_means]
    if isinstance(algorithms, str) or callable(algorithms):
        algorithms = [algorithms]
    if not isinstance(algorithms, Mapping):
        listed = list(dict.fromkeys(algorithms))
        algorithms = {getattr(one, "__name__", str(one)): one for one in listed}
        if len(algorithms) < len(listed):
            raise InputError("two algorithms have one name: pass a dict from names to algorithms")
    for algorithm in algorithms.values():
        _found(algorithm, 0, {})
    return dict(algorithms)


def _found(algorithm: Any, seed: int, solving: dict[str, Any]) -> Algorithm:
    loss = "average"
    if algorithm in _COHESIVE:
        algorithm, loss = algorithm.rsplit("-", 1)
    return find_algorithm(algorithm, seed=seed, loss=loss, **solving)


@stoppable
def _measure(
    drawn: Instance, k: int, rule: QuotaRule, seed: int, algorithm: Any, solving: Any
) -> list[_Reading]:
    instance = replace(drawn)  # so that its table of distances goes with the task
    try:  # on a copy, in case the algorithm writes to its distances
        outcome = at_quota_or_hare(_found(algorithm, seed, solving | {"quota": rule}), instance, k)
    except Undecided:
        ratios = [(a, x, 1.0, math.inf, False) for a in LABEL_AXIOMS for x in _LOSSES]
        return ratios + [(cost, "", 0.0, math.inf, False) for cost in COSTS]
    options: dict[str, Any] = {"k": k, "quota": rule, **solving}
    axioms, readings = map(find_axiom, LABEL_AXIOMS), []
    audits = [a.audit(instance, outcome.labels, loss=x, **options) for a in axioms for x in _LOSSES]
    if outcome.centers is not None or outcome.center_indices is not None:
        options["center_indices"] = outcome.center_indices
        audits.append(audit_prf(instance, outcome.centers, **options))
    for audit in share_bounds(audits):
        bounds = (audit.ratio, audit.ratio) if audit.optimal else (audit.lower, audit.upper)
        readings.append((audit.axiom, audit.loss or "", *bounds, audit.optimal))
    costs = clustering_costs(instance, outcome.labels)
    return readings + [(name, "", cost, cost, True) for name, cost in costs.items()]
