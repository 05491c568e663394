"""What the engines for integer models share: exact answers from a solver of limited precision."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from operator import methodcaller
from typing import TypeAlias, TypeVar

from propfair.effort import UNLIMITED, Effort
from propfair.errors import ProofError
from propfair.models.digits import Digits
from propfair.models.linear import LinearModel, TooLarge
from propfair.models.question import UNKNOWN, Answer, Question, Run, Status

PAUSE = 0.02  # seconds between two yields
WIDEST_BOUND = 2**31

Item = TypeVar("Item")


@dataclass(frozen=True)
class Solution:
    status: Status  # NONE means infeasible
    values: list[int] | None = None  # one for each variable; they meet every row exactly


INFEASIBLE = Solution(Status.NONE)
UNSOLVED = Solution(Status.UNKNOWN)

# A solver at work. Like a `Run`, it yields the seconds it has spent and is stopped by closing it.
Solving: TypeAlias = Generator[float, None, Solution]
Solver: TypeAlias = Callable[[LinearModel, Effort], Solving]


def answer_with(solve: Solver, question: Question, effort: Effort) -> Run:
    """Solve the question's model until it is infeasible or gives a group that is accepted."""
    try:
        program = question.program(effort)
    except TooLarge:
        return UNKNOWN
    while True:
        solution = yield from solve(program.model, effort)
        if solution.values is None:
            return Answer(solution.status)
        group = program.group(solution.values)
        if (answer := question.settled(group)).status is not Status.NONE:
            return answer
        if program.cut_off is None:
            raise ProofError(
                f"an exact model allows the group {group.agents.tolist()}, which is no answer"
            )
        program.cut_off(solution.values)


def solve_exactly(solve: Solver, capacity: int, model: LinearModel, effort: Effort) -> Solving:
    """Show `solve` only rows that total about `capacity`, and add digits where they fall short."""
    if any(variable.low > variable.high for variable in model.variables):
        return INFEASIBLE
    if any(max(-variable.low, variable.high) > WIDEST_BOUND for variable in model.variables):
        return UNSOLVED
    rows: list[Digits] = []
    yield from paced(model.rows, lambda row: rows.append(Digits(row, model.variables, capacity)))
    while True:
        relaxed = LinearModel(list(model.variables))
        yield from paced(rows, methodcaller("add_to", relaxed))
        solution = yield from solve(relaxed, effort)
        if solution.values is None:
            return solution
        values = solution.values[: len(model.variables)]
        if not all(v.low <= x <= v.high for v, x in zip(model.variables, values, strict=True)):
            return UNSOLVED
        broken = [digits for digits in rows if not (digits.row.implied or digits.row.holds(values))]
        if not broken:
            return Solution(Status.FOUND, values)
        if not sum(digits.exclude(values) for digits in broken):
            return UNSOLVED  # the solver broke a row that it was given


def paced(items: Iterable[Item], work: Callable[[Item], object]) -> Iterator[float]:
    """Do the work on each item, with a pause every so often."""
    start = time.monotonic()
    for item in items:
        work(item)
        if (spent := time.monotonic() - start) > PAUSE:
            yield spent
            start = time.monotonic()
    yield time.monotonic() - start


def finished(run: Generator[float, None, Item], effort: Effort = UNLIMITED) -> Item:
    """Wait for the result of an engine or a solver, but not past the deadline of `effort`."""
    with closing(run):
        try:
            while True:
                effort.check()
                next(run)
        except StopIteration as end:
            return end.value
