"""Peeling on bitsets, for a group that must have enough items of a family that suit all of it.

An item rules out some agents, its rivals: a center those who touch it, a candidate those too far
from it, an agent those who cannot be in a clique with it.
"""

from typing import NamedTuple

from propfair.bits import Bits, clear_bit, count_common, lowest_bit, popcount
from propfair.compiled import kernel, lean_step

POOL, CENTERS, SPOTS = range(3)  # the sets of a node: the agents left, and the items in play
REFUTED, STABLE, CHANGING = range(3)
QUANTUM = 2_000_000  # rough nanoseconds between two pauses


class Rivals(NamedTuple):
    """Wanted: `size` agents with one that is critical, and items that rule out none of them."""

    size: int
    centers_needed: int
    spots_needed: int  # 0 when the spots are the agents themselves, who must form a clique
    of_center: Bits
    centers_of: Bits  # the same, with a row per agent
    of_spot: Bits
    spots_of: Bits
    critical: Bits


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
    return rows * (3 + words // 4)


@lean_step
def peel_once(rivals: Rivals, node: Bits) -> int:
    """Drop agents and items that no answer uses. The node keeps all its answers."""
    before, pool, size = pass_cost(rivals, node), node[POOL], rivals.size
    critical, centers, spots = rivals.critical, node[CENTERS], node[SPOTS]
    if not _drop_items(rivals.of_center, centers, pool, critical, size, rivals.centers_needed):
        return REFUTED
    _drop_agents(rivals.centers_of, centers, pool, rivals.centers_needed)
    if rivals.spots_needed == 0:
        if not _drop_items(rivals.of_spot, pool, pool, critical, size, size):
            return REFUTED
    elif _drop_items(rivals.of_spot, spots, pool, critical, size, rivals.spots_needed):
        _drop_agents(rivals.spots_of, spots, pool, rivals.spots_needed)
    else:
        return REFUTED
    return STABLE if pass_cost(rivals, node) == before else CHANGING


@lean_step
def _drop_items(
    rivals: Bits, items: Bits, pool: Bits, critical: Bits, size: int, need: int
) -> bool:
    """An item stays if it suits `size` agents, one of them critical. False if too few stay."""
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
            if suited >= size and anchors:
                kept += 1
            else:
                clear_bit(items, item)
    return kept >= need


@lean_step
def _drop_agents(items_of: Bits, items: Bits, pool: Bits, need: int) -> None:
    """An agent stays if `need` items suit it."""
    words = items_of.shape[1]
    spare = count_common(items, items, words) - need
    for word in range(len(pool)):
        rest = pool[word]
        while rest:
            agent = 64 * word + lowest_bit(rest)
            rest &= rest - 1
            if count_common(items_of[agent], items, words) > spare:
                clear_bit(pool, agent)
