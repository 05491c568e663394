"""An instance under search: locations, the agents at each, candidates, and perhaps a far agent."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from propfair.instances.arithmetic import Floats, Numbers
from propfair.instances.instance import Instance


@dataclass(frozen=True, eq=False)
class Draft:
    counts: tuple[int, ...]
    geometry: Floats  # a point for each location and then each candidate, or their distances
    is_points: bool
    far: bool = False

    @property
    def n(self) -> int:
        return sum(self.counts) + self.far

    @property
    def places(self) -> int:
        return len(self.counts)

    @property
    def sites(self) -> range:
        """The rows of the candidates."""
        return range(self.places, len(self.geometry))

    @property
    def homes(self) -> Numbers:
        """Each agent's location. The agents are numbered location by location."""
        return np.repeat(np.arange(self.places), self.counts)

    @property
    def dimension(self) -> int:
        return self.geometry.shape[1] * self.is_points

    @property
    def distances(self) -> Floats:
        return cdist(self.geometry, self.geometry) if self.is_points else self.geometry

    @property
    def is_directed(self) -> bool:
        return not self.is_points and bool((self.geometry != self.geometry.T).any())

    def moved(self, geometry: Floats) -> "Draft":
        return replace(self, geometry=geometry)

    def scaled(self, diameter: float) -> "Draft":
        geometry = self.geometry - self.geometry.min(axis=0) if self.is_points else self.geometry
        return self.moved(geometry * (diameter / (self.distances.max() or 1)))

    def _of_rows(self, rows: list[int]) -> Floats:
        taken = self.geometry[rows]
        return taken if self.is_points else np.ascontiguousarray(taken[:, rows])

    def restricted(self, locations: list[int], counts: list[int] | None = None) -> "Draft":
        """These locations, in this order. One that is listed twice is copied."""
        kept = [self.counts[place] for place in locations] if counts is None else counts
        return replace(self, counts=tuple(kept), geometry=self._of_rows([*locations, *self.sites]))

    def with_sites(self, rows: list[int]) -> "Draft":
        """The same agents, with a candidate at each of these rows."""
        return self.moved(self._of_rows([*range(self.places), *rows]))

    def set_apart(self, row: int) -> "Draft":
        """Move a copied row a little away, since a distance of 0 cannot be stretched."""
        if self.is_points:
            return self
        apart = 0.01 * self.geometry.max() * (np.arange(len(self.geometry)) == row)
        return self.moved(self.geometry + abs(apart[:, None] - apart))

    def recounted(self, *changes: tuple[int, int]) -> "Draft":
        """Add agents at some locations, or take them away. An empty location is dropped."""
        counts = list(self.counts)
        for place, change in changes:
            counts[place] += change
        kept = [place for place, count in enumerate(counts) if count]
        return self.restricted(kept, [counts[place] for place in kept])

    def by_closeness(self) -> list[int]:
        """The locations, those with a close neighbour first."""
        between = self.distances[: self.places, : self.places]
        return np.argsort(np.sort(between)[:, 1], kind="stable").tolist()

    def merged(self, place: int) -> "Draft":
        """Move a location's agents to the nearest other location."""
        nearest = next(x for x in np.argsort(self.distances[place, : self.places]) if x != place)
        return self.recounted((place, -self.counts[place]), (nearest, self.counts[place]))

    def with_far_placed(self, stretch: float = 1) -> "Draft":
        """The same instance, with the far agent at a location of its own."""
        if not self.far:
            return self
        reach = 10.0 ** np.ceil(np.log10((self.distances.max() or 1) * self.n * 10 * stretch))
        last = self.places
        if self.is_points:
            geometry = np.insert(self.geometry, last, np.eye(1, self.dimension) * reach, axis=0)
        else:
            geometry = np.insert(np.insert(self.geometry, last, reach, 0), last, reach, 1)
            geometry[last, last] = 0
        return Draft((*self.counts, 1), geometry, self.is_points)

    def instance(self, exact: bool = False) -> Instance:
        """One agent after another, location by location. `exact` needs whole numbers."""
        placed = self.with_far_placed()
        geometry = placed._of_rows(placed.homes.tolist()).astype(np.int64 if exact else np.float64)
        if self.is_points:
            return Instance.from_points(geometry)
        return Instance.from_distances(geometry, directed=self.is_directed)

    def candidates(self, exact: bool = False) -> Numbers | None:
        """As an audit takes them: coordinates, or distances with a row for each agent."""
        if not self.sites:
            return None
        placed = self.with_far_placed()
        geometry, first = placed.geometry, placed.places
        table = geometry[first:] if self.is_points else geometry[placed.homes, first:]
        return table.astype(np.int64 if exact else np.float64)
