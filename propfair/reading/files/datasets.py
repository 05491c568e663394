"""From a file or the name of a data set to an instance and its labels."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from propfair.errors import InputError, prefixed
from propfair.instances.arithmetic import Agents, Floats, Numbers, numeric_array
from propfair.instances.instance import Instance
from propfair.instances.metrics import metric_name
from propfair.instances.quota import QuotaRule
from propfair.instances.standardising import standardised
from propfair.reading.cells import as_labels, name_key
from propfair.reading.column_roles import assign_roles, find_column, texts_of
from propfair.reading.files.bundled import BUNDLED, load_bundled
from propfair.reading.files.saved import read_array, read_certificate
from propfair.reading.frames import table_instance
from propfair.reading.inputs import as_instance, with_note
from propfair.reading.labels import in_order
from propfair.reading.pair_tables import refuse_pair_table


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


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load_dataset` read: the agents and, if there are any, their labels.

    Attributes
    ----------
    name : str
        Of the file or the data set.
    instance : Instance
        The agents, with their ids, columns and notes on how the file was read.
    labels : sequence or None
        One for each agent.
    k : int or None
        The number of clusters of a saved instance.
    quota : str, Fraction or None
        The quota of a saved instance, if it names one.
    raw_points : ndarray or None
        The coordinates before they were standardised.
    scaling : tuple of ndarray, or None
        Each column's mean and deviation, if they were standardised.
    other_ids : mapping
        The texts of each column that is no feature, by which other files can name agents.
    ordered : bool
        Whether the file says which agent comes first. A list of pairs may not.
    reading : Reading
        The options with which it was read.

    Examples
    --------
    >>> import propfair as pf
    >>> iris = pf.load_dataset("iris", labels="target", standardize=True)
    >>> iris.labels[0], iris.raw_points[0].tolist()
    ('setosa', [5.1, 3.5, 1.4, 0.2])
    """

    name: str
    instance: Instance
    labels: Any = None
    k: int | None = None
    raw_points: Numbers | None = None
    scaling: tuple[Floats, Floats] | None = None
    other_ids: Mapping[str, list[str]] = field(default_factory=dict)
    ordered: bool = True
    reading: Reading = field(default_factory=Reading)
    quota: QuotaRule | None = None

    def rescaled(self, points: Numbers) -> Numbers:
        """Points in the file's units, such as centers, in the units of the instance."""
        if self.scaling is None:
            return points
        return (points.astype(np.float64) - self.scaling[0]) / self.scaling[1]

    def in_file_units(self, points: Floats | None, agents: Agents | None = None) -> Numbers | None:
        """The coordinates of these agents, or else these points, as the file would have them."""
        if self.raw_points is None:
            return None
        if agents is not None:
            return self.raw_points[agents]
        if points is None or self.scaling is None:
            return points
        return points * self.scaling[1] + self.scaling[0]


def load_dataset(
    data: str | os.PathLike[str],
    *,
    labels: str | os.PathLike[str] | None = None,
    standardize: bool = False,
    **options: Any,
) -> Dataset:
    """Read a CSV, TSV, xlsx, Parquet, ARFF, npy or saved JSON file, or a data set by name.

    Parameters
    ----------
    data : str or path
        A file, or one of iris, wine, diabetes, breast-cancer and digits.
    labels : str or path, optional
        The column that holds the labels, or a file of them.
    standardize : bool
        Scale each feature to mean 0 and variance 1.
    **options
        Any of the following, which the commands also take.
    id_column : str, optional
        The column that names the agents. By default it is found from the names and the values.
    columns, ignore : str or sequence of str, optional
        The features, or the columns that are none. By default each numeric column that holds no
        ids or labels is a feature.
    metric : str, optional
        A SciPy metric, "haversine", or "precomputed" for a matrix or a list of distances.
    header : bool, optional
        Whether the first row names the columns, where the file leaves that open.
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves it open.
    sheet : str, optional
        The sheet of a workbook. By default the first visible one with a table.
    encoding : str, optional
        Of text files, if it is not UTF-8.

    Returns
    -------
    Dataset
        Its `instance` and `labels` go to any audit.

    Raises
    ------
    InputError
        If the file is damaged or could be read in two ways. The message names the place.

    Examples
    --------
    >>> import propfair as pf
    >>> from pathlib import Path
    >>> _ = Path("people.csv").write_text("name,x,team\\nAda,0,a\\nBo,1,a\\nCy,9,b\\n")
    >>> people = pf.load_dataset("people.csv", labels="team")
    >>> list(people.instance.ids), people.labels
    (['Ada', 'Bo', 'Cy'], ['a', 'a', 'b'])
    """
    reading, path = Reading(**options), Path(data)
    if reading.metric is not None:
        reading = replace(reading, metric=metric_name(reading.metric))
    has_columns = reading.metric != "precomputed" and path.suffix.lower() != ".json"
    if not has_columns and (reading.columns is not None or reading.ignore is not None):
        raise InputError("--columns and --ignore apply to points, not to distances")
    wanted = None if labels is None else os.fspath(labels)
    read = {".npy": _array, ".json": _saved}.get(path.suffix.lower(), _table)
    dataset = (read if _is_file(path) else _bundled)(path, reading, wanted)
    if wanted is not None and dataset.labels is None:
        from propfair.reading.files.label_files import read_labels

        if not _is_file(wanted):
            raise InputError(f"the labels {wanted!r} are neither a file nor a column of {path}")
        ids = dataset.instance.ids
        found, notes = read_labels(Path(wanted), ids, {}, reading.encoding, dataset.ordered)
        dataset = replace(dataset, instance=with_note(dataset.instance, *notes), labels=found)
    dataset = replace(dataset, raw_points=dataset.instance.points, reading=reading)
    if not standardize:
        return dataset
    scaled, mean, deviation = standardised(dataset.instance)
    return replace(dataset, instance=scaled, scaling=(mean, deviation))


