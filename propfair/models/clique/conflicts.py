"""Rows that keep conflicting 0/1 variables apart."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from propfair.models.linear import MAX_TERMS, LinearModel, TooLarge

_COVER_TERMS = 300_000  # about half a second of covering


def forbid_pairs(model: LinearModel, conflicts: NDArray[np.bool_]) -> None:
    """No two variables with a true entry in this symmetric table may both be 1.

    A set of mutual rivals makes one row, which is stronger than a row for each of its pairs.
    """
    if np.count_nonzero(conflicts) // 2 > MAX_TERMS:
        raise TooLarge
    packed = np.packbits(conflicts, axis=1, bitorder="little")
    rivals = [int.from_bytes(row.tobytes(), "little") for row in packed]
    uncovered, terms = list(rivals), 0
    for members in _cover(rivals, uncovered):
        model.at_most(members, 1)
        if (terms := terms + len(members)) > _COVER_TERMS:
            break
    for variable, rest in enumerate(uncovered):
        if rest >> variable:
            bits = np.frombuffer(rest.to_bytes(packed.shape[1], "little"), np.uint8)
            later = np.flatnonzero(np.unpackbits(bits, bitorder="little")[variable:]) + variable
            model.at_most(later.tolist(), 0, when=variable)


def _cover(rivals: list[int], uncovered: list[int]) -> Iterator[list[int]]:
    """Maximal sets of mutual rivals, until no pair is left in `uncovered`. Both hold bit sets."""
    for first in range(len(rivals)):
        while uncovered[first]:
            members, chosen = [first], 1 << first
            candidates, wanted = rivals[first], uncovered[first]
            while candidates:
                member = (candidates & wanted or candidates).bit_length() - 1
                members.append(member)
                chosen |= 1 << member
                candidates &= rivals[member]
                wanted |= uncovered[member]
            for member in members:
                uncovered[member] &= ~chosen
            yield members
