"""Where a table of points starts and ends in a sheet, and whether it has a header."""

import re
from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers
from propfair.reading.cells import (
    MISSING_CATEGORY,
    are_years,
    as_categories,
    holds_numbers,
    is_missing,
    is_number,
    name_key,
)
from propfair.reading.column_roles import names_a_role, names_an_id
from propfair.reading.files.sheets import Sheet
from propfair.reading.frames import mixed_values

_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt|average|mean):?")
_ASK = "put a row of plain names on top, or for DATA give --header or --no-header"


def as_table(
    sheet: Sheet, header: bool | None = None, expected: Collection[str] = ()
) -> tuple[pd.DataFrame, Sheet]:
    """The table as text, indexed by row number, and the sheet without its title.

    `expected` are names that the user gave for columns. Without a header they are 1, 2, 3…
    """
    if not sheet.typed:
        sheet = sheet.below(int(header is False) if sheet.commented else _top(sheet))
    cells, header = sheet.cells, sheet.typed or header
    if header is None:
        header = _has_header(sheet, {name_key(name) for name in expected})
    if header and len(cells) == 1:
        raise InputError(f"{sheet.name} has a header but no rows of data")
    if header and sheet.lengths:
        _refuse_spare_names(sheet)
    names = [" ".join(name.split()) for name in cells[0]] if header else range(1, len(cells[0]) + 1)
    for column, name in enumerate(names):
        if name == "" and column > 0:
            row = int(np.argmax(cells[:, column] != ""))
            raise sheet.error(
                row,
                f"{cells[row, column][:40]!r} is in a column that the header does not name: "
                "look for a stray separator or an unquoted decimal comma",
            )
    if any(map(_ends_in_summary, cells.T)):
        raise sheet.error(-1, "this looks like a row of totals, not an agent: delete it")
    start = int(header)
    if header and _is_wordy(sheet, 1):
        column = _numeric_columns(sheet)[0]
        raise InputError(
            f"{sheet.place(1)}, column {names[column]}: {cells[1, column][:40]!r} "
            "is not a number: keep one row of names, with no title or units next to it"
        )
    if gaps := int((np.diff(sheet.rows[start:]) - 1).sum()):
        sheet = replace(sheet, notes=(*sheet.notes, f"Blank rows skipped in {sheet.name}: {gaps}."))
    frame = pd.DataFrame(cells[start:], sheet.rows[start:], list(names), dtype=object)
    return frame.astype({name: "category" for name in sheet.categories if name in names}), sheet


def table_values(sheet: Sheet, frame: pd.DataFrame) -> Numbers:
    """Some rows and columns of the table, as numbers."""
    rows, names = frame.index, frame.columns
    return sheet.numbers(
        frame.to_numpy().T, lambda i, j: f"{sheet.name}, row {rows[i]}, column {names[j]}"
    )


def cell_values(sheet: Sheet, frame: pd.DataFrame, text: bool) -> Numbers:
    """The same, but if the metric takes `text`, the columns that have it keep it."""

    def categories(column: Any) -> list[Hashable]:
        def place(row: int) -> str:
            return f"{sheet.name}, row {column.index[row]}, column {column.name}"

        return as_categories(column.tolist(), place, MISSING_CATEGORY)[0]

    numbers = partial(table_values, sheet)
    return mixed_values(frame, numbers, categories) if text else numbers(frame)


def _refuse_spare_names(sheet: Sheet) -> None:
    """A separator inside a name puts the later names above the wrong columns."""
    names, *lengths = np.array(sheet.lengths)[sheet.rows - 1].tolist()
    columns = min(lengths) if sheet.separator == " " else max(lengths)
    if names > columns and (sheet.separator == " " or not any(sheet.cells[1:, -1])):
        raise sheet.error(
            1 + lengths.index(columns),
            f"there are {names} names for {columns} columns: put quotation marks around a name "
            f"with {sheet.separator!r} in it, or add the missing cells",
        )


def _ends_in_summary(column: np.ndarray) -> bool:
    """Whether the last cell is a word for a summary, and not just a value that the column has."""
    return bool(_SUMMARY.fullmatch(name_key(column[-1]))) and column[-1] not in column[:-1]


