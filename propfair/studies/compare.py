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
from propfair.algorithms.registry import Algorithm, find_algorithm
from propfair.audit.centers.prf import audit_prf
from propfair.audit.label_axiom import find_axiom
from propfair.audit.schedule import share_bounds
from propfair.effort import Effort
from propfair.errors import InputError, Undecided
from propfair.instances.arithmetic import Floats, numeric_array
from propfair.instances.counts import check_whole, checked_count, checked_seed
from propfair.instances.great_circle import ANGLE_UNITS
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.standardising import standardised
from propfair.interrupts import stoppable
from propfair.reading.inputs import as_data, as_instance
from propfair.registry import LABEL_AXIOMS, LOSSES
from propfair.studies.comparison import Comparison, Measurement
from propfair.studies.journal import Progress, algorithm_version, fingerprint, run_journaled

_COHESIVE = ("greedy-cohesive-average", "greedy-cohesive-max")
ALGORITHMS = ("greedy-capture", *_COHESIVE, "sear", "kmeans", "kmedoids")
_WHOLE_UP_TO, _SAMPLE_SIZE, _SAMPLES = 500, 100, 40

_Reading = tuple[str, str, float, float, bool]  # measure, loss, lower, upper, whether they met


def compare(
    X: Any,
    k: int | Iterable[int],
    *,
    algorithms: Iterable[Any] | Mapping[str, Any] | None = None,
    size: int | None = None,
    samples: int | None = None,
    weights: Any = None,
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
    X, metric
        The data and how to measure it, as for `audit_core`.
    k : int or iterable of int
        The numbers of clusters.
    algorithms : iterable or mapping, optional
        Names, "module:function" or functions `algorithm(instance, k)`, or a dict of them by title.
        By default GreedyCapture, GreedyCohesive under each loss, SEAR, k-means and k-medoids.
    size, samples : int, optional
        A sample is `size` agents, drawn without replacement. By default up to 500 agents are used
        whole, once, and more give 40 samples of 100.
    weights : array-like or str, optional
        Each agent's chance to be drawn, or a column of X, which is then no feature.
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
    X = as_data(X, metric)
    column = weights if isinstance(weights, str) else getattr(weights, "name", None)
    in_data = column is not None and column in getattr(X, "columns", ()) and hasattr(X, "iloc")
    instance = as_instance(X, metric, ignore=[column] if in_data else [])
    if in_data:
        weights = X[column] if isinstance(weights, str) else weights
        weights = weights.reindex_like(X[column]) if hasattr(weights, "iloc") else weights
    if instance.loss_function is not None:
        raise InputError("compare needs distances, but the instance has only a loss function")
    if size is None:
        size = min(instance.n, _SAMPLE_SIZE)
        size = instance.n if instance.n <= _WHOLE_UP_TO and weights is None else size
    size = checked_count(size, instance.n, "the sample size")
    if samples is None:
        samples = _SAMPLES if size < instance.n else 1
    check_whole("samples", samples, 1, 10_000)
    counts = sorted({checked_count(one, size) for one in (k if isinstance(k, Iterable) else [k])})
    named = _named(algorithms, instance)
    if not counts or not named:
        raise InputError("there is nothing to compare: give at least one k and one algorithm")
    versions = {name: journal and algorithm_version(one) for name, one in named.items()}
    solving = {"solver": solver, "time_limit": time_limit, "workers": 1}
    chances = _chances(weights, instance.n, size)

    tasks = {}
    places: list[tuple[Any, ...]] = []
    for sample in range(samples):
        random = np.random.default_rng([checked_seed(seed), sample])
        drawn = instance.subset(np.sort(random.choice(instance.n, size, False, chances)))
        on_earth = drawn.metric in ANGLE_UNITS  # kilometres have one scale already
        drawn = standardised(drawn)[0] if standardize and not on_earth else drawn
        data = joblib.hash((drawn.space or drawn.table, drawn.unit))
        own_seed = int(random.integers(2**31))
        for count in counts:
            for name, algorithm in named.items():
                key = fingerprint(data, count, own_seed, name, versions[name], solving)
                tasks[key] = partial(_measure, drawn, count, own_seed, algorithm, solving)
                places.append((key, sample, count, name))
    results = run_journaled(tasks, journal, progress, workers, scheduler)
    rows = [Measurement(*place, *reading) for key, *place in places for reading in results[key]]
    return Comparison(rows, size, samples)


def _named(algorithms: Any, instance: Instance) -> dict[str, Any]:
    if algorithms is None:
        algorithms = [a for a in ALGORITHMS if a != "kmeans" or instance.points is not None]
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


def _chances(weights: Any, n: int, size: int) -> Floats | None:
    if weights is None:
        return None
    values = numeric_array(weights, "the weights").astype(np.float64)
    if values.shape != (n,) or values.min() < 0:
        raise InputError(f"the weights must be {n:,} numbers from 0 up, one per agent")
    if np.count_nonzero(values) < size:
        raise InputError(f"fewer than {size} agents have a weight above 0")
    return values / values.sum()


@stoppable
def _measure(drawn: Instance, k: int, seed: int, algorithm: Any, solving: Any) -> list[_Reading]:
    instance = replace(drawn)  # so that its table of distances goes with the task
    try:  # on a copy, in case the algorithm writes to its distances
        outcome = _found(algorithm, seed, solving)(instance, k)
    except Undecided:
        ratios = [(a, x, 1.0, math.inf, False) for a in LABEL_AXIOMS for x in LOSSES]
        return ratios + [(cost, "", 0.0, math.inf, False) for cost in COSTS]
    options: dict[str, Any] = {"k": k, **solving}
    axioms, readings = map(find_axiom, LABEL_AXIOMS), []
    audits = [a.audit(instance, outcome.labels, loss=x, **options) for a in axioms for x in LOSSES]
    if outcome.centers is not None or outcome.center_indices is not None:
        options["center_indices"] = outcome.center_indices
        audits.append(audit_prf(instance, outcome.centers, **options))
    for audit in share_bounds(audits):
        bounds = (audit.ratio, audit.ratio) if audit.optimal else (audit.lower, audit.upper)
        readings.append((audit.axiom, audit.loss or "", *bounds, audit.optimal))
    costs = clustering_costs(instance, outcome.labels)
    return readings + [(name, "", cost, cost, True) for name, cost in costs.items()]
