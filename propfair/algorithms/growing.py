"""Balls that grow around all candidates at one speed, without a table of all distances."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.sites import Sites
from propfair.models.balls.queue import SiteQueue

_BATCH_ENTRIES = 1 << 17


class GrowingBalls:
    """Finds the balls that are next to be full, when the radius that fills each can only rise.

    An old radius is then a lower bound, so most candidates need no second look.
    """

    def __init__(self, candidates: Sites, k: int, effort: Effort) -> None:
        self.candidates, self.effort = candidates, effort
        self.waiting = candidates.supply_up_to(k)  # how often each may still open
        self.locations = candidates.locations
        self.distinct = np.flatnonzero(np.bincount(self.locations[self.waiting > 0]))
        self.radii = np.zeros(len(candidates), candidates.dtype)  # kept at each first copy
        self.queue = SiteQueue.if_large(candidates, effort)

    def next_full(
        self,
        agents: Agents,
        filling: Callable[[Numbers], Numbers],
        weights: Numbers,
        size: float,
        until: Numbers | None = None,
    ) -> tuple[Any, Agents]:
        """The least radius at which a ball is full, and the first unopened copy of each such ball.

        `filling` turns rows of distances to `agents` into those radii, or infinity for never.
        No ball is full before it holds `size` of the agents' `weights`, where each row of the data
        counts only at radii below `until`.
        """
        if self.queue is None:
            least, full = self._least_by_blocks(agents, filling)
        else:
            live, held = np.zeros(len(self.radii), bool), np.zeros(self.candidates.instance.n)
            live[self.distinct], held[agents] = self.radii[self.distinct] < math.inf, weights
            bound = self.queue.filling(held, size, until)
            least, full = self.queue.least(
                live, bound, lambda site: filling(self.candidates.block(site, agents))
            )
        copies = np.flatnonzero((self.waiting > 0) & np.isin(self.locations, full))
        _, first = np.unique(self.locations[copies], return_index=True)
        return least, np.sort(copies[first])

    def _least_by_blocks(
        self, agents: Agents, filling: Callable[[Numbers], Numbers]
    ) -> tuple[Any, Agents]:
        order = self.distinct[np.argsort(self.radii[self.distinct], kind="stable")]
        order = order[self.radii[order] < math.inf]
        least, done, most = math.inf, 0, max(1, _BATCH_ENTRIES // len(agents))
        while done < len(order) and self.radii[order[done]] <= least:
            self.effort.check()
            batch = order[done : done + min(most, 16 + done)]
            self.radii[batch] = filling(self.candidates.block(batch, agents))
            least, done = min(least, self.radii[batch].min()), done + len(batch)
        seen = order[:done]
        return least, seen[self.radii[seen] == least] if least < math.inf else seen[:0]

    def open(self, candidate: int) -> None:
        self.waiting[candidate] -= 1
        location = self.locations[candidate]
        if not self.waiting[self.locations == location].any():
            self.radii[location] = math.inf
