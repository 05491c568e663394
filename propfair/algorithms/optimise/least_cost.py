"""What the cheapest centers and the cheapest clustering both report."""

import math
from dataclasses import dataclass
from typing import Any

from propfair.audit.ratio import Bounded, Ratio
from propfair.instances.arithmetic import Number, float_below, nearest_float
from propfair.instances.interval import Interval
from propfair.report.summary import met_target, ratio_meaning
from propfair.report.text import amount, at_least, number


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Costed(Bounded):
    """An outcome of a search, with its cost."""

    total: Number  # the cost, exact if it can be

    @property
    def cost(self) -> float:
        """Of centers, the agents' total distance to the nearest. Of labels, the k-means cost."""
        return nearest_float(self.total)

    @property
    def _stop(self) -> str:
        return "Ctrl-C stopped the search" if self.interrupted else "The search stopped early"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeastCost(Costed):
    """The cheapest outcome found whose ratio is at most a target."""

    target: float
    reached: bool
    costs: Interval  # bounds on the least cost

    @property
    def audited(self) -> Ratio:
        """The ratio of this outcome."""
        raise NotImplementedError

    @property
    def impossible(self) -> bool:
        """Whether it is proven that no outcome meets the target."""
        return self.interval.lower == math.inf

    @property
    def cost_lower(self) -> float:
        """A proven lower bound on the least cost. It equals `cost` once that is proven least."""
        return self.cost if self.reached and self.costs.optimal else float_below(self.costs.lower)

    def to_dict(self) -> dict[str, Any]:
        """The result in JSON's types."""
        raise NotImplementedError

    def _aim_dict(self) -> dict[str, Any]:
        return self._json("target", "reached", "impossible", "cost_lower")

    @property
    def _met(self) -> float | None:
        return met_target(self.target, self.reached)

    @property
    def _lead(self) -> list[str]:
        """What is said first of a target above 1 that is met."""
        if self._met is None:
            return []
        return [f"The target of {number(self._met)} is met.", ratio_meaning(self.audited.interval)]

    def _miss(self, rival: str, aim: str) -> str:
        if self.impossible:
            return f"No {rival} has {aim}."
        return f"{self._stop}: no {rival} was found with {aim}, or ruled out."

    def _cost_bound(self, rival: str) -> str:
        if self.costs.optimal:
            return f"No {rival} is cheaper."
        gap = math.ceil(1e4 * (1 - self.costs.lower / self.total)) / 100
        least = amount(float(at_least(self.cost_lower)))
        return f"{self._stop}, but no {rival} costs under {least}, or saves over {gap:g}%."
