"""The loss at each location in each part, for the compiled score.

A *part* takes some of the agents at each location. Parts are numbered in mixed radix, so that
adding parts adds their numbers. Under a loss with centers, all parts come again for each center.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.tally import tally_of
from propfair.compiled import inlined_step, lean_step
from propfair.errors import InputError
from propfair.instances.arithmetic import Floats
from propfair.losses.quantile import Quantile
from propfair.losses.semi_centroid import SemiCentroid
from propfair.models.centered.loss import CenteredLoss
from propfair.models.loss import Loss

Integers = NDArray[np.int64]

BOUNDLESS = 1e100


class Formula(IntEnum):
    """The losses that a kernel computes. Any `OTHER` is asked for its own values."""

    AVERAGE = 0
    MAX = 1
    SUM = 2
    QUANTILE = 3
    BLEND = 4
    OTHER = 5


def formula_of(loss: Loss) -> Formula:
    if (tally := tally_of(loss)) is not None:
        return Formula[tally.name]
    if type(loss) is Quantile:
        return Formula.QUANTILE if loss.q < 1 else Formula.MAX
    return Formula.BLEND if type(loss) is SemiCentroid else Formula.OTHER


def farthest_share(loss: Loss) -> float:
    """How much of its distance to a far member an agent is sure to mind, but for averaging."""
    if type(loss) is SemiCentroid:
        return float(loss.lam)
    return float(formula_of(loss) in (Formula.AVERAGE, Formula.MAX, Formula.SUM))


class Recipe(NamedTuple):
    """What `measure` needs besides the distances."""

    formulas: Integers  # [loss]
    strides: Integers  # the number of the part that is one agent at each location, and of parts
    ranks: Integers  # [part]: under a quantile, which of the rising distances counts, from 1
    centers: Integers  # the row of each center among the distances
    blend: float  # the share of the farthest member in a loss with centers
    order: Integers  # room to sort the locations
    column: Floats  # room for the distances to one location


def recipe_of(
    losses: Sequence[Loss], strides: Integers, sizes: Integers, centers: Sequence[int]
) -> Recipe:
    first, formulas = losses[0], np.array([*map(formula_of, losses)], np.int64)
    share = first.q if isinstance(first, Quantile) else 1
    ranks = np.array([math.ceil(share * size) for size in range(sizes[-1] + 1)])[sizes]
    rows, order = np.array(centers, np.int64), np.zeros(len(strides) - 1, np.int64)
    return Recipe(
        formulas, strides, ranks, rows, farthest_share(first), order, np.zeros(len(order))
    )


@inlined_step
def _tally(totals: Floats, loss: int, recipe: Recipe, distances: Floats, summed: bool) -> None:
    """Each part's totals follow from those of the part with one agent fewer."""
    strides, column = recipe.strides, recipe.column
    for added in range(len(column)):
        stride = strides[added]
        for place in range(len(column)):
            column[place] = distances[place, added]
        for part in range(stride, strides[added + 1]):
            for place in range(len(column)):
                before, distance = totals[loss, part - stride, place], column[place]
                totals[loss, part, place] = before + distance if summed else max(before, distance)


@lean_step
def _quantiles(totals: Floats, parts: Integers, recipe: Recipe, distances: Floats) -> None:
    order = recipe.order
    for place in range(len(order)):
        for other in range(len(order)):
            slot = other
            while slot and distances[place, order[slot - 1]] > distances[place, other]:
                order[slot] = order[slot - 1]
                slot -= 1
            order[slot] = other
        for part in range(len(parts)):
            if parts[part, place]:
                slot, missing = 0, recipe.ranks[part] - parts[part, order[0]]
                while missing > 0:
                    slot += 1
                    missing -= parts[part, order[slot]]
                totals[part, place] = distances[place, order[slot]]


@lean_step
def _blend(totals: Floats, recipe: Recipe, distances: Floats) -> None:
    """The first center's rows hold the largest distances, so they are overwritten last."""
    count, blend = recipe.strides[-1], recipe.blend
    for center in range(len(recipe.centers) - 1, -1, -1):
        for place in range(totals.shape[1]):
            to_center = (1 - blend) * distances[place, recipe.centers[center]]
            for part in range(1, count):
                totals[center * count + part, place] = blend * totals[part, place] + to_center


@inlined_step
def measure(totals: Floats, parts: Integers, recipe: Recipe, distances: Floats) -> None:
    """Fill `totals`: [loss, part, location]. An average is still to be divided by the size."""
    for loss in range(len(totals)):
        formula = recipe.formulas[loss]
        if formula == Formula.QUANTILE.value:
            _quantiles(totals[loss], parts, recipe, distances)
        elif formula == Formula.AVERAGE.value or formula == Formula.SUM.value:
            _tally(totals, loss, recipe, distances, True)
        elif formula != Formula.OTHER.value:
            _tally(totals, loss, recipe, distances, False)
        if formula == Formula.BLEND.value:
            _blend(totals[loss], recipe, distances)


def measure_other(
    totals: Floats, parts: Integers, recipe: Recipe, distances: Floats, loss: Loss
) -> None:
    """Fill one loss's `totals` by its own definition."""
    count, places = recipe.strides[-1], parts.shape[1]
    if isinstance(loss, CenteredLoss):
        farthest = np.where(parts[:count, None] > 0, distances[:places, :places], 0).max(axis=2)
        for rows, center in zip(np.split(totals, len(recipe.centers)), recipe.centers, strict=True):
            rows[:] = loss.blend(farthest, distances[:places, center], False)
    else:
        for place in range(places):
            order = np.argsort(distances[place, :places], kind="stable")
            rising, joined = distances[place, order], np.flatnonzero(parts[:, place])
            totals[joined, place] = [loss.value(rising.repeat(x)) for x in parts[joined][:, order]]
    if not (totals >= 0).all():
        raise InputError(f"a result of the loss {loss} is not a number from 0 up")
    np.minimum(totals, BOUNDLESS, out=totals)
