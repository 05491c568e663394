"""The clusterings of some rows that cost less than a ceiling.

The bound on a node is that of repetitive branch and bound: the cost of the rows placed, plus the
least cost of the rest on their own. Those least costs come first, from the last row backwards.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from propfair.algorithms.optimise.cheapest.spectrum import Spectrum
from propfair.algorithms.optimise.cheapest.threat_lines import ThreatLines
from propfair.algorithms.optimise.cheapest.walk_kernel import DONE, FOUND, Costs, Path, advance
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats

_WORK = 2_000_000  # of one call of the kernel: some milliseconds
_ROUNDING = 1 - 1e-12  # covers that of a sum of positive terms


class Walk:
    """`order` lists the rows as they are placed. Labels are given in the rows' own order."""

    def __init__(self, squares: Floats, mass: Floats, kinds: Agents, k: int, euclidean: bool):
        self.n, self.k, self.order = len(mass), k, _far_apart_first(squares, mass, kinds)
        self.squares, mass = squares[np.ix_(self.order, self.order)], mass[self.order]
        twins = (np.diff(kinds[self.order], prepend=-1) == 0).astype(np.intp)
        self.costs = Costs(self.squares * np.outer(mass, mass), mass, twins, np.zeros(self.n + 1))
        self.euclidean, self.work = euclidean, 0
        self.lower = 0.0  # on the cost of any clustering of all the rows
        self.solved = self.n  # the first row of the longest tail whose least cost is known
        self.cheapest = np.zeros(self.n, np.intp)  # of that tail, as placed
        self.ceiling = self.passed = math.inf

    @cached_property
    def _saving(self) -> float:
        return 0.0 if self.euclidean else Spectrum(self.squares, self.costs.mass).saving

    def settle(self, effort: Effort) -> None:
        """Find the least cost of every tail. It can be resumed after OutOfTime."""
        no_threats = ThreatLines(self.order)
        while self.solved:
            start = self.solved - 1
            self.ceiling = self._extended(start)
            for cost, labels in self._leaves(no_threats, start, 0.0, effort):
                self.ceiling, self.cheapest = cost, labels.copy()
            saved = self._saving * min(self.k, self.n - start) * (start > 0)
            self.costs.floors[start] = floor = self.ceiling * _ROUNDING - saved  # it may be below 0
            self.lower, self.solved = max(self.lower, floor), start

    def _extended(self, start: int) -> float:
        """Add a row to the cheapest clustering of the rows after it, and give the cost."""
        pairs, mass = self.costs.pairs[start:, start:], self.costs.mass[start:]
        member = (self.cheapest[start + 1 :, None] == np.arange(self.k)).astype(np.float64)
        scatter, sizes = (pairs[1:, 1:] @ member * member).sum(axis=0) / 2, mass[1:] @ member
        apart = scatter / np.where(sizes, sizes, 1)
        joined = (scatter + pairs[0, 1:] @ member) / (sizes + mass[0])
        self.cheapest[start] = best = (joined - apart).argmin()
        apart[best] = joined[best]
        return float(apart.sum())

    def in_own_order(self, placed: Agents) -> Agents:
        return placed[self.order.argsort()]

    def unblocked(
        self, threats: ThreatLines, least: float, effort: Effort
    ) -> Iterator[tuple[float, Agents]]:
        """Each clustering that costs from `least` to below `ceiling`, with its cost, unless a
        threat blocks it. On the way the ceiling may fall, and threats may be added.

        At the end, all others that cost `least` or more are blocked, or cost `passed` or more.
        """
        for cost, labels in self._leaves(threats, 0, least, effort):
            yield cost, self.in_own_order(labels)

    def _leaves(
        self, threats: ThreatLines, start: int, least: float, effort: Effort
    ) -> Iterator[tuple[float, Agents]]:
        n, k = self.n, self.k
        labels, used = np.full(n, -1, np.intp), np.zeros(n + 1, np.intp)
        scatter, sizes, links = np.zeros((3, n + 1, k))
        depth, seen = np.array([start], np.intp), np.full(2, math.inf)
        path = Path(labels, used, scatter, sizes, links, np.zeros(k), depth, seen)
        status = FOUND
        while status != DONE:
            effort.check()
            status = advance(self.costs, threats.table, path, start, least, self.ceiling, _WORK)
            self.work += 1
            if status == FOUND:
                yield float(seen[0]), labels
        self.passed = float(seen[1])


def _far_apart_first(squares: Floats, mass: Floats, kinds: Agents) -> Agents:
    """The rows that cost most to join come first, so bounds rise early. Kinds stay together."""
    order: list[int] = []
    apart = squares @ mass
    while len(order) < len(mass):
        worth = apart * mass
        worth[order] = -1
        row = int(worth.argmax())
        apart = np.minimum(apart, squares[row]) if order else squares[row]
        order += np.flatnonzero(kinds == kinds[row]).tolist()
    return np.array(order, np.intp)
