"""Branch and bound over the centers that a group avoids and the candidates that it shares.

To choose an item is to drop its rivals from the pool. So a node needs no list of choices: those
made are the items with no rival left.

In a log the window's agents come first, then its centers and then its spots, with as many numbers
for each as a set of the node has bits.
"""

import numpy as np

from propfair.bits import (
    Bits,
    clear_bit,
    copy_bits,
    count_common,
    covers,
    has_bit,
    lowest_bit,
    weight_at,
    weight_common,
)
from propfair.compiled import kernel, lean_step
from propfair.models.under_served import bitset_peeling as peeling
from propfair.models.under_served.bitset_peeling import CENTERS, POOL, SPOTS, Rivals

from .clique_bounds import bound_refutes
from .clique_weights import Scales, loses_more
from .log import (
    CHOOSE,
    CLIQUE,
    COLOURS,
    FEW,
    LOADS,
    PEEL,
    Log,
    has_room,
    mark,
    note,
    note_agent,
    note_rule,
    note_step,
    rewind,
)

PAUSED, FOUND, SPARSE, DONE = range(4)
_ENOUGH, _HANDED_ON = -1, -2
_HEAVY = 1 << 62  # more than any load


@kernel
def search(
    rivals: Rivals, scales: Scales | None, stack: Bits, depth: int, quantum: int, log: Log
) -> tuple[int, int, int]:
    """The status, the new depth and the work done.

    On FOUND the pool of `stack[depth]` is an answer. On SPARSE it avoids enough centers, and is
    left for a search that suits cliques much smaller than their pool.
    """
    words, work = stack.shape[2], 0
    sets, lists = np.empty((4, words), np.int64), np.empty((4, 64 * words + 1), np.int64)
    while depth > 0 and work < quantum and has_room(log):
        node = stack[depth - 1]
        work += peeling.pass_cost(rivals, node)
        status = peeling.peel_once(rivals, node)
        if status == peeling.CHANGING:
            continue
        work += (3 if rivals.spots_needed else 15) * peeling.pass_cost(rivals, node)
        note_rule(log, PEEL)
        if status == peeling.REFUTED:
            note_rule(log, FEW)
        if status == peeling.REFUTED or _bounds_refute(rivals, scales, node, sets, lists, log):
            depth -= 1
            continue
        family, item = _branch(rivals, node)
        if item < 0:
            return FOUND if item == _ENOUGH else SPARSE, depth - 1, work
        table = rivals.of_center if family == CENTERS else rivals.of_spot
        note_step(log, CHOOSE, item + 64 * words * (CENTERS if family == CENTERS else SPOTS))
        _split(table, node, stack[depth], family, item)
        depth += 1
    return PAUSED if depth else DONE, depth, work


@lean_step
def _bounds_refute(
    rivals: Rivals, scales: Scales | None, node: Bits, sets: Bits, lists: Bits, log: Log
) -> bool:
    pool, copies = node[POOL], rivals.copies
    spare = weight_common(pool, pool, len(pool), copies) - rivals.size
    need, loads, before = rivals.centers_needed, lists[0], mark(log)
    if _loads_refute(rivals.centers_of, node, CENTERS, None, need, copies, spare, loads, log):
        return True
    rewind(log, before)
    supply, need = rivals.supply, rivals.spots_needed
    if need:
        done = _loads_refute(rivals.spots_of, node, SPOTS, supply, need, copies, spare, loads, log)
    else:
        done = _colours_refute(rivals.of_spot, pool, rivals.size, spare, sets, lists, scales, log)
    if not done:
        rewind(log, before)
    return done


@lean_step
def _colours_refute(
    conflicts: Bits,
    pool: Bits,
    size: int,
    spare: int,
    sets: Bits,
    lists: Bits,
    scales: Scales | None,
    log: Log,
) -> bool:
    words = conflicts.shape[1]
    note_rule(log, CLIQUE)
    note_rule(log, COLOURS)
    if scales is not None:
        return loses_more(conflicts, pool, spare, words, sets, scales, log)
    return bound_refutes(conflicts, pool, size, words, sets, lists, log)


