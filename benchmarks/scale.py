"""Audits at sizes that the published method cannot reach. Name sections to run only those."""

import sys
from functools import partial

import cases
from timing import bounds, duration, header, row, timed

import propfair as pf

SEED = 1
AUDITS = (pf.audit_core, pf.audit_fjr)
# Loss, data, n, k and the algorithm that is audited.
EXACT = [
    ("max", "census", 2000, 10, "kmeans"),
    ("max", "census", 2000, 10, "greedy-capture"),
    ("max", "digits", 1797, 10, "kmeans"),
    ("max", "digits", 1797, 10, "greedy-capture"),
    ("max", "uniform-2", 5000, 10, "kmeans"),
    ("max", "blobs-2", 5000, 10, "greedy-capture"),
    ("max", "uniform-8", 768, 10, "kmeans"),
    ("max", "uniform-8", 768, 10, "greedy-capture"),
    ("average", "diabetes", 442, 10, "kmeans"),
    ("average", "diabetes", 442, 10, "greedy-capture"),
    ("average", "breast_cancer", 569, 5, "kmeans"),
    ("average", "breast_cancer", 569, 5, "greedy-capture"),
    ("average", "uniform-2", 1000, 10, "kmeans"),
    ("average", "uniform-2", 1000, 10, "greedy-capture"),
]
STOPPED = [
    ("average", "census", 2000, 2, "kmeans"),
    ("average", "digits", 1797, 10, "kmeans"),
    ("average", "uniform-2", 2000, 10, "kmeans"),
    ("average", "uniform-5", 2000, 10, "kmeans"),
    ("average", "uniform-8", 2000, 3, "greedy-capture"),
    ("average", "blobs-8", 2000, 50, "kmeans"),
    ("max", "digits", 1797, 2, "greedy-capture"),
    ("max", "uniform-4", 2000, 2, "greedy-capture"),
    ("max", "uniform-8", 2000, 10, "kmeans"),
    ("max", "uniform-20", 2000, 30, "kmeans"),
]


def audits(table, time_limit):
    header("loss", "data", "n", "k", "clustering", "core", "time", "FJR", "time")
    for loss, name, n, k, algorithm in filter(lambda case: cases.available(case[1]), table):
        points = cases.points(name, n, SEED)
        labels, cells = cases.labels(algorithm, points, k, SEED), []
        for audit in AUDITS:
            seconds, found = timed(
                partial(audit, points, labels, k=k, loss=loss, time_limit=time_limit)
            )
            cells += [bounds(found), duration(seconds)]
        row(loss, name, n, k, algorithm, *cells)


SECTIONS = {
    "exact": partial(audits, EXACT, 60),
    "stopped": partial(audits, STOPPED, 10),
}

if __name__ == "__main__":
    warm = cases.points("wine", 178)
    for loss in ("max", "average"):
        pf.audit_core(warm, cases.labels("kmeans", warm, 5), loss=loss)
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
