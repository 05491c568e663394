"""Average loss: a group is an answer when each member's distances sum below size × limit."""

from fractions import Fraction
from functools import partial

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import OUTWARD, Floats
from propfair.models.below_limits.question import LossQuestion
from propfair.models.below_limits.tabu import tabu_search
from propfair.models.linear import Program
from propfair.models.self_supporting.program import self_supporting_program
from propfair.models.self_supporting.tabu_moves import moves


class SelfSupporting(LossQuestion):
    kernel, has_program, averaged = "self_supporting", True, True
    improve = staticmethod(partial(tabu_search, moves))

    def float_limits(self) -> Floats:
        """Limits in kernel units, which every answer stays below by a relative 1e-10."""
        limits = self.limits
        if self.instance.exact:
            # An average of s whole numbers that is below p/q is below it by 1/(qs) at least.
            # Taking that off keeps ties out, which can come by the billion.
            most = len(self.agents) + 1
            lowered = [
                Fraction(x.numerator * most - 1, x.denominator * most)
                if isinstance(x, Fraction) and x.numerator
                else x
                for x in limits.tolist()
            ]
            limits = self.instance.floats_above(np.array(lowered, dtype=object))
            if self.shared:  # the search relies on the limits being in the order of the stakes
                rising = np.argsort(self.stakes, kind="stable")
                limits[rising] = np.maximum.accumulate(limits[rising])
        return np.where(limits > 0, np.maximum(limits * OUTWARD, 1e-290), 0.0)

    def program(self, effort: Effort = UNLIMITED) -> Program:
        return self_supporting_program(self)
