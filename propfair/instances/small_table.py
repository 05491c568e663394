"""All Euclidean distances among a few hundred points, with each pair measured once."""

import math

import numpy as np

from propfair.compiled import ordered_kernel
from propfair.instances.arithmetic import Floats

_BAND = 16  # rows are filled to a multiple of this, so that no vector loop has a remainder


def euclidean_table(points: Floats) -> Floats:
    """Squared gaps are added in the order of the columns, as in every other block."""
    n, dimension = points.shape
    table, columns = np.empty((n, n)), np.zeros((dimension + 1, n + _BAND))
    _fill(table, points, columns)
    return table


@ordered_kernel
def _fill(table: Floats, points: Floats, columns: Floats) -> None:
    """`columns` gets the points transposed. Its last row holds the sums for one point."""
    n, dimension = points.shape
    sums = columns[dimension]
    for i in range(n):
        for d in range(dimension):
            columns[d, i] = points[i, d]
    for i in range(n):
        width = (i // _BAND + 1) * _BAND
        for j in range(width):
            sums[j] = 0.0
        for d in range(0, dimension - 1, 2):
            a, b, one, other = points[i, d], points[i, d + 1], columns[d], columns[d + 1]
            for j in range(width):
                sums[j] = sums[j] + (a - one[j]) ** 2 + (b - other[j]) ** 2
        last = points[i, dimension - 1]
        for j in range(width if dimension % 2 else 0):
            sums[j] += (last - columns[dimension - 1, j]) ** 2
        for j in range(width):
            sums[j] = math.sqrt(sums[j])
        for j in range(i + 1):
            table[i, j] = table[j, i] = sums[j]
