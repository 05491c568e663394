"""A proof that the open candidates hold no clique of the size needed."""

from propfair.bits import (
    Bits,
    clear_bit,
    copy_bits,
    count_common,
    first_common,
    has_bit,
    lowest_bit,
)
from propfair.compiled import lean_step

from .lanes import Integers
from .log import Log, begin_colour, note_agent

REFUTED, COMPLETE = -1, -2  # a settled node, in place of a candidate to branch on
_PARTNER_TRIES = 24


@lean_step
def bound_refutes(
    conflicts: Bits, open_: Bits, need: int, words: int, sets: Bits, lists: Integers, log: Log
) -> bool:
    """A clique has at most one member of each colour: a set in which all pairs conflict.

    Colours of three or more are kept. A matching bounds the rest better than greedy pairs do.
    """
    left, joinable, rest, members = sets[0], sets[1], sets[3], lists[0]
    copy_bits(left, open_, words)
    copy_bits(rest, open_, words)
    large = small = 0
    while large < need:
        v = first_common(left, left, words)
        if v < 0:
            if large + small < need and len(log) == 0:  # a log has no pairs but the matching's
                return True
            return _matching_refutes(conflicts, rest, need - large, words, sets, lists, log)
        size = grow_colour(conflicts, v, left, joinable, members, words)
        for place in range(size):
            clear_bit(left, members[place])
        for place in range(size if size >= 3 else 0):
            clear_bit(rest, members[place])
        if size >= 3:
            note_colour(log, 2, members, size)
        large, small = large + (size >= 3), small + (size < 3)
    return False


@lean_step
def grow_colour(
    conflicts: Bits, v: int, left: Bits, joinable: Bits, members: Integers, words: int
) -> int:
    """Fill `members` with v and others of `left` who all conflict. Gives their number."""
    copy_bits(joinable, left, words)
    size = 0
    while v >= 0:
        members[size], size = v, size + 1
        for word in range(words):
            joinable[word] &= conflicts[v, word]
        v = _next_member(conflicts, joinable, words, _PARTNER_TRIES if size == 1 else 0)
    return size


@lean_step
def _next_member(conflicts: Bits, joinable: Bits, words: int, tries: int) -> int:
    """Someone who can join the colour, or -1. The first `tries` must leave room for another."""
    for word in range(words):
        rest = joinable[word]
        while rest and tries:
            v = 64 * word + lowest_bit(rest)
            if first_common(conflicts[v], joinable, words) >= 0:
                return v
            rest, tries = rest & (rest - 1), tries - 1
    return first_common(joinable, joinable, words)


@lean_step
def _matching_refutes(
    conflicts: Bits, open_: Bits, need: int, words: int, sets: Bits, lists: Integers, log: Log
) -> bool:
    """Point candidates at distinct others that they conflict with. Dropping one candidate breaks
    two of these arrows at most, and a clique leaves none.

    This is the linear programming bound, exact where the conflicts form a bipartite graph, as
    they nearly do between the far sides of a ball in few dimensions.
    """
    count = count_common(open_, open_, words)
    wanted = 2 * (count - need) + 1
    if wanted > count:
        return False
    free, unseen, source, waiting = sets[0], sets[1], lists[0], lists[1]
    copy_bits(free, open_, words)
    stuck = 0
    for word in range(words):
        rest = open_[word]
        while rest:
            v = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            target = first_common(conflicts[v], free, words)
            if target < 0:
                waiting[stuck] = v
                stuck += 1
            else:
                clear_bit(free, target)
                source[target] = v
    arrows, failures = count - stuck, 0
    copy_bits(unseen, open_, words)
    copy_bits(sets[2], open_, words)
    for place in range(stuck):
        if arrows >= wanted or count - failures < wanted:
            break
        if _augment(conflicts, waiting[place], free, unseen, source, words, lists[2], lists[3]):
            arrows += 1
            copy_bits(unseen, sets[2], words)
        else:
            failures += 1
            copy_bits(sets[2], unseen, words)  # what a failed search saw can never help again
    if len(log) and arrows >= wanted:
        for word in range(words):
            free[word] = open_[word] & ~free[word]
        _note_arrows(log, free, source, words)
    return arrows >= wanted


@lean_step
def _note_arrows(log: Log, targets: Bits, source: Integers, words: int) -> None:
    """Each is half a colour, so two agents who point at each other make a whole one."""
    for halves in (2, 1):
        for v in range(64 * words):
            if has_bit(targets, v):
                is_mutual = has_bit(targets, source[v]) and source[source[v]] == v
                if is_mutual and v < source[v] if halves == 2 else not is_mutual:
                    note_pair(log, halves, source[v], v)


@lean_step
def _augment(
    conflicts: Bits,
    start: int,
    free: Bits,
    unseen: Bits,
    source: Integers,
    words: int,
    path: Integers,
    targets: Integers,
) -> bool:
    """Give `start` an arrow by moving others along a path that ends at a free target."""
    depth, path[0] = 0, start
    while depth >= 0:
        target = first_common(conflicts[path[depth]], unseen, words)
        if target < 0:
            depth -= 1
            continue
        clear_bit(unseen, target)
        targets[depth] = target
        depth += 1
        path[depth] = source[target]
        targets[depth] = first_common(conflicts[path[depth]], free, words)
        if targets[depth] >= 0:
            clear_bit(free, targets[depth])
            for place in range(depth + 1):
                source[targets[place]] = path[place]
            return True
    return False


@lean_step
def note_colour(log: Log, halves: int, members: Integers, size: int) -> None:
    if len(log):
        begin_colour(log, halves, size)
        for place in range(size):
            note_agent(log, members[place])


@lean_step
def note_pair(log: Log, halves: int, one: int, other: int) -> None:
    begin_colour(log, halves, 2)
    note_agent(log, one)
    note_agent(log, other)
