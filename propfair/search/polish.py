"""Raise a score by linear programming over the distances.

Fix, for each outcome that is nearly the best, the group that blocks it. Losses are then linear
in the distances, and one program raises all those gains together. Other outcomes may fall
meanwhile, so each step stays in a trust region and is kept only if the true score rises.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.search.draft import Draft
from propfair.search.loss_table import Integers
from propfair.search.scorer import ENOUGH, Scorer
from propfair.search.spaces import Layout, closed

_MARGIN = 1e-3  # keeps an algorithm's comparisons of distances strict


def polish(scorer: Scorer, draft: Draft, effort: Effort, rounds: int = 30) -> tuple[float, Draft]:
    score, radius = scorer(draft), 0.1
    for _ in range(rounds):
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

    if not (comparisons := scorer.comparisons(draft, score * (1 + 2 * radius))):
        return None
    placed = scorer.seen(draft)
    distances, layout = placed.distances, scorer.goal.layout(placed)
    first, second, pair = _variables(layout, len(distances))
    kept = np.arange(len(distances)) != (draft.places if placed is not draft else -1)
    lengths, movable = distances[first, second], kept[first] & kept[second]

    # Each row r requires r · lengths ≥ the rise, for a gain, and r · lengths ≥ 0 otherwise.
    gains = []
    for (one, old), (other, new) in comparisons:
        before = old @ pair[one]
        gains.append((before - score * (new @ pair[other])) / (before @ lengths))
    limits = [] if draft.is_points else _triangles(pair, layout)
    if scorer.goal.algorithm is not None:
        limits += _same_order(lengths, movable)
    rows = np.vstack([*gains, *limits])

    if draft.is_points:
        slopes, room = _freedom_of_points(placed, first, second, radius * kept)
    else:
        slopes, room = np.eye(len(first)), radius * lengths * movable
    rise, changes, margins = np.arange(len(rows)) < len(gains), rows @ slopes, rows @ lengths
    binding = rise | (margins <= abs(changes) @ room)
    solution = linprog(
        [*np.zeros(len(room)), -1],
        A_ub=np.column_stack([-changes, rise])[binding],
        b_ub=margins[binding],
        A_eq=[[*slopes[movable].sum(axis=0), 0]],  # scaling gains nothing
        b_eq=[0],
        bounds=[*zip(-room, room, strict=True), (None, 1)],
    )
    if not solution.success or solution.x[-1] < 1e-8:
        return None
    change = solution.x[:-1]
    if draft.is_points:
        return draft.moved(draft.geometry + change.reshape(len(kept), -1)[kept])
    return draft.moved(
        closed((distances + pair @ change)[kept][:, kept], scorer.goal.layout(draft))
    )


def _variables(layout: Layout, size: int) -> tuple[Integers, Integers, Floats]:
    """The two ends of each free length, and for any two rows the length between them, if any."""
    row, column = np.indices((size, size))
    between = np.maximum(row, column) < layout.places
    one_way = between & layout.directed
    is_free = (row < layout.places) & ~(between & layout.to_sites_only)
    first, second = np.nonzero(is_free & np.where(one_way, row != column, row < column))
    pair, index = np.zeros((size, size, len(first))), np.arange(len(first))
    pair[first, second, index] = 1
    pair[second, first, index] = ~one_way[first, second]
    return first, second, pair


def _triangles(pair: Floats, layout: Layout) -> list[Floats]:
    """No detour is shorter. Two candidates are as far apart as their shortest path."""
    if not layout.triangles:
        return []
    places, sites = range(layout.places), range(layout.places, len(pair))
    if layout.dual or layout.to_sites_only:
        ends = itertools.product(
            itertools.permutations(places, 2), itertools.permutations(sites, 2)
        )
        rows = [pair[a, y] + pair[b, y] + pair[b, x] - pair[a, x] for (a, b), (x, y) in ends]
        corners = places if layout.dual else range(0)
    else:
        rows, corners = [], range(len(pair))
    triples = (x for x in itertools.permutations(corners, 3) if sorted(x)[1] < layout.places)
    return rows + [pair[a, via] + pair[via, b] - pair[a, b] for a, b, via in triples if a < b]


def _same_order(lengths: Floats, movable: NDArray[np.bool_]) -> list[Floats]:
    """An algorithm that only compares distances gives the same outcome while these hold."""
    unit = np.eye(len(lengths))
    order = [index for index in np.argsort(lengths) if movable[index]]
    return [
        unit[long] - unit[short] * min(1 + _MARGIN, lengths[long] / (lengths[short] or 1))
        for short, long in itertools.pairwise(order)
    ]


def _freedom_of_points(
    draft: Draft, first: Integers, second: Integers, radii: Floats
) -> tuple[Floats, Floats]:
    """How the lengths follow each coordinate, to first order, and how far each may go."""
    distances, points, index = draft.distances, draft.geometry, np.arange(len(first))
    lengths = distances[first, second]
    directions = (points[first] - points[second]) / np.where(lengths, lengths, 1)[:, None]
    slopes = np.zeros((len(first), *points.shape))
    slopes[index, first], slopes[index, second] = directions, -directions
    room = radii * np.sort(distances)[:, 1]
    return slopes.reshape(len(first), -1), np.repeat(room, points.shape[1])
