"""Polynomial bounds on PRF, from what each agent and each spot could do alone."""

import math
from dataclasses import replace

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.instances.seats import best_seats, sorted_rows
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
        block.sort(axis=1)
        radii[:, distinct[piece]] = block[:, np.array(sizes) - 1].T
    return radii[:, spots.locations], nearest[spots.locations]


def widest(reach: Numbers, sizes: list[int], effort: Effort) -> Numbers:
    """For each ℓ, a radius within which every group of that size touches ℓ centers."""
    farthest_possible = sorted_rows(reach.T, effort).T[-np.array(sizes)]
    return np.sort(farthest_possible, axis=1).diagonal()


def _steps(question: UnderServed) -> tuple[Numbers, Numbers]:
    """Falling radii, each with a bound on the spread of groups whose radius is from the next one
    (exclusive) up to it. No group has a larger radius than the first.
    """
    assert question.tightest is not None
    own, size = question.own_radius, question.size
    own = np.minimum(own, np.array(question.windows[0].high, dtype=own.dtype))
    if question.discrete:
        return np.sort(own)[-size, None], np.sort(question.tightest)[question.seats - 1, None]
    order = np.argsort(-own, kind="stable")
    firsts = np.arange(size - 1, len(own), -(-(len(own) - size + 1) // _STEPS))
    ends = np.append(firsts[1:], len(own))
    # Row j has the agents with an own radius above that of step j + 1, and some tied with it.
    able = np.where(np.arange(len(own)) < ends[:, None], question.tightest[order], math.inf)
    return own[order[firsts]], np.partition(able, size - 1, axis=1)[:, size - 1]


def ceiling(question: UnderServed) -> Number:
    """No group that claims this question's seats gains more."""
    return best_seats(question.spots.instance, *_steps(question))[0]


def narrowed(question: UnderServed) -> UnderServed:
    """The question without the radii at either end that these bounds rule out."""
    assert question.tightest is not None
    radii, spreads = (part.tolist() for part in _steps(question))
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
