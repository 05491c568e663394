"""Points in cells of near ones, at any resolution.

The points are ordered once, so that near ones stand together, and a cell is a run of that order.
What is known of a cell is measured from its members, so a poor order can cost time but no proof.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import lean_kernel, ordered_kernel
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.lengths import with_gap
from propfair.instances.norms import ROUNDING, Norm
from propfair.instances.weights import Copies


class Splits(NamedTuple):
    """The leaves of a tree that halves the longest side of each box, down to single places."""

    rows: Agents
    points: Floats  # of those rows
    widths: Floats  # the diagonal of the box that was cut just before each: ∞ first, 0 for a copy

    @classmethod
    def of(cls, points: Floats) -> "Splits":
        splits = cls(np.arange(len(points)), np.array(points, order="C"), np.zeros(len(points)))
        _split(*splits, np.empty((2, points.shape[1])), np.empty((64, 2), np.intp))
        return splits

    def among(self, kept: NDArray[np.bool_] | Agents) -> "Splits":
        """Those that a mask or rising positions pick."""
        places = np.flatnonzero(kept) if kept.dtype == np.bool_ else kept
        widths = np.full(len(places), np.inf)
        if len(places) > 1:
            widths[1:] = np.maximum.reduceat(self.widths[: places[-1] + 1], places[:-1] + 1)
        return Splits(self.rows[places], self.points.take(places, axis=0), widths)

    def starts(self, count: int, urgency: Floats | float = 1.0) -> Agents:
        """Where each of at most `count` cells begins, if the widest are cut first.

        `urgency` makes the boxes at some positions count as that many times wider.
        """
        widths = self.widths * urgency
        least = np.partition(widths, -count - 1)[-count - 1] if count < len(widths) else 0
        return np.flatnonzero(widths > least)


@dataclass(frozen=True, eq=False)
class Cells:
    """Runs of points. Each array has an entry for each cell, and lengths are in the norm."""

    norm: Norm
    points: Floats
    starts: Agents
    copies: Copies  # of each point, from 1 up
    margins: Floats | None = None  # if each point is itself a ball of agents, its radius

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def counts(self) -> Agents:
        return np.diff(self.starts, append=len(self.points))

    @cached_property
    def weights(self) -> Copies:
        return np.add.reduceat(self.copies, self.starts)

    def spread_out(self, values: Numbers) -> Numbers:
        """For each point, the value of its cell."""
        return values.repeat(self.counts, axis=0)

    def means(self, values: Floats) -> Floats:
        return np.add.reduceat(values * self.copies, self.starts) / self.weights

    @cached_property
    def _measures(self) -> tuple[Floats, Floats, Floats]:
        found = np.empty((len(self), self.points.shape[1])), np.empty(len(self.points))
        margins = np.zeros(len(self.points)) if self.margins is None else self.margins
        given = self.points, self.copies, margins, self.starts, self.norm.order
        _measure(*given, *found, radii := np.empty(len(self)))
        return *found, radii

    @property
    def centroids(self) -> Floats:
        """Exact where a cell has one place, and else within `drifts`."""
        return self._measures[0]

    @property
    def offsets(self) -> Floats:
        """For each point, the length to its centroid."""
        return self._measures[1]

    @property
    def radii(self) -> Floats:
        """No member is farther from the centroid."""
        return self._measures[2]

    @cached_property
    def drifts(self) -> Floats:
        """How far rounding may have moved each centroid, or one that is made of centroids."""
        return 1e-15 * abs(self.centroids).sum(axis=1) * (self.radii > 0) + 1e-8 * self.radii

    def table(self, *more: Floats) -> Floats:
        """For kernels: the centroids by dimension, then rows for the radii, drifts and more."""
        return np.array([*self.centroids.T, self.radii, self.drifts, *more])


@ordered_kernel
def _measure(
    points: Floats,
    copies: Copies,
    margins: Floats,
    starts: Agents,
    order: float,
    centroids: Floats,
    offsets: Floats,
    radii: Floats,
) -> None:
    """Sums are of the gaps to a cell's first point, so no digit is lost far from the origin."""
    for cell in range(len(starts)):
        start, end = starts[cell], starts[cell + 1] if cell + 1 < len(starts) else len(points)
        for d in range(points.shape[1]):
            total, weight = 0.0, 0.0
            for i in range(start, end):
                total, weight = (
                    total + copies[i] * (points[i, d] - points[start, d]),
                    weight + copies[i],
                )
            centroids[cell, d] = points[start, d] + total / weight
        radius = 0.0
        for i in range(start, end):
            length = 0.0
            for d in range(points.shape[1]):
                length = with_gap(length, points[i, d] - centroids[cell, d], order)
            offsets[i] = np.sqrt(length) if order == 2 else length
            radius = max(radius, offsets[i] + margins[i])
        radii[cell] = radius * (1 + ROUNDING)


@lean_kernel
def _split(rows: Agents, points: Floats, widths: Floats, box: Floats, stack: Agents) -> None:
    """The smaller half goes first, so the stack is never deeper than log n."""
    widths[0], stack[0, 0], stack[0, 1], depth = np.inf, 0, len(rows), 1
    while depth:
        depth -= 1
        start, end, longest, diagonal = stack[depth, 0], stack[depth, 1], 0, 0.0
        for d in range(points.shape[1]):
            box[0, d] = box[1, d] = points[start, d]
        for i in range(start + 1, end):
            for d in range(points.shape[1]):
                box[0, d], box[1, d] = min(box[0, d], points[i, d]), max(box[1, d], points[i, d])
        for d in range(points.shape[1]):
            diagonal += (box[1, d] - box[0, d]) ** 2
            if box[1, d] - box[0, d] > box[1, longest] - box[0, longest]:
                longest = d
        low, high, cut = box[0, longest], box[1, longest], start
        if low == high:
            continue
        middle = (low + high) / 2 if low < (low + high) / 2 else high
        for i in range(start, end):  # swaps every point, which spares a branch
            is_low = points[i, longest] < middle
            rows[i], rows[cut] = rows[cut], rows[i]
            for d in range(points.shape[1]):
                points[i, d], points[cut, d] = points[cut, d], points[i, d]
            cut += is_low
        widths[cut] = max(np.sqrt(diagonal), 1e-300)
        small, large = (start, cut), (cut, end)
        for first, last in (large, small) if cut - start < end - cut else (small, large):
            if last - first > 1:
                stack[depth, 0], stack[depth, 1], depth = first, last, depth + 1
