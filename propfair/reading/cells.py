"""What the text in a cell means: a number, a missing value or a name."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import filterfalse
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats, Numbers

Texts: TypeAlias = Sequence[str] | NDArray[Any]
Columns: TypeAlias = Sequence[Texts] | NDArray[Any]
Place: TypeAlias = Callable[[int, int], str]  # names the cell at a row and column, in an error

VECTOR = "[vector]"  # stands for one among the texts of a file
MISSING_CATEGORY = "the value is missing: drop the row, or write a category such as unknown"
_MISSING = re.compile(r"|[-–—?.]+|n/?a|<na>|nan|null|none|missing|[-+]?inf(inity)?|#\S+[!?a]", re.I)
_SPACES = "' ’"  # which, like the other decimal mark, may stand between thousands


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECORATED = re.compile(r"[-+(<>~$€£¥₹ ]*\d[\d.,' ]*[^\d]{0,6}[23]?")  # 12 kg, $5, (3.5), 7%
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d*)")
_SHORT_WHOLE = re.compile(r"0|[1-9][0-9]{0,17}")
_SAVED_AS_FLOAT = re.compile(r"-?\d{1,30}[.,](0{1,30}|\d{1,30}[eE]\+\d\d)", re.ASCII)
_MANY = 20_000  # cells; from here Arrow's parser, which rounds as Python's does, is worth loading
_TRUTH = {"true": "1", "false": "0"}


def name_key(name: object) -> str:
    """Names that differ only in letter case, spacing or the encoding of accents share a key."""
    if (text := str(name)).isascii() and text.isalnum():
        return text.lower()
    return _without_zero_decimals(" ".join(_plain(text).casefold().split()))


def _without_zero_decimals(text: str) -> str:
    """A whole number that was saved as a float, such as 12.0 or 1.2e+01, as its digits."""
    if text[-1:].isdigit() and _SAVED_AS_FLOAT.fullmatch(text):
        value = Fraction(text.replace(",", "."))
        return text if value % 1 else str(value)
    return text


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def is_vector(cell: object) -> bool:
    if isinstance(cell, list | np.ndarray):
        return any(isinstance(x, Real) for x in cell)
    return cell is VECTOR


def is_number(text: str) -> bool:
    text = _plain(text)
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def holds_numbers(texts: Texts) -> bool:
    """Whether a column is meant to be numeric, so that any other cell in it is a mistake."""
    if plain_floats(texts) is not None:
        return True
    filled = [*filterfalse(_MISSING.fullmatch, texts)]
    sample = filled[:: len(filled) // 200 + 1]
    numeric = sum(
        is_number(text) or text.lower() in _TRUTH or bool(_DECORATED.fullmatch(_plain(text)))
        for text in sample
        if not re.fullmatch(r"\d+\.\d\d?\.\d+|\d+[-/:]\d+", text)  # dates and times
    )
    return numeric > 0 and 2 * numeric >= len(sample)


def as_names(texts: Texts) -> list[Hashable]:
    """Ids or labels: integers if all of them are written as such, so that 007 stays text."""
    if all(map(_SHORT_WHOLE.fullmatch, texts)):
        return [*map(int, texts)]
    numbers: list[Hashable] = []
    for text in texts:
        if len(plain := _without_zero_decimals(_plain(text))) >= 100 or not _WHOLE.fullmatch(plain):
            return list(texts)
        numbers.append(int(plain))
    return numbers


def parse_numbers(
    columns: Columns, place: Place, decimal: str | None = None, comma_likely: bool = False
) -> Numbers:
    """The table with these columns.

    Whole numbers stay exact. `comma_likely` says that the file comes from a locale in which 1.234
    may be a thousand and more.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be . or , and not {decimal!r}")
    quick = [] if decimal == "," else [plain_floats(column) for column in columns]
    if decimal == "," or any(values is None for values in quick):
        columns = _rewritten(columns, place, decimal)
        quick = [np.array(column, dtype=object).astype(np.float64) for column in columns]
    elif comma_likely and not decimal:
        dotted = (text for column in columns for text in column if "." in text)
        if (first := next(dotted, "")) and all(map(_EITHER_MARK.fullmatch, (first, *dotted))):
            raise _ambiguous(columns, first, place)
    table = np.array(quick).T
    if (table != np.floor(table)).any():
        return table
    if abs(table).max() < 2**53:
        return table.astype(np.int64)
    if all(len(text) < 4000 and _WHOLE.fullmatch(text) for column in columns for text in column):
        return np.array([[int(text) for text in column] for column in columns], dtype=object).T
    return table


