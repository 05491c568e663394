"""Every clustering of a small instance.

Agents of one kind are interchangeable, so a cluster is a count for each kind: a number in mixed
radix, whose first digit is the first kind's. A clustering is a row of k such numbers.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Numbers


def list_clusterings(
    counts: Sequence[int], k: int, most: float = math.inf, first_below: int = 0
) -> Numbers | None:
    """Each split of the counts into k clusters once, empty ones included: the numbers never rise.

    None if that takes more than `most` entries. With `first_below`, the first cluster is set apart:
    it is outside that order, and has fewer agents than this.
    """
    rows, firsts, start = np.zeros((1, k), np.int32), np.zeros(1, np.int32), int(first_below > 0)
    for count in counts:
        if max(len(rows), 20) * math.comb(count + k - 1, k - 1) * k > most:
            return None
        shares = _shares(count, k)
        rows = (rows[:, None] * (count + 1) + shares).reshape(-1, k)
        firsts = (firsts[:, None] + shares[:, 0]).ravel()
        kept = firsts < (first_below or math.inf)
        for cluster in range(start, k - 1):
            kept &= rows[:, cluster] >= rows[:, cluster + 1]
        rows, firsts = rows[kept], firsts[kept]
    return rows


@lru_cache(256)
def _shares(count: int, k: int) -> NDArray[np.int32]:
    """The ways to deal `count` copies to k clusters."""
    bars = np.array([*combinations(range(count + k - 1), k - 1)], dtype=np.int32)
    return (np.diff(bars, prepend=-1, append=count + k - 1) - 1).astype(np.int32)
