"""Weights in a file of their own: one column, or a table that has ids and weights."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from propfair.errors import InputError, prefixed
from propfair.instances.arithmetic import Numbers
from propfair.reading.cells import (
    holds_numbers,
    name_key,
)
from propfair.reading.column_roles import listing, names_an_id, names_weights
from propfair.reading.files.label_files import by_position, order_by_id
from propfair.reading.files.options import Reading, is_file
from propfair.reading.files.saved import read_array
from propfair.reading.files.sheets import read_sheet
from propfair.reading.files.table_extent import as_table
from propfair.reading.weights import Weights

_HEADINGS = ("weight", "w", "wt", "count")  # in a file of weights, these mean nothing else


def read_weights(
    reading: Reading,
    ids: Sequence[Hashable],
    other_ids: Mapping[str, list[str]],
    ordered: bool = True,
) -> tuple[Any, tuple[str, ...]]:
    """One weight per agent, and notes. The agents are described as for `read_labels`."""
    if not is_file(path := Path(str(reading.weights))):
        raise InputError(f"the weights {reading.weights!r} are neither a file nor a column")
    if path.suffix.lower() == ".npy":
        with prefixed(f"{path.name}: "):
            return Weights(by_position(np.array(read_array(path)), path, ordered)).in_order(ids), ()
    sheet = read_sheet(path, decimal=reading.decimal, encoding=reading.encoding)
    frame, sheet = as_table(sheet)
    names = [name if isinstance(name, str) else "" for name in frame.columns]
    cells = frame.to_numpy()
    column = _weights_column(path, names, cells)
    title = frame.columns[column]
    weights = sheet.weights(
        cells[:, column], lambda row: f"{path.name}, row {frame.index[row]}, column {title}"
    )
    notes = (*sheet.notes, f"The weights are the column {title} of {path.name}.")
    known = {*map(name_key, ids)} if len(names) > 2 else set()

    def likeness(other: int) -> tuple[bool, bool, int]:
        keys, name = set(map(name_key, cells[:, other])), names[other]
        shared = name_key(name) in other_ids and len(keys) == len(cells)
        return shared, bool(name) and names_an_id(name), len(keys & known)

    if others := [other for other in range(len(names)) if other != column]:
        key = max(others, key=likeness) if len(others) > 1 else others[0]
        with prefixed(f"{path.name}: "):
            order = order_by_id(names[key], cells[:, key], ids, other_ids, "weight")
        if order is not None:
            return weights[order], notes
        notes += (f"The weights in {path.name} are matched to the agents by position.",)
    if len(weights) != len(ids):
        raise InputError(f"{path.name} has {len(weights):,} weights for {len(ids):,} agents")
    return by_position(weights, path, ordered), notes


def _weights_column(path: Path, names: list[str], cells: Numbers) -> int:
    headed = [
        c for c, name in enumerate(names) if names_weights(name) or name_key(name) in _HEADINGS
    ]
    others = [c for c, name in enumerate(names) if not (name and names_an_id(name))]
    able = headed or [c for c in others if holds_numbers(cells[:, c])]
    able = able[1:] if able == [0, 1] and not names[0] else able  # unnamed ids come first
    if len(able) != 1:
        raise InputError(
            f"cannot tell which column of {path.name} holds the weights "
            f"({listing([name or c + 1 for c, name in enumerate(names)])}): name just one weight"
        )
    return able[0]
