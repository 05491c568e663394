"""Where the agents are, what they weigh, and the coalition that a file names."""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

from .geometry import Geometry
from .reading import INF, MAX_ROWS, File, Number, Refuted, number, require, whole

Group = dict[int, Number]  # the weight that it has at each location where it has any


class Population:
    """Labels, coalitions and sites number the file's n *entries*: its rows, each repeated as
    `counts` says. An entry weighs 1 unless there are `weights`, and one of weight 0 is no agent.

    A location is the first of the agents' rows that no distance tells apart. `sites` are the
    entries at which a center or a candidate stands.
    """

    def __init__(self, file: File, geometry: Geometry, sites: Iterable[Any]) -> None:
        require(not {"counts", "weights"} <= {*file}, "give counts or weights, not both")
        copies = file.get("counts", [1] * len(geometry.rows))
        require(len(copies) == len(geometry.rows), "there must be one count for each row")
        self.n = sum(whole(count, "a count", 0, INF) for count in copies)
        require(self.n <= MAX_ROWS, f"{self.n} agents are too many")
        self.rows = [row for row, count in enumerate(copies) for _ in range(count)]

        self.weighted = "weights" in file
        self.weights = amounts(file, "weights", self.n, "row") if self.weighted else [1] * self.n
        self.total = sum(self.weights)
        require(self.total > 0, "all the weights or counts are zero, so there is no agent")
        self.divisible = Fraction in map(type, self.weights)  # a group may take any part of a row

        peopled = sorted({row for row, w in zip(self.rows, self.weights, strict=True) if w})
        places = sorted({*map(self.row_of, sites)})
        first: dict[Hashable, int] = {}
        home = {a: first.setdefault(geometry.signature(a, peopled, places), a) for a in peopled}
        self.homes = [home.get(row, row) for row in self.rows]  # each entry's location
        self.everyone = self.group(enumerate(self.weights))

    def row_of(self, site: Any) -> int:
        return self.rows[whole(site, "a center's agent", 0, self.n - 1)]

    def group(self, members: Iterable[tuple[int, Number]]) -> Group:
        """Each member is an entry, and how much of it takes part."""
        return gathered((self.homes[i], weight) for i, weight in members)

    def coalition(self, file: File) -> list[tuple[int, Number]]:
        """The members, as for `group`. They are whole unless there are `coalition_weights`."""
        entries = [whole(i, "a member", 0, self.n - 1) for i in file.get("coalition", [])]
        require(len({*entries}) == len(entries), "the coalition lists an agent twice", Refuted)
        taken = [self.weights[i] for i in entries]
        if "coalition_weights" in file:
            taken = amounts(file, "coalition_weights", len(entries), "member")
        for i, part in zip(entries, taken, strict=True):
            require(self.divisible or type(part) is int, "whole weights have only whole parts")
            require(part > 0, f"the member {i} has no weight in the coalition", Refuted)
            require(
                part <= self.weights[i], f"the coalition takes more of {i} than there is", Refuted
            )
        return [*zip(entries, taken, strict=True)]


def amounts(file: File, key: str, length: int, each: str) -> list[Number]:
    """Weights, exactly. Those that are whole are ints, however they are written."""
    listed = file[key]
    require(type(listed) is list and len(listed) == length, f"{key} needs a number for each {each}")
    values = [*map(number, listed)]
    require(all(0 <= x < INF for x in values), f"{key} cannot be negative or infinite")
    return [int(x) if x % 1 == 0 else Fraction(x) for x in values]


def gathered(parts: Iterable[tuple[int, Number]]) -> Group:
    """The group of these locations and weights."""
    group: Group = {}
    for a, weight in parts:
        if weight:
            group[a] = group.get(a, 0) + weight
    return group


def size(group: Group) -> Number:
    return sum(group.values())


def ranked(
    values: Iterable[tuple[Number, Number]], weight: Number, falling: bool = False
) -> Number:
    """Of values that each have a weight, the one at which the sum reaches `weight`, or ∞."""
    for value, own in sorted(values, reverse=falling):
        weight -= own
        if weight <= 0:
            return value
    return INF
