"""From a file or the name of a data set to an instance and its labels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Numbers, numeric_array
from propfair.instances.instance import Instance
from propfair.instances.metrics import metric_name
from propfair.instances.quota import QuotaRule
from propfair.instances.standardising import standardised
from propfair.reading.cells import name_key
from propfair.reading.column_roles import find_column
from propfair.reading.files.bundled import BUNDLED, load_bundled
from propfair.reading.files.options import Reading, column_list, in_column, is_file, named_column
from propfair.reading.files.saved import read_array, read_certificate
from propfair.reading.inputs import as_instance, with_note
from propfair.reading.pair_tables import refuse_pair_table
from propfair.reading.weights import Weights


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load_dataset` read: the agents and, if there are any, their labels.

    Attributes
    ----------
    name : str
        Of the file or the data set.
    instance : Instance
        The agents, with their ids, weights, columns and notes on how the file was read.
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
    weights: str | os.PathLike[str] | None = None,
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
    weights : str or path, optional
        The column that says how many agents each row stands for, or a file of such numbers.
    standardize : bool
        Scale each feature to mean 0 and variance 1, by weight.
    **options
        Any of the following, which the commands also take.
    id_column : str, optional
        The column that names the agents. By default it is found from the names and the values.
    columns, ignore : str or sequence of str, optional
        The features, or the columns that are none. By default each numeric column that holds no
        ids or labels is a feature.
    metric : str, optional
        A SciPy metric, "haversine", "gower", or "precomputed" for a matrix or a list of distances.
    directed : bool, optional
        The file has distances that may be asymmetric: a row's agent minds a column's this much.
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
    if not isinstance(weights, str | os.PathLike | None):
        raise InputError("weights names a column or a file: pass numbers to instance.with_weights")
    reading = Reading(weights=None if weights is None else os.fspath(weights), **options)
    path = Path(data)
    if reading.metric is not None or reading.directed:
        reading = replace(reading, metric=metric_name(reading.metric or "precomputed"))
    if reading.directed and reading.metric != "precomputed":
        raise InputError(f"--directed is for given distances, and {reading.metric} is symmetric")
    has_columns = reading.metric != "precomputed" and path.suffix.lower() != ".json"
    if not has_columns and (reading.columns is not None or reading.ignore is not None):
        raise InputError("--columns and --ignore apply to points, not to distances")
    wanted = None if labels is None else os.fspath(labels)
    read = {".npy": _array, ".json": _saved}.get(path.suffix.lower(), _table)
    dataset = (read if is_file(path) else _bundled)(path, reading, wanted)
    if wanted is not None and dataset.labels is None:
        from propfair.reading.files.label_files import read_labels

        if not is_file(wanted):
            raise InputError(f"the labels {wanted!r} are neither a file nor a column of {path}")
        ids = dataset.instance.ids
        found, notes = read_labels(Path(wanted), ids, {}, reading.encoding, dataset.ordered)
        dataset = replace(dataset, instance=with_note(dataset.instance, *notes), labels=found)
    dataset = replace(dataset, raw_points=dataset.instance.points, reading=reading)
    if not standardize:
        return dataset
    scaled, mean, deviation = standardised(dataset.instance)
    return replace(dataset, instance=scaled, scaling=(mean, deviation))


def _selected(points: Numbers, names: Sequence[str], reading: Reading) -> Instance:
    """The instance of an array that has nothing but features."""
    if reading.id_column is not None:
        raise InputError(f"there is no id column {reading.id_column!r}: the data are only numbers")
    if reading.metric == "precomputed":
        return _weighted_by_file(
            Instance.from_distances(points, directed=reading.directed), reading
        )
    chosen = [find_column(names, name) for name in column_list(reading.columns, names)]
    ignored = {find_column(names, name) for name in column_list(reading.ignore, names)}
    held = (
        named_column(names, reading.weights, "weights")
        if in_column(reading.weights, names)
        else None
    )
    if held in chosen:
        raise InputError(f"the column {reading.weights!r} is named for two uses")
    kept = [place for place in chosen or range(len(names)) if place not in {*ignored, held}]
    columns = [names[place] for place in kept]
    features = points if kept == [*range(points.shape[1])] else points[:, kept]  # spares a copy
    instance = Instance.from_points(features, metric=reading.metric, columns=columns)
    if held is None:
        return _weighted_by_file(instance, reading)
    return Weights(points[:, held], column=names[held]).attached(instance)


def _bundled(path: Path, reading: Reading, labels: str | None) -> Dataset:
    name = name_key(path).replace("_", "-").replace(" ", "-")
    if name not in BUNDLED:
        raise InputError(f"{path} is not a file, nor one of the data sets {', '.join(BUNDLED)}")
    points, columns, classes = load_bundled(name)
    if labels is None or is_file(labels):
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
    instance = _weighted_by_file(as_instance(saved.instance, reading.metric), reading)
    if unread := " and ".join(key for key in ("centers", "candidates") if saved.fields.get(key)):
        note = f"The {unread} in {path.name} were not read as data: give them separately."
        instance = with_note(instance, note)
    known = saved.labels if labels is None else None
    return Dataset(path.name, instance, known, saved.k, quota=saved.quota)


def _table(path: Path, reading: Reading, labels: str | None) -> Dataset:
    from propfair.reading.files import matrix_sheets
    from propfair.reading.files.sheets import read_sheet

    sheet = read_sheet(
        path, sheet=reading.sheet, decimal=reading.decimal, encoding=reading.encoding
    )
    if reading.metric != "precomputed":
        from propfair.reading.files.point_sheets import sheet_points

        if reading.metric is None and reading.columns is None:  # the rows may be no points
            rest, _ = matrix_sheets.without_columns(sheet, labels, reading.weights)
            matrix_sheets.refuse_matrix(rest)
        instance, found, other_ids = sheet_points(sheet, reading, labels)
        return Dataset(path.name, instance, found, other_ids=other_ids)
    square, beside = matrix_sheets.without_columns(sheet, labels, reading.weights)
    instance, ordered = matrix_sheets.sheet_distances(square, reading.directed)
    if (column := beside.get(reading.weights)) is None:
        instance = _weighted_by_file(instance, reading, ordered)
    else:
        title, *texts = column.cells[:, 0]
        weights = sheet.weights(texts, lambda at: f"{column.place(at + 1)}, column {title}")
        instance = Weights(weights, column=title).attached(instance)
    classes = beside[labels].labels(0, 1)[0] if labels in beside else None
    return Dataset(path.name, instance, classes, ordered=ordered)


def _weighted_by_file(instance: Instance, reading: Reading, ordered: bool = True) -> Instance:
    if reading.weights is None:
        return instance
    from propfair.reading.files.weight_files import read_weights

    weights, notes = read_weights(reading, instance.ids, {}, ordered)
    return with_note(instance.with_weights(weights), *notes)
