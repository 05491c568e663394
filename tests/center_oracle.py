"""The axioms about centers by plain enumeration, and small seeded cases. No package code."""

import math
import random
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import numpy as np


@dataclass
class Case:
    """Distances as lists with a row per agent, and the arguments that say the same to an audit."""

    between: list
    to_candidates: list
    chosen: list
    k: int
    X: object
    candidates: object
    centers: object
    metric: str
    weights: list | None = None  # exact; they are passed as floats unless all are whole
    rule: object = "hare"

    @property
    def n(self):
        return len(self.between)

    @property
    def quota(self):
        """τ: the least weight that is owed a seat, or as good as that."""
        return self.least_weight(1)

    @cached_property
    def agents(self):
        return [i for i in range(self.n) if self.weight([i])]

    @cached_property
    def divisible(self):
        return any(weight % 1 for weight in self.weights or [])

    def weight(self, group):
        return len(group) if self.weights is None else sum(self.weights[i] for i in group)

    @cached_property
    def least_weights(self):
        return [self.least_weight(seats) for seats in range(1, self.k + 1)]

    def least_weight(self, seats):
        total = Fraction(self.weight(range(self.n)))
        if self.rule == "droop":
            share = seats * total / (self.k + 1)
            return share + seats * Fraction(1, 10**30) if self.divisible else math.floor(share) + 1
        share = seats * (total / self.k if self.rule == "hare" else self.rule)
        return share if self.divisible else math.ceil(share)

    @cached_property
    def supply(self):
        """How many candidates each column of `to_candidates` is."""
        if self.candidates != "agents" or self.weights is None:
            return [1] * len(self.to_candidates[0])
        return [
            self.k * (w > 0) if self.divisible else min(int(w), self.k + 1) for w in self.weights
        ]

    @property
    def given(self):
        """The weights and the quota as options, where they are not the default."""
        options = {} if self.rule == "hare" else {"quota": self.rule}
        if self.weights is not None:
            options["weights"] = [*map(float if self.divisible else int, self.weights)]
        return options

    def audit(self, function, discrete=True, **options):
        if discrete:
            options["candidates"] = self.candidates
        return function(self.X, self.centers, k=self.k, metric=self.metric, **self.given | options)

    def groups(self, least):
        """Whole rows, which are enough where no distances are summed."""
        every = (g for size in range(self.n) for g in combinations(self.agents, size + 1))
        return (group for group in every if self.weight(group) >= least)

    def served(self, group, seats):
        nearest = sorted(min(self.to_candidates[i][x] for i in group) for x in self.chosen)
        return nearest[seats - 1] if seats <= len(nearest) else math.inf

    def loss(self, agent):
        return self.served([agent], 1)

    def seats(self, group):
        return range(1, bisect_right(self.least_weights, self.weight(group)) + 1)

    def columns(self, unchosen=False):
        columns = enumerate(zip(*self.to_candidates, strict=True))
        left = [count - unchosen * self.chosen.count(c) for c, count in enumerate(self.supply)]
        return [column for c, column in columns for _ in range(left[c])]


def quotient(old, new):
    if old <= new:
        return 1
    if new == 0 or old == math.inf:
        return math.inf
    return old / new if isinstance(old, float) else Fraction(old) / new


def prf_gain(case, group, discrete):
    diameter = max(case.between[i][j] for i in group for j in group)
    radii = sorted(max(column[i] for i in group) for column in case.columns())
    return max(
        quotient(case.served(group, seats), radii[seats - 1] if discrete else diameter)
        for seats in case.seats(group)
    )


def prf(case, discrete):
    return max((prf_gain(case, group, discrete) for group in case.groups(case.quota)), default=1)


def served_one(case, group, seats):
    """PRF-II: the least, over members, of the distance to the ℓ-th nearest center."""
    return min(case.served([agent], seats) for agent in group)


def served_all(case, group, seats):
    """PRF-III: the ℓ-th least, over centers, of the distance to the farthest member."""
    farthest = sorted(max(case.to_candidates[i][x] for i in group) for x in case.chosen)
    return farthest[seats - 1] if seats <= len(farthest) else math.inf


def strong_prf_gain(case, group, served):
    shared = sorted(max(column[i] for i in group) for column in case.columns())
    return max(quotient(served(case, group, n), shared[n - 1]) for n in case.seats(group))


def strong_prf(case, served):
    groups = case.groups(case.quota)
    return max((strong_prf_gain(case, group, served) for group in groups), default=1)


def pf(case):
    gains = {tuple(quotient(case.loss(i), d) for i, d in enumerate(c)) for c in case.columns()}
    groups = case.groups(case.quota)
    return max((min(gain[i] for i in group) for group in groups for gain in gains), default=1)


def transferable_core(case):
    """A quotient of sums is largest at a corner: whole rows, of which one may be cut short."""
    loss, columns, best = [case.loss(i) for i in range(case.n)], set(case.columns()), 1
    for group in case.groups(case.quota):
        whole, spare = {i: case.weight([i]) for i in group}, case.weight(group) - case.quota
        cut = [whole | {i: whole[i] - spare} for i in group if 0 < spare < whole[i]]
        for taken in [whole, *cut]:
            old, *new = (sum(row[i] * x for i, x in taken.items()) for row in [loss, *columns])
            best = max(best, quotient(old, min(new)))
    return best


def individual_fairness(case):
    best, quota = 1, case.quota
    for i in case.agents:
        for radius in (row := case.between[i]):
            if case.weight([j for j in case.agents if row[j] <= radius]) >= quota:
                best = max(best, quotient(case.loss(i), radius))
    return best


