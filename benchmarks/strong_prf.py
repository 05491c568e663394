"""Exact PRF-II and PRF-III ratios of real data, with the time that each engine takes.

`python benchmarks/strong_prf.py` runs `auto` and `cpsat`; name other engines to run those.
"""

import sys
from functools import partial
from itertools import product

import cases
import numpy as np
from scipy.spatial.distance import cdist
from timing import bounds, duration, header, row, timed

import propfair as pf

SIZES = [(100, 5, 30), (200, 10, 40)]  # n, k, and the number of candidates
DATA = ["iris", "wine", "diabetes", "breast_cancer", "digits", "seeds", "wholesale", "census"]
MOST_ROWS = {"iris": 150, "wine": 178}
SEEDS = (11, 12, 13)
AUDITS = {"PRF-II": pf.audit_prf_ii, "PRF-III": pf.audit_prf_iii}


def medoids(distances, chosen):
    """Swap one center at a time for the best candidate, while that lowers the total distance."""
    chosen, before = list(chosen), None
    while chosen != before:
        before = chosen.copy()
        for place in range(len(chosen)):
            others = chosen[:place] + chosen[place + 1 :]
            costs = np.minimum(distances, distances[:, others].min(axis=1)[:, None]).sum(axis=0)
            costs[others] = np.inf
            chosen[place] = int(costs.argmin())
    return chosen


def plans(n, k, m):
    """The candidates are a sample of the agents, and a plan chooses k of them."""
    names = [name for name in DATA if cases.available(name) and n <= MOST_ROWS.get(name, n)]
    for name, seed in product(names, SEEDS):
        points, random = cases.points(name, n, seed), np.random.default_rng(seed)
        candidates, drawn = points[random.choice(n, m, replace=False)], random.permutation(m)[:k]
        yield "SEAR", points, candidates, pf.sear(points, k, candidates=candidates).indices
        yield "k-medoids", points, candidates, medoids(cdist(points, candidates), drawn)
        yield "random", points, candidates, drawn


def main(engines):
    columns = (f"{engine}: {what}" for engine in engines for what in ("median", "most"))
    header("n", "k", "candidates", "plan", "axiom", "cases", "least ratio", "most", *columns)
    for size in SIZES:
        listed = list(plans(*size))
        for plan, axiom in product(("SEAR", "k-medoids", "random"), AUDITS):
            calls = [
                partial(AUDITS[axiom], points, center_indices=chosen, candidates=offered, workers=1)
                for kind, points, offered, chosen in listed
                if kind == plan
            ]
            audits, cells = [call() for call in calls], []
            for engine in engines:
                runs = [timed(partial(call, solver=engine), repeat_for=0) for call in calls]
                times, repeated = zip(*runs, strict=True)
                assert np.allclose([x.ratio for x in audits], [x.ratio for x in repeated], 1e-8)
                cells += [duration(np.median(times)), duration(max(times))]
            audits.sort(key=lambda audit: audit.ratio)
            row(*size, plan, axiom, len(calls), bounds(audits[0]), bounds(audits[-1]), *cells)


if __name__ == "__main__":
    main(sys.argv[1:] or ["auto", "cpsat"])