def _numeric_columns(sheet: Sheet) -> list[int]:
    body = sheet.cells[len(sheet.cells) // 2 :][-40:]
    return [column for column, texts in enumerate(body.T) if holds_numbers(texts)]


def _is_wordy(sheet: Sheet, row: int) -> bool:
    """Whether a row has a word in every numeric column."""
    texts = sheet.cells[row, _numeric_columns(sheet)]
    return len(texts) > 0 and not any(holds_numbers([x]) or is_missing(x) for x in texts)


def _top(sheet: Sheet) -> int:
    """The position of the table's first row, header included. No row of data is skipped."""
    cells, numeric = sheet.cells, _numeric_columns(sheet)
    lone_line = len(cells) > 2 and sheet.rows[1] > sheet.rows[0] + 1 and not is_number(cells[0, 0])
    if lone_line and len(numeric) > 1 and _is_wordy(sheet, 1) and not _is_wordy(sheet, 2):
        return 1  # a title with separators in it
    filled = cells.astype(bool).sum(axis=1)
    width = int(np.median(filled[len(cells) // 2 :]))
    numeric_rows = (row for row, texts in enumerate(cells) if any(map(is_number, texts[numeric])))
    first = next((row for row in numeric_rows if not _is_caption(sheet, row, width)), 0)
    if first == 0:
        return 0
    above = first - 1
    set_apart = sheet.rows[first] > sheet.rows[above] + 1
    if _is_caption(sheet, above, width) and (filled[above] == 1 or set_apart):
        if width == 2 and not set_apart and " " not in "".join(cells[above]):
            raise sheet.error(
                above,
                "one name stands above two columns: name both, or give --decimal , if the "
                "numbers have decimal commas",
            )
        top = first
    else:
        top = above
    for row in range(top):
        # A full row right above the header may be the true header, and a row would be lost.
        if filled[row] >= filled[top] and sheet.rows[top] - sheet.rows[row] == top - row:
            return row
    return top


def _is_caption(sheet: Sheet, row: int, width: int) -> bool:
    """Whether a row is a title or a line such as `Exported, 2024`, and not part of the table."""
    filled = [text for text in sheet.cells[row] if text]
    if is_number(filled[0]) or len(filled) >= width or len(filled) > 2:
        return False
    if len(filled) == 1:
        return bool(sheet.cells[row, 0]) or width > 2
    later = sheet.cells[row + 1 : row + 12]  # else it is a row of data with gaps, or a header
    return bool(sheet.cells[row, 0]) and any(
        (texts != "").sum() >= width - 1 and not any(map(is_number, texts)) for texts in later
    )


def _has_header(sheet: Sheet, expected: set[str]) -> bool:
    cells, numeric = sheet.cells, _numeric_columns(sheet)
    first = cells[0]
    if sheet.commented:  # a word of prose could take a column out of the features
        prose = sheet.separator == " " or any(" " in text for text in first)
        sure = not prose or {"id", *expected} & set(map(name_key, first))
        if not sure and any(map(names_a_role, first)):
            raise sheet.error(0, f"{' '.join(first)!r} may be a comment or column names: {_ASK}")
        return True
    numbers = [text for text in first[numeric] if is_number(text)]
    words = [text for text in first[numeric] if not (is_number(text) or is_missing(text))]
    if not numeric:  # all is text, of which a name does not come again in its column
        repeats = (cells[1:] == first).any(axis=0) & (first != "")
        if repeats.any() and not repeats.all() and expected.isdisjoint(map(name_key, first)):
            raise sheet.error(0, f"{', '.join(first[:4])} may be column names or data: {_ASK}")
        return not repeats.all()
    if not numbers:
        return any(first[numeric]) and not all(map(is_missing, first))
    named = [text for text in first if text and not is_number(text)]
    if any(name_key(text) in expected or name_key(text) == "id" for text in named):
        return True
    counts = numbers == [str(count) for count in range(len(numbers))]  # pandas' own names
    if counts or are_years(numbers):
        body = cells[1:, [column for column in numeric if is_number(first[column])]]
        machine_written = (len(body) >= 5 or len(numbers) > 2) and all(
            re.search("[.,]", text) for text in body.flat
        )
        if words or first[0] == "" or names_an_id(first[0]):
            return True
        if machine_written and counts and len(numbers) > 1:
            return True
        if len(numbers) > 1 or machine_written:
            raise sheet.error(0, f"{', '.join(numbers[:4])} may be column names or data: {_ASK}")
    if words and not holds_numbers(words):
        raise sheet.error(0, f"this is a header, or data with the bad cell {words[0]!r}: {_ASK}")
    return False


def refuse_totals(points: Any, sheet: Sheet) -> None:
    """A last row that adds up the others needs no word in it to be a row of totals."""
    if points.dtype == object or len(points) < (10 if points.shape[1] == 1 else 5):
        return
    with np.errstate(over="ignore", invalid="ignore"):
        sums = points[:-1].sum(axis=0, dtype=np.float64)
        equal = np.allclose(sums, points[-1], rtol=1e-6, atol=0)
    if equal and (np.count_nonzero(points[:-1], axis=0) > 3).all() and sums.all():
        raise sheet.error(-1, "this is the sum of the rows above it, not an agent: delete it")
