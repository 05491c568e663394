"""Branch and bound for a self-supporting set, over counts of interchangeable agents.

A node gives each class a range of counts. The row of agent i is distance / limit − 1: it must sum
below 0 over the group if i is in it. The rows of those who are certainly in make up the node's
relaxation, and the search branches on the agent whose row its solution breaks most.

If the size is `fixed`, the row is distance / limit, and must sum below that size. If the counts are
`fluid`, the search only decides who is in, and leaves the amounts to the question. With `near`,
the set is a quasi-clique.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import kernel, lean_step
from propfair.instances.arithmetic import Floats

from . import relaxation as simplex
from .lanes import (
    ANCHOR,
    BUDGET,
    DEPTH,
    DONE,
    FOUND,
    NEXT_ANCHOR,
    OFFERED,
    PAUSED,
    STRIDE,
    TIED,
    WORK,
    Integers,
)
from .log import (
    BRANCH,
    FEW,
    NARROW,
    ON_ANCHOR,
    REFUTE,
    Log,
    has_room,
    note,
    note_agent,
    note_rule,
    note_step,
)
from .near_counts import NearCounts, felt, hold, narrow, tightest
from .relaxation import Relaxation, new_relaxation

Ranges: TypeAlias = NDArray[np.int64]
_LOW, _HIGH = 0, 1
_ITS_TIE, _ITS_GROUP = 1, 2  # what a node offers, in this order
_MULTIPLIER_SCALE = 1e13
# A saved basis: the number of tight rows and of basic columns, an agent whose row is new (or -1),
# then the agent of each row and of each column, in turns. It only warms the start of the simplex
# method, but it always names at least one row. Its length sets how many rows a node may have.
_TIGHT, _BASIC, _NEW, _ROWS, _COLUMNS = range(5)


class _Scratch(NamedTuple):
    distances: Floats
    transposed: Floats
    inverse: Floats  # 1 / limit
    columns: Integers  # the agent of each column of the relaxation
    members: Integers  # those who are certainly in
    row_agents: Integers
    reduced: Floats
    taken: Floats  # the relaxed solution
    summed: Floats  # the solution that `sums` is for
    sums: Floats  # each agent's total distance to it; only a guide, since errors build up
    changed: Integers
    max_rows: int
    grain: float  # what one copy counts for in the relaxation: a power of two
    slope: float  # a row sums below slope × the group's weight + allowance
    allowance: float
    near: NearCounts | None


@kernel
def search(
    distances: Floats,
    transposed: Floats,
    counts: Integers,
    limits: Floats,
    size: int,
    grain: float,
    shared: bool,
    fixed: bool,
    fluid: bool,
    tie: float,
    pools: NDArray[np.bool_],
    cursor: Integers,
    log: Log,
    ranges: Ranges,
    bases: Integers,
    near: NearCounts | None,
    group: Integers,
) -> int:
    """Fill `group` with the counts of a likely answer. The search can go on after one.

    It also stops at a node whose relaxation misses being refuted by less than `tie`.
    """
    n, max_rows = len(limits), (bases.shape[1] - _ROWS) // 2
    lp = new_relaxation(n, max_rows)
    reals, wholes = np.empty((5, n)), np.empty((4, n + max_rows), np.int64)
    work = _Scratch(
        distances, transposed, reals[0], wholes[0], wholes[1], wholes[2],
        reals[1], reals[2], reals[3], reals[4], wholes[3], max_rows,
        grain, 0.0 if fixed else 1.0, size * grain if fixed else 0.0, near,
    )  # fmt: skip
    cursor[WORK], loaded = 0, -1
    while cursor[WORK] < cursor[BUDGET] and cursor[DEPTH] < len(ranges) and has_room(log):
        if cursor[DEPTH] == 0:
            anchor = cursor[ANCHOR] = cursor[NEXT_ANCHOR]
            if anchor >= n:
                return DONE
            cursor[NEXT_ANCHOR] += cursor[STRIDE]
            if len(pools) and not pools[anchor, anchor]:
                continue
            note_step(log, ON_ANCHOR, anchor)
            for v in range(anchor + 1):
                ranges[0, _LOW, v] = v == anchor
                ranges[0, _HIGH, v] = counts[v] if len(pools) == 0 or pools[anchor, v] else 0
            bases[0, _TIGHT], bases[0, _BASIC], bases[0, _NEW], cursor[DEPTH] = 0, 0, anchor, 1
        anchor, top = cursor[ANCHOR], cursor[DEPTH] - 1
        if loaded != anchor:
            for v in range(anchor + 1):
                limit = min(limits[v], limits[anchor]) if shared else limits[v]
                work.inverse[v] = 1 / hold(near, distances, v, limit, cursor)
                work.summed[v], work.sums[v] = 0.0, 0.0
            loaded = anchor
        low, high = ranges[top, _LOW, : anchor + 1], ranges[top, _HIGH, : anchor + 1]
        offered, cursor[OFFERED] = cursor[OFFERED], 0
        if near is not None and not narrow(
            near, distances, transposed, low, high, bases[top, _NEW], size, cursor, log
        ):
            note_rule(log, FEW)
            cursor[DEPTH] -= 1
            continue
        if not _relax(lp, work, low, high, bases[top], size, cursor, log):
            cursor[DEPTH] -= 1
            continue
        if tie > 0 and lp.values[0] > -tie and not offered:
            cursor[OFFERED] = _ITS_TIE
            return TIED
        branch, at_least, promising = _choose(work, low, high, fluid)
        if branch < 0 or (promising and offered != _ITS_GROUP):
            for v in range(n):
                group[v] = 0 if v > anchor else low[v] if branch < 0 else _rounded(work, v, high)
            # An open node stays whole: if its group is taken, it is solved again at lower limits.
            cursor[DEPTH] -= branch < 0
            cursor[OFFERED] = 0 if branch < 0 else _ITS_GROUP
            return FOUND
        if near is not None:
            tight = tightest(near, work.taken, work.sums, low, high, size, grain)
            if tight >= 0:
                branch, at_least = tight, 1
        for v in range(anchor + 1):
            ranges[top + 1, _LOW, v], ranges[top + 1, _HIGH, v] = low[v], high[v]
        for place in range(bases.shape[1]):
            bases[top + 1, place] = bases[top, place]
        note_step(log, BRANCH, branch)
        note(log, at_least)
        if low[branch] == 0:
            bases[top + 1, _NEW] = branch
        ranges[top + 1, _LOW, branch], high[branch] = at_least, at_least - 1
        cursor[DEPTH] += 1
    return PAUSED


def tight_part(basis: Integers) -> tuple[Integers, Integers]:
    """The agents of a saved basis: those with tight rows, and those with basic columns."""
    return basis[_ROWS::2][: basis[_TIGHT]], basis[_COLUMNS::2][: basis[_BASIC]]


@lean_step
def _relax(
    lp: Relaxation,
    work: _Scratch,
    low: Ranges,
    high: Ranges,
    basis: Integers,
    size: int,
    cursor: Integers,
    log: Log,
) -> bool:
    """Solve the node's relaxation and narrow its ranges. False proves that it has no answer."""
    m, inside, fewest, most = 0, 0, 0, 0
    for v in range(len(low)):
        if work.inverse[v] == np.inf:
            if low[v]:
                note_rule(log, FEW)
                return False
            high[v] = 0
        work.columns[np.uint64(m)], work.members[np.uint64(inside)] = v, v
        m, inside = m + (low[v] < high[v]), inside + (low[v] > 0)
        fewest, most = fewest + low[v], most + high[v]
    cursor[WORK] += 300 + 4 * len(low)
    if most < size:
        note_rule(log, FEW)
        return False
    for place in range(basis[_BASIC]):
        work.columns[m] = v = basis[_COLUMNS + 2 * place]
        m += low[v] == high[v]
    for c in range(m):
        lp.widths[c] = (high[work.columns[c]] - low[work.columns[c]]) * work.grain
    need, rows, agent = (size - fewest) * work.grain, basis[_TIGHT], basis[_NEW]
    for k in range(rows):
        _add_row(lp, work, low, m, inside, k, basis[_ROWS + 2 * k], need, most)
    _restore_columns(lp, work, m, basis)
    cursor[WORK] += rows * m * (4 + rows) // 4
    placed = False
    while True:
        if agent >= 0:
            _add_row(lp, work, low, m, inside, rows, agent, need, most)
            rows += 1
        if not placed:
            simplex.place_at_bounds(lp, m)
            placed = True
        cursor[WORK] += simplex.optimise(lp, m, rows + 1) * (100 + m * (12 + rows) // 4)
        if lp.values[0] > 0 and simplex.certified_bound(lp, m, need, work.reduced) > 0:
            _note_multipliers(log, REFUTE, lp, work, m)
            return False
        total, changes = _update_sums(lp, work, low, m, rows + 1)
        cursor[WORK] += (changes + 16) * len(low) // 6
        bar = work.slope * total + work.allowance
        agent, worst = -1, 0.8 * min(lp.values[0], 0.0) + 1e-11
        for place in range(inside):
            v = work.members[place]
            if work.sums[v] * work.inverse[v] - bar > worst:
                agent, worst = v, work.sums[v] * work.inverse[v] - bar
        if agent < 0 or rows >= work.max_rows - 1 or lp.values[0] > 0:
            break
    bound = simplex.certified_bound(lp, m, need, work.reduced)
    if bound > 0:
        _note_multipliers(log, REFUTE, lp, work, m)
        return False
    narrowed = False
    for c in range(m):
        v, steps = work.columns[c], (-bound / abs(work.reduced[c]) + 1e-9) / work.grain
        if steps < high[v] - low[v]:
            narrowed = True
            if work.reduced[c] > 0:
                high[v] = low[v] + int(steps)
            else:
                low[v] = high[v] - int(steps)
    if narrowed:
        _note_multipliers(log, NARROW, lp, work, m)
    _save_basis(lp, work, m, rows, basis)
    return True


@lean_step
def _note_multipliers(log: Log, rule: int, lp: Relaxation, work: _Scratch, m: int) -> None:
    """Those of `certified_bound`, in whole numbers. The widened limits cover that rounding."""
    if len(log) == 0:
        return
    level, largest = 0.0, 0.0
    for column in range(m + 1):
        multiplier = simplex.multiplier_of(lp, m, column)
        level = multiplier if lp.nonbasic[column] == m else level
        largest = max(largest, multiplier)
    scale = min(_MULTIPLIER_SCALE, 2.0**62 / largest)
    note_rule(log, rule)
    note(log, int(level * scale))
    for column in range(m + 1):
        multiplier = simplex.multiplier_of(lp, m, column)
        if multiplier and lp.nonbasic[column] > m:
            note_agent(log, work.row_agents[lp.nonbasic[column] - m - 1])
            note(log, int(multiplier * scale) + 1)


@lean_step
def _add_row(
    lp: Relaxation,
    work: _Scratch,
    low: Ranges,
    m: int,
    inside: int,
    k: int,
    agent: int,
    need: float,
    most: int,
) -> None:
    """An entry above `most` outweighs all the others, so clipping there loses nothing."""
    distances, inverse, row, base = work.distances[agent], work.inverse[agent], lp.rows[k], 0.0
    for c in range(m):
        distance = felt(work.near, agent, distances[np.uint64(work.columns[c])])
        row[c] = min(distance * inverse - work.slope, most)
    for place in range(inside):
        v = np.uint64(work.members[place])
        base += low[v] * min(felt(work.near, agent, distances[v]) * inverse - work.slope, most)
    lp.bases[k], work.row_agents[k] = base * work.grain - work.allowance, agent
    simplex.append_row(lp, m, k, need)


@lean_step
def _restore_columns(lp: Relaxation, work: _Scratch, m: int, basis: Integers) -> None:
    """Pivot the saved basic columns in, each against the slack that is steadiest."""
    lines = basis[_TIGHT] + 1
    first = 1 if basis[_BASIC] == basis[_TIGHT] else 2  # line 1 is the size row: was it tight?
    for place in range(basis[_BASIC]):
        column = 0
        for c in range(m):
            column += c if work.columns[c] == basis[_COLUMNS + 2 * place] else 0
        chosen, largest = 0, 1e-9
        for r in range(first, lines):
            if lp.basic[r] >= m and abs(lp.tableau[r, column]) > largest:
                chosen, largest = r, abs(lp.tableau[r, column])
        if chosen:
            simplex.pivot(lp, m, lines, chosen, column)


@lean_step
def _save_basis(lp: Relaxation, work: _Scratch, m: int, rows: int, basis: Integers) -> None:
    basis[_TIGHT], basis[_BASIC], basis[_NEW] = 0, 0, -1
    for c in range(m + 1):
        if lp.nonbasic[c] > m:
            basis[_ROWS + 2 * basis[_TIGHT]] = work.row_agents[lp.nonbasic[c] - m - 1]
            basis[_TIGHT] += 1
    for r in range(1, rows + 1):
        if lp.basic[r] < m:
            basis[_COLUMNS + 2 * basis[_BASIC]] = work.columns[lp.basic[r]]
            basis[_BASIC] += 1
    if not 0 < basis[_TIGHT] < work.max_rows - 2:  # start afresh, with room for more rows
        basis[_TIGHT], basis[_BASIC], basis[_NEW] = 0, 0, work.row_agents[0]


@lean_step
def _update_sums(
    lp: Relaxation, work: _Scratch, low: Ranges, m: int, lines: int
) -> tuple[float, int]:
    """Read off the relaxed solution. Returns its size, and how many of its entries changed."""
    taken, summed, sums, n = work.taken, work.summed, work.sums, len(low)
    for v in range(n):
        taken[v] = low[v] * work.grain
    for c in range(m + 1):
        if lp.nonbasic[c] < m:
            taken[np.uint64(work.columns[np.uint64(lp.nonbasic[c])])] += lp.at[c]
    for r in range(1, lines):
        if lp.basic[r] < m and lp.values[r] > 0:
            taken[work.columns[lp.basic[r]]] += min(lp.values[r], lp.widths[lp.basic[r]])
    total, changes = 0.0, 0
    for v in range(n):
        total += taken[v]
        work.changed[np.uint64(changes)] = v
        changes += taken[v] != summed[v]
    for place in range(changes):
        moved = work.changed[place]
        row, change, summed[moved] = (
            work.transposed[moved],
            taken[moved] - summed[moved],
            taken[moved],
        )
        for v in range(n):
            sums[v] += change * felt(work.near, v, row[v])
    return total, changes


@lean_step
def _noise(work: _Scratch) -> float:
    """A relaxed count this near to a whole number is taken for it. Heavy ones are less exact."""
    return min(1e-6 + 1e-14 / work.grain, 0.2)


@lean_step
def _rounded(work: _Scratch, v: int, high: Ranges) -> int:
    """Upwards, which keeps the group entitled."""
    return min(int(work.taken[v] / work.grain + (1 - _noise(work))), high[v])


@lean_step
def _choose(work: _Scratch, low: Ranges, high: Ranges, fluid: bool) -> tuple[int, int, bool]:
    """The class to branch on, the count that its upper branch starts from, and whether the
    relaxed solution looks like an answer. The class is -1 if nothing is left to decide.
    """
    bar, scale = work.allowance, 1 / work.grain
    for v in range(len(low)):
        bar += work.slope * work.taken[v]
    broken, worst, uneven, fraction, spare, heaviest = -1, bar, -1, _noise(work), -1, 0.0
    for v in range(len(low)):
        if low[v] == 0 < high[v] if fluid else low[v] < high[v]:
            spare = v
        count = work.taken[v] * scale
        if count > 1e-6:
            load = work.sums[v] * work.inverse[v]
            heaviest = max(heaviest, load)
            if low[v] == 0 < high[v] and load > worst:
                broken, worst = v, load
            gap = abs(count - int(count + 0.5))
            if low[v] < count < high[v] and gap > fraction and not fluid:
                uneven, fraction = v, gap
    if broken >= 0:
        return broken, 1, False
    if uneven >= 0:
        return uneven, int(work.taken[uneven] * scale) + 1, heaviest < bar - 2 * work.grain
    if spare >= 0:
        return spare, 1 if fluid else (low[spare] + high[spare] + 1) // 2, heaviest <= bar
    return -1, 0, True
