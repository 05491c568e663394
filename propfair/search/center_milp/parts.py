"""A part is a small instance, of which the instance that is sought has some far copies."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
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
    folds: int = 1  # turning the rows and the sites by this part of a circle changes nothing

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
        """About how hard its model is: the number of 0/1 variables, and less if it has folds."""
        rivals = 1 if self.k == 1 else self.candidates - self.k
        return self.rows * comb(self.candidates, self.k) * rivals // self.folds**2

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

    def turned(self, point: int) -> int:
        first = 0 if point < self.rows else self.rows
        return first + (point - first + self.rows // self.folds) % self.rows

    @cached_property
    def sides(self) -> Integers:
        """For two points, the number of their distance, which turning keeps. Two that are no sites
        have -1: they can be as far apart as the way through a site.
        """
        side, count = np.full((self.points, self.points), -1), 0
        for a, b in combinations(range(self.points), 2):
            if b in self.sites and side[a, b] < 0:
                side[a, b] = side[b, a] = count
                for _ in range(self.folds - 1):
                    a, b = self.turned(a), self.turned(b)
                    side[a, b] = side[b, a] = count
                count += 1
        return side

    @cached_property
    def triangles(self) -> Integers:
        """For each triangle inequality, the numbers of one side and of the two others."""
        a, b, c = np.indices((self.points,) * 3).reshape(3, -1)
        others = np.sort([self.sides[a, b], self.sides[b, c]], axis=0)
        found = np.vstack([self.sides[a, c], others]).T
        return np.unique(
            found[(found >= 0).all(axis=1) & (found[:, 0] != found[:, 1:].T).all(0)], axis=0
        )


@dataclass(frozen=True, eq=False)
class Pattern:
    """Who gains where, which is all of a part but its distances."""

    part: Part
    weights: list[int]  # of the rows
    gains: Integers  # each is a row, a site that it leaves, and a site that it moves to
