"""What a rule can say of one column, and how it reads."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.reading.user_columns import Column

Mask = NDArray[np.bool_]

_LONGEST = 9  # digits of a bound; with more it was computed, and not typed


@dataclass(frozen=True)
class Range:
    """From `low` to `high`, or if `negated` from those outward. Both ends count. NaN never does."""

    low: float
    high: float
    negated: bool = False

    @classmethod
    def only(cls, cell: Any) -> "Range":
        value = float(str(cell))  # by its shortest decimal, if it is a narrow float
        return cls(value, value)

    def met_by(self, column: Column) -> Mask:
        low, high = (_as_stored(bound, column) for bound in (self.low, self.high))
        if self.negated:
            return (column.values <= low) | (column.values >= high)
        return (column.values >= low) & (column.values <= high)

    def shortened(self, column: Column) -> "Range":
        """With long bounds rounded outward, as far as the same rows meet it."""
        ways = (ROUND_FLOOR, ROUND_CEILING)[:: -1 if self.negated else 1]
        ends, met = [*zip((self.low, self.high), ways, strict=True)], self.met_by(column)
        for digits in range(4, 17):
            low, high = (x if rounded(x, _LONGEST) == x else rounded(x, digits, y) for x, y in ends)
            if ((shorter := Range(low, high, self.negated)).met_by(column) == met).all():
                return shorter
        return self

    def words(self, column: Column) -> str:
        low, high = value_text(self.low, column), value_text(self.high, column)
        dated = column.kind == "date"
        if self.negated:
            return (
                f"is up to {low} or from {high} on"
                if dated
                else f"is at most {low} or at least {high}"
            )
        if self.low == self.high:
            return f"is {low}"
        if self.low == -math.inf:
            if self.high == math.inf:
                return "is not missing"
            return f"is {high} or earlier" if dated else f"is at most {high}"
        if self.high == math.inf:
            return f"is {low} or later" if dated else f"is at least {low}"
        return f"is {low} to {high}"

    def to_dict(self, column: Column) -> dict[str, Any]:
        shown = value_text if column.kind == "date" else lambda bound, _: bound
        low, high = (shown(x, column) if math.isfinite(x) else None for x in (self.low, self.high))
        return {"test": "outside" if self.negated else "between", "low": low, "high": high}


@dataclass(frozen=True)
class Gap:
    """A number or a date is missing."""

    def met_by(self, column: Column) -> Mask:
        return np.isnan(column.values)

    def words(self, column: Column) -> str:
        return "is missing"

    def to_dict(self, column: Column) -> dict[str, Any]:
        return {"test": "in", "values": [None]}


@dataclass(frozen=True)
class Among:
    """One of these categories, or if `negated` none of them."""

    codes: tuple[int, ...]
    negated: bool = False

    def met_by(self, column: Column) -> Mask:
        chosen = np.full(len(column.categories), self.negated)
        chosen[[*self.codes]] = not self.negated
        return chosen[column.values]

    def words(self, column: Column) -> str:
        *others, last = sorted(_category_text(column.categories[code]) for code in self.codes)
        listed = f"{', '.join(others)} or {last}" if others else last
        return f"is not {listed}" if self.negated else f"is {listed}"

    def to_dict(self, column: Column) -> dict[str, Any]:
        values = [column.categories[code] for code in self.codes]
        return {"test": "not in" if self.negated else "in", "values": values}


Condition = Range | Gap | Among


def _as_stored(bound: float, column: Column) -> Any:
    """A narrow float stands for its shortest decimal, so a bound is rounded as the cells were."""
    with np.errstate(over="ignore"):
        return column.values.dtype.type(bound) if column.values.dtype.kind == "f" else bound


def _category_text(category: str | None) -> str:
    if category is None:
        return "missing"
    text = category if len(category) <= 60 else f"{category[:59]}…"
    return f'"{text}"' if "," in text or {"and", "or", "not"} & {*text.split()} else text


def rounded(value: float, digits: int, way: str = ROUND_HALF_EVEN) -> float:
    """To this many digits, but never to less than one decimal."""
    exact = Decimal(repr(value))
    return float(Context(max(digits, exact.adjusted() + 2), way).create_decimal(exact))


def value_text(value: float, column: Column) -> str:
    """A number with all its digits, or a date with as much of the time as it has."""
    if column.kind == "date" and math.isfinite(value):
        moment = str(np.datetime64(math.floor(value), "s")).replace("T", " ")
        return moment.removesuffix(":00").removesuffix(" 00:00")
    plain = value % 1 == 0 and abs(value) < 1e15
    return f"{int(value):{',' * (abs(value) >= 1e4)}}" if plain else repr(value)
