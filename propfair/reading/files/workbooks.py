"""The filled cells of one sheet of an xlsx workbook."""

import warnings
from contextlib import closing
from pathlib import Path
from typing import Any, TypeAlias

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from propfair.errors import InputError
from propfair.reading.cells import name_key

Cells: TypeAlias = dict[tuple[int, int], Any]  # by row and column, counting from 1


class _Worksheet(WorkSheetParser):
    """openpyxl's public readers pad a sheet to its last cell, and give a formula or its value."""

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        self.cells: Cells = {}
        self.formulas: Cells = {}
        with sheet._get_source() as source:
            super().__init__(source, sheet._shared_strings, True, book.epoch, book._date_formats)
            for _ in self.parse():
                pass

    def parse_cell(self, element: Any) -> None:
        cell = super().parse_cell(element)
        place = cell["row"], cell["column"]
        if cell["value"] is not None:
            self.cells[place] = cell["value"]
        is_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None  # even ""
        if element.find(FORMULA_TAG) is not None and not is_text:
            self.formulas[place] = cell["value"]

    @property
    def is_cover(self) -> bool:
        rows, columns = ({place[axis] for place in self.cells | self.formulas} for axis in (0, 1))
        return len(rows) < 2 or (len(columns) < 2 and len(rows) < 5)


def read_workbook(path: Path, wanted: str | None) -> tuple[Cells, tuple[str, ...]]:
    """The cells of the wanted sheet, or of the first visible one with a table, and notes."""
    with (
        warnings.catch_warnings(action="ignore"),  # about styles, which do not matter here
        closing(load_workbook(path, read_only=True, keep_links=False)) as book,
    ):
        sheets = [s for s in book.worksheets if not wanted or name_key(s.title) == name_key(wanted)]
        if not sheets:
            raise InputError(f"{path} has no sheet {wanted!r}, only {', '.join(book.sheetnames)}")
        read = {}
        for sheet in [s for s in sheets if s.sheet_state == "visible"] or sheets:
            read[sheet.title] = _Worksheet(sheet)
            if not read[sheet.title].is_cover:
                break
    title = max(read, key=lambda name: (not read[name].is_cover, bool(read[name].cells)))
    _refuse_uncomputed(read[title].formulas, path)
    notes = [f"Read the sheet {title!r} of {path.name}; --sheet picks another."] * (len(sheets) > 1)
    lines = {"rows": read[title].row_dimensions, "columns": read[title].column_dimensions}
    for kind, styles in lines.items():
        if hidden := [at for at, style in styles.items() if style.get("hidden") in ("1", "true")]:
            notes.append(f"The hidden {kind} of {path.name} are read too, such as {hidden[0]}.")
    return read[title].cells, (*notes,)


def _refuse_uncomputed(formulas: Cells, path: Path) -> None:
    """A program that writes formulas stores no value for them, or 0 for each."""
    placeholders = set(map(repr, formulas.values())) == {"0"}
    for (row, column), value in formulas.items():
        if value is None or placeholders:
            raise InputError(
                f"{path.name}, cell {get_column_letter(column)}{row}: the formula has no stored "
                "value: open the file in a spreadsheet program and save it, as CSV if this recurs"
            )
