"""The rows of a text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from propfair.errors import InputError
from propfair.reading.cells import are_years, is_number
from propfair.reading.column_roles import names_a_role, names_an_id

_MARKUP = re.compile(r"sep=.|```\w*")  # Excel's hint, and Markdown's fences
_END = "\0"  # a last line, which only an open quotation swallows
_BATCH = 256  # rows; so few die young, and never cost a full garbage collection


class Split(NamedTuple):
    cells: list[str]  # row after row, without spaces around them. A list for each row is slow
    lengths: list[int]  # of the rows, one for each line
    separator: str
    comments: int  # lines on top


def split_text(text: str, name: str, decimal: str | None, check: Callable[[int], None]) -> Split:
    """`check` may refuse a number of cells, before they take up memory."""
    if _END in text:
        line = text.count("\n", 0, text.index(_END)) + 1
        raise InputError(f"{name}, line {line}: a NUL character, which plain text never has")
    lines = text.split("\n")
    if '""' in text:
        lines = ["NaN" if line == '""' else line for line in lines]  # a lone missing value
    if "sep=" in text or "```" in text:
        lines = ["" if _MARKUP.fullmatch(line) else line for line in lines]
    comments = list(takewhile(re.compile(r"#+( |$|\w+:)").match, lines))
    lines[: len(comments)] = [""] * len(comments)
    separator = _separator(lines, decimal)
    if separator == "\t" and "\t\t" in text:
        _refuse_doubled_tabs(lines, name)
    if separator != " " and '"' not in text:
        check(text.count(separator) + len(lines))
    lines.append(_END)
    lines.reverse()
    rows = _rows((lines.pop() for _ in range(len(lines))), separator)  # which frees each line
    cells: list[str] = []
    lengths: list[int] = []
    batch = _top_rows(rows, comments, separator)
    while batch:
        cells += map(str.strip, chain.from_iterable(batch))
        lengths += map(len, batch)
        check(len(cells) - 1)
        last, batch = batch[-1], [*islice(rows, _BATCH)]
    if last != [_END]:
        raise InputError(f"{name}, row {len(lengths)}: a quotation mark is never closed")
    del cells[-1], lengths[-1]
    return Split(cells, lengths, separator, len(comments))


def _top_rows(rest: Iterator[list[str]], comments: list[str], separator: str) -> list[list[str]]:
    """The rows down to the first that is filled."""
    rows = [next(rest)]
    while not any(rows[-1]):
        rows.append(next(rest))
    first = [cell.strip() for cell in rows[-1]]
    if any(map(is_number, first)) and not any(map(names_an_id, filter(None, first))):
        # NumPy's savetxt writes the header as a comment.
        split = [next(_rows([comment.lstrip("# ")], separator)) for comment in comments]
        able = [at for at, row in enumerate(split) if len(row) == len(first) and _are_names(row)]
        numbers = [*filter(is_number, first)]
        if are_years(numbers) or numbers == [*map(str, range(len(numbers)))]:  # may be names too
            able = [at for at in able if not any(" " in cell.strip() for cell in split[at])]
        for at in sorted(able, key=lambda at: any(map(names_a_role, split[at])))[-1:]:
            rows[at] = split[at]
    return rows


def _are_names(cells: list[str]) -> bool:
    wordy = not any(is_number(cell.strip()) for cell in cells)
    return not cells[0].endswith(":") and (wordy or any(map(names_a_role, cells)))


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader((f"{x}\n" for x in lines), delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str], decimal: str | None) -> str:
    """Of the marks that split most rows, the one that leaves the most digits in whole cells."""
    sample = [line[:20_000] for line in islice(filter(str.strip, reversed(lines)), 30)]
    scores: dict[str, tuple[int, int]] = {}
    for mark in "\t;|" + ("" if decimal == "," and '"' not in "".join(sample) else ",") + " ":
        rows = [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in sample]
        split = [[cell.strip() for cell in row] for row in rows if len(row) > 1]
        if mark == " ":  # names have spaces too, so this takes rows of numbers
            split = [row for row in split if sum(map(is_number, row)) >= max(2, len(row) - 2)]
            split = [row for row in split if not row[0].endswith(",")]
        if 2 * len(split) >= len(rows) > 0 and not (mark == " " and scores.keys() - {","}):
            digits = sum(len(cell) for row in split for cell in row if is_number(cell))
            scores[mark] = digits, max(Counter(map(len, split)).values())
    return max(scores, key=scores.__getitem__, default="\x1f")  # no mark: a single column


def _refuse_doubled_tabs(lines: list[str], name: str) -> None:
    """Tabs typed to line the columns up shift some rows against the others."""
    tabs = {row: line.rstrip().count("\t") for row, line in enumerate(lines) if line.strip()}
    gaps = {len(re.findall("\t+", lines[row].rstrip())) for row in tabs}
    if len(gaps) == 1 < len(set(tabs.values())):
        raise InputError(
            f"{name}, row {max(tabs, key=tabs.__getitem__) + 1}: a doubled tab makes this row "
            "longer than others: keep one tab between cells"
        )
