"""What a proof about centers must refute: the sites, and which agents are too near or too far."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from ..reading import INF, Number, numbers, require
from ..submission import Site, Submission
from .conflicts import members, weigher
from .question import Table
from .steps import Steps

MAX_DISTANCES = 40_000_000  # from agents to centers and distinct candidates; they are kept
POOL, CENTERS, CANDIDATES = range(3)
# Any cut is sound. This one leaves distances that differ only by rounding on the same side.
ABOVE_ROUNDING = 1 + Fraction(1, 2**36)

Sets = Callable[[int], int]


class Family(NamedTuple):
    """Sites of one kind. Those that suit a group must supply `need`."""

    need: int
    rivals: Sets  # for a site, the agents who keep it from suiting their group
    opposed: Sets  # for an agent, the sites of which it is a rival


class SiteTable(Table):
    """With candidates, `rows` has each agent's distance to each distinct one.

    A proof numbers the centers from 0, and after them the candidates, or else the agents.
    """

    def __init__(self, given: Submission, steps: Steps, listed: list[Any]) -> None:
        """`listed` has the candidates as the file gives them."""
        self.listed = listed
        self.named = {str(c): (CENTERS, c) for c in range(len(given.centers))}
        super().__init__(given, steps)
        self.reach = [[*map(center, self.homes)] for center in given.centers]
        self.supplies = self.weights, [1] * len(self.reach), self.supply
        self.weighers = [*map(weigher, self.supplies)]

    def origins(self) -> Sequence[Site]:
        """Candidates in one place become one, with a `supply` of as many."""
        places, given = self.places(), self.given
        sites = dict(zip(places, given.candidates, strict=True))
        count = (len(given.centers) + len(sites)) * len(self.homes)
        require(count <= MAX_DISTANCES, f"a proof may have {MAX_DISTANCES:,} distances at most")
        self.supply, number = [*Counter(places).values()], {x: s for s, x in enumerate(sites)}
        named = {str(t): (CANDIDATES, number[x]) for t, x in enumerate(places, len(given.centers))}
        self.named |= named or {
            str(len(given.centers) + entry): (POOL, v) for v, entry in enumerate(self.merged)
        }
        return [*sites.values()] or super().origins()

    def places(self) -> list[Hashable]:
        """For each candidate its coordinates, or else its distances."""
        geometry, row_of = self.given.geometry, self.given.agents.row_of
        if geometry.points:
            return [
                numbers(x) if type(x) is list else geometry.rows[row_of(x)] for x in self.listed
            ]
        return [*map(cache(lambda site: tuple(map(site, self.homes))), self.given.candidates)]

    def site(self, name: str) -> tuple[int, int]:
        """Its kind, and its number among those."""
        require(name in self.named, f"{name[:20]!a} is no site")
        return self.named[name]

    def cut(self, agent: str, center: str) -> Number:
        """The distance between the two."""
        (kind, c), bounds = self.site(center), self.given.bounds
        require(kind == CENTERS, f"{center} is no center")
        above = ABOVE_ROUNDING ** (1 + bounds.squared) if bounds.inexact else 1
        return self.reach[c][self.index[agent]] * above

    def limit(self, radius: Number, alpha: Number) -> Number:
        """A group with this radius gains more than alpha only if its spread is below this."""
        if radius == INF:
            return INF
        limit = self.in_units(Fraction(radius) / alpha)
        return math.ceil(limit) if self.exact else max(limit, 1e-300)  # which no underflow lowers


def opposing(
    rows: Sequence[Sequence[Number]],
    is_rival: Callable[[Number, Number], bool],
    bar: Number,
    pool: int,
    sites: int,
) -> tuple[Sets, Sets]:
    """`rivals` and `opposed` among these agents and sites. Each site has a row of distances."""
    agents = [(v, 1 << v) for v in members(pool)]
    places = [(rows[s], 1 << s) for s in members(sites)]

    def rivals(site: int) -> int:
        row = rows[site]
        return sum(bit for v, bit in agents if is_rival(row[v], bar))

    def opposed(v: int) -> int:
        return sum(bit for row, bit in places if is_rival(row[v], bar))

    return cache(rivals), cache(opposed)
