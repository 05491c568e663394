"""One attempt of the annealer: random counts, a cooled geometry, then changes to the counts."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from propfair.effort import Effort
from propfair.search.complete import shapes, solve
from propfair.search.draft import Draft
from propfair.search.finds import Find, finish
from propfair.search.flatten import flattened, projected
from propfair.search.goal import DIMENSIONS, Goal
from propfair.search.moves import Weather
from propfair.search.polish import polish
from propfair.search.scorer import ENOUGH, Scorer, workload
from propfair.search.symmetry import Symmetry, random_rings, symmetry_of
from propfair.search.walker import Walker

MAX_WORKLOAD = 400_000  # one score then takes a few milliseconds
_ROOM = (8, 200)  # a draft's groups, over those of k locations with a quota each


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
    symmetry, heat = None, _log_uniform(random, 0.003, 0.06)
    if start is None and seed[1] == 0 and (crowds := _crowds_and_one(goal)):
        score = Scorer(goal, crowds)(crowds)
        if find := finish(goal, score, crowds, to_beat, effort):
            return Pause(find, score, crowds, random)
    if start is None and goal.is_ordinal and goal.space == "plane":
        start = _empty_core(goal, random, effort)
    if start is not None:
        draft, heat = _in_space(goal, _resized(goal, start, random), random, effort), heat / 6
    elif goal.claim == "instance-value" and random.random() < (0.9 if goal.is_ordinal else 0.4):
        draft, symmetry = _symmetric_draft(goal, random)
    else:
        draft = _random_draft(goal, random)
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
        changed = _recounted(draft, random)
        if len(changed.counts) > 1 and _affordable(goal, changed, _ROOM[1]):
            heat = _log_uniform(random, 0.002, 0.02)
            better, changed = _cool(Walker(goal, changed.scaled(1), random), heat, 0.15, effort)
            if better > score * 1.0005:
                score, draft, failures = better, changed, 0
                if find := finish(goal, score, draft, to_beat, effort):
                    return Pause(find, score, draft, random)
    return None


def _log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _affordable(goal: Goal, draft: Draft, room: float) -> bool:
    """Many quick attempts beat a few slow ones."""
    few_groups = _groups(draft) <= room * (goal.quota + 1) ** goal.k
    return few_groups and workload(goal, draft.counts, draft.far) <= MAX_WORKLOAD


def _groups(draft: Draft) -> int:
    return math.prod(count + 1 for count in draft.counts)


def _scattered(goal: Goal, counts: list[int], far: bool, random: Generator) -> Draft:
    dimension = DIMENSIONS[goal.space]
    draft = Draft(tuple(counts), random.random((len(counts), dimension or 3)), True, far)
    return draft if dimension else replace(draft, geometry=draft.distances, is_points=False)


def _crowds_and_one(goal: Goal) -> Draft | None:
    """Below Hare's quota, k crowds can each claim a cluster, and one agent more has no place."""
    if goal.is_misreport or goal.far or (agents := goal.fewest_below_hare) is None:
        return None
    counts = (*[goal.quota_for(agents)] * goal.k, 1)
    if workload(goal, counts) > MAX_WORKLOAD:
        return None
    points = np.arange(goal.k + 1.0)[:, None] * np.eye(1, DIMENSIONS[goal.space] or 1)
    draft = Draft(counts, points, True)
    return draft if DIMENSIONS[goal.space] else Draft(counts, draft.distances, False)


def _assumes_far(goal: Goal, random: Generator) -> bool:
    return bool(random.choice([*goal.far_choices, goal.far_choices[0]]))


def _random_draft(goal: Goal, random: Generator) -> Draft:
    """The best finds have few locations, and some hold nearly a quota. So these are likely."""
    far = _assumes_far(goal, random)
    agents, room = goal.size - far, _log_uniform(random, *_ROOM)
    few = not goal.is_ordinal and random.random() < 0.75
    size = min(agents, goal.k + 1 + int(random.geometric(0.35)) if few else 16)
    while True:
        counts = np.ones(size, dtype=int)
        if size > goal.k and random.random() < 0.5:
            short = random.geometric(_log_uniform(random, 1 / goal.quota, 1), goal.k)
            counts[: goal.k] = np.maximum(1, goal.quota - short)
        if counts.sum() > agents:
            counts[:] = 1
        counts += random.multinomial(agents - counts.sum(), random.dirichlet((counts == 1) + 0.05))
        draft = _scattered(goal, random.permutation(counts).tolist(), far, random)
        if size == 2 or _affordable(goal, draft, room):
            return draft
        size -= random.random() < 0.3


