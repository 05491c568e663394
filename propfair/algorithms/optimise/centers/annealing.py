"""Simulated annealing for PF, on the weight that would move to each site. It proves nothing.

Among thousands of close candidates a cut rules out little. This sees all of PF's groups at once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.compiled import lean_kernel
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import TOLERANCE, Floats, nearest_float
from propfair.instances.weights import Copies

Ranks = NDArray[np.int32]

_TRIES = 30  # of new sites, in one center's turn
_MOST_ROUNDS = 200  # in each of which every center has a turn
_HOT, _COLD = 0.03, 0.001  # the rise that is often accepted, as a share of the cost per center
_FINE_STEP = 1.3  # by which the fine rises in a round of unfair plans, and falls in a fair one
_MOST_FINE = 1000
_BLOCK_ENTRIES = 1 << 18


@lean_kernel
def _count_preferred(costs: Floats, order: Ranks, factor: float, preferred: Ranks) -> None:
    """For each agent and site, how many sites are nearer than that one by more than the factor."""
    for agent in range(len(order)):
        own, sites, count = costs[agent], order[agent], 0
        for site in sites:
            while factor * own[sites[count]] < own[site] and sites[count] != site:
                count += 1
            preferred[agent, site] = count


@lean_kernel
def _shift(order: Ranks, copies: Copies, before: Ranks, after: Ranks, support: Copies) -> None:
    """Each agent's weight goes to its first `after` sites, instead of its first `before`."""
    for agent in range(len(order)):
        old, new = before[agent], after[agent]
        weight = copies[agent] if new > old else -copies[agent]
        for place in range(min(old, new), max(old, new)):
            support[order[agent, place]] += weight


class Annealing:
    """An agent wants the first `wanted` sites of its order, which adds to their `support`."""

    def __init__(self, goal: Goal, effort: Effort) -> None:
        self.goal, self.siting, self.slots = goal, goal.siting, goal.siting.slots
        self.costs, instance = self.siting.rough_costs, self.siting.instance
        self.copies = instance.copies[instance.agents]
        self.order = np.empty(self.costs.T.shape, np.int32)  # each agent's sites, the nearest first
        self.preferred = np.empty(self.costs.shape, np.int32)
        factor = min(nearest_float(goal.level.limit), 1e100) * (1 - goal.level.strict * TOLERANCE)
        height = 1 + _BLOCK_ENTRIES // len(self.costs)
        for start in range(0, len(self.order), height):
            effort.check()
            rows = slice(start, start + height)
            block = np.ascontiguousarray(self.costs.T[rows])
            self.order[rows], counts = block.argsort(axis=1), np.empty(block.shape, np.int32)
            _count_preferred(block, self.order[rows], factor, counts)
            self.preferred[:, rows] = counts.T
        self.random, self.fine = np.random.default_rng(len(goal.cuts)), 0.1
        self.best: tuple[float, float, Plan] = math.inf, math.inf, ()

    def run(self, start: Plan, effort: Effort) -> Plan:
        """The cheapest plan on the way that looked fair, or else the one that came nearest."""
        slots, seconds = self.slots, effort.seconds_left
        self.sites = slots.site[list(start)]
        self.wanted = self.preferred[self.sites].min(axis=0)
        self.support = self._shifted(
            0 * self.wanted, self.wanted, np.zeros(len(self.costs), np.int64)
        )
        self.cost = self.costs[self.sites].min(axis=0).sum()
        self.best = self._excess(self.support), self.cost, start
        movable = np.flatnonzero(~slots.kept[list(start)])
        rounds = min(_MOST_ROUNDS, 1 + len(self.costs) // 10)
        with until_stopped():
            for done in range(rounds):
                for center in self.random.permutation(movable).tolist():
                    effort.check()
                    spent = 1 - effort.seconds_left / seconds if seconds < math.inf else 0
                    heat = _HOT * (_COLD / _HOT) ** max(done / rounds, spent)
                    self._turn(center, heat / slots.k)
                    step = _FINE_STEP ** (1 / len(movable))
                    step = step if self._excess(self.support) else 1 / step
                    self.fine = min(self.fine * step, _MOST_FINE)
        return self.best[-1]

    def _turn(self, center: int, heat: float) -> None:
        others = np.delete(self.sites, center)
        losses = self.costs[others].min(axis=0, initial=math.inf)
        most = self.preferred[others].min(axis=0, initial=len(self.costs))
        now = self.cost * (1 + self.fine * self._excess(self.support))
        around = self.order[self.preferred[self.sites[center]].argmin()]
        # Near sites are tried most, but any may be.
        tried = around[((len(around) + 1) ** self.random.random(_TRIES)).astype(int) - 1]
        for site, luck in zip(tried, self.random.exponential(heat, _TRIES), strict=True):
            cost, allowed = np.minimum(losses, self.costs[site]).sum(), now + luck * self.cost
            if cost >= allowed or site in self.sites:
                continue
            wanted = np.minimum(most, self.preferred[site])
            support = self._shifted(self.wanted, wanted, self.support.copy())
            excess = self._excess(support)
            if (total := cost * (1 + self.fine * excess)) >= allowed:
                continue
            sites = np.insert(others, center, site)
            plan = self.slots.filled(np.bincount(sites, minlength=len(self.costs)))
            if all(condition.holds(plan) for condition in self.goal.conditions):
                self.sites, self.wanted, self.support = sites, wanted, support
                self.cost, now, self.best = cost, total, min(self.best, (excess, cost, plan))

    def _shifted(self, before: Ranks, after: Ranks, support: Copies) -> Copies:
        _shift(self.order, self.copies, before, after, support)
        return support

    def _excess(self, support: Copies) -> float:
        """0 if no site has a quota of support."""
        quota = self.siting.quota.size
        return math.sqrt((support[support >= quota] - (quota - 1)).sum(dtype=float) / quota)
