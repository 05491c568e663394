"""A part is a small instance, of which the instance that is sought has some far copies."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations
from math import ceil, comb
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int64]


@dataclass(frozen=True)
class Part:
    """Its points are the rows of agents and then the candidates, or the rows alone if they are
    the candidates. Some copy gets at most k centers.
    """

    n: int  # at most
    k: int
    share: Fraction  # a group is entitled from this share of the part's weight, plus `extra`
    extra: Fraction
    candidates: int
    at_agents: bool
    copies: int

    @property
    def rows(self) -> int:
        return self.candidates if self.at_agents else min(self.n, max(self.k, 1) * self.candidates)

    @property
    def sites(self) -> range:
        first = 0 if self.at_agents else self.rows
        return range(first, first + self.candidates)

    @property
    def points(self) -> int:
        return self.sites.stop

    @property
    def size(self) -> int:
        """About how many 0/1 variables its model has."""
        rivals = 1 if self.k == 1 else self.candidates - self.k
        return self.rows * comb(self.candidates, self.k) * rivals

    def quota(self, total: int) -> int:
        return ceil(self.share * total + self.extra)

    def quota_row(self) -> tuple[int, int, int]:
        """Whole numbers a, b, c: a group is entitled when a · its weight ≥ b · the total + c."""
        unit = self.share.denominator
        return unit, self.share.numerator, ceil(self.extra * unit)

    def rivals(self, centers: tuple[int, ...]) -> list[int]:
        """The sites that may beat these centers. Single centers beat each other in a cycle."""
        if self.k == 1:
            return [self.sites[(self.sites.index(centers[0]) + 1) % self.candidates]]
        return [site for site in self.sites if site not in centers]

    def pairs(self) -> list[tuple[int, int]]:
        """Those that have a site. Two other points can be as far apart as the way through one."""
        return [(a, b) for a, b in combinations(range(self.points), 2) if b in self.sites]

    def triangles(self) -> Integers:
        """For each triangle inequality, the positions in `pairs` of one side and the two others."""
        side = self.pair_positions()
        corners = (
            three
            for three in permutations(range(self.points), 3)
            if three[0] < three[2] and sorted(three)[1] in self.sites
        )
        return np.array([(side[a, c], side[a, b], side[b, c]) for a, b, c in corners])

    def pair_positions(self) -> Integers:
        position = np.full((self.points, self.points), -1)
        first, second = np.array(self.pairs()).T
        position[first, second] = position[second, first] = np.arange(len(first))
        return position


@dataclass(frozen=True, eq=False)
class Pattern:
    """Who gains where, which is all of a part but its distances."""

    part: Part
    weights: list[int]  # of the rows
    gains: Integers  # each is a row, a site that it leaves, and a site that it moves to
