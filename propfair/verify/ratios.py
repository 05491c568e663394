"""A gain, and the bounds that a file claims on it."""

import math
from fractions import Fraction
from typing import Any

from .errors import require
from .geometry import TOLERANCE, Geometry
from .reading import INF, File, Number, number


def gain(old: Number, new: Number) -> Number:
    """The factor by which a loss falls, or 1 if it does not."""
    if old <= new:
        return Fraction(1)
    if new == 0 or old == INF:
        return INF
    return old / new if float in (type(old), type(new)) else Fraction(old, new)


class ClaimedBounds:
    """`lower` and `upper` are squared if the distances are, and widened if anything is a float."""

    def __init__(self, file: File, geometry: Geometry) -> None:
        self.squared, self.floats = geometry.squared, geometry.floats
        require("value" not in file or not {"lower", "upper"} & {*file}, "give value or bounds")
        self.written = lower, upper = [file.get("value", file.get(x)) for x in ("lower", "upper")]
        require(self.written != [None, None], "the file claims no value and no bound")
        self.inexact = self.floats or float in map(type, self.written)
        slack = 1 + Fraction(TOLERANCE) if self.inexact else 1
        self.lower = self.parse(1 if lower is None else lower) / slack
        self.upper = self.parse("inf" if upper is None else upper) * slack
        require(lower is None or self.lower <= self.upper, "lower is above upper")

    def parse(self, written: Any) -> Number:
        root = isinstance(written, str) and written.startswith("sqrt(") and written.endswith(")")
        require(self.squared or not root, "a square root needs exact Euclidean points")
        value = number(written[5:-1] if root else written)
        require(value >= 0, "a ratio cannot be negative")
        return value if value == INF else Fraction(value) ** (2 if self.squared and not root else 1)

    def text(self, ratio: Number) -> str:
        if not self.squared or ratio == INF:
            return f"{float(ratio):.12g}" if self.floats else str(ratio)
        root = Fraction(math.isqrt(ratio.numerator), math.isqrt(ratio.denominator))
        return str(root) if root * root == ratio else f"sqrt({ratio})"
