"""Tables of points that store no zeros, and what dense and sparse tables both must do."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from propfair.instances.arithmetic import Agents, Numbers, numeric_array, refuse_not_finite
from propfair.instances.gate import is_sparse

# A `csr_array` in which each row lists its columns once and in order, and none of them is 0.
SparseRows: TypeAlias = Any


def sparse_rows(table: Any, what: str) -> SparseRows:
    """A checked copy of an admitted SciPy table. Repeated entries add up, as in SciPy."""
    rows = csr_array(table.copy())
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if rows.dtype.kind == "f" and len(bad := np.flatnonzero(~np.isfinite(rows.data))):
        place = row_of_entries(rows)[bad[0]], rows.indices[bad[0]]
        refuse_not_finite(rows.data[bad[0]], place, what)
    numeric_array(rows.data, what)
    return rows


def with_entries(rows: SparseRows, entries: Numbers) -> SparseRows:
    """The same table with other numbers in the stored places."""
    changed = csr_array((entries, rows.indices, rows.indptr), rows.shape, copy=True)
    changed.eliminate_zeros()
    return changed


def row_of_entries(rows: SparseRows) -> Agents:
    return np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))


def by_row(rows: SparseRows, entries: Numbers) -> list[Numbers]:
    """Something that each stored entry has, cut into rows."""
    return [entries[start:end] for start, end in pairwise(rows.indptr.tolist())]


def first_equal_rows(rows: SparseRows) -> Agents:
    """For each row, the first row that equals it."""
    seen: dict[bytes, int] = {}
    entries = np.rec.fromarrays([rows.indices, rows.data])
    packed, ends = entries.tobytes(), (rows.indptr.astype(np.intp) * entries.itemsize).tolist()
    keys = (packed[start:end] for start, end in pairwise(ends))
    return np.fromiter(map(seen.setdefault, keys, range(rows.shape[0])), np.intp, rows.shape[0])


def narrowed(points: Any) -> tuple[Any, Agents]:
    """The table and which columns it keeps: so few that a dense row is no larger than the table."""
    if not is_sparse(points) or points.shape[1] <= points.nnz:
        return points, np.arange(points.shape[1])
    used = np.union1d(points.indices, [0])
    entries = points.data, used.searchsorted(points.indices), points.indptr
    return csr_array(entries, (points.shape[0], len(used))), used


def stacked(tables: Sequence[Any]) -> Any:
    """One table under another. It is sparse if any of them is."""
    if any(map(is_sparse, tables)):
        return vstack([*map(csr_array, tables)], format="csr")
    return np.concatenate(tables)


def same_points(one: Any, other: Any) -> bool:
    if is_sparse(one) and is_sparse(other):
        return one.shape == other.shape and not (one != other).nnz
    return np.array_equal(one, other)


def dense(small: Any) -> Numbers:
    return small.toarray() if is_sparse(small) else small
