"""Rows that stand for unequal numbers of agents.

Inside the package a row is always a whole number of identical *copies*. Whole weights are those
numbers. Other weights are divisible mass, the limit of many copies: they are cut into about 2**51
in all, which is as fine as a float, and so that any sum of them is exact in a float.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Numbers, numeric_array
from propfair.instances.gate import is_pandas

Copies: TypeAlias = NDArray[np.int64]

MAX_POPULATION = 2**52
_LEAST_COPIES = 2**18  # of a divisible weight that matters; about 1e-10 of all


class LostInRounding(InputError):
    """A weight or a quota that is no larger than the rounding of divisible weights."""


@dataclass(frozen=True, eq=False)
class Weighting:
    given: Numbers  # in the user's units
    copies: Copies
    grain: Fraction = Fraction(1)  # what one copy weighs in the user's units
    slack: int = 0  # copies; how far rounding may have moved the weight of a group or a quota

    @classmethod
    def of(cls, weights: Any, rows: int) -> "Weighting":
        given = _checked(weights, rows)
        if (given % 1 == 0).all():
            # A sum of whole floats is exact until it is past the limit.
            if int(given.max()) > MAX_POPULATION or given.sum(dtype=float) > MAX_POPULATION:
                raise InputError(
                    "whole weights may sum to 2**52 at most: divide them by a constant"
                )
            return cls(copies := given.astype(np.int64), copies)
        # A narrow float stands for its shortest decimal, or 0.1 + 0.7 would miss a quota of 0.8.
        given = (given.astype(str) if given.dtype in (np.float16, np.float32) else given).astype(
            float
        )
        if not 1e-290 < given.max() < 1e290:
            raise InputError("the weights are too large or too fine for floats: rescale them")
        bits = 51 - math.frexp(given.sum())[1]
        copies = np.maximum(np.ceil(np.ldexp(given, bits)), given > 0).astype(np.int64)
        return cls(given, copies, Fraction(2) ** -bits, 3 * rows + 24)

    @property
    def divisible(self) -> bool:
        return self.slack > 0

    def check_resolves(self, copies: int, what: str) -> None:
        """Rounding must be far below any weight that a result depends on."""
        if self.divisible and copies < _LEAST_COPIES:
            raise LostInRounding(
                f"{what} is too small beside the total weight, and would be lost in its rounding: "
                "use whole weights, or round tiny ones to 0"
            )

    def of_rows(self, rows: Agents) -> "Weighting":
        return Weighting(self.given[rows], self.copies[rows], self.grain, self.slack)

    def with_copies(self, copies: Copies) -> "Weighting":
        """Other rows, in the same grain."""
        return Weighting(self.in_user_units(copies), copies, self.grain, self.slack)

    def in_user_units(self, copies: Any) -> Any:
        return copies * float(self.grain) if self.divisible else copies


def by_id(weights: Any, ids: Sequence[Hashable]) -> Any:
    """A pandas Series in the order of the ids. Without ids on both sides, it goes by position."""
    if not is_pandas(weights) or isinstance(ids, range) or (index := list(weights.index)) == ids:
        return weights
    if len(index) == len(ids) == len({*index}) and {*index} == {*ids}:
        return weights.loc[ids]
    if index != list(range(len(index))):
        raise InputError(
            "the weights' index is not the ids: pass weights.to_numpy() to go by position"
        )
    return weights


def _checked(weights: Any, rows: int) -> Numbers:
    given = numeric_array(weights, "the weights")
    if given.shape != (rows,):
        raise InputError(f"give one weight for each of the {rows:,} rows, not {given.shape}")
    given = given.astype(np.int64) if given.dtype == bool else given
    if (negative := given < 0).any():
        row = int(negative.argmax())
        raise InputError(f"the weight {given[row]} at row {row} (counting from 0) is negative")
    if not given.any():
        raise InputError("all the weights are zero, so there is no agent")
    return given
