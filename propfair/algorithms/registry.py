"""Clustering algorithms by name, behind one signature."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.counts import checked_count
from propfair.instances.instance import Instance
from propfair.interrupts import at_once, stoppable
from propfair.reading.inputs import as_clustering
from propfair.registry import LABEL_AXIOMS, LOSSES, imported, plain_name
from propfair.report.text import ratio_text


@dataclass(frozen=True, eq=False)
class Clustered:
    """One label per agent, numbered from 0, and the centers if the algorithm has any."""

    labels: Agents
    centers: Floats | None = None  # coordinates, or distances to them, if they are not agents
    center_indices: Agents | None = None  # where they are
    remark: str = ""  # what else the algorithm found out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Agents:
        return self.labels.astype(dtype or self.labels.dtype)


Algorithm: TypeAlias = Callable[[Instance, int], Clustered]

_LEAST_SECONDS = 0.4  # so that small data is clustered even if starting up has used the limit


@dataclass(frozen=True)
class _Settings:
    seed: int
    loss: Any
    axiom: Any
    candidates: Any
    solving: dict[str, Any]  # solver, time_limit and workers
    time_limit: float | None  # for the polynomial algorithms


def _loaded(module: str, name: str) -> Any:
    """Each algorithm is imported when it runs, which keeps the command's start short."""
    return getattr(import_module(f"propfair.algorithms.{module}"), name)


def _baseline(name: str, instance: Instance, k: int, settings: _Settings) -> Clustered:
    effort = Effort.start(time_limit=settings.time_limit)
    labels, centers = _loaded("baselines", name)(instance, k, settings.seed, effort)
    remark = "The time limit stopped the clustering early: a longer run may give other labels."
    placed = {"centers" if name == "kmeans" else "center_indices": centers}
    return Clustered(labels, **placed, remark="" if effort.seconds_left else remark)


def _greedy_capture(instance: Instance, k: int, settings: _Settings) -> Clustered:
    return Clustered(
        _loaded("capture", "greedy_capture")(instance, k, time_limit=settings.time_limit)
    )


def _greedy_cohesive(instance: Instance, k: int, settings: _Settings) -> Clustered:
    rule = _loaded("cohesive", "greedy_cohesive")
    return Clustered(rule(instance, k, loss=settings.loss, **settings.solving))


def _opened(module: str, name: str, instance: Instance, k: int, settings: _Settings) -> Clustered:
    rule = _loaded(module, name)
    chosen = rule(instance, k, candidates=settings.candidates, time_limit=settings.time_limit)
    if not chosen.discrete:
        return Clustered(chosen.labels, center_indices=chosen.indices)
    if chosen.points is None:
        return Clustered(chosen.labels, settings.candidates[:, chosen.indices])
    return Clustered(chosen.labels, chosen.points)


@stoppable
def _fairest(instance: Instance, k: int, settings: _Settings) -> Clustered:
    asked = {"axiom": settings.axiom, "loss": settings.loss, "seed": settings.seed}
    found = _loaded("optimise.fairest", "fairest_clustering")(
        instance, k, **asked, **settings.solving
    )
    remark = f"The least {found.axiom} ratio of any clustering is {ratio_text(found.interval)}."
    return Clustered(found.labels, remark=remark)


_BUILT_IN: dict[str, Callable[[Instance, int, _Settings], Clustered]] = {
    "kmeans": partial(_baseline, "kmeans"),
    "kmedoids": partial(_baseline, "kmedoids"),
    "greedy-capture": _greedy_capture,
    "greedy-cohesive": _greedy_cohesive,
    "sear": partial(_opened, "sear", "sear"),
    "greedy-capture-centers": partial(_opened, "center_capture", "greedy_capture_centers"),
    "fairest": _fairest,
    "line": lambda instance, k, _: Clustered(_loaded("line", "line_clustering")(instance, k)),
}
NAMES = tuple(_BUILT_IN)
CHOOSE_AMONG_CANDIDATES = ("sear", "greedy-capture-centers")


def find_algorithm(
    name: str | Callable[[Instance, int], Any],
    *,
    seed: int = 0,
    loss: Any = "average",
    axiom: Any = "core",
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
        _own_function(name)
        return partial(_run_own, name)
    known = plain_name(name)
    if known not in _BUILT_IN:
        raise InputError(
            f"unknown algorithm {name!r}: choose {', '.join(NAMES)}, or give module:function"
        )
    for registry, given in ((LOSSES, loss), (LABEL_AXIOMS, axiom)):
        if isinstance(given, str) and ":" not in given and plain_name(given) != "both":
            registry.path(given)  # a slip is named even if this algorithm does not use it
    limit = solving.get("time_limit") if limit_all else None
    limit = None if limit is None else max(limit, _LEAST_SECONDS)
    return partial(_run_built_in, known, _Settings(seed, loss, axiom, candidates, solving, limit))


def _run_built_in(name: str, settings: _Settings, instance: Instance, k: int) -> Clustered:
    return _BUILT_IN[name](instance, checked_count(k, instance.n), settings)


def _run_own(own: str | Callable[[Instance, int], Any], instance: Instance, k: int) -> Clustered:
    with at_once():  # on a copy, since it may write to the instance
        result = (own if callable(own) else _own_function(own))(deepcopy(instance), k)
    if isinstance(result, Clustered):
        return result
    try:
        return Clustered(as_clustering(instance, result, k=k).labels)
    except InputError as error:
        name = getattr(own, "__name__", own)
        raise InputError(f"{name} did not return a clustering: {error}") from None


def _own_function(name: str) -> Callable[[Instance, int], Any]:
    if not callable(function := imported(name)):
        raise InputError(f"{name} is not a function algorithm(instance, k)")
    return function
