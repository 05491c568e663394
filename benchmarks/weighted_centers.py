"""Audits of centers with weights: many weighted points, the small real cases, and repeated rows.

`python benchmarks/weighted_centers.py` takes about a minute; name `siting`, `small` or `repeated`
for one table.
"""

import statistics
import sys
from functools import partial
from itertools import product

import cases
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from timing import bounds, duration, header, row, timed

import propfair as pf

SEEDS = range(100, 103)
LIMIT = 20  # seconds for one audit


def drawn_weights(kind, n, random):
    """Skewed, as the populations of districts are."""
    people = random.lognormal(8, 0.7, n)
    return {"equal": None, "thousands": people.round(), "divisible": people / people.sum()}[kind]


def medoids(distances, weights, k, random):
    """Candidates of a low total distance: each moves to the best place for its own agents."""
    chosen = random.choice(distances.shape[1], k, replace=False)
    for _, center in product(range(10), range(k)):
        own = distances[:, chosen].argmin(axis=1) == center
        costs = weights[own] @ distances[own]
        costs[np.delete(chosen, center)] = np.inf
        chosen[center] = costs.argmin()
    return chosen


def siting(seeds=SEEDS):
    header(
        "3,000 points, 15 of 200 sites", "weights", "plan", "slowest PF", "slowest PRF", "ratios"
    )
    names = filter(cases.available, ["uniform-2", "blobs-2", "uniform-8", "census"])
    for name, kind in product(names, ("thousands", "divisible")):
        results = {}
        for seed in seeds:
            random = np.random.default_rng(seed)
            points, sites = np.split(random.permutation(cases.points(name, 3200, seed)), [3000])
            given = {"candidates": sites, "weights": drawn_weights(kind, 3000, random)}
            plans = {
                "sear": pf.sear(points, 15, **given).indices,
                "medoids": medoids(cdist(points, sites), given["weights"], 15, random),
                "random": random.choice(200, 15, replace=False),
            }
            for (plan, chosen), audit in product(plans.items(), (pf.audit_pf, pf.audit_prf)):
                call = partial(audit, points, center_indices=chosen, time_limit=LIMIT, **given)
                results.setdefault(plan, []).append(timed(call, repeat_for=0))
        for plan, runs in results.items():
            slowest = (duration(max(seconds for seconds, _ in runs[i::2])) for i in (0, 1))
            row(name, kind, plan, *slowest, ", ".join(bounds(audit) for _, audit in runs[1::2]))


def small():
    kinds = "equal", "thousands", "divisible"
    header("PRF of k-means", "n", "k", "setting", *kinds)
    factors = []
    for (name, n, k), candidates in product(cases.SMALL, (None, "agents+centers")):
        if not cases.available(name):
            continue
        points, runs = cases.points(name, n), []
        for kind in kinds:
            weights = drawn_weights(kind, n, np.random.default_rng(n + k))
            model = KMeans(k, n_init=1, random_state=0).fit(points, sample_weight=weights)
            given = {"candidates": candidates, "weights": weights, "time_limit": LIMIT}
            audit = partial(pf.audit_prf, points, model.cluster_centers_, **given)
            runs.append(timed(audit, repeat_for=0.05))
        cells = (f"{bounds(audit)} in {duration(seconds)}" for seconds, audit in runs)
        row(name, n, k, "discrete" if candidates else "unconstrained", *cells)
        factors += [seconds / runs[0][0] for seconds, _ in runs[1:]]
    mean = statistics.geometric_mean(factors)
    print(f"\nWeights take {mean:.2f} times as long (geometric mean), {max(factors):.1f} at most.")


def repeated():
    header("45 points, 150 times each", "k", "PF", "PRF", "discrete PRF")
    for name, k in product(("uniform-2", "wine"), (5, 15)):
        points = cases.points(name, 45).repeat(150, axis=0)
        centers = KMeans(k, n_init=1, random_state=0).fit(points).cluster_centers_
        audits = pf.audit_pf, pf.audit_prf, partial(pf.audit_prf, candidates="agents+centers")
        runs = [timed(partial(audit, points, centers, time_limit=LIMIT)) for audit in audits]
        row(name, k, *(f"{bounds(audit)} in {duration(seconds)}" for seconds, audit in runs))


def main(tables):
    points = cases.points("uniform-8", 100)
    for candidates, weights in product((None, "agents+centers"), (None, range(1, 101))):
        for presolve in (True, False):  # compiles the kernels
            given = {"candidates": candidates, "weights": weights, "presolve": presolve}
            pf.audit_prf(points, points[:8] + 1, **given)
    for table in (siting, small, repeated):
        if table.__name__ in tables or not tables:
            table()


if __name__ == "__main__":
    main(sys.argv[1:])
