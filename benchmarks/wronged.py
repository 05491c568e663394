"""Who is wronged by k-means: `wronged.py [small|census] [SECONDS]`."""

import sys
import time

import cases
from timing import duration, header, row

import propfair as pf

QUESTIONS = [(axiom, loss) for loss in ("max", "average") for axiom in ("core", "fjr")]
HEADINGS = [f"{axiom}, {loss}" for axiom, loss in QUESTIONS]


def settled(points, labels, axiom, loss, time_limit):
    start = time.perf_counter()
    found = pf.wronged_agents(points, labels, axiom=axiom, loss=loss, time_limit=time_limit)
    return found, duration(time.perf_counter() - start)


def small(time_limit=10):
    header("data", "n", "k", *(f"{x}: wronged, undecided, time" for x in HEADINGS))
    for name, n, k in cases.SMALL:
        if cases.available(name):
            points = cases.points(name, n)
            labels = cases.labels("kmeans", points, k)
            results = (settled(points, labels, *x, time_limit) for x in QUESTIONS)
            row(name, n, k, *(f"{len(x.wronged)}, {len(x.undecided)}, {t}" for x, t in results))


def census(time_limit=60):
    header("all 32,561 rows of Census, k = 10", "wronged", "safe", "undecided", "time")
    if cases.available("census"):
        points = cases.points("census", 32561)
        labels = cases.labels("kmeans", points, 10)
        for heading, question in zip(HEADINGS, QUESTIONS, strict=True):
            found, seconds = settled(points, labels, *question, time_limit)
            shares = found.lower, 1 - found.upper, found.upper - found.lower
            row(heading, *(f"{x:.1%}" for x in shares), seconds)


if __name__ == "__main__":
    parts = {"small": small, "census": census}
    for part in sys.argv[1:2] or parts:
        parts[part](*map(float, sys.argv[2:]))
