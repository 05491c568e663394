"""Plain text for the terminal."""

import textwrap
from collections.abc import Container, Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

from propfair.instances.arithmetic import float_above, float_below
from propfair.instances.interval import Interval
from propfair.report.escaping import printable


def number(value: float) -> str:
    """Six digits, or as many more as it takes to tell a ratio from 1."""
    return next(text for d in range(6, 18) if (text := f"{value:.{d}g}") != "1" or value == 1)


def bounds_text(bounds: Interval) -> str:
    """A proven number, or else its bounds rounded outward, so that what is printed is proven."""
    if not bounds.optimal:
        upper = _rounded(float_above(bounds.upper), ROUND_CEILING)
        return f"[{at_least(float_below(bounds.lower))}, {number(upper)}]"
    text, exact = number(bounds.value), bounds.lower
    is_short = isinstance(exact, Fraction) and exact % 1 and max(exact.as_integer_ratio()) < 10**11
    return f"{text} ({exact})" if is_short else text


def ratio_text(bounds: Interval) -> str:
    return "in " * (not bounds.optimal) + bounds_text(bounds)


def at_least(lower: float) -> str:
    low = _rounded(lower, ROUND_FLOOR)
    return number(lower if low == 1 else low)


def _rounded(value: float, direction: str) -> float:
    return float(Context(6, direction).create_decimal(repr(float(value))))


def amount(weight: float) -> str:
    """A weight: whole in full, or else to six digits and never fewer than one decimal."""
    if isinstance(weight, int):
        return f"{weight:,}"
    return f"{weight:,.1f}" if 1e5 <= weight < 1e15 else f"{weight:,.6g}"


class Amount(str):
    """A weight as a cell of a table, where a bare whole number may be an id and gets no commas."""

    def __new__(cls, weight: float | str) -> "Amount":
        return super().__new__(cls, weight if isinstance(weight, str) else amount(weight))


def rough(value: float) -> str:
    """Four digits, or all those before the point."""
    return f"{value:,.0f}" if 9999 < abs(value) < 1e15 else f"{value:.4g}"


def percent(share: float) -> str:
    """Whole per cent, or two digits of a small share. Only all is 100%, and only none 0%."""
    if 0.995 <= share < 1:
        return "over 99%"
    if 0 < share < 0.0095:
        return f"{100 * share:.2g}%" if share >= 1e-5 else "under 0.001%"
    return f"{share:.0%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(
        printable(text),
        100,
        initial_indent=indent,
        subsequent_indent=indent or "  ",
        break_on_hyphens=False,
        break_long_words=False,
    )


def indented(text: str, indent: str) -> str:
    return "\n".join(indent + line for line in text.split("\n"))


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Container[int] = ()
) -> str:
    """Aligned columns. Numbers, and the columns in `right`, go to the right. No cell is markup."""
    from rich.cells import cell_len

    body = [list(row) for row in rows]
    flush = [
        column in right or all(isinstance(row[column], int | float | Amount) for row in body)
        for column in range(len(header))
    ]
    texts = [
        [number(cell) if isinstance(cell, float) else printable(cell) for cell in row]
        for row in (header, *body)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    lines = []
    for row in texts:
        pads = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        cells = [p + t if r else t + p for t, p, r in zip(row, pads, flush, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
