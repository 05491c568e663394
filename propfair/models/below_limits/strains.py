"""The strain of a pair is the larger of its two distances over stakes. Under max loss no group
that has both gains more than the inverse, whichever of the two minds it.
"""

import sys

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import lean_step
from propfair.instances.arithmetic import Floats

_LEAST = sys.float_info.min


def inverse_stakes(stakes: Floats) -> Floats:
    """They are finite, and too large by a rounding at most."""
    return 1 / np.maximum(stakes, _LEAST)


@lean_step
def fill_strains(
    strains: NDArray[np.int64], agent: int, distances: Floats, columns: Floats, inverse: Floats
) -> None:
    """The bits of an agent's strain with each other. Both of a pair get the very same."""
    row, column, own = distances[agent], columns[agent], inverse[agent]
    for j in range(len(strains)):
        ours, theirs = row[j] * own, column[j] * inverse[j]
        ours = ours if ours > 0 else 0.0  # ∞/∞ is no strain
        strains[j] = np.float64(theirs if theirs > ours else ours).view(np.int64)
