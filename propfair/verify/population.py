"""Where the agents are, and when a group of them is entitled."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable

from .geometry import Geometry
from .reading import INF, File, Refuted, require, whole

Group = dict[int, int]  # how many members it has at each location where it has any
Counts = tuple[int, ...]  # the same, at each of `Population.locations` in turn


class Population:
    """A location is the first of the rows that no distance tells apart."""

    def __init__(self, file: File, geometry: Geometry) -> None:
        copies = file.get("counts", [1] * len(geometry.rows))
        require(len(copies) == len(geometry.rows), "there must be one count for each row")
        self.n = sum(whole(count, "a count", 0, INF) for count in copies)
        require(self.n <= 10**6, f"{self.n} agents are too many")
        self.k = whole(file["k"], f"with {self.n} agents, k", 1, self.n)
        self.quota = bisect_left(range(self.n + 1), 1, key=self.seats)  # the least size with a seat

        first: dict[Hashable, int] = {}
        self.homes: list[int] = []  # each agent's location
        for row, count in enumerate(copies):
            self.homes += [first.setdefault(geometry.signature(row), row)] * count
        self.everyone: Group = Counter(sorted(self.homes))
        self.locations, self.counts = zip(*self.everyone.items(), strict=True)

    def seats(self, size: int) -> int:
        """The clusters or centers that a group of this size is owed. With any, it is entitled."""
        return size * self.k // self.n

    def group(self, counts: Counts) -> Group:
        return {a: count for a, count in zip(self.locations, counts, strict=True) if count}

    def coalition(self, file: File) -> list[int]:
        agents = [whole(i, "a member", 0, self.n - 1) for i in file.get("coalition", [])]
        require(len({*agents}) == len(agents), "the coalition lists an agent twice", Refuted)
        return agents


def size(group: Group) -> int:
    return sum(group.values())
