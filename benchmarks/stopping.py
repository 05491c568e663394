"""How soon work ends at a time limit (`limits`), and after a real Ctrl-C (`interrupts`)."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from timing import duration, header, row

import propfair as pf

LIMIT, MOST, TRIES = 2, 3.5, 20


def uniform(n, dimension, k, seed=0):
    points = np.random.default_rng(seed).random((n, dimension))
    return points, cdist(points, points[:k]).argmin(axis=1)


def whole(top):
    random = np.random.default_rng(0)
    return [int(x) * (top // 10**14) for x in random.integers(10**14, size=4000)], random.integers(
        5, size=4000
    )


def command(words, n, dimension, labelled=True):
    points, labels = uniform(n, dimension, 8)
    np.save("points.npy", points)
    np.save("labels.npy", labels)
    given = ["points.npy", *["--labels", "labels.npy"] * labelled, "--time-limit", str(LIMIT)]
    name, *options = words.split()
    line = [sys.executable, "-m", "propfair.cli.main", name, *given, *options]
    return lambda: f"exit {subprocess.run(line, capture_output=True).returncode}"


def call(function, *arguments, **options):
    return lambda: type(function(*arguments, **options, time_limit=LIMIT)).__name__


def limited_cases():
    """Each is made just before its run, so that one case's data slows no other."""
    plane, planar_labels = uniform(50_000, 2, 8)
    yield "`fairest_clustering`, 50,000×2", call(pf.fairest_clustering, plane, 8)
    yield "`audit --with sear`, 50,000×2", command("audit --with sear -k 8", 50_000, 2, False)
    wide = uniform(50_000, 500, 1)[0]
    yield "`audit_prf`, 50,000×500, k = 1,000", call(pf.audit_prf, wide, wide[:1000])
    yield "`audit_pf`, the same", call(pf.audit_pf, wide, wide[:1000])
    del wide
    for loss in ("average", "max"):
        for power in (14, 30):
            name = f"`audit_core`, {loss} loss, 4,000 integers up to 1e{power}"
            yield name, call(pf.audit_core, *whole(10**power), loss=loss)
    yield "`repair`, 6,000×500", call(pf.repair, *uniform(6000, 500, 8))
    yield "the command `repair`, the same", command("repair", 6000, 500)
    yield "`audit --report`, 200,000×2", command("audit --report page.html", 200_000, 2)
    for name in ("kmeans", "kmedoids"):
        words = f"audit --with {name} -k 50"
        yield f"`audit --with {name}`, 200,000×20", command(words, 200_000, 20, False)
    for function in (pf.sear, pf.greedy_capture, pf.greedy_capture_centers, pf.greedy_cohesive):
        yield f"`{function.__name__}`, 50,000×2", call(function, plane, 8)
    for function in (pf.approximate_fjr, pf.core_ceiling):
        yield f"`{function.__name__}`, 50,000×2", call(function, plane, planar_labels)


def limits():
    header(f"with a limit of {LIMIT} s", "ends with", "after")
    slowest = 0
    for name, run in limited_cases():
        start = time.perf_counter()
        try:
            ending = run()
        except pf.Undecided:
            ending = "Undecided"
        slowest = max(slowest, seconds := time.perf_counter() - start)
        row(name, ending, duration(seconds))
    return slowest <= MOST


def interrupted_cases():
    """Each takes seconds at least. The last ones have no partial result to give."""
    hard, labels = uniform(1200, 12, 6)
    many, many_labels = uniform(30_000, 3, 12)
    for function in (pf.audit_core, pf.audit_fjr, pf.repair):
        yield partial(function, hard, labels), "result"
    for solver in ("cpsat", "milp"):
        yield partial(pf.audit_core, hard[:400], labels[:400], solver=solver), "result"
    yield partial(pf.most_cohesive_cluster, hard, 200), "result"
    yield partial(pf.fairest_clustering, uniform(500, 8, 1)[0], 6), "result"
    for name in ("prf", "pf", "mpjr_plus", "dc_mpjr_plus", "transferable_core"):
        yield partial(getattr(pf, f"audit_{name}"), many, center_indices=range(12)), "result"
    yield partial(pf.audit_individual_fairness, many, center_indices=range(12)), "result"
    crowds = np.repeat(many[:1500], 20, axis=0)
    yield partial(pf.audit_up, crowds, many[:1500], cross_check=True), "result"
    yield partial(pf.find_counterexample, loss="average", n=12, k=2, workers=1), "result"
    for function in (pf.sear, pf.greedy_capture, pf.greedy_capture_centers, pf.greedy_cohesive):
        yield partial(function, many, 12), "KeyboardInterrupt"
    for function in (pf.approximate_fjr, pf.core_ceiling):
        yield partial(function, many, many_labels), "KeyboardInterrupt"


def interrupt(run, delay):
    """What a Ctrl-C after `delay` seconds leads to, and how long that takes."""
    timer = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGINT])
    start = time.perf_counter()
    try:
        timer.start()
        result = run()
        timer.cancel()
        ending = "result" if getattr(result, "interrupted", False) else "not stopped"
    except (KeyboardInterrupt, Exception) as error:
        ending = type(error).__name__
    return ending, time.perf_counter() - start - delay


def interrupts():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    header(f"{TRIES} Ctrl-Cs within the first 0.6 s of", "end with", "longest wait")
    random, good = np.random.default_rng(0), True
    for run, expected in interrupted_cases():
        interrupt(run, 1)  # loads the kernels
        delays = random.uniform(0.002, 0.6, TRIES)
        endings, waits = zip(*(interrupt(run, delay) for delay in delays), strict=True)
        counts = ", ".join(f"{ending} ({count})" for ending, count in Counter(endings).items())
        row(f"`{run.func.__name__}` {run.keywords.get('solver', '')}", counts, duration(max(waits)))
        good = good and set(endings) == {expected}
    return good


if __name__ == "__main__":
    for loss in ("average", "max"):  # compiles
        pf.repair(*uniform(60, 5, 4), loss=loss, time_limit=None)
    parts = [globals()[name] for name in sys.argv[1:] or ("limits", "interrupts")]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(Path(folder))
        sys.exit(not all([part() for part in parts]))  # noqa: C419 (run every part)
