"""The linear relaxation of a node of the average-loss search, by a small dual simplex method.

    minimise t  such that  base_k + Σ_c rows_kc · y_c ≤ t  for each row k,
                           Σ_c y_c ≥ need,  0 ≤ y_c ≤ width_c

There are a few rows and many columns. Nothing here needs to be accurate: the simplex method only
proposes multipliers, and `certified_bound` is valid for any.

Variable c < m is y_c, variable m is the surplus over `need`, and m + 1 + k is the slack of row k.
Line r of the tableau gives a basic variable as tableau[r] · at, where at[:m + 1] has the values of
the non-basic ones and at[m + 1] = 1. Line 0 gives t, so it holds the reduced costs.
"""

from typing import NamedTuple

import numpy as np

from propfair.compiled import lean_step, step
from propfair.instances.arithmetic import Floats

from .lanes import Integers

_SMALL = 1e-11


class Relaxation(NamedTuple):
    rows: Floats
    bases: Floats
    widths: Floats  # by variable
    tableau: Floats
    basic: Integers  # the variable of each line
    nonbasic: Integers  # the variable of each column
    at: Floats
    room: Floats  # how far each column can move, with the sign of the way it can go
    values: Floats  # of each line
    ratios: Floats
    weights: Floats
    eligible: Integers


@step
def new_relaxation(n: int, max_rows: int) -> Relaxation:
    width, height = n + max_rows + 2, max_rows + 2
    return Relaxation(
        np.empty((height, width)),
        np.empty(height),
        np.empty(width),
        np.empty((height, width)),
        np.empty(height, np.int64),
        np.empty(width, np.int64),
        np.empty(width),
        np.empty(width),
        np.empty(height),
        np.empty(width),
        np.empty(width),
        np.empty(width, np.int64),
    )


@lean_step
def append_row(lp: Relaxation, m: int, k: int, need: float) -> None:
    """Bring row k into the tableau, as line k + 1. Row 0 starts a new tableau."""
    line, row, costs = lp.tableau[k + 1], lp.rows[k], lp.tableau[0]
    lp.widths[m + 1 + k] = 1e7  # every variable has a range, so every basis is dual feasible
    if k == 0:
        for c in range(m):
            costs[c], line[c], lp.nonbasic[c] = row[c], 1.0, c
        costs[m], costs[m + 1], lp.nonbasic[m] = 1.0, lp.bases[0], m + 1
        line[m], line[m + 1], lp.basic[1], lp.widths[m] = 0.0, -need, m, 1e7
        return
    for c in range(m + 1):
        line[c] = costs[c] - (row[np.uint64(lp.nonbasic[c])] if lp.nonbasic[c] < m else 0.0)
    line[m + 1], lp.basic[k + 1] = costs[m + 1] - lp.bases[k], m + 1 + k
    for r in range(1, k + 1):
        if lp.basic[r] < m:
            _add_multiple(line, lp.tableau[r], -row[lp.basic[r]], m + 2)


@lean_step
def _add_multiple(target: Floats, source: Floats, factor: float, length: int) -> None:
    for c in range(length):
        target[c] += factor * source[c]


@lean_step
def pivot(lp: Relaxation, m: int, lines: int, r: int, column: int) -> None:
    """Exchange the basic variable of line r with the variable of a column."""
    line = lp.tableau[r]
    factor, line[column] = -1.0 / line[column], -1.0
    for c in range(m + 2):
        line[c] *= factor
    for other in range(lines):
        if other != r:
            factor, lp.tableau[other, column] = lp.tableau[other, column], 0.0
            _add_multiple(lp.tableau[other], line, factor, m + 2)
    lp.basic[r], lp.nonbasic[column] = lp.nonbasic[column], lp.basic[r]


@lean_step
def place_at_bounds(lp: Relaxation, m: int) -> None:
    """Put each non-basic variable at the end of its range that its reduced cost favours."""
    for c in range(m + 1):
        width = lp.widths[np.uint64(lp.nonbasic[c])]
        upper = lp.tableau[0, c] < -_SMALL
        lp.at[c], lp.room[c] = (width if upper else 0.0), (-width if upper else width)
    lp.at[m + 1] = 1.0


