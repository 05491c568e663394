"""The semi-centroid loss by enumeration of groups and centers. No package code."""

import math
import random
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from oracle import factor
from weighted_oracle import is_entitled, weighted_case

SHARES = [0, 1, *map(Fraction, ["1/2", "1/2", "1/10", "9/10", "1/3", "0.123456789012345"])]


class Case(NamedTuple):
    """A site is a list of each row's distance to it. `options` say the same to an audit."""

    lam: Fraction
    matrix: list
    labels: list
    k: int
    weights: list
    quota: object
    centers: list
    candidates: dict  # by position
    options: dict

    def losses(self, members, site):
        farthest = [max(Fraction(self.matrix[i][j]) for j in members) for i in members]
        pairs = zip(members, farthest, strict=True)
        return {i: self.lam * far + (1 - self.lam) * Fraction(site[i]) for i, far in pairs}

    def current(self):
        clusters = {}
        for i, label in enumerate(self.labels):
            if self.weights[i]:
                clusters.setdefault(label, []).append(i)
        found = (self.losses(members, self.centers[t]) for t, members in clusters.items())
        return {i: loss for losses in found for i, loss in losses.items()}

    def gains(self, old, members, candidate):
        before, new = [old[i] for i in members], self.losses(members, self.candidates[candidate])
        core, worst = min(map(factor, before, new.values())), max(new.values())
        return {"core": core, "fjr": factor(min(before), worst), "cohesion": worst}

    def optima(self):
        old, best = self.current(), {"core": 1, "fjr": 1, "cohesion": math.inf}
        for members in (x for m in range(len(old)) for x in combinations(old, m + 1)):
            weight = sum(self.weights[i] for i in members)
            if is_entitled(weight, sum(self.weights), self.k, self.quota):
                for candidate in self.candidates:
                    for name, value in self.gains(old, members, candidate).items():
                        best[name] = (min if name == "cohesion" else max)(best[name], value)
        return best


def semi_centroid_case(seed, largest=6):
    """`weighted_case` with sites at the agents or, for the dual loss, with tables of their own."""
    rng = random.Random(-seed)
    matrix, labels, k, weights, quota = weighted_case(seed, largest)
    n, entries = len(matrix), [x for row in matrix for x in row]
    if rng.random() < 0.25:
        weights = [w * Fraction(7, 10) for w in weights]
    at_agents = [[row[j] for row in matrix] for j in range(n)]
    sites, candidates, options = at_agents, {j: at_agents[j] for j in range(n) if weights[j]}, {}
    if rng.random() < 0.5:
        sites = [rng.choices(entries, k=n) for _ in range(rng.randint(1, 4))]
        sites.append(rng.choice(sites))
        candidates, options = dict(enumerate(sites)), {"candidates": [*zip(*sites, strict=True)]}
    chosen = rng.choices(range(len(sites)), k=k)
    centers, options["center_indices"] = [sites[c] for c in chosen], chosen
    if rng.random() < 0.4:
        centers = [rng.choices(entries, k=n) for _ in range(k)]
        options |= {"centers": [*zip(*centers, strict=True)], "center_indices": None}
    options |= {"k": k, "weights": [*map(float, weights)], "quota": quota}
    return Case(rng.choice(SHARES), matrix, labels, k, weights, quota, centers, candidates, options)
