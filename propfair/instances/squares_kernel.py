"""Squared Euclidean distances between many points, at about the speed of a matrix product.

A product cancels, and its last bits depend on the shape of the block. Here each pair's squared gaps
are added in the order of the columns, and many pairs at once. So a distance depends on its two
points alone: tables are symmetric, copies are alike to all, and no tie moves between blocks.
"""

import numpy as np

from propfair.compiled import ordered_kernel
from propfair.instances.arithmetic import Agents, Floats

# A tile has this many points and dimensions, and stays in the cache while all the rows pass.
_POINTS, _DEPTH = 64, 48


def squared_distances(points: Floats, rows: Agents, columns: Agents) -> Floats:
    if len(columns) < min(len(rows), _POINTS):
        return squared_distances(points, columns, rows).T.copy()
    squares = np.empty((len(rows), len(columns)))
    rows, columns = (np.ascontiguousarray(x, np.intp) for x in (rows, columns))
    sums = np.empty((len(rows) + 1, _POINTS))
    _fill(squares, points, rows, columns, np.zeros((_DEPTH, _POINTS)), sums)
    return squares


@ordered_kernel
def _fill(
    squares: Floats, points: Floats, rows: Agents, columns: Agents, tile: Floats, sums: Floats
) -> None:
    """Two rows and four dimensions at a time. Sums past the last row or column are not used."""
    for start in range(0, len(columns), _POINTS):
        width = min(_POINTS, len(columns) - start)
        for i in range(len(sums)):
            for j in range(_POINTS):
                sums[i, j] = 0.0
        for first in range(0, points.shape[1], _DEPTH):
            depth = min(_DEPTH, points.shape[1] - first)
            for j in range(width):
                point = points[columns[start + j], first:]
                for d in range(depth):
                    tile[d, j] = point[d]
            for i in range(0, len(rows), 2):
                a, b = points[rows[i], first:], points[rows[min(i + 1, len(rows) - 1)], first:]
                s, t = sums[i], sums[i + 1]
                for d in range(0, depth - 3, 4):
                    a0, a1, a2, a3 = a[d], a[d + 1], a[d + 2], a[d + 3]
                    b0, b1, b2, b3 = b[d], b[d + 1], b[d + 2], b[d + 3]
                    for j in range(_POINTS):
                        w, x, y, z = tile[d, j], tile[d + 1, j], tile[d + 2, j], tile[d + 3, j]
                        s[j] = s[j] + (a0 - w) ** 2 + (a1 - x) ** 2 + (a2 - y) ** 2 + (a3 - z) ** 2
                        t[j] = t[j] + (b0 - w) ** 2 + (b1 - x) ** 2 + (b2 - y) ** 2 + (b3 - z) ** 2
                for d in range(depth - depth % 4, depth):
                    a0, b0 = a[d], b[d]
                    for j in range(_POINTS):
                        s[j] += (a0 - tile[d, j]) ** 2
                        t[j] += (b0 - tile[d, j]) ** 2
        for i in range(len(rows)):
            for j in range(width):
                squares[i, start + j] = sums[i, j]
