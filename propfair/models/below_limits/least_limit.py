"""Rows that hold every member to the least limit in the group, which puts FJR in one model.

The engines do better with one model for each anchor. These rows are for exported files.
"""

import math
from bisect import bisect_right
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Number
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import LinearModel

FLOAT_SCALE = 2**40  # what a float limit becomes; the rounding is 500 times less than a tie


def least_limit_levels(
    model: LinearModel, question: LossQuestion, switches: dict[int, int]
) -> tuple[list[Number], list[int]]:
    """The limits in rising order, and their u_t, which is 1 if a member's limit is level t or less.

    `switches` has the classes that may take part, with their y_c.
    """
    limits = question.limits.tolist()
    levels = sorted({limits[c] for c in switches})
    reached = [model.variable(f"u{level}") for level in range(len(levels))]
    for lower, higher in pairwise(reached):
        model.at_most([lower, higher], 0, [1, -1])
    for c, switch in switches.items():
        model.at_most([switch, reached[bisect_right(levels, limits[c]) - 1]], 0, [1, -1])
    return levels, reached


def share_max_limit(model: LinearModel, question: LossQuestion, allowed: NDArray[np.bool_]) -> None:
    """If u_t is 1, no pair may be as far apart as level t."""
    levels, reached = least_limit_levels(model, question, {c: c for c in range(len(allowed))})
    distances = question.distances
    for c, other in np.argwhere(np.triu(allowed, 1)).tolist():
        if passed := bisect_right(levels, max(distances.item(c, other), distances.item(other, c))):
            model.at_most([c, other, reached[passed - 1]], 2)


def share_average_limit(
    model: LinearModel,
    question: LossQuestion,
    limits: list[Number],
    switches: dict[int, int],
    largest: int,
) -> None:
    """The group may spend s_t times level t, where the s_t sum to its size and no member's limit
    is below a level in use. `switches` has the classes that may take part, with their y_c.
    """
    classes, exact = list(switches), question.instance.exact
    levels = sorted({Fraction(limits[c]) for c in classes})
    scale = math.lcm(*(x.denominator for x in levels)) if exact else FLOAT_SCALE / levels[0]
    budgets = [math.ceil(level * scale) for level in levels]
    shares = [model.variable(f"s{level}", 0, largest) for level in range(len(levels))]
    model.at_most([*shares, *classes], 0, [1] * len(shares) + [-1] * len(classes))
    for c, switch in switches.items():
        usable = bisect_right(levels, limits[c])
        model.at_most([*shares[usable:], switch], largest, [1] * len(shares[usable:]) + [largest])
        most, distances = budgets[usable - 1] * largest, question.distances[c, classes].tolist()
        costs = [min(int(Fraction(d) * scale), most) for d in distances]
        weights = [*costs, *(-budget for budget in budgets[:usable])]
        model.at_most([*classes, *shares[:usable]], -1, weights, when=switch)
