"""When a group is entitled to clusters of its own. Nothing else in the solvers says so."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, typed_fraction
from propfair.instances.counts import checked_count
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies

QuotaRule: TypeAlias = str | Number  # "hare", "droop", or the weight that earns one seat


@dataclass(frozen=True)
class Quota:
    """A group is entitled to ℓ of the k seats when it weighs at least ℓ times the `price`.

    Weights count copies, as in `weights.py`. A quota may be above the population.
    """

    population: int
    k: int
    rule: QuotaRule = "hare"
    grain: Fraction = Fraction(1)  # as in `Weighting`, and so is `slack`
    slack: int = 0

    @classmethod
    def of(cls, instance: Instance, k: object, rule: object = None) -> "Quota":
        head = instance.population, checked_count(k, instance.population), checked_rule(rule)
        if (weighting := instance.weighting) is None:
            return cls(*head)
        quota = cls(*head, weighting.grain, weighting.slack)
        weighting.check_resolves(quota.size // max(weighting.slack, 1), "the quota")
        return quota

    @cached_property
    def price(self) -> Fraction:
        """The weight that earns one seat. A group within rounding of the quota ties with it."""
        population, k = self.population, self.k
        if self.rule == "hare":
            return Fraction(max(population - k * self.slack, 1), k)
        if self.rule == "droop":  # ℓ of these round up to the first number above ℓ/(k+1) of all
            return Fraction(k * population + 1, k * (k + 1)) + self.slack
        return max(Fraction(self.rule) / self.grain - self.slack, Fraction(1))

    @cached_property
    def size(self) -> int:
        """τ, the least weight that is entitled to one seat."""
        return self.size_for(1)

    @cached_property
    def sizes(self) -> Copies:
        """`size_for` each number of seats from 1 to k."""
        return np.array([*map(self.size_for, range(1, self.k + 1))], dtype=np.int64)

    def size_for(self, seats: int) -> int:
        """The least weight that is entitled to this many seats: population + 1 if none is."""
        top, bottom = self.price.as_integer_ratio()
        return min(-(-int(seats) * top // bottom), self.population + 1)

    def whole_quotas(self, weight: int) -> int:
        """How often τ fits in a weight. UP counts seats so, which can give fewer than `seats`."""
        return min(weight // self.size, self.k)

    def seats(self, weight: Any) -> Any:
        """The seats that a weight is entitled to, or each weight in an array."""
        return self.sizes.searchsorted(weight, side="right")

    def is_passed_by_a_sliver(self, group: Group) -> bool:
        """Whether a group passes Droop's quota by taking just a rounding of some row."""
        is_strict = self.rule == "droop" and self.slack > 0
        return is_strict and group.copies is not None and bool(group.copies.min() <= 2 * self.slack)

    @property
    def in_user_units(self) -> int | float:
        """τ as results report it."""
        if not self.slack:
            return math.ceil(self.price)
        shares = {"hare": self.k, "droop": self.k + 1}.get(str(self.rule))
        return float(self.rule) if shares is None else float(self.population * self.grain / shares)


def checked_rule(rule: object) -> QuotaRule:
    """A rule by its name, or a number as a Fraction. The default is Hare's."""
    if rule is None:
        return "hare"
    if isinstance(rule, str) and (name := rule.strip().lower()) in ("hare", "droop"):
        return name
    if isinstance(rule, bool) or not isinstance(rule, Real):
        raise InputError(f'unknown quota {rule!r}: choose "hare", "droop" or a number from 1 up')
    if not 1 <= rule < math.inf:  # type: ignore[operator]
        raise InputError(f"a quota must be a finite number from 1 up, not {rule}")
    return typed_fraction(rule)
