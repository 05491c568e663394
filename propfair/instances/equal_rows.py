"""Which rows of a dense table of numbers are equal, in about the time of one sort of integers."""

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents, Numbers

_FEW = 1000  # rows; up to here it is quicker to sort the rows themselves
_PIECE = 1 << 16  # entries, which stay in the cache


def first_equal_dense(rows: Numbers) -> Agents:
    """For each row, the first row that equals it. The entries are float64 or int64."""
    if len(rows) <= _FEW:
        return _by_sorting(rows)
    first = _first_with_same_hash(rows)
    later = np.flatnonzero(first != np.arange(len(rows)))
    differs, height = np.zeros(len(later), bool), _height(rows)
    for start in range(0, len(later), height):
        some = later[start : start + height]
        differs[start : start + height] = (rows[some] != rows[first[some]]).any(axis=1)
    if len(collided := later[differs]):  # all copies of such a row are among them, too
        first[collided] = collided[_by_sorting(rows[collided])]
    return first


def _by_sorting(rows: Numbers) -> Agents:
    plain = np.ascontiguousarray(rows + 0)  # -0.0 becomes 0.0
    keys = plain.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return first[group]


def _first_with_same_hash(rows: Numbers) -> Agents:
    """A row's position takes the low bits of its hash, so that a plain sort carries it along."""
    bits = len(rows).bit_length()
    keys = _hashes(rows) >> bits << bits | np.arange(len(rows), dtype=np.uint64)
    keys.sort()
    order = (keys & ((1 << bits) - 1)).astype(np.intp)
    keys >>= bits
    repeats = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    run_starts = np.maximum.accumulate(np.where(np.diff(repeats, prepend=-1) > 1, repeats - 1, 0))
    first = np.arange(len(rows))
    first[order[repeats]] = order[run_starts]
    return first


def _hashes(rows: Numbers) -> NDArray[np.uint64]:
    factors = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64) | 1
    hashes, height = np.empty(len(rows), np.uint64), _height(rows)
    for start in range(0, len(rows), height):
        words = (rows[start : start + height] + 0).view(np.uint64)
        hashes[start : start + height] = (words ^ words >> 32) @ factors
    return hashes


def _height(rows: Numbers) -> int:
    return max(1, _PIECE // rows.shape[1])
