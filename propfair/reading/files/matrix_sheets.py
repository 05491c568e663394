"""A distance matrix in a sheet: with or without names, in full, as a triangle or in pairs."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers
from propfair.instances.instance import Instance
from propfair.reading.cells import Texts, as_names, holds_numbers, is_missing, is_number, name_key
from propfair.reading.column_roles import listing, refuse_weights
from propfair.reading.files.sheets import Sheet
from propfair.reading.frames import named_distances
from propfair.reading.pair_tables import names_ends, refuse_pair_table


@dataclass(frozen=True)
class _Matrix:
    values: Numbers
    rows: list[Hashable] | None
    columns: list[Hashable] | None
    place: Callable[[int, int], str]  # where the file has an entry
    notes: tuple[str, ...]
    ordered: bool = True  # whether the file says who comes first


def without_title(sheet: Sheet) -> Sheet:
    """The sheet from its first row that has a number in front, or nearly a cell per column."""
    width = sum(map(any, sheet.cells[len(sheet.cells) // 2 :].T))
    for row, texts in enumerate(sheet.cells):
        count = np.count_nonzero(texts)
        if count >= max(2, width - 1) or is_number(texts[0]) or _is_zero(texts[min(1, width - 1)]):
            return sheet.below(row)
    return sheet


def _is_zero(text: str) -> bool:
    return bool(re.fullmatch(r"-?0*[.,]?0+([eE][-+]?\d+)?|.*\d[eE]-(0*[7-9]|0*[1-9]\d+)", text))


def _names_first(sheet: Sheet) -> Sheet:
    """The sheet with one column of text at most, in front: the one most like the header."""
    cells = sheet.cells
    sample = cells[1:][:: len(cells) // 20 + 1]
    texts = [
        column
        for column, texts in enumerate(sample.T)
        if not holds_numbers(texts) and not all(map(is_missing, texts))
    ]
    if texts in ([], [0]):
        return sheet
    names = max(texts, key=lambda column: len(set(cells[1:, column]) & set(cells[0])))
    left = [cells[0, column] for column in texts if column != names]
    notes = (f"Left out as text: {listing(left)}.",) if left else ()
    order = [names, *(column for column in range(cells.shape[1]) if column not in texts)]
    return replace(sheet, cells=cells[:, order], notes=sheet.notes + notes)


def _could_be_names(texts: Texts) -> bool:
    """Words, or whole numbers that differ. Any other row or column is part of the distances."""
    words = sum(not is_number(text) and not is_missing(text) for text in texts)
    return 2 * words >= len(texts) or (
        len(set(texts)) == len(texts) and not any(re.fullmatch(r"-?\d*[.,]\d+|", x) for x in texts)
    )


def _margins(sheet: Sheet) -> tuple[int, int] | None:
    """How many rows and columns hold names, 0 or 1 each, so that the rest is square."""
    cells = sheet.cells
    height, width = cells.shape
    if height == width + 1:
        return (1, 0) if _could_be_names(cells[0]) and holds_numbers(cells[:, 0][1:]) else None
    if height != width:
        return (0, 1) if height == width - 1 and _could_be_names(cells[:, 0]) else None
    if width == 1:
        return 0, 0
    corner, names = cells[0, 0], cells[1:, 0]
    if not holds_numbers(names) and not _is_zero(corner) and not all(map(is_missing, names)):
        return 1, 1
    titled = not corner or not (is_missing(corner) or re.search(r"\d", corner))
    return (1, 1) if titled and _could_be_names(names) and _is_zero(cells[1, 1]) else (0, 0)


def refuse_matrix(sheet: Sheet) -> None:
    """For a sheet without a metric, in which a matrix may have margins and blanks."""
    if len(without_title(sheet).cells) > sheet.cells.shape[1] + 1:
        return
    try:
        matrix = _square(sheet)
    except InputError:
        return
    refuse_pair_table(matrix.values, matrix.rows, matrix.columns)


def sheet_distances(sheet: Sheet, directed: bool) -> tuple[Instance, bool]:
    """The instance, and whether the file gives its agents an order."""
    table = without_title(sheet)
    if table.cells.shape[1] == 4 and table.cells[0, 0] in ("", "index") and len(table.cells) > 5:
        table = replace(table, cells=table.cells[:, 1:])  # the index that pandas writes
    height, width = table.cells.shape
    listed = width == 3 and (
        height > 4 or names_ends(list(table.cells[0])) or _end_comes_first(table)
    )
    matrix = _pairs(table, directed) if listed else _square(sheet, directed)
    try:
        instance = named_distances(matrix.values, matrix.rows, matrix.columns, directed)
    except InputError as error:
        cause = re.sub(
            r"row (\d+), column (\d+) \(counting from 0\)",
            lambda at: matrix.place(int(at[1]), int(at[2])).removeprefix(f"{sheet.name}, "),
            str(error),
        )
        raise InputError(f"{sheet.name}: {cause}") from None
    return replace(instance, notes=matrix.notes), matrix.ordered


def _end_comes_first(pairs: Sheet) -> bool:
    """Whether the header is such as to, from."""
    return names_ends(list(pairs.cells[0, [1, 0, 2]]))


def _pairs(sheet: Sheet, directed: bool) -> _Matrix:
    """A row for each pair: two agents and their distance. It comes again the other way round if
    the distances are `directed`, and else it may.
    """
    start = int(sheet.typed or not (holds_numbers(sheet.cells[0, 2:]) or sheet.cells[0, 2] == ""))
    ends = as_names(sheet.cells[start:, :2].ravel())
    met = list(dict.fromkeys(ends))
    ids: list[Any] = sorted(met)
    if start and _end_comes_first(sheet):
        ends[::2], ends[1::2] = ends[1::2], ends[::2]
    agents = {name: agent for agent, name in enumerate(ids)}
    lines: dict[tuple[int, int], int] = {}
    for line, (a, b) in enumerate(zip(ends[::2], ends[1::2], strict=True)):
        if "" in (a, b):
            raise sheet.error(start + line, "an agent of this pair is missing")
        if lines.setdefault((agents[a], agents[b]), line) != line:
            raise sheet.error(start + line, f"the pair {a}, {b} is repeated")
    for i, j in combinations(range(len(ids)), 2):
        if (i, j) not in lines and (j, i) not in lines:
            raise InputError(
                f"{sheet.name} is not a square matrix, and as a list of pairs it lacks the "
                f"distance between {ids[i]} and {ids[j]}: list every pair"
            )
    for i, j in (pair for pair in lines if directed and pair[::-1] not in lines):
        raise InputError(
            f"{sheet.name} lacks the distance from {ids[j]} to {ids[i]}: with --directed, list "
            "every pair both ways"
        )
    if not lines:
        raise InputError(f"{sheet.name} has a header but no rows of data")

    def place(line: int, _: int = 0) -> str:
        return sheet.place(start + line)

    listed = sheet.numbers([sheet.cells[start:, 2]], place)
    source, (first, second) = np.full((len(ids), len(ids)), -1), np.array(list(lines)).T
    source[second, first] = source[first, second] = np.arange(len(lines))
    values = np.append(listed, 0)[source]
    ordered = isinstance(ids[0], int) or ids == met
    return _Matrix(values, ids, ids, lambda i, j: place(source[i, j]), sheet.notes, ordered)


def _square(sheet: Sheet, directed: bool = False) -> _Matrix:
    sheet = _names_first(without_title(sheet))
    cells, margins = sheet.cells, _margins(sheet)
    if margins is None:
        refuse_weights(list(cells[0]))
        raise InputError(
            f"{sheet.name} is not a square distance matrix: it has {cells.shape[0]} rows and "
            f"{cells.shape[1]} columns, names included. A list of pairs has three columns"
        )
    top, left = margins
    # R writes no cell above the row names.
    start = 0 if top and left and cells[0, -1] == "" else left
    block = cells[top:, left:].copy()
    columns = as_names(cells[0, start : start + len(block)]) if top else None
    rows = as_names(cells[top:, 0]) if left else None
    for names in (rows, columns):
        if names and len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise InputError(
                f"{sheet.name} is not a square matrix with distinct names: {twice!r} is repeated"
            )
    if not (rows and columns) or list(map(name_key, rows)) == list(map(name_key, columns)):
        _complete(block, directed)

    def place(row: int, column: int) -> str:
        name = columns[column] if columns else column + left + 1
        return f"{sheet.place(row + top)}, column {name}"

    return _Matrix(sheet.numbers(block.T, place), rows, columns, place, sheet.notes)


def _complete(block: np.ndarray, directed: bool) -> None:
    """Fill in a blank diagonal and, unless `directed`, a blank triangle from its mirror image."""
    if all(text in ("", "-", "–") for text in block.diagonal()):
        np.fill_diagonal(block, "0")
    blank = block == ""
    upper = np.triu(np.ones(block.shape, dtype=bool), 1)
    for triangle in () if directed else (upper, upper.T):
        if blank[triangle].all():
            block[triangle] = block.T[triangle]


def without_columns(sheet: Sheet, *names: str | None) -> tuple[Sheet, dict[str | None, Sheet]]:
    """The matrix without the columns of these names beside it, and each of those that it has."""
    table = without_title(sheet)
    keys = [name_key(text) for text in table.cells[0]]
    found = {x: keys.index(name_key(x)) for x in names if x and keys.count(name_key(x)) == 1}
    rest = replace(table, cells=np.delete(table.cells, list(found.values()), axis=1))
    if not found or not rest.cells.size or _margins(rest) is None:
        return sheet, {}
    return rest, {x: replace(table, cells=table.cells[:, [column]]) for x, column in found.items()}
