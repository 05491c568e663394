"""Conditions that every acceptable plan meets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.centers.slots import Marks, Plan
from propfair.instances.arithmetic import Agents, Floats

Credits = NDArray[np.int16]


class Cut(NamedTuple):
    """In one of the rows at least, the credits of a plan's slots add up to `need`."""

    rows: Credits  # with a column per slot; none is negative
    need: int

    @classmethod
    def of(cls, credits: NDArray[np.generic], need: int) -> "Cut":
        return cls(np.atleast_2d(credits).astype(np.int16), need)

    def holds(self, plan: Plan) -> bool:
        return bool(self.rows[:, plan].sum(axis=1).max() >= self.need)


class Cuts:
    """Many cuts in one table."""

    def __init__(self, slots: int) -> None:
        self.listed: list[Cut] = []
        self.rows = np.zeros((0, slots), np.int16)
        # For each cut, the most credit in any of its rows: one linear condition that it implies.
        self.lines = np.zeros((0, slots), np.int16)
        self.needs = self.heights = np.zeros(0, np.intp)

    def __len__(self) -> int:
        return len(self.listed)

    def extend(self, cuts: Sequence[Cut]) -> None:
        if not cuts:
            return
        self.listed += cuts
        self.rows = np.vstack([self.rows, *(cut.rows for cut in cuts)])
        self.needs = np.append(self.needs, [cut.need for cut in cuts])
        self.heights = np.append(self.heights, [len(cut.rows) for cut in cuts])
        if len(self.rows) == len(self):
            self.lines = self.rows
        else:
            self.lines = np.vstack([self.lines, *(cut.rows.max(axis=0) for cut in cuts)])

    def lacking(self, plan: Sequence[int] | Agents) -> Agents:
        """The credit that these slots lack for each cut. It is 0 or less where the cut holds."""
        return self.needs - _most(self.rows[:, plan].sum(axis=1), self.heights)

    def hold(self, plan: Plan) -> bool:
        return not (self.lacking(plan) > 0).any()

    def penalties(self, others: list[int], added: Agents, fines: Floats) -> Floats:
        """For each slot that could join the `others`: the fines, each times the share unmet."""
        credit = self.rows[:, others].sum(axis=1)
        short = self.needs > _most(credit, self.heights)
        rows = short.repeat(self.heights)
        after = _most(self.rows[rows][:, added] + credit[rows, None], self.heights[short])
        return (fines / self.needs)[short] @ np.maximum(self.needs[short, None] - after, 0)

    def forced(self, opened: Marks, free: Marks, more: int) -> tuple[Marks, Marks] | None:
        """Of the free slots, `more` will open: those that must, and those that cannot.

        None if some cut is out of reach.
        """
        credit = self.rows[:, opened].sum(axis=1)
        short = self.needs > _most(credit, self.heights)
        rows = short.repeat(self.heights)
        lack, offered = (
            self.needs.repeat(self.heights)[rows] - credit[rows],
            self.rows[rows][:, free],
        )
        total, top = offered.sum(axis=1), offered.max(axis=1, initial=0).astype(np.intp)
        possible = np.minimum(total, more * top) >= lack
        ways = np.add.reduceat(possible, _starts(self.heights[short]), dtype=np.intp)
        if not ways.all():
            return None
        only = possible & (ways == 1).repeat(self.heights[short])
        must, cannot = np.zeros_like(free), np.zeros_like(free)
        must[free] = (offered[only] > (total - lack)[only, None]).any(axis=0)
        cannot[free] = (offered[only] < (lack - (more - 1) * top)[only, None]).any(axis=0)
        return must, cannot


def _starts(heights: Agents) -> Agents:
    return heights.cumsum() - heights


def _most(values: Agents, heights: Agents) -> Agents:
    """The largest of each cut's rows."""
    return values if len(values) == len(heights) else np.maximum.reduceat(values, _starts(heights))
