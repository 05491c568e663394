"""All Euclidean distances among a few hundred points, with each pair measured once."""

import math

import numpy as np

from propfair.compiled import ordered_kernel
from propfair.instances.arithmetic import Floats

_BAND = 16  # rows are filled to a multiple of this, so that no vector loop has a remainder


def euclidean_table(points: Floats) -> Floats:
    """Squared gaps are added in the order of the columns, as in every other block."""
    n, dimension = points.shape
    table, columns = np.empty((n, n)), np.zeros((dimension + 3, n + _BAND))
    _fill(table, points, columns, np.empty((2, n + _BAND)))
    return table


@ordered_kernel
def _fill(table: Floats, points: Floats, columns: Floats, sums: Floats) -> None:
    """Two rows and four dimensions at a time. `columns` gets the points transposed, and the zeros
    after them add nothing.
    """
    (n, dimension), s, t = points.shape, sums[0], sums[1]
    for i in range(n):
        for d in range(dimension):
            columns[d, i] = points[i, d]
    for a in range(0, n, 2):
        b, width = min(a + 1, n - 1), (a // _BAND + 1) * _BAND
        for j in range(width):
            s[j] = t[j] = 0.0
        for d in range(0, dimension, 4):
            c0, c1, c2, c3 = columns[d], columns[d + 1], columns[d + 2], columns[d + 3]
            a0, a1, a2, a3, b0, b1, b2, b3 = c0[a], c1[a], c2[a], c3[a], c0[b], c1[b], c2[b], c3[b]
            for j in range(width):
                w, x, y, z = c0[j], c1[j], c2[j], c3[j]
                s[j] = s[j] + (a0 - w) ** 2 + (a1 - x) ** 2 + (a2 - y) ** 2 + (a3 - z) ** 2
                t[j] = t[j] + (b0 - w) ** 2 + (b1 - x) ** 2 + (b2 - y) ** 2 + (b3 - z) ** 2
        for j in range(width):
            s[j], t[j] = math.sqrt(s[j]), math.sqrt(t[j])
        for j in range(b + 1):
            table[a, j], table[b, j] = s[j], t[j]
        for j in range(a):
            table[j, a], table[j, b] = s[j], t[j]
