"""The audits of centers, SEAR and Greedy Capture on large tables in few dimensions.

Each case runs in a process of its own, so that the peak memory is its own. The times leave out
making the data and the centers.

    python benchmarks/large_centers.py [audits] [rules] [growth]
    python benchmarks/large_centers.py case pf blobs-2 1000000 kmeans [k [seconds]]
"""

import resource
import subprocess
import sys
import time

import cases
import numpy as np
from sklearn.cluster import KMeans
from timing import bounds, duration, header, row

import propfair as pf
from propfair.algorithms.baselines import kmeans

MILLION = 1_000_000
# Each audit, with its candidates: a number of sampled agents, or else what to pass.
AUDITS = {
    "pf-1000": (pf.audit_pf, 1000),
    "pf": (pf.audit_pf, "agents"),
    "individual-fairness": (pf.audit_individual_fairness, None),
    "up": (pf.audit_up, None),
    "transferable-core": (pf.audit_transferable_core, "agents"),
    "dc-mpjr+": (pf.audit_dc_mpjr_plus, "agents+centers"),
    "mpjr+": (pf.audit_mpjr_plus, "agents+centers"),
    "prf": (pf.audit_prf, None),
    "prf-discrete": (pf.audit_prf, "agents+centers"),
    "prf-ii": (pf.audit_prf_ii, "agents+centers"),
    "prf-iii": (pf.audit_prf_iii, "agents+centers"),
}
RULES = {
    "greedy-capture": pf.greedy_capture,
    "greedy-capture-centers": pf.greedy_capture_centers,
    "sear": pf.sear,
    "kmeans": lambda points, k: kmeans(pf.Instance.from_points(points), k),
}


def centers_for(points, k, kind):
    """k-means on a sample; or "poor" ones, the same on the fifth of it that lies farthest left."""
    sample = points[:20_000]
    if kind == "poor":
        sample = sample[sample[:, 0] < np.quantile(sample[:, 0], 0.2)]
    return KMeans(k, n_init=1, random_state=0).fit(sample).cluster_centers_


def case(name, data, n, kind, k=10, seconds=60):
    points, k = cases.points(data, int(n), seed=1), int(k)
    if name in RULES:
        arguments, options, function = (points, k), {}, RULES[name]
    else:
        function, candidates = AUDITS[name]
        arguments, options = (points, centers_for(points, k, kind)), {"time_limit": float(seconds)}
        if candidates:
            options["candidates"] = points[:candidates] if candidates == 1000 else candidates
    start, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    times = duration(time.perf_counter() - start), duration(time.process_time() - cpu)
    memory = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
    row(
        name,
        data,
        f"{len(points):,}",
        k,
        kind,
        "" if name in RULES else bounds(result),
        *times,
        memory,
    )


def table(rows):
    header("function", "data", "n", "k", "centers", "ratio", "time", "CPU", "peak memory")
    for arguments in rows:
        subprocess.run([sys.executable, __file__, "case", *map(str, arguments)], check=True)


TABLES = {
    "audits": [(x, "blobs-2", MILLION, kind) for x in AUDITS for kind in ("kmeans", "poor")],
    "rules": [(x, data, MILLION, "") for x in RULES for data in ("blobs-2", "uniform-2")],
    "growth": [
        (name, "blobs-2", n, kind)
        for name, kind in [("pf", "kmeans"), ("prf", "kmeans"), ("sear", "")]
        for n in (10_000, 100_000, MILLION, 5 * MILLION)
    ],
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["case"]:
        case(*sys.argv[2:])
    else:
        for chosen in sys.argv[1:] or TABLES:
            table(TABLES[chosen])
