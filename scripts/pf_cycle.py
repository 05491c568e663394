"""Writes a member of the family of PF instances in docs/center-values.md.

    python scripts/pf_cycle.py PERIOD FILE

The period is odd, from 5 to 31. The instance has three times as many candidates.
"""

import sys

import numpy as np

from propfair.audit.certificates import write_certificate
from propfair.effort import UNLIMITED
from propfair.search.center_milp.parts import Part, Pattern
from propfair.search.center_milp.request import Request
from propfair.search.center_milp.stretch import in_whole_numbers, shortest_ways


def row(t, p):
    """The weight of row t, and the steps on which it gains in each of the three periods."""

    def every_other(first, last):
        return [*range(first, last + 1, 2)]

    own, evens, odds = every_other(t % 2, t), every_other(0, p - 1), every_other(1, p - 2)
    if t == p - 1:
        return (2**p + 1) // 3, [own, [0, *odds[1:]], evens[:-1]]
    if t == p - 2:
        return ((3 * p + 7) * 2 ** (p - 1) - 1) // 9, [[*own, t + 1], odds, evens]
    if t % 2:
        first = [*own, t + 1, *every_other(t + 4, p - 2)]
        return (2**p + 2 ** (t + 1)) // 3, [first, evens[:-1], evens]
    return 2**t, [[*own, t + 1], every_other(1, t + 1), every_other(1, t + 1)]


def pattern(p):
    """Step j leads from candidate j − 1 to candidate j."""
    m, weights, gains = 3 * p, [], []
    for fold in range(3):
        for t in range(p):
            weight, periods = row(t, p)
            steps = [(fold + ahead) * p + j for ahead in range(3) for j in periods[ahead]]
            gains += [(len(weights), m + (j - 1) % m, m + j % m) for j in steps]
            weights.append(weight)
    droop = Request(sum(weights), 1, "droop", m)
    return droop, Pattern(Part(droop.n, 1, *droop.price, m, False, 1), weights, np.array(gains))


def best_lengths(gains, points):
    """Power iteration: each new distance moves towards the old one, as shortest ways give it."""
    rows, old, new = gains.T
    edges, lengths = np.full((points, points), np.inf), np.ones(len(gains))
    while True:
        edges[rows, new] = edges[new, rows] = lengths
        metric = shortest_ways(edges)
        ratios = metric[rows, old] / lengths
        if np.ptp(ratios) < 1e-9:
            return metric
        lengths = lengths * (0.2 + 0.8 * ratios / ratios.max())


def certificate(period):
    request, found = pattern(period)
    metric = in_whole_numbers(found, best_lengths(found.gains, found.part.points))
    fields = request.instance(found.part, found.weights, metric, UNLIMITED).certificate
    return fields | {"found_by": f"python scripts/pf_cycle.py {period} FILE"}


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in map(str, range(5, 32, 2)):
        sys.exit(__doc__)
    write_certificate(sys.argv[2], certificate(int(sys.argv[1])))
