"""What the check of any kind of claim starts from, and what it hands back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .geometry import Geometry
from .population import Population
from .ratios import ClaimedBounds
from .reading import File, Number
from .watcher import Watcher


class Submission:
    """The parts that every certificate has. `squares` and `sites` are as in `Geometry`."""

    def __init__(
        self, file: File, watcher: Watcher, squares: bool, sites: Sequence[list[Any]] = ()
    ) -> None:
        self.geometry = Geometry(file, squares, sites)
        self.agents = Population(file, self.geometry)
        self.bounds = ClaimedBounds(file, self.geometry)
        self.distance, self.counted, self.show = (
            self.geometry.distance,
            watcher.counted,
            watcher.show,
        )


class Evidence(NamedTuple):
    given: Submission
    subject: str  # what the bounds are on, in words
    attained: Number  # a lower bound: the coalition's gain, or else the value
    value: Number | None  # None if it is out of reach; only roughly known if above the upper bound
