"""The two ways in which a check fails, and strict reading of JSON, keys and numbers.

Integers and "p/q" strings are exact.
"""

import json
import math
from collections import Counter
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import Any

File = dict[str, Any]
Number = Any  # an int, a Fraction or a float
INF = math.inf


class Refused(ValueError):
    """The file is malformed or too large: nothing is confirmed and nothing refuted."""


class Refuted(Exception):
    """The claim is false."""


def require(condition: object, problem: str, error: type[Exception] = Refused) -> None:
    if not condition:
        raise error(problem)


def read(path: str | Path) -> Any:
    """The JSON in a file. Raises Refused where plain parsing would silently lose something."""
    try:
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


def ignored_keys(file: File, known: list[str]) -> list[str]:
    """The keys that are not known. A slip would drop a claim, so it is refused."""
    ignored = [key for key in file if key not in known]
    for key in ignored:
        bounds = [side for side in ("value", "lower", "upper") if key.lower().startswith(side)]
        for meant in bounds or get_close_matches(key.lower(), known, 1, 0.8):
            raise Refused(f"the key {key!a} looks like a slip for {meant!a}: correct or rename it")
    return ignored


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


def whole(entry: Any, what: str, low: int, high: float) -> int:
    require(type(entry) is int and low <= entry <= high, f"{what} cannot be {entry!r}")
    return entry
