"""From a user's clustering to a fair one, with few moves and little added cost."""

import math
from collections.abc import Hashable, Iterable
from copy import copy
from fractions import Fraction
from itertools import chain, count, islice
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np

from propfair.algorithms.optimise.about_centers import refuse_centers
from propfair.algorithms.optimise.judge import Audited, Judge
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.local.search import LocalSearch
from propfair.algorithms.optimise.local.single_moves import descend_by_moves
from propfair.algorithms.optimise.repair_result import Repair, named_labels
from propfair.audit.any_axiom import SolverOptions
from propfair.audit.label_axiom import Axiom
from propfair.audit.ratio import Ratio
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, as_threshold, beyond, nearest_float
from propfair.instances.counts import checked_seed
from propfair.instances.instance import DENSE_LIMIT, Instance
from propfair.instances.metrics import Metric
from propfair.instances.quota import QuotaRule
from propfair.interrupts import stoppable
from propfair.models.loss import Loss
from propfair.reading.inputs import as_clustering

_TRIES = 10  # of a descent
_SHORT, _LONG = 100, 200  # attempts of a polish
_WORTHWHILE = 1.0  # the least gain, in moves, after which to polish again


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
    if (rows := len(instance.agents)) > DENSE_LIMIT:
        raise InputError(f"{rows:,} agents is past repair's limit of {DENSE_LIMIT:,}")
    judge = Judge(instance, given.quota, axiom, loss, effort)
    instance = judge.given
    goal = as_threshold(target, instance.exact)
    used, home = np.unique(given.labels[instance.agents], return_inverse=True)
    limits = _size_limits(judge, len(used), min_size, max_size)
    job = _Repairing(judge, goal, Shape(judge.instance, home, *limits, effort))
    with until_stopped():
        job.run(checked_seed(seed))
    names = [*given.names, *islice(_unused_names(given.names), judge.k - len(used))]
    after = given.labels.copy()
    after[instance.agents] = np.r_[used, len(given.names) : len(names)][job.result.labels]
    return Repair(
        instance,
        job.result.ratio,
        labels=named_labels(names, after),
        labels_before=named_labels(names, given.labels),
        before=Ratio(instance, job.before.ratio),
        target=nearest_float(goal),
        reached=job.result.meets(goal),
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


class _Repairing:
    def __init__(self, judge: Judge, target: Number, shape: Shape) -> None:
        self.judge, self.target, self.shape, self.home = judge, target, shape, shape.home
        self.before = Audited(self.home)
        self.start = shape.within_limits(self.home)
        self.fair: Audited | None = None  # the cheapest clustering proven to meet the target

    @property
    def result(self) -> Audited:
        best = self.fair or self.judge.best
        return best if best.audits else Audited(self.start)

    def run(self, seed: int) -> None:
        judge = self.judge
        self.before = first = judge.audit(self.start, share=0.15)
        if (self.start != self.home).any():
            self.before = Audited(self.home)
            self.before = copy(judge).audit(self.home, share=0.15)  # it breaks the size limits
        if first.ratio.lower <= beyond(self.target) < first.ratio.upper:
            first = judge.audit(self.start, self.target, share=0.5)
        if first.meets(self.target):
            self.fair = first
            return
        with judge.stage(0.9):
            judge.effort.check()
            self._search(seed) if judge.is_compiled else self._walk_back()
        if not (result := self.result).ratio.optimal:
            final = judge.audit(result.labels)
            if self.fair and final.ratio.upper <= result.ratio.upper:
                self.fair = final
            elif not self.fair and final.ratio.upper <= judge.best.ratio.upper:
                judge.best = final

    def _walk_back(self) -> None:
        """For any loss and axiom: start from a fair clustering, and send home whom it can spare."""
        judge, target = self.judge, self.target
        audits = (judge.audit(self.shape.fitted(x), target, 0.3) for x in judge.fair_starts())
        self.fair = next((one for one in audits if one.meets(target)), None)
        if self.fair is None:
            descend_by_moves(judge, self.shape, target)
            self.fair = judge.best if judge.best.meets(target) else None
        for agent in np.flatnonzero(self.fair.labels != self.home) if self.fair else ():
            judge.effort.check()
            labels = self.result.labels.copy()
            labels[agent] = self.home[agent]
            audited = judge.audit(self.shape.within_limits(labels), target, 0.3)
            self.fair = audited if audited.meets(target) else self.fair

    def _search(self, seed: int) -> None:
        """Work from both ends: from the user's clustering, and back from a greedy one."""
        judge, target = self.judge, self.target
        search = LocalSearch(judge, self.shape, seed)

        def improve(found: Audited | None, attempts: int) -> None:
            if found is not None and found.meets(target):
                for audited in chain([found], search.polish(found, target, attempts)):
                    choices = [self.fair or audited, audited]
                    self.fair = min(choices, key=lambda one: search.energy(one.labels))

        with judge.stage(0.25):
            improve(search.reach(self.start, target), _SHORT)
        with judge.stage(0.3 if self.fair else 0.8):
            for labels in map(self.shape.fitted, judge.fair_starts()):
                greedy = judge.audit(labels, target, share=0.5)
                if found := greedy if greedy.meets(target) else search.reach(labels, target):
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
