"""Tables of bitsets, to and from NumPy's Booleans and positions."""

from typing import Any

import numpy as np

from propfair.bits import Bits
from propfair.compiled import kernel
from propfair.instances.arithmetic import Agents


def packed(marks: Any) -> Bits:
    """Each row of a Boolean table as a bitset."""
    count = marks.shape[-1]
    octets = np.zeros((*marks.shape[:-1], 8 * -(-count // 64)), dtype=np.uint8)
    octets[..., : -(-count // 8)] = np.packbits(marks, axis=-1, bitorder="little")
    return octets.view(np.int64)


def members(bits: Bits) -> Agents:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").nonzero()[0]


def transposed(bits: Bits, columns: int) -> Bits:
    result = np.empty((64 * bits.shape[1], -(-len(bits) // 64)), dtype=np.int64)
    _transpose(bits, result, np.empty(64, dtype=np.int64))
    return result[:columns]


@kernel
def _transpose(bits: Bits, result: Bits, tile: Bits) -> None:
    """Transpose each tile of 64 by 64 bits by swapping its quarters, then theirs, and so on."""
    for band in range(result.shape[1]):
        for word in range(bits.shape[1]):
            for row in range(64):
                tile[row] = bits[64 * band + row, word] if 64 * band + row < len(bits) else 0
            width, low_halves = 32, 0xFFFFFFFF
            while width:
                for pair in range(32):
                    row = pair + (pair & -width)
                    swapped = ((tile[row] >> width) ^ tile[row + width]) & low_halves
                    tile[row] ^= swapped << width
                    tile[row + width] ^= swapped
                width >>= 1
                low_halves ^= low_halves << width
            for row in range(64):
                result[64 * word + row, band] = tile[row]
