"""The agents in cells of about one width, as a box of sites sees them."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.instances.box_tree import BoxTree
from propfair.instances.cells import Cells
from propfair.instances.norms import ROUNDING, Norm
from propfair.instances.placement import Placement


@dataclass(frozen=True, eq=False)
class ServedCells:
    """Cells of agents, with what their members' distances to the centers have in common."""

    cells: Cells
    reach: Floats  # from each point to each center

    @cached_property
    def least_reach(self) -> Floats:
        return np.minimum.reduceat(self.reach, self.cells.starts)

    @cached_property
    def most_reach(self) -> Floats:
        return np.maximum.reduceat(self.reach, self.cells.starts)

    @cached_property
    def losses(self) -> tuple[Floats, Floats, Floats]:
        """The least, the mean and the greatest distance of a member to its nearest center."""
        losses, starts = self.reach.min(axis=1), self.cells.starts
        least, most = np.minimum.reduceat(losses, starts), np.maximum.reduceat(losses, starts)
        return least, self.cells.means(losses), most


class Ranges(NamedTuple):
    """For each cell: no member is nearer, their mean is no less, and no member is farther."""

    near: Floats
    mean: Floats
    far: Floats


@dataclass(frozen=True, eq=False)
class View:
    """Bounds on the distances from any site in a box to any member of each cell."""

    served: ServedCells
    corners: Floats
    lengths: Floats  # from the middle of the box to each centroid
    slack: Floats  # no site is farther from the middle

    @classmethod
    def of(cls, served: ServedCells, corners: Floats) -> "View":
        middle, norm = corners.mean(axis=0, keepdims=True), served.cells.norm
        slack = norm.of_gaps(abs(corners - middle).max(axis=0)[None]) * (1 + ROUNDING)
        return cls(served, corners, norm.lengths(middle, served.cells.centroids)[0], slack)

    @property
    def cells(self) -> Cells:
        return self.served.cells

    @property
    def norm(self) -> Norm:
        return self.cells.norm

    def at_corners(self) -> Iterator[Ranges]:
        """Stand-ins for the distances. A convex, falling function of those, such as the top
        surplus, is nowhere in the box above its largest value for these.

        Each length is taken along the line from the cell to the middle, and each distance along
        its tangent there. That makes it no longer, and linear in the site, so it may be below 0.
        It loses far less than the slack does.
        """
        has_tangents = (
            self.norm.space.metric != "haversine"
            or (self.lengths + self.cells.radii + self.slack).max() < 2
        )
        if (
            not (self.slack[0] and has_tangents and self.norm.name == "euclidean")
            or self.corners.shape[1] > 3
        ):
            yield Ranges(self.near, self.mean, self.far)
            return
        middle = self.corners.mean(axis=0)
        ways = (middle - self.cells.centroids) / self.lengths.clip(1e-140)[:, None]
        values, slopes = self.norm.tangents(self.lengths * (self.lengths > 1e-140))
        rounding = ROUNDING * (self.slack + self.lengths)
        radii, drifts = (slopes * (x + rounding) for x in (self.cells.radii, self.cells.drifts))
        for corner in itertools.product(*(self.corners - middle).T):
            central = values + slopes * (ways @ corner)
            yield Ranges(central - radii, central - drifts, central + radii)

    @cached_property
    def near(self) -> Floats:
        return self.norm.distances_below(self.lengths - self.cells.radii - self.slack)

    @cached_property
    def far(self) -> Floats:
        return self.norm.distances_above((self.lengths + self.cells.radii + self.slack).clip(0))

    @cached_property
    def mean(self) -> Floats:
        """At most the mean distance of the members, since distance is convex."""
        return self.norm.distances_below(self.lengths - self.cells.drifts - self.slack)


class Cuts:
    """Each is made once. Their widths are powers of two, but for the finest."""

    def __init__(self, placement: Placement, agents: BoxTree, most: int) -> None:
        self.norm, self.splits = agents.norm, agents.splits
        self.copies = placement.instance.copies[self.splits.rows]
        self.reach = placement.center_distances[self.splits.rows]
        widths = self.splits.widths
        self.finest = np.partition(widths, -most - 1)[-most - 1] if most < len(widths) else 0.0
        self.made: dict[float, ServedCells] = {}

    def view(self, corners: Floats, grain: float) -> View:
        width = max(grain and 2.0 ** (math.frexp(grain)[1] - 1), self.finest)
        if width not in self.made:
            starts = np.flatnonzero(self.splits.widths > width)
            cells = Cells(self.norm, self.splits.points, starts, self.copies)
            self.made[width] = ServedCells(cells, self.reach)
        return View.of(self.made[width], corners)
