"""Options that take several numbers, such as 5..25, 6..40:2 or 5,10,20."""

import re
from fractions import Fraction

from propfair.errors import InputError

_NUMBER = r"\s*(\d{1,6}(?:/\d{1,6})?|\d{0,6}\.\d{1,6})\s*"
_PIECE = re.compile(rf"{_NUMBER}(?:(?:\.\.|-){_NUMBER}(?::{_NUMBER})?)?")
_MOST = 10_000


def numbers(text: str, refusal: str, step: Fraction = Fraction(1)) -> list[Fraction]:
    """Each number, exactly as it was typed. `step` is that of a range which gives none."""
    listed: list[Fraction] = []
    for piece in text.split(","):
        match = _PIECE.fullmatch(piece)
        if match is None or re.search(r"/0+\b", piece):
            raise InputError(refusal)
        first, last, stride = map(Fraction, (match[1], match[2] or match[1], match[3] or str(step)))
        if first > last or not stride:
            raise InputError(refusal)
        if last - first >= _MOST * stride:
            raise InputError(f"{piece.strip()} is past the limit of {_MOST:,} numbers in a range")
        listed += (first + i * stride for i in range((last - first) // stride + 1))
    return listed


def counts(text: str, option: str) -> list[int]:
    refusal = f"{option} takes numbers such as 10, 5..25, 6..40:2 or 5,10,20, not {text!r}"
    listed = numbers(text, refusal)
    if any(number % 1 for number in listed):
        raise InputError(refusal)
    return [*map(int, listed)]
