"""The names that centers or candidates come with."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from propfair.instances.gate import is_frame
from propfair.reading.alignment import has_ids
from propfair.reading.candidate_names import tells_apart
from propfair.reading.cells import name_key
from propfair.reading.column_roles import holds_text, listed, names_an_id


class NamedSites(NamedTuple):
    """Coordinates or distances, as `centers=` and `candidates=` take them, with their names."""

    values: Any
    names: Sequence[Hashable] | None


def row_names(frame: Any, features: Sequence[Hashable]) -> Sequence[Hashable] | None:
    """Of a frame of coordinates: from a column of text or ids, or else from its index."""
    if not is_frame(frame):
        return None
    known = set(map(name_key, features))
    places = frame.loc[:, [not known or name_key(name) in known for name in frame.columns]]

    def identifies(names: Any) -> bool:
        rows = places if places.shape[1] else frame
        return names.is_unique or tells_apart(names, rows.itertuples(index=False))

    spare = [
        (name, column)
        for name, column in frame.items()
        if known and name_key(name) not in known and identifies(column)
    ]
    named = [column for _, column in spare if holds_text(column)]
    named += [column for name, column in spare if names_an_id(name)]
    if named and frame.index.name is None:
        return listed(named[0])
    return listed(frame.index) if has_ids(frame.index) and identifies(frame.index) else None


def column_names(table: Any) -> Sequence[Hashable] | None:
    """Of a table of distances with a column for each site."""
    return table.columns.tolist() if is_frame(table) else None
