"""With its center fixed, a centered loss is max loss on other, directed distances.

The distance from i to j becomes i's loss if j were the farthest member. Engines compare those with
the limits as they are. Nothing is subtracted from a limit, so no rounding can make one too small.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.instance import Instance
from propfair.instances.metrics import Space
from propfair.instances.scaled_comparison import as_integers
from propfair.instances.sites import Sites
from propfair.models.centered.loss import CenteredLoss


class Blender:
    """Turns distances into losses, in a unit in which exact ones are whole."""

    def __init__(self, loss: CenteredLoss, sites: Sites) -> None:
        self.loss, self.instance = loss, (instance := sites.instance)
        self.exact = instance.exact
        self.scale = loss.denominator if self.exact else 1
        self.unit, largest = instance.unit / self.scale, 0
        if self.exact:
            stored = instance.space or instance.table, sites.space or sites.extra
            largest = self.scale * max(1, *map(_longest, stored))
        self.is_wide = largest >= 2**53  # then the losses are Python integers
        self.shift = max(0, largest.bit_length() - 900)

    def __call__(self, farthest: Numbers, to_center: Numbers) -> Numbers:
        return self.loss.blend(self.held(farthest), self.held(to_center), self.exact)

    def held(self, distances: Numbers) -> Numbers:
        """Distances in the type that holds their losses."""
        return as_integers(distances) if self.is_wide else distances.astype(np.float64, copy=False)

    def around(self, to_center: Numbers) -> "PairLosses":
        """The agents, if these are their distances to the center."""
        about = self.instance.ids, self.instance.metric, self.unit
        own: dict[str, Any] = {"blender": self, "to_center": to_center, "shift": self.shift}
        return PairLosses(*about, directed=True, weighting=self.instance.weighting, **own)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PairLosses(Instance):
    """It has no matrix, only blocks. An agent's distance to itself is its loss if it is alone."""

    blender: Blender
    to_center: Numbers
    shift: int
    is_dense = False

    def block(self, rows: Agents, columns: Agents) -> Numbers:
        return self.blender(self.blender.instance.block(rows, columns), self.to_center[rows, None])

    def subset(self, agents: Sequence[int] | Agents) -> "PairLosses":
        blender = copy(self.blender)
        blender.instance = blender.instance.subset(agents)
        return blender.around(self.to_center[agents])

    def _strip_height(self, width: int) -> int:
        return self.blender.instance._strip_height(width)

    @cached_property
    def locations(self) -> Agents:
        """Given distances to a center can tell apart agents who are alike to all others."""
        _, ranks = np.unique(self.to_center, return_inverse=True)
        keys = ranks * self.n + self.blender.instance.locations
        _, first, found = np.unique(keys, return_index=True, return_inverse=True)
        return first[found]


def _longest(stored: Space | Numbers | None) -> int:
    """At least any exact distance in a table, or between the points of a space."""
    if isinstance(stored, Space):
        return 2 * stored.coordinates.shape[1] * int(abs(stored.coordinates).max())
    return 0 if stored is None else int(stored.max())
