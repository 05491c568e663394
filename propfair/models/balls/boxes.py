"""Boxes of sites, as a bound is asked about them."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from propfair.instances.arithmetic import Agents, Floats, Numbers


class Boxes(NamedTuple):
    """Some boxes of sites. An item from 0 up is a node, and ~p is the point at position p."""

    items: Agents
    corners: Floats
    floors: Floats  # what is known: no site in the box has a lower value
    grains: Floats  # a length; the bound need not tell apart agents who are much nearer than this

    def pick(self, nodes: Numbers, points: Numbers) -> Numbers:
        """The entry of each item, from those of all nodes and all points."""
        picked, single = nodes[self.items.clip(0)], self.items < 0
        picked[single] = points[~self.items[single]]
        return picked


Bound: TypeAlias = Callable[[Boxes], Floats]  # no site in a box has a lower value
