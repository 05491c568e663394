"""Proven bounds on losses in a group that is too large to measure pair by pair."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from propfair.compiled import lean_kernel
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.cells import Cells, Splits
from propfair.instances.great_circle import EARTH_RADIUS
from propfair.instances.instance import Instance
from propfair.instances.lengths import measure_from
from propfair.instances.norms import Norm
from propfair.instances.weights import Copies
from propfair.threads import in_threads, strips

_JOB = 1 << 25  # terms of distances, between two looks at the clock
_SCANS = 16  # members that may be tried as the farthest, for each unit of detail
_ARC = 0.0253  # over its chord c ≤ 2, an arc is between 1 + c²/24 and that plus this times c⁴


class Bounds(NamedTuple):
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Crowd:
    """The members of a group, as at most `detail` cells."""

    instance: Instance
    norm: Norm
    members: Splits
    copies: Copies
    detail: int
    effort: Effort

    def mean(self, agents: Splits) -> Bounds:
        """A cell is on average no nearer than its centroid, and not much farther."""
        norm, cells = self.norm, self._cells(self.detail)
        spreads = cells.means(cells.offsets**2 if norm.order == 2 else cells.offsets)
        table = cells.table(cells.weights / cells.weights.sum(), spreads)
        kind = norm.order, norm.is_squared, (is_arc := norm.space.metric == "haversine")

        def job(points: Floats, found: Floats) -> None:
            _mean_bounds(points, table, *kind, np.empty(len(cells)), found)

        low, high = self._by_strips(job, agents, len(cells)) * (EARTH_RADIUS if is_arc else 1)
        slack = 1e-15 * (len(cells) + 1e4)
        return Bounds(np.maximum(low * (1 - slack) - 2 * norm.space.noise, 0), high * (1 + slack))

    def farthest(self, agents: Splits) -> Bounds:
        """Only cells that reach past the farthest so far are opened. In few dimensions these are
        few, and the bounds meet.
        """
        norm, cells = self.norm, self._cells(min(self.detail, 2 * math.isqrt(len(self.copies))))
        table, ends = cells.table(), np.append(cells.starts, len(self.copies))
        members, most = np.ascontiguousarray(self.members.points.T), _SCANS * self.detail

        def job(points: Floats, found: Floats) -> None:
            scratch = np.empty(len(cells)), np.empty(cells.counts.max())
            _farthest_bounds(points, table, members, ends, norm.order, most, *scratch, found)

        low, high = self._by_strips(job, agents, min(most, len(self.copies)) // 4 + len(cells))
        return Bounds(norm.distances_below(low), norm.distances_above(high))

    def rising(self, values: Callable[[Floats, Copies], Floats], agents: Splits) -> Bounds:
        """For any loss that never falls as a distance rises. Near agents share their bounds."""
        norm, cells = self.norm, self._cells(4 * self.detail)
        starts = agents.starts(len(agents.rows) // 64 + 1)
        rows = Cells(norm, agents.points, starts, np.ones(len(agents.rows), np.int64))

        def bounds(piece: slice) -> Floats:
            lengths = norm.lengths(rows.centroids[piece], cells.centroids)
            radii = rows.radii[piece, None] + cells.radii
            blocks = norm.distances_below(lengths - radii), norm.distances_above(lengths + radii)
            return np.array([values(block, cells.weights) for block in blocks])

        found = in_threads(bounds, strips(len(rows), 2**16 // len(cells)), self.effort)
        return Bounds(*map(rows.spread_out, np.hstack(found)))

    def _cells(self, count: int) -> Cells:
        return Cells(self.norm, self.members.points, self.members.starts(count), self.copies)

    def _by_strips(
        self, job: Callable[[Floats, Floats], None], agents: Splits, work: int
    ) -> Floats:
        points, found = agents.points, np.empty((len(agents.rows), 2))
        pieces = strips(len(points), _JOB // (work * points.shape[1]))
        in_threads(lambda piece: job(points[piece], found[piece]), pieces, self.effort)
        return found.T


@lean_kernel
def _mean_bounds(
    points: Floats,
    table: Floats,
    order: float,
    squared: bool,
    is_arc: bool,
    lengths: Floats,
    found: Floats,
) -> None:
    """Under the 2-norm, a cell's mean square is that of its centroid plus its spread. Under the
    others, the spread is the mean length to the centroid.
    """
    first = points.shape[1]
    radii, drifts, shares, spreads = (
        table[first],
        table[first + 1],
        table[first + 2],
        table[first + 3],
    )
    for i in range(len(points)):
        measure_from(points[i], table, 0, order, lengths)
        low = high = 0.0
        for c in range(len(lengths)):
            length = np.sqrt(lengths[c]) if order == 2 else lengths[c]
            above = np.sqrt(lengths[c] + spreads[c]) if order == 2 else length + spreads[c]
            below = (above if squared else length) - 2 * drifts[c]
            below, above = below if below > 0 else 0.0, above + 2 * drifts[c]
            if is_arc:
                longest = (length + radii[c]) ** 2
                below *= 1 + below * below / 24
                above *= 1 + longest / 24 + _ARC * longest * longest
            low += shares[c] * (below * below if squared else below)
            high += shares[c] * (above * above if squared else above)
        found[i, 0], found[i, 1] = low, high


@lean_kernel
def _farthest_bounds(
    points: Floats,
    table: Floats,
    members: Floats,
    ends: Agents,
    order: float,
    most: int,
    reaches: Floats,
    lengths: Floats,
    found: Floats,
) -> None:
    """The cell that held the last agent's farthest is opened first."""
    radii, first = table[points.shape[1]], 0
    for i in range(len(points)):
        measure_from(points[i], table, 0, order, reaches)
        for c in range(len(reaches)):
            reaches[c] = (np.sqrt(reaches[c]) if order == 2 else reaches[c]) + radii[c]
        low, high, left, start = 0.0, 0.0, most, first
        for turn in range(-1, len(reaches)):
            c = start if turn < 0 else turn
            if reaches[c] <= low or turn == start:
                continue
            if left <= 0:
                high = max(high, reaches[c])
                continue
            opened, longest = lengths[: ends[c + 1] - ends[c]], 0
            measure_from(points[i], members, ends[c], order, opened)
            for j in range(len(opened)):  # as integers, whose maximum vectorises
                longest = max(longest, int(np.float64(opened[j]).view(np.int64)))
            length = np.int64(longest).view(np.float64)
            length, left = np.sqrt(length) if order == 2 else length, left - len(opened)
            if length > low:
                low, first = length, c
        found[i, 0], found[i, 1] = low, max(low, high)
