"""A certificate's centers and candidates, and their distances to groups."""

from collections.abc import Iterable
from functools import cache

from .population import Group
from .reading import INF, File, Number, Refuted, require, within_reach
from .submission import Site, Submission, Watcher


class Siting(Submission):
    def __init__(self, file: File, watcher: Watcher, squares: bool, whole_rows: bool) -> None:
        super().__init__(file, watcher, squares, whole_rows)
        self.geometry.check_distances()
        self.place(self.centers)

    def place(self, centers: list[Site]) -> None:
        self.centers, self.unchosen = centers, list(self.candidates)
        self.nearest = cache(lambda a: min(center(a) for center in centers))

    def draw_centers(self) -> None:
        """Each center uses up one candidate that has the same distances."""
        require(len(self.candidates) >= self.quota.k, "there are fewer than k candidates")
        known = [a for a in self.agents.everyone if self.geometry.rows[a] is not None]
        for x in self.counted(self.centers, "centers"):
            copy = next((c for c in self.unchosen if all(c(a) == x(a) for a in known)), None)
            if copy is None:
                raise Refuted("a center is not drawn from the candidates")
            self.unchosen.remove(copy)

    def served(self, group: Group, seats: int) -> list[Number]:
        """For ℓ = 1, …, seats: the least distance within which ℓ centers each have a member."""
        return least((min(map(x, group)) for x in self.counted(self.centers, "centers")), seats)

    def owed(self, group: Group, seats: int) -> list[Number]:
        """For ℓ = 1, …, seats: the least distance within which all members share ℓ candidates."""
        return least(self.radii(group, self.candidates), seats)

    def radii(self, group: Group, sites: list[Site]) -> list[Number]:
        """For each site, the distance from the farthest member."""
        within_reach(len(group) * len({*sites}))
        radius = {c: max(map(c, group)) for c in self.counted({*sites}, "sites")}
        return [radius[c] for c in sites]  # a row may be listed many times


def least(distances: Iterable[Number], count: int) -> list[Number]:
    """That many of the least, rising. A site that does not exist is infinitely far."""
    return (sorted(distances) + [INF] * count)[:count]
