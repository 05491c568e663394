"""The user's own table behind an instance, before any scaling. Only reports read it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from propfair.instances.arithmetic import Agents
from propfair.instances.gate import is_frame


@dataclass(frozen=True, eq=False)
class UserTable:
    """It holds the cells by reference. `reading/user_columns.py` says what they mean."""

    cells: Any  # a DataFrame, a dense or sparse array, or a dict for each node of a graph
    names: Sequence[str] = ()  # of an array's columns, if they have any
    measured: Sequence[Hashable] = ()  # columns that are known to be features
    reserved: Sequence[Hashable] = ()  # columns that are known to hold ids, labels or weights
    rows: Agents | None = None  # the row of each agent; by default all in order
    decimal: str | None = None  # the mark in numbers that are text, if the user named it
    comma_likely: bool = False  # whether 1.234 may be a thousand and more
    transformed: bool = False  # whether these are a Pipeline's columns, for want of the user's
    read: dict[int, Any] = field(default_factory=dict)  # the columns that were read, by position

    @classmethod
    def of_frame(cls, frame: Any, **about: Any) -> "UserTable":
        """The shallow copy keeps its rows and columns if the user goes on to edit the frame."""
        return cls(frame.copy(deep=False), **about)

    def of_rows(self, rows: Agents) -> "UserTable":
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def reserving(self, *names: Hashable) -> "UserTable":
        return replace(self, reserved=[*self.reserved, *(x for x in names if x is not None)])

    def __getstate__(self) -> dict[str, Any]:
        """A sample that goes to another process takes only its own rows along."""
        cells, rows = self.cells, self.rows
        if rows is not None and not isinstance(cells, list):
            cells, rows = (cells.iloc if is_frame(cells) else cells)[rows], None
        return vars(self) | {"cells": cells, "rows": rows, "read": {}}
