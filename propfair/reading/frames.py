"""An instance from a pandas DataFrame, whether the user's own or a file's cells."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from numbers import Rational
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers
from propfair.instances.categories import mixed_array, text_columns
from propfair.instances.great_circle import latitude_column, longitude_first
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric, takes_text
from propfair.instances.user_table import UserTable
from propfair.reading.alignment import has_ids
from propfair.reading.cells import (
    MISSING_CATEGORY,
    category_key,
    holds_numbers,
    name_key,
    parse_numbers,
)
from propfair.reading.column_roles import (
    Labels,
    Roles,
    assign_roles,
    holds_text,
    label_columns,
    listed,
    listing,
    names_an_id,
    refuse_weights,
    texts_of,
    weight_columns,
)
from propfair.reading.pair_tables import refuse_pair_list, refuse_pair_table


def frame_roles(frame: Any, ignore: Sequence[Hashable] = (), metric: Metric | None = None) -> Roles:
    indexed = has_ids(frame.index)
    named = indexed and frame.index.dtype.kind != "i"
    roles = assign_roles(frame, ignore=ignore, indexed=named, text=takes_text(metric))
    return replace(roles, ids=roles.ids or (listed(frame.index) if indexed else None))


def frame_ids(frame: Any, metric: Metric | None) -> list[Hashable] | None:
    try:
        return frame_roles(frame, metric=metric).ids
    except InputError:  # no numeric column, but a transformer may make some
        return frame.index.tolist() if has_ids(frame.index) else None


def frame_distances(frame: Any) -> Instance:
    if frame.shape[1] > len(frame):
        refuse_weights(
            [name for name in frame.columns[1:] if name not in frame.iloc[:, 0].tolist()]
        )
    if frame.shape[1] == len(frame) + 1 and frame.dtypes.iloc[0].kind != "f":
        frame = frame.set_index(frame.columns[0])
    rows = frame.index.tolist() if has_ids(frame.index) else None
    columns = frame.columns.tolist() if has_ids(frame.columns) else None
    return named_distances(feature_values(frame), rows, columns)


def table_instance(
    frame: Any,
    roles: Roles,
    values_of: Callable[[Any], Numbers],
    metric: Metric | None,
    labels: Labels | None,
    weights: Numbers | None = None,
) -> Instance:
    """The rows as points. `values_of` reads the features, less copies of labels or weights."""
    features, notes = frame.iloc[:, roles.features], roles.notes
    values, titles = values_of(features), list(features.columns)
    held = {"labels": label_columns(values, titles, labels) if labels else []}
    if weights is not None and roles.free:
        held["weights"] = weight_columns(values, titles, weights)
    for role, places in held.items():
        if places:
            notes += (f"The column {listing([titles[x] for x in places])} holds the {role}.",)
    if left_out := [place for places in held.values() for place in places]:
        features = frame.iloc[:, np.delete(roles.features, left_out)]
        values = values_of(features)
    columns = [str(name) for name in features.columns]
    if metric is None and roles.free:
        refuse_pair_table(values, roles.ids, columns)
    if metric is None and len(roles.free) > min(len(columns), 3):
        # The ends of pairs may be text or look like ids, and more columns may stand around them.
        for start in range(1 + names_an_id(frame.columns[roles.free[0]])):
            three = frame.iloc[:, roles.free[start : start + 3]]
            refuse_pair_list(three.to_numpy(), list(three.columns))
    if roles.free and frame.shape[1] > 1:
        refuse_weights(list(features.columns))
    instance = Instance.from_points(values, metric=metric, ids=roles.ids, columns=columns)
    reserved = [titles[place] for place in left_out]
    reserved += [] if roles.id_place is None else [frame.columns[roles.id_place]]
    table = UserTable.of_frame(frame, measured=features.columns, reserved=reserved)
    instance = replace(instance, notes=(*notes, *instance.notes), user_table=table)
    return instance if weights is None else instance.with_weights(weights)


def reserving(instance: Instance, *names: Hashable) -> Instance:
    """The same, with these columns of the user's table known to hold labels or weights."""
    if instance.user_table is None or all(name is None for name in names):
        return instance
    return replace(instance, user_table=instance.user_table.reserving(*names))


def point_values(frame: Any, metric: Metric | None) -> Numbers:
    """Every cell as a number, or as text in the columns that have it if the metric takes that."""
    return (
        mixed_values(frame, feature_values, _categories)
        if takes_text(metric)
        else feature_values(frame)
    )


