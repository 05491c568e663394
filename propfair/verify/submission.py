"""What the check of any kind of claim starts from, and what it hands back."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from operator import length_hint
from typing import Any, NamedTuple, TypeVar

from .geometry import TOLERANCE, Geometry
from .population import Counts, Population
from .reading import INF, File, Number, Refuted, number, require

T = TypeVar("T")
# Gets each clustering, with a loss, a group and its gain.
Show = Callable[[Sequence[Counts], str, Counts, str], object]
Progress = Callable[[str], object]
PATIENCE = 2  # seconds that a loop may run in silence


class Watcher(NamedTuple):
    """What a caller hears while a check runs. It does not affect the result."""

    show: Show | None
    progress: Progress | None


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


class Submission:
    """The parts that every certificate has. `squares` and `sites` are as in `Geometry`."""

    def __init__(self, file: File, watcher: Watcher, squares: bool, sites: Any = ()) -> None:
        self.geometry = Geometry(file, squares, sites)
        self.agents = Population(file, self.geometry)
        self.bounds = ClaimedBounds(file, self.geometry)
        self.distance = self.geometry.distance
        self.show, self.progress = watcher

    def check_metric(self) -> None:
        """`check_distances`, and the triangle inequality, which a norm always satisfies."""
        geometry = self.geometry
        geometry.check_distances()
        if geometry.table or geometry.metric in ("cityblock", "chebyshev", "euclidean"):
            return
        size, d, slack = len(geometry.rows), self.distance, 1 + TOLERANCE if geometry.floats else 1
        require(size <= 300, "too many rows to check each triangle")
        for a, b, c in self.counted(product(range(size), repeat=3), "triangles", size**3):
            if d(a, c) > (d(a, b) + d(b, c)) * slack:
                raise Refuted(
                    f"the triangle inequality fails: d({a},{c}) = {d(a, c)} is more than "
                    f"d({a},{b}) + d({b},{c}) = {d(a, b)} + {d(b, c)}"
                )

    def counted(self, items: Iterable[T], noun: str, total: int = 0) -> Iterator[T]:
        """The items, with a report now and then if the loop over them is slow."""
        due = time.monotonic() + PATIENCE
        for done, item in enumerate(items, 1):
            yield item
            if self.progress and time.monotonic() >= due:
                self.progress(f"Checked {done:,} of {total or length_hint(items):,} {noun}.")
                due = time.monotonic() + PATIENCE


class Evidence(NamedTuple):
    given: Submission
    subject: str  # what the bounds are on, in words
    attained: Number  # a lower bound: the coalition's gain, or else the value
    value: Number | None  # None if it is out of reach; only roughly known if above the upper bound
