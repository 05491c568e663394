"""Lengths from one point to many, under the 1-, 2- or ∞-norm. The many have a row per dimension."""

import numpy as np

from propfair.compiled import inlined_step, lean_kernel, lean_step
from propfair.instances.arithmetic import Floats


@inlined_step
def with_gap(length: float, gap: float, order: float) -> float:
    """A length with one more dimension. Under the 2-norm it is still squared."""
    if order == 2:
        return length + gap * gap
    return length + abs(gap) if order == 1 else max(length, abs(gap))


@lean_step
def measure_from(x: Floats, table: Floats, start: int, order: float, found: Floats) -> None:
    """To the points from `start` on, as many as `found` holds. They are left as by `with_gap`."""
    for j in range(len(found)):
        found[j] = 0.0
    for d in range(len(x)):
        coordinates, here = table[d, start:], x[d]
        for j in range(len(found)):
            found[j] = with_gap(found[j], coordinates[j] - here, order)


@lean_kernel
def fill_lengths(points: Floats, table: Floats, order: float, block: Floats) -> None:
    for i in range(len(points)):
        row = block[i]
        measure_from(points[i], table, 0, order, row)
        for j in range(len(row) if order == 2 else 0):
            row[j] = np.sqrt(row[j])
