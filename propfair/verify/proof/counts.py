"""The rules for losses under which a member is below its limit only if a linear row holds.

A row is a whole number for each agent, and a bar: in a group that takes x_u of each agent u, the
sum of entry_u · x_u is at most the bar. Entries are rounded down, so no group is lost.
"""

import math
from collections.abc import Callable, Iterable
from copy import copy
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, Self

from ..reading import INF, Number, in_range, require
from .question import Question
from .steps import Case, natural

Row = tuple[list[int], int]
KEPT_ENTRIES = 5_000_000  # of the rows that were used last


class Counts(Case):
    """The groups that take from low[v] to high[v] of each agent v, and some of each of `members`.

    They have one of `anchors`, if there are any, and nobody's limit is above `cap`.
    """

    def __init__(self, question: Question, row_of: Callable[[int, Number], Row], one: int) -> None:
        """`row_of` takes an agent and a limit. `one` is the entry that stands for 1."""
        self.question, self.index, self.size, self.one = (
            question,
            question.index,
            question.size(),
            one,
        )
        self.row_of = lru_cache(KEPT_ENTRIES // len(question.limits))(row_of)
        self.high = {v: w for v, w in enumerate(question.weights) if question.limits[v] > 0}
        self.low: dict[int, int] = {}  # it has just the members
        self.anchors: list[int] = []
        self.cap, self.divisible = INF, question.given.agents.divisible

    def row(self, v: int) -> Row:
        return self.row_of(v, min(self.question.limits[v], self.cap))

    def split(self) -> Self:
        other = copy(self)
        other.low, other.high = self.low.copy(), self.high.copy()
        return other

    def at_least(self, v: int, count: int) -> None:
        self.low[v] = max(self.low.get(v, 0), count)

    def at_most(self, v: int, count: int) -> None:
        if count <= 0:
            self.high.pop(v, None)
        elif v in self.high:
            self.high[v] = min(self.high[v], count)

    def is_empty(self) -> bool:
        high = self.high
        if self.anchors and high.keys().isdisjoint(self.anchors):
            return True
        unmet = any(v not in high or high[v] < least for v, least in self.low.items())
        return unmet or sum(high.values()) < self.size

    def few(self, _: list[str]) -> list[Self]:
        require(self.is_empty(), "enough agents are left")
        return []

    def drop(self, names: list[str]) -> list[Self]:
        """An agent whose row fails even with the least entries that make up the quota."""
        for v in filter(self.high.__contains__, map(self.index.__getitem__, names)):
            (entries, bar), total, missing = self.row(v), 0, self.size
            for u in sorted(self.high, key=entries.__getitem__):
                if entries[u] >= 0 >= missing:
                    break
                taken = self.high[u] if entries[u] < 0 else min(self.high[u], missing)
                total, missing = total + taken * entries[u], missing - taken
            require(missing > 0 or total > bar, "an agent is dropped who could be a member")
            self.at_most(v, 0)
        return [self]

    def branch(self, words: list[str]) -> list[Self]:
        """With at least so many of an agent, or with fewer. For mass: with some, or with none."""
        name, written = words
        v, count, more = self.index[name], natural(written), self.split()
        require(count == 1 or (count > 1 and not self.divisible), "that count splits nothing")
        more.at_least(v, 0 if self.divisible else count)
        self.at_most(v, count - 1)
        return [more, self]

    def anchor(self, names: list[str]) -> list[Self]:
        """With one of these agents, or with none. If limits are shared, theirs hold for all."""
        inside, anchors = self.split(), [self.index[name] for name in names]
        require(anchors, "it names no agent")
        inside.anchors = anchors
        if self.question.shared:
            inside.cap = min(self.cap, max(self.question.limits[v] for v in anchors))
        if len(anchors) == 1:
            inside.at_least(anchors[0], 0 if self.divisible else 1)
        for v in anchors:
            self.at_most(v, 0)
        return [inside, self]

    def combined(self, words: list[str]) -> tuple[dict[int, int], int]:
        """The sum of multiples of the quota and of members' rows, as a cost for each agent. Also
        what the cheapest counts leave to spare: no group can cost more than that above them.
        """
        level, agents = natural(words[0]) * self.one, list(self.high)
        costs, spare = [-level] * len(agents), -level * self.size
        for name, word in zip(words[1::2], words[2::2], strict=True):
            require(self.index[name] in self.low, "a row is used whose agent may be no member")
            (entries, bar), times = self.row(self.index[name]), natural(word)
            costs = [cost + times * entries[u] for u, cost in zip(agents, costs, strict=True)]
            spare += times * bar
        by_agent = dict(zip(agents, costs, strict=True))
        spare -= sum(cost * self.high[u] for u, cost in by_agent.items() if cost < 0)
        return by_agent, spare - sum(max(by_agent[u], 0) * least for u, least in self.low.items())

    def refute(self, words: list[str]) -> list[Self]:
        require(self.is_empty() or self.combined(words)[1] < 0, "the multipliers leave room")
        return []

    def narrow(self, words: list[str]) -> list[Self]:
        """No count can be further from its cheaper end than there is to spare."""
        if self.is_empty():
            return [self]
        costs, spare = self.combined(words)
        if spare < 0:
            self.high = {}
            return [self]
        for v, cost in costs.items():
            least, most = self.low.get(v, 0), self.high[v]
            if abs(cost) * (most - least) > spare:
                steps = spare // abs(cost) + self.divisible  # mass may stop between two counts
                if cost > 0:
                    self.at_most(v, least + steps)
                elif steps < most:
                    self.at_least(v, most - steps)
        return [self]

    rules: ClassVar[dict[str, Any]] = {
        rule.__name__: rule for rule in (few, drop, branch, anchor, refute, narrow)
    }


def average_loss_cases(question: Question) -> Iterable[Case]:
    """The row is distance/limit − 1, and its sum is below 0. A whole sum is then −1 at most."""
    population, one = sum(question.weights), precision(question)

    def row_of(v: int, limit: Number) -> Row:
        if whole := is_whole(question, limit):
            # A mean of s whole numbers that is below p/q is below it by 1/(qs) at least.
            limit -= Fraction(2, limit.denominator * (2 * population + 1))
        return [entry - one for entry in quotients(question, v, limit, one)], -1 if whole else 0

    return [Counts(question, row_of, one)]


def sum_loss_cases(question: Question) -> Iterable[Case]:
    """The row is quota · distance/limit, and its bar is the quota."""
    size, one = question.size(), precision(question)

    def row_of(v: int, limit: Number) -> Row:
        if is_whole(question, limit):  # a whole sum below it is at most the number below it
            limit = math.ceil(limit) - 1 + Fraction(1, 2048)
        mean = limit if limit == INF else Fraction(limit) / (size * question.grain)
        return quotients(question, v, mean, one), size * one

    return [Counts(question, row_of, one)]


def is_whole(question: Question, limit: Number) -> bool:
    """Whether every sum of distances is a whole number, to be held against a finite limit."""
    return question.exact and not question.given.agents.divisible and limit < INF


def precision(question: Question) -> int:
    """What 1 becomes in a row. Any number is sound, and this one keeps exact ties apart."""
    tops = [x.numerator for x in question.limits if is_whole(question, x)]
    return 2**48 * max(tops, default=1) * (sum(question.weights) if tops else 1)


def quotients(question: Question, v: int, limit: Number, one: int) -> list[int]:
    """Each of v's distances over the limit, in units of 1/`one` and rounded down."""
    row = question.rows[v]
    if limit == INF:
        return [0] * len(row)
    if question.exact:
        top, bottom = limit.as_integer_ratio()
        return [d * bottom * one // top for d in row]
    scale = in_range(float(limit), is_zero=False)
    return [int(min(d / scale, 1e30) * one) for d in row]
