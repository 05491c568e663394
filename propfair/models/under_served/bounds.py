"""Polynomial bounds on PRF, from what each agent and each spot could do alone."""

import math
from dataclasses import replace

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import first_agents
from propfair.instances.instance import Instance
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.instances.seats import best_seats, radii_holding, sorted_rows
from propfair.instances.sites import Sites
from propfair.models.under_served.question import UnderServed

_STEPS = 64


def tightest(spots: Sites, sizes: list[int], effort: Effort) -> tuple[Numbers, Agents]:
    """For each size, the distance from each spot to its size-th nearest agent; and the nearest."""
    distinct = np.flatnonzero(spots.locations == spots.every)
    radii = np.empty((len(sizes), len(spots)), dtype=spots.dtype)
    nearest = np.empty(len(spots), dtype=np.intp)
    for piece, block in spots.blocks(distinct, spots.instance.everyone, effort):
        nearest[distinct[piece]] = block.argmin(axis=1)
        radii[:, distinct[piece]] = radii_holding(spots.instance, block, np.array(sizes)).T
    return radii[:, spots.locations], nearest[spots.locations]


def widest(instance: Instance, reach: Numbers, sizes: list[int], effort: Effort) -> Numbers:
    """For each ℓ, a radius within which every group of that size touches ℓ centers."""
    unavoidable, farthest_possible = instance.population + 1 - np.array(sizes), []
    height = 2**17 // max(reach.shape) + 1
    for start in range(0, reach.shape[1], height):
        effort.check()
        block = np.ascontiguousarray(reach.T[start : start + height])
        farthest_possible.append(radii_holding(instance, block, unavoidable))
    return sorted_rows(np.concatenate(farthest_possible).T, effort).diagonal()


def least_spreads(
    instance: Instance, size: int, order: Agents, spreads: Numbers, ends: Agents
) -> Numbers:
    """For each end, the least bound on `spreads` that a group from `order[:end]` can meet.

    The spreads are in that order too.
    """
    pool, spreads = order[: ends[-1]], spreads[: ends[-1]]
    if instance.weighting is None:
        able = np.where(np.arange(len(pool)) < ends[:, None], spreads, math.inf)
        return np.partition(able, size - 1, axis=1)[:, size - 1]
    rising = np.argsort(spreads)
    held = ((rising < ends[:, None]) * instance.copies[pool[rising]]).cumsum(axis=1)
    return spreads[rising[(held >= size).argmax(axis=1)]]


def radius_steps(question: UnderServed) -> tuple[Numbers, Numbers]:
    """Falling radii, each with a bound on the spread of groups whose radius is from the next one
    (exclusive) up to it. No group has a larger radius than the first.
    """
    assert question.tightest is not None
    own, size = question.own_radius, question.size
    own = np.minimum(own, np.array(question.windows[0].high, dtype=own.dtype))
    instance = question.instance
    if question.discrete:
        shared = question.spots.first_choices(np.argsort(question.tightest), question.seats)
        unavoidable = np.array([instance.population + 1 - size])
        return radii_holding(instance, own[None], unavoidable)[0], question.tightest[shared[-1:]]
    order = np.argsort(-own, kind="stable")
    fewest = len(first_agents(instance, order, size))
    firsts = np.arange(fewest - 1, len(own), -(-(len(own) - fewest + 1) // _STEPS))
    ends = np.append(firsts[1:], len(own))
    # Step j has the agents with an own radius above that of step j + 1, and some tied with it.
    return own[order[firsts]], least_spreads(instance, size, order, question.tightest[order], ends)


def ceiling(question: UnderServed) -> Number:
    """No group that claims this question's seats gains more."""
    return best_seats(question.spots.instance, *radius_steps(question))[0]


def narrowed(question: UnderServed) -> UnderServed:
    """The question without the radii at either end that these bounds rule out."""
    assert question.tightest is not None
    radii, spreads = (part.tolist() for part in radius_steps(question))
    possible = [
        place
        for place, (radius, spread) in enumerate(zip(radii, spreads, strict=True))
        if radius > 0 and spread <= farthest_gaining(radius, question.alpha)
    ]
    if not possible:
        return replace(question, windows=[])
    low = max([*radii, 0][possible[-1] + 1], spreads[possible[-1]])
    window = replace(question.windows[0], low=low, high=radii[possible[0]])
    if not question.discrete:  # central agents first, which colours best
        window = replace(window, agents=np.argsort(question.tightest, kind="stable"))
    return replace(question, windows=[window])
