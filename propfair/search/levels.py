"""A SAT model of max-loss instances whose core is empty.

Whether a group blocks depends only on which of two distances is the shorter. `Levels` and
`AnyOrder` give two ways to choose that, and `Blocking` turns a clustering into the clause
"some group blocks it".
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.search.symmetry import turn_of

Pair = tuple[int, int]


class Formula:
    """Hands out variables, and passes clauses to a solver."""

    def __init__(self, add_clause: Callable[[list[int]], object]) -> None:
        self.add = add_clause
        self.variable = itertools.count(1).__next__

    def implying(self, clauses: Sequence[Sequence[int]]) -> int:
        """A new variable that can be true only if all the clauses are."""
        variable = self.variable()
        for clause in clauses:
            self.add([-variable, *clause])
        return variable

    def not_after(self, first: Sequence[int], second: Sequence[int]) -> None:
        """Require that one word of literals is lexicographically at most another."""
        differed: list[int] = []
        for one, other in zip(first, second, strict=True):
            if one != other:
                same = self.variable()
                self.add([*differed, -one, other])
                self.add([*differed, -one, same])
                self.add([*differed, other, same])
                differed = [-same]


class Orbits:
    """The pairs of agents, in classes that a rotation with the given cycle lengths makes equal."""

    def __init__(self, agents: int, cycles: Sequence[int]) -> None:
        lengths = [*cycles, *[1] * (agents - sum(cycles))]
        ends = list(itertools.accumulate(lengths))
        self.agents = agents
        self.rings = [range(end - length, end) for end, length in zip(ends, lengths, strict=True)]
        turn = turn_of(lengths)
        self.of: dict[Pair, int] = {}
        self.pairs: list[Pair] = []
        for i, j in itertools.combinations(range(agents), 2):
            if (i, j) not in self.of:
                self.pairs.append((i, j))
            while (i, j) not in self.of:
                self.of[i, j] = self.of[j, i] = len(self.pairs) - 1
                i, j = turn[i], turn[j]

    def renamings(self) -> Iterator[list[int]]:
        """How some renamings of the agents that respect the rotation permute the classes."""
        moves = [
            dict(zip([*one, *other], [*other, *one], strict=True))
            for one, other in itertools.combinations(self.rings, 2)
            if len(one) == len(other)
        ]
        moves += [
            {agent: ring[(i + shift) % len(ring)] for i, agent in enumerate(ring)}
            for ring in self.rings
            for shift in range(1, len(ring))
        ]
        for move in moves:
            yield [self.of[move.get(i, i), move.get(j, j)] for i, j in self.pairs]

    def matrix(self, lengths: Sequence[float]) -> Floats:
        distances = np.zeros((self.agents, self.agents))
        for pair, orbit in self.of.items():
            distances[pair] = lengths[orbit]
        return distances


class Levels:
    """Each distance is one of 1, step, step², …, and together they form a metric."""

    def __init__(self, formula: Formula, orbits: Orbits, levels: int, step: float) -> None:
        self.formula, self.orbits, self.step = formula, orbits, step
        # above[orbit][level] says that the distance is above step ** level.
        self.above = [[formula.variable() for _ in range(levels - 1)] for _ in orbits.pairs]
        for word in self.above:
            for lower, higher in itertools.pairwise(word):
                formula.add([-higher, lower])
        self._require_triangles(levels)
        for renaming in orbits.renamings():  # of instances alike up to names, keep the first
            formula.not_after(
                [literal for word in self.above for literal in word],
                [literal for orbit in renaming for literal in self.above[orbit]],
            )
        self.shorter = cache(self._shorter)

    def _require_triangles(self, levels: int) -> None:
        above, of = self.above, self.orbits.of
        triples = itertools.permutations(range(self.orbits.agents), 3)
        triangles = sorted({(of[i, j], of[j, m], of[i, m]) for i, j, m in triples})
        for low, high in itertools.combinations_with_replacement(range(levels), 2):
            reach = int(math.log(self.step**low + self.step**high, self.step) + 1e-9)
            if reach < levels - 1:
                for one, other, third in triangles:
                    self.formula.add([above[one][low], above[other][high], -above[third][reach]])

    def _shorter(self, one: int, other: int) -> int:
        short, long = self.above[one], self.above[other]
        between = [[-low, high] for low, high in zip(short, long[1:], strict=False)]
        return self.formula.implying([[long[0]], *between, [-short[-1]]])

    def distances(self, model: Sequence[int]) -> Floats:
        heights = [sum(_holds(model, literal) for literal in word) for word in self.above]
        return self.orbits.matrix([self.step**height for height in heights])


class AnyOrder:
    """The distances are in any strict order. Breaking a tie never stops a group from blocking."""

    def __init__(self, formula: Formula, orbits: Orbits) -> None:
        self.orbits = orbits
        self.classes = range(len(orbits.pairs))
        self.before: dict[Pair, int] = {}
        for one, other in itertools.combinations(self.classes, 2):
            self.before[one, other] = formula.variable()
            self.before[other, one] = -self.before[one, other]
        for a, b, c in itertools.combinations(self.classes, 3):
            cycle = [self.before[a, b], self.before[b, c], self.before[c, a]]
            formula.add(cycle)
            formula.add([-literal for literal in cycle])
        if len(orbits.rings) == orbits.agents:
            for short, long in self._naming():
                formula.add([self.shorter(orbits.of[short], orbits.of[long])])
        else:
            for renaming in orbits.renamings():
                renamed = [self.before[renaming[a], renaming[b]] for a, b in self.before]
                formula.not_after(list(self.before.values()), renamed)

    def _naming(self) -> Iterator[tuple[Pair, Pair]]:
        """Name the closest pair 0 and 1, 0 being nearer to a third, and the rest as 0 sees them."""
        for pair in self.orbits.pairs[1:]:
            yield (0, 1), pair
        for agent in range(2, self.orbits.agents):
            yield (0, 2), (1, agent)
            yield (0, agent - 1), (0, agent)

    def shorter(self, one: int, other: int) -> int:
        return self.before[one, other]

    def distances(self, model: Sequence[int]) -> Floats:
        ranks = [
            sum(_holds(model, self.before[other, one]) for other in self.classes if other != one)
            for one in self.classes
        ]
        return self.orbits.matrix([2 ** (rank / len(ranks)) for rank in ranks])


def _holds(model: Sequence[int], literal: int) -> bool:
    """A variable that is in no clause may be missing from the model, and counts as false."""
    return (abs(literal) <= len(model) and model[abs(literal) - 1] > 0) == (literal > 0)


class Blocking:
    """Clauses that say a clustering is blocked. Clusters and groups are bit masks of agents."""

    def __init__(self, formula: Formula, order: Levels | AnyOrder, groups: Sequence[int]) -> None:
        self.formula, self.order, self.groups = formula, order, groups
        self.members = cache(
            lambda mask: [agent for agent in range(order.orbits.agents) if mask >> agent & 1]
        )
        self.nearer = cache(self._nearer)
        self.tempts = cache(self._tempts)

    def _nearer(self, pair: int, rivals: frozenset[int]) -> int:
        """The pair's distance is under the longest of its rivals."""
        others = sorted(rivals - {pair})
        return self.formula.implying([[self.order.shorter(pair, rival) for rival in others]])

    def _tempts(self, group: int, cluster: int) -> int:
        """Each agent in both the group and the cluster loses less in the group."""
        of = self.order.orbits.of
        clauses = []
        for agent in self.members(group & cluster):
            rivals = frozenset(of[agent, mate] for mate in self.members(cluster ^ 1 << agent))
            clauses += [
                [self.nearer(of[agent, mate], rivals)] for mate in self.members(group ^ 1 << agent)
            ]
        return self.formula.implying(clauses)

    def require(self, clusters: Sequence[int]) -> None:
        """Some group blocks these clusters. Agents in none of them join any group gladly."""
        options = []
        for group in self.groups:
            touched = [cluster for cluster in clusters if cluster & group]
            if all(cluster & ~group for cluster in touched):  # a whole cluster cannot gain
                needs = [self.tempts(group, cluster) for cluster in touched]
                single = len(needs) == 1
                options.append(needs[0] if single else self.formula.implying([[n] for n in needs]))
        self.formula.add(options)
