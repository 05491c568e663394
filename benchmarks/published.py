"""Core audits of k-means on real data, beside the published MILP method, in one run."""

import argparse
from collections import defaultdict
from functools import partial
from statistics import geometric_mean

import baseline
import cases
from timing import bounds, duration, header, row, timed

import propfair as pf

# Data set, n and k. Nothing is tuned on these.
HELD_OUT = [
    ("iris", 120, 5),
    ("iris", 150, 7),
    ("wine", 100, 4),
    ("wine", 178, 8),
    ("diabetes", 130, 6),
    ("diabetes", 170, 12),
    ("breast_cancer", 110, 8),
    ("breast_cancer", 160, 5),
    ("digits", 100, 5),
    ("digits", 175, 15),
    ("seeds", 125, 3),
    ("seeds", 165, 9),
    ("wholesale", 105, 12),
    ("census", 145, 7),
]


def compare(chosen, loss, cap, seed):
    print(f"\n{loss} loss; ≥ marks a run that was stopped, which counts at its time so far")
    header("data", "n", "k", "core ratio", "published", "core", "FJR", "MCC", "cpsat", "milp")
    columns = defaultdict(list)
    for name, n, k in filter(lambda case: cases.available(case[0]), chosen):
        points = cases.points(name, n, seed)
        labels = cases.labels("kmeans", points, k, seed)
        core = partial(pf.audit_core, points, labels, k=k, loss=loss, time_limit=cap)
        core()  # compile or load the kernels
        seconds, (low, high, finished) = timed(
            partial(baseline.core_ratio, points, labels, k, loss, cap)
        )
        runs = {
            "core": timed(core),
            "FJR": timed(partial(pf.audit_fjr, points, labels, k=k, loss=loss)),
            "MCC": timed(partial(pf.most_cohesive_cluster, points, -(-n // k), loss=loss)),
            "cpsat": timed(partial(core, solver="cpsat")),
            "milp": timed(partial(core, solver="milp")),
        }
        exact = runs["core"][1]
        for engine in ("cpsat", "milp"):
            other = runs[engine][1]
            assert other.lower - 1e-8 <= exact.ratio <= other.upper + 1e-8, (name, engine)
        wrong = "" if low - 1e-4 <= exact.ratio <= high + 1e-4 else " (wrong)"
        cells = [("" if result.optimal else "≥ ") + duration(t) for t, result in runs.values()]
        row(
            name,
            n,
            k,
            bounds(exact),
            ("" if finished else "≥ ") + duration(seconds) + wrong,
            *cells,
        )
        for column, (time, _) in {"published": (seconds, None), **runs}.items():
            columns[column].append(time)
    means = {column: geometric_mean(times) for column, times in columns.items()}
    row("geometric mean", "", "", "", *map(duration, means.values()))
    gains = [f"{means['published'] / means[c]:,.0f}×" for c in ("core", "cpsat", "milp")]
    row("speed-up", "", "", "", "", gains[0], "", "", *gains[1:])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=float, default=20, help="seconds for any one audit")
    parser.add_argument("--seed", type=int, default=1, help="of the samples and of k-means")
    parser.add_argument("--loss", nargs="+", default=["max", "average"])
    parser.add_argument("--held-out", action="store_true", help="other cases, of 100 to 178 points")
    options = parser.parse_args()
    for loss in options.loss:
        compare(HELD_OUT if options.held_out else cases.SMALL, loss, options.cap, options.seed)
