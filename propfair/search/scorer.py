"""The score of a draft, for each kind of goal, and what it costs."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from propfair.algorithms.sear import sear
from propfair.instances.arithmetic import gain
from propfair.search.comparisons import Comparisons
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.judges import judge_of
from propfair.search.outcomes import count_center_choices, outcome_of
from propfair.verify.enumeration import count_clusterings, enumerable

ENOUGH = 1000.0  # a ratio that may grow without bound is pushed no further than this
DIAMETER = 1000  # at which a loss or an axiom is scored, if it may depend on the units

_IN_PYTHON, _AN_AUDIT = 100, 2000  # the cost of a group there, and of an audit, in compiled groups


def workload(goal: Goal, counts: Iterable[int], far: bool = False, sites: int = -1) -> float:
    """The groups and outcomes behind one score. Infinite where `verify` would refuse.

    By default there are as many candidates as the goal allows.
    """
    every = tuple(sorted([*counts, *[1] * far]))
    sites = goal.candidates if sites < 0 else sites
    if goal.is_misreport:
        return 1
    if goal.is_about_centers:
        choices = 1 if goal.algorithm else count_center_choices(goal, len(every), sites)
        if goal.is_compiled:
            return choices * (sites or len(every)) * len(every) / 4
        return choices * (_AN_AUDIT + _enumerated(every, None, sites or len(every)))
    centers = (sites or len(every)) if goal.has_centers else 1
    listed = _enumerated(every, None if goal.algorithm else goal.k, centers)
    return listed if goal.is_compiled else listed * _IN_PYTHON


@lru_cache(maxsize=4096)
def _enumerated(counts: tuple[int, ...], k: int | None, centers: int) -> float:
    if not enumerable(counts, k, centers):
        return math.inf
    clusterings = 1 if k is None else count_clusterings(counts, k) * centers**k
    return math.prod(count + 1 for count in counts) * centers + clusterings


class Scorer:
    """Scores drafts that have the same counts and as many candidates as the given one."""

    def __init__(self, goal: Goal, draft: Draft) -> None:
        self.goal = goal
        if not goal.is_misreport:
            self.judge = judge_of(goal, self.seen(draft))

    def seen(self, draft: Draft) -> Draft:
        """An algorithm sees the far agent, which then needs a place."""
        return draft if self.goal.algorithm is None else self.goal.placed(draft)

    def __call__(self, draft: Draft, floor: float = 0.0, exact: bool = False) -> float:
        """The score, unless it is under `floor`. `exact` says that the draft has whole numbers."""
        goal = self.goal
        if goal.is_misreport:
            return min(_misreport_gain(draft, goal.k, exact), ENOUGH)
        draft = self.seen(draft if exact or goal.ignores_units else draft.scaled(DIAMETER))
        outcome = None if goal.algorithm is None else outcome_of(goal, draft, exact)
        return min(self.judge.least(draft, outcome, floor, exact), ENOUGH)

    def comparisons(self, draft: Draft, enough: float) -> Comparisons:
        """What keeps each outcome with a ratio under `enough` blocked. None if that is unknown."""
        if not self.goal.is_compiled:
            return []
        draft = self.seen(draft)
        if self.goal.algorithm is not None:
            if (outcome := outcome_of(self.goal, draft, False)).free is not None:
                return []  # such centers move with the agents
            self.judge.least(draft, outcome, 0.0, False)
        return self.judge.comparisons(draft.distances, enough)


def _misreport_gain(draft: Draft, k: int, exact: bool) -> float:
    """The last agent but one reports the location of the last, who is no agent at all."""
    instance, liar = draft.instance(exact), draft.n - 2
    losses = []
    for report in (liar, liar + 1):
        agents = np.array([*range(liar), report])
        centers = agents[sear(instance.subset(agents), k).indices]
        losses.append(float(instance.unit_matrix[liar, centers].min()))
    return max(1.0, float(gain(*losses)))
