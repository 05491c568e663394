"""A table of points in a sheet, with the labels and the weights that go with it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from propfair.errors import InputError, prefixed
from propfair.instances.instance import Instance
from propfair.instances.metrics import takes_text
from propfair.reading.cells import as_labels, name_key
from propfair.reading.column_roles import Roles, assign_roles, find_column, texts_of
from propfair.reading.files.label_files import read_labels
from propfair.reading.files.options import Reading, column_list, in_column, named_column
from propfair.reading.files.sheets import Sheet
from propfair.reading.files.table_extent import as_table, cell_values, refuse_totals
from propfair.reading.files.weight_files import read_weights
from propfair.reading.frames import table_instance
from propfair.reading.labels import in_order
from propfair.reading.weights import Weights


def sheet_points(
    sheet: Sheet, reading: Reading, labels: str | None
) -> tuple[Instance, Any, dict[str, list[str]]]:
    """The instance, its labels if any, and the texts of each column that is no feature."""
    named = reading.id_column, labels, reading.weights
    expected = [*column_list(reading.columns), *column_list(reading.ignore), *named]
    frame, sheet = as_table(sheet, reading.header, [name for name in expected if name])
    names = list(frame.columns)

    def cells(name: str | None, what: str) -> tuple[list[str], Callable[[int], str]]:
        texts = texts_of(frame.iloc[:, named_column(names, name, what)])
        return texts, lambda at: f"{sheet.name}, row {frame.index[at]}, column {name}"

    ignore, found, weights = column_list(reading.ignore, names), None, None
    notes: tuple[str, ...] = ()
    if in_column(labels, names):
        found, notes = as_labels(*cells(labels, "labels"))
        ignore.append(str(labels))
    if in_column(reading.weights, names):
        if name_key(reading.weights) == name_key(labels):
            raise InputError(f"the column {labels!r} is named for two uses")
        weights = sheet.weights(*cells(reading.weights, "weights"))
        notes += Weights(column=names[find_column(names, reading.weights)]).notes
        ignore.append(str(reading.weights))
    columns, text = column_list(reading.columns, names), takes_text(reading.metric)
    with prefixed(f"{sheet.name}: "):
        roles = assign_roles(
            frame, id_column=reading.id_column, columns=columns, ignore=ignore, text=text
        )
    others = set(range(len(names))).difference(roles.features)
    other_ids = {name_key(names[place]): frame.iloc[:, place].tolist() for place in others}
    ids, copied = roles.ids or range(len(frame)), None  # labels that a feature may repeat
    if labels is not None and found is None:
        found, more = read_labels(Path(labels), ids, other_ids, reading.encoding)
        copied, notes = None if columns else in_order(found, ids, None), notes + more
    if reading.weights is not None and weights is None:
        weights, more = read_weights(reading, ids, other_ids)
        notes += more
    roles = replace(roles, notes=(*sheet.notes, *notes, *roles.notes))
    values_of = partial(cell_values, sheet, text=text)
    instance = table_instance(frame, roles, values_of, reading.metric, copied, weights)
    refuse_totals(instance.points, sheet)
    own = [name for name in (labels, reading.weights) if in_column(name, names)]
    return _with_read_numbers(instance, roles, sheet, own), found, other_ids


def _with_read_numbers(
    instance: Instance, roles: Roles, sheet: Sheet, reserved: list[Any]
) -> Instance:
    """The user's table with the features as they were read, so that their texts can be freed."""
    table, points = instance.user_table, instance.points
    assert table is not None and points is not None
    names = table.cells.columns
    kept = [place for place in roles.features if names[place] in table.measured]
    read = dict(zip(kept, points.T, strict=False))
    columns = {
        place: read[place] if place in read else column.reset_index(drop=True).copy()
        for place, (_, column) in enumerate(table.cells.items())
    }
    cells = pd.DataFrame(columns, copy=False).set_axis(names, axis=1)
    table = replace(table, cells=cells, decimal=sheet.decimal, comma_likely=sheet.separator == ";")
    return replace(instance, user_table=table.reserving(*reserved))
