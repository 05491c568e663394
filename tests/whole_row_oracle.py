"""Clusterings of whole rows against groups that take any copies, by enumeration.

No package code.
"""

import math
import random
from fractions import Fraction
from functools import cache
from itertools import product

from oracle import factor

LOSSES = {  # of the sorted distances to all members
    "average": lambda distances: Fraction(sum(distances)) / len(distances),
    "max": max,
    "sum": sum,
    "median": lambda distances: distances[(len(distances) - 1) // 2],
}


def all_labels(n, k):
    rows = [[0]]
    for _ in range(n - 1):
        rows = [[*row, label] for row in rows for label in range(min(k, max(row) + 2))]
    return rows


def entitled(total, k, quota):
    """The least whole weight that is owed a cluster."""
    if quota == "droop":
        return total // (k + 1) + 1
    return math.ceil(Fraction(total, k) if quota == "hare" else quota)


class Rows:
    def __init__(self, matrix, weights, loss):
        self.matrix, self.weights = matrix, weights
        self.losses = ("average", "max") if loss == "both" else (loss,)
        self.in_group = cache(self._in_group)

    def _in_group(self, loss, taken):
        """The loss of each row that has a copy in the group."""
        members = [row for row, count in enumerate(taken) for _ in range(count)]
        return {i: LOSSES[loss](sorted(self.matrix[i][j] for j in members)) for i in set(members)}

    def groups(self, size):
        return [x for x in product(*(range(w + 1) for w in self.weights)) if sum(x) >= size]

    def ratio(self, labels, size, axiom, enough=math.inf):
        """Exact if below `enough`."""
        best = 1
        for loss in self.losses:
            now = {}
            for label in set(labels):
                taken = (w * (x == label) for w, x in zip(self.weights, labels, strict=True))
                now |= self.in_group(loss, tuple(taken))
            for group in self.groups(size):
                new = self.in_group(loss, group)
                if all(now[i] > after for i, after in new.items()):
                    pairs = [(now[i], after) for i, after in new.items()]
                    if axiom == "fjr":
                        pairs = [(min(now[i] for i in new), max(new.values()))]
                    if (best := max(best, min(factor(*pair) for pair in pairs))) >= enough:
                        return best
        return best

    def value(self, k, size, axiom):
        best = math.inf
        for labels in all_labels(len(self.weights), k):
            if (best := min(best, self.ratio(labels, size, axiom, best))) == 1:
                break
        return best


def random_rows(seed, directed=None, weighted=None, most=5):
    """A matrix of whole numbers, weights and k. It is a metric unless it is directed."""
    rng = random.Random(f"rows {seed}")
    directed = rng.random() < 0.4 if directed is None else directed
    weighted = rng.random() < 0.75 if weighted is None else weighted
    n, top = rng.randint(3, most + (not weighted)), rng.choice([3, 9, 40])
    places = rng.choice([n, n, n - 1])
    spots = [(rng.randint(0, top), rng.randint(0, top)) for _ in range(places)]
    table = [[abs(a - c) + abs(b - d) for c, d in spots] for a, b in spots]
    if directed:
        table = [[rng.randint(0, top) * (i != j) for j in range(places)] for i in range(places)]
    home = [*range(places), rng.randrange(places)][:n]
    weights = [rng.choice([0, 1, 1, 2, 2, 3, 4]) if weighted else 1 for _ in range(n)]
    weights[rng.randrange(n)] = 3 if weighted else 1
    return [[table[a][b] for b in home] for a in home], weights, rng.choice([2, 2, 2, 3])


_UNFAIR = [  # points on a line and their weights, whose value for k = 2 is often above 1
    ([0, 1, 2, 5], [4, 3, 4, 1]),
    ([0, 1, 2], [4, 4, 4]),
    ([0, 3, 5, 40], [1, 4, 4, 1]),
    ([0, 3, 5, 40], [1, 2, 2, 1]),
]


def unfair_rows(seed):
    """One of those, shaken, perhaps directed, with a row cut in two. Most others have value 1."""
    rng = random.Random(f"unfair {seed}")
    line, weights = rng.choice(_UNFAIR)
    shake = [[rng.randint(17, 23) for _ in line] for _ in line]
    if rng.random() < 0.5:
        shake = [[shake[min(i, j)][max(i, j)] for j in range(len(line))] for i in range(len(line))]
    cut = rng.randrange(len(line))
    home, part = [*range(len(line)), cut], rng.randint(0, weights[cut] // 2)
    matrix = [[abs(line[a] - line[b]) * shake[a][b] for b in home] for a in home]
    return matrix, [*(w - part * (row == cut) for row, w in enumerate(weights)), part], 2
