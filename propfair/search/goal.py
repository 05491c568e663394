"""What a search looks for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from propfair.algorithms.optimise.tally import Tally, tally_of
from propfair.audit.label_axiom import find_axiom
from propfair.instances.quota import Quota, QuotaRule
from propfair.models.loss import find_loss

DIMENSIONS = {"metric": 0, "line": 1, "plane": 2}
MISREPORT = "misreport"  # no axiom, but a profitable lie under SEAR


@dataclass(frozen=True)
class Goal:
    axiom: str  # the name of a built-in axiom about labels, or MISREPORT
    losses: tuple[str, ...]
    n: int
    k: int
    space: str = "metric"
    algorithm: Any = None  # gives labels for an instance and k; None: the value of the instance
    exceeds: float = math.inf  # stop at the first find above this
    far: bool | None = None  # whether one agent is placed far from the rest; None tries both
    rule: QuotaRule = "hare"

    @property
    def is_misreport(self) -> bool:
        return self.axiom == MISREPORT

    @cached_property
    def shared(self) -> bool:
        """Whether a group's least current loss counts for all its members, as under FJR."""
        return find_axiom(self.axiom).shared

    @cached_property
    def averaged(self) -> list[bool]:
        """For each loss, whether it is the mean of the distances, or else their largest."""
        return [tally_of(find_loss(name)) is Tally.AVERAGE for name in self.losses]

    @property
    def quota(self) -> int:
        return self.quota_for(self.n)

    def quota_for(self, agents: int) -> int:
        return Quota(agents, self.k, self.rule).size

    def is_below_hare(self, agents: int) -> bool:
        """Whether k clusters of a quota each leave some of so many agents over."""
        return self.k * self.quota_for(agents) < agents

    @property
    def fewest_below_hare(self) -> int | None:
        """The fewest agents, up to n, for whom the quota is below Hare's."""
        return next(filter(self.is_below_hare, range(2, self.n + 1)), None)

    @property
    def setting(self) -> str:
        """What sentences say after the number of agents."""
        rule = "the Droop quota" if self.rule == "droop" else f"a quota of {self.rule}"
        return f"k = {self.k}" + f" under {rule}" * (self.rule != "hare")

    @property
    def size(self) -> int:
        """The agents of a draft. For a misreport the last one stands for the false location."""
        return self.n + (self.is_misreport)

    @property
    def far_choices(self) -> tuple[bool, ...]:
        if self.is_misreport or self.n < 3 or self.k == 1 or self.quota >= self.n:
            return (False,)
        return (True, False) if self.far is None else (self.far,)

    @property
    def claim(self) -> str:
        if self.is_misreport:
            return MISREPORT
        return "instance-value" if self.algorithm is None else "algorithm-ratio"

    @property
    def is_ordinal(self) -> bool:
        """Whether only the order of the distances decides if the value is above 1. That is the
        max-loss core: each member compares one distance with another of its own.
        """
        return self.claim == "instance-value" and not (self.shared or any(self.averaged))

    def impossibility(self) -> str | None:
        """Why no instance has a value above 1, where that is a theorem. What holds under Hare's
        quota holds under a larger one, and none of it under a smaller.
        """
        if self.quota > self.n:
            return "No group is as large as the quota."
        if self.claim != "instance-value" or self.fewest_below_hare:
            return None
        if self.k in (1, self.n):
            return "With k = 1 or k = n the core is never empty."
        if self.quota == self.n:
            return "With a quota of n, one cluster of everyone is in the core."
        if self.shared and len(self.losses) == 1:
            return "Under one loss, GreedyCohesiveClustering always satisfies FJR."
        if self.is_ordinal and self.k == 2:
            return "With k = 2 the max-loss core is never empty (unrefereed: docs/records.md)."
        if self.is_ordinal and self.quota == 2:
            return "With a quota of 2, pairing the closest agents first gives a max-loss core."
        if self.is_ordinal and self.space == "line":
            return "On a line the max-loss core is never empty."
        return None
