"""Make a find small: few agents, few locations, small integers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from propfair import clock
from propfair.effort import Effort
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.polish import polish
from propfair.search.scorer import DIAMETER, Scorer
from propfair.search.spaces import closed

PRICE = 1e-4  # the share of its score that a find may give up to become smaller

_GRACE = 0.5  # seconds past the time limit in which to look for small numbers
_SCALES = [*range(1, 1000), *np.geomspace(1000, 1e7, 1500).round().tolist()]
_FEW_SCALES = [*range(1, 50), *np.geomspace(50, 1e6, 100).round().tolist()]  # where a score is slow


def shrink(goal: Goal, score: float, draft: Draft, effort: Effort) -> tuple[float, Draft]:
    """A draft in whole numbers, with its score. Out of time, it settles for large numbers."""
    floor = max(score * (1 - PRICE), (1 + score) / 2)
    if goal.exceeds < score:
        floor = max(floor, (goal.exceeds + score) / 2)
    while (smaller := _smaller(goal, draft, floor, effort)) is not None:
        draft = smaller
    scorer, deadline = Scorer(goal, draft), max(effort.deadline, clock.now()) + _GRACE
    for scale in _SCALES if goal.walks_compiled else _FEW_SCALES:
        if clock.now() > deadline:
            break
        rounded = _rounded(goal, draft, scale)
        if (kept := scorer(rounded, floor, exact=True)) >= floor:
            return kept, rounded
    rounded = _rounded(goal, draft, 1e6 if goal.ignores_units else DIAMETER)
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
    """Leave out an agent or a candidate, or move a location's agents to the nearest other."""
    places = range(len(draft.counts))
    has_deviation = sum(draft.counts) - 1 >= goal.quota_for(draft.n - 1)  # with one agent fewer
    if draft.n > goal.k + 1 + goal.is_misreport and has_deviation:
        if draft.far:
            yield replace(draft, far=False)
        yield from (draft.recounted((place, -1)) for place in places)
    yield from map(draft.merged, draft.by_closeness()[:3])
    for site in draft.sites if len(draft.sites) > goal.fewest_candidates else ():
        yield draft.with_sites([row for row in draft.sites if row != site])


def _rounded(goal: Goal, draft: Draft, scale: float) -> Draft:
    """Rounding may break a triangle, which shortest paths mend."""
    geometry = draft.scaled(scale).geometry.round()
    return draft.moved(geometry if draft.is_points else closed(geometry, goal.layout(draft)))
