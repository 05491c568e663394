"""A value for each agent, such as a label or a weight, put in the order of the agents."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence, ValuesView
from itertools import repeat
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.gate import admitted, is_frame, is_pandas
from propfair.reading.cells import name_key
from propfair.reading.column_roles import listed, listing, names_an_id


def has_ids(index: Any) -> bool:
    """Whether a pandas index says more than the position of each row."""
    if index.name is not None or index[:1].tolist() not in ([], [0]):
        return True
    if index.dtype == np.int64:
        return not np.array_equal(index, np.arange(len(index)))
    return index.tolist() != list(range(len(index)))


def aligned(given: Any, ids: Sequence[Hashable], X: Any, noun: str) -> tuple[Any, Hashable]:
    """A flat array in the order of the agents, who came as X, and the name of its series."""
    name = None
    if isinstance(given, Mapping):
        values = list(given.values())
        given = [values[place] for place in match_ids(ids, list(given), noun)]
    elif isinstance(given, Iterator | ValuesView):
        given = list(given)
    elif given is None or np.isscalar(given):
        raise InputError(f"{noun}s must be a sequence with one {noun} per agent, not {given!r:.60}")
    elif is_pandas(table := admitted(given, f"the {noun}s")):
        series = one_column(table, noun)
        indexed = is_pandas(given) or series.index.name is not None  # Polars has no index
        given, name = _by_index(series, ids, X, noun) if indexed else series.to_numpy(), series.name
    else:
        given = table
    return _flat(given, len(ids), noun), name


def _flat(given: Any, n: int, noun: str) -> Any:
    array = given
    if not isinstance(given, np.ndarray):  # NumPy would turn [1, "1"] into two equal strings
        small = all(type(value) is int and -1 <= value <= n for value in given)
        array = np.fromiter(given, np.intp if small else object, len(given))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{noun}s must be flat, one per agent, but their shape is {array.shape}")
    if len(array) != n:
        raise InputError(f"there are {len(array):,} {noun}s for {n:,} agents")
    return array


def match_ids(ids: Sequence[Hashable], named: Sequence[Hashable], noun: str = "label") -> list[int]:
    """For each agent, where its id is in `named`. Both sides must name the same agents."""
    ours, theirs = list(ids), list(named)
    if ours == theirs:
        return list(range(len(ours)))
    place = dict(zip(theirs, range(len(theirs)), strict=True))
    places = [*map(place.get, ours, repeat(-1))]
    if len(ours) == len(theirs) and np.array_equal(np.sort(places), np.arange(len(theirs))):
        return places
    if set(ours) != place.keys():
        ours, theirs = [name_key(name) for name in ours], [name_key(name) for name in theirs]
    for keys, side in ((ours, "data"), (theirs, f"{noun}s")):
        if twice := [key for key, count in Counter(keys).items() if count > 1]:
            raise InputError(f"cannot match {noun}s by id: the {side} repeat {listing(twice, 3)}")
    place = {key: position for position, key in enumerate(theirs)}
    if missing := [name for name, key in zip(ids, ours, strict=True) if key not in place]:
        raise InputError(
            f"no {noun} has the id {listing(missing, 3)}: the {noun}s' ids are {listing(named, 3)}"
        )
    if len(theirs) > len(ours):
        extra = [named[place[key]] for key in place.keys() - set(ours)]
        raise InputError(
            f"there are {len(theirs):,} {noun}s for {len(ours):,} agents: "
            f"the data lack {listing(sorted(extra, key=str), 3)}"
        )
    return [place[key] for key in ours]


def agents_places(ids: Sequence[Hashable], index: Any, noun: str) -> list[int] | slice:
    """Where each agent is along one side of a frame: by id where both have ids, else in order."""
    by_id = has_ids(index) and not isinstance(ids, range)
    return match_ids(ids, index.tolist(), noun) if by_id else slice(None)


def one_column(table: Any, noun: str) -> Any:
    if table.ndim == 2 and table.shape[1] == 2:
        table = table.set_index([*filter(names_an_id, table.columns)][:1] or table.index)
    if table.ndim == 2 and table.shape[1] != 1:
        raise InputError(f"the {noun}s must be one column, or two with ids, not {table.shape[1]}")
    return table.iloc[:, 0] if table.ndim == 2 else table


def _by_index(series: Any, ids: Sequence[Hashable], X: Any, noun: str) -> Any:
    """A Series' values in the agents' order: by id where both sides have ids, else as they are."""
    index, values = series.index, series.to_numpy()
    own_index = X.index if is_pandas(X) else None
    frame = admitted(X) if index.name is not None and hasattr(X, "select") else X
    if is_frame(frame) and index.name is not None and index.name in frame.columns:
        return values[match_ids(listed(frame[index.name]), listed(index), noun)]
    if own_index is not None and index.equals(own_index):
        return values
    same_rows = own_index is not None and {*listed(index)} == {*listed(own_index)}
    if not has_ids(index):
        if same_rows:
            raise InputError(
                f"the data's rows are in another order than the {noun}s' index: pass "
                f"{noun}s.to_numpy() to match by position, or {noun}s.loc[X.index] to match by "
                "index"
            )
        named = own_index is None and not isinstance(ids, range)
        if named and list(ids) != list(index) and set(ids) == set(index):
            raise InputError(
                f"the agents' ids are the numbers of the {noun}s' index, in another order: pass "
                f"{noun}s.to_numpy() to match by position, or {noun}s.to_dict() to match by id"
            )
        return values
    if same_rows and own_index is not None:
        return values[match_ids(listed(own_index), listed(index), noun)]
    return values if isinstance(ids, range) else values[match_ids(ids, listed(index), noun)]
