"""The ratios that a search accepts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import TOLERANCE, Number, Numbers, beyond
from propfair.instances.interval import Interval
from propfair.instances.scaled_comparison import weighed

_ROUNDING = 1 + 1e-13  # covers the difference between a float product and an audit's quotient


class Level(NamedTuple):
    """Ratios up to `alpha` or, if `strict`, below it. With floats, a tie counts as equal."""

    alpha: Number
    strict: bool = False

    @property
    def limit(self) -> Number:
        if self.strict and isinstance(self.alpha, float):
            return self.alpha / (1 + TOLERANCE)
        return beyond(self.alpha)

    def allows(self, ratio: Number) -> bool:
        return ratio < self.limit if self.strict else ratio <= self.limit

    def decides(self, ratio: Interval) -> bool | None:
        """Whether a ratio within these bounds is allowed. None if they leave it open."""
        return (self.allows(ratio.upper) or None) if self.allows(ratio.lower) else False

    def near(self, distances: Numbers, radii: Numbers) -> NDArray[np.bool_]:
        """Where distance / radius is allowed. Rounding can only mark too many."""
        if (limit := self.limit) == math.inf:
            return (distances == 0) | (radii > 0) | (not self.strict)
        if isinstance(limit, float):
            return np.less_equal(*weighed(distances, radii, limit * _ROUNDING))
        compare = np.less if self.strict else np.less_equal
        return compare(*weighed(distances, radii, limit)) | (distances == 0)
