"""Tables of bitsets, to and from NumPy's Booleans and positions."""

from typing import Any

import numpy as np

from propfair.bits import Bits, transpose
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
    transpose(result, bits, len(bits), len(result), tile)