def mpjr_plus(case, balls_only=False):
    best, columns = 1, set(case.columns(unchosen=True))
    for group in case.groups(case.quota):
        served = case.served(group, case.seats(group)[-1])
        for column in columns:
            radius = max(column[i] for i in group)
            if not balls_only or sum(column[i] <= radius for i in case.agents) == len(group):
                best = max(best, quotient(served, radius))
    return best


def up(case, discrete):
    tie = 1e-9 if isinstance(case.between[0][0], float) else 0

    def location(i):
        among = [(case.between[i][j], case.between[j][i]) for j in case.agents]
        offered = [column[i] for column in case.columns()] if discrete else []
        return among, offered, [case.to_candidates[i][c] for c in case.chosen]

    for agent in case.agents:
        crowd = [i for i in case.agents if location(i) == location(agent)]
        for seats in range(1, min(case.weight(crowd) // case.quota, case.k) + 1):
            owed = sorted(location(agent)[1])[seats - 1] if discrete else 0
            if quotient(case.served([agent], seats), owed) > 1 + tie:
                return math.inf
    return 1


def sear(to_candidates, k, split, price=None):
    n, m = len(to_candidates), len(to_candidates[0])
    weights, price, chosen = [Fraction(1)] * n, price or Fraction(n, k), []
    for radius in sorted({d for row in to_candidates for d in row}):
        balls = [[i for i in range(n) if to_candidates[i][c] <= radius] for c in range(m)]
        while len(chosen) < k:
            held = [0 if c in chosen else sum(weights[i] for i in balls[c]) for c in range(m)]
            if max(held) < price:
                break
            chosen.append(best := held.index(max(held)))
            distances = {i: Fraction(to_candidates[i][best]) for i in balls[best]}
            pay(weights, distances, price, split)
    return chosen


def pay(weights, distances, owed, split):
    """Bill those who have anything left, until nothing is owed."""
    while owed:
        shares = {
            i: d if split == "proportional" else 1 for i, d in distances.items() if weights[i]
        }
        if split == "nearest":
            shares = {min(shares, key=distances.get): 1}
        shares = shares if any(shares.values()) else dict.fromkeys(shares, 1)
        rate = owed / sum(shares.values())
        for agent, share in shares.items():
            paid = min(weights[agent], rate * share)
            weights[agent], owed = weights[agent] - paid, owed - paid


def greedy_capture(to_candidates, k):
    free, opened = set(range(len(to_candidates))), []
    for radius in sorted({d for row in to_candidates for d in row}):
        free = {i for i in free if all(to_candidates[i][c] > radius for c in opened)}
        for candidate in range(len(to_candidates[0])):
            ball = {i for i in free if to_candidates[i][candidate] <= radius}
            if len(ball) * k >= len(to_candidates):
                opened.append(candidate)
                free -= ball
    return opened


KINDS = ("line", "grid", "plane", "matrix", "huge", "fractions")


def random_case(seed, sizes=(2, 8), kinds=KINDS, spread=(2, 4, 12, 100), most_centers=8):
    """Rich in ties and shared locations. One case in eight has fewer than k centers."""
    rng = random.Random(seed)
    n, kind, top = rng.randint(*sizes), rng.choice(kinds), rng.choice(spread)
    k = rng.randint(1, min(n, rng.choice([3, 4, most_centers])))
    m = k + rng.randint(0, max(4, n // 2))
    chosen = rng.sample(range(m), rng.randint(1, k) if rng.random() < 0.125 else k)
    places = [rng.randrange(i + 1) if rng.random() < 0.2 else i for i in range(n + m)]
    # Sites at these places are farther out, which makes violations of finite size common.
    stretch = rng.choice([1, 2, 4, 8])
    remote = {places[n + c] for c in chosen if rng.random() < 0.8} - set(range(n))
    if kind in ("matrix", "huge"):
        base = 2**70 if kind == "huge" else 0
        drawn = {pair: rng.randint(0, top) for pair in combinations(range(n + m), 2)}
        drawn = {p: (d + top) * stretch // 2 if p[1] in remote else d for p, d in drawn.items()}
        drawn = {pair: d and d // 2 * base + d for pair, d in drawn.items()}
        full = [[drawn.get((min(p, q), max(p, q)), 0) for q in places] for p in places[:n]]
        X, candidates = [row[:n] for row in full], [row[n:] for row in full]
        centers = [[row[c] for c in chosen] for row in candidates]
        return Case(X, candidates, chosen, k, X, candidates, centers, "precomputed")
    width = 1 if kind in ("line", "fractions") else rng.randint(2, 4)
    drawn = [[rng.randint(0, top) for _ in range(width)] for _ in places]
    points = [[x * stretch + 1 for x in drawn[p]] if p in remote else drawn[p] for p in places]
    if kind == "fractions":
        points = [[Fraction(x, 1 + x % 3)] for (x,) in points]
    if kind == "plane":
        points = np.array(points, dtype=float).tolist()
    measure = math.dist if kind == "plane" else cityblock
    full = [[measure(p, q) for q in points] for p in points[:n]]
    between, offered = [row[:n] for row in full], [row[n:] for row in full]
    centers, metric = (
        [points[n + c] for c in chosen],
        "euclidean" if kind == "plane" else "cityblock",
    )
    return Case(between, offered, chosen, k, points[:n], points[n:], centers, metric)


def cityblock(p, q):
    return sum(abs(a - b) for a, b in zip(p, q, strict=True))


def agrees(audit, expected):
    """Whether an audit has proven this ratio: exactly, if its arithmetic is exact."""
    if expected == math.inf or not audit.instance.exact:
        return math.isclose(audit.ratio, expected, rel_tol=1e-8)
    return audit.fraction == expected
