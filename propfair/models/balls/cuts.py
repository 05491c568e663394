"""The agents in cells of about one width, as a box of sites sees them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.instances.box_tree import BoxTree
from propfair.instances.cells import Cells
from propfair.instances.norms import ROUNDING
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


class View:
    """Bounds on the distances from any site in a box to any member of each cell."""

    def __init__(self, served: ServedCells, corners: Floats) -> None:
        self.served, self.cells, self.norm = served, served.cells, served.cells.norm
        middle = corners.mean(axis=0, keepdims=True)
        self.slack = self.norm.of_gaps(abs(corners - middle).max(axis=0)[None]) * (1 + ROUNDING)
        self.lengths = self.norm.lengths(middle, self.cells.centroids)[0]

    @cached_property
    def near(self) -> Floats:
        return self.norm.distances_below(self.lengths - self.cells.radii - self.slack)

    @cached_property
    def far(self) -> Floats:
        return self.norm.distances_above(self.lengths + self.cells.radii + self.slack)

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
        return View(self.made[width], corners)
