"""What candidates are called."""

from collections.abc import Hashable, Sequence
from typing import Any

from propfair.errors import InputError
from propfair.instances.gate import admitted, is_frame
from propfair.instances.sites import Sites
from propfair.reading.alignment import has_ids
from propfair.reading.cells import name_key
from propfair.reading.centers import candidate_table, site_table
from propfair.reading.column_roles import holds_text, listing, names_an_id


def candidate_names(X: Any, given: Any, sites: Sites, weights: Any) -> Sequence[Hashable]:
    """The names in a frame of candidates, or the agents' ids, or else positions."""
    instance, positions = sites.instance, range(len(sites))
    if given is None or (isinstance(given, str) and given != "precomputed"):
        added = range(len(sites) - instance.n)
        return [*instance.ids, *(f"center {x}" for x in added)] if added else instance.ids
    if isinstance(given, str):
        table, _ = candidate_table(X, weights)
        return table.columns.tolist() if is_frame(table) else positions
    if not is_frame(frame := admitted(given, distances=instance.points is None, sparse=True)):
        return positions
    if instance.points is None:
        return site_table(frame, instance.ids).columns.tolist()
    features = set(map(name_key, instance.columns))
    spare = [
        (name, column)
        for name, column in frame.items()
        if features and name_key(name) not in features and column.is_unique
    ]
    named = [column for _, column in spare if holds_text(column)]
    named += [column for name, column in spare if names_an_id(name)]
    if named and frame.index.name is None:
        return named[0].tolist()
    return frame.index.tolist() if has_ids(frame.index) and frame.index.is_unique else positions


def named_position(name: str, names: Sequence[Hashable]) -> int:
    """Whatever the letter case and spacing, unless those tell two candidates apart."""
    found = [place for place, own in enumerate(names) if str(own) == name] or [
        place for place, own in enumerate(names) if name_key(own) == name_key(name)
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} candidates are named {name!r}")
    if not found:
        raise InputError(f"no candidate is named {name!r}: their names are {listing(names, 5)}")
    return found[0]