def plain_floats(texts: Texts) -> Floats | None:
    """The quick way, for a column of plain finite numbers."""
    cells = np.asarray(texts, dtype=object)
    if len(cells) >= _MANY and is_number(cells[0]):
        import pyarrow as pa

        with suppress(ValueError):  # Python knows more ways to write a digit
            values = pa.array(cells, pa.large_string()).cast(pa.float64()).to_numpy()
            return values if np.isfinite(values).all() else None
    try:
        values = cells.astype(np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() and "_" not in "".join(texts) else None


def _rewritten(columns: Columns, place: Place, decimal: str | None) -> list[list[str]]:
    """Every cell as Python writes numbers. One decimal mark holds for the whole table."""
    plain = [[_TRUTH.get(text.lower()) or _plain(text) for text in column] for column in columns]
    marked = [text for column in plain for text in column if "," in text or "." in text]
    mark = decimal or max(".,", key=lambda x: sum(bool(_NUMBER[x].fullmatch(t)) for t in marked))
    other = "," if mark == "." else "."
    if not decimal:
        grouped = [text for text in marked if other in text and _NUMBER[mark].fullmatch(text)]
        if grouped and all(map(_EITHER_MARK.fullmatch, grouped)):
            raise _ambiguous(plain, grouped[0], place)
    for column, texts in enumerate(plain):
        for row, text in enumerate(texts):
            if not _NUMBER[mark].fullmatch(text):
                raise InputError(f"{place(row, column)}: {_fault(columns[column][row], mark)}")
    digits = str.maketrans(mark, ".", other + _SPACES)
    return [[text.translate(digits) for text in column] for column in plain]


def _fault(text: str, mark: str) -> str:
    if not text:
        return "the value is missing"
    if is_number(text):
        return f"{text!r} does not use the decimal mark {mark!r} of the other numbers"
    return f"{text[:40]!r} is not a finite number"


def _ambiguous(columns: Columns, text: str, place: Place) -> InputError:
    column = next(column for column, texts in enumerate(columns) if text in texts)
    return InputError(
        f"{place(list(columns[column]).index(text), column)}: {text!r} has either a decimal mark "
        "or a thousands mark: name the decimal mark with --decimal . or --decimal ,"
    )


def as_labels(texts: Texts, place: Callable[[int], str]) -> tuple[list[Hashable], tuple[str, ...]]:
    """Labels typed in a file, and notes."""
    labels, merged = as_categories(texts, place, "the label is missing")
    notes = [f"Labels such as {a!r} and {b!r} are taken for one cluster." for a, b in merged[:1]]
    return labels, (*notes,)


def as_categories(
    texts: Texts, place: Callable[[int], str], if_missing: str
) -> tuple[list[Hashable], list[tuple[str, str]]]:
    """Texts that case, spacing and a full stop do not tell apart, and the spellings that merged."""
    spelling: dict[str, str] = {}
    same: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        if is_missing(text) and text.lower() != "none":
            cause = if_missing.replace("missing", f"missing ({text!r})") if text else if_missing
            raise InputError(f"{place(list(texts).index(text))}: {cause}")
        key = category_key(text)
        same[text] = spelling.setdefault(key, "-1" if key == "-1" else text)
    names = dict(zip(same, as_names(list(same.values())), strict=True))
    merged = [(text, x) for text, x in names.items() if isinstance(x, str) and text != x]
    return [*map(names.__getitem__, texts)], merged


def category_key(name: object) -> str:
    return name_key(name).removesuffix(".")


def are_years(numbers: Sequence[str]) -> bool:
    years = all(re.fullmatch(r"(19|20)\d\d", text) for text in numbers)
    return years and list(numbers) == sorted(set(numbers))
