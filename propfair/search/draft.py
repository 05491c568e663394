"""An instance under search: locations, the agents at each, and perhaps a far agent."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from propfair.instances.arithmetic import Floats
from propfair.instances.instance import Instance


@dataclass(frozen=True, eq=False)
class Draft:
    counts: tuple[int, ...]
    geometry: Floats  # a point for each location, or the distances between them
    is_points: bool
    far: bool = False

    @property
    def n(self) -> int:
        return sum(self.counts) + self.far

    @property
    def dimension(self) -> int:
        return self.geometry.shape[1] * self.is_points

    @property
    def distances(self) -> Floats:
        return cdist(self.geometry, self.geometry) if self.is_points else self.geometry

    def moved(self, geometry: Floats) -> "Draft":
        return replace(self, geometry=geometry)

    def scaled(self, diameter: float) -> "Draft":
        geometry = self.geometry - self.geometry.min(axis=0) if self.is_points else self.geometry
        return self.moved(geometry * (diameter / (self.distances.max() or 1)))

    def restricted(self, locations: list[int], counts: list[int] | None = None) -> "Draft":
        """These locations, in this order. One that is listed twice is copied."""
        rows = self.geometry[locations]
        geometry = rows if self.is_points else np.ascontiguousarray(rows[:, locations])
        kept = [self.counts[place] for place in locations] if counts is None else counts
        return replace(self, counts=tuple(kept), geometry=geometry)

    def recounted(self, *changes: tuple[int, int]) -> "Draft":
        """Add agents at some locations, or take them away. An empty location is dropped."""
        counts = list(self.counts)
        for place, change in changes:
            counts[place] += change
        kept = [place for place, count in enumerate(counts) if count]
        return self.restricted(kept, [counts[place] for place in kept])

    def by_closeness(self) -> list[int]:
        """The locations, those with a close neighbour first."""
        return np.argsort(np.sort(self.distances)[:, 1], kind="stable").tolist()

    def merged(self, place: int) -> "Draft":
        """Move a location's agents to the nearest other location."""
        nearest = next(other for other in np.argsort(self.distances[place]) if other != place)
        return self.recounted((place, -self.counts[place]), (nearest, self.counts[place]))

    def with_far_placed(self) -> "Draft":
        """The same instance, with the far agent at a location of its own."""
        if not self.far:
            return self
        reach = 10.0 ** np.ceil(np.log10((self.distances.max() or 1) * self.n * 10))
        if self.is_points:
            geometry = np.vstack([self.geometry, np.eye(1, self.geometry.shape[1]) * reach])
        else:
            geometry = np.pad(self.geometry, (0, 1), constant_values=reach)
            geometry[-1, -1] = 0
        return Draft((*self.counts, 1), geometry, self.is_points)

    def instance(self, exact: bool = False) -> Instance:
        """One agent after another, location by location. `exact` needs whole numbers."""
        placed = self.with_far_placed()
        agents = np.repeat(np.arange(len(placed.counts)), placed.counts).tolist()
        geometry = placed.restricted(agents).geometry.astype(np.int64 if exact else np.float64)
        return (Instance.from_points if self.is_points else Instance.from_distances)(geometry)