def _is_file(name: str | Path) -> bool:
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
        return Instance.from_distances(points)
    chosen = [find_column(names, name) for name in _names(reading.columns, names)]
    ignored = {find_column(names, name) for name in _names(reading.ignore, names)}
    kept = [place for place in chosen or range(len(names)) if place not in ignored]
    return Instance.from_points(
        points[:, kept], metric=reading.metric, columns=[names[i] for i in kept]
    )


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


def _array(path: Path, reading: Reading, labels: str | None) -> Dataset:
    array = read_array(path)
    if reading.metric == "precomputed":
        return Dataset(path.name, _selected(array, (), reading))
    array = array[:, None] if array.ndim == 1 else array
    array = numeric_array(array, f"the points in {path.name}")
    if array.ndim != 2:
        raise InputError(f"{path.name} must have a row per agent, but its shape is {array.shape}")
    if reading.metric is None and reading.columns is None:
        refuse_pair_table(array)
    names = [str(column + 1) for column in range(array.shape[1])]
    return Dataset(path.name, _selected(array, names, reading))


def _saved(path: Path, reading: Reading, labels: str | None) -> Dataset:
    saved = read_certificate(path)
    instance = as_instance(saved.instance, reading.metric)
    known = saved.labels if labels is None else None
    return Dataset(path.name, instance, known, saved.k, quota=saved.quota)


def _table(path: Path, reading: Reading, labels: str | None) -> Dataset:
    from propfair.reading.files import matrix_sheets
    from propfair.reading.files.label_files import read_labels
    from propfair.reading.files.sheets import read_sheet
    from propfair.reading.files.table_extent import as_table, refuse_totals, table_values

    sheet = read_sheet(
        path, sheet=reading.sheet, decimal=reading.decimal, encoding=reading.encoding
    )
    if reading.metric == "precomputed":
        square, classes = matrix_sheets.without_column(sheet, labels)
        instance, ordered = matrix_sheets.sheet_distances(square)
        return Dataset(path.name, instance, classes, ordered=ordered)
    if reading.metric is None and reading.columns is None:  # the rows may be no points
        matrix_sheets.refuse_matrix(matrix_sheets.without_column(sheet, labels)[0])
    expected = [*_names(reading.columns), *_names(reading.ignore), reading.id_column, labels]
    frame, sheet = as_table(sheet, reading.header, [name for name in expected if name])
    names = list(frame.columns)
    ignore, found = _names(reading.ignore, names), None
    notes: tuple[str, ...] = ()
    if labels is not None and (not _is_file(labels) or name_key(labels) in map(name_key, names)):
        with prefixed(f"the labels {labels!r} are not a file, and "):
            texts = texts_of(frame.iloc[:, find_column(names, labels)])
        found, notes = as_labels(
            texts, lambda at: f"{path.name}, row {frame.index[at]}, column {labels}"
        )
        ignore.append(labels)
    with prefixed(f"{path.name}: "):
        columns = _names(reading.columns, names)
        roles = assign_roles(frame, id_column=reading.id_column, columns=columns, ignore=ignore)
    others = set(range(len(names))).difference(roles.features)
    other_ids = {name_key(names[place]): frame.iloc[:, place].tolist() for place in others}
    ids, copied = roles.ids or range(len(frame)), None  # labels that a feature may repeat
    if labels is not None and found is None:
        found, notes = read_labels(Path(labels), ids, other_ids, reading.encoding)
        copied = None if columns else in_order(found, ids, None)
    roles = replace(roles, notes=(*sheet.notes, *notes, *roles.notes))
    instance = table_instance(frame, roles, partial(table_values, sheet), reading.metric, copied)
    refuse_totals(instance.points, sheet)
    return Dataset(path.name, instance, found, other_ids=other_ids)
