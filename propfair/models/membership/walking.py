"""Local search for an answer that suits one agent as well as it can. It proves nothing."""

import numpy as np

from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.group import first_copies, first_rows
from propfair.models.membership.loads import Loads

_NEAR = 4  # quotas of agents round the target, who may take part
_STEPS, _FIRST_STEP, _SLOWING = 30, 0.25, 0.87  # a step replaces a share of the group
_STEEP = 20.0
_HEARD = 8  # members, whose wishes steer each step


def walk(
    loads: Loads, target: int, start: Agents, random: np.random.Generator
) -> tuple[Agents, Agents] | None:
    """The members and amounts of the last answer on the way from `start` towards the target.

    Each step replaces those who are far from the target or above their allowance by those who are
    neither. Room below the allowance and the wishes of the worst off count too, by amounts that
    differ from walk to walk.
    """
    caution, care = 3 * random.random() ** (3 if len(start) else 0.5), random.uniform(0.1, 1.2)
    size, everyone = loads.question.size, np.arange(len(loads.copies))
    away = loads.distances(np.array([target]), everyone)[0]
    near = first_rows(loads.copies, away.argsort(), _NEAR * size)
    pool = np.union1d(near, np.append(start, target))
    copies, allowance = loads.copies[pool], loads.allowance(size)
    with np.errstate(all="ignore"):
        away = np.fmin(away[pool] / np.median(away[near]), 1e6)
    amounts = _cheapest(copies, away - 1e9 * np.isin(pool, start), size)
    totals, before, found = np.zeros(len(pool)), 0 * amounts, None
    pull = np.zeros(len(pool))
    for step in range(_STEPS):
        changed = np.flatnonzero(amounts != before)
        if len(changed):
            totals += loads.totals(pool, pool[changed], (amounts - before)[changed])
            if (totals[is_in := amounts > 0] < allowance).all():
                found = pool[is_in], amounts[is_in]
                if not loads.question.averaged and totals[pool.searchsorted(target)] < allowance:
                    break
        elif found is not None and step > _STEPS // 2:
            break
        share = _FIRST_STEP * _SLOWING**step
        excess = (totals - allowance) / size
        margin = share / 10 if loads.question.averaged else 0
        costs = away + caution * excess + _STEEP * (excess + margin).clip(0) + 2 * (excess >= 0)
        if loads.question.averaged:
            worst = np.flatnonzero(amounts)
            worst = worst[
                np.argsort(-excess[worst] + 0.1 * (excess[worst] < 0) * away[worst])[:_HEARD]
            ]
            pull += (np.fmin(loads.of(pool[worst], pool), 1e6).mean(axis=0) - pull) / 3
            costs += care * pull
        kept = _cheapest(amounts, costs, size - max(1, int(share * size)))
        before, amounts = amounts, kept + _cheapest(copies - kept, costs, size - int(kept.sum()))
    return found


def _cheapest(copies: Agents, costs: Floats, size: int) -> Agents:
    """How much of each row is in the cheapest `size` copies."""
    rows = np.flatnonzero(copies)
    rows, taken = rows[costs[rows].argsort()], np.zeros_like(copies)
    taken[rows] = first_copies(copies[rows], size)
    return taken
