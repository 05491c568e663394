"""The definitions by enumeration, by NetworkX and by a plain CP-SAT model. No package code."""

import math
import random
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np


def distance_loss(matrix, loss):
    rows = [[Fraction(x) for x in row] for row in matrix]
    if loss == "max":
        return lambda i, group: max(rows[i][j] for j in group)
    return lambda i, group: sum(rows[i][j] for j in group) / len(group)


def factor(old, new):
    if old <= new:
        return 1
    return math.inf if new == 0 or old == math.inf else Fraction(old) / new


def gains(loss_of, labels, group):
    """The core gain and the FJR gain of one group."""
    old = [loss_of(i, [j for j, x in enumerate(labels) if x == labels[i]]) for i in group]
    new = [loss_of(i, group) for i in group]
    return {"core": min(map(factor, old, new)), "fjr": factor(min(old), max(new))}


def optima(loss_of, labels, k):
    """The core ratio, the FJR ratio and the MCC value, over groups of every entitled size."""
    n = len(labels)
    old = [loss_of(i, [j for j in range(n) if labels[j] == labels[i]]) for i in range(n)]
    best = {"core": 1, "fjr": 1, "cohesion": math.inf}
    for size in range(math.ceil(Fraction(n, k)), n + 1):
        for group in combinations(range(n), size):
            new = [loss_of(i, group) for i in group]
            before = [old[i] for i in group]
            best["core"] = max(best["core"], min(map(factor, before, new)))
            best["fjr"] = max(best["fjr"], factor(min(before), max(new)))
            best["cohesion"] = min(best["cohesion"], max(new))
    return best


