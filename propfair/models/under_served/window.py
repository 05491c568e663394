"""A range of radii, with the agents, centers and spots that a group in it could use."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from propfair.bits import Bits
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number
from propfair.models.under_served import bitset_peeling as peeling
from propfair.models.under_served.bitset_tables import members


@dataclass(frozen=True, eq=False)
class Window:
    """What is left to a group whose radius is from `low` to `high`."""

    low: Number
    high: Number
    agents: Agents
    centers: Agents  # those it might not touch
    spots: Agents  # the candidates it might share; unused for a clique


def union_of(windows: list[Window]) -> Window:
    parts = zip(*((window.agents, window.centers, window.spots) for window in windows), strict=True)
    low, high = min(window.low for window in windows), max(window.high for window in windows)
    return Window(low, high, *(np.unique(np.concatenate(part)) for part in parts))


@dataclass(frozen=True, eq=False)
class RelaxedWindow:
    """A window as bitsets over its agents, centers and spots, and which of those are left."""

    window: Window
    rivals: peeling.Rivals | None  # None if there are too many
    node: Bits

    def peeled(self, effort: Effort) -> Self | None:
        assert self.rivals is not None
        while (status := peeling.peel(self.rivals, self.node, peeling.QUANTUM)) == peeling.CHANGING:
            effort.check()
        return None if status == peeling.REFUTED else self

    @cached_property
    def narrowed(self) -> Window:
        """What peeling has left of the window."""
        window, node = self.window, self.node
        if self.rivals is None:
            return window
        return replace(
            window,
            agents=window.agents[members(node[peeling.POOL])],
            centers=window.centers[members(node[peeling.CENTERS])],
            spots=window.spots[members(node[peeling.SPOTS])],
        )
