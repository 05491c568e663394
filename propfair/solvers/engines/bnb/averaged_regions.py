"""One region under average loss: peel it, and then make its cells finer or split it."""

from collections.abc import Generator

import numpy as np

from propfair.effort import Effort
from propfair.instances.cells import Cells, Splits
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.norms import ROUNDING
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.centroid_peeling import least_strains
from propfair.models.large.grids import Grids
from propfair.models.large.regions import FINEST, MOST_CELLS, Region, Step
from propfair.models.question import NONE
from propfair.solvers.asking import ask

_PLAIN_DIMENSIONS = 3  # in more, splitting the box is slower than an exact search
_NARROW = 0.04  # a width from which a guess by a sample is too rough
_BLOCKS = 120  # at most, for each quota and over the width of a cell
_NEARLY = 0.95  # a strain that is worth asking about again
_SKETCH, _DEEP = 2500, 20  # cells, and a depth at which no two of them share a block


def step(question: LossQuestion, region: Region, effort: Effort) -> Step:
    region = yield from peeled(region, effort)
    if region.is_empty:
        return NONE
    region = region.tightened()
    if region.cell_width < FINEST:
        if region.count > DENSE_LIMIT:
            return region.hint(question)
        return (yield from ask(region.part_of(question), effort, set()))
    # Finer cells cost less than a split, which has to be repeated in every dimension.
    if region.cell_width > min(0.7 * max(region.box_width, 2 * region.limit_width), 0.5):
        return [region.finer()]
    if region.box_width > 1:
        if region.limit_width > _NARROW and region.count > MOST_CELLS:
            is_easy = (yield from peeled(_sketch(region, 1), effort)).is_empty
            return [region.finer()] if is_easy else region.by_least_limit()
        if len(region.box.low) > _PLAIN_DIMENSIONS:
            if region.count <= DENSE_LIMIT:
                return (yield from ask(region.part_of(question), effort, set()))
            if region.cell_width > 4 * _NARROW:
                return [region.finer()]
        is_coarse = region.cell_width > _NARROW
        if is_coarse and (yield from peeled(_sketch(region, 0.97), effort)).is_empty:
            return [region.finer()]
    return region.halves()


def peeled(region: Region, effort: Effort) -> Generator[float, None, Region]:
    """Without the cells that are hopeless. Most rounds ask only about those that nearly were."""
    strains, is_full, size = np.ones(len(region.cells)), True, region.size
    while (spare := region.weight - size) >= 0:
        cells = _in_blocks(region)
        assert cells.margins is not None
        reaches = (region.limits + cells.margins) * (1 + ROUNDING)
        is_asked = (strains > _NEARLY) | is_full
        found, work = least_strains(cells, reaches, is_asked, region.box, size, effort)
        is_kept = ~(found >= 1)
        region, strains = region.only(is_kept), np.where(is_asked, found, strains)[is_kept]
        yield work + 3e-4 + 5e-8 * len(reaches)
        is_stuck = spare - (region.weight - size) <= min(spare / 30, size / 50)
        if is_stuck and is_asked.mean() > 0.8:
            break
        is_full = is_stuck
    return region


def _in_blocks(region: Region) -> Cells:
    """Wider cells, of its cells. A sum over them is off by only the square of their width."""
    grid, cells = region.grid, region.cells
    starts = np.flatnonzero(np.diff(grid.blocks[cells], prepend=-1))
    most = int(_BLOCKS * region.weight / region.size / region.cell_width) + 1
    if len(starts) > most:  # light ones may be wider
        weights = np.add.reduceat(grid.weights[cells], starts)
        widths = np.maximum.reduceat(grid.widths[: cells[-1] + 1], cells[starts[1:] - 1] + 1)
        errors = np.minimum(widths, 1e100) * (weights[:-1] + weights[1:]) ** 0.4
        starts = np.append(0, starts[1:][errors >= np.partition(errors, -most)[-most]])
    points = grid.centroids.take(cells, axis=0)
    return Cells(region.grids.norm, points, starts, grid.weights[cells], grid.radii[cells])


def _sketch(region: Region, ease: float) -> Region:
    """An even sample of its cells, with no width and limits times `ease`. It is no proof."""
    grid, card = region.grid, region.weight // _SKETCH + 1
    cards = np.diff(np.append(0, grid.weights[region.cells].cumsum()) // card)
    splits = Splits.of(grid.centroids[region.cells[cards > 0]])
    limits = ease * region.limits[cards > 0]
    grids = Grids(region.grids.norm, splits, card * cards[cards > 0], limits)
    grids.limits, grids.widths = limits[splits.rows], np.full(len(limits), np.inf)
    return Region(grids, region.size, _DEEP, np.arange(len(limits)), region.box, None)
