"""The score of a draft, for each kind of goal."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from propfair.algorithms.sear import sear
from propfair.instances.arithmetic import Agents, gain
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.score import tabulate, value
from propfair.verify.enumeration import count_clusterings, enumerable

ENOUGH = 1000.0  # a ratio that may grow without bound is pushed no further than this


def workload(goal: Goal, counts: Iterable[int], far: bool = False) -> float:
    """The groups and clusterings behind one score. Infinite where `verify` would refuse."""
    k = goal.k if goal.algorithm is None else None
    return 1 if goal.is_misreport else _enumerated(tuple(sorted([*counts, *[1] * far])), k)


@lru_cache(maxsize=4096)
def _enumerated(counts: tuple[int, ...], k: int | None) -> float:
    if not enumerable(counts, k):
        return math.inf
    clusterings = 1 if k is None else count_clusterings(counts, k)
    return math.prod(count + 1 for count in counts) + clusterings


class Scorer:
    """Scores drafts that have the same counts as the given one."""

    def __init__(self, goal: Goal, draft: Draft) -> None:
        self.goal = goal
        if goal.is_misreport:
            return
        given = None
        if goal.algorithm is not None:  # an algorithm sees the far agent, so it needs a place
            draft, given = draft.with_far_placed(), np.zeros((1, goal.k), dtype=np.int64)
        self.tables = tabulate(goal, draft.counts, draft.far, given)

    def __call__(self, draft: Draft, floor: float = 0.0, exact: bool = False) -> float:
        """The score, unless it is under `floor`. `exact` hands whole numbers to an algorithm."""
        if self.goal.is_misreport:
            return min(_misreport_gain(draft, self.goal.k, exact), ENOUGH)
        if self.goal.algorithm is not None:
            draft = draft.with_far_placed()
            shares = np.repeat(self.tables.strides[:-1], draft.counts)
            labels = labels_of(self.goal, draft, exact)
            self.tables.clusterings[0, :-2] = np.bincount(labels, shares, self.goal.k)
        return min(value(self.tables, draft.distances, floor)[0], ENOUGH)


def labels_of(goal: Goal, draft: Draft, exact: bool) -> Agents:
    return np.asarray(goal.algorithm(draft.instance(exact), goal.k))


def _misreport_gain(draft: Draft, k: int, exact: bool) -> float:
    """The last agent but one reports the location of the last, who is no agent at all."""
    instance, liar = draft.instance(exact), draft.n - 2
    losses = []
    for report in (liar, liar + 1):
        agents = np.array([*range(liar), report])
        centers = agents[sear(instance.subset(agents), k).indices]
        losses.append(float(instance.unit_matrix[liar, centers].min()))
    return max(1.0, float(gain(*losses)))
