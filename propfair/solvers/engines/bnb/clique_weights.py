"""A node of the clique search when agents have weights.

The rules are those for equal agents, but a colour takes only part of each member's weight, and the
matching becomes a flow. For equal agents one instruction counts 64 of them, so they keep their own.
"""

from typing import NamedTuple

import numpy as np

from propfair.bits import (
    Bits,
    clear_bit,
    copy_bits,
    first_common,
    has_bit,
    lowest_bit,
    set_bit,
    weight_common,
)
from propfair.compiled import lean_step
from propfair.instances.weights import Copies

from .clique_bounds import COMPLETE, REFUTED, grow_colour, note_colour, note_pair
from .lanes import Integers
from .log import DROP, TAKE, Log, note_step

_ARROWS = 8  # for each candidate; a flow that needs more stops short, which only weakens the bound
_SOURCE, _AMOUNT, _NEXT = range(3)


class Scales(NamedTuple):
    copies: Copies  # by row of the distances; all the rest is by candidate
    weights: Copies
    supply: Copies  # what no colour has taken, and is yet to leave by an arrow
    room: Copies  # the same, yet to arrive by one
    first_arrow: Integers  # of the list of those that point at it, or -1
    queue: Integers
    undone: Integers  # the arrow of its own by which a path reached it
    target: Integers  # where that arrow points
    mover: Integers  # who takes over that arrow's amount
    arrows: Integers


def new_scales(copies: Copies, n: int) -> Scales:
    lists, arrows = np.empty((8, n + 1), np.int64), np.empty((_ARROWS * n + 1, 3), np.int64)
    return Scales._make([copies, *lists, arrows])


@lean_step
def weight_of(scales: Scales | None, row: int) -> int:
    if scales is None:
        return 1
    return scales.copies[row]


@lean_step
def weigh(scales: Scales | None, candidates: Integers, count: int) -> int:
    """Note the weight of each candidate, and give their sum."""
    if scales is None:
        return count
    total = 0
    for v in range(count):
        scales.weights[v] = scales.copies[candidates[v]]
        total += scales.weights[v]
    return total


@lean_step
def weighted_reduce(
    conflicts: Bits, open_: Bits, taken: Bits, size: int, words: int, weights: Copies, log: Log
) -> tuple[int, int]:
    """The candidate to branch on, and the open weight that a clique can spare.

    A candidate who outweighs all its conflicts can replace them in any clique, so it is taken.
    """
    total = weight_common(open_, open_, words, weights)
    need = size - weight_common(taken, taken, words, weights)
    while need > 0:
        before, branch, most = total, REFUTED, 0
        for word in range(words):
            rest = open_[word]
            while rest and total >= need:
                v = 64 * word + lowest_bit(rest)
                missed = weight_common(conflicts[v], open_, words, weights)
                if missed > total - need:
                    note_step(log, DROP, v)
                    clear_bit(open_, v)
                    total -= weights[v]
                elif missed <= weights[v]:
                    note_step(log, TAKE, v)
                    for other in range(words):
                        open_[other] &= ~conflicts[v, other]
                    clear_bit(open_, v)
                    set_bit(taken, v)
                    total, need = total - weights[v] - missed, need - weights[v]
                elif missed > most:
                    branch, most = v, missed
                rest &= (rest - 1) & open_[word]
        if total < need or total == before:
            return REFUTED if total < need else branch, total - need
    return COMPLETE, 0


@lean_step
def loses_more(
    conflicts: Bits, open_: Bits, spare: int, words: int, sets: Bits, scales: Scales, log: Log
) -> bool:
    """Whether every clique leaves out more than `spare` of the open weight.

    A colour takes the same share from each member, and a clique keeps one of those shares at most.
    """
    left, supply, members, in_pairs = sets[0], scales.supply, scales.queue, 0
    for v in range(min(64 * words, len(supply))):
        supply[v] = scales.weights[v] if has_bit(open_, v) else 0
    copy_bits(left, open_, words)
    while spare >= in_pairs:
        v = first_common(left, left, words)
        if v < 0:
            exceeds = _flow_exceeds(conflicts, 2 * spare, words, sets, scales)
            if exceeds and len(log):
                _note_flow(log, min(64 * words, len(supply)), scales)
            return exceeds
        size, share = grow_colour(conflicts, v, left, sets[1], members, words), supply[v]
        for place in range(size):
            share = min(share, supply[members[place]])
        for place in range(size):
            supply[members[place]] -= share if size >= 3 else 0
            if size < 3 or supply[members[place]] == 0:
                clear_bit(left, members[place])
        if size >= 3:
            note_colour(log, 2 * share, members, size)
            spare -= share * (size - 1)
        elif size == 2 and len(log) == 0:  # a log has no pairs but the flow's
            in_pairs += share
    return True


