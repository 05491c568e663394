"""A question about cells, which are as near to each other as their members could be, and have the
largest of their stakes. The cells of an answer are then an answer.
"""

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, float_below
from propfair.instances.cells import Cells, Splits
from propfair.instances.instance import Instance
from propfair.instances.norms import Norm
from propfair.instances.weights import Copies, Weighting
from propfair.models.below_limits.question import LossQuestion
from propfair.threads import strips


def of_cells(
    question: LossQuestion, norm: Norm, splits: Splits, starts: Agents
) -> tuple[LossQuestion, Cells]:
    """`splits` has positions in `question.agents`. The question has a row for each of the cells."""
    copies = question.instance.copies[question.agents[splits.rows]]
    cells = Cells(norm, splits.points, starts, copies)
    stakes = np.maximum.reduceat(
        question.instance.floats_above(question.stakes)[splits.rows], cells.starts
    )
    balls = of_balls(question.instance, norm, cells.centroids, cells.radii, cells.weights)
    asked = balls.everyone, stakes, float_below(question.alpha), question.size
    return type(question)(question.loss, balls, *asked, shared=question.shared), cells


def of_balls(
    original: Instance, norm: Norm, centroids: Floats, radii: Floats, weights: Copies
) -> Instance:
    table = np.empty((len(radii), len(radii)))
    for piece in strips(len(radii), 32):
        lengths = norm.lengths(centroids[piece], centroids)
        table[piece] = norm.distances_below(lengths - (radii[piece, None] + radii))
    weighting = (original.weighting or Weighting(weights, weights)).with_copies(weights)
    return Instance(range(len(radii)), "cells", 1.0, table=table, weighting=weighting)
