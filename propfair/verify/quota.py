"""When a group is entitled. Nothing else in the checker says so."""

import math
from fractions import Fraction

from .reading import INF, File, Number, Refused, number, require, whole

# For each row, as a share of the total weight. Each errs towards entitling a group.
TIE, DROOP_TIE = Fraction(1, 2**48), Fraction(1, 2**50)


class Quota:
    """A group is owed ℓ of the k seats when it weighs ℓ times the `price`, or more.

    Under the Droop quota it must weigh more. A claim with a `size` has one seat at that price.
    """

    def __init__(self, file: File, total: Number, rows: int, divisible: bool) -> None:
        if file["claim"] == "cohesion":
            self.k, rule, price = 1, "size", positive(file["size"], "the size")
        else:
            self.k, rule = whole(file["k"], "k", 1, 10**6), file.get("quota", "hare")
            require(divisible or self.k <= total, f"with {total} agents, k cannot be {self.k}")
            price = price_of(rule, total, self.k)
        self.strict, self.price, self.tie = rule == "droop", price, Fraction(0)
        self.least: Number = math.floor(price) + 1 if self.strict else math.ceil(price)
        if divisible:  # the weights are rounded, so a group that is this near the price ties
            self.tie = (rows + 8) * total * (DROOP_TIE if self.strict else TIE)
            fine = self.tie * max(self.k, 1000) < price
            require(fine, "the quota is lost in the rounding of the weights")
            self.least = self.price = price + (self.tie if self.strict else -self.tie)
        self.name = {"size": "size", "droop": "Droop quota"}.get(rule, "quota")
        self.text = f"{self.name} {f'{float(price):.9g}' if divisible else self.least}"

    def seats(self, weight: Number) -> int:
        """The clusters or centers that a group of this weight is owed. With any, it is entitled."""
        seats, rest = divmod(weight * self.price.denominator, self.price.numerator)
        return min(self.k, seats - (self.strict and seats > 0 and rest == 0))

    def covered(self, seats: int, grain: Fraction) -> int:
        """In grains, a weight that every group has which is owed these seats."""
        weight = seats * self.price / grain
        if self.tie:  # mass need not fill its last grain
            return math.floor(weight)
        return math.floor(weight) + 1 if self.strict else math.ceil(weight)

    def whole_quotas(self, weight: Number) -> int:
        """How often the least entitled weight fits in this one, which can be below `seats`."""
        return min(self.k, weight // self.least)


def price_of(rule: object, total: Number, k: int) -> Fraction:
    if rule in ("hare", "droop"):
        return Fraction(total, k + (rule == "droop"))
    price = positive(rule, 'a quota that is not "hare" or "droop"')
    require(price >= 1, f"a quota must be 1 or more, not {rule!r}")
    return price


def positive(entry: object, what: str) -> Fraction:
    """A float stands for the decimal that is written."""
    try:
        value = number(entry)
    except (ValueError, ZeroDivisionError):
        raise Refused(f"{what} must be a number, not {entry!r}") from None
    require(0 < value < INF, f"{what} must be finite and above 0, not {entry!r}")
    return Fraction(repr(value) if type(value) is float else value)
