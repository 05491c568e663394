"""Centers or candidates in a file: coordinates in the data's units, ids, or distances."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from propfair.errors import InputError, prefixed
from propfair.instances.arithmetic import Numbers, numeric_array
from propfair.instances.categories import has_text
from propfair.instances.instance import Instance
from propfair.reading.alignment import match_ids
from propfair.reading.candidate_names import listings, tells_apart
from propfair.reading.cells import as_names, holds_numbers, is_number, name_key
from propfair.reading.column_roles import assign_roles, find_column, listing, names_an_id
from propfair.reading.files.datasets import Dataset
from propfair.reading.files.saved import read_array, read_certificate
from propfair.reading.files.sheets import Sheet, read_sheet
from propfair.reading.files.table_extent import as_table, cell_values
from propfair.reading.site_arrays import is_known_by_candidates
from propfair.reading.site_names import NamedSites


@dataclass(frozen=True, eq=False)
class ListedSites:
    """`values` are coordinates or, for agents without any, distances with a row per agent."""

    values: Numbers
    agents: list[int] | None = None  # if the file named agents
    ids: Mapping[str, Sequence[Hashable]] = field(default_factory=dict)  # by their heading
    candidates: list[int] | None = None  # if the file named candidates

    @property
    def _headed(self) -> list[Sequence[Hashable]]:
        return [ids for name, ids in self.ids.items() if _heads_ids(name, ("site", "code"))]

    def names(self, instance: Instance) -> Sequence[Hashable]:
        """What the sites are called: by words if a column has them, else by ids, or positions."""
        if self.agents is not None:
            return [instance.ids[agent] for agent in self.agents]
        if instance.points is None:
            return next(iter(self.ids.values()), range(np.atleast_2d(self.values).shape[1]))
        worded = [ids for ids in self.ids.values() if not holds_numbers([*map(str, ids)])]
        headed = self._headed
        return next(
            iter([x for x in worded if x in headed] + worded + headed), range(len(self.values))
        )

    def named(self, instance: Instance) -> NamedSites:
        """As the audits take them."""
        return NamedSites(self.values, self.names(instance))

    def name_for(self, text: str, instance: Instance) -> str:
        """Of the site with this name, or this id under another heading."""
        names = self.names(instance)
        for heading, ids in self.ids.items() if isinstance(names, range) else ():
            if (place := _positions([text], ids)[0]) is not None and str(place) != text:
                raise InputError(
                    f"{text} could be a position among the candidates, or one of the column "
                    f"{heading}: head a column of the file id"
                )
        pools = (x for x in (names, *self._headed) if None not in _positions([text], x))
        if (pool := next(pools, names)) is names:
            return text
        meant, *others = {str(names[place]) for place in listings(text, pool)}
        if others:
            raise InputError(f"several candidates have the id {text!r}")
        return meant


def read_sites(
    path: Path, dataset: Dataset, candidates: ListedSites | None = None, key: str = "centers"
) -> ListedSites:
    """The ids in a file are those of agents or of `candidates`. `key` is for a certificate."""
    if path.suffix.lower() == ".json":
        saved = read_certificate(path)
        if (sites := saved.sites(key)) is None:
            raise InputError(f"{path.name} has no {key}")
        if (saved.instance.points is None) != (dataset.instance.points is None):
            raise InputError(f"{path.name} and the data must both have points, or both distances")
        return ListedSites(_checked(sites, dataset, path))
    if path.suffix.lower() == ".npy":
        values = numeric_array(read_array(path), f"the numbers in {path.name}")
        return ListedSites(_checked(values, dataset, path))
    instance, reading = dataset.instance, dataset.reading
    sheet = read_sheet(path, decimal=reading.decimal, encoding=reading.encoding)
    if candidates is not None and candidates.agents is not None:
        candidates = None  # they go by the agents' ids
    if (named := _listed_ids(sheet, dataset, candidates)) is not None:
        with prefixed(f"{path.name}: "):
            return replace(_named_sites(*named[:2], dataset, candidates), ids=named[2])
    wanted = [name for name in instance.columns if not name.isdigit()]
    frame, sheet = as_table(sheet, None, wanted)
    names, whole = list(frame.columns), frame
    present = {name_key(name) for name in names if isinstance(name, str)}
    absent = [name for name in wanted if name_key(name) not in present]
    if wanted and len(absent) < len(wanted):
        if absent:
            raise InputError(f"{path.name} has the wrong dimensions: it lacks {listing(absent)}")
        frame = frame.iloc[:, [find_column(names, name) for name in instance.columns]]
    elif present:
        roles = assign_roles(frame, text=has_text(instance.points))
        if instance.points is None and roles.ids and not isinstance(instance.ids, range):
            frame = frame.iloc[match_ids(instance.ids, roles.ids)]
        frame = frame.iloc[:, roles.features]
    values = cell_values(sheet, frame, has_text(instance.points))
    ids: dict[str, Sequence[Hashable]] = {}
    if instance.points is not None:
        rest = whole.drop(columns=frame.columns).items()
        ids = {
            name_key(name): as_names(list(texts))
            for name, texts in rest
            if texts.is_unique or tells_apart(texts, frame.itertuples(index=False, name=None))
        }
    elif present:
        ids = {"": as_names(list(frame.columns))}
    return ListedSites(_checked(values, dataset, path), ids=ids)


def _checked(values: Numbers, dataset: Dataset, path: Path) -> Numbers:
    points = dataset.instance.points
    if points is None:
        return values
    if values.ndim == 1 and points.shape[1] == 1:
        values = values[:, None]
    if values.ndim != 2 or values.shape[1] != points.shape[1]:
        raise InputError(
            f"{path.name} has the wrong dimensions: its shape is {values.shape}, but each row "
            f"needs the {points.shape[1]} columns {listing(dataset.instance.columns)}; "
            "numbers that are ids need the heading id"
        )
    return dataset.rescaled(values)


def _listed_ids(
    sheet: Sheet, dataset: Dataset, candidates: ListedSites | None
) -> tuple[str, Any, dict[str, Sequence[Hashable]]] | None:
    """The heading and the ids, in a file that lists nothing else that could place a site, and the
    cluster of each site if it says that.
    """
    cells, instance = sheet.cells, dataset.instance
    theirs = candidates.ids if candidates else {}
    features = set(map(name_key, instance.columns))
    # A title ends at a blank row, or at a heading above numbers.
    numeric = next((row for row, texts in enumerate(cells[:7]) if any(map(is_number, texts))), 0)
    tops = [*(np.flatnonzero(np.diff(sheet.rows[:6]) > 1) + 1), max(numeric - 1, 0)]
    top = next((row for row in tops if any(_heads_ids(name, theirs) for name in cells[row])), 0)
    headings, body = [name_key(name) for name in cells[top]], cells[top + 1 :]
    for column, heading in enumerate(headings if features.isdisjoint(headings) else ()):
        if _heads_ids(cells[top, column], theirs):
            others = (c for c, name in enumerate(headings) if name not in (heading, "cluster"))
            numbered = any(holds_numbers(body[:, other]) for other in others)
            if len(body) and (not numbered or (heading == "candidate" and instance.points is None)):
                beside = {x: as_names(body[:, c]) for c, x in enumerate(headings) if x == "cluster"}
                return heading, body[:, column], {**beside}
    if cells.shape[1] > 1 or (instance.points is not None and any(map(is_number, cells[:, 0]))):
        return None
    if headings[0] in features:
        return None
    known = {name_key(name) for ids in (instance.ids, *theirs.values()) for name in ids}
    names = cells[int(headings[0] not in known and not is_number(cells[0, 0])) :, 0]
    distances = len(names) == instance.n and all(map(is_number, names))
    return None if distances or len(names) == 0 else ("", names, {})


def _heads_ids(name: str, known: Iterable[str]) -> bool:
    return bool(name) and (names_an_id(name) or name_key(name) in ("candidate", *known))


def _named_sites(
    heading: str, names: Any, dataset: Dataset, candidates: ListedSites | None
) -> ListedSites:
    instance = dataset.instance
    axis = int(instance.points is None)  # along which sites are listed
    pools = {} if is_known_by_candidates(instance) else {"agent": instance.ids}
    if candidates is not None:
        pools["candidate"] = candidates.ids.get(heading) or min(
            candidates.ids.values(),
            key=lambda ids: _positions(names, ids).count(None),
            default=range(np.atleast_2d(candidates.values).shape[axis]),
        )
        if heading in candidates.ids and heading not in ("", "id", *dataset.other_ids):
            heading = "candidate"
    found = {kind: _positions(names, ids) for kind, ids in pools.items()}
    # The heading decides. Else ids that a file gives come before mere positions.
    kinds = [kind for kind in pools if heading.startswith(kind)] or [
        kind for kind in pools if not isinstance(pools[kind], range) and set(found[kind]) != {None}
    ]
    kinds, sites = kinds or list(pools), []
    for row, name in enumerate(names):
        meant = [
            candidates.values.take([at], axis)
            if candidates and kind == "candidate"
            else sites_at(instance, [at])
            for kind in kinds
            if (at := found[kind][row]) is not None
        ]
        if not meant:
            ids = " and ".join(listing(pools[kind], 3) for kind in kinds)
            raise InputError(f"no {' or '.join(kinds)} has the id {name!r}; the ids are {ids}")
        if not np.array_equal(meant[0], meant[-1]):
            raise InputError(
                f"{name!r} could be an agent or a candidate: head the column agent or candidate"
            )
        sites.append(meant[0])
    agents: Any = found["agent"] if kinds == ["agent"] else None
    listed: Any = found["candidate"] if kinds == ["candidate"] else None
    return ListedSites(np.concatenate(sites, axis), agents, candidates=listed)


def _positions(names: Any, ids: Sequence[Hashable]) -> list[int | None]:
    exact = {name: place for place, name in enumerate(ids)}
    loose = {name_key(name): place for name, place in exact.items()}
    return [exact.get(name, loose.get(name_key(name))) for name in as_names(names)]


def sites_at(instance: Instance, agents: list[int]) -> Numbers:
    """The coordinates of these agents or, if they have none, everyone's distances to them."""
    if instance.points is not None:
        return instance.points[agents]
    block = instance.block(instance.everyone, np.array(agents))
    if instance.exact:
        block = np.vectorize(int, otypes=[object])(block)
    return block * instance.unit
