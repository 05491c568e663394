"""The columns of the user's own table, as numbers, dates or categories."""

import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.gate import is_frame, is_sparse
from propfair.instances.instance import Instance
from propfair.instances.user_table import UserTable
from propfair.reading.cells import category_key, is_missing, name_key, parse_numbers, plain_floats
from propfair.reading.column_roles import describes_agents, find_column, listed

_JUDGED_ROWS = 2000  # from which the role of a column is told
_TIME = re.compile(r"(?<=\d\d:\d\d)(:\d\d)?(\.\d+)? ?(Z|UTC|[-+]\d\d:?\d\d)$")
_LOCAL_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d{4}")
_WORDED_DATES = {
    r"\d\d? [A-Za-z]{3} \d{4}": "%d %b %Y",
    r"\d\d?-[A-Za-z]{3}-\d{4}": "%d-%b-%Y",
    r"[A-Za-z]{3} \d\d?, \d{4}": "%b %d, %Y",
}


@dataclass(frozen=True, eq=False)
class Column:
    """`values` has an entry for each agent.

    Numbers are as given, and dates are seconds since 1970; a missing one is NaN. Categories are
    positions in `categories`, where None stands for a missing one.
    """

    name: str
    kind: Literal["number", "date", "category"]
    values: Numbers
    categories: Sequence[str | None] = ()

    def at(self, rows: Agents) -> "Column":
        return replace(self, values=self.values[rows])


class UserColumns:
    """The columns that the agents came with. Each is read when it is first asked for."""

    def __init__(self, instance: Instance) -> None:
        self.table = instance.own_table or UserTable(np.empty((instance.n, 0)))
        self.cells = self.table.cells
        if isinstance(self.cells, list):
            import pandas as pd

            self.cells = pd.DataFrame(self.cells)

    @cached_property
    def titles(self) -> Sequence[Hashable]:
        return list(self.cells.columns) if is_frame(self.cells) else self.table.names

    @property
    def width(self) -> int:
        return int(self.cells.shape[1])

    def name(self, place: int) -> str:
        title = self.titles[place] if self.titles else place
        text = " ".join(map(str, title)).strip() if isinstance(title, tuple) else str(title)
        return f"column {text or place}" if text.isdecimal() or not text else text

    def named(self, name: Hashable) -> Column:
        """Any column, also one of ids, labels or weights. An array's go by their positions."""
        if not self.width:
            raise InputError(f"there is no column {name!r}: the data have only distances or losses")
        place = find_column(self.titles or range(self.width), name)
        if (column := self.column(place)) is None:
            raise InputError(f"the column {name!r} holds neither numbers, dates nor categories")
        return column

    def column(self, place: int) -> Column | None:
        """None if its cells are no single values, or are too large for floats."""
        table = self.table
        if place not in table.read:
            try:
                table.read[place] = self._read(place)
            except (TypeError, OverflowError):
                table.read[place] = None
        column: Column | None = table.read[place]
        return column if column is None or table.rows is None else column.at(table.rows)

    def sampled(self, places: Iterable[int], rows: Agents) -> dict[int, Column]:
        """Those of these columns that can be read, in just these rows."""
        if not is_sparse(self.cells):
            return {x: column.at(rows) for x in places if (column := self.column(x))}
        block = self.block(rows)  # a whole column takes a pass over all cells
        return {place: _of_sparse(self.name(place), block, place) for place in places}

    def block(self, rows: Agents) -> Any:
        """Some rows of an array."""
        return self.cells[rows if self.table.rows is None else self.table.rows[rows]]

    def describes(self, place: int) -> bool:
        """Whether a column says what agents are like, and not who they are or where they belong."""
        title = self.titles[place] if self.titles else place
        if name_key(title) in self._reserved:
            return False
        if not is_frame(self.cells) or title in self._measured:
            return True
        cells, count = self.cells.iloc[:, place], len(self.cells)
        judged = np.random.default_rng(0).choice(count, min(count, _JUDGED_ROWS), replace=False)
        if not describes_agents(title, cells.iloc[judged]):
            return False
        return count <= _JUDGED_ROWS or not _numbers_rows(self.column(place), count)

    @cached_property
    def _reserved(self) -> set[str]:
        return {*map(name_key, self.table.reserved)}

    @cached_property
    def _measured(self) -> set[Hashable]:
        return {*self.table.measured}

    def _read(self, place: int) -> Column:
        name = self.name(place)
        if is_frame(self.cells):
            return _of_series(name, self.cells.iloc[:, place], self.table)
        if is_sparse(self.cells):
            return _of_sparse(name, self.cells, place)
        cells = self.cells[:, place]
        if cells.dtype.kind in "iuf":
            return Column(name, "number", cells)
        if cells.dtype == object and type(cells[0]).__name__ in ("int", "Fraction"):
            with suppress(ValueError):
                return Column(name, "number", cells.astype(np.float64))
        import pandas as pd

        return _of_series(name, pd.Series(cells), self.table)


