"""The candidates that a group can share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.sites import Sites
from propfair.instances.weights import Copies


@dataclass(frozen=True, eq=False)
class Offer:
    sites: Sites
    table: Numbers  # a row for each candidate: how far it is from every row of the data
    k: int

    @cached_property
    def supply(self) -> Copies:
        """How many of the shared candidates each can be."""
        return self.sites.supply_up_to(self.k)

    def least(self, spans: Numbers, count: int) -> tuple[Agents, Numbers]:
        """The `count` candidates with the least of these spans, and those rising spans."""
        nearest = self.sites.first_choices(np.argsort(spans, kind="stable"), count)
        return nearest, spans[nearest]

    def most_shared(self, group: Agents, count: int) -> tuple[Agents, Numbers]:
        """The same, where a candidate's span reaches the farthest agent of `group`."""
        return self.least(self.table.take(group, axis=1).max(axis=1), count)
