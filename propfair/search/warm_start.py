"""What becomes of a start before any annealing: it counts as it is, and is carried to n agents."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from propfair.effort import Effort
from propfair.search.draft import Draft
from propfair.search.drafting import as_distances, can_score, resized
from propfair.search.finds import Find, certify, finish
from propfair.search.goal import Goal
from propfair.search.polish import polish
from propfair.search.scorer import ENOUGH, Scorer
from propfair.search.shrink import PRICE
from propfair.search.spaces import DIMENSIONS

_RESIZINGS = 24
_MOST_MOVES = 150  # of agents between locations, in one round
_LARGEST_WHOLE = 2**50  # a float holds the sum of a few of these exactly


def unchanged(goal: Goal, start: Draft, effort: Effort) -> Find | None:
    """The start itself, if the goal admits it. Resizing can lose its value."""
    has_room = max(goal.k, goal.quota_for(start.n)) <= start.n <= goal.n
    has_sites = goal.fewest_candidates <= len(start.sites) <= goal.candidates
    dimension = DIMENSIONS[goal.space]
    is_in_space = not dimension or 0 < start.dimension <= dimension
    if goal.is_misreport or not (has_room and has_sites and is_in_space and can_score(goal, start)):
        return None
    if dimension:
        draft = start.moved(np.pad(start.geometry, [(0, 0), (0, dimension - start.dimension)]))
    else:
        draft = as_distances(goal, start)
    is_whole = not (draft.geometry % 1).any() and abs(draft.geometry).max() <= _LARGEST_WHOLE
    if (score := Scorer(goal, draft)(draft, exact=is_whole)) <= 1 + PRICE:
        return None
    return certify(goal, score, draft) if is_whole else finish(goal, score, draft, 1, effort)


def with_far_set_apart(goal: Goal, start: Draft) -> Draft:
    gaps = np.sort(start.distances[: start.places])[:, 1]
    others = start.recounted((loner := int(gaps.argmax()), -1))
    is_far = others.places > 1 and gaps[loner] >= 5 * start.n * others.distances.max()
    return replace(others, far=True) if is_far and goal.keeps_far_apart else start


def carried(goal: Goal, start: Draft, random: Generator, effort: Effort) -> tuple[float, Draft]:
    """The best of some resizings, with its agents moved and its distances polished while that
    helps. It takes few scores, since those may be slow. The start must be in the goal's space.
    """
    drafts = [resized(goal, start, random) for _ in range(_RESIZINGS)]
    distinct = {draft.counts: draft for draft in drafts}.values()
    score, draft = _best(goal, distinct, (0.0, drafts[0]), effort)
    while score < ENOUGH and effort.seconds_left:
        reached = score
        score, draft = polish(Scorer(goal, draft), draft, effort)
        moves = itertools.islice(_moves(draft), _MOST_MOVES)
        score, draft = _best(goal, moves, (score, draft), effort)
        if score <= reached * (1 + PRICE):
            break
    return score, draft


def _best(
    goal: Goal, drafts: Iterable[Draft], best: tuple[float, Draft], effort: Effort
) -> tuple[float, Draft]:
    for draft in itertools.takewhile(lambda _: effort.seconds_left, drafts):
        if (score := Scorer(goal, draft)(draft, best[0])) > best[0]:
            best = score, draft
    return best


def _moves(draft: Draft) -> Iterator[Draft]:
    """Some agents go to another location, the fewest first. No location is left empty."""
    for moving in (1, 2, 4, 8, 16):
        for source, target in itertools.permutations(range(draft.places), 2):
            if draft.counts[source] > moving:
                yield draft.recounted((source, -moving), (target, moving))
