"""The drafts from which attempts begin: random ones, and changes to the counts of a given one."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.scorer import workload
from propfair.search.spaces import DIMENSIONS, closed
from propfair.search.symmetry import Symmetry, random_rings, site_rings, symmetry_of

MAX_WORKLOAD = 400_000  # one score then takes a few milliseconds
_ROOM = (8, 200)  # a draft's groups, over those of k locations with a quota each


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def affordable(goal: Goal, draft: Draft, room: float = _ROOM[1]) -> bool:
    """Many quick attempts beat a few slow ones."""
    few_groups = groups(goal, draft) <= room * (goal.quota + 1) ** goal.k
    return few_groups and _workload(goal, draft) <= MAX_WORKLOAD


def can_score(goal: Goal, start: Draft) -> bool:
    """A start may be larger than a fresh draft, where a kernel scores it."""
    return _workload(goal, start) < (math.inf if goal.is_compiled else MAX_WORKLOAD)


def _workload(goal: Goal, draft: Draft) -> float:
    return workload(goal, draft.counts, draft.far, len(draft.sites))


def groups(goal: Goal, draft: Draft) -> int:
    """How many a score goes through. The axioms about centers need none listed."""
    return 1 if goal.is_about_centers else math.prod(count + 1 for count in draft.counts)


def as_distances(goal: Goal, draft: Draft) -> Draft:
    return replace(draft, geometry=closed(draft.distances, goal.layout(draft)), is_points=False)


def _scattered(goal: Goal, counts: list[int], far: bool, random: Generator) -> Draft:
    dimension = DIMENSIONS[goal.space]
    points = random.random((len(counts) + goal.candidates, dimension or 3))
    draft = Draft(tuple(counts), points, True, far)
    draft = draft if dimension else as_distances(goal, draft)
    return draft if goal.keeps_far_apart else draft.with_far_placed(stretch=0.1)


def crowds_and_one(goal: Goal) -> Draft | None:
    """Below Hare's quota, k crowds can each claim a cluster, and one agent more has no place."""
    if goal.is_misreport or goal.far or (agents := goal.fewest_below_hare) is None:
        return None
    counts = (*[goal.quota_for(agents)] * goal.k, 1)
    along = np.r_[: goal.k + 1, np.arange(goal.candidates) % (goal.k + 1)]
    draft = Draft(counts, along[:, None] * np.eye(1, DIMENSIONS[goal.space] or 1), True)
    if _workload(goal, draft) > MAX_WORKLOAD:
        return None
    return draft if DIMENSIONS[goal.space] else as_distances(goal, draft)


def _assumes_far(goal: Goal, random: Generator) -> bool:
    return bool(random.choice([*goal.far_choices, goal.far_choices[0]]))


def random_draft(goal: Goal, random: Generator) -> Draft:
    """The best finds have few locations, and some hold nearly a quota. So these are likely."""
    far = _assumes_far(goal, random)
    agents, room = goal.size - far, log_uniform(random, *_ROOM)
    few = not goal.is_ordinal and random.random() < 0.75
    size = min(agents, goal.k + 1 + int(random.geometric(0.35)) if few else 16)
    while True:
        counts = np.ones(size, dtype=int)
        if size > goal.k and random.random() < 0.5:
            short = random.geometric(log_uniform(random, 1 / goal.quota, 1), goal.k)
            counts[: goal.k] = np.maximum(1, goal.quota - short)
        if counts.sum() > agents:
            counts[:] = 1
        counts += random.multinomial(agents - counts.sum(), random.dirichlet((counts == 1) + 0.05))
        draft = _scattered(goal, random.permutation(counts).tolist(), far, random)
        if size == 2 or affordable(goal, draft, room):
            return draft
        size -= random.random() < 0.3


def symmetric_draft(goal: Goal, random: Generator) -> tuple[Draft, Symmetry | None]:
    far, dimension = _assumes_far(goal, random), DIMENSIONS[goal.space]
    room = log_uniform(random, *_ROOM)
    for _ in range(20):
        cycles, counts = random_rings(goal.size - far, dimension, random)
        draft = _scattered(goal, counts, far, random)
        if affordable(goal, draft, room):
            cycles += [1] * (draft.places - len(counts))  # an outlier
            cycles += site_rings(goal.candidates, cycles[0], dimension)
            return draft, symmetry_of(cycles, dimension, mirror=random.random() < 0.3)
    return random_draft(goal, random), None


def resized(goal: Goal, start: Draft, random: Generator) -> Draft:
    """The start with as many agents as the goal has. Lone agents may or may not multiply."""
    counts, agents = np.array(start.counts), goal.size - start.far
    weights = counts ** random.uniform(1, 2 if 2 * agents > counts.sum() else 1)
    if agents > counts.sum() and random.random() < 0.4:  # the crowd stays as short of a quota
        crowd = counts.argmax()
        counts[crowd] += min(goal.quota - goal.quota_for(start.n), agents - counts.sum())
        weights[crowd] = 0
    spare = agents - counts.sum()
    wanted = counts + spare * weights / weights.sum()
    rounded = np.diff(np.floor(np.cumsum([0, *wanted]) + random.uniform(0.01, 0.99)))
    draft = start.recounted(*enumerate((rounded.astype(int) - start.counts).tolist()))
    if min(draft.counts) < 1 or draft.places < 2:
        return random_draft(goal, random)
    draft = _with_enough_sites(goal, draft, random)
    while not can_score(goal, draft) and draft.places > 2:
        draft = draft.merged(int(random.choice(draft.by_closeness()[:2])))
    return draft


def _with_enough_sites(goal: Goal, draft: Draft, random: Generator) -> Draft:
    """A further candidate stands beside an old one, where it changes little, or else an agent."""
    had = len(draft.sites)
    if had >= goal.candidates:
        return draft.with_sites(sorted(random.permutation(draft.sites)[: goal.candidates].tolist()))
    wanted = int(random.integers(max(had, goal.fewest_candidates), goal.candidates + 1))
    rows = np.resize(random.permutation(draft.sites or draft.places), wanted - had).tolist()
    draft = draft.with_sites([*draft.sites, *rows])
    for row in draft.sites[had:]:
        draft = draft.set_apart(row)
    return draft


def recounted(draft: Draft, random: Generator) -> Draft:
    """Move some agents to another location, or to a new one beside their own."""
    size = draft.places
    source, target = random.choice(size, 2, replace=False).tolist()
    moving = min(draft.counts[source], int(random.geometric(0.7)))
    if random.random() < 0.35:
        draft = draft.restricted([*range(size), source], [*draft.counts, 0]).set_apart(size)
        target, moving = size, 1
    return draft.recounted((source, -moving), (target, moving))
