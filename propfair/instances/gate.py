"""The one gate for data given in Python: it admits the types it knows and refuses the rest.

`np.asarray` makes something of almost anything: node numbers of a graph, and the hidden values of
a masked array. No library is imported here before an object of its own has turned up.
"""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from os import PathLike
from typing import Any

import numpy as np

from propfair.errors import InputError

MAX_SPARSE_CELLS = 250_000_000  # of a sparse table that is made dense
_NARROW = 3  # columns; up to here a table is no larger dense than sparse

_WAYS_OUT: dict[Any, str] = {
    Mapping: "pass a DataFrame made from it, or the array that it holds",
    Set: "it has no order, so pass a list",
    Iterator: "it can be read only once, so pass list(...) of it",
    object: "pass a NumPy array, a list of rows, or a pandas, Polars or Arrow table",
}


def is_a(data: object, module: str, *classes: str) -> bool:
    """`isinstance` without an import: a library that is not loaded has made no objects."""
    if type(data) is np.ndarray or (library := sys.modules.get(module)) is None:
        return False
    return isinstance(data, tuple(getattr(library, name, ()) for name in classes))


def is_pandas(data: object) -> bool:
    return is_a(data, "pandas", "DataFrame", "Series")


def is_frame(data: object) -> bool:
    return is_a(data, "pandas", "DataFrame")


def is_graph(data: object) -> bool:
    return is_a(data, "networkx", "Graph")


def is_sparse(data: object) -> bool:
    return is_a(data, "scipy.sparse", "sparray", "spmatrix")


def admitted(data: Any, what: str = "X", *, distances: bool = False, sparse: bool = False) -> Any:
    """`data` as a plain ndarray, a sequence, or a pandas DataFrame or Series.

    A caller that takes `sparse` points gets a SciPy table as it is.
    """
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            raise InputError(f"{what} cannot be a structured array: pass pandas.DataFrame(array)")
        if type(data) is not np.ndarray:
            _refuse_masked([data], what)
        return np.asarray(data)
    if isinstance(data, str | bytes | PathLike):
        raise InputError(f"{what} must be data, not a name: use load_dataset({str(data)!r:.80})")
    if isinstance(data, Sequence):
        _refuse_masked(data, what)
        return data if isinstance(data, list | tuple | range) else list(data)
    if is_pandas(data):
        return data
    if is_sparse(data):
        _refuse_damaged(data, what)
        kept = sparse and not distances and data.ndim == 2 and data.shape[1] > _NARROW
        return data if kept else _dense(data, what, distances)
    if is_graph(data):
        raise InputError(f"{what} cannot be a graph here: see Instance.from_graph and its .matrix")
    if (table := _as_pandas(data, what)) is not None:
        return table
    kind = f"{type(data).__module__.split('.')[0]}.{type(data).__name__}".removeprefix("builtins.")
    # Tensors and the like: one type of number throughout, and no column that could be an id.
    if all(hasattr(data, name) for name in ("__array__", "shape", "dtype")):
        try:
            array = np.asanyarray(data)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{what}, a {kind}, gives no NumPy array: {error}") from None
        return admitted(array, what)
    way_out = next(advice for base, advice in _WAYS_OUT.items() if isinstance(data, base))
    way_out = "pass its .instance" if hasattr(data, "instance") else way_out
    raise InputError(f"{what} cannot be of type {kind}: {way_out}")


def _refuse_masked(rows: Sequence[Any], what: str) -> None:
    if "numpy.ma" not in sys.modules or {*map(type, rows)} <= {list, tuple, int, float, str}:
        return
    if any(map(np.ma.is_masked, rows)):
        raise InputError(f"some values of {what} are masked: drop their rows, or use .filled(...)")


def _refuse_damaged(sparse: Any, what: str) -> None:
    """SciPy's conversions and arithmetic trust the indices."""
    try:
        if hasattr(sparse, "check_format"):
            sparse.copy().check_format()
    except ValueError as error:
        raise InputError(f"{what}: this is a damaged sparse table: {error}") from None


def _dense(sparse: Any, what: str, distances: bool) -> Any:
    if distances:
        raise InputError("a sparse distance matrix leaves distances out: pass a dense one")
    if math.prod(sparse.shape) > MAX_SPARSE_CELLS:
        raise InputError(
            f"the shape {sparse.shape} of {what} is past the limit of {MAX_SPARSE_CELLS:,} cells "
            "for a sparse table that must be made dense. Sparse agents under euclidean, "
            "sqeuclidean or cosine distance never are: use one of those, a sample, or fewer "
            "columns, as from TruncatedSVD"
        )
    return sparse.toarray()


def _as_pandas(data: Any, what: str) -> Any:
    """Another library's frame or series, so that one set of rules finds its ids and features."""
    if is_a(data, "pyarrow", "Array", "RecordBatch"):  # narwhals reads only their chunked forms
        return data.to_pandas()
    import narwhals as nw

    table = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(table, nw.LazyFrame):
        raise InputError(
            f"{what} cannot be a lazy frame, whose rows have no fixed order: collect it first"
        )
    if isinstance(table, nw.Series):
        return table.to_pandas().rename(table.name or None)
    return table.to_pandas() if isinstance(table, nw.DataFrame) else None
