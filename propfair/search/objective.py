"""The score of a layout, for each kind of goal."""

import math
from functools import lru_cache

import numpy as np

import propfair
from propfair import verify
from propfair.instances.arithmetic import Agents, gain
from propfair.search.goal import Goal
from propfair.search.draft import Layout
from propfair.search.score import tabulate, value

ENOUGH = 1000.0  # a ratio that may grow without bound is pushed no further than this


@lru_cache(maxsize=4096)
def _workload(counts: tuple[int, ...], k: int | None) -> float:
    if not verify.enumerable(counts, k):
        return math.inf
    clusterings = 1 if k is None else verify.count_clusterings(counts, k)
    return math.prod(count + 1 for count in counts) + clusterings


def workload(goal: Goal, layout: Layout) -> float:
    """The groups and clusterings behind one score. Infinite where `verify` would refuse."""
    if goal.axiom == "misreport":
        return 1
    counts = tuple(sorted(layout.counts + (1,) * layout.far))
    return _workload(counts, goal.k if goal.algorithm is None else None)


class Objective:
    """Scores layouts that have the same counts as the given one."""

    def __init__(self, goal: Goal, layout: Layout) -> None:
        self.goal = goal
        if goal.axiom == "misreport":
            return
        given = None
        if goal.algorithm is not None:  # an algorithm sees the far agent, so it needs a place
            layout, given = layout.with_far_placed(), np.zeros((1, goal.k), dtype=np.int64)
        self.tables = tabulate(
            layout.counts,
            k=goal.k,
            far=layout.far,
            axiom=goal.axiom,
            losses=goal.losses,
            clusterings=given,
        )

    def __call__(self, layout: Layout, floor: float = 0.0, exact: bool = False) -> float:
        """The score, unless it is under `floor`. `exact` hands whole numbers to an algorithm."""
        if self.goal.axiom == "misreport":
            return min(_misreport_gain(layout, self.goal.k, exact), ENOUGH)
        if self.goal.algorithm is not None:
            layout = layout.with_far_placed()
            shares = np.repeat(self.tables.strides[:-1], layout.counts)
            labels = labels_of(self.goal, layout, exact)
            self.tables.clusterings[0, :-2] = np.bincount(labels, shares, self.goal.k)
        return min(value(self.tables, layout.distances, floor)[0], ENOUGH)


def labels_of(goal: Goal, layout: Layout, exact: bool) -> Agents:
    assert goal.algorithm is not None
    return np.asarray(goal.algorithm(layout.instance(exact), goal.k))


def _misreport_gain(layout: Layout, k: int, exact: bool) -> float:
    """The last agent but one reports the location of the last, who is no agent at all."""
    instance, liar = layout.instance(exact), layout.n - 2
    losses = []
    for report in (liar, liar + 1):
        agents = np.array([*range(liar), report])
        centers = agents[propfair.sear(instance.subset(agents), k).indices]
        losses.append(float(instance.unit_matrix[liar, centers].min()))
    return max(1.0, float(gain(*losses)))
