"""Symmetric drafts. They have few free numbers, and cycles of envy come naturally in them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from propfair.instances.arithmetic import Floats
from propfair.search.loss_table import Integers


class Symmetry(NamedTuple):
    """Each power of a permutation of the locations and, for points, the motion that undoes it."""

    turns: Integers  # [power, location]
    spins: Floats  # [power, axis, axis]


def turn_of(cycles: Sequence[int]) -> list[int]:
    """The permutation that moves each of these runs of consecutive positions on by one."""
    starts = itertools.accumulate(cycles, initial=0)
    runs = zip(starts, cycles, strict=False)
    return [start + (i + 1) % length for start, length in runs for i in range(length)]


def rotations(agents: int) -> Iterator[tuple[int, ...]]:
    """Cycle lengths of permutations that move all but two agents. Each divides the longest."""
    for longest in range(agents, 1, -1):
        lengths = [length for length in range(longest, 1, -1) if longest % length == 0]
        for more in range(agents // 2):
            for rest in itertools.combinations_with_replacement(lengths, more):
                if 0 <= agents - longest - sum(rest) <= 2:
                    yield (longest, *rest)


def symmetry_of(cycles: Sequence[int], dimension: int = 0, mirror: bool = False) -> Symmetry:
    """Points turn about the origin or, with `mirror` and cycles of two, flip over an axis."""
    turn, order = np.array(turn_of(cycles)), math.lcm(*cycles)
    turns = [np.arange(len(turn))]
    while len(turns) < order:
        turns.append(turn[turns[-1]])
    cos, sin = math.cos(math.tau / order), math.sin(math.tau / order)
    spin = np.diag([-1.0, 1.0]) if mirror and order == 2 else np.array([[cos, sin], [-sin, cos]])
    spins = np.array([np.linalg.matrix_power(spin, power) for power in range(order)])
    if order == 1:
        spins = np.eye(dimension)[None]
    return Symmetry(np.array(turns), np.ascontiguousarray(spins[:, :dimension, :dimension]))


def random_rings(agents: int, dimension: int, random: Generator) -> tuple[list[int], list[int]]:
    """Cycle lengths, and a count for each location that is the same along each cycle."""
    order = 2 if dimension == 1 else min(agents, int(random.choice([2, 2, 3, 3, 4, 5, 6])))
    shorter = [length for length in range(1, order) if order % length == 0]
    cycles: list[int] = []
    counts: list[int] = []
    crowding = random.choice([1.0, 0.6, min(1.0, 6 / agents)])
    while left := agents - sum(counts):
        length = order
        if cycles and (left < order or random.random() < 0.2):
            length = 1 if dimension else int(random.choice([c for c in shorter if c <= left]))
        cycles.append(length)
        counts += [min(left // length, int(random.geometric(crowding)))] * length
    return cycles, counts


def site_rings(sites: int, order: int, dimension: int) -> list[int]:
    """Cycle lengths for candidates: as long as they can be. Points have only two lengths."""
    lengths = [
        x for x in range(order, 0, -1) if order % x == 0 and (x in (1, order) or not dimension)
    ]
    cycles: list[int] = []
    while left := sites - sum(cycles):
        cycles.append(next(length for length in lengths if length <= left))
    return cycles
