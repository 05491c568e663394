"""When a group is entitled to clusters of its own. Nothing else in the solvers says so."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.counts import checked_count
from propfair.instances.instance import Instance


@dataclass(frozen=True)
class Quota:
    """A group is entitled to ℓ of the k seats when it weighs at least ℓ/k of the population."""

    population: int
    k: int

    @classmethod
    def of(cls, instance: Instance, k: object) -> "Quota":
        return cls(instance.population, checked_count(k, instance.population))

    @property
    def price(self) -> Fraction:
        """The weight that earns one seat."""
        return Fraction(self.population, self.k)

    @cached_property
    def size(self) -> int:
        """τ, the least weight that is entitled to one seat."""
        return self.size_for(1)

    @cached_property
    def sizes(self) -> Agents:
        """`size_for` each number of seats from 1 to k."""
        return self.size_for(np.arange(1, self.k + 1))

    def size_for(self, seats: Any) -> Any:
        """The least weight that is entitled to this many seats, or to each number in an array."""
        return -(-seats * self.population // self.k)

    def whole_quotas(self, weight: int) -> int:
        """How often τ fits in a weight. UP counts seats so, which can give fewer than `seats`."""
        return weight // self.size

    def seats(self, weight: Any) -> Any:
        return weight * self.k // self.population
