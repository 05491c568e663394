"""Local search: close one center and open another. It proves nothing."""

import math
from contextlib import suppress

import numpy as np

from propfair.algorithms.optimise.centers.cuts import Cuts
from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.compiled import lean_kernel
from propfair.effort import Effort, OutOfTime
from propfair.instances.arithmetic import Agents, Floats

_FIRST_FINE = 0.02  # for a broken cut, as a share of the cost per center
_FADING = 0.7  # of the fines, from one descent to the next
_RAISES = 40  # of the fines, in one descent
_AUDIT_SHARE = 0.3  # of the time left, so that one hard audit does not end the search
_NOISE = 1e-12  # of a cost


def completed(siting: Siting, start: Marks, effort: Effort) -> Plan:
    """The kept slots, those of `start` that fit, and then each time the site that saves most."""
    slots, costs = siting.slots, siting.rough_costs
    merit = start | slots.kept
    with suppress(OutOfTime):
        while merit.sum() < slots.k:
            effort.check()
            counts = slots.counts(np.flatnonzero(merit))
            losses = costs[counts > 0].min(axis=0, initial=math.inf)
            totals = np.where(counts < slots.room, np.minimum(costs, losses).sum(axis=1), math.inf)
            site = totals.argmin()
            merit[slots.first[site] + counts[site]] = True
    return slots.best(merit)


@lean_kernel
def _swap_costs(costs: Floats, sites: Agents, worst: Floats, own: Floats, after: Floats) -> float:
    """The cost now. With site j for the r-th center, it is after[j, r] + after[j, -1]."""
    first, second, nearest, total = own[0], own[1], own[2], 0.0
    for agent in range(len(worst)):
        first[agent], second[agent], nearest[agent] = worst[agent], worst[agent], 0
        for center in range(len(sites)):
            cost = costs[sites[center], agent]
            if cost < first[agent]:
                first[agent], second[agent], nearest[agent] = cost, first[agent], center
            elif cost < second[agent]:
                second[agent] = cost
        total += first[agent]
        after[-1, int(nearest[agent])] += second[agent] - first[agent]
    after[-1, -1] = total
    for site in range(len(costs)):
        row, out = costs[site], after[site]
        for center in range(len(out)):
            out[center] = after[-1, center]
        for agent in range(len(row)):
            if row[agent] < second[agent]:
                farther = row[agent] if row[agent] > first[agent] else first[agent]
                out[int(nearest[agent])] -= second[agent] - farther
                out[-1] -= farther - row[agent]
    return total


class _Swaps:
    """All the plans that are one swap away: a row per slot that closes, a column per new one."""

    def __init__(self, siting: Siting, plan: Plan) -> None:
        slots, costs = siting.slots, siting.rough_costs
        self.plan, held, counts = plan, np.array(plan), slots.counts(plan)
        sites = slots.site[held]
        closable = ~slots.kept[held] & (slots.rank[held] == counts[sites] - 1)
        roomy = np.flatnonzero(counts < slots.room)
        self.closing: Agents = held[closable]
        self.opening: Agents = slots.first[roomy] + counts[roomy]
        after = np.zeros((len(costs), len(plan) + 1))  # its last row is also room for the sums
        self.cost = _swap_costs(
            costs, sites, siting.worst_costs, np.empty((3, costs.shape[1])), after
        )
        self.costs: Floats = (after[roomy, :-1] + after[roomy, -1:]).T[closable]
        self.costs[sites[closable, None] == roomy] = math.inf

    def penalties(self, cuts: Cuts, fines: Floats) -> Floats:
        rest = ([slot for slot in self.plan if slot != out] for out in self.closing.tolist())
        penalties = [cuts.penalties(others, self.opening, fines) for others in rest]
        return np.reshape(penalties, self.costs.shape)

    def after(self, swap: int) -> Plan:
        row, column = divmod(int(swap), len(self.opening))
        return tuple(sorted({*self.plan, int(self.opening[column])} - {int(self.closing[row])}))


class Descent:
    """Swaps that lower the cost plus a fine for each broken cut. Fines rise when none helps."""

    def __init__(self, siting: Siting, cuts: Cuts, plan: Plan) -> None:
        self.siting, self.cuts, self.swaps = siting, cuts, _Swaps(siting, plan)
        self.fines = np.zeros(0)

    def run(self, effort: Effort) -> Plan | None:
        """A cheap plan that meets the cuts, if one is found. A later call takes in new cuts."""
        first = _FIRST_FINE * (self.swaps.cost or 1) / len(self.swaps.plan)
        self.fines = np.append(self.fines, np.zeros(len(self.cuts) - len(self.fines)))
        self.fines = np.maximum(self.fines * _FADING, first)
        for _ in range(_RAISES):
            while self.swaps.costs.size and self._step():
                effort.check()
            if not (broken := self.cuts.lacking(self.swaps.plan) > 0).any():
                return self.swaps.plan
            self.fines[broken] *= 3
        return None

    def _step(self) -> bool:
        totals = self.swaps.costs + self.swaps.penalties(self.cuts, self.fines)
        now = self._total(self.swaps) * (1 - _NOISE)
        if not totals.min() < now:
            return False
        moved = _Swaps(self.siting, self.swaps.after(int(totals.argmin())))
        if is_better := self._total(moved) < now:  # rounding can promise more than it gives
            self.swaps = moved
        return is_better

    def _total(self, swaps: _Swaps) -> float:
        unmet = np.maximum(self.cuts.lacking(swaps.plan), 0) / self.cuts.needs
        return swaps.cost + float(self.fines @ unmet)


def pursue(goal: Goal, plan: Plan, effort: Effort, rounds: int) -> None:
    """From the unfair side: meet the known cuts cheaply, audit, and go on with the new cuts."""
    descent = Descent(goal.siting, goal.cuts, plan)
    for _ in range(rounds):
        effort.check()
        known, found = len(goal.cuts), descent.run(effort)
        if found is None:
            return
        goal.improved_by(found, effort.share(_AUDIT_SHARE))
        if len(goal.cuts) == known:
            return


def polish(goal: Goal, effort: Effort) -> None:
    """From the fair side: make the cheapest swap that passes its audit, while that saves cost."""
    while (plan := goal.best) is not None:
        effort.check()
        swaps = _Swaps(goal.siting, plan)
        broken = swaps.penalties(goal.cuts, np.ones(len(goal.cuts))) > 0
        costs = np.where(broken, math.inf, swaps.costs).ravel()
        for swap in costs.argsort()[: (costs < swaps.cost * (1 - _NOISE)).sum()]:
            effort.check()
            if goal.improved_by(swaps.after(swap), effort.share(_AUDIT_SHARE)):
                break
        else:
            return
