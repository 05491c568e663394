"""The `bnb` engine for max loss."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.group import Group
from propfair.models.below_limits.ordinal import ordinal
from propfair.models.clique.question import Clique
from propfair.models.question import Run
from propfair.solvers.proof_steps import step

from .anchor_search import AnchorSearch, anchor_order
from .clique_kernel import search
from .clique_propagation import LISTS
from .clique_weights import new_scales
from .lanes import ANCHOR, DEPTH, FOUND, NEXT_ANCHOR, Lane

# Agents whose distances fit in the cache of one core, and in that of the processor.
_NEAR, _CACHED = 400, 1200


def answer(question: Clique, effort: Effort) -> Run:
    if "bnb" not in question.progress:
        question.progress["bnb"] = _CliqueSearch(question, effort)
    return (yield from question.progress["bnb"].run(question, effort))


def proof(question: Clique, names: Agents, effort: Effort) -> str:
    """Each group has a last agent, so the anchors are refuted from the last to the first."""
    search = _CliqueSearch(question, effort, screens=False)
    steps = search.refutations(question, names[search.agent_of], effort)
    return "".join(reversed(steps.values())) + step("few")


class _CliqueSearch(AnchorSearch):
    stays_here = *AnchorSearch.stays_here, "one_way", "levels"

    def __init__(self, question: Clique, effort: Effort, screens: bool = True) -> None:
        instance, order = question.instance, anchor_order(question)
        self.agents = question.agents[order]
        # Unless the distances need a change, no copy of them is made.
        if instance.is_dense and instance.unit_matrix.dtype != object and not instance.directed:
            self.distances, self.levels, self.rows = instance.unit_matrix, None, self.agents
        else:
            self.distances, self.levels = ordinal(instance, self.agents, effort)
            self.rows = np.arange(len(self.agents))
        self.one_way = self.distances if instance.directed else None
        self.agent_of = np.zeros(len(self.distances), np.intp)
        self.agent_of[self.rows] = self.agents
        self.copies = None if instance.weighting is None else instance.copies[self.agent_of]
        super().__init__(question, order)
        self.coarse: NDArray[np.uint8] = np.empty((0, 0), np.uint8)
        self.low, self.step = 0.0, 1.0
        # A table of the conflicts serves one set of limits. Grades serve all, but only as a screen.
        self.tabulates = _NEAR < len(self.agents) <= len(self.distances) <= _CACHED
        self.tabulates &= not question.shared
        if len(self.agents) > _CACHED and screens and not instance.directed:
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
        tables = 2, 64 * words, words
        shapes = [n + 1, tables, (n + 2, 3, words), n + 1, (4, words), (LISTS, 64 * words)]
        scales = None if self.copies is None else new_scales(self.copies, n)
        return [*(np.empty(shape, np.int64) for shape in shapes), np.empty(2 * n), scales]

    def tables(self, lane: Lane) -> Iterator[NDArray[Any]]:
        candidates, (conflicts, _), *_, scales = lane.arrays
        yield candidates[-1:]
        count = candidates[-1]
        yield from (candidates[:count], conflicts[:count, : count // 64 + 1])
        if scales is not None:
            yield scales.weights[:count]

    def stacks(self, lane: Lane) -> list[NDArray[Any]]:
        return [lane.arrays[2][: lane.cursor[DEPTH], :, : lane.arrays[0][-1] // 64 + 1]]

    def limits_of(self, question: Clique) -> Floats:
        for lane in self.lanes:
            if lane.cursor[DEPTH]:  # its graph was built for the old limits
                lane.cursor[DEPTH], lane.cursor[NEXT_ANCHOR] = 0, lane.cursor[ANCHOR]
        limits = question.float_limits(self.levels)
        if self.one_way is not None:
            self.distances = _both_ways(self.one_way, limits[self.order], self.shared)
        if self.tabulates:
            reach = np.zeros(len(self.distances))
            reach[self.rows] = limits[self.order]
            is_far = (self.distances >= reach) | (self.distances >= reach[:, None])
            self.coarse = is_far.view(np.uint8)
        return limits

    def advance(self, lane: Lane, limits: Floats) -> int:
        if self.tabulates:
            bars = np.ones(len(limits))
        else:
            bars = self._grades(limits).astype(np.float64) + 1 if len(self.coarse) else limits
        graph = self.distances, self.rows, limits, self.coarse, bars, self.tabulates
        return search(*graph, self.size, self.shared, lane.cursor, lane.log, *lane.arrays)

    def group(self, lane: Lane) -> NDArray[Any]:
        return lane.arrays[3]

    def outcome(self, lane: Lane, status: int) -> Group | None:
        found = self.group(lane)
        return Group(self.agent_of[found[: found[-1]]]) if status == FOUND else None


def _both_ways(distances: Floats, limits: Floats, shared: bool) -> Floats:
    """Symmetric distances that have the same conflicts, at these limits, as the directed ones."""
    felt = distances if shared else np.where(distances < limits[:, None], 0, np.inf)
    return np.maximum(felt, felt.T)
