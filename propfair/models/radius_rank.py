"""A group's radius in an integer model: its position among the distances that it can be.

Distances enter the rows only through such positions, so nothing is rounded.
"""

from functools import cached_property

import numpy as np

from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import Group
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.models.linear import LinearModel, Program


class RadiusRank:
    """A model that starts with a variable for each agent, and one for the radius."""

    def __init__(self, agents: Agents, radii: Numbers, alpha: Number) -> None:
        """`radii` rise, and are above 0."""
        self.agents, self.radii, self.alpha = agents, radii, alpha
        self.model, self.top = LinearModel(), len(radii) - 1
        self.joins = [self.model.variable(f"member_{agent}") for agent in agents.tolist()]
        self.level = self.model.variable("radius_rank", 0, max(self.top, 0))

    @property
    def program(self) -> Program:
        agents = self.agents
        return Program(
            self.model, lambda values: Group(agents[np.flatnonzero(values[: len(agents)])])
        )

    def last_within(self, distances: Numbers) -> Agents:
        """The position of the last radius that is not above each distance, or −1."""
        return np.searchsorted(self.radii, distances, side="right") - 1

    def not_above(self, distances: Numbers, when: int) -> None:
        """If `when` is 1, the radius is at most each member's distance."""
        self._cap(self.last_within(distances), when, sign=1, offset=0)

    def gains_over(self, distances: Numbers, when: int) -> None:
        """If `when` is 1, the radius is more than alpha times each member's distance."""
        first = np.searchsorted(self._limits, distances)
        self._cap(self.top - first, when, sign=-1, offset=self.top)

    @cached_property
    def _limits(self) -> Numbers:
        limits = [farthest_gaining(radius, self.alpha) for radius in self.radii.tolist()]
        return np.array(limits, dtype=self.radii.dtype)

    def _cap(self, caps: Agents, when: int, sign: int, offset: int) -> None:
        """With `when` and a member both 1, offset + sign · level is at most that member's cap."""
        if len(excluded := np.flatnonzero(caps < 0)):
            self.model.at_most(excluded.tolist(), 0, when=when)
        for member in np.flatnonzero((caps >= 0) & (caps < self.top)).tolist():
            terms, drop = [self.level, self.joins[member]], self.top - int(caps[member])
            self.model.at_most(terms, self.top - offset, [sign, drop], when=when)
