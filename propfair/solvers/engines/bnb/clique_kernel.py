"""Branch and bound for a clique of a given size, on the graph of pairs that conflict.

A node is two bitsets over the anchor's candidates: those still open, and those taken. No open
candidate conflicts with a taken one. A node whose bound was far off also counts the branches to
wait before the next.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.bits import (
    Bits,
    clear_bit,
    copy_bits,
    count_common,
    covers,
    first_common,
    has_bit,
    lowest_bit,
    set_bit,
    transpose,
)
from propfair.compiled import kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats

from .clique_bounds import COMPLETE, REFUTED, excess
from .clique_weights import Scales, loses_more, weigh, weight_of, weighted_reduce
from .lanes import ANCHOR, BUDGET, DEPTH, DONE, FOUND, NEXT_ANCHOR, PAUSED, STRIDE, WORK, Integers
from .log import (
    BRANCH,
    COLOURS,
    DROP,
    FEW,
    ON_ANCHOR,
    TAKE,
    Log,
    has_room,
    mark,
    note_agent,
    note_rule,
    note_step,
    rename,
    rewind,
)

_OPEN, _TAKEN, _WAIT = range(3)
_PATIENCE = 3  # branches that a node makes without a bound, for each colour too many


@kernel
def search(
    distances: Floats,
    rows: Agents,
    limits: Floats,
    coarse: NDArray[np.uint8],
    coarse_limits: Floats,
    is_complete: bool,
    size: int,
    shared: bool,
    cursor: Integers,
    log: Log,
    candidates: Integers,
    tables: Bits,
    stack: Bits,
    group: Integers,
    sets: Bits,
    lists: Integers,
    reach: Floats,
    scales: Scales | None,
) -> int:
    """Fill `group` with a clique. Agent v is rows[v] in `distances`, `candidates` and `group`.

    The last entries of `candidates` and `group` hold their lengths. The last four arguments are
    scratch space, and `scales` is None if each agent weighs 1.
    Unless it is empty, `coarse` shows conflicts in an eighth of the memory: some, or all if it
    `is_complete`.
    """
    n, cursor[WORK], unsorted = len(limits), 0, False
    conflicts = tables[0]  # the other table is scratch space
    while cursor[WORK] < cursor[BUDGET] and has_room(log):
        if cursor[DEPTH] == 0:
            anchor = cursor[ANCHOR] = cursor[NEXT_ANCHOR]
            if anchor >= n:
                return DONE
            cursor[NEXT_ANCHOR] += cursor[STRIDE]
            note_step(log, ON_ANCHOR, rows[anchor])
            count, places = 0, lists[0]
            for v in range(anchor):
                candidates[count], places[count] = rows[v], anchor if shared else v
                count += distances[rows[anchor], rows[v]] < min(limits[anchor], limits[v])
            cursor[WORK] += 50 + 2 * anchor
            others = size - weight_of(scales, rows[anchor])
            alone = distances[rows[anchor], rows[anchor]]  # 0, unless the loss has a center
            if limits[anchor] <= alone or weigh(scales, candidates, count) < others:
                note_rule(log, FEW)
                continue
            for v in range(count):
                reach[v], reach[n + v] = limits[places[v]], coarse_limits[places[v]]
            root, words = stack[0], count // 64 + 1
            if len(coarse):
                cursor[WORK] += count * count // 2
                _open_anchor(coarse, candidates, reach[n:], count, tables, lists[3])
            if len(coarse) and not is_complete:
                _open_all(root, count)
                if _branch(conflicts, root, others, words, sets, lists, scales, log) == REFUTED:
                    continue
            if not is_complete:
                cursor[WORK] += count * count
                _open_anchor(distances, candidates, reach, count, tables, lists[3])
            _open_all(root, count)
            cursor[DEPTH], candidates[n], unsorted = 1, count, True
        node, words = stack[cursor[DEPTH] - 1], candidates[n] // 64 + 1
        each = (4 + words) * (32 if scales is not None else 1 if node[_WAIT, 0] else 3)
        cursor[WORK] += 100 + count_common(node[_OPEN], node[_OPEN], words) * each
        others = size - weight_of(scales, rows[cursor[ANCHOR]])
        since = mark(log)
        branch = _branch(conflicts, node, others, words, sets, lists, scales, log)
        rename(log, since, candidates)
        if branch == COMPLETE:
            group[0], group[n] = rows[cursor[ANCHOR]], 1
            for v in range(candidates[n]):
                if others > 0 and has_bit(node[_TAKEN], v):
                    group[group[n]], others = (
                        candidates[v],
                        others - weight_of(scales, candidates[v]),
                    )
                    group[n] += 1
            return FOUND
        if branch == REFUTED:
            cursor[DEPTH] -= 1
        elif unsorted:
            count = candidates[n] = _sort(tables, node, candidates, words, lists)
            _open_all(node, count)
            weigh(scales, candidates, count)
        else:
            since = mark(log)
            _split(conflicts, node, stack[cursor[DEPTH]], branch, words, log)
            rename(log, since, candidates)
            cursor[DEPTH] += 1
        unsorted = False
    return PAUSED


@lean_step
def _open_anchor(
    distances: NDArray[Any],
    candidates: Integers,
    reach: Floats,
    count: int,
    tables: Bits,
    tile: Bits,
) -> None:
    """Two candidates conflict unless their distance is below the reach of both."""
    conflicts, mirrored, words = tables[0], tables[1], count // 64 + 1
    for v in range(count):
        row, limit = distances[candidates[v]], reach[v]
        for word in range(words):
            bits, agents, limits = 0, candidates[64 * word :], reach[64 * word :]
            for bit in range(min(64, v + 1 - 64 * word)):
                bits |= int(row[np.uint64(agents[bit])] >= min(limit, limits[bit])) << bit
            conflicts[v, word] = bits
    transpose(mirrored, conflicts, count, count, tile)
    for v in range(count):
        for word in range(v >> 6, (count + 63) // 64):
            conflicts[v, word] |= mirrored[v, word]


@lean_step
def _open_all(root: Bits, count: int) -> None:
    for word in range(count // 64 + 1):
        root[_OPEN, word], root[_TAKEN, word], root[_WAIT, word] = 0, 0, 0
    for v in range(count):
        set_bit(root[_OPEN], v)


@lean_step
def _sort(tables: Bits, root: Bits, candidates: Integers, words: int, lists: Integers) -> int:
    """Keep the candidates who are left, fewest conflicts first, which colours best."""
    conflicts, moved, before = tables[0], tables[1], candidates[-1]
    keys, agents, order, count = lists[0], lists[1], lists[2], 0
    for v in range(before):
        if has_bit(root[_OPEN], v) or has_bit(root[_TAKEN], v):
            keys[count] = (count_common(conflicts[v], root[_OPEN], words) << 32) + v
            agents[count], count = candidates[v], count + 1
    for v in range(count):
        place = 0
        for other in range(count):
            place += keys[other] < keys[v]
        candidates[place], order[place] = agents[v], keys[v] & 0xFFFFFFFF
    # The table is symmetric, so its columns can be moved as rows too.
    for place in range(count):
        copy_bits(moved[place], conflicts[order[place]], words)
    transpose(conflicts, moved, count, before, lists[3])
    for place in range(count):
        copy_bits(moved[place], conflicts[order[place]], words)
    for place in range(count):
        copy_bits(conflicts[place], moved[place], words)
    return count


@lean_step
def _branch(
    conflicts: Bits,
    node: Bits,
    size: int,
    words: int,
    sets: Bits,
    lists: Integers,
    scales: Scales | None,
    log: Log,
) -> int:
    """Reduce and bound a node. Gives the candidate to branch on, unless the node is settled."""
    open_, taken = node[_OPEN], node[_TAKEN]
    if scales is not None:
        branch, spare = weighted_reduce(conflicts, open_, taken, size, words, scales.weights, log)
    else:
        branch = _reduce(conflicts, open_, taken, size, words, log)
        spare = 0
    if branch == REFUTED:
        note_rule(log, FEW)
    if branch < 0:
        return branch
    if node[_WAIT, 0]:
        node[_WAIT, 0] -= 1
        return branch
    before = mark(log)
    note_rule(log, COLOURS)
    if scales is not None:
        is_refuted = loses_more(conflicts, open_, spare, words, sets, scales, log)
    else:
        need = size - count_common(taken, taken, words)
        too_many = excess(conflicts, open_, need, words, sets, lists, log)
        is_refuted, node[_WAIT, 0] = too_many == REFUTED, _PATIENCE * too_many
    if is_refuted:
        return REFUTED
    rewind(log, before)
    return branch


@lean_step
def _reduce(conflicts: Bits, open_: Bits, taken: Bits, size: int, words: int, log: Log) -> int:
    """Drop and take candidates while that keeps some clique, then name the most conflicted one.

    A candidate with at most one conflict can replace that one in any clique, so it is taken.
    """
    count, need = count_common(open_, open_, words), size - count_common(taken, taken, words)
    while need > 0:
        before, branch, most = count, 0, 0
        for word in range(words):
            rest = open_[word]
            while rest:
                v = 64 * word + lowest_bit(rest)
                if count < need:
                    return REFUTED
                misses = count_common(conflicts[v], open_, words)
                if misses > count - need:
                    note_step(log, DROP, v)
                    clear_bit(open_, v)
                    count -= 1
                elif misses <= 1:
                    note_step(log, TAKE, v)
                    if misses:
                        clear_bit(open_, first_common(conflicts[v], open_, words))
                    clear_bit(open_, v)
                    set_bit(taken, v)
                    count, need = count - 1 - misses, need - 1
                elif misses > most:
                    branch, most = v, misses
                rest &= (rest - 1) & open_[word]
        if count == before:
            return REFUTED if count < need else branch
    return COMPLETE


@lean_step
def _split(conflicts: Bits, node: Bits, child: Bits, branch: int, words: int, log: Log) -> None:
    """The child takes `branch`, and the node goes on without it.

    The node also drops whoever has all of its conflicts: `branch` could join their cliques.
    """
    note_step(log, BRANCH, branch)
    clear_bit(node[_OPEN], branch)
    copy_bits(child[_TAKEN], node[_TAKEN], words)
    set_bit(child[_TAKEN], branch)
    for word in range(words):
        child[_OPEN, word], child[_WAIT, word] = node[_OPEN, word] & ~conflicts[branch, word], 0
    for word in range(words):
        rest = child[_OPEN, word]
        while rest:
            v = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            if covers(conflicts[v], conflicts[branch], node[_OPEN], words):
                note_agent(log, v)
                clear_bit(node[_OPEN], v)
