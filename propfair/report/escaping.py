"""Values made safe for JSON, the terminal and spreadsheets."""

import math
import re
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    """Text whose control characters are spelled out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(value))


def json_ready(value: Any) -> Any:
    """The same value in JSON's types. Infinity becomes "inf", and anything unknown its text."""
    if type(value) in (int, str):
        return value
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        if {*map(type, value)} <= {int, str, float}:  # a column, which may be long
            return [x if type(x) is not float or math.isfinite(x) else str(x) for x in value]
        return [json_ready(item) for item in value]
    return str(value)
