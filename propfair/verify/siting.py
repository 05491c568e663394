"""A certificate's centers and candidates, and their distances to groups."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from .population import Group
from .reading import INF, File, Number, Refuted, numbers, require, whole
from .submission import Submission, Watcher

Site = Callable[[int], Number]  # gives the distance to a location


class Siting(Submission):
    def __init__(self, file: File, watcher: Watcher, squares: bool) -> None:
        centers, candidates = file["centers"], file.get("candidates") or []
        apart = [entry for entry in [*centers, *candidates] if isinstance(entry, list)]
        super().__init__(file, watcher, squares, apart)
        self.geometry.check_distances()
        self.centers, self.candidates = [*map(self.site, centers)], [*map(self.site, candidates)]
        require(0 < len(centers) <= self.agents.k, "there must be from 1 to k centers")
        self.unchosen = list(self.candidates)
        self.nearest = cache(lambda a: min(center(a) for center in self.centers))

    def site(self, entry: Any) -> Site:
        """From an agent's number, coordinates, or a distance for each row."""
        geometry = self.geometry
        if not isinstance(entry, list):
            b = self.agents.homes[whole(entry, "a center's agent", 0, self.agents.n - 1)]
            return lambda a: geometry.distance(a, b)
        row = numbers(entry)
        if geometry.points:
            return lambda a: geometry.between(geometry.rows[a], row)
        return row.__getitem__

    def draw_centers(self) -> None:
        """Each center uses up one candidate that has the same distances."""
        require(len(self.candidates) >= self.agents.k, "there are fewer than k candidates")
        known = [a for a in self.agents.locations if self.geometry.rows[a] is not None]
        for x in self.counted(self.centers, "centers"):
            copy = next((c for c in self.unchosen if all(c(a) == x(a) for a in known)), x)
            require(copy is not x, "a center is not drawn from the candidates", Refuted)
            self.unchosen.remove(copy)

    def served(self, group: Group, seats: int) -> list[Number]:
        """For ℓ = 1, …, seats: the least distance within which ℓ centers each have a member."""
        gaps = sorted(min(map(x, group)) for x in self.counted(self.centers, "centers"))
        return (gaps + [INF] * seats)[:seats]

    def radii(self, group: Group, candidates: list[Site]) -> Iterator[Number]:
        """For each candidate, the distance to the farthest member."""
        return (max(map(c, group)) for c in self.counted(candidates, "candidates"))
