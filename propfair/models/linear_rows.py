"""The question of a loss that says, as a linear row, when a member is below its limit."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.models.below_limits.count_model import CountModel
from propfair.models.below_limits.least_limit import FLOAT_SCALE
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import MAX_TERMS, Program, TooLarge


class LinearRows(LossQuestion):
    has_program = True

    def program(self, effort: Effort = UNLIMITED) -> Program:
        """x_c counts the members from class c. The rows may let in more than the answers."""
        if self.shared:  # the engines ask piece by piece
            raise InputError(
                "FJR under this loss takes a model for each agent, so it has no one model"
            )
        if len(self.classes) ** 2 > MAX_TERMS:
            raise TooLarge
        model, shown = CountModel(self), self.instance.shown
        small = model.leaders
        model.add_classes(model.counts * (small.limits > 0))
        for c, limit in enumerate(shown(small.limits)):
            effort.check()
            if 0 < limit < math.inf:
                row = self.loss.row(shown(small.distances[c]), limit)
                *weights, bound = self._whole([*row[0], row[1]])
                if len(weights) != len(model.classes):
                    raise InputError(f"the row of the loss {self.loss} needs a weight per distance")
                model.at_most(range(len(weights)), bound - 1, weights, when=model.switch_for(c))
        return Program(model, model.members, model.exclude)

    def _whole(self, row: list[Any]) -> list[int]:
        """Weights and their bound in whole numbers. Floats are rounded in a group's favour."""
        what = f"a weight of the loss {self.loss}"
        row = [x.item() if isinstance(x, np.generic) else x for x in row]
        finite = [x for x in row if x != math.inf]
        if not all(isinstance(x, int | float | Fraction) and x > -math.inf for x in finite):
            raise InputError(f"{what} is not a number")
        # Infinity becomes a weight that no others can make up for, or a bound that none reach.
        members = self.instance.weight(self.agents)
        most = (members + 2) * (max(map(abs, finite), default=0) or 1)
        row = [*(min(x, most) for x in row[:-1]), min(row[-1], most * (members + 1))]
        exact = [
            Fraction(self.instance.unrounded(x, what) if self.instance.exact else float(x))
            for x in row
        ]
        if self.instance.exact:
            scale = math.lcm(*(x.denominator for x in exact))
            return [int(x * scale) for x in exact]
        step = (max(map(abs, exact)) or Fraction(1)) / FLOAT_SCALE
        return [*(math.floor(x / step) - 1 for x in exact[:-1]), math.ceil(exact[-1] / step) + 1]
