"""The loss of a member at location `a` in a group, and what it gains when that falls."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from operator import mul
from typing import Any, NamedTuple

from .population import Group, ranked, size
from .reading import INF, File, Number, Refuted, in_range, number, require, whole
from .submission import Site, Submission, Watcher

LOSS_KEYS = ["losses", "table", "candidates"]
COALITION_KEYS = ["coalition", "coalition_weights", "coalition_center"]

SCALE = math.lcm(*range(1, 65))  # cancels in every gain, and makes most averages fast integers
# Of weights that are not whole, a share of q times 1 − 1e-9 counts as q. Rounding blurs that line,
# so a share between these two multiples of q counts or not, whichever favours the file.
LENIENT_SHARE, STRICT_SHARE = 1 - Fraction(2, 10**9), 1 - Fraction(5, 10**10)


def gain(old: Number, new: Number) -> Number:
    """The factor by which a loss falls, or 1 if it does not."""
    if old <= new:
        return Fraction(1)
    if new == 0 or old == INF:
        return INF
    return in_range(old / new, False) if float in (type(old), type(new)) else Fraction(old, new)


def total(distance: Site, group: Group) -> Number:
    """The sum of the members' distances."""
    found = sum(map(mul, map(distance, group), group.values()))
    return in_range(found, is_zero=not found and not any(map(distance, group)))


def max_loss(given: Submission, a: int, group: Group, _: Any) -> Number:
    return max(map(given.distance_from(a), group))


def sum_loss(given: Submission, a: int, group: Group, _: Any) -> Number:
    return total(given.distance_from(a), group)


def average_loss(given: Submission, a: int, group: Group, _: Any) -> Number:
    summed, m = sum_loss(given, a, group, None), size(group)
    if given.geometry.floats:
        return in_range(summed / m, is_zero=not summed)
    return summed * (SCALE // m) if SCALE % m == 0 else Fraction(summed * SCALE, m)


def quantile_loss(
    q: Fraction, given: Submission, a: int, group: Group, _: Any, part: Fraction = LENIENT_SHARE
) -> Number:
    """The least distance within which a share q of the group is."""
    share = q * size(group)
    share = share * part if given.agents.divisible else math.ceil(share)
    return ranked(zip(map(given.distance_from(a), group), group.values(), strict=True), share)


def semi_centroid_loss(mix: Fraction, given: Submission, a: int, group: Group, x: Site) -> Number:
    farthest, to_center = max_loss(given, a, group, None), x(a)
    is_zero = not (mix and farthest) and not (mix < 1 and to_center)
    return in_range(mix * farthest + (1 - mix) * to_center, is_zero)


def arbitrary_loss(given: Submission, a: int, group: Group, _: Any) -> Number:
    members = sorted(group)
    return given.geometry.table[",".join(map(str, members))][members.index(a)]


class LossRule(NamedTuple):
    value: Callable[[Submission, int, Group, Any], Number]  # the last is the group's center
    squares: bool = False  # it is a single distance, so squared distances give its square
    whole_rows: bool = False  # it depends on where the members are, not on how many are there
    centered: bool = False  # a group needs a center
    to_center: bool = False  # it rises with the distance to the center
    scaled: bool = False  # in exact arithmetic it gives the loss times SCALE
    strictly: Callable[[Submission, int, Group, Any], Number] | None = None  # `value`, read higher


def quantile_rule(q: Fraction) -> LossRule:
    value = partial(quantile_loss, q)
    return LossRule(value, squares=True, strictly=partial(value, part=STRICT_SHARE))


LOSSES = {
    "max": LossRule(max_loss, squares=True, whole_rows=True),
    "average": LossRule(average_loss, scaled=True),
    "sum": LossRule(sum_loss),
    "median": quantile_rule(Fraction(1, 2)),
    "arbitrary": LossRule(arbitrary_loss),
}


def loss_rule(name: str) -> LossRule:
    if name in LOSSES:
        return LOSSES[name]
    family, _, written = name.partition(":")
    require(family in ("quantile", "semi-centroid"), f"unknown loss {name!r}")
    require(written and 0 <= (x := number(written)) <= 1, f"{family}: needs a number from 0 to 1")
    if family == "semi-centroid":
        return LossRule(
            partial(semi_centroid_loss, x), whole_rows=True, centered=True, to_center=x < 1
        )
    require(x > 0, "a quantile must be above 0")
    return quantile_rule(x) if x < 1 else LOSSES["max"]


class LossSubmission(Submission):
    """A certificate with `losses`. `choices` are the centers that a group may pick, or (None,)."""

    def __init__(self, file: File, watcher: Watcher) -> None:
        names = file["losses"]
        require(type(names) is list and names, f"losses must be a list of names, not {names!r}")
        self.losses = {name: loss_rule(name) for name in names}
        tabled = all((name == "arbitrary") == ("table" in file) for name in names)
        require(tabled, "arbitrary losses go with a table, and the others with distances or points")
        rules = self.losses.values()
        super().__init__(
            file, watcher, all(x.squares for x in rules), all(x.whole_rows for x in rules)
        )
        self.under = f"under {' and '.join(names)} loss"

        self.centered = any(rule.centered for rule in rules)
        for key in {"centers", "candidates", "coalition_center"} & {*file}:
            require(self.centered, f"{key!a} is for the semi-centroid loss only")
        require(self.candidates or not self.centered, "candidates are missing")
        self.choices: list[Any] = [*dict.fromkeys(self.candidates)] or [None]

    def loss_range(self, loss: LossRule, a: int, group: Group, center: Any) -> list[Number]:
        """The least and the most that a member's loss may be read as. They seldom differ."""
        least = loss.value(self, a, group, center)
        strictly = self.agents.divisible and loss.strictly
        return [least, strictly(self, a, group, center) if strictly else least]

    def true_loss(self, a: int, group: Group, center: Any, most: bool = False) -> Number:
        """The first loss of the certificate, in the units of its distances."""
        loss = next(iter(self.losses.values()))
        value = ((most and loss.strictly) or loss.value)(self, a, group, center)
        return Fraction(value, SCALE) if loss.scaled and not self.geometry.floats else value

    def coalition(self, file: File) -> tuple[list[tuple[int, Number]], Any]:
        """Its members, who must be entitled if there are any, and the center that they pick."""
        members = self.agents.coalition(file)
        entitled = self.quota.seats(sum(weight for _, weight in members))
        require(entitled or not members, f"the coalition is under the {self.quota.name}", Refuted)
        if not (members and self.centered):
            return members, None
        picked = whole(file["coalition_center"], "coalition_center", 0, len(self.candidates) - 1)
        return members, self.candidates[picked]