@lean_step
def optimise(lp: Relaxation, m: int, lines: int) -> int:
    """Pivot until the solution is feasible or t is above 0. Returns the number of passes."""
    at = lp.at
    for passes in range(1, 60):
        leaving, worst, shortfall = 0, 0.0, 0.0
        for r in range(lines):
            line, value, norm = lp.tableau[r], 0.0, 1e-6
            for c in range(m + 1):
                value += line[c] * at[c]
                norm += line[c] * line[c]
            lp.values[r] = value = value + line[m + 1]
            if r == 0:
                if value > _SMALL:
                    return passes
                continue
            gap = -value if value < 0 else min(0.0, lp.widths[lp.basic[r]] - value)
            if abs(gap) > _SMALL and gap * gap > worst * norm:
                leaving, worst, shortfall = r, gap * gap / norm, gap
        entering = _long_step(lp, m, leaving, shortfall) if leaving else -1
        if entering < 0:
            return passes
        width = lp.widths[lp.basic[leaving]]
        pivot(lp, m, lines, leaving, entering)
        at[entering], lp.room[entering] = (0.0, width) if shortfall > 0 else (width, -width)
    return 60


@lean_step
def _long_step(lp: Relaxation, m: int, r: int, shortfall: float) -> int:
    """The column to enter: flip the cheapest columns until the next would make up the shortfall."""
    line, costs, ratios, weights, eligible = (
        lp.tableau[r],
        lp.tableau[0],
        lp.ratios,
        lp.weights,
        lp.eligible,
    )
    sign, missing, count = (1.0 if shortfall > 0 else -1.0), abs(shortfall), 0
    for c in range(m + 1):
        weights[c] = sign * line[c] * lp.room[c] if abs(line[c]) > 1e-9 else 0.0
        ratios[c] = abs(costs[c] / line[c])
    for c in range(m + 1):
        eligible[np.uint64(count)] = c
        count += weights[c] > 0
    while count > 0:
        # The answer is usually among the very cheapest, so split at the cheapest of a sample.
        entering = eligible[0]
        for place in range(1, min(count, 1 + count // 8)):
            if ratios[eligible[place]] < ratios[entering]:
                entering = eligible[place]
        split, below = ratios[entering], 0.0
        for place in range(count):
            c = eligible[place]
            below += weights[np.uint64(c)] * (ratios[np.uint64(c)] < split)
        kept = 0
        if below >= missing:
            for place in range(count):
                eligible[np.uint64(kept)] = c = eligible[place]
                kept += ratios[np.uint64(c)] < split
        else:
            missing -= below + weights[entering]
            for place in range(count):
                c = eligible[place]
                if ratios[np.uint64(c)] < split or (c == entering and missing > _SMALL):
                    lp.at[c] += lp.room[c]
                    lp.room[c] = -lp.room[c]
                elif c != entering:
                    eligible[np.uint64(kept)] = c
                    kept += 1
            if missing <= _SMALL:
                return entering
        count = kept
    return -1


@lean_step
def multiplier_of(lp: Relaxation, m: int, column: int) -> float:
    """That of the row whose slack is in this column. It is 0 for no row, or if it is unfit."""
    multiplier = lp.tableau[0, column]
    return multiplier if lp.nonbasic[column] >= m and 0 < multiplier < 1e9 else 0.0


@lean_step
def certified_bound(lp: Relaxation, m: int, need: float, reduced: Floats) -> float:
    """A lower bound on a non-negative mix of the rows over the whole node, rounding included.

    Moving y_c one step from its cheaper end adds |reduced[c]| to it. Above 0, it refutes the node.
    """
    bound, magnitude = 0.0, 0.0
    for c in range(m):
        reduced[c] = 0.0
    for column in range(m + 1):
        variable, multiplier = lp.nonbasic[column], multiplier_of(lp, m, column)
        if multiplier == 0:
            continue
        if variable == m:
            for c in range(m):
                reduced[c] -= multiplier
            term = multiplier * need
        else:
            _add_multiple(reduced, lp.rows[variable - m - 1], multiplier, m)
            term = multiplier * lp.bases[variable - m - 1]
        bound += term
        magnitude += abs(term)
    saving = 0.0
    for c in range(m):
        saving += min(reduced[c], 0.0) * lp.widths[c]
    return bound + saving - 2.3e-16 * (m + 2 * len(lp.rows)) * (magnitude - saving)
