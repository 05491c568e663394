"""Clustering algorithms by name, behind one signature."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np

from propfair.effort import Effort
from propfair.errors import InputError, UnservedQuota
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.centers import Centers
from propfair.instances.counts import checked_count
from propfair.instances.instance import Instance
from propfair.instances.quota import QuotaRule, checked_rule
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
    candidate_indices: Agents | None = None  # which candidates the `centers` are, if they are any

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Agents:
        return self.labels.astype(dtype or self.labels.dtype)


Algorithm: TypeAlias = Callable[[Instance, int], Clustered]

_LEAST_SECONDS = 0.4  # so that small data is clustered even if starting up has used the limit
_CUT_SHORT = "The time limit stopped the clustering early: a longer run may give other labels."
NO_CENTERS = (
    "the algorithm gives no centers, which this axiom or loss needs: choose one such as sear, "
    "greedy-capture-centers, kmedoids or kmeans"
)
_RULES = {  # each is imported when it runs, which keeps the command's start short
    "kmeans": "baselines:kmeans",
    "kmedoids": "baselines:kmedoids",
    "greedy-capture": "capture:greedy_capture",
    "greedy-cohesive": "cohesive:greedy_cohesive",
    "sear": "sear:sear",
    "greedy-capture-centers": "center_capture:greedy_capture_centers",
    "fairest": "optimise.fairest:fairest_clustering",
    "line": "line:line_clustering",
}
NAMES = tuple(_RULES)
CHOOSE_AMONG_CANDIDATES = ("sear", "greedy-capture-centers")


@dataclass(frozen=True, eq=False)
class _BuiltIn:
    name: str
    seed: int
    loss: Any
    axiom: Any
    candidates: Any
    quota: QuotaRule
    solving: dict[str, Any]  # the `SolverOptions`
    time_limit: float | None  # for the polynomial algorithms

    @property
    def reads_only_candidates(self) -> bool:
        """Whether, given candidates, it makes no use of the distances between agents."""
        return self.name in CHOOSE_AMONG_CANDIDATES

    def __call__(self, instance: Instance, k: int) -> Clustered:
        function = resolve_name(f"propfair.algorithms.{_RULES[self.name]}")
        rule = partial(function, instance, checked_count(k, instance.population))
        if self.name not in ("kmeans", "kmedoids"):  # which know no entitlement
            rule = partial(rule, quota=self.quota)
        match self.name:
            case "kmeans" | "kmedoids":
                labels, centers = rule(self.seed, effort := Effort.start("auto", self.time_limit))
                placed = {"centers" if self.name == "kmeans" else "center_indices": centers}
                return Clustered(labels, **placed, remark="" if effort.seconds_left else _CUT_SHORT)
            case "greedy-capture":
                return Clustered(rule(time_limit=self.time_limit))
            case "greedy-cohesive":
                return self._cohesive(rule)
            case name if name in CHOOSE_AMONG_CANDIDATES:
                chosen = rule(candidates=self.candidates, time_limit=self.time_limit)
                return _placed(chosen, self.candidates)
            case "fairest":
                return self._fairest(rule)
        return Clustered(rule())

    def _cohesive(self, rule: Callable[..., Any]) -> Clustered:
        from propfair.algorithms.greedy import GuaranteeLost

        try:
            outcome = rule(loss=self.loss, candidates=self.candidates, **self.solving)
        except GuaranteeLost as lost:
            return Clustered(lost.labels, remark=f"{lost}.")
        if isinstance(outcome, Centers):
            return _placed(outcome, self.candidates)
        return Clustered(outcome)

    @stoppable
    def _fairest(self, rule: Callable[..., Any]) -> Clustered:
        found = rule(axiom=self.axiom, loss=self.loss, seed=self.seed, **self.solving)
        among = "any clustering" + " that keeps each row whole" * bool(found.instance.weighting)
        remark = f"The least {found.axiom} ratio of {among} is {ratio_text(found.interval)}."
        return Clustered(found.labels, remark=remark)


@dataclass(frozen=True, eq=False)
class _Own:
    function: str | Callable[..., Any]
    candidates: Any
    gives_centers: bool

    def __call__(self, instance: Instance, k: int) -> Clustered:
        function, offered = _own_function(self.function), {}
        if self.candidates is not None and self.gives_centers and _takes_candidates(function):
            offered = {"candidates": self.candidates}
        with at_once():  # on copies, since it may write to them
            result = function(deepcopy(instance), k, **deepcopy(offered))
        if isinstance(result, Clustered):
            return result
        try:
            if self.gives_centers:
                return _read_centers(result, instance, k, offered.get("candidates"))
            return Clustered(as_clustering(instance, result, k=k).labels)
        except InputError as error:
            name = getattr(self.function, "__name__", self.function)
            wanted = "centers" if self.gives_centers else "a clustering"
            raise InputError(f"{name} did not return {wanted}: {error}") from None


def find_algorithm(
    name: str | Callable[..., Any],
    *,
    seed: int = 0,
    loss: Any = "average",
    axiom: Any = "core",
    candidates: Any = None,
    quota: QuotaRule | None = None,
    limit_all: bool = False,
    centers: bool = False,
    **solving: Any,
) -> Algorithm:
    """The algorithm with this name, or a user's `module:function` or function.

    That gives labels or, if `centers` are wanted, what `_read_centers` takes. It then gets the
    candidates too, if there are any and it has a parameter `candidates`.

    `loss`, `axiom`, `candidates`, `quota` and the solving options go to the algorithms that take
    them. The polynomial ones run to the end, unless `limit_all`. The result can be pickled.
    """
    if callable(name) or ":" in name:
        _own_function(name)
        return _Own(name, candidates, centers)
    known = plain_name(name)
    if known not in _RULES:
        raise InputError(
            f"unknown algorithm {name!r}: choose {', '.join(NAMES)}, or give module:function"
        )
    for registry, given in ((LOSSES, loss), (LABEL_AXIOMS, axiom)):
        if isinstance(given, str) and ":" not in given and plain_name(given) != "both":
            registry.path(given)  # a slip is named even if this algorithm does not use it
    limit = solving.get("time_limit") if limit_all else None
    limit = None if limit is None else max(limit, _LEAST_SECONDS)
    return _BuiltIn(known, seed, loss, axiom, candidates, checked_rule(quota), solving, limit)


def at_quota_or_hare(algorithm: Algorithm, instance: Instance, k: int) -> Clustered:
    """An outcome to audit. An algorithm that cannot serve the audit's quota runs at Hare's."""
    try:
        return algorithm(instance, k)
    except UnservedQuota:
        if not isinstance(algorithm, _BuiltIn):
            raise
    remark = f"{algorithm.name} cannot serve so low a quota, and ran at Hare's."
    return replace(replace(algorithm, quota="hare")(instance, k), remark=remark)


def among(algorithm: Any, candidates: Any) -> Algorithm:
    """A result of `find_algorithm`, now with these candidates."""
    return algorithm if candidates is None else replace(algorithm, candidates=candidates)


def _placed(chosen: Centers, candidates: Any) -> Clustered:
    if not chosen.discrete:
        return Clustered(chosen.labels, center_indices=chosen.indices)
    centers = candidates[:, chosen.indices] if chosen.points is None else chosen.points
    return Clustered(chosen.labels, centers, candidate_indices=chosen.indices)


def _read_centers(result: Any, instance: Instance, k: int, candidates: Any) -> Clustered:
    """From `Centers`, a fitted model, a flat list of positions among the candidates or else the
    agents, a table as `centers=` takes it, or a dict of those keywords and `labels`.
    """
    from propfair.reading.centered_clustering import as_centered_clustering

    if result is None:
        raise InputError("it returned None")
    if isinstance(result, Mapping):
        given = dict(result)
        if not given or given.keys() - {"labels", "centers", "center_indices"}:
            raise InputError(
                f'a dict takes "labels", "centers" or "center_indices", not {[*given]}'
            )
    elif isinstance(result, Centers):
        given = {"labels": result}
    else:
        is_flat = np.iterable(result) and all(isinstance(x, Integral) for x in result)
        given = {"center_indices" if is_flat else "centers": result}
    read = as_centered_clustering(instance, **given, candidates=candidates, k=k)
    assert read.centers is not None
    if read.centers.agents is not None:
        return Clustered(read.labels, center_indices=read.centers.agents)
    centers = read.centers.coordinates
    if centers is None:
        centers = read.instance.as_given(read.centers.table())
    positions = given.get("center_indices")
    if isinstance(result, Centers) and result.discrete and candidates is not None:
        positions = result.indices
    positions = [*positions.values()] if isinstance(positions, Mapping) else positions
    chosen = None if positions is None else np.array([*positions], dtype=np.intp)
    return Clustered(read.labels, centers, candidate_indices=chosen)


def _takes_candidates(function: Callable[..., Any]) -> bool:
    try:
        return "candidates" in inspect.signature(function).parameters
    except ValueError:  # a compiled function may show no signature
        return False


def _own_function(name: Any) -> Callable[..., Any]:
    if not callable(function := name if callable(name) else imported(name)):
        raise InputError(f"{name} is not a function algorithm(instance, k)")
    return function
