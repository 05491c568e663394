"""Clauses that can all be satisfied if some instance of a family has an empty max-loss core.

Each variable is named by what it means. Take such an instance, rename its agents as the order's
class says, and give each variable the truth of its name: then every clause holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate, combinations, combinations_with_replacement, pairwise

Clause = list[int]
Agents = tuple[int, ...]


class Formula:
    """Numbers the variables, hands on the clauses, and keeps the reason for each run of them."""

    def __init__(self, emit: Callable[[Clause], object]) -> None:
        self.emit, self.size = emit, 0
        self.numbers: dict[str, int] = {}
        self.reasons: dict[str, str] = {}  # by the numbers of the first and the last clause

    def variable(self, meaning: str) -> int:
        return self.numbers.setdefault(meaning, len(self.numbers) + 1)

    def add(self, reason: str, clauses: Iterable[Clause]) -> None:
        first = self.size + 1
        for clause in clauses:
            self.size += 1
            self.emit(clause)
        if self.size >= first:
            self.reasons[f"{first}-{self.size}"] = reason

    def implying(self, meaning: str, clauses: list[Clause]) -> int:
        """A variable whose meaning implies each of the clauses."""
        if meaning not in self.numbers:
            new = self.variable(meaning)
            self.add(f"the meaning of variable {new}", ([-new, *clause] for clause in clauses))
        return self.numbers[meaning]

    @property
    def header(self) -> str:
        return f"p cnf {len(self.numbers)} {self.size}\n"

    @property
    def legend(self) -> dict[str, dict[str, str]]:
        variables = {str(number): meaning for meaning, number in self.numbers.items()}
        return {"variables": variables, "reasons": self.reasons}


class Distances:
    """Names the distances among the agents. The *turn* moves each ring of consecutive agents on
    by one and keeps all distances, so pairs that it maps to each other share a name.
    """

    def __init__(self, agents: int, cycles: Sequence[int]) -> None:
        self.agents = range(agents)
        ends = accumulate([*cycles, *[1] * (agents - sum(cycles))], initial=0)
        self.rings = [[*range(start, end)] for start, end in pairwise(ends)]
        turn = [agent for ring in self.rings for agent in ring[1:] + ring[:1]]
        self.name: dict[tuple[int, int], str] = {}
        for i, j in combinations(self.agents, 2):
            name = f"d({i},{j})"
            while (i, j) not in self.name:
                self.name[i, j] = self.name[j, i] = name
                i, j = turn[i], turn[j]
        self.listed = self.renamed(self.agents)

    def renamed(self, agent: Sequence[int]) -> list[str]:
        """What stands in the place of each named distance when `agent[i]` is called i."""
        named = [(i, j) for (i, j), name in self.name.items() if name == f"d({i},{j})"]
        return [self.name[agent[i], agent[j]] for i, j in named]

    def renamings(self) -> Iterator[list[int]]:
        """Swap two rings, or shift one. Both commute with the turn, so the family is kept."""
        moves = [(a + b, b + a) for a, b in combinations(self.rings, 2) if len(a) == len(b)]
        moves += [(a, a[shift:] + a[:shift]) for a in self.rings for shift in range(1, len(a))]
        for old, new in moves:
            yield [new[old.index(i)] if i in old else i for i in self.agents]


def least_word(formula: Formula, d: Distances, word: Callable[[list[str]], list[int]]) -> None:
    """The agents are named so that the word of literals is least, with false before true."""
    for renaming in d.renamings():
        clauses: list[Clause] = []
        differed: Clause = []
        pairs = zip(word(d.listed), word(d.renamed(renaming)), strict=True)
        for length, (own, other) in enumerate(pairs, 1):
            if own != other:
                kept = formula.variable(f"renaming {renaming} keeps the first {length} letters")
                clauses += [differed + c for c in ([-own, other], [-own, kept], [other, kept])]
                differed = [-kept]
        formula.add(f"renaming {renaming} gives no lesser word", clauses)


class StrictOrder:
    """Any distances, with their ties broken. A group that blocked before still does."""

    def __init__(self, formula: Formula, d: Distances) -> None:
        self.formula, self.d = formula, d
        less = self.less = cache(self._less)
        self.word(d.listed)  # these variables get the first numbers
        triples = (cycle for three in combinations(d.listed, 3) for cycle in (three, three[::-1]))
        formula.add(
            "no three distances are ordered in a circle",
            ([less(a, b), less(b, c), less(c, a)] for a, b, c in triples),
        )
        if len(d.rings) < len(d.agents):
            least_word(formula, d, self.word)
            return
        others = d.agents[2:]
        formula.add(
            "the closest pair is named 0 and 1", ([less(d.name[0, 1], x)] for x in d.listed[1:])
        )
        formula.add(
            "of these two, 0 is nearer to a third agent, who is named 2",
            ([less(d.name[0, 2], d.name[1, i])] for i in others),
        )
        formula.add(
            "the agents are named in the order of their distance from 0",
            ([less(d.name[0, i - 1], d.name[0, i])] for i in others),
        )

    def _less(self, a: str, b: str) -> int:
        if self.d.listed.index(a) > self.d.listed.index(b):
            return -self.less(b, a)
        return self.formula.variable(f"{a} < {b}")

    def word(self, distances: list[str]) -> list[int]:
        return [self.less(a, b) for a, b in combinations(distances, 2)]


class Levels:
    """Each distance is on one of a few levels. With a step, level j is step^j, in a metric."""

    def __init__(self, formula: Formula, d: Distances, levels: int, step: Fraction | None) -> None:
        self.formula, self.d, self.less = formula, d, cache(self._less)
        self.above = {
            a: [formula.variable(f"{a} is above level {j}") for j in range(levels - 1)]
            for a in d.listed
        }
        formula.add(
            "a distance above a level is above the level below",
            ([-high, low] for a in d.listed for low, high in pairwise(self.above[a])),
        )
        if step is not None:
            self.triangles([step**j for j in range(levels)])
        least_word(formula, d, lambda distances: [x for a in distances for x in self.above[a]])

    def triangles(self, values: list[Fraction]) -> None:
        name, above = self.d.name, self.above
        corners = ((i, j, m) for i, j in name for m in self.d.agents if m not in (i, j))
        sides = sorted({(name[i, j], name[j, m], name[i, m]) for i, j, m in corners})
        for low, high in combinations_with_replacement(range(len(values)), 2):
            reach = values[low] + values[high]
            if reach < values[-1]:
                top = next(j for j in range(high, len(values)) if values[j + 1] > reach)
                self.formula.add(
                    f"sides up to levels {low} and {high} keep the third up to level {top}",
                    ([above[a][low], above[b][high], -above[c][top]] for a, b, c in sides),
                )

    def _less(self, a: str, b: str) -> int:
        """b is above the lowest level, one level above any that a is above, and a is not on top."""
        short, long = self.above[a], self.above[b]
        between = [[-short[j], long[j + 1]] for j in range(len(short) - 1)]
        return self.formula.implying(f"{a} < {b}", [[long[0]], *between, [-short[-1]]])


class Blocking:
    """If any group blocks, so does each part of it with `quota` members, who lose no more."""

    def __init__(self, formula: Formula, order: StrictOrder | Levels, quota: int) -> None:
        self.formula, self.less, self.name = formula, order.less, order.d.name
        self.groups = [*combinations(order.d.agents, quota)]
        self.below_longest, self.tempts = cache(self._below_longest), cache(self._tempts)

    def _below_longest(self, a: str, rivals: frozenset[str]) -> int:
        some = [self.less(a, b) for b in sorted(rivals - {a})]
        return self.formula.implying(f"{a} < max({', '.join(sorted(rivals))})", [some])

    def _tempts(self, group: Agents, cluster: Agents) -> int:
        """A member that gains is nearer to each of the group than to someone in its cluster."""
        clauses = []
        for i in sorted({*group} & {*cluster}):
            rivals = frozenset(self.name[i, j] for j in cluster if j != i)
            clauses += [[self.below_longest(self.name[i, j], rivals)] for j in group if j != i]
        return self.formula.implying(gain_of(group, [cluster]), clauses)

    def require(self, clusters: list[Agents], reason: str) -> None:
        """Some group gains. Nothing is asked of its members who are in none of these clusters."""
        options = []
        for group in self.groups:
            members = {*group}
            left = [cluster for cluster in clusters if not members.isdisjoint(cluster)]
            if not any(map(members.issuperset, left)):  # who keeps all its mates gains nothing
                each = [[self.tempts(group, cluster)] for cluster in left]
                options.append(self.formula.implying(gain_of(group, left), each))
        self.formula.add(reason, [options])


def gain_of(group: Agents, clusters: list[Agents]) -> str:
    return f"in {braces([group])}, all who come from the clusters [{braces(clusters)}] gain"


def braces(groups: Iterable[Agents]) -> str:
    return " ".join("{" + ",".join(map(str, group)) + "}" for group in groups)
