"""Losses that are exact where that is quick, and else lie between proven bounds."""

from functools import cached_property

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents
from propfair.instances.cells import Splits
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group
from propfair.instances.norms import Norm
from propfair.models.crowd import Bounds, Crowd
from propfair.models.loss import Loss, clusters_of

_WORK = 1 << 28  # distances that one set of bounds may take at first
_LEAST_DETAIL = 64


def needs_floats(clustering: Clustering) -> bool:
    """Whether exact losses would take too long, where bounds in floats can be had."""
    instance, sizes = clustering.instance, np.bincount(clustering.labels).astype(np.float64)
    has_bounds = instance.exact and instance.unit % 1 == 0 and Norm.of(instance.space) is not None
    return has_bounds and bool(sizes @ sizes > 4 * _WORK)


class LossBounds:
    """Of each agent in its own cluster, and of the members of any group. Every row has weight."""

    def __init__(self, clustering: Clustering, loss: Loss, effort: Effort) -> None:
        self.instance, self.labels, self.loss = clustering.instance, clustering.labels, loss
        self.effort, self.work, instance = effort, _WORK, clustering.instance
        self.norm = Norm.of(instance.space)
        self._details = np.zeros(instance.n, np.int64)
        self.may_bound = self.norm is not None and not instance.exact
        if self.may_bound:
            self.low, self.high = np.zeros(instance.n), np.full(instance.n, np.inf)
            self.tighten(instance.everyone)
        else:
            self.low = self.high = loss.in_clustering(clustering, effort)

    @cached_property
    def splits(self) -> Splits | None:
        """All agents, so that near ones stand together."""
        return None if self.norm is None else Splits.of(self.norm.space.coordinates)

    @cached_property
    def _places(self) -> Agents:
        assert self.splits is not None
        places = np.empty_like(self.splits.rows)
        places[self.splits.rows] = self.instance.everyone
        return places

    def together(self, agents: Agents) -> Splits:
        assert self.splits is not None
        return self.splits.among(np.sort(self._places[agents]))

    def tighten(self, agents: Agents) -> None:
        """The fewer the agents, the nearer their bounds come."""
        if not self.may_bound:
            return
        agents = agents[self.low[agents] * OUTWARD < self.high[agents]]
        detail = self._detail(len(agents))
        agents = agents[self._details[agents] < detail / 2]
        agents = agents[np.argsort(self.labels[agents], kind="stable")]
        for asked in np.split(agents, np.flatnonzero(np.diff(self.labels[agents])) + 1):
            if len(asked):
                low, high = self._bounds(
                    asked, Group(self._clusters[self.labels[asked[0]]]), detail
                )
                self.high[asked] = high = np.minimum(high, self.high[asked])
                self.low[asked] = np.clip(self.low[asked], low, high)
                self._details[asked] = detail

    def in_group(self, group: Group) -> Bounds:
        if not self.may_bound:
            return Bounds(losses := self.loss.in_group(self.instance, group, self.effort), losses)
        return self._bounds(group.agents, group, self._detail(len(group)))

    def crowd(self, group: Group, detail: int) -> Crowd:
        assert self.norm is not None
        copies = group.copies_in(self.instance)[np.argsort(self._places[group.agents])]
        members = self.together(group.agents)
        return Crowd(self.instance, self.norm, members, copies, detail, self.effort)

    @cached_property
    def _clusters(self) -> dict[int, Agents]:
        return {self.labels[x[0]]: x for x in clusters_of(self.instance, self.labels)}

    def _detail(self, count: int) -> int:
        return max(self.work // max(count, 1), _LEAST_DETAIL * self.work // _WORK)

    def _bounds(self, agents: Agents, group: Group, detail: int) -> Bounds:
        if len(group) <= detail // 2:
            return Bounds(
                losses := self.loss.with_group(self.instance, agents, group, self.effort), losses
            )
        found = self.loss.in_crowd(self.crowd(group, detail), self.together(agents))
        back = np.empty_like(agents)
        back[np.argsort(self._places[agents])] = np.arange(len(agents))
        return Bounds(*(x[back] for x in found))
