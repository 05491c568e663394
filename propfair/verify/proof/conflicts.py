"""The rules for max loss. Two agents *conflict* if either is not below its limit with the other.

A set of agents is an integer, with bit v for agent v.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any, ClassVar, Self

from ..reading import INF, Number, Refused, require
from .question import Question, Table
from .steps import Case, natural


class Graph(dict[int, int]):
    """For each agent, the agents of a pool that it conflicts with. It is filled on demand."""

    def __init__(self, table: Table, reaches: list[Number], pool: int) -> None:
        """A member must be nearer than its reach to every member."""
        self.table = table
        self.reaches = [math.ceil(x) if table.exact and abs(x) < INF else x for x in reaches]
        self.pool = [(u, 1 << u, self.reaches[u]) for u in members(pool)]

    def __missing__(self, v: int) -> int:
        row, column, own = self.table.rows[v], self.table.columns[v], self.reaches[v]
        self[v] = sum(bit for u, bit, reach in self.pool if row[u] >= own or column[u] >= reach)
        return self[v]


class Conflicts(Case):
    """The groups that add a weight of `need` or more from the `open` agents to those taken so far.

    No open agent conflicts with a taken one.
    """

    def __init__(self, table: Table, reaches: list[Number], pool: int, need: int) -> None:
        self.index, self.weights, self.need = table.index, table.weights, need
        self.open = bits(v for v in members(pool) if reaches[v] > 0)
        self.graph = Graph(table, reaches, self.open)
        self.weight = weigher(self.weights)
        self.halves = [2 * weight for weight in self.weights]
        self.capped: Callable[[int], list[Number]] | None = None  # the reaches beside an anchor

    def is_open(self, v: int) -> int:
        return self.open >> v & 1

    def taking(self, v: int) -> Self:
        self.open, self.need = self.open & ~self.graph[v] & ~(1 << v), self.need - self.weights[v]
        return self

    def few(self, _: list[str]) -> list[Self]:
        require(self.weight(self.open) < self.need, "enough agents are left")
        return []

    def drop(self, names: list[str]) -> list[Self]:
        for v in filter(self.is_open, map(self.index.__getitem__, names)):
            fits = self.weight(self.open & ~self.graph[v]) >= self.need
            require(not fits, "an agent is dropped who has enough others to go with")
            self.open ^= 1 << v
        return [self]

    def take(self, names: list[str]) -> list[Self]:
        """An agent who outweighs all its conflicts can replace them in any group."""
        self.capped = None  # that may lower a shared limit, so from here each keeps its own
        for v in filter(self.is_open, map(self.index.__getitem__, names)):
            replaces = self.weight(self.open & self.graph[v]) <= self.weights[v]
            require(replaces, "an agent is taken who weighs less than its conflicts")
            self.taking(v)
        return [self]

    def branch(self, names: list[str]) -> list[Self]:
        """With the first agent, or without. The first could join any group of one of the others."""
        v, *others = map(self.index.__getitem__, names)
        require(self.is_open(v), "the agent is not open")
        self.capped = None
        inside, self.open = copy(self).taking(v), self.open ^ (1 << v)
        conflicts = self.graph[v] & self.open
        for u in others:
            require(not conflicts & ~self.graph[u], "an agent lacks a conflict of the first")
        self.open &= ~bits(others)
        return [inside, self]

    def anchor(self, names: list[str]) -> list[Self]:
        """With this agent, whose limit then holds for all if limits are shared, or without."""
        (v,) = map(self.index.__getitem__, names)
        require(self.is_open(v), "the agent is not open")
        inside, self.open = copy(self), self.open ^ (1 << v)
        if self.capped:
            table, reaches, inside.capped = self.graph.table, self.capped(v), None
            inside.open &= ~Graph(table, reaches, self.open)[v]
            inside.graph = Graph(table, reaches, inside.open)
        inside.taking(v)
        return [inside, self]

    def colours(self, words: list[str]) -> list[Self]:
        """A colour is a set of agents who all conflict, and a share. A group has one of them at
        most, so it loses that share of each of the others' weights. Shares count in halves.
        """
        graph, unpaid, lost = self.graph, self.halves.copy(), 0
        for share, colour in listed_colours(words, self.index):
            seen = 0
            for v in colour:
                if graph[v] & seen != seen or not self.open >> v & 1:
                    raise Refused("a colour has agents who are not open, or do not conflict")
                paid = share if share < unpaid[v] else unpaid[v]
                unpaid[v], lost, seen = unpaid[v] - paid, lost + paid, seen | 1 << v
            lost -= share
        require(2 * self.weight(self.open) - lost < 2 * self.need, "the colours leave enough")
        return []

    rules: ClassVar[dict[str, Any]] = {
        rule.__name__: rule for rule in (few, drop, take, branch, anchor, colours)
    }


def max_loss_cases(question: Question) -> Iterable[Case]:
    return [first_case(question, lambda _, limit: limit)]


def first_case(question: Question, reach: Callable[[int, Number], Number]) -> Conflicts:
    """`reach` says how far from an agent the members may be, if it is to stay below a limit."""
    limits = question.limits

    def reaches(cap: Number) -> list[Number]:
        return [reach(v, min(limit, cap)) for v, limit in enumerate(limits)]

    case = Conflicts(question, reaches(INF), (1 << len(limits)) - 1, question.size())
    case.capped = (lambda anchor: reaches(limits[anchor])) if question.shared else None
    return case


def listed_colours(words: list[str], index: dict[str, int]) -> Iterator[tuple[int, list[int]]]:
    """Runs of colours. Each has a share, a size, a count, and then size × count agents."""
    place = 0
    while place < len(words):
        share, size, count = map(natural, words[place : place + 3])
        agents = [index[name] for name in words[place + 3 : place + 3 + size * count]]
        require(len(agents) == size * count > 0, "a run of colours is cut short")
        yield from ((share, agents[start : start + size]) for start in range(0, len(agents), size))
        place += 3 + len(agents)


def weigher(weights: list[int]) -> Callable[[int], int]:
    """Gives the weight of any set, from the sets that have each binary digit in their weights."""
    if {*weights} <= {1}:
        return int.bit_count
    places = range(max(weights).bit_length())
    digits = [(b, bits(v for v, w in enumerate(weights) if w >> b & 1)) for b in places]
    return lambda agents: sum((agents & having).bit_count() << b for b, having in digits)


def bits(agents: Iterable[int]) -> int:
    return sum(1 << v for v in {*agents})


def members(agents: int) -> list[int]:
    return [v for v, digit in enumerate(f"{agents:b}"[::-1]) if digit == "1"]
