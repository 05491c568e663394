"""Sites in the order of a value that is dear to compute, but easy to bound for a whole box."""

import math
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.norms import Norm
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites
from propfair.models.balls.boxes import Bound, Boxes

if TYPE_CHECKING:  # small inputs do not load Numba
    from propfair.instances.box_tree import BoxTree
    from propfair.models.balls.cuts import Cuts, View

# In the plane, fewer distances are quicker to read than to bound. Each further dimension triples
# that, up to as many as take about a minute.
_MANY_DISTANCES, _MOST_FACTOR = 200_000_000, 100
_FEW_DIMENSIONS = 8  # past this, boxes rule out too little
_BATCH = 32
# The grain of each look at a box, beside its own width. A bound from an earlier round gets cheap
# looks first. A new box starts at `_OWN`, after which it is split, and only one site goes further.
_ZOOMS, _OWN = np.array([32, 4, 1, 1 / 16, 1 / 4096]), 3

# A floor, the last round in which it was raised, its looks in that round, an item and its grain.
_Entry: TypeAlias = tuple[float, int, int, int, float]


def narrow_norm(sites: Sites) -> Norm | None:
    """The norm of the sites' space, if it has one and few dimensions."""
    norm = Norm.of(sites.space)
    return norm if norm and norm.space.coordinates.shape[1] <= _FEW_DIMENSIONS else None


def norm_if_large(sites: Sites, cost: int = 1) -> Norm | None:
    """The same, if boxes save work where each distance takes `cost` times as long as to read it."""
    work = cost * len(sites) * sites.instance.n
    if work < _MANY_DISTANCES or (norm := narrow_norm(sites)) is None:
        return None
    dimensions = norm.space.coordinates.shape[1] - (norm.space.metric == "haversine")
    return norm if work >= _MANY_DISTANCES * min(3 ** (dimensions - 2), _MOST_FACTOR) else None


class SiteQueue:
    """Values are from 0 up, and may rise from one round to the next but never fall."""

    def __init__(self, tree: "BoxTree", agents: "BoxTree", effort: Effort) -> None:
        self.tree, self.agents, self.effort = tree, agents, effort
        self.floor = 0.0  # of all the sites that this round has not yet dealt with
        self._round = 0
        self._heap: list[_Entry] = [(0.0, 0, 0, 0, max(tree.diagonals[0], agents.diagonals[0]))]
        self._given: list[_Entry] = []

    @classmethod
    def if_large(cls, sites: Sites, effort: Effort, cost: int = 1) -> "SiteQueue | None":
        if (norm := norm_if_large(sites, cost)) is None:
            return None
        from propfair.instances.box_tree import BoxTree

        effort.check()
        agents = own = BoxTree.of(norm, norm.space.coordinates[: sites.instance.n])
        if not np.array_equal(sites.places, sites.instance.everyone):
            effort.check()
            own = BoxTree.of(norm, norm.space.coordinates[sites.places])
        return cls(own, agents, effort)

    def filling(
        self, weights: Numbers, size: float, marks: Floats | None = None, relative: bool = False
    ) -> Bound:
        """The bound of `Filling` for these agents."""
        from propfair.models.balls.filling import Filling

        return Filling(self.agents, weights, size, marks, relative)

    def cuts(self, placement: Placement, most: int) -> "Cuts":
        """The agents in up to `most` cells."""
        from propfair.models.balls.cuts import Cuts

        return Cuts(placement, self.agents, most)

    def by_cells(self, cuts: "Cuts", bound: "Callable[[View, float], float]") -> Bound:
        """A bound from each box's floor so far, and its view of cells no wider than its grain."""

        def bounds(boxes: Boxes) -> Floats:
            floors = boxes.floors.copy()
            for box, (corners, grain) in enumerate(zip(boxes.corners, boxes.grains, strict=True)):
                self.effort.check()
                floors[box] = bound(cuts.view(corners, grain), float(floors[box]))
            return floors

        return bounds

    def least(
        self, live: NDArray[np.bool_], bound: Bound, value: Callable[[Agents], Any]
    ) -> tuple[Any, Agents]:
        """One round: the least value of a live site, and the sites that have it if it is finite."""
        least, values = math.inf, dict[int, Any]()
        for site in self.due(live, bound, lambda: least):  # noqa: B023
            values[site] = value(np.array([site]))[0]
            least = min(least, values[site])
        return least, np.array([x for x in values if values[x] == least < math.inf], np.intp)

    def due(
        self, live: NDArray[np.bool_], bound: Bound, limit: Callable[[], float]
    ) -> Iterator[int]:
        """One round: each live site whose value may be `limit()` or less, the least bound first.

        The limit may fall meanwhile. A site that is not live must never be so again.
        """
        self._round += 1
        self._live = live[self.tree.splits.rows]
        self._has_live = self.tree.reduced(np.logical_or, self._live)
        heap = self._heap
        while self._given:
            heappush(heap, self._given.pop())
        while heap and heap[0][0] <= (most := limit()):
            self.floor = heap[0][0]
            self.effort.check()
            if self._is_ready(heap[0]):
                self._given.append(heappop(heap))
                yield int(self.tree.splits.rows[~self._given[-1][3]])
                continue
            batch: list[_Entry] = []
            while heap and len(batch) < _BATCH and heap[0][0] <= most:
                if self._is_ready(heap[0]):
                    break
                batch += self._successors(heappop(heap))
            if batch:
                self._raise(batch, bound)
        self.floor = math.inf

    def likeliest(self, boxes: Boxes, floors: Floats) -> int:
        """A live site in the middle of the box with the least of these floors."""
        item = int(boxes.items[floors.argmin()])
        if item < 0:
            return int(self.tree.splits.rows[~item])
        places = self._live_places(item)
        gaps = self.tree.splits.points[places] - self.tree.boxes[item].mean(axis=0)
        return int(self.tree.splits.rows[places[self.tree.norm.of_gaps(gaps).argmin()]])

    def _is_ready(self, entry: _Entry) -> bool:
        return entry[1] == self._round and entry[2] == len(_ZOOMS)

    def _live_places(self, node: int) -> Agents:
        start, end, _ = self.tree.links[node].tolist()
        return start + np.flatnonzero(self._live[start:end])

    def _successors(self, entry: _Entry) -> list[_Entry]:
        """What to bound next in the place of this entry: itself again, or its parts."""
        floor, last, looks, item, grain = entry
        if last != self._round:
            is_live = self._live[~item] if item < 0 else self._has_live[item]
            return [(floor, self._round, 1, item, grain)] if is_live else []
        if item < 0 or looks < _OWN:
            return [(floor, last, looks + 1, item, grain)]
        if not (first := int(self.tree.links[item, 2])):
            return [
                (floor, last, _OWN, ~place, grain) for place in self._live_places(item).tolist()
            ]
        children = [child for child in (first, first + 1) if self._has_live[child]]
        return [
            (floor, last, _OWN, x, max(float(self.tree.diagonals[x]), grain / 8)) for x in children
        ]

    def _raise(self, batch: list[_Entry], bound: Bound) -> None:
        floors, _, looks, items, grains = map(np.array, zip(*batch, strict=True))
        corners, single = self.tree.boxes[items.clip(0)], items < 0
        corners[single] = self.tree.splits.points[~items[single], None]
        raised = np.fmax(floors, bound(Boxes(items, corners, floors, grains * _ZOOMS[looks - 1])))
        for floor, entry in zip(raised.tolist(), batch, strict=True):
            if floor < math.inf:
                heappush(self._heap, (floor, *entry[1:]))
