"""The `bnb` engine for max loss."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.instances.group import Group
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.clique.question import Clique, ordinal
from propfair.models.question import UNKNOWN, Run

from .clique_kernel import search
from .lanes import ANCHOR, DEPTH, FOUND, NEXT_ANCHOR, AnchorSearch, Lane, anchor_order

_CACHED = 1200  # agents whose distances fit in a processor's cache


def answer(question: Clique, effort: Effort) -> Run:
    if len(question.agents) > DENSE_LIMIT:
        return UNKNOWN
    if "bnb" not in question.progress:
        question.progress["bnb"] = _CliqueSearch(question, effort)
    return (yield from question.progress["bnb"].run(question, effort))


class _CliqueSearch(AnchorSearch):
    def __init__(self, question: Clique, effort: Effort) -> None:
        super().__init__(question, anchor_order(question))
        instance, self.agents = question.instance, question.agents[self.order]
        if instance.is_dense and instance.unit_matrix.dtype != object:  # no copy is needed
            self.distances, self.levels, self.rows = instance.unit_matrix, None, self.agents
        else:
            self.distances, self.levels = ordinal(instance, self.agents, effort)
            self.rows = np.arange(len(self.agents))
        self.agent_of = np.empty(len(self.distances), np.intp)
        self.agent_of[self.rows] = self.agents
        self.coarse: NDArray[np.uint8] = np.empty((0, 0), np.uint8)
        self.low, self.step = 0.0, 1.0
        if len(self.agents) > _CACHED:
            self._coarsen(question.float_limits(self.levels))

    def _coarsen(self, limits: Floats) -> None:
        """Reading distances from memory is most of the work on large inputs in few dimensions."""
        usual = limits[(limits > 1e-290) & (limits < np.inf)]
        if len(usual):
            low, high = np.quantile(usual, [0.02, 0.98])
            self.low, self.step = 0.95 * low, (high - 0.95 * low) / 254
            self.coarse = np.empty(self.distances.shape, np.uint8)
            for start in range(0, len(self.coarse), 16):
                self.coarse[start : start + 16] = self._grades(self.distances[start : start + 16])

    def _grades(self, values: Floats) -> NDArray[np.uint8]:
        """Grades never fall as values rise: a distance of a higher grade is above the limit."""
        top = self.low + 255 * self.step
        return ((values.clip(self.low, top) - self.low) / self.step).astype(np.uint8)

    def lane_arrays(self) -> list[Any]:
        n, words = len(self.order), len(self.order) // 64 + 1
        shapes = [n + 1, (n, words), (n + 2, 2, words), self.size, (4, words), (4, n + 1)]
        return [*(np.empty(shape, np.int64) for shape in shapes), np.empty(2 * n)]

    def limits_of(self, question: Clique) -> Floats:
        for lane in self.lanes:
            if lane.cursor[DEPTH]:  # its graph was built for the old limits
                lane.cursor[DEPTH], lane.cursor[NEXT_ANCHOR] = 0, lane.cursor[ANCHOR]
        return question.float_limits(self.levels)

    def advance(self, lane: Lane, limits: Floats) -> tuple[int, Group | None]:
        coarse_limits = self._grades(limits).astype(np.float64) + 1 if len(self.coarse) else limits
        graph = self.distances, self.rows, limits, self.coarse, coarse_limits
        status = search(*graph, self.shared, lane.cursor, *lane.arrays)
        return status, Group(self.agent_of[lane.arrays[3]]) if status == FOUND else None
