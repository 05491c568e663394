"""Integer linear models that belong to no solver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from propfair.errors import InputError
from propfair.instances.group import Group

Whole = Sequence[int]  # positions of variables, their weights, or their values

MAX_TERMS = 4_000_000  # coefficients of one model; solving it then takes about a gigabyte


class TooLarge(InputError):
    """A model would have more than `MAX_TERMS` coefficients."""

    def __init__(self) -> None:
        super().__init__(f"the integer model is past the limit of {MAX_TERMS:,} coefficients")


@dataclass(frozen=True)
class Variable:
    name: str
    low: int
    high: int


@dataclass(frozen=True)
class Row:
    """Σ coefficient · variable ≤ limit. With `when`, only if that 0/1 variable is 1."""

    variables: Whole
    coefficients: Whole
    limit: int
    when: int | None = None
    implied: bool = False  # by the other rows: it only tightens the relaxation, and stays rounded
    guide: bool = False  # for one row at most: a solver may make it an objective with a cutoff

    def holds(self, values: Whole) -> bool:
        if self.when is not None and not values[self.when]:
            return True
        terms = zip(self.variables, self.coefficients, strict=True)
        return sum(int(weight) * values[variable] for variable, weight in terms) <= self.limit


@dataclass
class LinearModel:
    """A feasibility problem in whole numbers. Variables are known by their positions."""

    variables: list[Variable] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def variable(self, name: str, low: int = 0, high: int = 1) -> int:
        self.variables.append(Variable(name, int(low), int(high)))
        return len(self.variables) - 1

    def at_most(
        self, variables: Whole, limit: int, weights: Whole | None = None, when: int | None = None
    ) -> None:
        weights = [1] * len(variables) if weights is None else weights
        self.rows.append(Row(variables, weights, limit, when))

    def at_least(
        self, variables: Whole, limit: int, weights: Whole | None = None, when: int | None = None
    ) -> None:
        weights = [1] * len(variables) if weights is None else weights
        self.at_most(variables, -limit, [-weight for weight in weights], when)

    @property
    def terms(self) -> int:
        return sum(len(row.variables) for row in self.rows)

    def unconditional(self, row: Row) -> Row:
        """The same row without `when`, by the least big-M that the variables' bounds allow."""
        if row.when is None:
            return row
        most = sum(
            int(weight) * (self.variables[v].high if weight > 0 else self.variables[v].low)
            for v, weight in zip(row.variables, row.coefficients, strict=True)
        )
        big = max(0, most - int(row.limit))
        variables, weights = [*row.variables, row.when], [*row.coefficients, big]
        return Row(variables, weights, int(row.limit) + big, implied=row.implied)


@dataclass
class Program:
    """A question as a model, with the way back from the values of its variables to a group."""

    model: LinearModel
    group: Callable[[Whole], Group]
    # For a relaxed model: adds rows against a solution whose group the question has rejected.
    cut_off: Callable[[Whole], None] | None = None
    within_tie: bool = False  # whether the relaxation lets in only groups that tie with an answer
