"""Arbitrary loss: nothing is known about a group until the loss function has been asked."""

from collections.abc import Iterator
from typing import NoReturn, Self

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.models.below_limits.question import LossQuestion

NEEDS_BRUTE = "an arbitrary loss can only be enumerated: use the solver auto or brute"


class Predicate(LossQuestion):
    kind = "predicate"
    loss = "arbitrary"

    def pieces(self) -> Iterator[Self]:
        yield self

    def presolved(self, effort: Effort) -> Self:
        return self

    def program(self, effort: Effort = UNLIMITED) -> NoReturn:
        raise InputError(NEEDS_BRUTE)
