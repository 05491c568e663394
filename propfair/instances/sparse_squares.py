"""Squared Euclidean distances between sparse rows, as |a|² + |b|² − 2a·b where that is accurate.

Let u = 2⁻⁵³, S = |a|² + |b|², and let the shorter row have m entries. The product has at most m
terms, whose sizes add up to at most S/2, so twice its error is at most muS. A squared length is off
by at most 2u of itself, and by 16u more if it is taken for 1. Two additions make it (m + 24)uS at
most. Where that could be more than `ACCURACY` of the result, the gaps themselves are squared.

SciPy adds the terms of a product in the order of the columns. So a distance depends on its two rows
alone: tables are symmetric, and no tie moves between blocks.
"""

import math

import numpy as np

from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.sparse_points import SparseRows, by_row, first_equal_rows, narrowed

ACCURACY = 1e-12
_ROUNDING = 2.0**-53
_GAP_ENTRIES = 1 << 20


class SparseSquares:
    def __init__(self, points: SparseRows) -> None:
        self.points, self.locations = narrowed(points)[0], first_equal_rows(points)
        self.entries = np.diff(points.indptr)
        self.lengths = np.array([math.fsum(x.tolist()) for x in by_row(points, points.data**2)])
        # Unit vectors that share no column, as most documents do, are then exactly tied.
        self.lengths[abs(self.lengths - 1) <= 16 * _ROUNDING] = 1

    def between(self, rows: Agents, columns: Agents) -> Floats:
        if len(columns) > len(rows):  # SciPy must transpose the second factor
            return self.between(columns, rows).T.copy()
        squares = (self.points[rows] @ self.points[columns].T).toarray()
        sums = self.lengths[rows, None] + self.lengths[columns]
        squares *= -2
        squares += sums
        row_share, column_share = (
            (self.entries[x] + 24) * (_ROUNDING / ACCURACY) for x in (rows, columns)
        )
        sums *= np.minimum(row_share[:, None], column_share)
        i, j = np.nonzero(squares < sums)
        squares[i, j] = 0
        apart = self.locations[rows[i]] != self.locations[columns[j]]
        i, j = i[apart], j[apart]
        squares[i, j] = self._from_gaps(rows[i], columns[j])
        return squares

    def _from_gaps(self, starts: Agents, ends: Agents) -> Floats:
        squares = np.empty(len(starts))
        longest = self.entries[starts].max(initial=1) + self.entries[ends].max(initial=1)
        step = max(1, _GAP_ENTRIES // int(longest))
        for first in range(0, len(starts), step):
            some = slice(first, first + step)
            gaps = self.points[starts[some]] - self.points[ends[some]]
            gaps.data **= 2
            squares[some] = gaps.sum(axis=1)
        return squares
