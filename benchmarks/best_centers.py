"""The best centers: `python benchmarks/best_centers.py [small] [large] [--seconds S]`.

The axiom binds if the cheapest plan of all is unfair. The price is the cost over that plan's.
"""

import argparse
import math
import time

import numpy as np
from cases import available, points
from timing import bounds, duration, header, row

import propfair as pf

AUDITS = {"pf": pf.audit_pf, "prf": pf.audit_prf}


def sampled(name, n, m, weighted=False):
    """Real points, of which a sample are the candidates."""
    X, random = points(name, n), np.random.default_rng(1)
    given = {"candidates": X[random.choice(n, m, replace=False)]}
    return X, given | ({"weights": random.integers(1, 100, n)} if weighted else {})


def region(n, m):
    """Three crowded towns and a wide, thinly settled countryside, in kilometres."""
    random = np.random.default_rng(0)
    towns = np.array([[60, 70], [72, 64], [210, 190]])[random.choice(3, n // 2, p=[0.4, 0.3, 0.3])]
    X = np.vstack([towns + random.normal(0, 2, towns.shape), random.uniform(0, 300, (n // 2, 2))])
    people = np.ceil(random.lognormal(4, 0.7, n) * np.where(np.arange(n) < n // 2, 2, 1))
    return X, {"candidates": X[random.choice(n, m, replace=False)], "weights": people.astype(int)}


def cost_of(X, given, indices):
    gaps = np.linalg.norm(X[:, None] - given["candidates"][indices], axis=2).min(axis=1)
    return (gaps * given.get("weights", 1)).sum()


def run(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, workers=1, **options)
    return result, duration(time.perf_counter() - start)


def cheapest(name, X, given, k, seconds):
    free = pf.cheapest_centers(X, k, target=math.inf, **given, time_limit=seconds)
    sear = cost_of(X, given, pf.sear(X, k, **given).indices) / free.cost
    for axiom, audit in AUDITS.items():
        unfair = audit(X, center_indices=free.indices, **given)
        plan, taken = run(pf.cheapest_centers, X, k, axiom=axiom, **given, time_limit=seconds)
        assert not plan.reached or audit(X, center_indices=plan.indices, **given).holds()
        binds = "no" if unfair.holds() else f"yes, ratio {bounds(unfair)}"
        binds += " (not proven cheapest)" * (not free.optimal)
        gap = "optimal" if plan.optimal else f"{plan.upper / plan.lower - 1:.2%}"
        price = "no such plan" if plan.impossible else f"{plan.upper / free.cost:.4f}"
        row(name, k, axiom, binds, price, gap, f"{sear:.4f}", taken)
    return free


def repairs(name, X, given, starts, seconds):
    for start, indices in starts.items():
        for axiom in AUDITS:
            asked = {"center_indices": indices, "axiom": axiom, "time_limit": seconds}
            plan, taken = run(pf.repair_centers, X, **asked, **given)
            changes = plan.changes if plan.reached else "none found"
            cost, gap = plan.cost / plan.cost_before, plan.cost / plan.cost_lower - 1
            proven = changes, plan.changes_lower, f"{cost:.4f}", f"{gap:.2%}"
            row(name, start, axiom, bounds(plan.before), *proven, taken)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["small", "large"])
    parser.add_argument("--seconds", type=float, default=60)
    asked = parser.parse_args()
    columns = "data", "k", "axiom", "binds", "price", "gap", "SEAR's price", "time"
    if "small" in asked.parts:
        header(*columns)
        real = filter(available, ["diabetes", "breast_cancer", "seeds", "wholesale", "census"])
        cases = {name: sampled(name, 200, 40) for name in real} | {"region": region(200, 40)}
        for name, case in cases.items():
            for k in 5, 10:
                cheapest(f"{name}, 200 × 40", *case, k, asked.seconds)
    if "large" in asked.parts:
        header(*columns)
        cases = {"region": region(3000, 200)}
        if available("census"):
            cases["census"] = sampled("census", 3000, 200, weighted=True)
        free = {x: cheapest(f"{x}, 3,000 × 200", *cases[x], 15, asked.seconds) for x in cases}
        header("data", "from", "axiom", "ratio", "changes", "at least", "cost", "gap", "time")
        for name, (X, given) in cases.items():
            remote = np.linalg.norm(given["candidates"] - np.median(X, axis=0), axis=1).argsort()
            starts = {"cheapest": free[name].indices, "outskirts": remote[-60::4]}
            repairs(name, X, given, starts, asked.seconds)


if __name__ == "__main__":
    main()
