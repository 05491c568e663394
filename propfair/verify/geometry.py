"""The distances between a file's rows, and the arithmetic that they allow."""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import Any

from .reading import INF, MAX_ROWS, File, Number, Refuted, in_range, number, numbers, require

TOLERANCE = 1e-8  # relative, wherever floats are used
METRICS: dict[Any, Callable[[list[Number]], Number]] = {  # from the gaps in each coordinate
    "cityblock": sum,
    "chebyshev": max,
    "euclidean": lambda gaps: sum(gap * gap for gap in gaps),  # see `Geometry.squared`
    "sqeuclidean": lambda gaps: sum(gap * gap for gap in gaps),
}


class Geometry:
    """Each row holds coordinates, or distances to all rows, or None if the file leaves it out.

    `sites` are further rows, at which no agent is. `squares` says that the claim depends only on
    single distances or their quotients. Then exact Euclidean distances are kept `squared`, and so
    is every ratio. Otherwise they need `floats`, as does a file that holds any.

    If the distances are `directed`, row a says how much an agent at a minds each row.
    """

    def __init__(self, file: File, squares: bool, sites: Sequence[list[Any]]) -> None:
        require(len({"distances", "points", "table"} & {*file}) == 1, "give distances or points")
        self.points, self.sites = "points" in file, [numbers(site) for site in sites]
        self.table = loss_table(file) if "table" in file else {}
        self.directed = file.get("directed", False)
        require(type(self.directed) is bool, f"directed is true or false, not {self.directed!r}")
        require("distances" in file or not self.directed, "only distances can be directed")
        given = file.get("points", file.get("distances")) or [None] * len(file["counts"])
        require(len(given) <= MAX_ROWS, f"nothing is checked: there are over {MAX_ROWS:,} rows")
        self.rows: list[Any] = [None if row is None else numbers(row) for row in given]

        filled = [row for row in self.rows + self.sites if row is not None]
        width = len(self.rows[0] if self.points else self.rows)
        require(all(len(row) == width for row in filled), "rows or sites are ragged")
        self.metric = metric_of(file, width) if self.points else None
        entries = chain(*filled, *self.table.values())
        given_floats = any(type(x) is float and x < INF for x in entries)  # "inf" is exact
        self.squared = self.metric == "euclidean" and squares and not given_floats
        self.floats = given_floats or (self.metric == "euclidean" and not squares)
        every = chain(*filled, *self.table.values()) if self.floats else ()
        exact = [x for x in every if type(x) is not float]
        for x in [] if self.points else exact:
            in_range(float(abs(x)), is_zero=not x)
        self.mixed = given_floats and any(float(x) != x for x in exact)

    def between(self, p: Sequence[Number], q: Sequence[Number]) -> Number:
        if self.mixed:  # a float would round the other coordinate before the two are subtracted
            p, q = [*map(Fraction, p)], [*map(Fraction, q)]
        if self.metric == "euclidean" and self.floats:
            size = math.hypot(*map(operator.sub, p, q))
        else:
            size = METRICS[self.metric]([abs(x - y) for x, y in zip(p, q, strict=True)])
        return in_range(float(size), is_zero=not size and p == q) if self.floats else size

    def distance(self, a: int, b: int) -> Number:
        return self.between(self.rows[a], self.rows[b]) if self.points else self.rows[a][b]

    def distance_from(self, a: int) -> Callable[[int], Number]:
        return partial(self.distance, a) if self.points else self.rows[a].__getitem__

    def is_complete(self) -> bool:
        """Whether the file leaves out no row, or no group of a table."""
        return None not in self.rows or len(self.table) == 2 ** len(self.rows) - 1

    def signature(self, a: int, agents: list[int], places: list[int]) -> Hashable:
        """The same for two rows only if they are alike to `sites`, to the rows that are `places`,
        and to and from the rows of `agents`.
        """
        rows = self.rows
        if self.points or rows[a] is None:
            return rows[a] or a
        minded = [rows[b][a] for b in agents if rows[b]] if self.directed else []
        return *(rows[a][b] for b in agents + places), *minded, *(x[a] for x in self.sites)

    def check_distances(self) -> None:
        """Nothing is negative, and a matrix has a zero diagonal, and is symmetric or directed."""
        require(all(min(row) >= 0 for row in self.table.values()), "a loss is negative", Refuted)
        if self.points:
            return
        known = {a: row for a, row in enumerate(self.rows) if row is not None}
        for a, row in known.items():
            require(row[a] == 0 == min(row), f"row {a} is no row of distances", Refuted)
            same = self.directed or all(row[b] == known[b][a] for b in known)
            require(same, f"row {a} differs from column {a}", Refuted)
        require(all(min(site) >= 0 for site in self.sites), "a distance is negative", Refuted)


def metric_of(file: File, width: int) -> str:
    metric = file.get("metric", "euclidean")
    require(metric in METRICS, f"unknown metric {metric!r}")
    return "cityblock" if (metric, width) == ("euclidean", 1) else metric  # a line needs no roots


def loss_table(file: File) -> dict[str, list[Number]]:
    """In place of distances: for a group such as "0,2,3", its members' losses."""
    table = {group: [*map(number, row)] for group, row in file["table"].items()}
    require(table and {*file["counts"]} == {1}, "a table takes losses, and one agent to a row")
    filled = all(len(row) == group.count(",") + 1 for group, row in table.items())
    require(filled, "the table must give one loss for each member of a group")
    return table
