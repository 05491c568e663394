"""The cells of a table in any file as text, with the row numbers that a spreadsheet shows."""

import gzip
import io
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers
from propfair.reading.alignment import has_ids
from propfair.reading.cells import (
    VECTOR,
    Columns,
    Place,
    Texts,
    as_labels,
    is_missing,
    is_number,
    is_vector,
    parse_numbers,
    plain_floats,
)
from propfair.reading.files.delimited import split_text
from propfair.reading.weights import checked_weights

MAX_CELLS = 26_000_000  # a 5,000 × 5,000 matrix with names; larger ones go in .npy files
MAX_ROWS = 5_100_000  # the most points, with room for titles and blank rows
MAX_BYTES = 700_000_000  # once unpacked
_FORMATS = {".xlsx": "xlsx", ".xlsm": "xlsx", ".parquet": "Parquet", ".pq": "Parquet"}
_FORMATS |= {".arff": "ARFF"}
_UNREAD = {".phy": "PHYLIP", ".phylip": "PHYLIP", ".mtx": "Matrix Market", ".mat": "MATLAB"}
_UNREAD |= dict.fromkeys((".tsp", ".atsp", ".vrp"), "TSPLIB")
_UNREAD |= {x: x for x in (".xls", ".ods", ".numbers", ".npz", ".zip", ".bz2", ".xz", ".feather")}
_PROTECTED = re.compile(r"^'(?='*[=+\-@])")  # the apostrophe that keeps text from being a formula


@dataclass(frozen=True)
class Sheet:
    """No row or column is blank, and no cell has spaces around it."""

    name: str
    cells: NDArray[Any]
    rows: NDArray[np.intp]  # counting from 1
    separator: str = ""
    notes: tuple[str, ...] = ()
    lengths: Sequence[int] = ()  # how many cells each row of a text file has, blank ones included
    typed: bool = False  # the format itself says that the first row is the header
    categories: tuple[str, ...] = ()  # and that these columns are no quantities
    commented: bool = False  # the first row stood behind a #
    decimal: str | None = None  # the mark, if the user named it

    def below(self, row: int) -> "Sheet":
        """The sheet from this position down, with a note on what was above it."""
        if row == 0:
            return self
        cells, first = self.cells[row:], next(text for text in self.cells[0] if text)
        note = f"Skipped the text above row {self.rows[row]} of {self.name}: {first[:40]!r}."
        cells = cells[:, (cells != "").any(axis=0)]
        return replace(self, cells=cells, rows=self.rows[row:], notes=(*self.notes, note))

    def numbers(self, columns: Columns, place: Place) -> Numbers:
        return parse_numbers(columns, place, self.decimal, comma_likely=self.separator == ";")

    def labels(self, column: int, start: int) -> tuple[list[Hashable], tuple[str, ...]]:
        """The labels in a column from this position down, and notes."""
        return as_labels(self.cells[start:, column], lambda row: self.place(start + row))

    def weights(self, texts: Texts, place: Callable[[int], str]) -> Numbers:
        """A column of weights. The other cells may show that 1.234 could be a thousand and more."""
        doubtful = texts if plain_floats(texts) is None else ()
        for row in (row for row, text in enumerate(doubtful) if is_missing(text)):
            raise InputError(
                f"{place(row)}: the weight is missing" + f" ({texts[row]!r})" * bool(texts[row])
            )
        commas = any("," in text and is_number(text) for text in self.cells[:50].flat)
        likely = commas or self.separator == ";"
        numbers = parse_numbers([texts], lambda row, _: place(row), self.decimal, likely)
        return checked_weights(numbers[:, 0], place)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.rows[row]}"

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.place(row)}: {cause}")


def read_sheet(
    path: Path, *, sheet: str | None = None, decimal: str | None = None, encoding: str | None = None
) -> Sheet:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNREAD:
        raise InputError(
            f"{path.name}: cannot read {_UNREAD[suffix]} files: save the table as CSV or xlsx"
        )
    kind = _FORMATS.get(suffix, "text")
    try:
        if kind == "xlsx":
            whole = _workbook(path, sheet, decimal)
        elif kind == "Parquet":
            whole = _parquet(path, decimal)
        else:
            read = _arff if kind == "ARFF" else _delimited
            whole = read(_text(path, encoding or "utf-8-sig"), path, decimal)
    except (InputError, PermissionError, FileNotFoundError, MemoryError):
        raise
    except Exception as error:  # a damaged file raises whatever its parser does
        cause = str(error).partition("\n")[0] or "it ends early"
        raise InputError(f"{path.name} is not a readable {kind} file: {cause}") from None
    filled = whole.cells.astype(bool)
    rows = filled.any(axis=1)
    if not rows.any():
        raise InputError(f"{path.name} is empty")
    cells = whole.cells[np.ix_(rows, filled.any(axis=0))]
    return replace(whole, cells=cells, rows=whole.rows[rows], decimal=decimal)


