"""The groups of a question, split by where their centroid lies.

A member is no farther from its group's centroid than its mean distance to the members, which is
below its limit under average and max loss. So a small box for the centroid leaves few agents.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.group import Group
from propfair.instances.norms import ROUNDING
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.centroid_peeling import Box
from propfair.models.large.grids import Grid, Grids, cell_width
from propfair.models.question import Answer, Status

FINEST = 0.003  # the width of a cell
MOST_CELLS = 2800  # for a quick exact search
_APART = 0.75  # the work on two halves, as a share of that on the whole, from which they pay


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
        return cls(grids, size, 0, np.arange(len(grids[0].radii)), box, least)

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
        return self.grids.splits.rows[self.grids.points_in(self.depth, self.cells)]

    def part_of(self, question: LossQuestion) -> LossQuestion:
        """A question about its agents alone, which has all of its groups."""
        if self.least is None:
            return question.among(self.places)
        limits = self.grids.limits[self.grids.points_in(self.depth, self.cells)]
        part = question.among(self.places[is_in := limits >= self.least[0]])
        anchors = part.stakes[limits[is_in] <= self.least[1]]
        if not len(anchors):
            return part.among(slice(0))
        return part.among(slice(None), stakes=np.minimum(part.stakes, anchors.max()))

    def hint(self, question: LossQuestion) -> Answer:
        return Answer(Status.UNKNOWN, Group(np.sort(question.agents[self.places])))

    @property
    def count(self) -> int:
        """The length of `places`."""
        ends = self.grid.ends
        return int((ends[self.cells + 1] - ends[self.cells]).sum())

    @property
    def cell_width(self) -> float:
        """Over the limit, like the next two."""
        return cell_width(self.depth)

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
        cells = self.grids.cells_in(self.depth, self.cells)
        return replace(self, depth=self.depth + 1, cells=cells)

    def width_to(self, place: Floats) -> float:
        """From the box's lowest corner."""
        return float(self.grids.norm.of_gaps((place - self.box.low)[None])[0]) / self._usual_limit

    def apart(self) -> list["Region"]:
        """The box's halves if they share few agents, which makes them quicker than the whole."""
        if self.box_width < 3:
            return []
        halves = [x.near_the_box() for x in self.tightened()._by_box()]
        work = sum((x.weight / self.weight) ** 2 for x in halves)
        return halves if work < _APART or self.box_width > 12 else []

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

    def only(self, kept: NDArray[np.bool_]) -> "Region":
        return replace(self, cells=self.cells[kept])


# The work on one region. It gives an answer, or the regions that are left of it.
Step: TypeAlias = Generator[float, None, Answer | list[Region]]
