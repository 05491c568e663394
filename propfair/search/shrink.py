"""Make a find small: few agents, few locations, small integers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from propfair import clock
from propfair.effort import Effort
from propfair.search.goal import Goal
from propfair.search.draft import Layout
from propfair.search.objective import Objective
from propfair.search.polish import polish

PRICE = 1e-4  # the share of its score that a find may give up to become smaller

_GRACE = 0.5  # seconds past the time limit in which to look for small numbers
_SCALES = [*range(1, 1000), *np.geomspace(1000, 1e7, 1500).round().tolist()]


def shrink(goal: Goal, score: float, layout: Layout, effort: Effort) -> tuple[float, Layout]:
    """A layout in whole numbers, with its score. Out of time, it settles for large numbers."""
    floor = max(score * (1 - PRICE), (1 + score) / 2)
    if goal.exceeds < score:
        floor = max(floor, (goal.exceeds + score) / 2)
    while (smaller := _smaller(goal, layout, floor, effort)) is not None:
        layout = smaller
    objective, deadline = Objective(goal, layout), max(effort.deadline, clock.now()) + _GRACE
    for scale in _SCALES:
        if clock.now() > deadline:
            break
        rounded = _rounded(layout, scale)
        if (kept := objective(rounded, floor, exact=True)) >= floor:
            return kept, rounded
    rounded = _rounded(layout, 1e6)
    return objective(rounded, exact=True), rounded


def _smaller(goal: Goal, layout: Layout, floor: float, effort: Effort) -> Layout | None:
    for candidate in _reductions(goal, layout):
        if not effort.seconds_left:
            break
        if len(candidate.counts) < 2:
            continue
        objective = Objective(goal, candidate)
        score = objective(candidate, 0.97 * floor)
        if 0.97 * floor <= score < floor:
            score, candidate = polish(objective, candidate, effort, rounds=8)
        if score >= floor:
            return candidate
    return None


def _reductions(goal: Goal, layout: Layout) -> Iterator[Layout]:
    """Leave an agent out, or move all of a location's agents to the nearest other location."""
    places = range(len(layout.counts))
    if layout.n > goal.k + 1 + (goal.axiom == "misreport"):
        if layout.far:
            yield replace(layout, far=False)
        yield from (layout.recounted((place, -1)) for place in places)
    yield from map(layout.merged, layout.by_closeness()[:3])


def _rounded(layout: Layout, scale: float) -> Layout:
    geometry = layout.scaled(scale).geometry.round()
    for via in range(0 if layout.is_points else len(geometry)):  # rounding may break a triangle
        geometry = np.minimum(geometry, geometry[:, via, None] + geometry[via])
    return layout.moved(geometry)
