"""The least cost at one target after another. They share clusterings, threats and bounds."""

import math
from typing import NamedTuple

import numpy as np

from propfair.algorithms.baselines import kmeans, kmedoids
from propfair.algorithms.costs import check_squares_fit, is_euclidean, kmeans_cost
from propfair.algorithms.greedy import nearest_agents
from propfair.algorithms.optimise.cheapest.cost_floor import CostFloor
from propfair.algorithms.optimise.cheapest.proof import Proof
from propfair.algorithms.optimise.cheapest.result import CheapestClustering
from propfair.algorithms.optimise.coarse_repairing import repairing
from propfair.algorithms.optimise.fairest import FairestSearch
from propfair.algorithms.optimise.judge import Audited, Judge, Threat
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError
from propfair.instances.arithmetic import TOLERANCE, Number, nearest_float
from propfair.instances.interval import Interval
from propfair.instances.pair_limit import check_paired

_FEW = 14  # rows, whose clusterings are walked sooner than a local search would end
_IN_REACH = 60  # rows, for which the proof may well end
_QUICK = 0.03  # the share of the time for a first try at the proof
_PATIENCE = 2  # local searches in a row that find nothing cheaper


class Priced(NamedTuple):
    cost: float
    audited: Audited


class Pricing:
    """For several targets, begin with the highest: its bound then holds for the others."""

    def __init__(self, judge: Judge, seed: int) -> None:
        if judge.instance.loss_function is not None:
            raise InputError("costs need distances, but the instance has only a loss function")
        check_paired(judge.instance.n, "the cheapest clustering")
        check_squares_fit(judge.instance)
        self.judge, self.instance, self.seed = judge, judge.instance, seed
        self.floor = CostFloor(judge)
        self.cheap = np.zeros(self.instance.n, np.intp)  # with no regard to fairness
        self.known: list[Priced] = []
        self.threats: list[Threat] = []
        self.lowers: dict[Number, float] = {}  # proven, by target
        self.nearest = judge.given.everyone
        with until_stopped():
            self.nearest = nearest_agents(judge.given, judge.effort)
            has_means = is_euclidean(self.instance) and self.instance.space is not None
            usual = kmeans if has_means else kmedoids
            self.cheap = usual(self.instance, judge.k, seed, judge.effort.share(0.1))[0]
        self.floor.rise(self.cheap, judge.effort.share(_QUICK))
        self._take_settled()

    def offer(self, audited: Audited) -> None:
        """Let a clustering serve every target that its audit proves."""
        self.known = [x for x in self.known if not _is_superseded(x.audited, audited)]
        self.known.append(Priced(kmeans_cost(self.instance, audited.labels), audited))

    def cheapest(self, target: Number, effort: Effort) -> CheapestClustering:
        """Where none is found to meet the target, the fairest stands in."""
        judge, target = self.judge, self.judge.checked_target(target)
        judge.effort = effort
        with until_stopped():
            self._solve(target)
        if self._best(target) is None and self._lower(target) == math.inf:
            with until_stopped(), judge.stage(0.25):
                FairestSearch(judge, self.seed).run()
        if not judge.best.audits:
            judge.audit(self.cheap)
        self.offer(judge.best)
        chosen = (self._best(target) or self.known[-1]).audited
        self.offer(judge.tightened(chosen))
        return self._result(target)

    def _result(self, target: Number) -> CheapestClustering:
        judge = self.judge
        best, given = self._best(target), judge.given
        cost, audited = best or min(self.known, key=lambda x: (x.audited.ratio.upper, x.cost))
        upper = cost if best else math.inf
        costs = Interval(upper if self._is_solved(target) else self._lower(target), upper)
        return CheapestClustering(
            given,
            costs,
            audits=judge.audits_of(judge.labelled(audited.labels, self.nearest), audited),
            costs=costs,
            total=cost,
            target=nearest_float(target),
            reached=best is not None,
            **judge.question,
        )

    def _best(self, target: Number) -> Priced | None:
        meeting = (x for x in self.known if x.audited.meets(target))
        return min(meeting, key=lambda x: (x.cost, x.audited.ratio.upper), default=None)

    def _upper(self, target: Number) -> float:
        return best.cost if (best := self._best(target)) else math.inf

    def _lower(self, target: Number) -> float:
        return max([self.floor.lower, *(x for alpha, x in self.lowers.items() if alpha >= target)])

    def _is_solved(self, target: Number) -> bool:
        return self._lower(target) * (1 + TOLERANCE) >= self._upper(target)

    def _solve(self, target: Number) -> None:
        judge = self.judge
        if not any(np.array_equal(x.audited.labels, self.cheap) for x in self.known):
            self.offer(judge.audit(self.cheap, target, share=0.15))
        self._prove(target, 0.3 if self.instance.n <= _FEW else _QUICK)
        if not self._is_solved(target):
            with judge.stage(0.25 if self.instance.n <= _IN_REACH else 0.85):
                self._search_locally(target)
        if not self._is_solved(target):
            self.floor.rise(self.cheap, judge.effort.share(0.85))
            self._take_settled()
            self._prove(target, 0.93)

    def _take_settled(self) -> None:
        if (walk := self.floor.whole) is not None:
            self.cheap = walk.in_own_order(walk.cheapest)

    def _prove(self, target: Number, share: float) -> None:
        if self.floor.whole is None or self._is_solved(target):
            return
        threats = self.threats if target < math.inf else []  # even an infinite gain meets it
        proof = Proof(self.judge, self.floor.whole, threats, target, self._lower(target))
        with self.judge.stage(share):
            for audited in proof.cheaper(self._upper(target)):
                self.offer(audited)
        self.lowers[target] = proof.lower

    def _search_locally(self, target: Number) -> None:
        """Repair, with moves for free: the cheapest clustering, or the fairest of the cheap."""
        judge, misses = self.judge, 0
        no_limits = np.zeros(judge.k, np.intp), self.instance.population
        while misses < _PATIENCE:
            judge.effort.check()
            best, self.seed = self._best(target), self.seed + 1
            cheaper = [x.audited for x in self.known if x.cost < self._upper(target)]
            nearly = min(cheaper, key=lambda x: x.ratio.upper, default=Audited(self.cheap))
            start = self.cheap if misses % 2 else nearly.labels
            shape = Shape(self.instance, start, *no_limits, judge.effort, move_weight=0.0)
            job = repairing(judge, target, shape, best and best.audited)
            try:
                job.search(self.seed)
            finally:
                if job.fair is not None:
                    self.offer(job.fair)
            misses = 0 if self._upper(target) * 1.001 < (best or [math.inf])[0] else misses + 1


def _is_superseded(old: Audited, new: Audited) -> bool:
    return old.ratio.upper >= new.ratio.upper and np.array_equal(old.labels, new.labels)