def _of_sparse(name: str, cells: Any, place: int) -> Column:
    return Column(name, "number", cells[:, place : place + 1].toarray()[:, 0].astype(float))


def _numbers_rows(column: Column | None, count: int) -> bool:
    if column is None or column.kind != "number" or np.ptp(column.values) != count - 1:
        return False
    return bool((np.diff(np.sort(column.values)) == 1).all())


def _of_series(name: str, cells: Any, table: UserTable) -> Column:
    import pandas as pd

    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    kind = cells.dtype.kind
    if kind in "iuf":
        plain = isinstance(cells.dtype, np.dtype)
        return Column(name, "number", cells.to_numpy() if plain else _floats(cells))
    if kind == "m":
        return Column(f"{name} (days)", "number", _floats(cells.dt.total_seconds()) / 86400)
    if kind == "M" and "date" not in cells.dtype.name.replace("datetime", ""):
        return Column(name, "date", _seconds(cells.dt.tz_localize(None)))
    codes, distinct = cells.factorize()
    texts = [*map(str.strip, map(str, listed(distinct))), ""]  # the last is for the code -1
    typed = kind == "b" or cells.dtype.name == "category"
    if not typed and (quantities := _quantities(texts, table)) is not None:
        return Column(name, quantities[0], quantities[1][codes])
    spellings: dict[str | None, tuple[int, str | None]] = {}
    places = []
    for text in texts:
        key = None if is_missing(text) and text.lower() != "none" else category_key(text)
        places.append(spellings.setdefault(key, (len(spellings), None if key is None else text))[0])
    return Column(name, "category", np.array(places)[codes], [x for _, x in spellings.values()])


def _floats(cells: Any) -> Floats:
    return cells.to_numpy(np.float64, na_value=np.nan)


def _seconds(dates: Any) -> Floats:
    return (dates.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _quantities(texts: list[str], table: UserTable) -> tuple[Any, Floats] | None:
    """The numbers or the dates, if all that is not missing can be read as such in one way."""
    first = [text for text in texts[:_JUDGED_ROWS] if not is_missing(text)]
    if not first or not all(any(map(str.isdecimal, text)) for text in first):
        return None
    if any(text[0] == "0" and text.isdecimal() and len(text) > 2 for text in first):
        return None  # codes, such as 00501
    known = np.array([text[-1:].isdecimal() or not is_missing(text) for text in texts])
    cells, values = np.array(texts, dtype=object)[known], np.full(len(texts), np.nan)
    if plain_floats(first) is None and (dates := _dates(cells)) is not None:
        values[known] = dates
        return "date", values
    with suppress(InputError):
        marks = table.decimal, table.comma_likely
        values[known] = parse_numbers([cells], lambda *_: "", *marks)[:, 0]
        return "number", values
    return None


def _dates(texts: Any) -> Floats | None:
    """In local time. Dates in which the day cannot be told from the month are none."""
    import pandas as pd

    forms = ["ISO8601"] * bool(re.match(r"\d{4}[-/.]\d\d?[-/.]\d", texts[0]))
    forms += [form for pattern, form in _WORDED_DATES.items() if re.fullmatch(pattern, texts[0])]
    if local := _LOCAL_DATE.match(texts[0]):
        time = ("", " %H:%M", " %H:%M:%S")[min(texts[0].count(":"), 2)]
        orders = [("%d", "%m", "%Y"), ("%m", "%d", "%Y")][: 1 if local[1] == "." else 2]
        forms = [local[1].join(order) + time for order in orders]
    if forms and _TIME.search(texts[0]):
        texts = [_TIME.sub(r"\1", text) for text in texts]
    readings = []
    for form in forms:
        with suppress(ValueError):
            readings.append(_seconds(pd.to_datetime(texts, format=form).tz_localize(None)))
    return readings[0] if len(readings) == 1 else None
