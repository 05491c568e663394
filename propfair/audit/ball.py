"""SmallestAgentBall (Caragiannis, Micha and Shah 2024): a cohesive group in polynomial time."""

from typing import Any

import numpy as np

from propfair.audit.cohesion import size_in_copies
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.group import Group, first_agents, first_copies
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.seats import radii_holding
from propfair.instances.sites import Sites
from propfair.models.balls.queue import SiteQueue
from propfair.reading.inputs import as_instance


class Balls:
    """Smallest balls among agents who only ever leave, so that an old radius is a lower bound."""

    def __init__(self, instance: Instance, size: int, effort: Effort) -> None:
        self.instance, self.size, self.effort = instance, size, effort
        _, corner = next(instance.blocks(instance.everyone[:1], instance.everyone[:1], effort))
        self.radii = np.zeros(instance.n, dtype=corner.dtype)  # by location
        self.queue = SiteQueue.if_large(Sites.at_agents(instance), effort)

    def smallest(self, remaining: Agents) -> Group:
        """The `size` nearest copies of the agent for whom they are nearest. `remaining` is sorted.

        The whole rows of these copies lie within the same radius.
        """
        if self.instance.weight(remaining) <= self.size:
            return Group(remaining)
        self.effort.check()
        locations = self.instance.locations[remaining]
        if self.queue is None:
            center, radius = self._first_by_blocks(remaining, locations)
        else:
            center, radius = self._first_by_boxes(self.queue, remaining, locations)
        row = self.instance.block(remaining[center : center + 1], remaining)[0].copy()
        row[center] = -1
        inside = np.flatnonzero(row <= radius)
        nearest = remaining[inside[np.argsort(row[inside], kind="stable")]]
        members = first_agents(self.instance, nearest, self.size)
        return Group(members, first_copies(self.instance.copies[members], self.size)).sorted()

    def _radii(self, centers: Agents, remaining: Agents) -> Numbers:
        blocks, sizes = self.instance.blocks(centers, remaining, self.effort), np.array([self.size])
        radii = [radii_holding(self.instance, block, sizes, remaining) for _, block in blocks]
        return np.concatenate(radii)[:, 0]

    def _first_by_blocks(self, remaining: Agents, locations: Agents) -> tuple[int, Any]:
        """The first position in `remaining` with the least radius, and that radius."""
        fresh, batch = np.zeros(self.instance.n, dtype=bool), 8
        while not fresh[locations[center := int(self.radii[locations].argmin())]]:
            stale = np.unique(locations[~fresh[locations]])
            stale = stale[np.argsort(self.radii[stale], kind="stable")[:batch]]
            self.radii[stale] = self._radii(stale, remaining)
            fresh[stale], batch = True, 4 * batch
        return center, self.radii[locations[center]]

    def _first_by_boxes(
        self, queue: SiteQueue, remaining: Agents, locations: Agents
    ) -> tuple[int, Any]:
        live, weights = np.zeros(self.instance.n, dtype=bool), np.zeros(self.instance.n)
        live[locations], weights[remaining] = True, self.instance.copies[remaining]
        bound = queue.filling(weights, self.size)
        radius, tied = queue.least(live, bound, lambda center: self._radii(center, remaining))
        return int(np.isin(locations, tied).argmax()), radius


def smallest_agent_ball(
    X: Any,
    size: float,
    *,
    metric: Metric | None = None,
    weights: Any = None,
    time_limit: float | None = None,
) -> list[int]:
    """The `size` nearest agents (itself first) of the agent whose farthest among them is nearest.

    This is SmallestAgentBall (Caragiannis, Micha and Shah 2024). Ties go to the lowest index. On a
    metric, its largest loss is at most 2 (max loss) or 4 (average loss) times that of the most
    cohesive cluster. With weights it takes whole rows, and those factors still hold. None holds for
    directed distances.

    Parameters
    ----------
    X : array-like, DataFrame, graph or Instance
        The agents, as for `audit_core`.
    size : int or float
        The number of members, or their least weight.
    metric, weights
        As for `audit_core`.
    time_limit : float, optional
        Seconds, after which it raises Undecided. By default it runs to the end.

    Returns
    -------
    list of int
        The positions of the members.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.smallest_agent_ball([0, 1, 10, 13], 2)
    [0, 1]
    """
    effort, instance = Effort.start(time_limit=time_limit), as_instance(X, metric, weights=weights)
    balls = Balls(instance, size_in_copies(instance, size), effort)
    return balls.smallest(instance.agents).agents.tolist()
