"""The `bnb` engine for more agents than a table of distances can hold.

It refutes what it can, and else says where it got stuck, which is a good start for local search.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.instances.cells import Splits
from propfair.instances.group import Group
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.norms import Norm
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.cell_questions import of_cells
from propfair.models.large.regions import Grids, Region
from propfair.models.question import NONE, UNKNOWN, Answer, Run, Status, within
from propfair.solvers.asking import ask

from .cell_cliques import in_cliques
from .layered_cliques import by_layers

# The work on one region. It gives an answer, or the regions that are left of it.
_Step: TypeAlias = Generator[float, None, Answer | list[Region]]

_SMALL = 600  # rows, which an exact search settles sooner than more regions would
_PLAIN_DIMENSIONS = 3  # in more, splitting the box is slower than an exact search
_FEW_CELLS, _NARROW = 400, 0.005  # if so few cells are this narrow, the kernels can take them
_NARROW_RANGE = 0.04  # of least limits
_LIGHT = 2.4  # quotas, which layers refute sooner than finer cells would
_FINEST = 0.003  # like all widths here, over the limit
_PROMISING = 0.02  # the width from which a region is worth a local search
_MOST_CELLS, _USEFUL = 2800, 0.15  # for a search of cliques, and the width from which it pays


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
        step = _max if question.kernel == "clique" else _average
        while self.open_regions:
            region = self.open_regions.pop().near_the_box()
            yield 1e-4 + 3e-8 * len(region.cells)
            if region.is_empty:
                continue
            left: Answer | list[Region]
            if region.count <= _SMALL:
                left = yield from ask(region.part_of(question), effort, set())
            else:
                left = region.apart() or (yield from step(question, effort, region))
            if isinstance(left, list):
                self.open_regions += left
                if self._is_promising(left[-1]):
                    question.progress["regions"] = self
                    return _hint(question, left[-1])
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


def _hint(question: LossQuestion, region: Region) -> Answer:
    return Answer(Status.UNKNOWN, Group(np.sort(question.agents[region.places])))


def _average(question: LossQuestion, effort: Effort, region: Region) -> _Step:
    region = yield from region.peeled(effort)
    if region.is_empty:
        return NONE
    region = region.tightened()
    if region.cell_width < _FINEST:
        if region.count > DENSE_LIMIT:
            return _hint(question, region)
        return (yield from ask(region.part_of(question), effort, set()))
    # Finer cells cost less than a split, which has to be repeated in every dimension.
    if region.cell_width > min(0.7 * max(region.box_width, 2 * region.limit_width), 0.5):
        return [region.finer()]
    if region.box_width > 1:
        if region.limit_width > _NARROW_RANGE and region.count > _MOST_CELLS:
            is_easy = (yield from region.sketch(1).peeled(effort)).is_empty
            return [region.finer()] if is_easy else region.by_least_limit()
        if len(region.box.low) > _PLAIN_DIMENSIONS and region.count <= DENSE_LIMIT:
            return (yield from ask(region.part_of(question), effort, set()))
        is_coarse = region.cell_width > _NARROW_RANGE
        if is_coarse and (yield from region.sketch(0.97).peeled(effort)).is_empty:
            return [region.finer()]
    return region.halves()


def _max(question: LossQuestion, effort: Effort, region: Region) -> _Step:
    if region.cell_width < _USEFUL and len(region.cells) <= _MOST_CELLS:
        region = yield from in_cliques(question, region, effort)
        if region.is_empty:
            return NONE
        if region.weight < _LIGHT * region.size:
            return (yield from by_layers(question, region.places, effort))
    can_refine = region.cell_width > _FINEST and region.count > _MOST_CELLS
    if can_refine and len((finer := region.finer()).cells) <= _MOST_CELLS:
        return [finer]
    return (yield from by_layers(question, region.places, effort))
