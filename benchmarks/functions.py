"""A loss that is a plain function: the exact core ratio beside a bare loop, and large witnesses."""

from functools import partial
from itertools import combinations

import numpy as np
from timing import bounds, duration, header, row, timed

import propfair as pf


def bare_loop(loss, labels, size):
    """It leaves a group at the first member who does not beat the record."""
    n, best = len(labels), 1
    clusters = {x: frozenset(i for i in range(n) if labels[i] == x) for x in labels}
    now = [loss(i, clusters[labels[i]]) for i in range(n)]
    for count in range(size, n + 1):
        for group in map(frozenset, combinations(range(n), count)):
            if all(now[i] > best * loss(i, group) for i in group):
                best = min(now[i] / loss(i, group) for i in group)
    return best


def losses(n, seed):
    random = np.random.default_rng(seed)
    whole, real = random.integers(1, 100, (n, n)).tolist(), random.random((n, n)).tolist()
    yield "whole total", lambda i, group: sum(whole[i][j] for j in group)
    yield "mean of floats", lambda i, group: sum(real[i][j] for j in group) / len(group)
    yield "size alone", lambda i, group: abs(len(group) - whole[i][0] % 8) + 1


def age_gap(ages, i, group):
    return 1 + max(abs(ages[i] - ages[j]) for j in group)


if __name__ == "__main__":
    header("loss", "n", "ratio", "bare loop", "audit", "with brute")
    for n in (14, 18):
        labels = [i % 3 for i in range(n)]
        for name, loss in losses(n, n):
            audit = partial(pf.audit_core, pf.Instance.from_losses(n, loss), labels)
            seconds, ratio = timed(partial(bare_loop, loss, labels, -(-n // 3)))
            runs = timed(audit), timed(partial(audit, solver="brute"))
            assert all(abs(result.ratio - ratio) < 1e-8 for _, result in runs)
            row(name, n, f"{ratio:.4f}", *map(duration, [seconds, *(t for t, _ in runs)]))
    header("loss", "n", "ratio after 5 s at most", "time")
    for n in (100, 2000):
        ages = np.random.default_rng(n).integers(18, 90, n).tolist()
        name, loss = "largest gap in age", partial(age_gap, ages)
        instance, labels = pf.Instance.from_losses(n, loss), np.arange(n) % 10
        seconds, result = timed(partial(pf.audit_core, instance, labels, time_limit=5))
        row(name, n, bounds(result), duration(seconds))
