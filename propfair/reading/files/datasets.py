"""From a file or the name of a data set to an instance and its labels."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Floats, Numbers, numeric_array
from propfair.instances.instance import Instance
from propfair.instances.metrics import metric_name
from propfair.instances.standardising import standardised
from propfair.reading.cells import as_labels, merged_spellings, name_key
from propfair.reading.column_roles import assign_roles, find_column, texts_of
from propfair.reading.files.bundled import BUNDLED, load_bundled
from propfair.reading.files.npy_files import read_array
from propfair.reading.files.saved import read_certificate
from propfair.reading.frames import feature_values
from propfair.reading.inputs import as_instance
from propfair.reading.pair_tables import refuse_pair_table


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    instance: Instance
    labels: Any = None  # one per agent
    k: int | None = None  # of a saved instance
    raw_points: Numbers | None = None  # before they were standardised
    scaling: tuple[Floats, Floats] | None = None  # each column's mean and deviation
    other_ids: Mapping[str, list[str]] = field(default_factory=dict)  # columns that are no feature
    ordered: bool = True  # whether the file says which agent comes first

    def rescaled(self, points: Numbers) -> Numbers:
        """Points in the file's units, such as centers, in the units of the instance."""
        if self.scaling is None:
            return points
        return (points.astype(np.float64) - self.scaling[0]) / self.scaling[1]


@dataclass(frozen=True)
class Reading:
    """How to read a file, as `load_dataset` documents it."""

    id_column: str | None = None
    columns: str | Sequence[str] | None = None
    ignore: str | Sequence[str] | None = None
    metric: str | None = None
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None


def load_dataset(
    data: str | os.PathLike[str],
    *,
    labels: str | os.PathLike[str] | None = None,
    standardize: bool = False,
    **options: Any,
) -> Dataset:
    """Read a CSV, TSV, xlsx, Parquet, ARFF, npy or saved JSON file, or a data set by name.

    `labels` is a column or another file. `id_column`, `columns`, `ignore`, `metric`, `header`,
    `decimal`, `sheet` and `encoding` are the command's options of the same names.
    """
    reading, path = Reading(**options), Path(data)
    if reading.metric is not None:
        reading = replace(reading, metric=metric_name(reading.metric))
    wanted = None if labels is None else os.fspath(labels)
    read: Callable[[Path, Reading, str | None], Dataset]
    if not path.exists() or path.is_dir():
        read = _bundled
    else:
        read = {".npy": _array, ".json": _saved}.get(path.suffix.lower(), _table)
    dataset = read(path, reading, wanted)
    if wanted is not None and _is_file(wanted) and dataset.labels is None:
        from propfair.reading.files.label_files import read_labels

        found, notes = read_labels(
            Path(wanted), dataset.instance.ids, dataset.other_ids, reading.encoding, dataset.ordered
        )
        instance = replace(dataset.instance, notes=(*dataset.instance.notes, *notes))
        dataset = replace(dataset, instance=instance, labels=found)
    elif wanted is not None and dataset.labels is None:
        raise InputError(f"the labels {wanted!r} are neither a file nor a column of {dataset.name}")
    dataset = replace(dataset, raw_points=dataset.instance.points)
    if not standardize:
        return dataset
    scaled, mean, deviation = standardised(dataset.instance)
    return replace(dataset, instance=scaled, scaling=(mean, deviation))


def _is_file(name: str) -> bool:
    return os.path.exists(name) and not os.path.isdir(name)


def _names(given: str | Sequence[str] | None, known: Sequence[Hashable] = ()) -> list[str]:
    """A list of columns. A name that has a comma in it is not split."""
    if given is None or not isinstance(given, str):
        return list(given or ())
    names: list[str] = []
    pieces, keys = given.split(","), {name_key(name) for name in known}
    while pieces:
        spans = (n for n in range(len(pieces), 1, -1) if name_key(",".join(pieces[:n])) in keys)
        span = next(spans, 1)
        names.append(",".join(pieces[:span]).strip())
        del pieces[:span]
    return [name for name in names if name]


def _selected(points: Numbers, names: Sequence[str], reading: Reading) -> Instance:
    """The instance of an array that has nothing but features."""
    if reading.id_column is not None:
        raise InputError(f"there is no id column {reading.id_column!r}: the data are only numbers")
    if reading.metric == "precomputed":
        _refuse_point_options(reading)
        return as_instance(points, "precomputed")
    chosen = [find_column(names, name) for name in _names(reading.columns, names)]
    ignored = {find_column(names, name) for name in _names(reading.ignore, names)}
    kept = [place for place in chosen or range(len(names)) if place not in ignored]
    return Instance.from_points(
        points[:, kept], metric=reading.metric, columns=[names[i] for i in kept]
    )


