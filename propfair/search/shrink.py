"""Make a find small: few agents, few locations, small integers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from propfair import clock
from propfair.effort import Effort
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.polish import polish
from propfair.search.scorer import Scorer

PRICE = 1e-4  # the share of its score that a find may give up to become smaller

_GRACE = 0.5  # seconds past the time limit in which to look for small numbers
_SCALES = [*range(1, 1000), *np.geomspace(1000, 1e7, 1500).round().tolist()]


def shrink(goal: Goal, score: float, draft: Draft, effort: Effort) -> tuple[float, Draft]:
    """A draft in whole numbers, with its score. Out of time, it settles for large numbers."""
    floor = max(score * (1 - PRICE), (1 + score) / 2)
    if goal.exceeds < score:
        floor = max(floor, (goal.exceeds + score) / 2)
    while (smaller := _smaller(goal, draft, floor, effort)) is not None:
        draft = smaller
    scorer, deadline = Scorer(goal, draft), max(effort.deadline, clock.now()) + _GRACE
    for scale in _SCALES:
        if clock.now() > deadline:
            break
        rounded = _rounded(draft, scale)
        if (kept := scorer(rounded, floor, exact=True)) >= floor:
            return kept, rounded
    rounded = _rounded(draft, 1e6)
    return scorer(rounded, exact=True), rounded


def _smaller(goal: Goal, draft: Draft, floor: float, effort: Effort) -> Draft | None:
    for candidate in _reductions(goal, draft):
        if not effort.seconds_left:
            break
        if len(candidate.counts) < 2:
            continue
        scorer = Scorer(goal, candidate)
        score = scorer(candidate, 0.97 * floor)
        if 0.97 * floor <= score < floor:
            score, candidate = polish(scorer, candidate, effort, rounds=8)
        if score >= floor:
            return candidate
    return None


def _reductions(goal: Goal, draft: Draft) -> Iterator[Draft]:
    """Leave an agent out, or move all of a location's agents to the nearest other location."""
    places = range(len(draft.counts))
    has_deviation = sum(draft.counts) - 1 >= goal.quota_for(draft.n - 1)  # with one agent fewer
    if draft.n > goal.k + 1 + goal.is_misreport and has_deviation:
        if draft.far:
            yield replace(draft, far=False)
        yield from (draft.recounted((place, -1)) for place in places)
    yield from map(draft.merged, draft.by_closeness()[:3])


def _rounded(draft: Draft, scale: float) -> Draft:
    geometry = draft.scaled(scale).geometry.round()
    for via in range(0 if draft.is_points else len(geometry)):  # rounding may break a triangle
        geometry = np.minimum(geometry, geometry[:, via, None] + geometry[via])
    return draft.moved(geometry)
