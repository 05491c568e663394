"""The `bnb` engine for more agents than a table of distances can hold.

It refutes what it can, and else says where it got stuck, which is a good start for local search.
"""

from dataclasses import dataclass

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.instances.cells import Splits
from propfair.instances.norms import Norm
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.cell_questions import of_cells
from propfair.models.large.grids import Grids
from propfair.models.large.regions import Region
from propfair.models.question import NONE, UNKNOWN, Answer, Run, Status, within
from propfair.solvers.asking import ask

from . import averaged_regions, cell_cliques
from .layered_cliques import by_layers

_SMALL = 600  # rows, which an exact search settles sooner than more regions would
_FEW_CELLS, _NARROW = 400, 0.005  # if so few cells are this narrow, the kernels can take them
_PROMISING = 0.02  # the width from which a region is worth a local search


def answer(question: LossQuestion, effort: Effort) -> Run:
    search = question.progress.pop("regions", None)
    if search and search.question.alpha == question.alpha:
        return (yield from search.run(effort))
    norm, is_clique = Norm.of(question.instance.space), question.kernel == "clique"
    places = np.arange(len(question.agents))
    if norm is not None:
        splits = Splits.of(norm.space.coordinates[question.agents])
        copies = question.instance.copies[question.agents]
        grids, places = Grids(norm, splits, copies, question.limits_above()), splits.rows
        if len(clumps := np.flatnonzero(grids.widths > _NARROW)) <= _FEW_CELLS:
            coarse, _ = of_cells(question, norm, splits, clumps)
            if (yield from within(ask(coarse, effort, set()), 1)).status is Status.NONE:
                return NONE
        if norm.has_cells and (is_clique or question.averaged):
            whole = Region.whole(grids, question.size, question.shared)
            search = _RegionSearch(question, [whole], search.hinted if search else [])
            return (yield from search.run(effort))
    if is_clique:
        return (yield from by_layers(question, places, effort))
    return (yield from _by_least_stake(question, effort))


def _by_least_stake(question: LossQuestion, effort: Effort) -> Run:
    """A group's shared limit is either above the median or not. Both leave more to peel."""
    stakes = question.stakes
    below = np.sort(stakes[stakes < stakes.max()])
    if not question.shared or len(below) < len(stakes) / 20:
        return UNKNOWN
    middle = below[len(below) // 2]
    low = question.among(slice(None), stakes=np.minimum(stakes, middle))
    for part in (question.among(np.flatnonzero(stakes > middle)), low):
        if (found := (yield from ask(part, effort, set()))).status is not Status.NONE:
            return found
    return NONE


@dataclass
class _RegionSearch:
    question: LossQuestion
    open_regions: list[Region]
    hinted: list[Floats]  # the places that local search has been pointed to

    def run(self, effort: Effort) -> Run:
        question = self.question
        step = (cell_cliques if question.kernel == "clique" else averaged_regions).step
        while self.open_regions:
            region = self.open_regions.pop().near_the_box()
            yield 1e-4 + 3e-8 * len(region.cells)
            if region.is_empty:
                continue
            left: Answer | list[Region]
            if region.count <= _SMALL:
                left = yield from ask(region.part_of(question), effort, set())
            else:
                left = region.apart() or (yield from step(question, region, effort))
            if isinstance(left, list):
                self.open_regions += left
                if self._is_promising(left[-1]):
                    question.progress["regions"] = self
                    return left[-1].hint(question)
            elif left.status is not Status.NONE:
                return left
        return NONE

    def _is_promising(self, region: Region) -> bool:
        """Whether it is small, has outlasted much, and is not where local search has been."""
        if region.is_empty or max(region.cell_width, region.box_width) > _PROMISING:
            return False
        if any(region.width_to(place) < 0.25 for place in self.hinted):
            return False
        self.hinted.append(region.box.low)
        return True
