"""The truth about a certificate with `distances`, from the definitions. No package code.

Whole weights are repeated. Others stay whole rows, which is right only where those are enough.
"""

import math
import random
from fractions import Fraction
from itertools import combinations, product

from oracle import factor

LOSSES = ["max", "average", "sum", "median", "quantile:1/3", "quantile:0.75", "quantile:1"]
LOSSES += ["semi-centroid:0", "semi-centroid:1/3", "semi-centroid:0.5", "semi-centroid:1"]
CENTER_AXIOMS = ["prf", "prf-ii", "prf-iii", "up", "pf", "transferable-core"]
CENTER_AXIOMS += ["individual-fairness", "mpjr+", "dc-mpjr+"]
CASES = [("centers-ratio", axiom) for axiom in CENTER_AXIOMS]
CASES += [(claim, loss) for claim in ("clustering-ratio", "cohesion") for loss in LOSSES]
NEED_PARTS = {"average", "sum", "median", "quantile:1/3", "quantile:0.75", "transferable-core"}


class Claim:
    """An agent is a row and a weight, and a group is a tuple of agents."""

    def __init__(self, file):
        self.file, self.d, self.k = file, file["distances"], file.get("k", 1)
        weights = [Fraction(str(w)) for w in file.get("weights", [1] * len(self.d))]
        self.total, self.divisible = sum(weights), any(w % 1 for w in weights)
        self.agents = [(i, w) for i, w in enumerate(weights) if w]
        if not self.divisible:
            self.agents = [(i, 1) for i, w in self.agents for _ in range(int(w))]
        self.centers, self.candidates = (
            [x if isinstance(x, list) else [row[x] for row in self.d] for x in file.get(key, [])]
            for key in ("centers", "candidates")
        )

    def seats(self, group):
        weight, rule = sum(w for _, w in group), self.file.get("quota", self.file.get("size"))
        every = range(1, self.k + 1)
        if rule == "droop":
            return [s for s in every if weight * (self.k + 1) > s * self.total]
        price = self.total / self.k if rule is None else Fraction(str(rule))
        return [s for s in every if weight >= s * price]

    def groups(self):
        sizes = range(1, len(self.agents) + 1)
        every = {group for size in sizes for group in combinations(self.agents, size)}
        return sorted(filter(self.seats, every))

    def loss(self, i, group, center):
        name, _, number = self.file["losses"][0].replace("median", "quantile:1/2").partition(":")
        row, size = sorted((self.d[i][j], w) for j, w in group), sum(w for _, w in group)
        if name == "quantile":
            needed = Fraction(number) * size
            return min(r for r, _ in row if sum(w for x, w in row if x <= r) >= needed)
        if name == "semi-centroid":
            return Fraction(number) * row[-1][0] + (1 - Fraction(number)) * center[i]
        total = Fraction(sum(x * w for x, w in row))
        return {"max": row[-1][0], "sum": total, "average": total / size}[name]

    def moves(self):
        """Each entitled group with the position of a candidate, and its members' losses."""
        for group, (c, center) in product(self.groups(), enumerate(self.candidates or [None])):
            yield group, c, [self.loss(i, group, center) for i, _ in group]

    def gain(self, old, new):
        if self.file["axiom"] == "fjr":
            return factor(min(old), max(new))
        return min(map(factor, old, new))

    def clustering_ratio(self):
        labels, centers, now = self.file["labels"], self.centers or [None] * self.k, {}
        for i, _ in self.agents:
            cluster = [(j, w) for j, w in self.agents if labels[j] == labels[i]]
            now[i] = self.loss(i, cluster, centers[labels[i]])
        gains = ((self.gain([now[i] for i, _ in g], new), g, c) for g, c, new in self.moves())
        return max(gains, default=(1, (), 0))

    def cohesion(self):
        return min((max(new), group, c) for group, c, new in self.moves())

    def instance_value(self):
        """Here copies of a row can be in different clusters, so agents go by position."""
        n, moves, ratios = len(self.agents), {}, []
        for group, _, new in self.moves():
            moves.setdefault(group, []).append(new)
        subsets = [s for size in range(1, n + 1) for s in combinations(range(n), size)]
        options = [(s, new) for s in subsets for new in moves.get(self.at(s), [])]
        for labels in product([0], *[range(self.k)] * (n - 1)):
            for centers in product(self.candidates or [None], repeat=self.k):
                clusters = [self.at(p for p in range(n) if labels[p] == t) for t in labels]
                now = [
                    self.loss(i, cluster, centers[t])
                    for (i, _), cluster, t in zip(self.agents, clusters, labels, strict=True)
                ]
                gains = (self.gain([now[p] for p in s], new) for s, new in options)
                ratios.append(max(gains, default=1))
        return min(ratios), (), 0

    def at(self, positions):
        return tuple(self.agents[p] for p in positions)

    def centers_ratio(self):
        axiom, groups = self.file["axiom"], self.groups()
        if axiom == "individual-fairness":
            gains = [
                (factor(self.nearest(i), max(self.d[i][j] for j, _ in group)), ((i, w),), 0)
                for (i, w), group in product(self.agents, groups)
            ]
        else:
            gains = [(self.center_gain(axiom, g, s), g, 0) for g in groups for s in self.seats(g)]
        return max(gains, default=(1, (), 0))

    def nearest(self, i):
        return min(x[i] for x in self.centers)

    def center_gain(self, axiom, group, seats):
        rows = [i for i, _ in group]

        def nth(values):
            return [*sorted(values), *[math.inf] * seats][seats - 1]

        served = nth(min(x[i] for i in rows) for x in self.centers)
        owed = nth(max(c[i] for i in rows) for c in self.candidates)
        owed = owed if self.candidates else max(self.d[i][j] for i in rows for j in rows)
        if axiom == "prf-ii":
            served = min(nth(x[i] for x in self.centers) for i in rows)
        if axiom == "prf-iii":
            served = nth(max(x[i] for i in rows) for x in self.centers)
        if axiom == "up":
            fails = self.is_crowd(group, seats) and served > owed
            return math.inf if fails else 1
        if axiom == "pf":
            return max(min(factor(self.nearest(i), c[i]) for i in rows) for c in self.candidates)
        if axiom == "transferable-core":
            old = sum(self.nearest(i) * w for i, w in group)
            return factor(old, min(sum(c[i] * w for i, w in group) for c in self.candidates))
        if "mpjr" in axiom:
            unchosen = list(self.candidates)
            for x in self.centers:
                unchosen.remove(x)
            radii = [(max(c[i] for i in rows), c) for c in unchosen]
            if axiom == "dc-mpjr+":
                radii = [(r, c) for r, c in radii if group == self.ball(c, r)]
            owed = min((r for r, _ in radii), default=math.inf)
        return factor(served, owed)

    def ball(self, site, radius):
        return tuple((i, w) for i, w in self.agents if site[i] <= radius)

    def is_crowd(self, group, seats):
        """Whether it is at one location, and can be cut into that many entitled parts."""
        sites, d = self.centers + self.candidates, self.d
        views = {
            (*((d[i][j], d[j][i]) for j, _ in self.agents), *(x[i] for x in sites))
            for i, _ in group
        }
        return len(views) == 1 and (self.divisible or self.seats(group[: len(group) // seats]))


def solved(file):
    """The true value, and the fields of a coalition that attains it."""
    claim = Claim(file)
    value, group, candidate = getattr(claim, file["claim"].replace("-", "_"))()
    if not group:
        return value, {}
    rows = sorted({i for i, _ in group})
    taken = [sum(w for j, w in group if j == i) for i in rows]
    fields = {"coalition": rows, "coalition_weights": [*map(float, taken)]}
    centered = "losses" in file and "candidates" in file
    return value, fields | ({"coalition_center": candidate} if centered else {})


def random_claim(seed, claim, name, largest=8, divisible=False):
    """A file without bounds, about the loss or the center axiom of this name."""
    rng = random.Random(f"{seed} {claim} {name}")
    n, top, directed = rng.randint(4, largest - 1), rng.choice([4, 30, 99]), rng.random() < 0.5
    weights = [0]
    while not largest - 2 <= sum(weights) <= largest:
        weights = rng.choices([0, 1, 1, 1, 1, 1, 2, 2, 3], k=n)
    k = 2 if claim == "instance-value" else rng.choice([1, 2, 2, 2, 2, 3, 3])
    spots = [rng.randint(0, top) for _ in range(n)]
    d = [[abs(a - b) for b in spots] for a in spots]
    for i, j in product(range(n), repeat=2):
        if i != j and rng.random() < 0.4 and (directed or claim != "instance-value"):
            d[i][j] = rng.randint(0, top)
            d[j][i] = d[j][i] if directed else d[i][j]
    if divisible:
        weights = [round(w * 0.7, 1) for w in weights]
    file = {"format": 2, "claim": claim, "distances": d, "weights": weights}
    file |= {"directed": True} if directed else {}
    quota = rng.choice([*[None, "droop", 3] * 4, 1, 2, "5/2", 2.1, 4, 9])
    if claim == "cohesion":
        file["size"] = rng.choice([1, 2.1, 2.5, 3.5] if divisible else [2, 3, 4, 5, 6])
    else:
        file |= {"k": k} | ({} if quota is None else {"quota": quota})

    def sites(count):
        apart = (rng.choices(range(top + 1), k=n) for _ in range(count))
        as_rows = 1 if claim == "instance-value" and not directed else 0.5
        return [rng.randrange(n) if rng.random() < as_rows else site for site in apart]

    if claim == "centers-ratio":
        candidates = sites(k + rng.randint(0, 3))
        file |= {"axiom": name, "centers": rng.sample(candidates, rng.choice([k, k, k, 1]))}
        free = name == "individual-fairness" or (name in ("prf", "up") and rng.random() < 0.5)
        return file if free else file | {"candidates": candidates}
    file["losses"], centered = [name], name.startswith("semi")
    file |= {"candidates": sites(rng.randint(1, 3))} if centered else {}
    file |= {} if claim == "cohesion" else {"axiom": rng.choice(["core", "fjr"])}
    if claim == "clustering-ratio":
        file |= {"labels": rng.choices(range(k), k=n)} | ({"centers": sites(k)} if centered else {})
    return file
