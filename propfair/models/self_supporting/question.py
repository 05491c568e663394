"""Average loss: a group is an answer when each member's distances sum below its weight × limit."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Numbers
from propfair.instances.group import Group
from propfair.models.below_limits.mixing import MixedQuestion
from propfair.models.below_limits.support_model import support_program
from propfair.models.linear import Program
from propfair.models.self_supporting.count_program import count_program
from propfair.models.self_supporting.tabu_moves import moves


class SelfSupporting(MixedQuestion):
    kernel, has_program, averaged = "self_supporting", True, True
    moves = staticmethod(moves)

    def as_means(self, losses: Numbers) -> Numbers:
        """Stakes or limits as mean distances."""
        return losses

    @staticmethod
    def lowered(limit: Fraction, most: int) -> Fraction:
        """An average of s whole numbers that is below p/q is below it by 1/(qs) at least."""
        return Fraction(limit.numerator * (most + 1) - 1, limit.denominator * (most + 1))

    def float_stakes(self) -> Floats:
        return self.instance.floats_above(self.as_means(self.stakes))

    def limits_above(self) -> Floats:
        return self.float_limits()

    def float_limits(self) -> Floats:
        """Limits in kernel units, which every answer stays below by a relative 1e-10."""
        if not self.instance.exact:
            limits = self.as_means(self.limits)
        else:  # lower limits with the same answers keep ties out, which can come by the billion
            most = self.instance.population
            lowered = [
                self.lowered(x, most) if isinstance(x, Fraction) and x.numerator else x
                for x in self.limits.tolist()
            ]
            limits = self.instance.floats_above(self.as_means(np.array(lowered, dtype=object)))
            if self.shared:  # the search relies on the limits being in the order of the stakes
                rising = np.argsort(self.stakes, kind="stable")
                limits[rising] = np.maximum.accumulate(limits[rising])
        return np.where(limits > 0, np.maximum(limits * OUTWARD, 1e-290), 0.0)

    def excess(self, members: Agents, columns: Agents, limits: Floats) -> Floats:
        with np.errstate(over="ignore"):
            block = self.instance.floats_below(self.instance.block(members, columns))
            return block / self.as_means(limits)[:, None] - 1

    def refutation(self, members: Agents, group: Group) -> list[Fraction]:
        """For a group that is no answer: a multiplier for each member's row of distance / limit,
        then one for the size. Where amounts are fluid, they refute any amounts of its rows. The
        `members` lead its classes.
        """
        if self.is_fluid and (mix := self.best_mix(group.agents)):
            level = mix.level + mix.multipliers.sum() * self.size_suffices
            by_leader = np.bincount(self._leaders[group.agents], mix.multipliers)
            return [*map(Fraction, by_leader[members]), Fraction(max(level, 0))]
        losses = self.loss.in_group(self.instance, group)
        failing = group.agents[losses >= self.limits_in(group.agents)]
        return [*map(Fraction, np.isin(members, failing).tolist()), Fraction(0)]

    @cached_property
    def _leaders(self) -> Agents:
        leaders = np.zeros(self.instance.n, np.intp)
        for places in self.classes:
            leaders[self.agents[places]] = self.agents[places[0]]
        return leaders

    def program(self, effort: Effort = UNLIMITED) -> Program:
        return support_program(self) if self.is_fluid else count_program(self, self.as_means)


class SmallSelfSupporting(SelfSupporting):
    """Sum loss: no group needs to be above `size`, and at that size a sum is a mean."""

    size_suffices = True

    @staticmethod
    def lowered(limit: Fraction, most: int) -> Fraction:
        """Just above the largest whole number below it."""
        return Fraction(1024 * math.ceil(limit) - 1023, 1024)

    def as_means(self, losses: Numbers) -> Numbers:
        means = losses / self.instance.in_user_weights(self.size)
        # A positive limit must stay positive.
        return means if self.instance.exact else np.maximum(means, np.minimum(losses, 1e-300))
