"""From a user's clustering to a fair one, with few moves and little added cost."""

import math
from collections.abc import Hashable, Iterable
from itertools import chain, count, islice
from numbers import Integral
from typing import Any

import numpy as np

from propfair.algorithms.optimise.judge import Judge, Judged
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.repair_result import Repair, named_labels
from propfair.algorithms.optimise.starts import fair_starts
from propfair.audit.ratio import Ratio
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, as_threshold, beyond, nearest_float
from propfair.gallery.generators import checked_seed
from propfair.reading.inputs import Clustering, as_clustering, checked_count
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.metrics import Metric
from propfair.interrupts import stoppable

_TRIES = 10  # of a descent
_SHORT, _LONG = 100, 200  # attempts of a polish
_WORTHWHILE = 1.0  # the least gain, in moves, after which to polish again


@stoppable
def repair(
    X: Any,
    labels: Any = None,
    *,
    target: Number = 1.0,
    axiom: str = "core",
    loss: str = "average",
    min_size: int | None = None,
    max_size: int | None = None,
    clusters: Iterable[Iterable[int]] | None = None,
    k: int | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
    solver: str = "auto",
    time_limit: float | None = 60,
    workers: int | None = None,
    seed: int = 0,
) -> Repair:
    """Move agents between clusters until an exact audit proves a ratio of at most `target`.

    Moving 1% of the agents weighs as much as raising the k-means cost by 1%. Clusters keep
    their names, none is emptied, and all end within `min_size` and `max_size`. If the target is
    not reached, `reached` is false and the result is the fairest clustering found.
    """
    effort = Effort.start(solver, time_limit, workers)
    given = as_clustering(X, labels, clusters=clusters, k=k, metric=metric, noise=noise)
    instance = given.instance
    if instance.loss_function is not None:
        raise InputError("repair needs distances, but the instance has only a loss function")
    if instance.n > DENSE_LIMIT:
        raise InputError(f"{instance.n:,} agents is past repair's limit of {DENSE_LIMIT:,}")
    judge = Judge(instance, given.k, axiom, loss, effort)
    goal = as_threshold(target, instance.exact)
    limits = _size_limits(given, min_size, max_size)
    job = _Repairing(judge, goal, Shape(instance, given.labels, *limits, effort))
    with until_stopped():
        job.run(checked_seed(seed))
    names = [*given.names, *islice(_unused_names(given.names), given.k - len(given.names))]
    return Repair(
        instance,
        judge.interval(job.result),
        labels=named_labels(names, job.result.labels),
        labels_before=named_labels(names, given.labels),
        before=Ratio(instance, judge.interval(job.before)),
        target=nearest_float(goal),
        reached=job.result.upper <= beyond(goal),
        axiom=axiom,
        loss=judge.loss,
        k=given.k,
        k_inferred=given.k_inferred,
    )


def _size_limits(given: Clustering, least: int | None, most: int | None) -> tuple[Agents, int]:
    """The fewest members of each cluster, and the most of any. Spare clusters may stay empty."""
    n, used = given.instance.n, len(given.names)
    usable = used if least else given.k
    floor = checked_count(least or 1, n, "min_size")
    unlimited = most is None or (isinstance(most, Integral) and most > n)
    ceiling = n if unlimited else checked_count(most, n, "max_size")
    if floor * used > n:
        raise InputError(f"{used} clusters of at least {floor} need more than the {n} agents")
    if ceiling * usable < n:
        raise InputError(f"{usable} clusters of at most {ceiling} cannot hold {n} agents")
    return floor * (np.arange(usable) < used).astype(np.intp), ceiling


def _unused_names(names: Iterable[Hashable]) -> Iterable[Hashable]:
    taken = set(names)
    numbered = all(isinstance(name, Integral) for name in taken)
    fresh = count(max(*taken, -1) + 1) if numbered else (f"new {i}" for i in count(1))  # type: ignore
    return (name for name in fresh if name not in taken)


class _Repairing:
    def __init__(self, judge: Judge, target: Number, shape: Shape) -> None:
        self.judge, self.target, self.shape, self.home = judge, target, shape, shape.home
        self.before = Judged(self.home, [])
        self.start = shape.within_limits(self.home)
        self.fair: Judged | None = None  # the cheapest clustering proven to meet the target

    @property
    def result(self) -> Judged:
        best = self.fair or self.judge.best
        return best if best.audits else Judged(self.start, [])

    def run(self, seed: int) -> None:
        judge, whole = self.judge, self.judge.effort
        first = judge.audit(self.start, share=0.15)
        self.before = first
        if (self.start != self.home).any():
            self.before = Judged(self.home, [])
            aside = Judge(judge.instance, judge.k, judge.axiom, judge.loss, whole)
            self.before = aside.audit(self.home, share=0.15)
        if first.lower <= beyond(self.target) < first.upper:
            first = judge.audit(self.start, self.target, share=0.5)
        if first.upper <= beyond(self.target):
            self.fair = first
            return
        with judge.stage(0.9):
            judge.effort.check()
            self._search(seed)
        if (result := self.result).lower < result.upper:
            final = judge.audit(result.labels)
            if self.fair and final.upper <= result.upper:
                self.fair = final
            elif not self.fair and final.upper <= judge.best.upper:
                judge.best = final

    def _search(self, seed: int) -> None:
        """Work from both ends: from the user's clustering, and back from a greedy one."""
        from propfair.algorithms.optimise.local.search import LocalSearch

        judge, target = self.judge, self.target
        search = LocalSearch(judge, self.shape, seed)

        def improve(found: Judged | None, attempts: int) -> None:
            if found is not None and found.upper <= beyond(target):
                for judged in chain([found], search.polish(found, target, attempts)):
                    choices = [self.fair or judged, judged]
                    self.fair = min(choices, key=lambda one: search.energy(one.labels))

        with judge.stage(0.25):
            improve(search.reach(self.start, target), _SHORT)
        with judge.stage(0.3 if self.fair else 0.8):
            for labels in map(self.shape.fitted, fair_starts(judge)):
                greedy = judge.audit(labels, target, share=0.5)
                fair = greedy.upper <= beyond(target)
                if found := greedy if fair else search.reach(labels, target):
                    improve(found, _SHORT)
                    break
        with judge.stage(0.5):
            for found in search.restructure(self.start, target):
                improve(found, _SHORT)
        if self.fair is None:
            search.descend(target, _TRIES)
            improve(judge.best, _SHORT)
        energy = math.inf
        while self.fair and energy - _WORTHWHILE > (energy := search.energy(self.fair.labels)):
            improve(self.fair, _LONG)
