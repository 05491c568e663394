"""The search for a short rule that tells a group from everyone else.

A rule's *strength* is the share of the uncertainty about who is in the group that it removes: its
mutual information over the group's entropy, by weight. Each part of a rule has a price in strength,
which is about what the best of many tries would gain by chance.
"""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, NamedTuple

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.reading.user_columns import Column
from propfair.report.conditions import Among, Condition, Gap, Mask, Range

Rule = dict[int, Condition]  # by the position of the column

_MOST_CONDITIONS, _MOST_CATEGORIES = 4, 4
_SHORTLIST = 16  # columns, from which a rule is built
_STARTS = 3
_QUANTILES = np.linspace(0, 1, 51)
_TIME_STEPS = (86400, 3600, 60, 1)  # seconds


class Scored(NamedTuple):
    strength: float  # less the price of all parts but the first
    condition: Condition


class RuleSearch:
    """`inside` and `outside` are each row's weight in the group and out of it. All sum to 1.

    `rows` is how many equal rows the data are worth.
    """

    def __init__(
        self, columns: Sequence[Column], inside: Floats, outside: Floats, rows: float
    ) -> None:
        self.columns, self.inside, self.outside = columns, inside, outside
        self.members, self.others = float(inside.sum()), float(outside.sum())
        self.entropy = float(_uncertainty(self.members, self.others))
        luck, tries = 1 / (rows * self.entropy), math.log(len(columns))
        self.condition_price = min(0.15, 0.015 + (4 + tries) * luck)
        self.part_price = min(0.08, 0.005 + 2 * luck)
        self.notable = min(0.5, 0.04 + (6 + tries) * luck)
        everyone = np.ones(len(inside), bool)
        self.alone = [self._best(column, everyone) for column in columns]
        self.ranked = sorted(range(len(columns)), key=lambda x: -self.alone[x].strength)

    def rule(self) -> Rule:
        """Empty if none is better than chance."""
        starts = [x for x in self.ranked[:_STARTS] if self.alone[x].strength > 0]
        rules = [self._grown({start: self.alone[start].condition}) for start in starts]
        best = max(rules, key=self._worth, default={})
        notable = best and self._worth(best) + self.condition_price >= self.notable
        return dict(sorted(best.items(), key=lambda x: self.ranked.index(x[0]))) if notable else {}

    def as_it_is(self) -> Rule:
        """For a group from one row, which needs no search: its most telling values."""
        rule: Rule = {}
        for place in self.ranked[:_MOST_CONDITIONS]:
            column = self.columns[place]
            value = column.values[self.inside.argmax()]
            if column.kind == "category":
                rule[place] = Among((int(value),))
            else:
                rule[place] = Gap() if np.isnan(value) else Range.only(value)
        return {place: rule[place] for place in rule if self.alone[place].strength > 0}

    def _grown(self, rule: Rule) -> Rule:
        """Add the best condition and fit the others anew, for as long as that pays."""
        while len(rule) < _MOST_CONDITIONS:
            met, free = self._met(rule), [x for x in self.ranked[:_SHORTLIST] if x not in rule]
            options = {place: self._best(self.columns[place], met) for place in free}
            if not options:
                break
            added = max(options, key=lambda place: options[place].strength)
            longer = rule | {added: options[added].condition}
            for place in [*longer]:
                rest = {other: longer[other] for other in longer if other != place}
                refit = self._best(self.columns[place], self._met(rest)).condition
                longer = max(rest, longer, longer | {place: refit}, key=self._worth)
            if self._worth(longer) <= self._worth(rule) + 1e-9:
                break
            rule = longer
        return rule

    def _met(self, rule: Rule) -> Mask:
        met = np.ones(len(self.inside), bool)
        for place, condition in rule.items():
            met &= condition.met_by(self.columns[place])
        return met

    def _worth(self, rule: Rule) -> float:
        met, further = self._met(rule), sum(_parts(x) - 1 for x in rule.values())
        strength = float(self._strength(self.inside[met].sum(), self.outside[met].sum()))
        return strength - len(rule) * self.condition_price - further * self.part_price

    def _strength(self, members: Any, others: Any) -> Any:
        """Of a rule that these weights meet. It is 0 unless members meet it more often."""
        left = _uncertainty(members, others)
        left += _uncertainty(self.members - members, self.others - others)
        typical = members * self.others > others * self.members
        return np.where(typical, 1 - left / self.entropy, 0).round(12)

    def _best(self, column: Column, met: Mask) -> Scored:
        """The condition that adds most to a rule which these rows meet."""
        values, inside, outside = column.values[met], self.inside[met], self.outside[met]
        if column.kind == "category":
            return self._best_categories(values, inside, outside)
        known = ~np.isnan(values)
        gap = Scored(float(self._strength(inside[~known].sum(), outside[~known].sum())), Gap())
        if not inside[known].any():
            return gap
        order = np.flatnonzero(known)[values[known].argsort()]
        ranged = self._best_range(column, values[order], inside[order], outside[order])
        return gap if gap.strength > ranged.strength else ranged

    def _best_categories(self, codes: Any, inside: Floats, outside: Floats) -> Scored:
        """Categories are taken, or left out, one at a time."""
        present, codes = np.unique(codes, return_inverse=True)
        weights = np.array([np.bincount(codes, inside), np.bincount(codes, outside)])
        found = [Scored(0, Among((), negated=True))]
        for negated in (False, True) if len(present) > 1 else ():
            sign, met, chosen = 1 - 2 * negated, weights.sum(axis=1) * negated, list[int]()
            for further in range(min(_MOST_CATEGORIES, len(present) - 1)):
                strengths = self._strength(*(met[:, None] + sign * weights))
                strengths[chosen] = -1
                chosen.append(int(strengths.argmax()))
                met = met + sign * weights[:, chosen[-1]]
                strength = strengths.max() - further * self.part_price
                found.append(Scored(strength, Among((*present[chosen].tolist(),), negated)))
        return max(found, key=lambda x: x.strength)

    def _best_range(self, column: Column, rising: Any, inside: Floats, outside: Floats) -> Scored:
        """Every pair of bounds is tried, from round numbers near the group's quantiles."""
        sums = np.zeros((2, len(rising) + 1))
        sums[:, 1:] = inside.cumsum(), outside.cumsum()
        lows, highs = _bounds(rising[inside > 0], inside[inside > 0], column.kind == "date")
        stored = rising.dtype if rising.dtype.kind == "f" else np.dtype(np.float64)
        with np.errstate(over="ignore"):
            below = sums[:, rising.searchsorted(lows.astype(stored), "left")]
            upto = sums[:, rising.searchsorted(highs.astype(stored), "right")]
        within = upto[:, None, :] - below[:, :, None]
        strengths = self._strength(*within)
        strengths[1:, 1:] -= self.part_price
        strengths[lows[:, None] > highs] = -1
        low, high = np.unravel_index(strengths.argmax(), strengths.shape)
        best = Scored(strengths[low, high], Range(lows[low].item(), highs[high].item()))
        # Both ends of a scale, as of longitudes across the date line.
        strengths = self._strength(*(sums[:, -1, None, None] + within)) - 2 * self.part_price
        strengths[lows[:, None] <= highs] = -1
        low, high = np.unravel_index(strengths.argmax(), strengths.shape)
        if strengths[low, high] > max(best.strength, 0):
            ends = Range(highs[high].item(), lows[low].item(), negated=True)
            return Scored(strengths[low, high], ends)
        return best


