"""Sites that miss a known point only by rounding.

The mean of equal floats often misses them by a last bit, which would make a gain infinite. A scaler
and the way back from it add more roundings.
"""

import math
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from propfair.instances.arithmetic import Agents
from propfair.instances.gate import is_sparse
from propfair.instances.sparse_points import dense, narrowed, stacked, with_entries


def unrounded(points: Any, known: Any, single: bool) -> tuple[Any, int]:
    """The points, each moved onto a known one that it is but for rounding, and how many moved."""
    precision, roundings = (2.0**-23, 16) if single else (2.0**-52, 256)
    both, count = stacked([known, points]), known.shape[0]
    table = narrowed(both)[0]
    search = _near_sparse if is_sparse(table) else _near_dense
    rows, targets = search(table[count:], table[:count], roundings * precision)
    if not len(rows):
        return points, 0
    gaps = _largest(table[count + rows] - table[targets])
    sources, first = np.arange(count, both.shape[0]), dense(table[:count, [0]])[:, 0]
    order = first.argsort() if gaps.any() else np.zeros(0, np.intp)
    first = first[order]
    for row, target, gap in zip(rows[gaps > 0], targets[gaps > 0], gaps[gaps > 0], strict=True):
        reach = 2 * gap / math.sqrt(precision)  # of the known points that can matter below
        low, high = table[target, 0] - reach, table[target, 0] + reach
        around = order[first.searchsorted(low) : first.searchsorted(high, side="right")]
        others = _largest(table[around] - table[np.full(len(around), target)])
        # Data that is itself this fine has real distances of this size.
        if gap <= math.sqrt(precision) * others[others > 0].min(initial=math.inf):
            sources[row] = target
    return both[sources], int((sources < count).sum())


def _largest(table: Any, axis: int = 1) -> Any:
    return dense(abs(table).max(axis=axis)) if table.shape[0] else np.zeros(0)


def _near_dense(points: Any, known: Any, noise: float) -> tuple[Agents, Agents]:
    """The points that are within `noise` of a known one in every scaled column, and of which."""
    scale = _largest(known, axis=0).clip(1e-300)
    with np.errstate(over="ignore"):
        return _within(np.clip(points / scale, -2, 2), known / scale, noise)


def _near_sparse(points: Any, known: Any, noise: float) -> tuple[Agents, Agents]:
    """The same. A few random sums of the columns say which known point to compare with."""
    scale = _largest(known, axis=0).clip(1e-300)
    with np.errstate(over="ignore"):
        points, known = (
            with_entries(x, np.clip(x.data / scale[x.indices], -2, 2)) for x in (points, known)
        )
    mix = np.random.default_rng(0).uniform(-1, 1, (len(scale), 6))
    rows, targets = _within(points @ mix, known @ mix, 2 * noise * len(scale))
    near = _largest(points[rows] - known[targets]) < noise
    return rows[near], targets[near]


def _within(points: Any, known: Any, radius: float) -> tuple[Agents, Agents]:
    # A tree of millions takes seconds, and few of them are near a point even in the first column.
    firsts = np.append(np.sort(points[:, 0]), math.inf)
    column = known[:, 0]
    near = np.flatnonzero(firsts[firsts.searchsorted(column - 2 * radius)] <= column + 2 * radius)
    tree = KDTree(known[near], balanced_tree=False)
    gaps, nearest = tree.query(points, p=math.inf, distance_upper_bound=radius)
    return np.flatnonzero(gaps < math.inf), near[nearest[gaps < math.inf]]
