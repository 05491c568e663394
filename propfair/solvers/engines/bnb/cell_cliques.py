"""Max loss on cells: which cells of a region could be in an answer at all."""

from collections.abc import Generator

import numpy as np

from propfair.effort import Effort
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.cell_questions import of_balls
from propfair.models.large.regions import FINEST, MOST_CELLS, Region, Step
from propfair.models.question import NONE, Status
from propfair.solvers.asking import ask

from .layered_cliques import by_layers

_USEFUL = 0.15  # the width from which cells rule anything out
_LIGHT = 2.4  # quotas, which layers refute sooner than finer cells would
_MARGIN = 0.05  # of a limit; cells this near to a clique are kept with it, which saves searches


def step(question: LossQuestion, region: Region, effort: Effort) -> Step:
    """Narrow a region on ever finer cells while that pays, and leave the rest to layers."""
    is_light = False
    if region.cell_width < _USEFUL and len(region.cells) <= MOST_CELLS:
        region = yield from in_cliques(question, region, effort)
        if region.is_empty:
            return NONE
        is_light = region.weight < _LIGHT * region.size
    can_refine = region.cell_width > FINEST and region.count > MOST_CELLS and not is_light
    if can_refine and len((finer := region.finer()).cells) <= MOST_CELLS:
        return [finer]
    return (yield from by_layers(question, region.places, effort))


def in_cliques(
    question: LossQuestion, region: Region, effort: Effort
) -> Generator[float, None, Region]:
    """A shared limit is taken in narrow ranges, and a cell stays if it does in any of them."""
    left, parts, highest = list[Region](), [region], 0.0
    while parts:
        if (part := parts.pop().near_the_box()).is_empty:
            continue
        part = part.tightened()
        highest = max(highest, top := part.least[1] if part.least else 0)
        # A range from 0 never gets narrow beside its own limits.
        if part.limit_width > part.cell_width and top > part.cell_width * highest:
            parts += part.by_least_limit()
        elif not (part := (yield from _at_own_limits(question, part, effort))).is_empty:
            left.append(part)
    return region.joined(left)


def _at_own_limits(
    question: LossQuestion, region: Region, effort: Effort
) -> Generator[float, None, Region]:
    """Keep the cells of each clique that is found, until no clique has any other cell."""
    grid, cells, norm = region.grid, region.cells, region.grids.norm
    balls = grid.centroids[cells], grid.radii[cells], grid.weights[cells]
    table = (instance := of_balls(question.instance, norm, *balls)).unit_matrix
    limits = norm.distances_above(region.limits)
    whole = type(question)(question.loss, instance, instance.everyone, limits, 1.0, question.size)
    yield 1e-8 * table.size
    gaps, left = np.full(len(cells), np.inf), whole.presolved(effort)  # to a clique, over the limit
    while left is not None and (kept := np.count_nonzero(gaps[left.agents] <= _MARGIN)) < len(
        left.agents
    ):
        ranked = np.argsort(gaps[left.agents], kind="stable")
        found = yield from ask(
            left.among(ranked, bounds=np.full(len(ranked), np.inf), first_anchor=kept),
            effort,
            set(),
        )
        if found.status is Status.NONE:
            break
        if found.group is None:
            return region
        with np.errstate(all="ignore"):  # a limit may be 0
            gaps = np.fmin(gaps, table[found.group.agents].min(axis=0) / limits)
        yield 2e-9 * table.size
    is_left = np.isin(instance.everyone, [] if left is None else left.agents)
    return region.only(is_left & (gaps <= _MARGIN))