def _symmetric_draft(goal: Goal, random: Generator) -> tuple[Draft, Symmetry | None]:
    far, dimension = _assumes_far(goal, random), DIMENSIONS[goal.space]
    room = _log_uniform(random, *_ROOM)
    for _ in range(20):
        cycles, counts = random_rings(goal.size - far, dimension, random)
        draft = _scattered(goal, counts, far, random)
        if _affordable(goal, draft, room):
            return draft, symmetry_of(cycles, dimension, mirror=random.random() < 0.3)
    return _random_draft(goal, random), None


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


def _resized(goal: Goal, start: Draft, random: Generator) -> Draft:
    """The start with as many agents as the goal has. Lone agents may or may not multiply."""
    counts, agents = np.array(start.counts), goal.size - start.far
    weights = counts ** random.uniform(1, 2)
    if agents > counts.sum() and random.random() < 0.4:  # the crowd stays as short of a quota
        crowd = counts.argmax()
        counts[crowd] += min(goal.quota - goal.quota_for(start.n), agents - counts.sum())
        weights[crowd] = 0
    spare = agents - counts.sum()
    wanted = counts + spare * weights / weights.sum()
    rounded = np.diff(np.floor(np.cumsum([0, *wanted]) + random.uniform(0.01, 0.99)))
    draft = start.recounted(*enumerate((rounded.astype(int) - start.counts).tolist()))
    if min(draft.counts) < 1 or len(draft.counts) < 2:
        return _random_draft(goal, random)
    while workload(goal, draft.counts, draft.far) == math.inf and len(draft.counts) > 2:
        draft = draft.merged(int(random.choice(draft.by_closeness()[:2])))
    return draft


def _in_space(goal: Goal, draft: Draft, random: Generator, effort: Effort) -> Draft:
    if draft.dimension == DIMENSIONS[goal.space]:
        return draft
    if goal.space == "metric":
        return replace(draft, geometry=draft.distances, is_points=False)
    if goal.claim == "instance-value":
        return flattened(goal, draft, random, effort)
    return replace(draft, geometry=projected(draft, DIMENSIONS[goal.space]), is_points=True)


def _recounted(draft: Draft, random: Generator) -> Draft:
    """Move some agents to another location, or to a new one beside their own."""
    size = len(draft.counts)
    source, target = random.choice(size, 2, replace=False).tolist()
    moving = min(draft.counts[source], int(random.geometric(0.7)))
    if random.random() < 0.35:
        draft = draft.restricted([*range(size), source], [*draft.counts, 0])
        target, moving = size, 1
        if not draft.is_points:
            apart = 0.01 * draft.geometry.max() * (np.arange(size + 1) == size)
            draft = draft.moved(draft.geometry + abs(apart[:, None] - apart))
    return draft.recounted((source, -moving), (target, moving))


def _cool(walker: Walker, heat: float, length: float, effort: Effort) -> tuple[float, Draft]:
    """Anneal the geometry from `heat` down to a fifth of it, then polish the best one met."""
    scorer, draft, size, taken = walker.scorer, walker.draft, len(walker.geometry), 0
    steps = 50.0 * size**2
    if scorer.goal.claim == "instance-value":
        steps = 10 * size**4 / len(walker.symmetry.turns) ** 2
    steps = math.ceil(length * min(steps, 1e8 / _groups(draft)))
    while taken < steps and walker.scores[1] < ENOUGH and effort.seconds_left:
        taken += walker.advance(Weather(heat * 0.2 ** (taken / steps)), steps // 16 + 1)
    return polish(scorer, draft.moved(walker.best), effort, rounds=20)
