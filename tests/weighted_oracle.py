"""The axioms about labels with weights, quotas and direction, by enumeration. No package code."""

import math
import random
from fractions import Fraction
from itertools import combinations, product

import numpy as np
from oracle import factor, random_case


def share_of(loss):
    """The q of a quantile loss, or None."""
    family, _, q = loss.replace("median", "quantile:1/2").partition(":")
    return Fraction(q) if family == "quantile" else None


def loss_of(loss, row, amounts):
    """The loss of the agent with this row of distances, in a group with so much of each agent."""
    pairs = sorted((Fraction(d), Fraction(x)) for d, x in zip(row, amounts, strict=True) if x)
    total, weight = sum(d * x for d, x in pairs), sum(x for _, x in pairs)
    if q := share_of(loss):
        q *= 1 if q == 1 or all(type(x) is int for x in amounts) else 1 - Fraction(1, 10**9)
        return min(r for r, _ in pairs if sum(x for d, x in pairs if d <= r) >= q * weight)
    return {"max": pairs[-1][0], "sum": total, "average": total / weight}[loss]


def is_entitled(weight, total, k, quota):
    if quota == "droop":
        return weight * (k + 1) > total
    return weight * k >= total if quota == "hare" else weight >= quota


def current_losses(loss, matrix, labels, weights):
    clusters = ([w * (x == own) for w, x in zip(weights, labels, strict=True)] for own in labels)
    rows = zip(matrix, clusters, weights, strict=True)
    return [w and loss_of(loss, row, cluster) for row, cluster, w in rows]


def gains(loss, matrix, old, amounts):
    members = [i for i, x in enumerate(amounts) if x]
    before, new = [old[i] for i in members], [loss_of(loss, matrix[i], amounts) for i in members]
    core, fjr = min(map(factor, before, new)), factor(min(before), max(new))
    return {"core": core, "fjr": fjr, "cohesion": max(new)}


def optima(loss, matrix, labels, k, weights, quota, whole_rows=False):
    """The core ratio, the FJR ratio and the least largest loss of an entitled group."""
    old = current_losses(loss, matrix, labels, weights)
    best = {"core": 1, "fjr": 1, "cohesion": math.inf}
    for amounts in product(*({0, w} if whole_rows else range(w + 1) for w in weights)):
        if is_entitled(sum(amounts), sum(weights), k, quota):
            for name, value in gains(loss, matrix, old, amounts).items():
                best[name] = (min if name == "cohesion" else max)(best[name], value)
    return best


def can_gain(loss, matrix, limits, weights, size, shared=False, including=()):
    """Whether divisible mass of `size` or more has all its losses at most the limits.

    For each set of members that is a polytope, and this tries every vertex of it.
    """
    matrix, limits, weights = (np.array(x, float) for x in (matrix, limits, weights))
    able = np.flatnonzero((weights > 0) & (limits > 0))
    for m in range(1, len(able) + 1):
        for members in map(list, combinations(able, m)):
            if not set(including) <= set(members):
                continue
            own = np.full(m, limits[members].min()) if shared else limits[members]
            rows = matrix[np.ix_(members, members)] / own[:, None]
            if q := share_of(loss):
                rows = (rows > 1) + float(q)
            rows, bars = (rows * size, np.ones(m)) if loss == "sum" else (rows - 1, np.zeros(m))
            left = np.vstack([rows, -np.ones(m), np.eye(m), -np.eye(m)])
            right = np.concatenate([bars, [-1], weights[members] / size, np.zeros(m)])
            tight = np.array(list(combinations(range(len(left)), m)))
            tight = tight[abs(np.linalg.det(left[tight])) > 1e-13]
            corners = np.linalg.solve(left[tight], right[tight][..., None])[..., 0].clip(0)
            if (corners @ left.T <= right + 1e-11).all(axis=1).any():
                return True
    return False


def weighted_case(seed, largest=5, heaviest=3):
    """`random_case` with weights, a quota and, half the time, direction."""
    rng = random.Random(seed)
    matrix, labels, k = random_case(seed, largest)
    n = len(matrix)
    if rng.random() < 0.5:
        entries = [x for row in matrix for x in row]
        for i, j in product(range(n), repeat=2):
            if i != j and rng.random() < 0.3:
                matrix[i][j] = rng.choice(entries)
    weights = [rng.choice([0, 1, 1, 2, heaviest, rng.randint(1, heaviest)]) for _ in range(n)]
    weights = [1] * n if rng.random() < 0.2 or sum(weights) < k else weights
    quota = rng.choice(["hare", "hare", "droop", rng.randint(1, sum(weights) + 1), 2.5])
    return matrix, labels, k, weights, quota
