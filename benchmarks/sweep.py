"""A sweep against separate searches, in the same time: `python benchmarks/sweep.py`.

The rule is GreedyCapture, slowed by a sleep. Under average loss with k = 2 its worst core ratio is
n - 3 for even n. The arguments are the seconds for each size, and the number of seeds.
"""

import statistics
import sys
import time

import propfair as pf

SIZES, DELAY = (6, 8, 12, 16, 20), 0.005
ASKED = {"loss": "average", "k": 2, "workers": 1}


def slow_capture(instance, k):
    time.sleep(DELAY)
    return pf.greedy_capture(instance, k)


def separately(seconds, seed):
    """Each size also gets the finds of the smaller ones, as it does in a sweep."""
    options = {"time_limit": seconds, "seed": seed, **ASKED}
    values = [pf.find_counterexample(slow_capture, n=n, **options).value for n in SIZES]
    return [max(values[: place + 1]) for place in range(len(SIZES))]


def swept(seconds, seed):
    options = {"time_limit": seconds * len(SIZES), "seed": seed, **ASKED}
    return pf.sweep(slow_capture, n=SIZES, **options).columns["value"]


def cell(values):
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


if __name__ == "__main__":
    seconds, seeds = map(float, sys.argv[1:] or (8, 5))
    pf.find_counterexample("greedy-capture", n=6, exceeds=2, **ASKED)  # compiles the kernels
    print(f"| n | {' | '.join(map(str, SIZES))} |\n{'|---' * (len(SIZES) + 1)}|")
    print(f"| the true worst case | {' | '.join(str(n - 3) for n in SIZES)} |")
    for name, method in (("separate searches", separately), ("a sweep", swept)):
        runs = [method(seconds, seed) for seed in range(int(seeds))]
        print(f"| {name} | {' | '.join(map(cell, zip(*runs, strict=True)))} |", flush=True)
