"""A proof that the open candidates hold no clique of the size needed."""

from propfair.bits import (
    Bits,
    clear_bit,
    copy_bits,
    count_common,
    first_common,
    has_bit,
    keep_common,
    lowest_bit,
    meet,
)
from propfair.compiled import inlined_step, lean_step

from .clique_propagation import MEMBERS, STARTS, has_clashes
from .lanes import Integers
from .log import Log, begin_colour, note_agent

REFUTED, COMPLETE = -1, -2  # a settled node, in place of a candidate to branch on
_PARTNER_TRIES = 4
_CLASH = 7  # about one clash turns up for so many colours


@lean_step
def bound_refutes(
    conflicts: Bits, open_: Bits, need: int, words: int, sets: Bits, lists: Integers, log: Log
) -> bool:
    """A clique has at most one member of each colour: a set in which all pairs conflict.

    Colours of three or more are kept. A matching bounds the rest better than greedy pairs do.
    """
    large, colours = _colour(conflicts, open_, need, words, sets, lists, log)
    if colours < need and len(log) == 0:  # a log has no pairs but the matching's
        return True
    return _matching_refutes(conflicts, sets[3], need - large, words, sets, lists, log)


@lean_step
def excess(
    conflicts: Bits, open_: Bits, need: int, words: int, sets: Bits, lists: Integers, log: Log
) -> int:
    """REFUTED, by that bound or by clashes. Else how many colours were beyond the reach of both."""
    large, colours = _colour(conflicts, open_, 64 * words, words, sets, lists, log)
    wanted, likely = colours - need + 1, colours // _CLASH
    if (
        len(log) == 0
        and wanted <= likely
        and (wanted <= 0 or has_clashes(conflicts, open_, colours, wanted, words, sets, lists))
    ):
        return REFUTED
    if _matching_refutes(conflicts, sets[3], need - large, words, sets, lists, log):
        return REFUTED
    return max(wanted - likely, 0)


@lean_step
def _colour(
    conflicts: Bits, open_: Bits, most: int, words: int, sets: Bits, lists: Integers, log: Log
) -> tuple[int, int]:
    """Colour greedily, until `most` colours have three or more. Gives their number, and that of
    all. The colours go in `lists`, and the members of the smaller ones in sets[3].
    """
    left, rest, members, starts = sets[0], sets[3], lists[MEMBERS], lists[STARTS]
    copy_bits(left, open_, words)
    copy_bits(rest, open_, words)
    large = colours = starts[0] = 0
    for word in range(words):
        while left[word] and large < most:
            v, colour = 64 * word + lowest_bit(left[word]), members[starts[colours] :]
            size = grow_colour(conflicts, v, left, sets[1], colour, words)
            for place in range(size):
                clear_bit(left, colour[place])
                rest[colour[place] >> 6] ^= int(size >= 3) << (colour[place] & 63)
            if len(log) and size >= 3:
                note_colour(log, 2, colour, size)
            starts[colours + 1] = starts[colours] + size
            large, colours = large + (size >= 3), colours + 1
    return large, colours


@inlined_step
def grow_colour(
    conflicts: Bits, v: int, left: Bits, joinable: Bits, members: Integers, words: int
) -> int:
    """Fill `members` with v, the first of `left`, and others who all conflict. Gives how many."""
    members[0], size, start = v, 1, v >> 6
    v = keep_common(joinable, left, conflicts[v], start, words)
    if v >= 0:
        v = _partner(conflicts, v, joinable, words)
    while v >= 0:
        members[size], size = v, size + 1
        v = keep_common(joinable, joinable, conflicts[v], start, words)
    return size


@inlined_step
def _partner(conflicts: Bits, first: int, joinable: Bits, words: int) -> int:
    """One of the first few who can join and leave room for another, or else the first."""
    tries, start = _PARTNER_TRIES, first >> 6
    for word in range(start, words):
        rest = joinable[word]
        while rest:
            v = 64 * word + lowest_bit(rest)
            if meet(conflicts[v], joinable, start, words):
                return v
            rest, tries = rest & (rest - 1), tries - 1
            if tries == 0:
                return first
    return first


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
    if need <= 0 or wanted > count:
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
