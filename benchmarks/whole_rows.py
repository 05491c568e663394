"""The algorithms about labels and `least_quota` on real points with weights in the thousands."""

import sys
import time

import cases
import numpy as np

import propfair as pf
from propfair.algorithms.baselines import kmeans

N, K, TARGET = 100, 5, 1.1


def timed(function, *given, **options):
    """The result, or else the kind of error, with the seconds."""
    start = time.process_time()
    try:
        result = function(*given, **options, workers=1)
    except (pf.InputError, pf.Undecided) as error:
        result = "refused" if isinstance(error, pf.InputError) else "undecided"
    return result, f"{time.process_time() - start:.2f}"


def run(name, loss, seed, time_limit):
    weights = np.random.default_rng(seed).lognormal(7, 1, N).astype(int) + 1
    instance = pf.Instance.from_points(cases.points(name, N, seed)).with_weights(weights)
    labels, asked = kmeans(instance, K)[0], {"loss": loss, "time_limit": time_limit}
    cohesive, greedy_seconds = timed(pf.greedy_cohesive, instance, K, **asked)
    least, least_seconds = timed(pf.least_quota, instance, labels, **asked)
    repaired, repair_seconds = timed(pf.repair, instance, labels, target=TARGET, **asked)
    outcome = cohesive if isinstance(cohesive, str) else "FJR"
    print(
        f"| {name} | {loss} | {outcome} | {greedy_seconds} "
        f"| {least.lower / weights.sum():.3f} to {least.upper / weights.sum():.3f} "
        f"| {least.audits} | {least_seconds} | {repaired.before.lower:.3f} | {repaired.upper:.3f} "
        f"| {repaired.moved_weight / weights.sum():.0%} | {repair_seconds} |",
        flush=True,
    )


def main(time_limit, seed=0):
    print(
        "| data | loss | GreedyCohesive | CPU s | least quota, as a share | audits | CPU s "
        "| k-means ratio | repaired | weight moved | CPU s |\n" + "|---" * 11 + "|"
    )
    for name in filter(cases.available, ("breast_cancer", "wholesale", "census")):
        for loss in ("average", "max", "sum"):
            run(name, loss, seed, time_limit)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60)
