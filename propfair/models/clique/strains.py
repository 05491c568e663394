"""The strain of a pair is the larger of its two distances over stakes. Under max loss no group
that has both gains more than the inverse, whichever of the two minds it.
"""

import sys

import numpy as np

from propfair.compiled import ordered_kernel
from propfair.instances.arithmetic import Floats
from propfair.models.below_limits.kernel_view import KernelView

_LARGEST = sys.float_info.max


def strained(view: KernelView, stakes: Floats) -> KernelView:
    """The view with strains for distances. They are too large by a few roundings at most."""
    strains = np.empty(view.distances.shape)
    _fill(strains, view.distances, view.columns, stakes, np.empty(len(stakes)))
    return KernelView(strains, strains, view.copies)


@ordered_kernel
def _fill(
    strains: Floats, distances: Floats, columns: Floats, stakes: Floats, inverse: Floats
) -> None:
    for i in range(len(stakes)):
        inverse[i] = 1 / stakes[i] if stakes[i] > 1 / _LARGEST else _LARGEST
    for i in range(len(stakes)):
        row, column, own = distances[i], columns[i], inverse[i]
        for j in range(len(stakes)):
            ours, theirs = row[j] * own, column[j] * inverse[j]
            ours = ours if ours > 0 else 0.0  # ∞/∞ is no strain
            strains[i, j] = theirs if theirs > ours else ours
