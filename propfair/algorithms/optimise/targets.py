"""The ratio that a user asks an optimiser to reach."""

from numbers import Real

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, as_threshold


def checked_target(target: object, exact: bool = True) -> Number:
    if isinstance(target, bool) or not (isinstance(target, Real) and target >= 1):  # type: ignore[operator]
        raise InputError(
            f"no ratio is below 1: a target must be a number from 1 up, not {target!r}"
        )
    return as_threshold(target, exact)
