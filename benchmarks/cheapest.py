"""The price of fairness for labels: `python benchmarks/cheapest.py [exact] [frontier] [census]`.

The target binds if the cheapest clustering of all misses it. The price is the cost over that one's.
"""

import argparse
import math
import time

import cases
from timing import bounds, duration, header, row

import propfair as pf

DATA = "wholesale", "census", "diabetes", "iris"


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), duration(time.perf_counter() - start)


def exact(seconds=20, sizes=(16, 24, 30)):
    header("cheapest clustering, k = 4, target 1", "cost", "price", "gap", "time")
    pf.cheapest_clustering(cases.points("iris", 16), 4)  # compiles
    for n in sizes:
        for name in filter(cases.available, DATA):
            X = cases.points(name, n)
            free = pf.cheapest_clustering(X, 4, target=math.inf, time_limit=seconds / 4)
            for axiom, loss in ("core", "average"), ("fjr", "max"):
                asked = {"axiom": axiom, "loss": loss, "time_limit": seconds}
                found, spent = timed(pf.cheapest_clustering, X, 4, **asked)
                gap = "proven" if found.optimal else f"{1 - found.lower / found.upper:.1%}"
                price = f"{found.cost / free.cost:.3f}"
                row(f"{name}, n = {n}, {axiom}, {loss}", f"{found.cost:.2f}", price, gap, spent)


def frontier(seconds=60):
    if cases.available("wholesale"):
        X = cases.points("wholesale", 440)
        print(pf.frontier(X, labels=cases.labels("kmeans", X, 5), time_limit=seconds))


def census(seconds=280):
    header("all of Census, k = 10, average-loss core", "ratio", "moves", "k-means cost", "time")
    if not cases.available("census"):
        return
    X = cases.points("census", 32561)
    found, spent = timed(
        pf.repair, X, cases.labels("kmeans", X, 10), target=1.2, time_limit=seconds
    )
    row("k-means", bounds(found.before), "", f"{found.cost_before['k-means']:,.0f}", "")
    cost = f"{found.cost_after['k-means']:,.0f}"
    row("repaired to 1.2", bounds(found), f"{len(found.moved):,}", cost, spent)
    greedy, spent = timed(pf.greedy_capture, X, 10)
    row("GreedyCapture", "", "", f"{pf.clustering_costs(X, greedy)['k-means']:,.0f}", spent)


if __name__ == "__main__":
    runs = {run.__name__: run for run in (exact, frontier, census)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=[*runs])
    parser.add_argument("--seconds", type=float)
    given = parser.parse_args()
    for name in given.runs:
        runs[name](*[given.seconds] if given.seconds else [])
