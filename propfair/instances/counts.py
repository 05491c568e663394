"""Checks on the whole numbers that users give."""

from numbers import Integral

from propfair.errors import InputError


def checked_count(count: object, n: int, name: str = "k") -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= int(count) <= n:
        raise InputError(f"{name} must be a whole number from 1 to n = {n}, not {count!r}")
    return int(count)


def check_whole(name: str, value: object, least: int, most: int, step: int = 1) -> None:
    if not isinstance(value, Integral) or value not in range(least, most + 1, step):
        kind = "an even" if step == 2 else "a whole"
        raise InputError(f"{name} must be {kind} number from {least} to {most:,}, not {value}")


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)
