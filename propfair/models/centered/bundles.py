"""Centers that are near each other, in nested bundles.

An imaginary center that is as near to each agent as the nearest of a bundle dominates them all. So
whoever peeling rules out for that one is ruled out for the whole bundle.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, Number
from propfair.instances.sites import Sites

_FEWEST, _MOST = 8, 128  # centers in a bundle that is worth peeling


class Bundle:
    def __init__(self, sites: Sites, centers: Agents) -> None:
        self.sites, self.centers = sites, centers
        # From this alpha up, only these agents can gain it, and each no more than its bound.
        self.alpha: Number = math.inf
        self.agents: Agents = centers[:0]
        self.bounds: Floats = np.empty(0)

    def around(self, center: int) -> Iterator["Bundle"]:
        """The bundles that have this center, from the widest to the narrowest."""
        if len(self.centers) >= _FEWEST:
            if len(self.centers) <= _MOST:
                yield self
            yield from next(x for x in self._quarters if center in x.centers).around(center)

    @cached_property
    def _quarters(self) -> list["Bundle"]:
        sites, both = self.sites, halves(self.sites, self.centers)
        return [Bundle(sites, x) for half in both for x in halves(sites, half)]


def halves(sites: Sites, centers: Agents) -> list[Agents]:
    """Split by which is nearer, of two agents at opposite ends."""
    ends, end = [], centers[:1]
    for _ in range(3):
        agent = sites.block(end, sites.instance.everyone).argmin(axis=1)
        ends.append(sites.block(centers, agent)[:, 0])
        end = centers[ends[-1].argmax(0, keepdims=True)]
    return np.array_split(centers[np.argsort(ends[1] - ends[2], kind="stable")], 2)
