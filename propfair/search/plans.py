"""Which task to hand to a free worker next, given what is known so far."""

import itertools
import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.search.center_milp import center_instances
from propfair.search.complete import Exhausted, Family, decide, shapes
from propfair.search.distance_annealing import Pause, attempt, resume
from propfair.search.draft import Draft
from propfair.search.finds import Find
from propfair.search.goal import Goal
from propfair.search.scorer import ENOUGH
from propfair.search.shrink import PRICE
from propfair.search.warm_start import unchanged, with_far_set_apart

Report = Find | Pause | Exhausted | None
Work = Callable[[Effort], Report]


@dataclass
class Knowledge:
    """What the tasks have reported. They are numbered in the order in which they went out."""

    enough: float  # a value above this ends the search
    best: Find | None = None
    exhausted: dict[Family, Exhausted] = field(default_factory=dict)
    reports: int = 0
    finished: set[int] = field(default_factory=set)
    paused: list[tuple[int, Pause]] = field(default_factory=list)
    winner: int | None = None  # the first task with a value that is enough

    def learn(self, number: int, report: Report) -> None:
        self.reports += 1
        if isinstance(report, Pause):
            self.paused.append((number, report))
            report = report.find
        else:
            self.finished.add(number)
        if isinstance(report, Exhausted):
            self.exhausted[report.family] = report
        elif report is not None and report.value > self.enough:
            if self.winner is None or number < self.winner:
                self.best, self.winner = report, number
        elif report is not None and report.value > self.value:
            self.best = report

    @property
    def is_settled(self) -> bool:
        """Waiting for the earlier tasks makes the winner the same for any number of workers."""
        return self.winner is not None and self.finished.issuperset(range(self.winner))

    @property
    def value(self) -> float:
        return self.best.value if self.best else 1.0

    def is_open(self, family: Family) -> bool:
        # A copy, since tasks are handed out on another thread than the one that learns.
        return not any(known.covers(family) for known in [*self.exhausted])


def perform(number: int, work: Work, deadline: float) -> tuple[int, Report]:
    """Runs on a worker, so the deadline is on the clock of `time.time`, which machines share."""
    return number, work(Effort.start(time_limit=max(0.0, deadline - time.time())))


def annealing_plan(
    goal: Goal, known: Knowledge, seed: int, start: Draft | None, is_pattern: bool
) -> Iterator[tuple[int, Work]]:
    """Attempts that have paused go on before any new one starts."""
    numbers = itertools.count()
    if start is not None:
        if not is_pattern:
            yield next(numbers), partial(unchanged, goal, start)
        start = with_far_set_apart(goal, start)
    for fresh in itertools.count():
        while known.paused:
            number, at = known.paused.pop(0)
            yield number, partial(resume, goal, at.score, at.draft, at.random, known.value)
        yield next(numbers), partial(attempt, goal, (seed, fresh), start, known.value)


def milp_reports(goal: Goal, seed: int, effort: Effort) -> Generator[tuple[int, Report]]:
    """Each model must beat the last find, so they run here in turn, on the solver's threads."""
    sites = goal.candidates or None
    finds = center_instances(
        n=goal.n, k=goal.k, quota=goal.rule, candidates=sites, seed=seed, effort=effort
    )
    for number, found in enumerate(finds):
        yield number, Find(float(found.value), found.certificate, found.certificate)


class CompletePlan:
    """Rounds over the families that could still hold a better find, with ever larger budgets."""

    def __init__(
        self, goal: Goal, known: Knowledge, levels: int | str | None, cycles: Sequence[int] | None
    ) -> None:
        self.goal, self.known, self.levels = goal, known, levels
        self.shapes = shapes(goal, cycles)
        if not self.shapes:
            raise InputError(f"the cycles {list(cycles or ())} need more agents than there are")

    def wanted(self, shape: Family) -> list[Family]:
        """The open families of this shape that hold only better instances, the easiest first."""
        value, exceeds = self.known.value, self.goal.exceeds
        target = 1.0 if exceeds == math.inf else exceeds
        # Rounded to the digits that a statement prints, so that the statement is what was proven.
        above = math.ceil(min(max(value, target), ENOUGH) * (1 + 2 * PRICE) * 1e5) / 1e5
        # This many levels fit between 1 and 2, where every choice is a metric. More levels need
        # clauses for the triangles, but can hold better instances.
        fitting = max(3, min(5, 1 + int(1 / math.log2(above))))
        # GreedyCapture is always in the 2-core, if it can serve the quota.
        most = ENOUGH if self.goal.is_below_hare(self.goal.n) else 2
        counts: Sequence[int] = []
        if isinstance(self.levels, int):
            counts = [self.levels] * (value <= target)
        elif self.levels is None and above < most:
            counts = [fitting] if value == target == 1 else range(fitting, fitting + 3)
        families = [
            replace(shape, levels=count, step=max(2 ** (1 / (count - 1)), above))
            for count in counts
        ]
        if self.levels in (None, "any") and value == 1:
            families.append(shape)
        return list(filter(self.known.is_open, families))

    @property
    def is_one_question(self) -> bool:
        return len(self.shapes) == 1 and self.levels is not None

    @property
    def is_done(self) -> bool:
        return not any(map(self.wanted, self.shapes))

    def tasks(self, seed: int) -> Iterator[Work]:
        budget = math.inf if self.is_one_question else 4_000
        for number in itertools.count():
            if self.is_done:
                return
            for shape in self.shapes:
                asked: set[int | None] = set()  # what is wanted changes while tasks are out
                while fresh := [f for f in self.wanted(shape) if f.levels not in asked]:
                    asked.add(fresh[0].levels)
                    task = self.goal, fresh[0], (seed, number), budget
                    yield partial(decide, *task, self.known.value)
            budget *= 4
