"""The best distances for a pattern: a bisection on α, with a linear program at each step."""

import numpy as np
from scipy import sparse

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.search.center_milp.parts import Integers, Pattern

CEILING = 1 + 2**0.5  # greedy capture's factor
_PRECISION = 1e-7
_PRICE = 2e-6  # of the least gain, that smaller numbers may cost
_SCALES = [
    *range(1, 200),
    *(tenths * 10**power for power in range(2, 7) for tenths in range(2, 20)),
]


def stretched(pattern: Pattern, reached: float, effort: Effort) -> Integers | None:
    """A metric in whole numbers on the part's points, with about the most of the least gain.

    That is known to be `reached` or more. None if the solver does not bear this out.
    """
    from scipy.optimize import linprog

    part = pattern.part
    side, triangles, count = part.sides, part.triangles, int(part.sides.max()) + 1
    row, old, new = pattern.gains.T
    unit = sparse.eye_array(count + 1, count, format="csr")  # position -1 is a distance of 0
    limits = unit[triangles[:, 0]] - unit[triangles[:, 1]] - unit[triangles[:, 2]]
    before, after = unit[side[row, old]], unit[side[row, new]]
    bounds = np.concatenate([np.zeros(len(triangles) + len(row)), -np.ones(len(row))])

    def lengths_for(alpha: float) -> Floats | None:
        rows = sparse.vstack([limits, alpha * after - before, -before])
        solution = linprog(np.ones(count), A_ub=rows, b_ub=bounds)
        return solution.x if solution.success else None

    low, high, best = reached, CEILING, lengths_for(reached)
    while best is not None and high - low > _PRECISION and effort.seconds_left:
        lengths = lengths_for(middle := (low + high) / 2)
        low, high, best = (low, middle, best) if lengths is None else (middle, high, lengths)
    if best is None:
        return None
    return in_whole_numbers(pattern, np.where(side < 0, np.inf, best[side]))


def in_whole_numbers(pattern: Pattern, lengths: Floats) -> Integers:
    """The rounding with the smallest numbers that about keeps the least gain.

    Each distance is a shortest way along the moves' new distances, as no other limits a gain.
    """
    row, old, new = pattern.gains.T
    edges = np.full(lengths.shape, np.inf)
    edges[row, new] = edges[new, row] = np.where(row == new, 0, lengths[row, new])
    shortest = edges[edges > 1e-9].min(initial=1e9)
    longest = lengths[np.isfinite(lengths)].max()
    edges = np.minimum(edges, 2 * longest) / min(shortest, longest)
    metrics = [shortest_ways(np.rint(edges * scale)) for scale in _SCALES]
    with np.errstate(divide="ignore", invalid="ignore"):
        least = np.nan_to_num([np.min(d[row, old] / d[row, new]) for d in metrics], nan=1)
    return metrics[np.argmax(least >= least.max() * (1 - _PRICE))].astype(np.int64)


def shortest_ways(lengths: Floats) -> Floats:
    lengths = np.where(np.eye(len(lengths)), 0, lengths)
    for via in range(len(lengths)):
        lengths = np.minimum(lengths, lengths[:, via, None] + lengths[via])
    return lengths
