"""The groups that have been seen to deviate, each with a weight that grows while it still does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents, Floats

_CAPACITY = 1500


class Pool(NamedTuple):
    """A row per group, padded with copies of a member. A member is content up to its limit."""

    places: Agents  # of the members, in the flattened table of losses
    limits: Floats
    scales: Floats  # what an excess over a limit is measured against
    weights: Floats


class Groups:
    """A full pool forgets the group that deviated longest ago."""

    def __init__(self, width: int) -> None:
        shape = (_CAPACITY, width)
        self.table = Pool(np.zeros(shape, np.intp), np.zeros(shape), *np.ones((2, _CAPACITY)))
        self.seen, self.clock = np.zeros(_CAPACITY, dtype=np.intp), 1
        self.keys: list[bytes] = []
        self.known: set[bytes] = set()

    @property
    def pool(self) -> Pool:
        return self.first(len(self.keys))

    def first(self, count: int) -> Pool:
        return Pool._make(column[:count] for column in self.table)

    def add(self, places: Agents, limits: Floats, scale: float, weight: float) -> None:
        # The limits tell apart groups that take different parts of the same rows.
        key = np.sort(places).tobytes() + np.sort(limits).astype(np.float32).tobytes()
        if key in self.known:
            return
        if (more := len(places) - self.table.places.shape[1]) > 0:
            wider = (np.pad(rows, ((0, 0), (0, more)), "edge") for rows in self.table[:2])
            self.table = Pool._make([*wider, *self.table[2:]])
        row = int(self.seen.argmin())
        self.known.difference_update(self.keys[row : row + 1])
        self.known.add(key)
        self.keys[row : row + 1] = [key]
        for column, values in zip(self.table, (places, limits), strict=False):
            column[row], column[row, : len(values)] = values[0], values
        self.table.scales[row], self.table.weights[row], self.seen[row] = scale, weight, self.clock

    def fade(self, decay: float, least: float, most: float) -> None:
        np.clip(self.table.weights * decay, least, most, out=self.table.weights)

    def press(self, violated: NDArray[np.bool_], growth: float) -> None:
        rows = np.flatnonzero(violated)
        self.clock += 1
        self.table.weights[rows] *= growth
        self.seen[rows] = self.clock
