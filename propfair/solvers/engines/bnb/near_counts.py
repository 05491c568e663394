"""What the self-supporting search does differently for a quasi-clique. `near` is None otherwise.

Agent j is *near* i if d(i, j) is below i's limit, and else *far*. A group is an answer when at most
1 − share of it is far from each member: it supports itself if far counts 1 and near counts 0.
Before the relaxation, counting narrows each node.

Each bar is a whole number times a float that is rounded in a group's favour. It is compared with a
whole number below 2**53, which the rounding of the product cannot pass.

For a proof, the counting is written down as multiples of the relaxation's rows.
"""

from typing import NamedTuple

import numpy as np

from propfair.compiled import lean_step
from propfair.instances.arithmetic import Floats

from .lanes import WORK, Integers
from .log import BRANCH, DROP, NARROW, REFUTE, Log, note, note_agent, note_rule, note_step

_EASY_SPARE = 8  # typical classes; a smaller spare weight draws the branching to an agent. Measured


class NearCounts(NamedTuple):
    """A lane's own. `within[i]` is always the sum of `counted` over those near i at `limits[i]`."""

    share: float  # never too large
    far_share: float  # 1 − share, widened as the relaxation's limits are
    top: int  # the share as a fraction, for a log
    bottom: int
    heaviest: int  # the largest count of a class
    limits: Floats
    counted: Integers
    within: Integers
    common: Integers  # scratch


@lean_step
def hold(
    near: NearCounts | None, distances: Floats, agent: int, limit: float, cursor: Integers
) -> float:
    """Hold an agent to a limit. Gives what the mean of its `felt` distances must be below."""
    if near is None:
        return limit
    if near.limits[agent] != limit:
        row, counted, within = distances[agent], near.counted, 0
        for v in range(len(counted)):
            within += counted[v] * (row[v] < limit)
        near.limits[agent], near.within[agent] = limit, within
        cursor[WORK] += len(counted) // 4
    return near.far_share if limit > 0 else 0.0


@lean_step
def felt(near: NearCounts | None, agent: int, distance: float) -> float:
    if near is None:
        return distance
    return 0.0 if distance < near.limits[agent] else 1.0


@lean_step
def narrow(
    near: NearCounts,
    distances: Floats,
    transposed: Floats,
    low: Integers,
    high: Integers,
    newcomer: int,
    size: int,
    cursor: Integers,
    log: Log,
) -> bool:
    """Narrow a node's ranges. False proves that it has no answer. `newcomer` is a member, or -1."""
    paired, settled = newcomer >= 0 and near.share > 0.5, False
    while True:
        dropped = paired and _drop_strangers(
            near, distances[newcomer], transposed, low, high, newcomer, size, cursor, log
        )
        if settled and not dropped:
            return True
        changed = True
        while changed:
            _recount(near, transposed, high, cursor)
            need = _need(near.share, low, size, log)
            changed = _drop_lonely(near, high, need, log)
            for v in range(len(low)):
                if low[v] > high[v]:
                    return False
            changed = changed or _take_needed(near, distances, low, high, need, log)
        settled = True


@lean_step
def _need(share: float, low: Integers, size: int, log: Log) -> int:
    """This share of the least weight that an answer in the node has, rounded up. The checker knows
    only that it has `size`.
    """
    fewest = 0
    for v in range(0 if len(log) else len(low)):
        fewest += low[v]
    return int(np.ceil(share * max(size, fewest)))


@lean_step
def _add_where_near(column: Floats, limits: Floats, weight: int, sums: Integers, n: int) -> None:
    for v in range(n):
        sums[v] += weight if column[v] < limits[v] else 0


@lean_step
def _recount(near: NearCounts, transposed: Floats, high: Integers, cursor: Integers) -> None:
    """Make `counted` equal `high`. A lane's anchors only rise, so later agents are all at 0."""
    n, counted, changes = len(high), near.counted, 0
    for v in range(n):
        if counted[v] != high[v]:
            _add_where_near(transposed[v], near.limits, high[v] - counted[v], near.within, n)
            counted[v], changes = high[v], changes + 1
    cursor[WORK] += (changes + 16) * n // 6


@lean_step
def _drop_lonely(near: NearCounts, high: Integers, need: int, log: Log) -> bool:
    """Whoever has less than `need` near it, of all that is left, is no member."""
    dropped = False
    for v in range(len(high)):
        if high[v] and near.within[v] < need:
            note_step(log, DROP, v)
            high[v], dropped = 0, True
    return dropped


@lean_step
def _take_needed(
    near: NearCounts, distances: Floats, low: Integers, high: Integers, need: int, log: Log
) -> bool:
    """A member can spare only so much of what is near it. Says whether anyone new has joined."""
    joined = False
    for member in range(len(low)):
        spare = near.within[member] - need
        if low[member] and spare < near.heaviest:
            row, limit, narrowed = distances[member], near.limits[member], False
            for v in range(len(low)):
                if row[v] < limit and low[v] < high[v] - spare:
                    low[v], joined, narrowed = high[v] - spare, joined or low[v] == 0, True
            if narrowed:
                note_rule(log, NARROW)
                note(log, near.top)
                _note_row(near, member, log)
    return joined


@lean_step
def _drop_strangers(
    near: NearCounts,
    row: Floats,
    transposed: Floats,
    low: Integers,
    high: Integers,
    member: int,
    size: int,
    cursor: Integers,
    log: Log,
) -> bool:
    """The sum of two members' rows: what is near both, less what is far from both, is at least
    2·share − 1 of the group. Whoever cannot reach that with `member` is no member.
    """
    n, common, inside, added = len(low), near.common, 0, 0
    for v in range(n):
        common[v] = 0
    for v in range(n):
        is_near = row[v] < near.limits[member]
        weight = high[v] if is_near else low[v]
        if weight:
            _add_where_near(transposed[v], near.limits, weight, common, n)
            inside, added = inside + (0 if is_near else weight), added + 1
    cursor[WORK] += (added + 16) * n // 6
    need, dropped = _need(2 * near.share - 1, low, size, log), False
    for v in range(n):
        if high[v] and common[v] - inside < need:
            note_step(log, BRANCH, v)
            note(log, 1)
            note_rule(log, REFUTE)
            note(log, 2 * near.top - near.bottom)
            _note_row(near, member, log)
            _note_row(near, v, log)
            high[v], dropped = 0, True
    return dropped


@lean_step
def _note_row(near: NearCounts, member: int, log: Log) -> None:
    """The multiple in which a far agent costs `top`, and a near one `bottom` less."""
    note_agent(log, member)
    note(log, near.bottom - near.top)


@lean_step
def tightest(
    near: NearCounts,
    taken: Floats,
    far: Floats,
    low: Integers,
    high: Integers,
    size: int,
    grain: float,
) -> int:
    """The agent to branch on, or -1: one whose row the relaxed solution breaks by much, of whom it
    takes much, and who has little to spare.
    """
    bar, chosen, most = 0.0, -1, 0.0
    for v in range(len(low)):
        bar += near.far_share * taken[v]
    for v in range(len(low)):
        if low[v] == 0 < high[v] and taken[v] > 1e-6 * grain and far[v] > bar:
            spare = max(near.within[v] - near.share * size, 0.0) * grain
            urgency = (far[v] - bar) * taken[v] / (spare + _EASY_SPARE)
            if urgency > most:
                chosen, most = v, urgency
    return chosen