@lean_step
def _loads_refute(
    items_of: Bits,
    node: Bits,
    family: int,
    supply: Bits | None,
    need: int,
    copies: Bits | None,
    spare: int,
    loads: Bits,
    log: Log,
) -> bool:
    """Charge each agent to one item that rules it out: chosen items cost their loads at least."""
    pool, items = node[POOL], node[family]
    words, agents = items_of.shape[1], weight_common(pool, pool, len(pool), copies)
    if float(agents) * need <= float(spare) * weight_common(items, items, words, supply):
        return False  # even equal loads would be too light
    note_rule(log, LOADS)
    count = 64 * words if supply is None else len(supply)
    for item in range(count):
        loads[item] = 0 if has_bit(items, item) else _HEAVY
    for lap in range(2):  # agents with little choice go first
        for word in range(len(pool)):
            rest = pool[word]
            while rest:
                agent = 64 * word + lowest_bit(rest)
                rest &= rest - 1
                if (count_common(items_of[agent], items, words) > 2) == lap:
                    item = _charge(items_of[agent], items, weight_at(copies, agent), loads)
                    if len(log) and item >= 0:
                        note_agent(log, item + 64 * len(pool) * family)
                        note_agent(log, agent)
    if supply is not None:  # an item that counts several times bears a share of its load each time
        for item in range(count):
            loads[item] //= supply[item]
    return _least_sum(loads, supply, count, log, need) > spare


@lean_step
def _charge(choices: Bits, items: Bits, weight: int, loads: Bits) -> int:
    """Gives the item that takes the weight, or -1 if there is no choice."""
    lightest = -1
    for word in range(len(choices)):
        rest = choices[word] & items[word]
        while rest:
            item = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            if lightest < 0 or loads[item] < loads[lightest]:
                lightest = item
    if lightest >= 0:
        loads[lightest] += weight
    return lightest


@lean_step
def _least_sum(loads: Bits, supply: Bits | None, count: int, log: Log, need: int) -> int:
    """The sum of the `need` least of the first `count` loads, one level at a time."""
    total, level = 0, 0
    while True:
        reached, next_level = 0, _HEAVY
        for item in range(count):
            reached += (loads[item] <= level) * weight_at(supply, item)
            next_level = min(next_level, loads[item] if loads[item] > level else _HEAVY)
        if reached >= need:
            note(log, level)
            return total
        total, level = total + (need - reached) * (next_level - level), next_level


@lean_step
def _branch(rivals: Rivals, node: Bits) -> tuple[int, int]:
    """The family and the item to branch on. Centers are few, so they come first as a rule."""
    pool, copies, need = node[POOL], rivals.copies, rivals.centers_needed
    center, center_cost = _costliest(rivals.of_center, node[CENTERS], None, need, pool, copies)
    supply, need = rivals.supply, rivals.spots_needed
    if need:
        spot, cost = _costliest(rivals.of_spot, node[SPOTS], supply, need, pool, copies)
        return (SPOTS, spot) if cost > 3 * center_cost else (CENTERS, center)
    if center != _ENOUGH:
        return CENTERS, center
    agents = weight_common(pool, pool, len(pool), copies)
    if agents > 2 * rivals.size:
        return POOL, _HANDED_ON
    return POOL, _costliest(rivals.of_spot, pool, copies, agents, pool, copies)[0]


@lean_step
def _costliest(
    rivals: Bits, items: Bits, supply: Bits | None, need: int, pool: Bits, copies: Bits | None
) -> tuple[int, int]:
    """The item whose rivals in the pool weigh most and that weight, unless `need` have none."""
    costliest, most, free = _ENOUGH, 0, 0
    for word in range(len(items)):
        rest = items[word]
        while rest:
            item = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            cost = weight_common(rivals[item], pool, rivals.shape[1], copies)
            free += (cost == 0) * weight_at(supply, item)
            if cost > most:
                costliest, most = item, cost
    return (_ENOUGH, 0) if free >= need else (costliest, most)


@lean_step
def _split(rivals: Bits, node: Bits, child: Bits, family: int, item: int) -> None:
    """The child, searched first, goes without the item, and the node chooses it.

    The child also drops any item with all of this one's rivals, as this one could join it.
    """
    words = rivals.shape[1]
    for part in range(3):
        copy_bits(child[part], node[part], node.shape[1])
    for word in range(node.shape[1]):
        rest = node[family, word]
        while rest:
            other = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            if covers(rivals[other], rivals[item], node[POOL], words):
                clear_bit(child[family], other)
    for word in range(words):
        node[POOL, word] &= ~rivals[item, word]
