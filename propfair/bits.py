"""Sets of small numbers as arrays of 64-bit words, for kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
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


def _hidden_decrement(context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        kind = words[0].type
        less = builder.sub(words[0], kind(1))
        return builder.asm(ir.FunctionType(kind, [kind]), "", "=r,0", [less], False)

    return int64(int64), emit


def _select(context: Any, condition: Any, one: Any, other: Any) -> Any:
    return int64(boolean, int64, int64), lambda context, builder, _, given: builder.select(*given)


# A loop that counts down with this stays as it is. Vector code takes longer to set up than a few
# words take.
_word_before: Callable[[int], int] = cast(Any, intrinsic)(_hidden_decrement)
_either: Callable[[bool, int, int], int] = cast(Any, intrinsic)(_select)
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
def keep_common(target: Bits, left: Bits, right: Bits, start: int, words: int) -> int:
    """From the word `start` on, `target` gets what is in both sets. Gives its least, or -1."""
    least, word = -1, words
    while word > start:
        word = _word_before(word)
        common = target[np.uint64(word)] = left[np.uint64(word)] & right[np.uint64(word)]
        least = _either(common != 0, 64 * word + lowest_bit(common), least)
    return least


@lean_step
def meet(left: Bits, right: Bits, start: int, words: int) -> bool:
    """Whether the sets share a number, from the word `start` on."""
    common, word = 0, words
    while word > start:
        word = _word_before(word)
        common |= left[np.uint64(word)] & right[np.uint64(word)]
    return common != 0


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
def transpose(target: Bits, source: Bits, rows: int, columns: int, tile: Bits) -> None:
    """Transpose each tile of 64 by 64 bits by swapping its quarters, then theirs, and so on.

    `target` needs rows up to the next multiple of 64, and `tile` is 64 words of scratch space.
    """
    for band in range((rows + 63) // 64):
        for word in range((columns + 63) // 64):
            for row in range(64):
                tile[row] = source[64 * band + row, word] if 64 * band + row < rows else 0
            width, low_halves = 32, 0xFFFFFFFF
            while width:
                for pair in range(32):
                    row = pair + (pair & -width)
                    one, other = np.uint64(row), np.uint64(row + width)
                    swapped = ((tile[one] >> width) ^ tile[other]) & low_halves
                    tile[one] ^= swapped << width
                    tile[other] ^= swapped
                width >>= 1
                low_halves ^= low_halves << width
            for row in range(64):
                target[64 * word + row, band] = tile[row]


@lean_step
def has_bit(bits: Bits, number: int) -> bool:
    return (bits[number >> 6] >> (number & 63)) & 1 != 0


@lean_step
def set_bit(bits: Bits, number: int) -> None:
    bits[number >> 6] |= 1 << (number & 63)


@lean_step
def clear_bit(bits: Bits, number: int) -> None:
    bits[number >> 6] &= ~(1 << (number & 63))