def mixed_values(
    frame: Any, numbers: Callable[[Any], Numbers], categories: Callable[[Any], Sequence[Hashable]]
) -> Numbers:
    """`categories` reads each column that holds text, and `numbers` reads the rest together."""
    text = np.array([holds_text(column) for _, column in frame.items()])
    if not text.any():
        return numbers(frame)
    values = np.empty(frame.shape, dtype=object)
    if not text.all():
        values[:, ~text] = numbers(frame.iloc[:, ~text])
    for place in np.flatnonzero(text):
        values[:, place] = [*map(str, categories(frame.iloc[:, place]))]
    return values


def _categories(column: Any) -> list[str]:
    texts = texts_of(column)
    if "" in texts:
        row = column.index[texts.index("")]
        raise InputError(f"row {row}, column {column.name}: {MISSING_CATEGORY}")
    return texts


def site_distances(frame: Any) -> Any:
    """A frame of distances to sites, with its column of ids as the index."""
    if frame.shape[1] > 1:
        name, first = frame.columns[0], frame.iloc[:, 0]
        if names_an_id(name) or not (first.dtype.kind in "biuf" or holds_numbers(texts_of(first))):
            frame = frame.set_index(name)
    return frame


def site_coordinates(frame: Any, columns: Sequence[str], what: str) -> Any:
    """A frame's columns in the order of the agents': by name where they have them, else as is."""
    ours, theirs = [name_key(name) for name in columns], [name_key(name) for name in frame.columns]
    if len(set(ours)) == len(ours) > 0 and all(theirs.count(name) == 1 for name in ours):
        return frame.iloc[:, [theirs.index(name) for name in ours]]
    latitude = latitude_column(list(frame.columns))
    if latitude is not None and longitude_first(columns[::-1] if latitude else columns):
        return frame.iloc[:, ::-1]
    for place, name in enumerate(theirs if has_ids(frame.columns) else ()):
        if ours[place : place + 1] != [name] and (name in ours or names_an_id(name)):
            raise InputError(
                f"the {what} have the columns {listing(list(frame.columns))}: pass only their "
                f"coordinates, named as the agents' are ({listing(columns) or 'unnamed'})"
            )
    return frame


def mixed_sites(agents: Numbers, values: Any, what: str) -> Numbers:
    """Sites among agents that have text. A category is spelled as theirs is, if they have it."""
    text = text_columns(agents)
    sites = mixed_array(values, what, text)
    for column in np.flatnonzero(text):
        known = dict.fromkeys(agents[:, column])
        spelled = {category_key(name): name for name in known}
        sites[:, column] = [
            name if name in known else spelled.get(category_key(name), name)
            for name in sites[:, column]
        ]
    return sites


def feature_values(frame: Any) -> Numbers:
    """Every cell as a number. An error names the first bad cell by the frame's index and column."""

    def place(row: int, column: int) -> str:
        return f"row {frame.index[row]}, column {frame.columns[column]}"

    kinds = {dtype.kind for dtype in frame.dtypes}
    if kinds <= set("biuf"):
        if kinds <= set("biu") and not frame.isna().any(axis=None):
            return frame.to_numpy(dtype=object if "u" in kinds else np.int64) + 0
        narrow = all(dtype == np.float32 for dtype in frame.dtypes)  # its rounding noise is larger
        values = frame.to_numpy(dtype=np.float32 if narrow else np.float64, na_value=np.nan)
        if np.isfinite(values).all():
            return values
        row, column = np.argwhere(~np.isfinite(values))[0]
        cause = "missing (NaN)" if np.isnan(values[row, column]) else "infinite"
        raise InputError(f"{place(row, column)}: the value is {cause}")
    if all(isinstance(cell, Rational) for cell in frame.to_numpy().flat):
        return frame.to_numpy(dtype=object)
    return parse_numbers([texts_of(column) for _, column in frame.items()], place)


def named_distances(
    distances: Numbers,
    rows: Sequence[Hashable] | None,
    columns: Sequence[Hashable] | None,
    directed: bool = False,
) -> Instance:
    """A matrix whose columns are put in the order of its rows, where both have the same names."""
    if rows and columns and len(rows) == len(columns) and list(rows) != list(columns):
        place = {name_key(name): column for column, name in enumerate(columns)}
        unmatched = [name for name in rows if name_key(name) not in place]
        if not unmatched and len(place) == len(columns):
            distances = distances[:, [place[name_key(name)] for name in rows]]
        elif 0 < len(unmatched) < len(rows) and distances.diagonal().any():
            raise InputError(f"the matrix has a row but no column for {listing(unmatched, 3)}")
    return Instance.from_distances(distances, ids=rows or columns, directed=directed)
