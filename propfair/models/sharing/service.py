"""The two ways in which a group can have ℓ centers: one member has them, or all members do."""

import heapq
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import first_agents
from propfair.instances.instance import Instance
from propfair.instances.scaled_comparison import rough_gains
from propfair.models.radius_rank import RadiusRank

Marks: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Service(ABC):
    size_suffices: ClassVar[bool]  # whether a group can lose members and keep its radius

    instance: Instance
    reach: Numbers  # from every row to every center; those never opened are at infinity
    seats: int
    size: int  # the least weight that is owed them

    @abstractmethod
    def radius(self, group: Agents) -> Number:
        """The least distance within which the group has `seats` centers."""

    @abstractmethod
    def radii(self, agents: Agents) -> Numbers:
        """Distances that include the radius of every group of these agents."""

    @abstractmethod
    def widest(self) -> Number:
        """The largest radius of an entitled group."""

    @abstractmethod
    def widest_so_far(self, order: Agents) -> Numbers:
        """The same among the first 1, 2, … of these agents, wherever those weigh enough."""

    def admitted(self, agents: Agents, radius: Number) -> Agents:
        """Those who may be in a group with at least this radius."""
        return agents

    def suffice(self, pools: Marks, agents: Agents, radius: Number) -> Marks:
        """Whether each row marks a group of admitted `agents` with at least this radius."""
        return np.ones(len(pools), dtype=bool)

    def best_group(self, spans: Numbers, pool: Agents | None = None) -> Agents:
        """The entitled group with the highest radius over its largest span. Each row has a span."""
        agents = self.instance.agents if pool is None else pool
        order = agents[np.argsort(spans[agents], kind="stable")]
        fewest = len(first_agents(self.instance, order, self.size))
        radii = self.widest_so_far(order)[fewest - 1 :]
        best = rough_gains(radii, spans[order[fewest - 1 :]]).argmax()
        return np.sort(self.admitted(order[: fewest + best], radii[best]))

    @abstractmethod
    def constrain(self, rank: RadiusRank, when: int) -> None:
        """Add rows by which, if `when` is 1, the members have at least the radius of `rank`."""


class OneMember(Service):
    """The radius is the least, over members, of the distance to the ℓ-th nearest center."""

    size_suffices = True

    @cached_property
    def own(self) -> Numbers:
        """The radius of each row alone."""
        return np.partition(self.reach, self.seats - 1, axis=1)[:, self.seats - 1]

    def radius(self, group: Agents) -> Number:
        return self.own[group].min()

    def radii(self, agents: Agents) -> Numbers:
        return self.own[agents]

    def widest(self) -> Number:
        return self.radius(first_agents(self.instance, np.argsort(-self.own), self.size))

    def widest_so_far(self, order: Agents) -> Numbers:
        """The best served member leaves whenever the others weigh enough."""
        members, spare, radii = list[tuple[Number, int]](), -self.size, []
        for row in zip(self.own[order].tolist(), self.instance.copies[order].tolist(), strict=True):
            heapq.heappush(members, row)
            spare += row[1]
            while members[0][1] <= spare:
                spare -= heapq.heappop(members)[1]
            radii.append(members[0][0])
        return np.array(radii, dtype=self.own.dtype)

    def admitted(self, agents: Agents, radius: Number) -> Agents:
        return agents[self.own[agents] >= radius]

    def constrain(self, rank: RadiusRank, when: int) -> None:
        rank.not_above(self.own[rank.agents], when)


class AllMembers(Service):
    """The radius is the ℓ-th least, over centers, of the distance to the farthest member.

    A further member never lowers it.
    """

    size_suffices = False

    @property
    def missed(self) -> int:
        """How many centers have a member at the radius or farther, at the least."""
        return self.reach.shape[1] - self.seats + 1

    def radius(self, group: Agents) -> Number:
        return np.sort(self.reach[group].max(axis=0))[self.seats - 1]

    def radii(self, agents: Agents) -> Numbers:
        reach = self.reach[agents]
        return reach[reach <= self.radius(agents)]

    def widest(self) -> Number:
        return self.radius(self.instance.agents)

    def widest_so_far(self, order: Agents) -> Numbers:
        farthest = np.maximum.accumulate(self.reach[order], axis=0)
        return np.partition(farthest, self.seats - 1, axis=1)[:, self.seats - 1]

    def suffice(self, pools: Marks, agents: Agents, radius: Number) -> Marks:
        far = pools.astype(np.float32) @ (self.reach[agents] >= radius).astype(np.float32)
        return (far > 0).sum(axis=1) >= self.missed

    def constrain(self, rank: RadiusRank, when: int) -> None:
        model, missed = rank.model, []
        for center, ranks in enumerate(rank.last_within(self.reach[rank.agents].T)):
            missed.append(model.variable(f"missed_{center}_{self.seats}"))
            places = np.flatnonzero(ranks >= 0).tolist()
            names = (f"far_{rank.agents[place]}_{center}_{self.seats}" for place in places)
            far = [*map(model.variable, names)]
            for place, one in zip(places, far, strict=True):
                model.at_most([one, rank.joins[place]], 0, [1, -1])
            model.at_most(far, 1)
            model.at_least([*far, missed[-1]], 0, [1] * len(far) + [-1])
            model.at_least([*far, rank.level], 0, [*ranks[places].tolist(), -1], when=missed[-1])
        model.at_least(missed, self.missed, when=when)
