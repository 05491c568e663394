"""Files of distances from agents to candidates: a list of pairs, or a row for each agent."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from propfair.errors import InputError, prefixed
from propfair.instances.arithmetic import Numbers
from propfair.instances.instance import Instance
from propfair.reading.alignment import match_ids
from propfair.reading.cells import as_names, name_key
from propfair.reading.column_roles import find_column, refuse_weights, texts_of
from propfair.reading.files.datasets import Dataset, load_dataset
from propfair.reading.files.options import Reading, column_list, in_column, is_file, named_column
from propfair.reading.files.sheets import Sheet, read_sheet
from propfair.reading.files.site_files import ListedSites
from propfair.reading.files.table_extent import as_table
from propfair.reading.files.weight_files import read_weights
from propfair.reading.site_arrays import known_by_candidates
from propfair.reading.site_pairs import (
    SitePairs,
    named_ends,
    numbered_ends,
    pair_ends,
    refuse_unnamed_pairs,
)
from propfair.reading.weights import Weights

Sited = tuple[Dataset, ListedSites]

_TITLE_ROWS = 8  # within which a header is looked for


def load_site_distances(data: str, *, standardize: bool = False, **options: Any) -> Sited:
    """DATA itself has the distances. The options are those of `load_dataset`."""
    path, reading = Path(data), Reading(**options)
    if standardize or reading.directed or reading.metric not in (None, "precomputed"):
        raise InputError(
            "with --candidates precomputed DATA holds the distances, so --standardize, --metric "
            "and --directed do not apply"
        )
    if is_file(path) and path.suffix.lower() != ".npy":
        frame, sheet = _table(_sheet(path, reading, reading.sheet), reading)
        with prefixed(f"{path.name}: "):
            if (ends := pair_ends(frame)) is None:
                refuse_unnamed_pairs(frame)
        if ends is not None:
            return _from_pairs(frame, sheet, ends, reading)
    options["metric"] = "chebyshev"  # any will do that takes the rows as they are
    dataset = load_dataset(data, **options)
    instance = dataset.instance
    assert instance.points is not None
    with prefixed(f"{path.name}: "):
        if path.suffix.lower() == ".npy" and numbered_ends(instance.points):
            raise InputError(
                "the array looks like a list of pairs: save it as CSV under the headings agent, "
                "site and distance or, if each column is a candidate, with a first column of ids"
            )
        table = instance.user_table and instance.user_table.reserving(*instance.columns)
        dataset = replace(dataset, instance=replace(instance, user_table=table))
        return _sited(dataset, instance.points, as_names(instance.columns), "")


def read_routed(path: Path, dataset: Dataset) -> Sited | None:
    """If a file of candidates is a list of pairs: its distances, for the agents of the data."""
    if path.suffix.lower() == ".npy":
        return None
    instance, sheet = dataset.instance, _sheet(path, dataset.reading)
    if _header_row(sheet) is None and sheet.cells.shape[1] != 3:
        return None
    frame, sheet = _table(sheet, Reading(), instance.columns)
    if (ends := pair_ends(frame)) is None:
        return None
    ours = {*map(name_key, instance.ids)}
    first, second = ({*map(name_key, frame.iloc[:, end].unique())} == ours for end in ends)
    has_features = {*map(name_key, instance.columns)} & {*map(name_key, frame.columns)}
    if has_features and not (first or second):
        return None
    with prefixed(f"{path.name}: "):
        pairs = SitePairs.of(frame, ends[::-1] if second and not first else ends)
        column = pairs.distance_column()
        table = pairs.table(column, sheet.numbers)[match_ids(instance.ids, pairs.agents, "origin")]
    note = f"The distances to the candidates are the column {frame.columns[column]} of {path.name}."
    instance = replace(instance, notes=(*instance.notes, note), user_table=instance.own_table)
    dataset = replace(dataset, instance=instance)
    return _sited(dataset, table, pairs.sites, frame.columns[pairs.ends[1]])


def _sheet(path: Path, reading: Reading, name: str | None = None) -> Sheet:
    return read_sheet(path, sheet=name, decimal=reading.decimal, encoding=reading.encoding)


def _header_row(sheet: Sheet) -> int | None:
    rows = enumerate(sheet.cells[:_TITLE_ROWS])
    return next((row for row, names in rows if named_ends(list(names))), None)


def _table(sheet: Sheet, reading: Reading, expected: Sequence[str] = ()) -> tuple[Any, Sheet]:
    if (row := _header_row(sheet)) is not None:
        return as_table(replace(sheet.below(row), commented=False), header=True)
    return as_table(sheet, reading.header, expected)


def _from_pairs(frame: Any, sheet: Sheet, ends: tuple[int, int], reading: Reading) -> Sited:
    names, weights = list(frame.columns), reading.weights
    beside = [str(weights)] * in_column(weights, names)
    with prefixed(f"{sheet.name}: "):
        if reading.id_column is not None:
            agents = find_column(names, reading.id_column)
            ends = agents, ends[agents != ends[1]]
        pairs = SitePairs.of(frame, ends)
        chosen = [find_column(names, name) for name in column_list(reading.columns, names)]
        if len(chosen) > 1:
            raise InputError("in a list of pairs, --columns names the one column of distances")
        ignore = [*column_list(reading.ignore, names), *beside]
        column = chosen[0] if chosen else pairs.distance_column(ignore)
        if weights is None and not chosen:
            refuse_weights([x for x in names if name_key(x) not in map(name_key, ignore)])
        table = pairs.table(column, sheet.numbers)
    roles = "The column {} names the agents, {} the candidates, and {} holds the distances."
    notes = *sheet.notes, roles.format(*(names[c] for c in (*ends, column)))
    instance = Instance(pairs.agents, "precomputed", 1.0, notes=notes)
    if beside:
        cells = pairs.by_agent(named_column(names, weights, "weights"))
        read = sheet.weights(texts_of(cells), lambda at: f"{sheet.name}, row {cells.index[at]}")
        instance = Weights(read, column=cells.name).attached(instance)
    elif weights is not None:
        read, more = read_weights(reading, pairs.agents, {}, isinstance(pairs.agents[0], int))
        instance = replace(instance, notes=notes + more).with_weights(read)
    return _sited(
        Dataset(sheet.name, instance, reading=reading), table, pairs.sites, names[ends[1]]
    )


def _sited(dataset: Dataset, table: Numbers, names: Sequence[Hashable], heading: Hashable) -> Sited:
    """The agents keep their ids and weights. Their coordinates, if any, no longer count."""
    given = dataset.instance
    kept = {name: getattr(given, name) for name in ("ids", "notes", "weighting", "user_table")}
    instance = replace(known_by_candidates(table), **kept)
    dataset = replace(dataset, instance=instance, raw_points=None, scaling=None)
    return dataset, ListedSites(table, ids={name_key(heading): names} if names else {})
