"""The integer model of a quasi-clique. docs/models.md has it in formulas."""

import math
from bisect import bisect_right
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.weights import Copies
from propfair.models.below_limits.count_model import CountModel
from propfair.models.below_limits.least_limit import least_limit_levels
from propfair.models.below_limits.ordinal import within_limits
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import MAX_TERMS, Program, Row, TooLarge


def near_program(question: LossQuestion, share: Fraction, effort: Effort) -> Program:
    """x_c counts the members from class c, and y_c says that there are some."""
    if (7 if question.shared else 2) * len(question.classes) ** 2 > MAX_TERMS:
        raise TooLarge
    model, need = CountModel(question), math.ceil(share * question.size)
    near = within_limits(model.leaders, effort)
    within = near @ model.counts
    able = within >= need
    largest = _largest(within * able, model.counts, share)
    model.add_classes(np.minimum(model.counts, largest) * able)
    model.at_most(range(len(able)), largest)

    switches = {c: model.switch_for(c) for c in np.flatnonzero(able).tolist()}
    top, bottom = share.as_integer_ratio()
    for c, switch in switches.items():
        effort.check()
        weights = {other: top - bottom * bool(near[c, other]) for other in switches}
        big = top * min(int(model.counts[able & ~near[c]].sum()), largest)
        _add(model, weights, switch, big, big, implied=question.shared)
        _add(model, dict.fromkeys(np.flatnonzero(able & near[c]).tolist(), -1), switch, need, 0)
    if question.shared:
        _share_limit(model, near, switches, share)
    return Program(model, model.members)


def _largest(within: Copies, counts: Copies, share: Fraction) -> int:
    """The most that a group can weigh, if all its members have their share of it near them."""
    falling = np.argsort(-within)
    pairs = zip(within[falling].tolist(), counts[falling].cumsum().tolist(), strict=True)
    return max(min(near // share, weight) for near, weight in pairs)


def _add(
    model: CountModel,
    terms: dict[int, int],
    switch: int,
    extra: int,
    limit: int,
    implied: bool = True,
) -> None:
    """Σ terms + extra · switch ≤ limit. The switch may be one of the terms' variables."""
    terms = terms | {switch: terms.get(switch, 0) + extra}
    model.rows.append(Row(list(terms), list(terms.values()), limit, implied=implied))


def _share_limit(
    model: CountModel, near: NDArray[np.bool_], switches: dict[int, int], share: Fraction
) -> None:
    """z_(j,t) stands for x_j in the row of anyone who is level t or further from j, but nearer than
    the next level. It is 0 if some member's limit is level t or less.
    """
    levels, reached = least_limit_levels(model, model.leaders, switches)
    distances, stand_ins = model.leaders.distances, dict[tuple[int, int], int]()

    def while_near(c: int, other: int) -> int:
        if (level := bisect_right(levels, distances.item(c, other)) - 1) < 0:
            return other
        if (other, level) not in stand_ins:
            most, name = model.variables[other].high, f"z{model.classes[other][0]}_{level}"
            z = stand_ins[other, level] = model.variable(name, 0, most)
            model.at_most([z, other], 0, [1, -1])
            model.at_most([z, reached[level]], most, [1, most])
        return stand_ins[other, level]

    for c, switch in switches.items():
        terms = dict.fromkeys(switches, share.numerator)
        for variable in (while_near(c, other) for other in switches if near[c, other]):
            terms[variable] = terms.get(variable, 0) - share.denominator
        big = share.numerator * sum(model.variables[other].high for other in switches)
        _add(model, terms, switch, big, big, implied=False)
