"""Some of the agents, as an audit finds and reports them."""

from dataclasses import dataclass

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies


@dataclass(frozen=True, eq=False)
class Group:
    agents: Agents  # distinct rows
    copies: Copies | None = None  # how many it takes of each, from 1 up; by default all
    center: int | None = None  # the candidate that it picks, under a loss with centers

    def __len__(self) -> int:
        return len(self.agents)

    def copies_in(self, instance: Instance) -> Copies:
        return instance.copies[self.agents] if self.copies is None else self.copies

    def weight_in(self, instance: Instance) -> int:
        return instance.weight(self.agents) if self.copies is None else int(self.copies.sum())

    def weights_in(self, instance: Instance) -> list[float]:
        """How much it takes of each row, as results report it."""
        copies = self.copies_in(instance)
        if instance.weights is None:
            return copies.tolist()
        whole = copies == instance.copies[self.agents]  # such a row has its weight to the last bit
        parts = instance.in_user_weights(copies)
        return np.where(whole, instance.weights[self.agents], parts).tolist()

    def sorted(self) -> "Group":
        order = self.agents.argsort()
        copies = None if self.copies is None else self.copies[order]
        return Group(self.agents[order], copies, self.center)

    @property
    def key(self) -> bytes:
        """The same for equal groups."""
        copies = b"" if self.copies is None else b"x" + self.copies.tobytes()
        return b"%a@" % self.center + self.agents.tobytes() + copies


NOBODY = Group(np.empty(0, dtype=np.intp))


def first_copies(copies: Copies, size: int) -> Copies:
    """How many of each row are among the first `size` copies, along the last axis."""
    return np.clip(size - (copies.cumsum(axis=-1) - copies), 0, copies)


def copies_before(kinds: Agents, copies: Copies) -> Copies:
    """For rows in the order of their kinds: the copies in earlier rows of the same kind."""
    before = copies.cumsum() - copies
    return before - before[kinds.searchsorted(kinds)]


def first_rows(copies: Copies, ranked: Agents, size: int) -> Agents:
    """The fewest whole rows from the start of `ranked` that weigh `size`, or else all."""
    return ranked[: copies[ranked].cumsum().searchsorted(size) + 1]


def first_agents(instance: Instance, ranked: Agents, size: int) -> Agents:
    """`first_rows` of an instance."""
    if instance.weighting is None:
        return ranked[:size]
    return first_rows(instance.copies, ranked, size)
