"""Local search: close one center and open another. It proves nothing."""

import math
from contextlib import suppress

import numpy as np

from propfair.algorithms.optimise.centers.cuts import Cuts
from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.effort import Effort, OutOfTime
from propfair.instances.arithmetic import Agents, Floats

_FIRST_FINE = 0.02  # for a broken cut, as a share of the cost per center
_RAISES = 30  # of the fines, in one descent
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
        own, agents = costs[sites], np.arange(costs.shape[1])
        nearest = own.argmin(axis=0)
        first = own[nearest, agents]
        own[nearest, agents] = math.inf
        served = (nearest == np.flatnonzero(closable)[:, None]).astype(np.float64)
        self.cost = float(first.sum())
        with_new = np.minimum(costs, first).sum(axis=1)
        without_old = served @ (np.clip(costs, first, own.min(axis=0)) - first).T
        self.costs: Floats = (with_new + without_old)[:, roomy]
        self.costs[sites[closable, None] == roomy] = math.inf

    def penalties(self, cuts: Cuts, fines: Floats) -> Floats:
        rest = ([slot for slot in self.plan if slot != out] for out in self.closing.tolist())
        penalties = [cuts.penalties(others, self.opening, fines) for others in rest]
        return np.reshape(penalties, self.costs.shape)

    def after(self, swap: int) -> Plan:
        row, column = divmod(int(swap), len(self.opening))
        return tuple(sorted({*self.plan, int(self.opening[column])} - {int(self.closing[row])}))


def descended(siting: Siting, cuts: Cuts, plan: Plan, effort: Effort) -> Plan | None:
    """A cheap plan that meets the cuts, if one is found. A broken cut has a fine, which rises
    whenever no swap helps.
    """
    swaps, raises = _Swaps(siting, plan), 0
    fines = np.full(len(cuts), _FIRST_FINE * (swaps.cost or 1) / len(plan))
    while swaps.costs.size and raises < _RAISES:
        effort.check()
        unmet = np.maximum(cuts.lacking(swaps.plan), 0) / cuts.needs
        totals = swaps.costs + swaps.penalties(cuts, fines)
        if totals.min() < (swaps.cost + fines @ unmet) * (1 - _NOISE):
            swaps = _Swaps(siting, swaps.after(int(totals.argmin())))
        elif unmet.any():
            fines[unmet > 0] *= 3
            raises += 1
        else:
            break
    return swaps.plan if cuts.hold(swaps.plan) else None


def pursue(goal: Goal, plan: Plan, effort: Effort, rounds: int) -> None:
    """From the unfair side: meet the known cuts cheaply, audit, and go on with the new cuts."""
    for _ in range(rounds):
        known, found = len(goal.cuts), descended(goal.siting, goal.cuts, plan, effort)
        if found is None:
            return
        goal.improved_by(plan := found, effort.share(_AUDIT_SHARE))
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
