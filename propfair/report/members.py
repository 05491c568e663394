"""The members of a coalition, in columns, since there may be millions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.instance import Instance


class Member(NamedTuple):
    id: Hashable
    cluster: Hashable
    before: float
    after: float
    gain: float
    weight: float  # how much of the row takes part
    row_weight: float


@dataclass(frozen=True, eq=False)
class Members:
    """A *place* is a position in the coalition."""

    instance: Instance
    agents: Agents
    labels: Agents  # each member's cluster, as a position in `names`
    names: Sequence[Hashable]
    before: Floats
    after: Floats
    weights: Numbers  # how much of each row takes part

    def __len__(self) -> int:
        return len(self.agents)

    @cached_property
    def gains(self) -> Floats:
        """How many times smaller each loss becomes."""
        with np.errstate(all="ignore"):
            return np.where(self.before == self.after, 1.0, self.before / abs(self.after))

    def ids(self, places: Agents | slice = slice(None)) -> list[Hashable]:
        return self.instance.ids_of(self.agents[places])

    def clusters(self, places: Agents | slice = slice(None)) -> list[Hashable]:
        return [*map(self.names.__getitem__, self.labels[places].tolist())]

    def at(self, places: Agents | slice) -> list[Member]:
        """A few of them, one by one."""
        whole = self.instance.copies if self.instance.weights is None else self.instance.weights
        numbers = self.before, self.after, self.gains, self.weights
        columns: list[Any] = [self.ids(places), self.clusters(places)]
        columns += [column[places].tolist() for column in numbers]
        return [*map(Member, *columns, whole[self.agents[places]].tolist())]

    def first(self, count: int) -> list[Member]:
        return self.at(slice(count))
