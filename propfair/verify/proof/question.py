"""What a proof must refute: the agents, their weights, distances and limits, and the quota.

All of it comes from the data. A proof may only ask to merge rows and to round weights, and both
can only let in more groups.
"""

import math
from array import array
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

from ..reading import INF, Number, in_range, require
from ..submission import Site, Submission
from .steps import Steps

MAX_BITS = 4096  # of the distances' common denominator, which every one of them grows by
MAX_AGENTS = 6000  # after merging; the table of their distances is kept


class Table:
    """The agents are numbered from 0, and `index` has the number for each name in a proof.

    Weights are whole. Exact distances are whole multiples of `unit`, and are kept in it.
    """

    def __init__(self, given: Submission, steps: Steps) -> None:
        require(given.geometry.is_complete(), "a proof needs all the distances")
        self.given, agents = given, given.agents
        self.grain = grain_of(given, steps)
        self.merged = {i: [i] for i, weight in enumerate(agents.weights) if weight}
        for words in steps.opening("merge"):
            self.merge(*map(int, words))
        require(len(self.merged) <= MAX_AGENTS, f"a proof may have {MAX_AGENTS:,} agents at most")
        self.index = {str(entry): v for v, entry in enumerate(self.merged)}
        self.homes = [agents.homes[entry] for entry in self.merged]
        copies = [math.ceil(weight / self.grain) for weight in agents.weights]
        self.weights = [sum(copies[i] for i in entries) for entries in self.merged.values()]
        self.exact, self.unit = not given.geometry.floats, Fraction(1)
        self.rows = self.measured()

    def merge(self, first: int, *others: int) -> None:
        homes = self.given.agents.homes
        for entry in others:
            is_new = entry != first and {first, entry} <= self.merged.keys()
            require(is_new and homes[entry] == homes[first], f"the proof cannot merge {entry}")
            self.merged[first] += self.merged.pop(entry)

    def origins(self) -> Sequence[Site]:
        """Row v has how much v minds each agent."""
        return [*map(self.given.distance_from, self.homes)]

    def measured(self) -> list[Sequence[Number]]:
        rows = (map(origin, self.homes) for origin in self.given.counted(self.origins(), "rows"))
        if not self.exact:
            return [array("d", row) for row in rows]
        table = [list(row) for row in rows]
        top = math.gcd(*{d.numerator for row in table for d in row}) or 1
        bottom = 1
        for denominator in {d.denominator for row in table for d in row}:
            bottom = math.lcm(bottom, denominator)
            require(bottom.bit_length() <= MAX_BITS, "the distances have too fine a common unit")
        self.unit = Fraction(top, bottom)
        return [[d * bottom // top for d in row] for row in table]

    @cached_property
    def columns(self) -> list[Sequence[Number]]:
        """Row v has how much each agent minds v."""
        return [*zip(*self.rows, strict=True)] if self.given.geometry.directed else self.rows

    def size(self, seats: int = 1) -> int:
        """The least weight of the groups that a proof must rule out, for so many seats."""
        return self.given.quota.covered(seats, self.grain)

    def in_units(self, distance: Number) -> Number:
        if distance == INF:
            return INF
        return distance / self.unit if self.exact else in_range(float(distance), not distance)


class Question(Table):
    """Is there a group of `size()` or more in which each member's loss is below its limit?

    With `shared`, all the members are held to the least limit among them.
    """

    def __init__(
        self, given: Submission, steps: Steps, limit_of: Callable[[int], Number], shared: bool
    ) -> None:
        super().__init__(given, steps)
        entries = given.counted(self.merged.values(), "limits")
        self.limits = [self.in_units(max(map(limit_of, merged))) for merged in entries]
        self.shared = shared


def grain_of(given: Submission, steps: Steps) -> Fraction:
    """What counts as weight 1. Weights that are not whole are rounded up to a power of two."""
    if not given.agents.divisible:
        return Fraction(1)
    exponents = [int(word) for words in steps.opening("grain") for word in words]
    require(len(exponents) == 1 and abs(exponents[0]) < 2000, "the proof must begin with its grain")
    grain = Fraction(2) ** exponents[0]
    require(
        2**49 < given.agents.total / grain < 2**52, "the proof's grain does not fit the weights"
    )
    return grain
