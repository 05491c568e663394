"""What candidates are called."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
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
        if features and name_key(name) not in features and tells_apart(column, sites.locations)
    ]
    named = [column for _, column in spare if holds_text(column)]
    named += [column for name, column in spare if names_an_id(name)]
    if named and frame.index.name is None:
        return named[0].tolist()
    is_named = has_ids(frame.index) and tells_apart(frame.index, sites.locations)
    return frame.index.tolist() if is_named else positions


def tells_apart(names: Iterable[Hashable], locations: Iterable[Hashable]) -> bool:
    """Whether each name stands for one location. A site may be listed several times."""
    first: dict[Hashable, Hashable] = {}
    return all(first.setdefault(x, at) == at for x, at in zip(names, locations, strict=True))


def named_positions(texts: Sequence[str], names: Sequence[Hashable], sites: Sites) -> list[int]:
    """Each further mention of a site that is listed several times takes its next listing."""
    positions: list[int] = []
    mentions: Counter[int] = Counter()
    for text in texts:
        found = listings(text, names)
        if len(found) > 1 and len({*sites.locations[found]}) > 1:
            raise InputError(f"{len(found)} candidates are named {text!r}")
        positions.append(found[mentions[found[0]] % len(found)])
        mentions[found[0]] += 1
    return positions


def listings(name: str, names: Sequence[Hashable]) -> list[int]:
    """Whatever the letter case and spacing, unless those tell two candidates apart."""
    found = [place for place, own in enumerate(names) if str(own) == name] or [
        place for place, own in enumerate(names) if name_key(own) == name_key(name)
    ]
    if not found:
        raise InputError(f"no candidate is named {name!r}: their names are {listing(names, 5)}")
    return found