@lean_step
def _flow_exceeds(conflicts: Bits, bar: int, words: int, sets: Bits, scales: Scales) -> bool:
    """Send weight along arrows between candidates who conflict. Each sends and receives its supply
    at most. A clique lacks an end of every arrow, so it leaves out half the flow at least.
    """
    free, unseen, useful, queued = sets[0], sets[1], sets[2], sets[3]
    supply, room, n, possible = scales.supply, scales.room, min(64 * words, len(scales.room)), 0
    for word in range(words):
        free[word], queued[word] = 0, 0
    for v in range(n):
        room[v], scales.first_arrow[v], possible = supply[v], -1, possible + supply[v]
        if supply[v]:
            set_bit(free, v)
    copy_bits(useful, free, words)
    flow = used = 0
    for v in range(n):
        while supply[v] and flow <= bar < possible and used + n < len(scales.arrows):
            copy_bits(unseen, useful, words)
            last = _path(conflicts, v, free, unseen, queued, words, scales)
            if last < 0:
                possible -= supply[v]
                copy_bits(useful, unseen, words)  # what a failed search saw can never help again
                break
            amount, used = _send(
                v, last, first_common(conflicts[last], free, words), free, used, scales
            )
            flow += amount
    return flow > bar


@lean_step
def _path(
    conflicts: Bits, start: int, free: Bits, unseen: Bits, queued: Bits, words: int, scales: Scales
) -> int:
    """Someone who can move an arrow to a free target, which in the end makes room for `start`."""
    if first_common(conflicts[start], free, words) >= 0:
        return start
    queue, arrows, head, tail = scales.queue, scales.arrows, 0, 1
    for word in range(words):
        queued[word] = 0
    queue[0] = start
    set_bit(queued, start)
    while head < tail:
        mover, head = queue[head], head + 1
        target = first_common(conflicts[mover], unseen, words)
        while target >= 0:
            clear_bit(unseen, target)
            arrow = scales.first_arrow[target]
            while arrow >= 0:
                v = arrows[arrow, _SOURCE]
                if arrows[arrow, _AMOUNT] and not has_bit(queued, v):
                    scales.undone[v], scales.target[v], scales.mover[v] = arrow, target, mover
                    if first_common(conflicts[v], free, words) >= 0:
                        return v
                    set_bit(queued, v)
                    queue[tail], tail = v, tail + 1
                arrow = arrows[arrow, _NEXT]
            target = first_common(conflicts[mover], unseen, words)
    return -1


@lean_step
def _send(
    start: int, last: int, target: int, free: Bits, used: int, scales: Scales
) -> tuple[int, int]:
    """Move as much as fits along the path. Gives that amount, and the arrows now in use."""
    arrows, amount, v = scales.arrows, min(scales.supply[start], scales.room[target]), last
    while v != start:
        amount, v = min(amount, arrows[scales.undone[v], _AMOUNT]), scales.mover[v]
    scales.supply[start] -= amount
    scales.room[target] -= amount
    if scales.room[target] == 0:
        clear_bit(free, target)
    v = last
    while True:
        arrows[used, _SOURCE], arrows[used, _AMOUNT] = v, amount
        arrows[used, _NEXT], scales.first_arrow[target] = scales.first_arrow[target], used
        used += 1
        if v == start:
            return amount, used
        arrows[scales.undone[v], _AMOUNT] -= amount
        v, target = scales.mover[v], scales.target[v]


@lean_step
def _note_flow(log: Log, n: int, scales: Scales) -> None:
    for target in range(n):
        arrow = scales.first_arrow[target]
        while arrow >= 0:
            if scales.arrows[arrow, _AMOUNT]:
                note_pair(log, scales.arrows[arrow, _AMOUNT], scales.arrows[arrow, _SOURCE], target)
            arrow = scales.arrows[arrow, _NEXT]
