"""Raise a score by linear programming over the distances.

Fix, for each clustering that is nearly the best, the group that blocks it. Losses are then linear
in the distances, and one program raises all those gains together. Other clusterings may fall
meanwhile, so each step stays in a trust region and is kept only if the true score rises.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.search.draft import Draft
from propfair.search.score import Integers, Tables, weakest
from propfair.search.scorer import ENOUGH, Scorer

Form = tuple[int, tuple[float, ...]]  # a loss: a location, and weights on its distances

_MARGIN = 1e-3  # keeps an algorithm's comparisons of distances strict
_MOST_CLUSTERINGS, _MOST_WORK = 20_000, 30_000_000  # each costs a pass over all deviations


def polish(scorer: Scorer, draft: Draft, effort: Effort, rounds: int = 30) -> tuple[float, Draft]:
    score, radius = scorer(draft), 0.1
    for _ in range(0 if scorer.goal.is_misreport else rounds):
        if radius < 1e-4 or not 1 + 1e-6 < score < ENOUGH or not effort.seconds_left:
            break
        moved = _step(scorer, draft, score, radius)
        if moved is None:
            break
        better = scorer(moved, score)
        if better > score:
            score, draft = better, moved
        else:
            radius /= 4
    return score, draft


def _step(scorer: Scorer, draft: Draft, score: float, radius: float) -> Draft | None:
    """The best draft within the radius for the present blocking groups, if it is any better."""
    from scipy.optimize import linprog

    runs_algorithm = scorer.goal.algorithm is not None
    if runs_algorithm:
        scorer(draft)  # loads its clustering into the tables
    placed = draft.with_far_placed() if runs_algorithm else draft
    distances, size = placed.distances, len(placed.counts)
    first, second = np.triu_indices(size, 1)
    lengths, pair = distances[first, second], np.zeros((size, size, len(first)))
    pair[first, second] = pair[second, first] = np.eye(len(first))

    # Each row r requires r · lengths ≥ the rise, for a gain, and r · lengths ≥ 0 otherwise.
    gains = []
    for (one, old), (other, new) in _comparisons(scorer.tables, distances, score, radius):
        before = old @ pair[one]
        gains.append((before - score * (new @ pair[other])) / (before @ lengths))
    limits = [] if draft.is_points else _triangles(pair)
    if runs_algorithm:
        limits += _same_order(lengths, second < len(draft.counts))
    rows = np.array(gains + limits)

    slopes, room = _freedom(placed, len(draft.counts), radius)
    rise = np.arange(len(rows)) < len(gains)
    solution = linprog(
        [*np.zeros(len(room)), -1],
        A_ub=np.column_stack([-rows @ slopes, rise]),
        b_ub=rows @ lengths,
        A_eq=[[*slopes[second < len(draft.counts)].sum(axis=0), 0]],  # scaling gains nothing
        b_eq=[0],
        bounds=[*zip(-room, room, strict=True), (None, 1)],
    )
    if not solution.success or solution.x[-1] < 1e-8:
        return None
    change, kept = solution.x[:-1], len(draft.counts)
    if draft.is_points:
        return draft.moved(draft.geometry + change.reshape(size, -1)[:kept])
    return draft.moved(np.ascontiguousarray((distances + pair @ change)[:kept, :kept]))


def _triangles(pair: Floats) -> list[Floats]:
    triples = itertools.permutations(range(len(pair)), 3)
    return [pair[a, via] + pair[via, b] - pair[a, b] for a, b, via in triples if a < b]


def _same_order(lengths: Floats, movable: NDArray[np.bool_]) -> list[Floats]:
    """An algorithm that only compares distances gives the same labels while these hold."""
    unit = np.eye(len(lengths))
    order = [index for index in np.argsort(lengths) if movable[index]]
    return [
        unit[long] - unit[short] * min(1 + _MARGIN, lengths[long] / (lengths[short] or 1))
        for short, long in itertools.pairwise(order)
    ]


def _freedom(draft: Draft, movable: int, radius: float) -> tuple[Floats, Floats]:
    """How the lengths follow each variable, to first order, and how far each variable may go."""
    distances, size = draft.distances, len(draft.counts)
    first, second = np.triu_indices(size, 1)
    lengths = distances[first, second]
    if not draft.is_points:
        return np.eye(len(first)), radius * lengths * (second < movable)
    points, index = draft.geometry, np.arange(len(first))
    directions = (points[first] - points[second]) / np.where(lengths, lengths, 1)[:, None]
    slopes = np.zeros((len(first), *points.shape))
    slopes[index, first], slopes[index, second] = directions, -directions
    room = radius * np.sort(distances)[:, 1] * (np.arange(size) < movable)
    return slopes.reshape(len(first), -1), np.repeat(room, points.shape[1])


def _comparisons(
    tables: Tables, distances: Floats, score: float, radius: float
) -> list[tuple[Form, Form]]:
    """Pairs of an old and a new loss, whose quotient must be at least the score."""
    enough = score * (1 + 2 * radius)
    most = min(_MOST_CLUSTERINGS, _MOST_WORK // len(tables.deviations))
    rows = tables.clusterings[weakest(tables, distances, enough, most)]
    pairs = set()
    for loss, group, place, cluster in _deciders(tables, rows).tolist():
        forms = _forms(tables, loss, cluster, place)
        old = max(forms, key=lambda form: float(form[1] @ distances[place]))
        others = np.flatnonzero(tables.parts[group]).tolist() if tables.shared else [place]
        pairs |= {(old, new) for other in others for new in _forms(tables, loss, group, other)}
    return sorted(pairs)


def _deciders(tables: Tables, rows: Integers) -> Integers:
    """(loss, group, location, cluster) for the best-off agent that a group takes at a location."""
    clusters, loss, group = rows[:, :-2], rows[:, -2:-1], rows[:, -1]
    current = tables.totals[loss, clusters] * tables.weights[loss, clusters][:, :, None]
    if tables.far:
        current[:, 0] = np.inf
    order = np.argsort(-current, axis=1, kind="stable")  # [row, rank, location]
    reached = np.take_along_axis(tables.parts[clusters], order, axis=1).cumsum(axis=1)
    row, place = np.nonzero(tables.parts[group])
    rank = (reached[row, :, place] < tables.parts[group[row], place][:, None]).sum(axis=1)
    column = order[row, rank, place]
    found = np.column_stack([loss[row, 0], group[row], place, clusters[row, column]])
    return np.unique(found[column >= tables.far], axis=0)


def _forms(tables: Tables, loss: int, part: int, place: int) -> Iterator[Form]:
    """Linear forms whose largest is the loss at a location in a part."""
    counts = tables.parts[part].tolist()
    if tables.averaged[loss]:
        yield place, tuple(count / sum(counts) for count in counts)
        return
    for mate, count in enumerate(counts):
        if count:
            yield place, (0.0,) * mate + (1.0,) + (0.0,) * (len(counts) - mate - 1)
