"""One attempt of the annealer: random counts, a cooled geometry, then changes to the counts."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from propfair.effort import Effort
from propfair.search.complete import shapes, solve
from propfair.search.draft import Draft
from propfair.search.drafting import (
    affordable,
    as_distances,
    crowds_and_one,
    groups,
    log_uniform,
    random_draft,
    recounted,
    resized,
    symmetric_draft,
)
from propfair.search.finds import Find, finish
from propfair.search.flatten import flattened, projected
from propfair.search.goal import Goal
from propfair.search.moves import Weather
from propfair.search.polish import polish
from propfair.search.scorer import ENOUGH, Scorer, workload
from propfair.search.spaces import DIMENSIONS
from propfair.search.walker import Walker
from propfair.search.warm_start import carried


@dataclass(frozen=True)
class Pause:
    """An attempt that has stopped to hand over a better find, so that no interruption loses it."""

    find: Find
    score: float
    draft: Draft
    random: Generator


def attempt(
    goal: Goal, seed: tuple[int, int], start: Draft | None, to_beat: float, effort: Effort
) -> Pause | None:
    """Its course depends on the seed alone, unless the time runs out."""
    random = np.random.default_rng(seed)
    symmetry, heat = None, log_uniform(random, 0.003, 0.06)
    if start is None and seed[1] == 0 and (crowds := crowds_and_one(goal)):
        score = Scorer(goal, crowds)(crowds)
        if find := finish(goal, score, crowds, to_beat, effort):
            return Pause(find, score, crowds, random)
    if start is None and goal.is_ordinal and goal.space == "plane":
        start = _empty_core(goal, random, effort)
    if start is not None and not goal.walks_compiled:
        score, draft = carried(goal, _in_space(goal, start, random, effort), random, effort)
        if find := finish(goal, score, draft, to_beat, effort):
            return Pause(find, score, draft, random)
        heat /= 6
    elif start is not None:
        draft, heat = _in_space(goal, resized(goal, start, random), random, effort), heat / 6
    elif goal.claim == "instance-value" and random.random() < (0.9 if goal.is_ordinal else 0.4):
        draft, symmetry = symmetric_draft(goal, random)
    else:
        draft = random_draft(goal, random)
    score, draft = _cool(Walker(goal, draft.scaled(1), random, symmetry), heat, 1.0, effort)
    if find := finish(goal, score, draft, to_beat, effort):
        return Pause(find, score, draft, random)
    return resume(goal, score, draft, random, to_beat, effort)


def resume(
    goal: Goal, score: float, draft: Draft, random: Generator, to_beat: float, effort: Effort
) -> Pause | None:
    """Change the counts, until that has failed some times in a row."""
    failures = 0
    while 1.02 < score < ENOUGH and failures < 12 and score <= goal.exceeds and effort.seconds_left:
        failures += 1
        changed = recounted(draft, random)
        if changed.places > 1 and affordable(goal, changed):
            heat = log_uniform(random, 0.002, 0.02)
            better, changed = _cool(Walker(goal, changed.scaled(1), random), heat, 0.15, effort)
            if better > score * 1.0005:
                score, draft, failures = better, changed, 0
                if find := finish(goal, score, draft, to_beat, effort):
                    return Pause(find, score, draft, random)
    return None


def _empty_core(goal: Goal, random: Generator, effort: Effort) -> Draft | None:
    """A general metric with an empty max-loss core, if the SAT search finds one quickly."""
    if workload(goal, [1] * goal.n) == math.inf:
        return None
    families = shapes(goal, None)
    for index in random.permutation(min(len(families), 12)):
        levels = int(random.integers(5, 8))
        family = replace(families[index], levels=levels, step=2 ** (1 / (levels - 1)))
        if isinstance(answer := solve(goal, family, random, 3000, effort), Draft):
            return answer
    return None


def _in_space(goal: Goal, draft: Draft, random: Generator, effort: Effort) -> Draft:
    if not DIMENSIONS[goal.space]:
        return as_distances(goal, draft)
    if draft.dimension == DIMENSIONS[goal.space]:
        return draft
    if goal.walks_compiled:
        return flattened(goal, draft, random, effort)
    return replace(draft, geometry=projected(draft, DIMENSIONS[goal.space]), is_points=True)


def _cool(walker: Walker, heat: float, length: float, effort: Effort) -> tuple[float, Draft]:
    """Anneal the geometry from `heat` down to a fifth of it, then polish the best one met."""
    scorer, draft, size, taken = walker.scorer, walker.draft, len(walker.geometry), 0
    steps = draft.places * (50.0 * draft.places + 10 * len(draft.sites))
    if scorer.goal.walks_compiled:
        steps = 10 * size**4 / len(walker.symmetry.turns) ** 2
    steps = math.ceil(length * min(steps, 1e8 / groups(scorer.goal, draft)))
    while taken < steps and walker.scores[1] < ENOUGH and effort.seconds_left:
        taken += walker.advance(Weather(heat * 0.2 ** (taken / steps)), steps // 16 + 1)
    return polish(scorer, draft.moved(walker.best), effort, rounds=20)
