"""A claim to a number of centers within a radius. It is about the centers, and not about a gain
of each member: most members may have some center far nearer than the radius.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from propfair.instances.arithmetic import Agents


class Reach(NamedTuple):
    center: Hashable
    distance: float
    status: str


@dataclass(frozen=True, eq=False)
class Shortfall:
    seats: int
    radius: float
    near: int  # how many centers are within the radius
    centers: list[int]  # all of them, nearest first
    distances: list[float]  # of those
    names: Sequence[Hashable]  # by position
    measured_from: str  # such as "nearest member"
    near_all: (
        Agents | None
    )  # the rows that a center must be near all of; None if any member will do

    @property
    def header(self) -> tuple[str, str, str]:
        return "center", f"distance from the {self.measured_from}", ""

    def rows(self, most: int) -> list[Reach]:
        """The nearest centers, and a row for each that is owed and does not exist."""
        rows = []
        for rank in range(min(most, max(self.seats, len(self.centers)))):
            if rank >= len(self.centers):
                rows.append(Reach("(none)", math.inf, "owed, but there is none"))
                continue
            status = "owed, but too far" if rank < self.seats else ""
            name = str(self.names[self.centers[rank]])
            rows.append(
                Reach(name, self.distances[rank], "near enough" if rank < self.near else status)
            )
        return rows

    def telling_rows(self, most: int) -> list[Reach]:
        """The last of those that are owed, and the next."""
        return self.rows(self.seats + 1)[-most:]
