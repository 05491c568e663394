"""What SEAR's agents have left to spend on centers, and how a ball shares the price."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key

import numpy as np

from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.instance import Instance

_ROUNDING = 1e-9  # of a running sum of floats, and more


class Budgets:
    """The rows with weight left. Weights and the price are whole multiples of one unit.

    The methods that pay take positions in `agents`, and their distances to the center.
    """

    def __init__(self, instance: Instance, price: Fraction) -> None:
        self.agents, self.copies, self.price = instance.everyone, instance.copies, price.numerator
        fits = instance.population * price.denominator < 2**62
        self._keep(instance.copies.astype(np.int64 if fits else object) * price.denominator)

    def _keep(self, weights: Numbers) -> None:
        left = weights > 0
        self.weights = weights[left]
        if not left.all():
            self.agents, self.copies = self.agents[left], self.copies[left]
        # Any this many rows can pay, so no ball needs a look at more.
        self.enough = int(np.searchsorted(np.cumsum(np.sort(self.weights)), self.price)) + 1
        self.uniform = len(self.weights) == 0 or self.weights.min() == self.weights.max()
        if weights.dtype == object:
            self.in_prices = (self.weights / self.price).astype(np.float64)

    @property
    def rough(self) -> tuple[Numbers, float]:
        """The weights and the price, in a unit in which floats can hold them."""
        return (self.in_prices, 1) if self.weights.dtype == object else (self.weights, self.price)

    def affordable_radii(self, block: Numbers) -> Numbers:
        """For each row of distances, the least radius within which the weight meets the price."""
        if self.uniform:
            return np.partition(block, self.enough - 1, axis=1)[:, self.enough - 1]
        rows = np.arange(len(block))
        nearest = np.argpartition(block, self.enough - 1, axis=1)[:, : self.enough]
        nearest = nearest[rows[:, None], np.argsort(block[rows[:, None], nearest], axis=1)]
        return block[rows, nearest[rows, self._last_needed(nearest)]]

    def _last_needed(self, queues: Agents) -> Agents:
        """The place in each queue at which the price is met. Long integers decide only ties."""
        last, close = np.empty(len(queues), np.intp), np.ones(len(queues), dtype=bool)
        if self.weights.dtype == object:
            held = self.in_prices[queues].cumsum(axis=1)
            last, close = (held >= 1).argmax(axis=1), (abs(held - 1) < _ROUNDING).any(axis=1)
        last[close] = (self.weights[queues[close]].cumsum(axis=1) >= self.price).argmax(axis=1)
        return last

    def pay_in_turn(self, ball: Agents, distances: Numbers) -> None:
        payers = ball[np.argsort(distances, kind="stable")]
        own = self.weights[payers]
        self.weights[payers] = np.clip(np.cumsum(own) - self.price, 0, own)
        self._keep(self.weights)

    def pay_equally(self, ball: Agents, distances: Numbers) -> None:
        self._share(ball, self.copies[ball].tolist(), self.price)

    def pay_by_distance(self, ball: Agents, distances: Numbers) -> None:
        """Those at the center pay only what all the others cannot, and share that equally."""
        away, there = ball[distances > 0], ball[distances == 0]
        if (lacking := self.price - int(self.weights[away].sum())) > 0:
            self.weights[away] = 0
            self._share(there, self.copies[there].tolist(), lacking)
            return
        ratios = [distance.as_integer_ratio() for distance in distances[distances > 0].tolist()]
        unit = max(bottom for _, bottom in ratios)  # they are all powers of two
        rows = zip(self.copies[away].tolist(), ratios, strict=True)
        shares = [copies * top * (unit // bottom) for copies, (top, bottom) in rows]
        self._share(away, shares, self.price)

    def _share(self, payers: Agents, shares: list[int], owed: int) -> None:
        """Each pays in proportion to its share, or all that it has if that is less."""
        sharing, rows = sum(shares), zip(self.weights[payers].tolist(), shares, strict=True)
        for weight, share in sorted(rows, key=cmp_to_key(_compare_quotients)):
            if weight * sharing >= owed * share:
                break
            owed, sharing = owed - weight, sharing - share
        weights = self.weights.astype(object) * sharing  # the new unit makes each payment whole
        weights[payers] = np.maximum(weights[payers] - owed * np.array(shares, dtype=object), 0)
        common = math.gcd(self.price * sharing, *weights)
        weights, self.price = weights // common, self.price * sharing // common
        self._keep(weights.astype(np.int64) if max(weights.sum(), self.price) < 2**62 else weights)


def _compare_quotients(left: tuple[int, int], right: tuple[int, int]) -> int:
    return left[0] * right[1] - right[0] * left[1]


SPLITS: dict[str, Callable[[Budgets, Agents, Numbers], None]] = {
    "nearest": Budgets.pay_in_turn,
    "equal": Budgets.pay_equally,
    "proportional": Budgets.pay_by_distance,
}
