"""What candidates are called."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from propfair.errors import InputError
from propfair.instances.sites import Sites
from propfair.reading.cells import name_key
from propfair.reading.column_roles import listing


def candidate_names(sites: Sites) -> Sequence[Hashable]:
    """The names that they came with, or the agents' ids, or else positions."""
    instance = sites.instance
    if sites.places[0] < instance.n:
        added = range(len(sites) - instance.n)
        return [*instance.ids, *(_added_name(sites, x) for x in added)] if added else instance.ids
    return sites.names[0][1] if sites.names else range(len(sites))


def _added_name(sites: Sites, center: int) -> str:
    """Of a center that follows the agents. A bare number would pass for an agent's id."""
    name = sites.name(sites.instance.n + center)
    return name if isinstance(name, str) else f"center {center if name is None else name}"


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
