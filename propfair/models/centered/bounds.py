"""Bounds for each center, from each agent's best case with it. They ignore who suits whom, so they
are exact where only the center counts.
"""

import numpy as np

from propfair.compiled import lean_kernel
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Numbers
from propfair.instances.weights import Copies


def center_ceilings(
    best: Floats, stakes: Floats, copies: Copies, size: int, shared: bool
) -> tuple[Floats, Floats]:
    """For each row of best cases, a bound on the gain of any group. If the least stake is `shared`,
    the columns must be in order of rising stake, and the second result has the stake that gives it.
    """
    if not shared:
        best, stakes = over_stakes(best, stakes), np.ones_like(stakes)
    bounds, levels = np.zeros((2, len(best)))
    counted = np.full(len(stakes), -1)
    _raise_levels(best, best.argsort(axis=1), stakes, copies, size, bounds, levels, counted)
    return np.maximum(bounds * OUTWARD, 1e-300), levels  # not 0, in case a quotient underflows


def over_stakes(losses: Floats, stakes: Floats) -> Floats:
    """One over each gain."""
    with np.errstate(all="ignore"):
        return np.where(stakes > 0, losses / stakes, np.inf)


@lean_kernel
def _raise_levels(
    best: Floats,
    orders: Agents,
    stakes: Floats,
    copies: Copies,
    size: int,
    bounds: Floats,
    levels: Floats,
    counted: Agents,
) -> None:
    """Of the agents from `first` on, those before `step` in the order of best cases weigh `held`,
    and are the fewest who weigh `size`.
    """
    n = len(stakes)
    for center in range(len(best)):
        order, held, step = orders[center], 0, 0
        for first in range(n):
            while held < size and step < n:
                if order[step] >= first:
                    held, counted[order[step]] = held + copies[order[step]], center
                step += 1
            if held < size:
                break
            gain = stakes[first] / best[center, order[step - 1]] if stakes[first] > 0 else 0.0
            if gain > bounds[center]:
                bounds[center], levels[center] = gain, stakes[first]
            if counted[first] == center:
                held -= copies[first]


def hopeful(best: Numbers, limits: Numbers, copies: Copies, size: int, shared: bool) -> Agents:
    """Who can be in an answer, as positions. It only compares, so it is exact.

    A shared limit is one of the limits. It is above each member's best case, and not above its own.
    """
    able = np.flatnonzero(best < limits)
    if not shared or copies[able].sum() < size:
        return able
    best, limits, copies = best[able], limits[able], copies[able]
    levels = np.sort(limits)
    starts, ends = levels.searchsorted(best, "right"), levels.searchsorted(limits, "right")
    changes = np.zeros(len(levels) + 1, np.int64)
    np.add.at(changes, starts, copies)
    np.subtract.at(changes, ends, copies)
    heavy_below = np.append(0, (changes.cumsum() >= size).cumsum())
    return able[heavy_below[ends] > heavy_below[starts]]
