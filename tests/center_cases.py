"""Seeded cases about centers, with weights, quotas and directed distances in all combinations."""

import random
from dataclasses import replace
from fractions import Fraction

from center_oracle import KINDS, random_case

import propfair as pf

WEIGHTS = {
    "equal": None,
    "few": [0, 1, 1, 2, 3, 4],
    "many": [0, 1, 700, 1000, 1000, 2500],
    "vast": [0, 1, 2**47, 2**47 + 1, 2**48],
    "divisible": [Fraction(x) for x in ("0", "1/10", "1/5", "3/10", "1/3", "1/2", "1", "5/2")],
}


def varied_case(seed, sizes=(2, 7), weights=tuple(WEIGHTS), kinds=(*KINDS, "matrix")):
    rng, case = random.Random(f"varied {seed}"), random_case(seed, sizes, kinds)
    if pool := WEIGHTS[rng.choice(weights)]:
        drawn = rng.choices(pool, k=case.n)
        drawn[rng.randrange(case.n)] += case.k * (sum(drawn) < case.k)
        case = replace(case, weights=drawn)
    total = case.weight(range(case.n))
    share = Fraction(total, case.k) * rng.choice([Fraction(1, 3), Fraction(2, 3), Fraction(6, 5)])
    number = rng.choice([share, share, share // 1, case.weight([0, 1]), total, total + 1])
    case = replace(case, rule=rng.choice(["hare", "droop", max(number, 1)]))
    if case.metric == "precomputed" and rng.random() < 0.6:
        case = _directed(case, rng)
    return _among_the_agents(case, rng) if rng.random() < 0.35 else case


def _directed(case, rng):
    """Agents at one location stay together."""
    home = [case.between.index(row) for row in case.between]
    factors = [[rng.choice([0, 1, 1, 1, 2, 3]) for _ in home] for _ in home]
    between = [[factors[a][b] * case.between[a][b] for b in home] for a in home]
    return replace(case, between=between, X=pf.Instance.from_distances(between, directed=True))


def _among_the_agents(case, rng):
    """With weights, k may then be above the number of rows, and a row be chosen several times."""
    k = min(case.k + rng.choice([0, 0, 1, 3]), int(case.weight(range(case.n))))
    case = replace(case, to_candidates=case.between, candidates="agents", k=k)
    offered = [c for c, count in enumerate(case.supply) for _ in range(count)]
    chosen = rng.sample(offered, k - (k > 1 and rng.random() < 0.1))
    if case.metric == "precomputed":
        centers = [[row[c] for c in chosen] for row in case.between]
    else:
        centers = [case.X[c] for c in chosen]
    return replace(case, chosen=chosen, centers=centers)


def repeated(case):
    """The same case with a row for each agent, and the row that each of those came from."""
    rows = [i for i in range(case.n) for _ in range(int(case.weight([i])))]
    between = [[case.between[i][j] for j in rows] for i in rows]
    offered = [case.to_candidates[i] for i in rows]
    X, centers, candidates, chosen = None, case.centers, case.candidates, case.chosen
    if case.metric == "precomputed":
        X = pf.Instance.from_distances(between, directed=not isinstance(case.X, list))
        centers, candidates = [case.centers[i] for i in rows], offered
    if case.candidates == "agents":
        offered, candidates = between, "agents"
        chosen = [rows.index(c) + chosen[:place].count(c) for place, c in enumerate(chosen)]
    X = X or [case.X[i] for i in rows]
    lists = {"between": between, "to_candidates": offered, "chosen": chosen, "weights": None}
    return replace(case, X=X, centers=centers, candidates=candidates, **lists), rows
