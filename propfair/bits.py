"""Sets of small numbers as arrays of 64-bit words, for kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numba import boolean, int64
from numba.extending import intrinsic
from numpy.typing import NDArray

from propfair.compiled import lean_step

Bits: TypeAlias = NDArray[np.int64]  # signed, since Numba mixes unsigned with signed into floats


def _popcount(context: Any, word: Any) -> Any:
    return int64(int64), lambda context, builder, signature, words: builder.ctpop(words[0])


def _lowest_bit(context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        return builder.cttz(words[0], context.get_constant(boolean, False))

    return int64(int64), emit


popcount: Callable[[int], int] = cast(Any, intrinsic)(_popcount)
lowest_bit: Callable[[int], int] = cast(Any, intrinsic)(_lowest_bit)  # its position, or 64


@lean_step
def count_common(left: Bits, right: Bits, words: int) -> int:
    total = 0
    for word in range(words):
        total += popcount(left[word] & right[word])
    return total


@lean_step
def weight_common(left: Bits, right: Bits, words: int, weights: Bits | None) -> int:
    """Without weights, each number weighs 1. Numba compiles the two cases apart."""
    if weights is None:
        return count_common(left, right, words)
    total = 0
    for word in range(words):
        rest = left[word] & right[word]
        while rest:
            total += weights[np.uint64(64 * word + lowest_bit(rest))]
            rest &= rest - 1
    return total


@lean_step
def weight_at(weights: Bits | None, number: int) -> int:
    if weights is None:
        return 1
    return weights[number]


@lean_step
def first_common(left: Bits, right: Bits, words: int) -> int:
    """The least number in both sets, or -1."""
    for word in range(words):
        if left[word] & right[word]:
            return 64 * word + lowest_bit(left[word] & right[word])
    return -1


@lean_step
def covers(larger: Bits, smaller: Bits, among: Bits, words: int) -> bool:
    """Whether `larger` has every number of `smaller` that is in `among`."""
    missing = 0
    for word in range(words):
        missing = among[word] & smaller[word] & ~larger[word]
        if missing:
            break
    return missing == 0


@lean_step
def copy_bits(target: Bits, source: Bits, words: int) -> None:
    for word in range(words):
        target[word] = source[word]


@lean_step
def has_bit(bits: Bits, number: int) -> bool:
    return (bits[number >> 6] >> (number & 63)) & 1 != 0


@lean_step
def set_bit(bits: Bits, number: int) -> None:
    bits[number >> 6] |= 1 << (number & 63)


@lean_step
def clear_bit(bits: Bits, number: int) -> None:
    bits[number >> 6] &= ~(1 << (number & 63))
