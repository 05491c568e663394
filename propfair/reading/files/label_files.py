"""Labels in a file of their own: one column, or a table that has ids and labels."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np

from propfair.errors import InputError, prefixed
from propfair.reading.alignment import match_ids
from propfair.reading.cells import Texts, as_labels, as_names, is_number, name_key
from propfair.reading.column_roles import listing, names_an_id, names_labels
from propfair.reading.files.saved import read_array
from propfair.reading.files.sheets import Sheet, read_sheet

_HEADING = re.compile(r"group|category|species|assignment|pred(iction|icted)?|y_pred|k-?means")


def read_labels(
    path: Path,
    ids: Sequence[Hashable],
    other_ids: Mapping[str, list[str]],
    encoding: str | None = None,
    ordered: bool = True,
) -> tuple[Any, tuple[str, ...]]:
    """One label per agent, and notes. `other_ids` are the data's other columns, by name.

    Labels can be matched by position only if the agents are `ordered`.
    """
    if path.suffix.lower() == ".npy":
        return by_position(np.array(read_array(path)), path, ordered), ()
    sheet = read_sheet(path, encoding=encoding)
    if len(sheet.cells) == 1 and sheet.cells.shape[1] == len(ids) > 2:
        labels, notes = as_labels(sheet.cells[0], lambda at: f"{path.name}, column {at + 1}")
        return by_position(labels, path, ordered), notes
    sheet = sheet if sheet.typed else sheet.below(_top(sheet, len(ids)))
    start = int(sheet.typed or _has_header(sheet, ids))
    names = list(sheet.cells[0]) if start else [""] * sheet.cells.shape[1]
    body = sheet.cells[start:]
    if len(body) == 0:
        raise InputError(f"{path.name} has a header but no labels")
    key, column = _columns(sheet.name, names, body, ids, other_ids)
    labels, merged = sheet.labels(column, start)
    notes = sheet.notes + merged
    if len(names) > 2:
        notes += (f"The labels are the column {names[column]} of {path.name}.",)
    with prefixed(f"{path.name}: "):
        order = None if key is None else order_by_id(names[key], body[:, key], ids, other_ids)
    if order is not None:
        return [labels[place] for place in order], notes
    if len(labels) != len(ids):
        raise InputError(f"{path.name} has {len(labels):,} labels for {len(ids):,} agents")
    if key is not None:
        notes += (f"The labels in {path.name} are matched to the agents by position.",)
    return by_position(labels, path, ordered), notes


def by_position(values: Any, path: Path, ordered: bool) -> Any:
    if not ordered:
        raise InputError(f"a list of pairs gives its agents no order: add ids to {path.name}")
    return values


def _is_heading(text: str) -> bool:
    return bool(text) and (names_labels(text) or bool(_HEADING.fullmatch(name_key(text))))


def _top(sheet: Sheet, n: int) -> int:
    """The position of the header, or of the first label: what is above is set apart or sparse."""
    cells = sheet.cells
    spare = min(len(cells) - n, 12)
    for row in range(max(spare, 0), 0, -1):
        if any(map(is_number, cells[:row, 0])):
            continue
        heading = any(map(_is_heading, cells[row])) and _is_unique(cells, row)
        set_apart = sheet.rows[row] > sheet.rows[row - 1] + 1 and _is_unique(cells, 0)
        sparse = cells.shape[1] > 1 and (cells[:row, 1:] == "").all()
        if heading or sparse or (set_apart and not any(map(_is_heading, cells[row - 1]))):
            return row
    return 0


def _is_unique(cells: np.ndarray, row: int) -> bool:
    """Whether no text of this row comes again in its column, as a label would."""
    return all(
        name_key(texts[row]) not in map(name_key, set(texts[row + 1 :]))
        for texts in cells.T
        if texts[row] and not is_number(texts[row])
    )


def _has_header(sheet: Sheet, ids: Sequence[Hashable]) -> bool:
    first, rest, n = sheet.cells[0], sheet.cells[1:], len(ids)
    words = [column for column, text in enumerate(first) if text and not is_number(text)]
    if len(first) > 1 and first[0] == "":
        return True
    if not words:
        # pandas calls an unnamed column 0. Any other extra row is a label too many.
        if len(rest) == n and list(first) == ["0"]:
            raise sheet.error(
                0,
                f"there are {n + 1:,} labels for {n:,} agents: if this 0 is a header, "
                "delete it or rename it to cluster",
            )
        return False
    keys = {*map(name_key, first[words])}
    names_agents = len(first) > 1 and not keys.isdisjoint(map(name_key, ids))
    if names_agents or not _is_unique(sheet.cells, 0):
        return False
    named = any(_is_heading(text) or names_an_id(text) for text in first[words])
    above_numbers = any(all(map(is_number, rest[:5, column])) for column in words)
    return (
        (named and len(rest) != n - 1)
        or above_numbers
        or len(rest) == n
        or (named and not any(re.search(r"\d", text) for text in first))
    )


def _columns(
    source: str,
    names: list[str],
    body: np.ndarray,
    ids: Sequence[Hashable],
    other_ids: Mapping[str, list[str]],
) -> tuple[int | None, int]:
    """The positions of the ids, if there are any, and of the labels."""
    columns = range(len(names))
    if len(names) == 1:
        return None, 0
    headed = [c for c in columns if names_labels(names[c])]
    headed = headed or [c for c in columns if _is_heading(names[c])]
    exact = [c for c in headed if name_key(names[c]) in ("cluster", "label", "labels")]
    headed = exact if len(exact) == 1 else headed
    rest = [c for c in columns if [c] != headed]
    if len(rest) == 1 and names[rest[0]] and names_an_id(names[rest[0]]):
        return rest[0], headed[0]  # the names settle it, so no cell need be read
    known = {*map(name_key, ids)}

    @cache
    def likeness(column: int) -> tuple[bool, bool, bool, int]:
        keys, name = set(map(name_key, set(body[:, column]))), names[column]
        shared = bool(name) and name_key(name) in other_ids and len(keys) == len(body)
        distinct = len(keys) == len(body) and not any("." in key and is_number(key) for key in keys)
        return shared, bool(name) and names_an_id(name), distinct, len(keys & known)

    key = max(rest, key=likeness)
    choices = [c for c in headed or columns if c != key]
    if len(choices) != 1:
        raise InputError(
            f"{source} has several columns that could hold the labels "
            f"({listing([names[c] or c + 1 for c in choices])}): name one of them cluster"
        )
    identifies = any(likeness(key)[:3]) or likeness(key)[3] > len(body) / 2
    if not identifies and not headed:
        raise InputError(f"{source} has two columns, but neither names each agent once")
    return key if identifies else None, choices[0]


def order_by_id(
    name: str,
    texts: Texts,
    ids: Sequence[Hashable],
    other_ids: Mapping[str, list[str]],
    noun: str = "label",
) -> list[int] | None:
    """For each agent the row of its label or weight, or None if only one side has ids."""
    labelled = as_names(texts)
    if name_key(name) in other_ids:
        ids = as_names(other_ids[name_key(name)])
    counts = [range(first, first + len(labelled)) for first in (0, 1)]
    in_order = any(all(map(eq, labelled, count)) for count in counts)
    if isinstance(ids, range):
        if not in_order and any(set(labelled) == set(count) for count in counts):
            raise InputError(
                "its ids are row numbers out of order, but the data have no ids: "
                f"add an id column to the data, or sort the {noun}s"
            )
        return None
    if not in_order or name_key(name) not in ("", "index", "row", "#", "unnamed: 0"):
        return match_ids(ids, labelled, noun)
    if list(ids) != labelled and set(ids) == set(labelled):
        raise InputError(
            "its numbers may be row numbers, or the data's ids in another order: delete that "
            "column to match by position, or name it id to match by id"
        )
    return None
