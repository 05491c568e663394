"""What the check of any kind of claim starts from, and what it hands back."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from operator import length_hint
from typing import Any, NamedTuple, TypeVar

from .geometry import TOLERANCE, Geometry
from .population import Group, Population
from .quota import Quota
from .reading import INF, File, Number, Refused, Refuted, number, numbers, require

T = TypeVar("T")
Site = Callable[[int], Number]  # gives the distance from a location
Shown = tuple[list[Number], int | None]  # a group's weight at each location, and its candidate
Show = Callable[[list[Shown], str, Shown, str], object]  # gets clusters, a loss, a group, its gain
Progress = Callable[[str], object]
PROOF_MARGIN = Fraction(4, 10**9)  # relative, wherever floats are used
PATIENCE = 2  # seconds that a loop may run in silence


class Watcher(NamedTuple):
    """What a caller hears while a check runs. It does not affect the result."""

    show: Show | None
    progress: Progress | None

    def counted(self, items: Iterable[T], noun: str, total: int = 0) -> Iterator[T]:
        """The items, with a report now and then if the loop over them is slow."""
        due = time.monotonic() + PATIENCE
        for done, item in enumerate(items, 1):
            yield item
            if self.progress and time.monotonic() >= due:
                self.progress(f"Checked {done:,} of {total or length_hint(items):,} {noun}.")
                due = time.monotonic() + PATIENCE


class ClaimedBounds:
    """`lower` and `upper` are squared if the distances are, and widened if anything is a float.

    `rounded` says that what they bound depends on weights that are not whole.
    """

    def __init__(self, file: File, geometry: Geometry, rounded: bool) -> None:
        self.squared, self.floats = geometry.squared, geometry.floats or rounded
        self.floor = 0 if file["claim"] == "cohesion" else 1  # a lower bound that claims nothing
        require("value" not in file or not {"lower", "upper"} & {*file}, "give value or bounds")
        self.written = lower, upper = [file.get("value", file.get(x)) for x in ("lower", "upper")]
        require(self.written != [None, None], "the file claims no value and no bound")
        self.inexact = self.floats or float in map(type, self.written)
        slack = 1 + Fraction(TOLERANCE) if self.inexact else 1
        self.lower = self.parse(self.floor if lower is None else lower) / slack
        self.upper = self.parse("inf" if upper is None else upper) * slack
        # A proof is held to these. The rest of the tolerance covers the checker's own rounding.
        margin = (1 + PROOF_MARGIN) ** (1 + self.squared) if self.inexact else 1
        self.proven = self.lower * slack / margin, self.upper / slack * margin
        require(lower is None or self.lower <= self.upper, "lower is above upper")

    def parse(self, written: Any) -> Number:
        root = isinstance(written, str) and written.startswith("sqrt(") and written.endswith(")")
        require(self.squared or not root, "a square root needs exact Euclidean points")
        value = number(written[5:-1] if root else written)
        require(value >= 0, "a bound cannot be negative")
        return value if value == INF else Fraction(value) ** (2 if self.squared and not root else 1)

    def text(self, ratio: Number) -> str:
        if not self.squared or ratio == INF:
            return f"{float(ratio):.12g}" if self.floats else str(ratio)
        root = Fraction(math.isqrt(ratio.numerator), math.isqrt(ratio.denominator))
        return str(root) if root * root == ratio else f"sqrt({ratio})"


class Submission:
    """The parts of any certificate. `squares` is as in `Geometry`, `whole_rows` as in lots.py."""

    def __init__(self, file: File, watcher: Watcher, squares: bool, whole_rows: bool) -> None:
        centers, candidates = file.get("centers", []), file.get("candidates") or []
        sites = [*centers, *candidates]
        self.geometry = Geometry(file, squares, [x for x in sites if isinstance(x, list)])
        agents = Population(file, self.geometry, (x for x in sites if not isinstance(x, list)))
        self.agents, self.quota = agents, Quota(file, agents.total, agents.n, agents.divisible)
        self.whole_rows, self.endless = whole_rows, agents.divisible and not whole_rows
        self.bounds = ClaimedBounds(file, self.geometry, rounded=self.endless)
        self.at_row = cache(lambda b: lambda a: self.geometry.distance(a, b))
        self.centers, self.candidates = [*map(self.site, centers)], [*map(self.site, candidates)]
        require(len(centers) <= self.quota.k, "there must be from 1 to k centers")
        self.distance, self.distance_from = self.geometry.distance, self.geometry.distance_from
        self.show, self.counted = watcher.show, watcher.counted
        self.space = ""  # in words, once spaces.py has checked it

    def site(self, entry: Any) -> Site:
        """From an entry's number, coordinates, or a distance for each row."""
        geometry = self.geometry
        if not isinstance(entry, list):
            return self.at_row(self.agents.row_of(entry))
        row = numbers(entry)
        if geometry.points:
            return lambda a: geometry.between(geometry.rows[a], row)
        return row.__getitem__

    def shown(self, group: Group, candidate: int | None) -> Shown:
        plain = float if self.agents.divisible else int
        return [plain(group.get(a, 0)) for a in self.agents.everyone], candidate


class Evidence(NamedTuple):
    """The bounds that a check has proven. Above the claimed upper bound they may be too low."""

    given: Submission
    subject: str  # what they are on, in words
    lower: Number
    upper: Number

    @property
    def value(self) -> Number | None:
        """The number itself, if the bounds meet within the tolerance: the one that is attained."""
        bounds = self.given.bounds
        slack = 1 + Fraction(TOLERANCE) if bounds.inexact else 1
        return (
            (self.lower if bounds.floor else self.upper)
            if self.upper <= self.lower * slack
            else None
        )


def ratio_evidence(
    given: Submission,
    subject: str,
    attained: Number | None,
    ratio: Callable[[], Number | None],
    replay: Callable[[Number], None] | None = None,
) -> Evidence:
    """From the gain of the coalition, if there is one, and a proof that no group gains more than
    its argument, if there is one, or else the ratio, if that is within reach.
    """
    if attained is not None and attained < given.bounds.lower:
        gains, claimed = given.bounds.text(attained), given.bounds.written[0]
        raise Refuted(f"the coalition gains {gains}, not {claimed}")
    lower, upper = attained or 1, given.bounds.proven[1]
    if not given.quota.seats(given.agents.total) or (lower == INF and not given.show):
        return Evidence(given, subject, lower, lower)  # nobody is entitled, or can gain more
    if replay and 1 <= upper < INF and lower <= given.bounds.upper:
        with enumerated_on_failure(given, subject, ratio):
            replay(upper)
        if lower >= given.bounds.lower and not given.show:
            return Evidence(given, subject, lower, max(lower, upper))
    else:
        upper = INF
    value = ratio()
    lower = max(lower, value or 1)
    return Evidence(given, subject, lower, max(lower, upper) if value is None else lower)


@contextmanager
def enumerated_on_failure(
    given: Submission, subject: str, value: Callable[[], Number | None]
) -> Iterator[None]:
    """A proof that fails says nothing of the claim, but a small claim can still be refuted."""
    try:
        yield
    except Refused:
        found = value()
        if found is not None and not given.bounds.lower <= found <= given.bounds.upper:
            lower, upper = given.bounds.written
            side = f"above {upper}" if found > given.bounds.upper else f"below {lower}"
            raise Refuted(f"the {subject} is {side}") from None
        raise
