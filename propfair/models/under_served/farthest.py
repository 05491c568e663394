"""Passes over the distances from some spots to some agents, with no copy of them if stored."""

import numpy as np

from propfair.bits import Bits
from propfair.compiled import kernel
from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Floats, Number, Numbers
from propfair.instances.norms import Norm
from propfair.instances.sites import Sites
from propfair.models.balls.queue import narrow_norm
from propfair.models.under_served.bitset_tables import packed

_FEW = 100_000  # distances, below which it is quickest to read them all
_MANY = 20_000_000  # distances, from which it pays to rule out the inner agents
_SLIM = 64  # unless there are no more spots or agents than this
_SAMPLED = 10_000  # of many spots, which give a first bound


def most_shared(
    spots: Sites, group: Agents, count: int, effort: Effort = UNLIMITED
) -> tuple[Agents, Numbers]:
    """The `count` spots whose farthest agent of `group` is nearest, and those rising distances.

    A spot comes as often as it may be chosen.
    """
    rows = spots.every
    if len(rows) * len(group) > _FEW and len(group) > 64:
        # A few outlying members rule out most spots.
        probes = spots.blocks(rows[:: len(rows) // 24 + 1], group, effort)
        outlying = group[np.concatenate([block.argmax(axis=1) for _, block in probes])]
        outlying = np.union1d(outlying, group[:: len(group) // 8])

        def enough(some: Agents, least: Numbers) -> Number:
            """A span within which there are `count` spots, from the likeliest of these."""
            likely = some[np.argsort(least, kind="stable")[: count + 16]]
            return np.sort(farthest(spots, likely, group, effort))[:count][-1]

        if (stride := len(rows) // (_SAMPLED + count)) > 1:
            span = enough(rows[::stride], farthest(spots, rows[::stride], outlying, effort))
            for member in outlying[:, None]:
                rows = rows[farthest(spots, rows, member, effort) <= span]
        least = farthest(spots, rows, outlying, effort)
        rows = rows[least <= enough(rows, least)]
    spans = farthest(spots, rows, group, effort)
    best = spots.first_choices(rows[np.argsort(spans, kind="stable")[:count]], count)
    return best, spans[rows.searchsorted(best)]


def farthest(spots: Sites, rows: Agents, group: Agents, effort: Effort = UNLIMITED) -> Numbers:
    """The distance from each of these spots to the farthest agent of `group`."""
    is_large = len(rows) * len(group) > _MANY and min(len(rows), len(group)) > _SLIM
    if spots.rows is None and is_large and (norm := narrow_norm(spots)):
        return _by_halves(spots, norm, rows, group, effort)
    if spots.rows is None or spots.rows.dtype == object:
        blocks = spots.blocks(rows, group, effort)
        return np.concatenate([block.max(axis=1) for _, block in blocks])
    maxima = np.empty(len(rows))
    _row_maxima(spots.rows.view(np.int64), rows, group, maxima.view(np.int64))
    return maxima


def _by_halves(spots: Sites, norm: Norm, rows: Agents, group: Agents, effort: Effort) -> Floats:
    """The spots within r of a point have their farthest agents within 2r of that point's."""
    points, maxima = norm.space.coordinates, np.empty(len(rows))
    waiting = [(np.arange(len(rows)), points[spots.places[rows]], group, points[group])]
    while waiting:
        effort.check()
        places, here, agents, there = waiting.pop()
        if len(places) * len(agents) > _FEW:
            low, high = (np.array([pick(column) for column in here.T]) for pick in (np.min, np.max))
            middle = (low + high)[None] / 2
            lengths, radius = norm.lengths(middle, there)[0], norm.lengths(middle, here).max()
            outer = lengths >= lengths.max() * (1 - 1e-9) - 2 * radius * (1 + 1e-9)
            agents, there = agents[outer], there[outer]
            longest = (high - low).argmax()
            if (lower := here[:, longest] < middle[0, longest]).any():
                waiting += [(places[half], here[half], agents, there) for half in (lower, ~lower)]
                continue
        for piece, block in spots.blocks(rows[places], agents, effort):
            maxima[places[piece]] = block.max(axis=1)
    return maxima


def too_far(spots: Sites, rows: Agents, agents: Agents, limit: Number, effort: Effort) -> Bits:
    """For each of these spots, the positions in `agents` of those farther than `limit`."""
    if spots.rows is None or spots.rows.dtype == object:
        blocks = spots.blocks(rows, agents, effort)
        return np.concatenate([packed(block > limit) for _, block in blocks])
    bits = np.empty((len(rows), -(-len(agents) // 64)), dtype=np.int64)
    _pack_above(spots.rows, rows, agents, float(limit), bits)
    return bits


@kernel
def _row_maxima(patterns: Bits, rows: Agents, columns: Agents, maxima: Bits) -> None:
    """Non-negative floats order as their bits do, and a maximum of integers vectorises."""
    for place in range(len(rows)):
        row, most = patterns[rows[place]], 0
        for column in range(len(columns)):
            most = max(most, row[np.uint64(columns[column])])
        maxima[place] = most


@kernel
def _pack_above(table: Floats, rows: Agents, columns: Agents, limit: float, bits: Bits) -> None:
    for place in range(len(rows)):
        row = table[rows[place]]
        for word in range(bits.shape[1]):
            above, wanted = 0, columns[64 * word :]
            for bit in range(min(64, len(wanted))):
                above |= int(row[np.uint64(wanted[bit])] > limit) << bit
            bits[place, word] = above
