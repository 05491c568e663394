"""Weights as users give them, attached to the rows that they belong to."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from propfair.errors import InputError, prefixed
from propfair.instances.arithmetic import Numbers, numeric_array
from propfair.instances.categories import is_gap
from propfair.instances.gate import admitted, is_frame, is_graph, is_pandas
from propfair.instances.instance import Instance
from propfair.reading.alignment import aligned
from propfair.reading.cells import parse_numbers
from propfair.reading.column_roles import find_column, names_a_column, names_weights, proportional
from propfair.reading.frames import reserving


@dataclass(frozen=True, eq=False)
class Weights:
    """What was given as `weights=`, until the ids of the agents are known."""

    given: Any = None  # None if every row is one agent
    X: Any = None  # as the user passed it, since a Series may follow its index
    column: Hashable = None  # of X, if the weights come from one
    attribute: str | None = None  # of the nodes, if they come from a graph

    @classmethod
    def of(cls, X: Any, given: Any, data: Any) -> "Weights":
        """`data` is X as the gate admitted it."""
        if given is None:
            return UNWEIGHTED
        if isinstance(given, str) and is_graph(X):
            return cls(_node_attribute(X, given), attribute=given)
        titles = list(data.columns) if is_frame(data) else []
        if titles and names_a_column(given, titles):
            with prefixed("cannot find the weights: "):
                column = data.iloc[:, find_column(titles, given)]
            return cls(column.to_numpy(), X, column.name)
        if isinstance(given, str):
            raise InputError(
                f"weights={given!r} names a column, but X is no DataFrame: pass the numbers"
            )
        name = None if is_frame(given) else getattr(given, "name", None)
        taken = name is not None and titles.count(name) == 1 and _is_taken(data[name], given)
        return cls(given, X, name if taken else None)

    def rest_of(self, data: Any) -> Any:
        """The data without the column that holds the weights."""
        if self.column is None:
            return data
        if data.shape[1] == 1:
            raise InputError(f"X has no column but {self.column}, which holds the weights")
        return data.drop(columns=[self.column])

    def in_order(self, ids: Sequence[Hashable]) -> Numbers | None:
        if self.given is None:
            return None

        def place(row: int) -> str:
            named = "" if isinstance(ids, range) else f", id {ids[row]}"
            column = "" if self.column is None else f", column {self.column}"
            return f"row {row} (counting from 0){named}{column}"

        return checked_weights(
            _numbers(aligned(self.given, ids, self.X, "weight")[0], place), place
        )

    def attached(self, instance: Instance) -> Instance:
        if self.given is None:
            return instance
        weighted = reserving(instance, self.column, self.attribute)
        weighted = weighted.with_weights(self.in_order(instance.ids))
        return replace(weighted, notes=(*instance.notes, *self.notes)) if self.notes else weighted

    @property
    def notes(self) -> tuple[str, ...]:
        return () if self.column is None else (f"The column {self.column} holds the weights.",)


UNWEIGHTED = Weights()


def checked_weights(weights: Numbers, place: Callable[[int], str]) -> Numbers:
    if weights.dtype.kind == "f":
        for row in np.flatnonzero(~np.isfinite(weights))[:1]:
            cause = "missing (NaN)" if np.isnan(weights[row]) else "infinite"
            raise InputError(f"{place(row)}: the weight is {cause}")
    for row in np.flatnonzero(weights < 0)[:1]:
        raise InputError(f"{place(row)}: the weight {weights[row]} is negative")
    return weights


def _numbers(cells: Any, place: Callable[[int], str]) -> Numbers:
    if cells.dtype.kind in "biuf":
        return cells
    values = cells.tolist()
    for row, cell in enumerate(values):
        if is_gap(cell):
            raise InputError(f"{place(row)}: the weight is missing")
    if any(isinstance(cell, str) for cell in values):
        return parse_numbers([[str(x).strip() for x in values]], lambda row, _: place(row))[:, 0]
    if (numbers := numeric_array(values, "the weights")).ndim != 1:
        raise InputError(f"weights must be flat, one per agent, but their shape is {numbers.shape}")
    return numbers


def _is_taken(column: Any, series: Any) -> bool:
    """Whether a series that has a column's name is that column, in any order and unit.

    The name alone does not tell, because `frame.x > 5` is still called x.
    """
    own, given = column.to_numpy(), np.asarray(series if is_pandas(series) else admitted(series))
    if names_weights(column.name) or {own.dtype.kind, given.dtype.kind} - set("biuf"):
        return True
    if len(own) != len(given) or not (np.isfinite(given).all() and given.min() >= 0 < given.max()):
        return True  # and the weights will be refused for what they are
    if proportional(np.sort(np.nan_to_num(own + 0.0)), np.sort(given + 0.0)):
        return True
    raise InputError(
        f"the weights have the name of the column {column.name}, but other values: drop that "
        "column from X, or pass weights.to_numpy() to keep it as a feature"
    )


def _node_attribute(graph: Any, name: str) -> list[Any]:
    values = [value for _, value in graph.nodes(data=name)]
    if all(value is None for value in values):
        raise InputError(
            f"no node has the attribute {name!r} for its weight. For the lengths of edges, use "
            "Instance.from_graph(graph, weight=…)"
        )
    return values