def average_optima(matrix, labels, k):
    """`optima` under average loss in floats, all groups at once. For up to about 18 agents."""
    n, together = len(labels), np.equal.outer(labels, labels)
    old = (matrix * together).sum(axis=1) / together.sum(axis=1)
    groups = (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1
    groups = groups[groups.sum(axis=1) * k >= n]
    new = groups @ matrix.astype(float) / groups.sum(axis=1, keepdims=True)
    worst = new.max(axis=1, where=groups, initial=0)
    with np.errstate(all="ignore"):
        core = np.where(old > new, old / new, 1).min(axis=1, where=groups, initial=math.inf)
        least = np.where(groups, old, math.inf).min(axis=1)
        fjr = np.where(least > worst, least / worst, 1)
    return {"core": core.max(), "fjr": fjr.max(), "cohesion": worst.min()}


def has_close_group(matrix, limits, size, shared=False):
    """Whether `size` agents are all nearer to each other than their limits, or than the least."""
    if shared:
        levels = np.unique(limits)
        return any(has_close_group(matrix, np.where(limits >= x, x, 0), size) for x in levels)
    graph = nx.Graph(np.argwhere(np.triu(matrix < np.minimum.outer(limits, limits), 1)).tolist())
    return nx.max_weight_clique(nx.k_core(graph, size - 1), weight=None)[1] >= size


def has_close_group_on_average(matrix, limits, size, shared=False):
    """The same for `size` or more agents and their average distances, rounded in their favour."""
    from ortools.sat.python import cp_model

    if shared:
        floors = (np.where(limits >= x, x, 0) for x in np.unique(limits))
        return any(has_close_group_on_average(matrix, floor, size) for floor in floors)
    able = (np.sort(matrix[:, limits > 0])[:, :size].sum(axis=1) < size * limits) & (limits > 0)
    if able.sum() < size:
        return False
    if not able.all():
        return has_close_group_on_average(matrix[np.ix_(able, able)], limits[able], size)
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    joins = [model.new_bool_var("") for _ in limits]
    model.add(sum(joins) >= size)
    for member, row in zip(joins, np.floor(1e5 * (matrix / limits[:, None] - 1)), strict=True):
        excess = cp_model.LinearExpr.weighted_sum(joins, row.astype(int).tolist())
        model.add(excess < 0).only_enforce_if(member)
    solver.parameters.num_workers, solver.parameters.cp_model_presolve = 1, False
    return solver.solve(model) != cp_model.INFEASIBLE


def discrete_prf(to_candidates, k):
    """The ratio of the first k candidates, for distances above 0.

    It enumerates the centers that a group avoids and the candidates that it shares, not groups.
    """
    (n, m), best = to_candidates.shape, 1
    for seats in range(1, k + 1):
        spreads = to_candidates[:, list(combinations(range(m), seats))].max(axis=2)
        size = -(-seats * n // k)
        for avoided in combinations(range(k), k - seats + 1):
            radii = to_candidates[:, avoided].min(axis=1)
            for radius in np.unique(np.sort(radii)[: n - size + 1]):
                best = max(best, radius / np.sort(spreads[radii >= radius], axis=0)[size - 1].min())
    return best


SCALES = {
    "integers": lambda x, rng: x,
    "fractions": lambda x, rng: Fraction(x, rng.choice([1, 2, 3])),
    "above 2^53": lambda x, rng: x and x * 2**60 + rng.randint(0, 2),
    "above any float": lambda x, rng: x and x * 10**400 + rng.randint(0, 2),
    "near 3e9": lambda x, rng: x and x * 3_000_000_000 + rng.randint(0, 2),
    "tied floats": lambda x, rng: x * 0.1,
    "floats": lambda x, rng: x * rng.uniform(0.7, 1.3),
    "1e-9": lambda x, rng: x * 1e-9,
    "1e9": lambda x, rng: x * 1e9 * rng.choice([1, 1.25]),
}


def random_case(seed, largest=7):
    """A matrix, labels and k, rich in ties, zeros, copies and far agents. Often no metric."""
    rng = random.Random(seed)
    n = rng.randint(1, largest) if seed % 7 == 0 else rng.randint(largest - 2, largest)
    places = rng.choice([n, n, rng.randint(1, n)])
    clumps = seed % 11 == 10  # two of them, each short of the quota: the best group takes both
    n, places = (largest | 1, 3) if clumps else (n, places)
    top, shape = rng.choice([2, 4, 30]), rng.choice(["any", "any", "line", "grid"])
    spots = [(rng.randint(0, top), rng.randint(0, top) * (shape == "grid")) for _ in range(places)]
    scale, far = rng.choice(list(SCALES.values())), rng.random() < 0.2
    table = [[scale(0, rng)] * places for _ in range(places)]
    for i, j in combinations(range(places), 2):
        gap = abs(spots[i][0] - spots[j][0]) + abs(spots[i][1] - spots[j][1])
        gap = 10**7 if far and i == 0 else rng.randint(0, top) if shape == "any" else gap
        table[i][j] = table[j][i] = scale(gap, rng)
    home = [*range(places), *(rng.randrange(places) for _ in range(n - places))]
    home = [0] + [1, 2] * (n // 2) if clumps else home
    rng.shuffle(home)
    k = 2 if clumps else min(n, rng.choice([1, 2, 2, 2, 2, 3, 3, 3, 4, n]))
    labels = [rng.randrange(k) for _ in range(n)]
    return [[table[a][b] for b in home] for a in home], labels, k


def tangled_case(seed, sizes):
    """A larger case as arrays, in which many groups are nearly as good as the best."""
    rng = np.random.default_rng(seed)
    n, k, top = rng.integers(*sizes), int(rng.integers(2, 7)), rng.choice([3, 12, 1000])
    if seed % 3:
        points = rng.integers(0, top, (n, rng.choice([2, 4, 8])))
        matrix = abs(points[:, None] - points).sum(axis=2)
    else:
        matrix = np.triu(rng.integers(top // 4, top, (n, n)), 1)
        matrix += matrix.T
    home = np.where(rng.random(n) < 0.15, rng.integers(0, n, n), np.arange(n))
    return matrix[np.ix_(home, home)] * [1, 0.1][seed % 2], rng.integers(0, k, n), k
