"""The rules for PRF. A group owed ℓ seats has ℓ centers within its *radius*, and no sooner.

Let the radius be above `low` and at most `high`. A center *suits* the group if no member is within
`low` of it. A candidate or an agent does if it is nearer than `high` over alpha to all members. If
the group gains more than alpha, then all but ℓ − 1 of the centers suit it, and so do ℓ candidates
or, without candidates, all its members. A site suits unless one of its *rivals* is a member.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from functools import lru_cache, partial
from operator import ge, le
from typing import Any, ClassVar, NamedTuple, Self

from ..reading import INF, File, Number, Refused, require
from ..submission import Submission
from .conflicts import Conflicts, bits, members
from .sites import CANDIDATES, CENTERS, POOL, Family, SiteTable, opposing
from .steps import Case, Steps, natural


class Frame(NamedTuple):
    """What distances are held against, and the sets that were left when that was fixed."""

    seats: int
    low: Number
    high: Number
    among: tuple[int, ...]


class Relaxation(NamedTuple):
    families: dict[int, Family]  # by kind
    clique: Conflicts | None  # without candidates


class Window(Case):
    """The groups that are owed `seats`, have their radius in the frame, and gain more than alpha.

    `left` has a set of each kind: all the agents who may be members, and all the centers and the
    candidates that may suit.
    """

    def __init__(self, table: SiteTable, seats: int, relax: Callable[[Frame], Relaxation]) -> None:
        self.table, self.size, self.relax = table, table.size(seats), relax
        self.left = [(1 << len(supply)) - 1 for supply in table.supplies]
        self.frame, self.weight = Frame(seats, 0, INF, (*self.left,)), table.weighers[POOL]

    def split(self) -> Self:
        other = copy(self)
        other.left = self.left.copy()
        return other

    def radius(self, names: list[str]) -> list[Self]:
        """With a radius above the distance from an agent to a center, or with any other."""
        agent, center = names
        cut, above, (seats, low, high, _) = self.table.cut(agent, center), self.split(), self.frame
        above.frame = Frame(seats, max(low, cut), high, (*self.left,))
        self.frame = Frame(seats, low, min(high, cut), (*self.left,))
        return [above, self]

    def peel(self, _: list[str]) -> list[Self]:
        """Drop sites with too few agents who are no rivals, and agents with too few such sites."""
        left, before, families = self.left, None, self.relax(self.frame).families
        while left != before:
            before = left.copy()
            for kind, (need, rivals, opposed) in families.items():
                left[kind] = kept(left[kind], left[POOL], rivals, self.weight, self.size)
                left[POOL] = kept(left[POOL], left[kind], opposed, self.table.weighers[kind], need)
        return [self]

    def few(self, _: list[str]) -> list[Self]:
        require(self.weight(self.left[POOL]) < self.size, "enough agents are left")
        return []

    def choose(self, names: list[str]) -> list[Self]:
        """With a rival of this site, which rules out each site that has all its rivals, or none."""
        ((kind, site),), unsuited = map(self.table.site, names), self.split()
        rivals = self.relax(self.frame).families[kind].rivals
        own = rivals(site) & self.left[POOL]
        unsuited.left[kind] = bits(s for s in members(self.left[kind]) if own & ~rivals(s))
        self.left[POOL] &= ~own
        return [unsuited, self]

    def loads(self, words: list[str]) -> list[Self]:
        """Pairs of a site and a rival who is loaded on it alone, then a level. A group lacks the
        loads of the sites that suit it: the level for each one needed, less what all fall short.
        """
        *pairs, written = words
        kind, level = self.table.site(pairs[0])[0], natural(written)
        need, rivals, _ = self.relax(self.frame).families[kind]
        loads, free, supply = Counter[int](), self.left[POOL], self.table.supplies[kind]
        for name, agent in zip(pairs[::2], pairs[1::2], strict=True):
            (own, site), v = self.table.site(name), self.table.index[agent]
            if own == kind and (free & rivals(site)) >> v & 1:
                loads[site], free = loads[site] + self.table.weights[v], free ^ (1 << v)
        short = (level * min(supply[s], need) - loads[s] for s in members(self.left[kind]))
        lost = level * need - sum(x for x in short if x > 0)
        require(self.weight(self.left[POOL]) - lost < self.size, "the loads leave enough")
        return []

    def clique(self, _: list[str]) -> list[Conflicts]:
        """Forget the centers. Members suit each other, so the rules for max loss take over."""
        if (case := copy(self.relax(self.frame).clique)) is None:
            raise Refused("with candidates, members need not be near each other")
        case.open &= self.left[POOL]
        return [case]

    rules: ClassVar[dict[str, Any]] = {
        rule.__name__: rule for rule in (radius, peel, few, choose, loads, clique)
    }


def kept(
    these: int, others: int, against: Callable[[int], int], weight: Callable[[int], int], need: int
) -> int:
    """Those of `these` for whom the `others` who are not against them weigh what is needed."""
    return these & ~bits(x for x in members(these) if weight(others & ~against(x)) < need)


def relaxed(table: SiteTable, alpha: Number, frame: Frame) -> Relaxation:
    seats, low, high, among = frame
    touching = opposing(table.reach, le, low, among[POOL], among[CENTERS])
    centers, limit = Family(len(table.reach) - seats + 1, *touching), table.limit(high, alpha)
    if table.listed:
        too_far = opposing(table.rows, ge, limit, among[POOL], among[CANDIDATES])
        return Relaxation({CENTERS: centers, CANDIDATES: Family(seats, *too_far)}, None)
    clique = Conflicts(table, [limit] * len(table.weights), among[POOL], table.size(seats))
    agents = Family(clique.need, clique.graph.__getitem__, clique.graph.__getitem__)
    return Relaxation({CENTERS: centers, POOL: agents}, clique)


def first_cases(table: SiteTable, alpha: Number) -> Iterator[Window]:
    """One for each number of seats that a group can be owed. A radius of 0 gains nothing."""
    relax = lru_cache(2)(partial(relaxed, table, alpha))  # so that open cases take little memory
    for seats in range(1, table.given.quota.k + 1):
        if table.size(seats) > sum(table.weights):
            return
        yield Window(table, seats, relax)


def replay(given: Submission, file: File, alpha: Number) -> None:
    """Confirm that no entitled group gains more than alpha, which is 1 or more."""
    steps = Steps(given, file["proof"])
    table = SiteTable(given, steps, file.get("candidates") or [])
    # An open case takes only a few bits for each agent and candidate.
    steps.refute(first_cases(table, alpha), 100 + (len(table.weights) + len(table.supply)) // 32)
