"""The groups of a question, split by where their centroid lies.

A member is no farther from its group's centroid than its mean distance to the members, which is
below its limit under average and max loss. So a small box for the centroid leaves few agents.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.cells import Cells, Splits
from propfair.instances.norms import ROUNDING, Norm
from propfair.instances.weights import Copies
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.centroid_peeling import Box, least_strains

_COARSEST = 1.0  # the width of a cell over its limit, at depth 0
_FINER = 2**-0.5  # from one depth to the next
_BLURRED = 120  # such cells at most, for each quota and over the relative width
_NEARLY = 0.95
_SKETCH = 2500  # cells
_BLUR = 1.0  # the cells that are summed over have this times the root of the relative width


class Grid(NamedTuple):
    """All the agents in cells of one relative width."""

    starts: Agents
    centroids: Floats
    radii: Floats
    weights: Copies
    limits: Floats  # the largest in each cell, as a length
    widths: Floats  # as in `Splits`, over the limit


class Grids:
    """Each is made when a region first needs it, and its cells lie within those of the last."""

    def __init__(self, norm: Norm, splits: Splits, copies: Copies, limits: Floats) -> None:
        self.norm, self.splits = norm, splits
        self.copies, self.limits = (
            copies[self.splits.rows],
            norm.lengths_above(limits)[self.splits.rows],
        )
        with np.errstate(over="ignore"):
            self.widths = self.splits.widths / np.clip(self.limits, 1e-300, 1e300)
        self._made: dict[int, Grid] = {}

    def __getitem__(self, depth: int) -> Grid:
        if depth not in self._made:
            starts = np.flatnonzero(self.widths > _COARSEST * _FINER**depth)
            cells = Cells(self.norm, self.splits.points, starts, self.copies)
            limits = np.maximum.reduceat(self.limits, starts)
            found = cells.centroids, cells.radii, cells.weights, limits, self.widths[starts]
            self._made[depth] = Grid(starts, *found)
        return self._made[depth]

    def inside(self, depth: int, cells: Agents, starts: Agents | None = None) -> Agents:
        """The points of these cells, or else the finer cells with these `starts`."""
        ends = np.append(self[depth].starts, len(self.copies))
        first, last = (
            x if starts is None else starts.searchsorted(x) for x in (ends[cells], ends[cells + 1])
        )
        counts = last - first
        return np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)


@dataclass(frozen=True, eq=False)
class Region:
    """Every group with its centroid in `box` and its least limit in `least` lies in `cells`."""

    grids: Grids
    size: int
    depth: int
    cells: Agents
    box: Box
    least: tuple[float, float] | None  # None unless the members share their least limit

    @classmethod
    def whole(cls, grids: Grids, size: int, shared: bool) -> "Region":
        points, limits = grids.splits.points, grids.limits
        box = Box(*(np.array([*map(end, points.T)]) for end in (np.min, np.max)))
        least = (limits.min(), limits.max()) if shared else None
        return cls(grids, size, 0, np.arange(len(grids[0].starts)), box, least)

    @property
    def grid(self) -> Grid:
        return self.grids[self.depth]

    @cached_property
    def weight(self) -> int:
        return int(self.grid.weights[self.cells].sum())

    @property
    def is_empty(self) -> bool:
        """Whether it is too light for any group."""
        return self.weight < self.size

    @cached_property
    def limits(self) -> Floats:
        limits = self.grid.limits[self.cells]
        return limits if self.least is None else np.minimum(limits, self.least[1])

    @cached_property
    def places(self) -> Agents:
        """Its agents, as positions among those of the question. Near ones stand together."""
        return self.grids.splits.rows[self.grids.inside(self.depth, self.cells)]

    def part_of(self, question: LossQuestion) -> LossQuestion:
        """A question about its agents alone, which has all of its groups."""
        if self.least is None:
            return question.among(self.places)
        limits = self.grids.limits[self.grids.inside(self.depth, self.cells)]
        part = question.among(self.places[is_in := limits >= self.least[0]])
        anchors = part.stakes[limits[is_in] <= self.least[1]]
        if not len(anchors):
            return part.among(slice(0))
        return part.among(slice(None), stakes=np.minimum(part.stakes, anchors.max()))

    @property
    def count(self) -> int:
        """The length of `places`."""
        ends = np.append(self.grid.starts, len(self.grids.copies))
        return int((ends[self.cells + 1] - ends[self.cells]).sum())

    @property
    def cell_width(self) -> float:
        """Over the limit, like the next two."""
        return float(_COARSEST * _FINER**self.depth)

    @cached_property
    def box_width(self) -> float:
        return self.width_to(self.box.high)

    @property
    def limit_width(self) -> float:
        low, high = self.least or (0, 0)
        return (high - low) / self._usual_limit if low < high else 0

    @cached_property
    def _usual_limit(self) -> float:
        return float(np.clip(np.median(self.limits[:: len(self.cells) // 64 + 1]), 1e-300, 1e300))

    def finer(self) -> "Region":
        cells = self.grids.inside(self.depth, self.cells, self.grids[self.depth + 1].starts)
        return replace(self, depth=self.depth + 1, cells=cells)

    def width_to(self, place: Floats) -> float:
        """From the box's lowest corner."""
        return float(self.grids.norm.of_gaps((place - self.box.low)[None])[0]) / self._usual_limit

    def apart(self) -> list["Region"]:
        """The box's halves if they share few agents, which makes them quicker than the whole."""
        if self.box_width < 3:
            return []
        halves = [x.near_the_box() for x in self.tightened()._by_box()]
        return (
            halves
            if sum((x.weight / self.weight) ** 2 for x in halves) < 0.75 or self.box_width > 12
            else []
        )

    def joined(self, parts: list["Region"]) -> "Region":
        """What is left of it, if all its groups lie in these parts, which have its depth."""
        cells = np.unique(np.concatenate([self.cells[:0], *(part.cells for part in parts)]))
        ends = [end for part in parts for end in part.least or ()]
        return replace(self, cells=cells, least=(min(ends), max(ends)) if ends else self.least)

    def by_least_limit(self) -> list["Region"]:
        assert self.least is not None
        low, high = self.least
        top = high if high < np.inf else 3 * self.limits[self.limits < np.inf].max(initial=low)
        return [replace(self, least=x) for x in ((low, (low + top) / 2), ((low + top) / 2, high))]

    def halves(self) -> list["Region"]:
        """Of the box or of the range of least limits, whichever is wider."""
        return self.by_least_limit() if 2 * self.limit_width > self.box_width else self._by_box()

    def _by_box(self) -> list["Region"]:
        (low, high), middle = self.box, (self.box.low + self.box.high) / 2
        is_cut = np.arange(len(low)) == (high - low).argmax()
        boxes = Box(low, np.where(is_cut, middle, high)), Box(np.where(is_cut, middle, low), high)
        return [replace(self, box=box) for box in boxes]

    def near_the_box(self) -> "Region":
        """Without the cells that are too far from the box, or whose limits are too low."""
        grid = self.grid
        points, radii = grid.centroids.take(self.cells, axis=0), grid.radii[self.cells]
        lengths = self.grids.norm.of_gaps(points - points.clip(*self.box))
        is_near = lengths * (1 - ROUNDING) <= self.limits + radii
        if self.least is not None:
            is_near &= grid.limits[self.cells] >= self.least[0]
        return self.only(is_near)

    def tightened(self) -> "Region":
        """With no more of the box and the least limits than its cells can reach."""
        grid, least = self.grid, self.least
        points, radii = grid.centroids.take(self.cells, axis=0), grid.radii[self.cells]
        low = np.array([np.nextafter((x - radii).min(), -np.inf) for x in points.T])
        high = np.array([np.nextafter((x + radii).max(), np.inf) for x in points.T])
        if least is not None:
            ranked = np.argsort(-self.limits)
            last = ranked[grid.weights[self.cells[ranked]].cumsum().searchsorted(self.size)]
            least = least[0], self.limits[last]
        return replace(self, box=Box(low.clip(*self.box), high.clip(*self.box)), least=least)

    def peeled(self, effort: Effort) -> Generator[float, None, "Region"]:
        """Without the cells that are hopeless under average loss. Most rounds ask only about the
        cells that nearly were.
        """
        region, strains, is_full = self, np.ones(len(self.cells)), True
        while (spare := region.weight - self.size) >= 0:
            cells = region.blurred()
            assert cells.margins is not None
            reaches = (region.limits + cells.margins) * (1 + ROUNDING)
            is_asked = (strains > _NEARLY) | is_full
            found, work = least_strains(cells, reaches, is_asked, self.box, self.size, effort)
            is_kept = ~(found >= 1)
            region, strains = region.only(is_kept), np.where(is_asked, found, strains)[is_kept]
            yield work + 3e-4 + 5e-8 * len(reaches)
            is_stuck = spare - (region.weight - self.size) <= min(spare / 30, self.size / 50)
            if is_stuck and is_asked.mean() > 0.8:
                break
            is_full = is_stuck
        return region

    def sketch(self, ease: float) -> "Region":
        """An even sample of its cells, with no width and limits times `ease`. It is no proof."""
        grid, card = self.grid, self.weight // _SKETCH + 1
        cards = np.diff(np.append(0, grid.weights[self.cells].cumsum()) // card)
        splits, limits = (
            Splits.of(grid.centroids[self.cells[cards > 0]]),
            ease * self.limits[cards > 0],
        )
        grids = Grids(self.grids.norm, splits, card * cards[cards > 0], limits)
        grids.limits, grids.widths = limits[splits.rows], np.full(len(limits), np.inf)
        return replace(self, grids=grids, cells=np.arange(len(limits)), least=None)

    def blurred(self) -> Cells:
        """Wider cells, of its cells. A sum over them is off by the square of their width."""
        grid, cells = self.grid, self.cells
        is_cut = np.cumsum(grid.widths > _BLUR * self.cell_width**0.5)[cells]
        starts = np.flatnonzero(np.diff(is_cut, prepend=-1))
        most = int(_BLURRED * self.weight / self.size / self.cell_width) + 1
        if len(starts) > most:  # light ones may be wider
            weights = np.add.reduceat(grid.weights[cells], starts)
            widths = np.maximum.reduceat(grid.widths[: cells[-1] + 1], cells[starts[1:] - 1] + 1)
            errors = np.minimum(widths, 1e100) * (weights[:-1] + weights[1:]) ** 0.4
            starts = np.append(0, starts[1:][errors >= np.partition(errors, -most)[-most]])
        points = grid.centroids.take(cells, axis=0)
        return Cells(self.grids.norm, points, starts, grid.weights[cells], grid.radii[cells])

    def only(self, kept: NDArray[np.bool_]) -> "Region":
        return replace(self, cells=self.cells[kept])
