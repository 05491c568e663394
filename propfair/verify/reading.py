"""The two ways in which a check fails, and strict reading of JSON and numbers.

Integers and "p/q" strings are exact.
"""

import json
import math
from collections import Counter
from fractions import Fraction
from pathlib import Path
from typing import Any

File = dict[str, Any]
Number = Any  # an int, a Fraction or a float
INF = math.inf
MAX_BYTES = 500_000_000
MAX_ROWS = 1_000_000  # and agents, where a file has counts
MAX_DISTANCES = 10**9  # to check one coalition, which then takes about a quarter of an hour


class Refused(ValueError):
    """The file is malformed or too large: nothing is confirmed and nothing refuted."""


class Refuted(Exception):
    """The claim is false."""


def require(condition: object, problem: str, error: type[Exception] = Refused) -> None:
    if not condition:
        raise error(problem)


def within_reach(distances: int) -> None:
    """Call this before the work on a coalition, which can be quadratic."""
    require(
        distances <= MAX_DISTANCES,
        f"nothing is checked: the coalition takes {distances:,} distances, and the limit is "
        f"{MAX_DISTANCES:,}",
    )


def read(path: str | Path) -> Any:
    """The JSON in a file. Raises Refused where plain parsing would silently lose something."""
    try:
        require(Path(path).stat().st_size <= MAX_BYTES, f"the file is over {MAX_BYTES:,} bytes")
        text = Path(path).read_bytes()
        return json.loads(text, object_pairs_hook=without_repeats, parse_float=without_underflow)
    except Refused:
        raise
    except (ValueError, RecursionError) as error:
        raise Refused(f"the file is not JSON: {error}") from None


def without_repeats(pairs: list[tuple[str, Any]]) -> File:
    for key, count in Counter(key for key, _ in pairs).items():
        require(count == 1, f"the key {key!a} is repeated: keep one")
    return dict(pairs)


def without_underflow(text: str) -> float:
    if (value := float(text)) == 0 and text.lower().partition("e")[0].strip("-0."):
        raise Refused(f"{text} is too small for a float")
    return value


def number(entry: Any) -> Number:
    if isinstance(entry, str):
        require("e" not in entry.lower(), f"write {entry!r} without an exponent")
        return INF if entry == "inf" else Fraction(entry)
    safe = type(entry) is float and (entry == 0 or 1e-300 < abs(entry) <= 1e300)
    if type(entry) is not int and not safe:
        raise Refused(f"{entry!r} is not a number, or is at the edge of the range of floats")
    return entry


def numbers(row: Any) -> tuple[Number, ...]:
    entries = tuple(map(number, row if isinstance(row, list) else [row]))
    require(INF not in entries, "distances and coordinates must be finite")
    return entries


def in_range(result: Number, is_zero: bool) -> Number:
    """The result of a computation, unless floats have overflowed or underflowed in it."""
    if type(result) is float and not is_zero and not 1e-300 < result < INF:
        raise Refused("a distance or a loss is out of range for floats")
    return result


def whole(entry: Any, what: str, low: int, high: float) -> int:
    require(type(entry) is int and low <= entry <= high, f"{what} cannot be {entry!r}")
    return entry
