"""Clustering algorithms by name, behind one signature."""

import os
import sys
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias

from propfair.audit.ratio import Ratio
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats
from propfair.reading.inputs import as_clustering, checked_count
from propfair.instances.instance import Instance
from propfair.interrupts import at_once, stoppable
from propfair.report.text import ratio_text


@dataclass(frozen=True, eq=False)
class Outcome:
    """One label per agent, numbered from 0, and the centers if the algorithm has any."""

    labels: Agents
    centers: Floats | None = None  # coordinates, or distances to them, if they are not agents
    center_indices: Agents | None = None  # where they are
    remark: str = ""  # what else the algorithm found out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Agents:
        return self.labels.astype(dtype or self.labels.dtype)


Algorithm: TypeAlias = Callable[[Instance, int], Outcome]

_LEAST_SECONDS = 0.4  # so that small data is clustered even if starting up has used the limit


@dataclass(frozen=True)
class _Settings:
    seed: int
    loss: str
    axiom: str
    candidates: Any
    solving: dict[str, Any]  # solver, time_limit and workers
    time_limit: float | None  # for the polynomial algorithms


def _kmeans(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.baselines import kmeans

    effort = Effort.start(time_limit=settings.time_limit)
    return Outcome(*kmeans(instance, k, settings.seed, effort), remark=_cut_short(effort))


def _kmedoids(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.baselines import kmedoids

    effort = Effort.start(time_limit=settings.time_limit)
    labels, medoids = kmedoids(instance, k, settings.seed, effort)
    return Outcome(labels, center_indices=medoids, remark=_cut_short(effort))


def _cut_short(effort: Effort) -> str:
    remark = "The time limit stopped the clustering early: a longer run may give other labels."
    return "" if effort.seconds_left else remark


def _greedy_capture(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.capture import greedy_capture

    return Outcome(greedy_capture(instance, k, time_limit=settings.time_limit))


def _greedy_cohesive(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.cohesive import greedy_cohesive

    return Outcome(greedy_cohesive(instance, k, loss=settings.loss, **settings.solving))


def _sear(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.sear import sear

    return _opened(sear, instance, k, settings)


def _greedy_capture_centers(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.center_capture import greedy_capture_centers

    return _opened(greedy_capture_centers, instance, k, settings)


def _opened(rule: Callable[..., Any], instance: Instance, k: int, settings: _Settings) -> Outcome:
    chosen = rule(instance, k, candidates=settings.candidates, time_limit=settings.time_limit)
    if not chosen.discrete:
        return Outcome(chosen.labels, center_indices=chosen.indices)
    if chosen.points is None:
        return Outcome(chosen.labels, settings.candidates[:, chosen.indices])
    return Outcome(chosen.labels, chosen.points)


@stoppable
def _fairest(instance: Instance, k: int, settings: _Settings) -> Outcome:
    from propfair.algorithms.fairest import fairest_clustering

    options: dict[str, Any] = {
        "axiom": settings.axiom,
        "loss": settings.loss,
        "seed": settings.seed,
    }
    found = fairest_clustering(instance, k, **options, **settings.solving)
    least = ratio_text(Ratio.to_dict(found))
    remark = f"The least {settings.axiom} ratio of any clustering is {least}."
    return Outcome(as_clustering(instance, found.labels, k=k).labels, remark=remark)


def _line(instance: Instance, k: int, _: _Settings) -> Outcome:
    from propfair.algorithms.line import line_clustering

    return Outcome(line_clustering(instance, k))


_BUILT_IN = {
    "kmeans": _kmeans,
    "kmedoids": _kmedoids,
    "greedy-capture": _greedy_capture,
    "greedy-cohesive": _greedy_cohesive,
    "sear": _sear,
    "greedy-capture-centers": _greedy_capture_centers,
    "fairest": _fairest,
    "line": _line,
}
NAMES = tuple(_BUILT_IN)
CHOOSE_AMONG_CANDIDATES = ("sear", "greedy-capture-centers")


def plain_name(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace("k-me", "kme")


def find_algorithm(
    name: str | Callable[[Instance, int], Any],
    *,
    seed: int = 0,
    loss: str = "average",
    axiom: str = "core",
    candidates: Any = None,
    limit_all: bool = False,
    **solving: Any,
) -> Algorithm:
    """The algorithm with this name, or a user's `module:function` or function that gives labels.

    `loss`, `axiom`, `candidates` and the solving options go to the algorithms that take them. The
    polynomial ones run to the end, unless `limit_all`. The result can be pickled.
    """
    if callable(name):
        return partial(_run_own, name)
    if ":" in name:
        _imported(name)
        return partial(_run_own, name)
    known = plain_name(name)
    if known not in _BUILT_IN:
        raise InputError(
            f"unknown algorithm {name!r}: choose {', '.join(NAMES)}, or give module:function"
        )
    limit = solving.get("time_limit") if limit_all else None
    limit = None if limit is None else max(limit, _LEAST_SECONDS)
    return partial(_run_built_in, known, _Settings(seed, loss, axiom, candidates, solving, limit))


def _run_built_in(name: str, settings: _Settings, instance: Instance, k: int) -> Outcome:
    return _BUILT_IN[name](instance, checked_count(k, instance.n), settings)


def _run_own(own: str | Callable[[Instance, int], Any], instance: Instance, k: int) -> Outcome:
    with at_once():  # on a copy, since it may write to the instance
        result = (own if callable(own) else _imported(own))(deepcopy(instance), k)
    if isinstance(result, Outcome):
        return result
    try:
        return Outcome(as_clustering(instance, result, k=k).labels)
    except InputError as error:
        name = getattr(own, "__name__", own)
        raise InputError(f"{name} did not return a clustering: {error}") from None


def _imported(name: str) -> Callable[[Instance, int], Any]:
    module, _, attribute = name.rpartition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # a console script, unlike `python -m`, does not look there
    try:
        function = getattr(import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"cannot load the algorithm {name}: {error}") from None
    if not callable(function):
        raise InputError(f"{name} is not a function algorithm(instance, k)")
    return function
