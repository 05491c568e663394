"""One attempt of the annealer: random counts, a cooled geometry, then changes to the counts."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from propfair.effort import Effort
from propfair.search.complete import shapes, solve
from propfair.search.finds import Find, finish
from propfair.search.flatten import flattened, projected
from propfair.search.goal import DIMENSIONS, Goal
from propfair.search.draft import Layout
from propfair.search.moves import Weather
from propfair.search.objective import ENOUGH, Objective, workload
from propfair.search.polish import polish
from propfair.search.symmetry import Symmetry, random_rings, symmetry_of
from propfair.search.walker import Walker

MAX_WORKLOAD = 400_000  # one score then takes a few milliseconds
_ROOM = (8, 200)  # a layout's groups, over those of k locations with a quota each


@dataclass(frozen=True)
class Pause:
    """An attempt that has stopped to hand over a better find, so that no interruption loses it."""

    find: Find
    score: float
    layout: Layout
    random: Generator


def attempt(
    goal: Goal, seed: tuple[int, int], start: Layout | None, to_beat: float, effort: Effort
) -> Pause | None:
    """Its course depends on the seed alone, unless the time runs out."""
    random = np.random.default_rng(seed)
    symmetry, heat = None, _log_uniform(random, 0.003, 0.06)
    if start is None and goal.is_ordinal and goal.space == "plane":
        start = _empty_core(goal, random, effort)
    if start is not None:
        layout, heat = _in_space(goal, _resized(goal, start, random), random, effort), heat / 6
    elif goal.claim == "instance-value" and random.random() < (0.9 if goal.is_ordinal else 0.4):
        layout, symmetry = _symmetric_layout(goal, random)
    else:
        layout = _random_layout(goal, random)
    score, layout = _cool(goal, layout, heat, 1.0, random, effort, symmetry)
    if find := finish(goal, score, layout, to_beat, effort):
        return Pause(find, score, layout, random)
    return resume(goal, score, layout, random, to_beat, effort)


def resume(
    goal: Goal, score: float, layout: Layout, random: Generator, to_beat: float, effort: Effort
) -> Pause | None:
    """Change the counts, until that has failed some times in a row."""
    failures = 0
    while 1.02 < score < ENOUGH and failures < 12 and score <= goal.exceeds and effort.seconds_left:
        failures += 1
        changed = _recounted(layout, random)
        if len(changed.counts) > 1 and _affordable(goal, changed, _ROOM[1]):
            heat = _log_uniform(random, 0.002, 0.02)
            better, changed = _cool(goal, changed, heat, 0.15, random, effort)
            if better > score * 1.0005:
                score, layout, failures = better, changed, 0
                if find := finish(goal, score, layout, to_beat, effort):
                    return Pause(find, score, layout, random)
    return None


def _log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _affordable(goal: Goal, layout: Layout, room: float) -> bool:
    """Many quick attempts beat a few slow ones."""
    few_groups = _groups(layout) <= room * (goal.quota + 1) ** goal.k
    return few_groups and workload(goal, layout) <= MAX_WORKLOAD


def _groups(layout: Layout) -> int:
    return math.prod(count + 1 for count in layout.counts)


def _scattered(goal: Goal, counts: list[int], far: bool, random: Generator) -> Layout:
    dimension = DIMENSIONS[goal.space]
    layout = Layout(tuple(counts), random.random((len(counts), dimension or 3)), True, far)
    return layout if dimension else replace(layout, geometry=layout.distances, is_points=False)


def _assumes_far(goal: Goal, random: Generator) -> bool:
    return bool(random.choice([*goal.far_choices, goal.far_choices[0]]))


def _random_layout(goal: Goal, random: Generator) -> Layout:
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
        layout = _scattered(goal, random.permutation(counts).tolist(), far, random)
        if size == 2 or _affordable(goal, layout, room):
            return layout
        size -= random.random() < 0.3


def _symmetric_layout(goal: Goal, random: Generator) -> tuple[Layout, Symmetry | None]:
    far, dimension = _assumes_far(goal, random), DIMENSIONS[goal.space]
    room = _log_uniform(random, *_ROOM)
    for _ in range(20):
        cycles, counts = random_rings(goal.size - far, dimension, random)
        layout = _scattered(goal, counts, far, random)
        if _affordable(goal, layout, room):
            return layout, symmetry_of(cycles, dimension, mirror=random.random() < 0.3)
    return _random_layout(goal, random), None


def _empty_core(goal: Goal, random: Generator, effort: Effort) -> Layout | None:
    """A general metric with an empty max-loss core, if the SAT search finds one quickly."""
    if workload(goal, Layout((1,) * goal.n, np.zeros((goal.n, 1)), True)) == math.inf:
        return None
    families = shapes(goal, None)
    for index in random.permutation(min(len(families), 12)):
        levels = int(random.integers(5, 8))
        family = replace(families[index], levels=levels, step=2 ** (1 / (levels - 1)))
        if isinstance(answer := solve(goal, family, random, 3000, effort), Layout):
            return answer
    return None


def _resized(goal: Goal, start: Layout, random: Generator) -> Layout:
    """The start with as many agents as the goal has. Lone agents may or may not multiply."""
    counts, agents = np.array(start.counts), goal.size - start.far
    weights = counts ** random.uniform(1, 2)
    if agents > counts.sum() and random.random() < 0.4:  # the crowd stays as short of a quota
        crowd = counts.argmax()
        counts[crowd] += min(goal.quota + -start.n // goal.k, agents - counts.sum())
        weights[crowd] = 0
    spare = agents - counts.sum()
    wanted = counts + spare * weights / weights.sum()
    rounded = np.diff(np.floor(np.cumsum([0, *wanted]) + random.uniform(0.01, 0.99)))
    layout = start.recounted(*enumerate((rounded.astype(int) - start.counts).tolist()))
    if min(layout.counts) < 1 or len(layout.counts) < 2:
        return _random_layout(goal, random)
    while workload(goal, layout) == math.inf and len(layout.counts) > 2:
        layout = layout.merged(int(random.choice(layout.by_closeness()[:2])))
    return layout


def _in_space(goal: Goal, layout: Layout, random: Generator, effort: Effort) -> Layout:
    if layout.dimension == DIMENSIONS[goal.space]:
        return layout
    if goal.space == "metric":
        return replace(layout, geometry=layout.distances, is_points=False)
    if goal.claim == "instance-value":
        return flattened(goal, layout, random, effort)
    return replace(layout, geometry=projected(layout, DIMENSIONS[goal.space]), is_points=True)


def _recounted(layout: Layout, random: Generator) -> Layout:
    """Move some agents to another location, or to a new one beside their own."""
    size = len(layout.counts)
    source, target = random.choice(size, 2, replace=False).tolist()
    moving = min(layout.counts[source], int(random.geometric(0.7)))
    if random.random() < 0.35:
        layout = layout.restricted([*range(size), source], [*layout.counts, 0])
        target, moving = size, 1
        if not layout.is_points:
            apart = 0.01 * layout.geometry.max() * (np.arange(size + 1) == size)
            layout = layout.moved(layout.geometry + abs(apart[:, None] - apart))
    return layout.recounted((source, -moving), (target, moving))


def _cool(
    goal: Goal,
    layout: Layout,
    heat: float,
    length: float,
    random: Generator,
    effort: Effort,
    symmetry: Symmetry | None = None,
) -> tuple[float, Layout]:
    """Anneal the geometry from `heat` down to a fifth of it, then polish the best one met."""
    objective, layout = Objective(goal, layout), layout.scaled(1)
    walker, size, taken = Walker(objective, layout, symmetry, random), len(layout.counts), 0
    steps = 50.0 * size**2
    if goal.claim == "instance-value":
        steps = 10 * size**4 / len(walker.symmetry.turns) ** 2
    steps = math.ceil(length * min(steps, 1e8 / _groups(layout)))
    while taken < steps and walker.scores[1] < ENOUGH and effort.seconds_left:
        taken += walker.advance(Weather(heat * 0.2 ** (taken / steps)), steps // 16 + 1)
    return polish(objective, layout.moved(walker.best), effort, rounds=20)
