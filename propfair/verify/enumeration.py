"""All groups and all clusterings, as counts of the agents, or of other lots, at each location."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

Counts = tuple[int, ...]

MAX_LOCATIONS, MAX_GROUPS, MAX_CLUSTERINGS = 30, 1_000_000, 3_000_000
MAX_STEPS = 40_000_000  # distances looked up in one pass over all groups


def groups(counts: Sequence[int]) -> Iterator[Counts]:
    return product(*(range(count + 1) for count in counts))


def count_groups(counts: Sequence[int]) -> float:
    return math.prod(count + 1 for count in counts) if len(counts) <= MAX_LOCATIONS else math.inf


def count_steps(counts: Sequence[int]) -> float:
    return count_groups(counts) * len(counts) ** 2


def clusterings(rest: Counts, k: int, ceiling: Counts) -> Iterator[tuple[Counts, ...]]:
    """Every split of `rest` into at most k clusters, in falling lexicographic order."""
    if rest <= ceiling:
        yield (rest,)
    lead = next(place for place, count in enumerate(rest) if count)
    for first in groups(rest) if k > 1 else []:
        if first > ceiling:
            break
        if first[lead] and first != rest:
            others = tuple(have - taken for have, taken in zip(rest, first, strict=True))
            for more in clusterings(others, k - 1, first):
                yield (first, *more)


def count_clusterings(counts: Sequence[int], k: int) -> int:
    """By Burnside's lemma, summing over the cycle types of permutations of the k clusters."""

    def fixed(left: int, cycles: tuple[int, ...], ways: list[int]) -> Fraction:
        total = Fraction(0 if left else math.prod(ways[count] for count in counts))
        for length in range(1, min((left, *cycles)) + 1):
            more = list(ways)  # more[c]: the ways to share out c agents evenly along each cycle
            for count in range(length, len(more)):
                more[count] += more[count - length]
            longer = (*cycles, length)
            total += fixed(left - length, longer, more) / (length * longer.count(length))
        return total

    return int(fixed(k, (), [1] + [0] * max(counts)))


def enumerable(counts: Sequence[int], k: int | None = None, choices: int = 1) -> bool:
    """Whether all groups, and all clusterings too if k is given, are few enough to list.

    Each group or cluster comes with any of `choices` centers.
    """
    if count_groups(counts) * choices > MAX_GROUPS or count_steps(counts) * choices > MAX_STEPS:
        return False
    if k is None:
        return True
    small = k <= 20 and sum(counts) <= 1000
    return small and count_clusterings(counts, k) * choices**k <= MAX_CLUSTERINGS