def _refuse_point_options(reading: Reading) -> None:
    if reading.columns is not None or reading.ignore is not None:
        raise InputError("--columns and --ignore apply to points, not to distances")


def _bundled(path: Path, reading: Reading, labels: str | None) -> Dataset:
    name = name_key(path).replace("_", "-").replace(" ", "-")
    if name not in BUNDLED:
        raise InputError(f"{path} is not a file, nor one of the data sets {', '.join(BUNDLED)}")
    points, columns, classes = load_bundled(name)
    if labels is None or _is_file(labels):
        classes = None
    elif classes is None or name_key(labels) not in ("target", "class", "species"):
        have = "has no classes" if classes is None else "has its classes in the column target"
        raise InputError(f"the labels {labels!r} are not a file, and {name} {have}")
    return Dataset(name, _selected(points, columns, reading), classes)


def _array(path: Path, reading: Reading, _: str | None) -> Dataset:
    array = read_array(path)
    if reading.metric == "precomputed":
        return Dataset(path.name, _selected(array, (), reading))
    array = numeric_array(
        array[:, None] if array.ndim == 1 else array, f"the points in {path.name}"
    )
    if array.ndim != 2:
        raise InputError(f"{path.name} must have a row per agent, but its shape is {array.shape}")
    if reading.metric is None and reading.columns is None:
        refuse_pair_table(array)
    names = [str(column + 1) for column in range(array.shape[1])]
    return Dataset(path.name, _selected(array, names, reading))


def _saved(path: Path, reading: Reading, labels: str | None) -> Dataset:
    _refuse_point_options(reading)
    saved = read_certificate(path)
    instance = as_instance(saved.instance, reading.metric)
    return Dataset(path.name, instance, saved.labels if labels is None else None, saved.k)


def _table(path: Path, reading: Reading, labels: str | None) -> Dataset:
    from propfair.reading.files import matrix_sheets as squares
    from propfair.reading.files.sheets import read_sheet
    from propfair.reading.files.table_extent import as_table, refuse_totals

    sheet = read_sheet(
        path, sheet=reading.sheet, decimal=reading.decimal, encoding=reading.encoding
    )
    if reading.metric == "precomputed":
        _refuse_point_options(reading)
        square, classes = squares.without_column(sheet, labels)
        instance, ordered = squares.sheet_distances(square, reading.decimal)
        return Dataset(path.name, instance, classes, ordered=ordered)
    unsure = reading.metric is None and reading.columns is None  # that the rows are points
    if unsure:
        squares.refuse_matrix(squares.without_column(sheet, labels)[0], reading.decimal)
    expected = [*_names(reading.columns), *_names(reading.ignore), reading.id_column, labels]
    frame, sheet = as_table(sheet, reading.header, [name for name in expected if name])
    names = list(frame.columns)
    ignore, found = _names(reading.ignore, names), None
    if labels is not None and (not _is_file(labels) or name_key(labels) in map(name_key, names)):
        try:
            texts = texts_of(frame.iloc[:, find_column(names, labels)])
        except InputError as error:
            raise InputError(f"the labels {labels!r} are not a file, and {error}") from None
        found = as_labels(
            texts, lambda row: f"{path.name}, row {frame.index[row]}, column {labels}"
        )
        ignore.append(labels)
        sheet = replace(sheet, notes=sheet.notes + merged_spellings(texts, found))
    try:
        columns = _names(reading.columns, names)
        typed = frame.astype(dict.fromkeys(sheet.categories, "category"))
        roles = assign_roles(typed, id_column=reading.id_column, columns=columns, ignore=ignore)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    features = frame.iloc[:, roles.features]
    points = feature_values(features, path.name, reading.decimal, sheet.separator == ";")
    refuse_totals(points, sheet)
    if unsure:
        refuse_pair_table(points, roles.ids, None if names[0] == 1 else list(features.columns))
        unused = ["", *(names[find_column(names, name)] for name in ignore)]
        _refuse_pair_list(frame.drop(columns=unused, errors="ignore"), points.shape[1])
    instance = Instance.from_points(
        points,
        metric=reading.metric,
        ids=roles.ids,
        columns=[str(name) for name in features.columns],
    )
    others = set(range(len(names))).difference(roles.features)
    return Dataset(
        path.name,
        replace(instance, notes=(*sheet.notes, *roles.notes, *instance.notes)),
        found,
        other_ids={name_key(names[place]): frame.iloc[:, place].tolist() for place in others},
    )


def _refuse_pair_list(frame: Any, features: int) -> None:
    """The ends of the pairs may have been left out as text or ids, and more columns may follow."""
    if frame.shape[1] > 3:
        refuse_pair_table(frame.iloc[:, :3].to_numpy())
    elif frame.shape[1] == 3 > features:
        refuse_pair_table(frame.to_numpy(), None, list(frame.columns))
