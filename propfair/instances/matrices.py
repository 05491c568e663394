"""Checks on distances that the user gives."""

import math
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, numeric_array, whole_units
from propfair.instances.gate import is_frame

_LARGEST = 1e300  # sums of distances must stay finite
_SINGLE = 2.0**-23  # the precision of float32
_IF_DIRECTED = (
    "If that is meant, give --directed (in Python, Instance.from_distances(D, directed=True))"
)


def distance_table(values: Any, *, square: bool, directed: bool = False) -> tuple[Numbers, Number]:
    """Non-negative distances and their unit, which is a Fraction when they are exact.

    A `square` table has a zero diagonal, and is symmetric unless `directed`. Floats may miss
    that, and zero, by the rounding noise of their type. It may be condensed, as by SciPy's `pdist`.
    """
    given = numeric_array(values, "the distances", distances=True)
    if square and given.ndim == 1:
        given = _uncondensed(given)
    if given.ndim != 2 or given.size == 0 or (square and len(given) != given.shape[1]):
        kind = "square" if square else "a table"
        raise InputError(f"a distance matrix must be {kind}, but its shape is {given.shape}")
    unit: Number = 1.0
    if given.dtype.kind == "f":
        table, precision = given.astype(np.float64, order="C"), float(np.finfo(given.dtype).eps)
        noise = _noise(table, precision)
        if square and max(table.diagonal().max(), -table.min()) > noise:
            noise = max(noise, _widened_noise(table))
        if table.max() > _LARGEST:
            raise InputError(f"float distances must be at most {_LARGEST:g}")
    else:
        (table, unit), precision, noise = whole_units(given, max(given.shape)), 0, 0
    _refuse(table < -noise, given, "is negative")
    if square:
        _refuse(np.diag(table.diagonal() > noise), given, "is on the diagonal, which must be zero")
        if not directed and (table != table.T).any():
            allowed = noise + min(256 * precision, 1e-3) * abs(table) if precision else 0
            _refuse(abs(table - table.T) > allowed, given, "is not symmetric", mirror=True)
            table = (table + table.T) / 2
        np.fill_diagonal(table, 0)
    return (np.maximum(table, 0.0, out=table) if precision else table), unit


def in_row_order(distances: Any) -> tuple[Any, list[Any] | None]:
    """The matrix and the names of its agents, if it is a frame that has them on both sides."""
    if is_frame(distances):
        rows, columns = distances.index.tolist(), distances.columns.tolist()
        if len(rows) == len(columns) == len({*rows} & {*columns}):
            return distances.loc[:, rows], None if rows == [*range(len(rows))] else rows
    return distances, None


def condensed_size(length: int) -> int:
    """The number of agents that have about this many pairs."""
    return math.isqrt(2 * length) + 1


def _uncondensed(pairs: Numbers) -> Numbers:
    n = condensed_size(len(pairs))
    if n < 2 or n * (n - 1) != 2 * len(pairs):
        raise InputError(
            f"a distance matrix must be square, or condensed to n(n-1)/2 numbers, not {len(pairs)}"
        )
    table = np.zeros((n, n), pairs.dtype)
    table[~np.tri(n, dtype=bool)] = pairs  # SciPy's squareform cannot move Python's numbers
    return table + table.T


def _noise(table: Numbers, precision: float) -> float:
    """How far from zero rounding may have put a zero."""
    if precision >= _SINGLE and (table == np.floor(table)).all():
        return 0.0
    # The median of a row ignores a far agent, who would make every mistake look like noise.
    typical = float(np.median(table[:: len(table) // 50 + 1], axis=1).min())
    if typical <= 0:
        return 4 * precision * max(float(table.max()), 0)
    return 256 * precision * typical if precision < 1e-6 else 0.0


def _widened_noise(table: Numbers) -> float:
    """What float32 leaves of 1 - 1, as in cosine distances, if no real entry is nearly as small."""
    noise = min(4 * _SINGLE, _noise(table, _SINGLE))
    return 0.0 if ((table > noise) & (table < 16 * noise)).any() else noise


def _refuse(wrong: Numbers, given: Numbers, cause: str, mirror: bool = False) -> None:
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        other = f": the way back is {given[column, row]}. {_IF_DIRECTED}" if mirror else ""
        raise InputError(
            f"the distance {given[row, column]} at row {row}, column {column} (counting from 0) "
            f"{cause}{other}"
        )
