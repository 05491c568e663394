"""Peeling on bitsets, for a group that must have enough items of a family that suit all of it.

An item rules out some agents, its rivals: a center those who touch it, a candidate those too far
from it, an agent those who cannot be in a clique with it.
"""

from typing import NamedTuple

import numpy as np

from propfair.bits import Bits, clear_bit, count_common, lowest_bit, popcount, weight_at
from propfair.compiled import kernel, lean_step

POOL, CENTERS, SPOTS = range(3)  # the sets of a node: the agents left, and the items in play
REFUTED, STABLE, CHANGING = range(3)
QUANTUM = 2_000_000  # rough nanoseconds between two pauses


class Rivals(NamedTuple):
    """Wanted: agents who weigh `size`, one of them critical, and items that rule out none."""

    size: int
    centers_needed: int
    spots_needed: int  # 0 when the spots are the agents themselves, who must form a clique
    of_center: Bits
    centers_of: Bits  # the same, with a row per agent
    of_spot: Bits
    spots_of: Bits
    critical: Bits
    copies: Bits | None  # the weight of each agent, from 1 up
    supply: Bits | None  # for how many of the spots needed each counts; None with `copies`


@kernel
def peel(rivals: Rivals, node: Bits, quantum: int) -> int:
    """Peel the node for about `quantum` at most."""
    for _ in range(1 + quantum // (1 + pass_cost(rivals, node))):
        status = peel_once(rivals, node)
        if status != CHANGING:
            return status
    return CHANGING


@lean_step
def pass_cost(rivals: Rivals, node: Bits) -> int:
    words, rows = node.shape[1], 0
    for part in range(3):
        rows += count_common(node[part], node[part], words)
    return rows * _row_cost(words, rivals.copies)


@lean_step
def _row_cost(words: int, weights: Bits | None) -> int:
    return 3 + (words // 4 if weights is None else 6 * words)


@lean_step
def peel_once(rivals: Rivals, node: Bits) -> int:
    """Drop agents and items that no answer uses. The node keeps all its answers."""
    before, pool, centers, spots = pass_cost(rivals, node), node[POOL], node[CENTERS], node[SPOTS]
    critical, size, copies, supply = rivals.critical, rivals.size, rivals.copies, rivals.supply
    if (
        _drop_items(rivals.of_center, centers, None, pool, copies, critical, size)
        < rivals.centers_needed
    ):
        return REFUTED
    _drop_agents(rivals.centers_of, centers, None, pool, rivals.centers_needed)
    if rivals.spots_needed == 0:
        if _drop_items(rivals.of_spot, pool, copies, pool, copies, critical, size) < size:
            return REFUTED
    elif (
        _drop_items(rivals.of_spot, spots, supply, pool, copies, critical, size)
        >= rivals.spots_needed
    ):
        _drop_agents(rivals.spots_of, spots, supply, pool, rivals.spots_needed)
    else:
        return REFUTED
    return STABLE if pass_cost(rivals, node) == before else CHANGING


@lean_step
def _drop_items(
    rivals: Bits,
    items: Bits,
    supply: Bits | None,
    pool: Bits,
    copies: Bits | None,
    critical: Bits,
    size: int,
) -> int:
    """An item stays if it suits enough agents, one of them critical. Gives the supply left."""
    words, kept = rivals.shape[1], 0
    for word in range(len(items)):
        rest = items[word]
        while rest:
            item = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            suited, anchors = 0, 0
            for place in range(words):
                left = pool[place] & ~rivals[item, place]
                suited, anchors = suited + popcount(left), anchors | (left & critical[place])
            if anchors and (suited >= size or _makes_up(pool, rivals, item, copies, size)):
                kept += weight_at(supply, item)
            else:
                clear_bit(items, item)
    return kept


@lean_step
def _drop_agents(items_of: Bits, items: Bits, supply: Bits | None, pool: Bits, need: int) -> None:
    """An agent stays if the items that suit it supply what is needed."""
    words = items_of.shape[1]
    spare = count_common(items, items, words) - need
    for word in range(len(pool)):
        rest = pool[word]
        while rest:
            agent = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            too_few = count_common(items_of[agent], items, words) > spare
            if too_few and not _makes_up(items, items_of, agent, supply, need):
                clear_bit(pool, agent)


@lean_step
def _makes_up(among: Bits, rivals: Bits, row: int, weights: Bits | None, wanted: int) -> bool:
    """Whether those who are no rivals of this row, though too few, weigh what is wanted."""
    if weights is None:
        return False
    for word in range(rivals.shape[1]):
        rest = among[word] & ~rivals[row, word]
        while rest:
            wanted -= weights[np.uint64(64 * word + lowest_bit(rest))]
            rest &= rest - 1
        if wanted <= 0:
            return True
    return False
