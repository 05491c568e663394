"""Plain text for the terminal."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from propfair.report.escaping import printable


def number(value: float) -> str:
    """Six digits, or as many more as it takes to tell a ratio from 1."""
    return next(text for d in range(6, 18) if (text := f"{value:.{d}g}") != "1" or value == 1)


def interval(lower: float, upper: float) -> str:
    """Bounds rounded outward, so that what is printed is proven too."""
    return f"[{at_least(lower)}, {number(_rounded(upper, ROUND_CEILING))}]"


def at_least(lower: float) -> str:
    low = _rounded(lower, ROUND_FLOOR)
    return number(lower if low == 1 else low)


def _rounded(value: float, direction: str) -> float:
    return float(Context(6, direction).create_decimal(repr(float(value))))


def ratio_text(result: Mapping[str, Any]) -> str:
    """The ratio in a result's `to_dict()`, or else its interval."""
    if not result["optimal"]:
        return f"in {interval(float(result['lower']), float(result['upper']))}"
    text, exact = number(float(result["ratio"])), result.get("fraction") or ""
    return f"{text} ({exact})" if "/" in exact and len(exact) < 24 else text


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(
        printable(text),
        100,
        initial_indent=indent,
        subsequent_indent=indent or "  ",
        break_on_hyphens=False,
        break_long_words=False,
    )


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, with numbers to the right. No cell is read as markup."""
    from rich.cells import cell_len

    body = [list(row) for row in rows]
    right = [all(isinstance(row[c], int | float) for row in body) for c in range(len(header))]
    texts = [
        [number(cell) if isinstance(cell, float) else printable(cell) for cell in row]
        for row in (header, *body)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    lines = []
    for row in texts:
        pads = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        cells = [p + t if r else t + p for t, p, r in zip(row, pads, right, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