def _uncertainty(members: Any, others: Any) -> Any:
    """The entropy of membership among these weights, times their sum."""
    members, others = np.maximum(members, 1e-300), np.maximum(others, 1e-300)
    total = members + others
    return members * np.log(total / members) + others * np.log(total / others)


def _parts(condition: Condition) -> int:
    if isinstance(condition, Range):
        return (
            max(1, math.isfinite(condition.low) + math.isfinite(condition.high)) + condition.negated
        )
    return max(1, len(condition.codes)) if isinstance(condition, Among) else 1


def _bounds(rising: Any, weights: Floats, dated: bool) -> tuple[Floats, Floats]:
    """Lower and upper bounds to try. The first of each is no bound."""
    held = weights.cumsum()
    marks = rising[held.searchsorted(_QUANTILES * held[-1]).clip(max=len(rising) - 1)]
    marks = np.unique(marks[np.isfinite(marks)]) if rising.dtype.kind == "f" else np.unique(marks)
    spare = len(marks) // 10
    gaps = np.diff(marks[spare : len(marks) - spare].astype(np.float64) / 30)
    # The widest gap does not count, since the group may lie at both ends of the scale.
    step = _step(float(np.sort(gaps)[:-1].sum()), dated)
    lows, highs = _rounded(marks, step, False), _rounded(marks, step, True)
    return np.array([-math.inf, *lows]), np.array([math.inf, *highs[::-1]])


def _step(fine: float, dated: bool) -> Decimal:
    """A round number up to `fine`, to which bounds are rounded. 0 is not at all."""
    if dated:
        return Decimal(next(x for x in _TIME_STEPS if x <= max(fine, 1)))
    return Decimal(10) ** math.floor(math.log10(fine)) if fine > 0 else Decimal(0)


def _rounded(values: Any, step: Decimal, up: bool) -> list[float]:
    """In decimals, so that a bound is just the number that is printed."""
    decimals = map(Decimal, map(str, values))
    if step:
        way = ROUND_CEILING if up else ROUND_FLOOR
        return [*{float((x / step).to_integral_value(way) * step) + 0.0: 0 for x in decimals}]
    return [float(x) + 0.0 for x in decimals]
