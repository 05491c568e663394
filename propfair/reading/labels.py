"""Labels in their many forms, turned into one cluster number per agent."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, ValuesView
from numbers import Integral, Real
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.gate import admitted, is_frame, is_pandas
from propfair.reading.cells import name_key
from propfair.reading.column_roles import Labels, listing, names_an_id
from propfair.reading.frames import has_ids

NOISE_CHOICES = ("singletons", "drop", "cluster")


def in_order(labels: Any, ids: Sequence[Hashable], X: Any) -> Labels:
    """Labels in the order of the agents, who came as X."""
    name = None
    if isinstance(labels, Mapping):
        values = list(labels.values())
        labels = [values[place] for place in match_ids(ids, list(labels))]
    elif isinstance(labels, Iterator | ValuesView):
        labels = list(labels)
    elif labels is None or np.isscalar(labels):
        raise InputError(f"labels must be a sequence with one label per agent, not {labels!r:.60}")
    elif is_pandas(table := admitted(labels, "the labels")):
        series = _one_column(table)
        indexed = is_pandas(labels) or series.index.name is not None  # Polars has no index
        labels, name = _by_index(series, ids, X) if indexed else series.to_numpy(), series.name
    else:
        labels = table
    return Labels(*_encoded(_flat(labels, len(ids))), name)


def _flat(labels: Any, n: int) -> Any:
    array = labels
    if not isinstance(labels, np.ndarray):  # NumPy would turn [1, "1"] into two equal strings
        small = all(type(label) is int and -1 <= label <= n for label in labels)
        array = np.fromiter(labels, np.intp if small else object, len(labels))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"labels must be flat, one per agent, but their shape is {array.shape}")
    if len(array) != n:
        raise InputError(f"there are {len(array):,} labels for {n:,} agents")
    return array


def _encoded(array: Any) -> tuple[Agents, list[Hashable]]:
    """Each agent's cluster as a position in the list of names, which is sorted if it can be."""
    if array.dtype.kind == "i" and array.min() >= 0 and array.max() <= 2 * len(array):
        used = np.bincount(array) > 0
        return (used.cumsum() - 1)[array], [*used.nonzero()[0].tolist()]
    values = array.tolist()
    try:
        names = list(dict.fromkeys(values))
    except TypeError:
        raise InputError("labels must be flat, one per agent: give groups as clusters=") from None
    for name in names:
        # The text covers NaN and pandas' NA and NaT, without an import.
        if name is None or (not isinstance(name, str) and str(name) in ("nan", "<NA>", "NaT")):
            agent = next(agent for agent, value in enumerate(values) if value is name)
            raise InputError(f"the label of agent {agent} (counting from 0) is missing")
    if all(isinstance(name, Real) for name in names) or all(isinstance(x, str) for x in names):
        names.sort()
    place = {name: position for position, name in enumerate(names)}
    return np.array([place[value] for value in values], dtype=np.intp), names


def labels_of_clusters(clusters: Iterable[Iterable[Any]], ids: Sequence[Hashable]) -> Agents:
    """Labels from lists of members. Integers are positions, and anything else is an id."""
    labels = np.full(len(ids), -1, dtype=np.intp)
    position: dict[Hashable, int] = {}
    if not np.iterable(clusters):
        raise InputError("clusters must be a list of lists of agents")
    for label, cluster in enumerate(clusters):
        if isinstance(cluster, str) or not np.iterable(cluster):
            raise InputError(f"clusters must be a list of lists of agents, but has {cluster!r}")
        for member in cluster:
            if isinstance(member, Integral) and not isinstance(member, bool):
                agent = int(member)
            else:
                position = position or {name: agent for agent, name in enumerate(ids)}
                known = isinstance(member, Hashable) and not isinstance(member, bool | np.bool_)
                agent = position.get(member, -1) if known else -1
            if not 0 <= agent < len(ids):
                raise InputError(f"{member!r} is no agent: positions run from 0 to {len(ids) - 1}")
            if labels[agent] >= 0:
                raise InputError(f"agent {member!r} is listed twice in the clusters")
            labels[agent] = label
    if labels.min() < 0:
        raise InputError(f"agent {labels.argmin()} is in no cluster")
    return labels


def match_ids(ids: Sequence[Hashable], labelled: Sequence[Hashable]) -> list[int]:
    """For each agent, where its id is in `labelled`. Both sides must name the same agents."""
    ours, theirs = list(ids), list(labelled)
    if ours == theirs:
        return list(range(len(ours)))
    if set(ours) != set(theirs):
        ours, theirs = [name_key(name) for name in ours], [name_key(name) for name in theirs]
    for keys, side in ((ours, "data"), (theirs, "labels")):
        if twice := [key for key, count in Counter(keys).items() if count > 1]:
            raise InputError(f"cannot match labels by id: the {side} repeat {listing(twice, 3)}")
    place = {key: position for position, key in enumerate(theirs)}
    if missing := [name for name, key in zip(ids, ours, strict=True) if key not in place]:
        raise InputError(
            f"no label has the id {listing(missing, 3)}: the labels' ids are {listing(labelled, 3)}"
        )
    if len(theirs) > len(ours):
        extra = [labelled[place[key]] for key in place.keys() - set(ours)]
        raise InputError(
            f"there are {len(theirs):,} labels for {len(ours):,} agents: "
            f"the data lack {listing(sorted(extra, key=str), 3)}"
        )
    return [place[key] for key in ours]


def _one_column(table: Any) -> Any:
    if table.ndim == 2 and table.shape[1] == 2:
        table = table.set_index([*filter(names_an_id, table.columns)][:1] or table.index)
    if table.ndim == 2 and table.shape[1] != 1:
        raise InputError(f"the labels must be one column, or two with ids, not {table.shape[1]}")
    return table.iloc[:, 0] if table.ndim == 2 else table


def _by_index(series: Any, ids: Sequence[Hashable], X: Any) -> Any:
    """A Series' values in the agents' order: by id where both sides have ids, else as they are."""
    index, values = series.index, series.to_numpy()
    own_index = X.index if is_pandas(X) else None
    frame = admitted(X) if index.name is not None and hasattr(X, "select") else X
    if is_frame(frame) and index.name is not None and index.name in frame.columns:
        return values[match_ids(frame[index.name].tolist(), index)]
    if own_index is not None and index.equals(own_index):
        return values
    same_rows = own_index is not None and set(index) == set(own_index)
    if not has_ids(index):
        if same_rows:
            raise InputError(
                "the data's rows are in another order than the labels' index: pass "
                "labels.to_numpy() to match by position, or labels.loc[X.index] to match by index"
            )
        return values
    if same_rows and own_index is not None:
        return values[match_ids(own_index.tolist(), index.tolist())]
    return values if isinstance(ids, range) else values[match_ids(ids, index.tolist())]
