"""Tables as CSV, TSV or xlsx files, in which no text becomes a formula."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from propfair.atomic import replacing
from propfair.errors import InputError
from propfair.report.escaping import json_ready, printable

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_LONG = 10**15  # from here, a spreadsheet loses digits of an integer
_SHEET_ROWS = 2**20 - 1  # below the header


def check_table_path(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx", ""):
        raise InputError(f"cannot write {path.name}: choose .csv, .tsv or .xlsx")


def write_table(path: str | os.PathLike[str], columns: Mapping[str, Sequence[Any]]) -> None:
    """Write these columns atomically, in the format of the suffix."""
    check_table_path(Path(path))
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx" and (rows := max(map(len, columns.values()), default=0)) > _SHEET_ROWS:
        raise InputError(
            f"cannot write {Path(path).name}: {rows:,} rows is past the limit of {_SHEET_ROWS:,} "
            "for a workbook: choose .csv or .tsv"
        )
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(scratch, columns)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                write_delimited(file, columns, "\t" if suffix == ".tsv" else ",")


def write_delimited(file: TextIO, columns: Mapping[str, Sequence[Any]], separator: str) -> None:
    """An apostrophe goes before text that a spreadsheet would run. Reading takes it off again."""
    shown = printable if file.isatty() else str

    def safe(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        return f"'{text}" if _FORMULA.match(text := shown(cell)) else text

    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(_rows(columns, safe))


def _rows(
    columns: Mapping[str, Sequence[Any]], safe: Callable[[Any], Any]
) -> Iterator[Iterable[Any]]:
    """The header, and then the rows. Any cell that may be more than a number is made `safe`."""

    def cells(column: Sequence[Any]) -> Iterable[Any]:
        if {*map(type, values := json_ready(column))} <= {float} or _are_short_integers(values):
            return values
        return (safe(str(cell) if isinstance(cell, list) else cell) for cell in values)

    yield map(safe, columns)
    yield from zip(*map(cells, columns.values()), strict=True)


def _are_short_integers(values: list[Any]) -> bool:
    return {*map(type, values)} == {int} and max(map(abs, values)) < _LONG


def _write_workbook(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("propfair")

    def cell_of(value: Any) -> Any:
        if not isinstance(value, str) and not (isinstance(value, int) and abs(value) >= _LONG):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda x: printable(x[0]), str(value))
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    for row in _rows(columns, cell_of):
        sheet.append([*row])
    book.save(path)
