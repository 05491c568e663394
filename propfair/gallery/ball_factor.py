"""Proven bounds on a quantity, for studies that divide one result by another."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from propfair.audit.ball import smallest_agent_ball
from propfair.audit.cohesion import Cohesion, most_cohesive_cluster
from propfair.instances.arithmetic import Number, float_above, float_below, gain, nearest_float
from propfair.instances.instance import Instance
from propfair.models.loss import group_losses
from propfair.report.text import interval, number


class Estimate(NamedTuple):
    lower: Number
    upper: Number

    @classmethod
    def of(cls, result: Any) -> "Estimate":
        """From a number or a solver's result."""
        if isinstance(result, float | int | Fraction):
            return cls(result, result)
        if isinstance(result, Cohesion):
            return cls(result.attained if result.optimal else result.lower, result.attained)
        return cls(result.interval.lower, result.interval.upper)

    def over(self, divisor: "Estimate") -> "Estimate":
        """The quotient. Here 0/0 and ∞/∞ are 1: the two sides agree."""
        lower = _quotient(self.lower, divisor.upper)
        return Estimate(lower, max(lower, _quotient(self.upper, divisor.lower)))


def _quotient(top: Number, bottom: Number) -> Number:
    return Fraction(1) if top == bottom and top in (0, math.inf) else gain(top, bottom)


def ball_factor(instance: Instance, size: int, loss: str, **solving: Any) -> Estimate:
    """The ball's largest loss, over the least that any group of `size` or more can have."""
    ball = np.array(smallest_agent_ball(instance, size))
    value = max(group_losses(instance, ball, loss).tolist()) * instance.unit
    optimum = most_cohesive_cluster(instance, size, loss=loss, **solving)
    return Estimate.of(value).over(Estimate.of(optimum))


def estimate_text(estimate: Estimate) -> str:
    lower, upper = estimate
    if lower < upper:
        return interval(float_below(lower), float_above(upper))
    text = number(nearest_float(lower))
    is_short_fraction = isinstance(lower, Fraction) and 1 < lower.denominator < 10**6
    return f"{text} ({lower})" if is_short_fraction else text
