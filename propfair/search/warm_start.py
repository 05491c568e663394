"""Carry a pattern to another number of agents with few scores, since those may be slow."""

import itertools
from collections.abc import Iterable, Iterator

from numpy.random import Generator

from propfair.effort import Effort
from propfair.search.draft import Draft
from propfair.search.drafting import resized
from propfair.search.goal import Goal
from propfair.search.polish import polish
from propfair.search.scorer import ENOUGH, Scorer
from propfair.search.shrink import PRICE

_RESIZINGS = 24
_MOST_MOVES = 150  # of agents between locations, in one round


def carried(goal: Goal, start: Draft, random: Generator, effort: Effort) -> tuple[float, Draft]:
    """The best of some resizings, with its agents moved and its distances polished while that
    helps. The start must be in the goal's space.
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
