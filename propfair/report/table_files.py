"""Tables as CSV, TSV or xlsx files, in which no text becomes a formula."""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from propfair.atomic import replacing
from propfair.errors import InputError
from propfair.report.escaping import json_ready, printable

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def check_table_path(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx", ""):
        raise InputError(f"cannot write {path.name}: choose .csv, .tsv or .xlsx")


def write_table(path: str | os.PathLike[str], columns: Mapping[str, Sequence[Any]]) -> None:
    """Write these columns atomically, in the format of the suffix."""
    check_table_path(Path(path))
    suffix = Path(path).suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            _write_workbook(scratch, _rows(columns))
        else:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                write_delimited(file, columns, "\t" if suffix == ".tsv" else ",")


def write_delimited(file: TextIO, columns: Mapping[str, Sequence[Any]], separator: str) -> None:
    """An apostrophe goes before text that a spreadsheet would run. Reading takes it off again."""
    rows = _rows(columns)
    if file.isatty():
        rows = (
            [printable(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )


def _rows(columns: Mapping[str, Sequence[Any]]) -> Iterable[list[Any]]:
    yield list(columns)
    for row in zip(*map(json_ready, columns.values()), strict=True):
        yield [str(cell) if isinstance(cell, list) else cell for cell in row]


def _write_workbook(path: Path, rows: Iterable[list[Any]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("propfair")

    def cell_of(value: Any) -> Any:
        if not isinstance(value, str) and not (isinstance(value, int) and abs(value) >= 10**15):
            return value  # longer integers would lose digits as numbers
        text = ILLEGAL_CHARACTERS_RE.sub(lambda x: printable(x[0]), str(value))
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([cell_of(value) for value in row])
    book.save(path)
