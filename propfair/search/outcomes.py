"""The labels and centers of a draft: those of an algorithm, or all that there are."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from propfair.algorithms.registry import NO_CENTERS, Clustered, among, at_quota_or_hare
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.score import tabulate


class Outcome(NamedTuple):
    labels: Agents | None  # None if only the centers matter
    centers: tuple[int, ...] = ()  # rows of the draft, and past them rows of `free`
    free: Numbers | None = None  # the coordinates of centers that are no agent and no candidate

    def distances(self, draft: Draft) -> Floats:
        """Those of the draft, with the free centers as further rows."""
        if self.free is None:
            return draft.distances
        points = np.vstack([draft.geometry, self.free.astype(np.float64)])
        return cdist(points, points)


def candidate_rows(goal: Goal, draft: Draft) -> list[int]:
    """Where a group may ask for a center. A location comes as often as it can be chosen."""
    if draft.sites or not goal.has_centers:
        return [*draft.sites]
    if not goal.is_about_centers:
        return [*range(draft.places)]
    if goal.algorithm is not None and goal.definition.candidates is None:
        return []  # the axiom is then unconstrained
    return np.repeat(range(draft.places), np.minimum(draft.counts, goal.k)).tolist()


def _copies_are_idle(goal: Goal) -> bool:
    """Whether a second center at a location is known to change no ratio."""
    return goal.definition.is_built_in and not goal.definition.centers_are_candidates


def center_choices(goal: Goal, draft: Draft) -> list[tuple[int, ...]]:
    """Each way to choose k candidates."""
    if draft.sites or _copies_are_idle(goal):
        rows = draft.sites or range(draft.places)
        return [*combinations(rows, min(goal.k, len(rows)))]
    every = combinations_with_replacement(range(draft.places), goal.k)
    return [x for x in every if all(x.count(place) <= draft.counts[place] for place in x)]


def count_center_choices(goal: Goal, places: int, sites: int) -> int:
    """At least as many as `center_choices` goes through."""
    if sites or _copies_are_idle(goal):
        return math.comb(sites or places, min(goal.k, sites or places))
    return math.comb(places + goal.k - 1, goal.k)


def every_outcome(goal: Goal, draft: Draft) -> Iterator[Outcome]:
    """Each once, but for swapping agents at one location. The draft has no far agent."""
    if goal.is_about_centers:
        yield from (Outcome(None, choice) for choice in center_choices(goal, draft))
        return
    rows = candidate_rows(goal, draft)
    tables = tabulate(goal, draft.counts, False, candidates=rows)
    for clusters in tables.clusterings[:, :-2]:
        labels = np.tile(range(goal.k), draft.places).repeat(tables.parts[clusters].T.ravel())
        picked = clusters // tables.recipe.strides[-1]
        yield Outcome(labels, tuple(rows[center] for center in picked if rows))


def outcome_of(goal: Goal, draft: Draft, exact: bool) -> Outcome:
    """What the algorithm gives. The draft has no far agent. `exact` hands it whole numbers."""
    algorithm = among(goal.algorithm, draft.candidates(exact))
    given = at_quota_or_hare(algorithm, draft.instance(exact), goal.k)
    labels = np.asarray(given)
    if not goal.has_centers:
        return Outcome(labels)
    outcome = Outcome(labels, *_centers(given, draft, exact))
    if goal.is_about_centers and goal.definition.centers_are_candidates:
        _check_drawn(goal, candidate_rows(goal, draft), outcome.centers)
    return outcome


def _centers(given: Clustered, draft: Draft, exact: bool) -> tuple[tuple[int, ...], Numbers | None]:
    if given.candidate_indices is not None:
        return tuple((draft.places + given.candidate_indices).tolist()), None
    if given.center_indices is not None:
        return tuple(draft.homes[given.center_indices].tolist()), None
    if given.centers is None:
        raise InputError(NO_CENTERS)
    if not draft.is_points:
        raise InputError(
            "the algorithm's centers are no agents and no candidates, so the space must be "
            '"line" or "plane": or let it return their positions'
        )
    free, first = np.asarray(given.centers), len(draft.geometry)
    if exact:
        free = np.array([[_as_mean(x, draft.n) for x in row] for row in free.tolist()], object)
    return tuple(range(first, first + len(free))), free


def _as_mean(coordinate: Any, agents: int) -> Fraction:
    """A mean of whole numbers without its rounding, and any other float exactly as it is."""
    simple = Fraction(coordinate).limit_denominator(agents)
    return simple if math.isclose(simple, coordinate, rel_tol=1e-14) else Fraction(coordinate)


def _check_drawn(goal: Goal, candidates: list[int], centers: tuple[int, ...]) -> None:
    if candidates and any(centers.count(row) > candidates.count(row) for row in centers):
        raise InputError(
            f"under {goal.definition.heading} each center must be a different candidate, and the "
            "algorithm's are not: choose one that picks among the candidates, such as sear"
        )
