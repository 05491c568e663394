"""Core and FJR of k-means past the size for a table of distances. Each audit has its own process.

Name the sections to run. By default all of them run, which takes about 20 minutes.
"""

import argparse
from functools import cache, partial

import cases
import numpy as np
from many_columns import embeddings
from timing import bounds, duration, header, in_new_process, peak_memory, row, timed

import propfair as pf

BOTH = ("max", "average")
# Data, n, k, the losses and the time limit.
WIDTHS = {
    "census": [
        *(("census", 32_561, k, BOTH, 59) for k in (8, 10)),
        *(("census by fnlwgt", 32_561, k, ["average"], 59) for k in (8, 10)),
    ],
    "plane": [("blobs-2", 1_000_000, 10, BOTH, 59)],
    "space": [("blobs-4", 200_000, 10, BOTH, 59)],
    "embeddings": [("embeddings", 20_000, 50, BOTH, 59)],
    "uniform": [("uniform-8", 2000, 10, ["max"], 59)],
}


@cache
def _case(name, n, k, seed):
    if name == "embeddings":
        points, options = embeddings(n, seed=seed), {"metric": "cosine"}
    else:
        points, options = cases.points(name.split()[0], n, seed), {}
    if name.endswith("fnlwgt"):
        options["weights"] = np.loadtxt(cases.DATA / "census.csv", delimiter=",", skiprows=1)[:, 6]
    return points, cases.labels("kmeans", points, k, seed), options


def _measured(audit, points, labels, **options):
    seconds, found = timed(partial(audit, points, labels, **options))
    return found.lower, found.upper, bounds(found), seconds, peak_memory()


def widths(table, seed):
    header("data", "n", "k", "loss", "axiom", "ratio", "width", "time", "peak memory")
    for name, n, k, losses, time_limit in table:
        for loss in losses if cases.available(name.split()[0]) else []:
            points, labels, options = _case(name, n, k, seed)
            for axiom, audit in ("core", pf.audit_core), ("FJR", pf.audit_fjr):
                asked = options | {"loss": loss, "time_limit": time_limit}
                lower, upper, text, seconds, memory = in_new_process(
                    _measured, audit, points, labels, **asked
                )
                width = "exact" if lower == upper else f"{upper / lower - 1:.2%}"
                row(name, f"{n:,}", k, loss, axiom, text, width, duration(seconds), memory)


def growth(seed):
    """A gate 15% above the first coalition needs the upper bound, and random labels a witness."""
    header("n", "loss", "gate", "time to pass it", "peak memory", "time to refute random labels")
    points, labels, _ = _case("blobs-2", 5_000_000, 10, seed)
    shuffled = np.random.default_rng(seed).permutation(labels)
    for loss in BOTH:
        ratio = 1
        for n in 10_000, 100_000, 1_000_000, 5_000_000:
            short = pf.audit_core(points[:n], labels[:n], loss=loss, time_limit=2 + n / 4e5)
            ratio = max(ratio, short.lower)  # a poor coalition would set the gate below the truth
            asked = {"loss": loss, "alpha": round(1.15 * ratio, 2)}
            _, upper, _, seconds, memory = in_new_process(
                _measured, pf.audit_core, points[:n], labels[:n], **asked
            )
            lower, *_, refuting, _ = in_new_process(
                _measured, pf.audit_core, points[:n], shuffled[:n], loss=loss, alpha=1
            )
            passing = duration(seconds) if upper <= asked["alpha"] else "not passed"
            row(
                f"{n:,}",
                loss,
                asked["alpha"],
                passing,
                memory,
                duration(refuting) if lower > 1 else "not refuted",
            )


SECTIONS = {name: partial(widths, table) for name, table in WIDTHS.items()} | {"growth": growth}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    for section in arguments.sections or SECTIONS:
        SECTIONS[section](arguments.seed)
