"""Exact core ratios in each setting beyond the papers' own, beside the plain audit, in one run."""

import argparse
from collections import defaultdict
from functools import partial
from statistics import geometric_mean

import cases
import numpy as np
from scipy.spatial.distance import cdist
from timing import bounds, duration, header, row, timed

import propfair as pf


def settings(points, labels, seed):
    """For each name, the plain loss to compare with and the arguments of the audit."""
    random, n = np.random.default_rng(seed), len(points)
    one_way = cdist(points, points) * random.uniform(0.8, 1.25, (n, n))
    weights = {
        "weights to 10": random.integers(1, 11, n),
        "weights in the thousands": random.integers(1000, 10_000, n),
        "divisible weights": random.lognormal(0, 1, n),
    }
    for loss in ("max", "average"):
        yield loss, loss, partial(pf.audit_core, points, labels, loss=loss)
        yield (
            f"{loss}, Droop",
            loss,
            partial(pf.audit_core, points, labels, loss=loss, quota="droop"),
        )
        yield f"{loss}, directed", loss, partial(directed_audit, one_way, labels, loss=loss)
    yield "sum", "average", partial(pf.audit_core, points, labels, loss="sum")
    for loss, plain in ("max", "max"), ("average", "average"), ("sum", "average"):
        for name, given in weights.items():
            audit = partial(pf.audit_core, points, labels, loss=loss, weights=given)
            yield f"{loss}, {name}", plain, audit
    yield "quantile:1", "max", partial(pf.audit_core, points, labels, loss="quantile:1")
    for loss in ("quantile:0.9", "quantile:0.75", "median", "quantile:0.25"):
        yield f"{loss}, directed", "average", partial(directed_audit, one_way, labels, loss=loss)
        for name in ("", "weights in the thousands", "divisible weights"):
            given = {"loss": loss, "weights": weights.get(name)}
            yield from each_question(points, labels, name, "average", given)
    centers = [points[labels == label].mean(axis=0) for label in np.unique(labels)]
    for lam in (0.1, 0.5, 0.9):
        loss = pf.SemiCentroid(lam)
        for name in ("", "weights in the thousands"):
            given = {"loss": loss, "weights": weights.get(name)}
            yield from each_question(points, labels, name, "max", given, centers=centers)


def each_question(points, labels, name, plain, given, **outcome):
    setting = f"{given['loss']}, {name}".removesuffix(", ")
    yield setting, plain, partial(pf.audit_core, points, labels, **given, **outcome)
    yield f"{setting}, FJR", plain, partial(pf.audit_fjr, points, labels, **given, **outcome)
    yield f"{setting}, cohesion", plain, partial(cohesion, points, **given)


def cohesion(points, k, weights, **options):
    total = len(points) if weights is None else weights.sum()
    size = -(-total // k) if total % 1 == 0 else total / k
    return pf.most_cohesive_cluster(points, size, weights=weights, **options)


def directed_audit(distances, labels, **options):
    return pf.audit_core(pf.Instance.from_distances(distances, directed=True), labels, **options)


def main(cap, seed, words):
    times, plains, open_cases = defaultdict(list), {}, defaultdict(list)
    for name, n, k in filter(lambda case: cases.available(case[0]), cases.SMALL):
        points = cases.points(name, n, seed)
        for setting, plain, audit in settings(
            points, cases.labels("kmeans", points, k, seed), seed
        ):
            if setting != plain and not all(word in setting for word in words):
                continue
            if setting not in times:
                audit(k=k, time_limit=1)  # compile or load the kernels
            seconds, result = timed(partial(audit, k=k, time_limit=cap), repeat_for=0.1)
            times[setting].append((seconds, f"{name}, n={n}, k={k}"))
            plains[setting] = plain
            if not result.optimal:
                open_cases[setting].append(f"{name}, k={k}: {bounds(result)}")
    means = {name: geometric_mean(t for t, _ in runs) for name, runs in times.items()}
    header("setting", "geometric mean", "over the plain audit", "slowest", "on", "not exact")
    for name, runs in times.items():
        factor, (slowest, case) = means[name] / means[plains[name]], max(runs)
        left = "; ".join(open_cases[name]) or "none"
        row(name, duration(means[name]), f"{factor:.1f}×", duration(slowest), case, left)


def repeated_points(seed):
    """Copies of a row merge into a weight by themselves."""
    header("45 points of Wine, 150 times each, k = 5", "core", "time", "FJR", "time")
    points = cases.points("wine", 45, seed).repeat(150, axis=0)
    labels = cases.labels("kmeans", points, 5, seed)
    for loss in ("max", "average", "sum", "median"):
        runs = [timed(partial(x, points, labels, loss=loss)) for x in (pf.audit_core, pf.audit_fjr)]
        row(loss, *(cell for t, found in runs for cell in (bounds(found), duration(t))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the settings whose names have all of these")
    parser.add_argument("--cap", type=float, default=5, help="seconds for any one audit")
    parser.add_argument("--seed", type=int, default=1, help="of the samples, weights and k-means")
    options = parser.parse_args()
    main(options.cap, options.seed, options.words)
    repeated_points(options.seed)