def _check_size(path: Path, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS or size > MAX_BYTES:
        raise InputError(
            f"{path.name} is past the limit of {MAX_CELLS:,} cells, {MAX_ROWS:,} rows or "
            f"{MAX_BYTES // 10**6} MB unpacked: use a sample, or save it as .npy"
        )


def _text(path: Path, encoding: str) -> str:
    _check_size(path, size=path.stat().st_size)
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    pieces, size, rows = [], 0, 0
    try:
        with opener(path, "rt", encoding=encoding) as file:
            while piece := file.read(1 << 24):
                pieces.append(piece)
                size, rows = size + len(piece), rows + piece.count("\n")
                _check_size(path, rows, size=size)
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding.removesuffix('-sig').upper()} text: save it as "
            "CSV UTF-8, or give its --encoding, such as cp1252 or utf-16"
        ) from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    return "".join(pieces)


def _delimited(text: str, path: Path, decimal: str | None) -> Sheet:
    _check_size(path, 1, max(map(text.count, "\t;|,")) // 2)  # before the cells take up memory
    texts, lengths, separator, comments = split_text(
        text, path.name, decimal, partial(_check_size, path, 1)
    )
    width = max(lengths)
    _check_size(path, len(lengths), width)
    if "'" in text:
        texts = [_PROTECTED.sub("", cell) if cell[:1] == "'" else cell for cell in texts]
    cells = np.full((len(lengths), width), "", dtype=object)
    cells[np.arange(width) < np.array(lengths)[:, None]] = np.fromiter(texts, object, len(texts))
    skipped = sum(not row for row in lengths[:comments])
    notes = (f"Comment lines skipped in {path.name}: {skipped}.",) if skipped else ()
    numbers = np.arange(len(lengths)) + 1
    return Sheet(path.name, cells, numbers, separator, notes, lengths, commented=skipped < comments)


def _written(value: Any, decimal: str | None) -> str:
    """A stored value as a text file with this decimal mark would have it."""
    if is_vector(value):
        return VECTOR
    if isinstance(value, float | Decimal):
        return str(value).replace(".", decimal or ".")
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _all_written(values: list[Any], decimal: str | None) -> Iterable[str]:
    if {*map(type, values)} <= ({int, str} if decimal == "," else {int, str, float}):
        return map(str.strip, map(str, values))
    return (_written(value, decimal) for value in values)


def _workbook(path: Path, wanted: str | None, decimal: str | None) -> Sheet:
    from propfair.reading.files.workbooks import read_workbook

    with ZipFile(path) as archive:
        _check_size(path, size=sum(part.file_size for part in archive.infolist()))
    values, notes = read_workbook(path, wanted)
    places = np.array(list(values), dtype=np.intp).reshape(-1, 2).T
    (rows, down), (columns, across) = (np.unique(axis, return_inverse=True) for axis in places)
    _check_size(path, len(rows), len(columns))
    cells = np.full((len(rows), len(columns)), "", dtype=object)
    cells[down, across] = np.array([_written(x, decimal) for x in values.values()], dtype=object)
    return Sheet(path.name, cells, rows, notes=notes)


def _parquet(path: Path, decimal: str | None) -> Sheet:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas(integer_object_nulls=True)
    categories = list(frame.select_dtypes("category").columns)
    if any(frame.index.names) or has_ids(frame.index):  # an index is no feature
        levels = [name or "index" for name in frame.index.names]
        levels = [f"{name} (index)" if name in frame.columns else name for name in levels]
        frame = frame.reset_index(allow_duplicates=True, names=levels)
        categories += levels
    columns = (frame.iloc[:, [at]].to_numpy(object, na_value="NaN") for at in range(frame.shape[1]))
    values = (column[:, 0].tolist() for column in columns)
    return _typed(path, list(frame.columns), values, categories, decimal)


def _arff(text: str, path: Path, decimal: str | None) -> Sheet:
    from scipy.io.arff import loadarff

    _check_size(path, 1, text.count(","))
    records, about = loadarff(io.StringIO(text))
    categories = [name for name in about if about[name][0] == "nominal"]
    return _typed(path, about.names(), (records[x].tolist() for x in about), categories, decimal)


def _typed(
    path: Path, names: list[Any], columns: Iterable[Any], categories: list[Any], decimal: str | None
) -> Sheet:
    """The header is row 0, so that records count from 1."""
    texts = [
        np.array([_written(name, decimal), *_all_written(values, decimal)], dtype=object)
        for name, values in zip(names, columns, strict=True)
    ]
    cells = np.array(texts, dtype=object, ndmin=2).T
    named = tuple(" ".join(str(name).split()) for name in categories)
    return Sheet(path.name, cells, np.arange(len(cells)), typed=True, categories=named)
