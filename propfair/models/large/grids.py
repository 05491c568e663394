"""The agents of a question in cells, at each of many widths. A width is a share of the limit."""

from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.cells import Cells, Splits
from propfair.instances.norms import Norm
from propfair.instances.weights import Copies


def cell_width(depth: int) -> float:
    return float(2 ** (-depth / 2))


class Grid(NamedTuple):
    """All the agents in cells of one width."""

    ends: Agents  # where each cell begins, and then where the last ends
    centroids: Floats
    radii: Floats
    weights: Copies
    limits: Floats  # the largest in each cell, as a length
    widths: Floats  # as in `Splits`, over the limit
    blocks: Agents  # the wider cell that each lies in, whose width is the root of this one


class Grids:
    """Each is made when it is first needed, and its cells lie within those of the last."""

    def __init__(self, norm: Norm, splits: Splits, copies: Copies, limits: Floats) -> None:
        self.norm, self.splits, self.copies = norm, splits, copies[splits.rows]
        self.limits = norm.lengths_above(limits)[splits.rows]
        with np.errstate(over="ignore"):
            self.widths = splits.widths / np.clip(self.limits, 1e-300, 1e300)
        self._made: dict[int, Grid] = {}

    def __getitem__(self, depth: int) -> Grid:
        if depth not in self._made:
            starts = np.flatnonzero(self.widths > cell_width(depth))
            cells = Cells(self.norm, self.splits.points, starts, self.copies)
            limits, widths = np.maximum.reduceat(self.limits, starts), self.widths[starts]
            found = cells.centroids, cells.radii, cells.weights, limits, widths
            blocks = np.cumsum(widths > cell_width(depth) ** 0.5)
            self._made[depth] = Grid(np.append(starts, len(self.copies)), *found, blocks)
        return self._made[depth]

    def points_in(self, depth: int, cells: Agents) -> Agents:
        """Positions in `splits`."""
        ends = self[depth].ends
        return _ranges(ends[cells], ends[cells + 1])

    def cells_in(self, depth: int, cells: Agents) -> Agents:
        """Those of the next depth."""
        ends, finer = self[depth].ends, self[depth + 1].ends
        return _ranges(finer.searchsorted(ends[cells]), finer.searchsorted(ends[cells + 1]))


def _ranges(starts: Agents, ends: Agents) -> Agents:
    counts = ends - starts
    return np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
