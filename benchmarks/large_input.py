"""Reading and reporting, from 10,000 to 5 million rows: `python benchmarks/large_input.py [n ...]`.

No search is timed. The reports are of an audit whose coalition is put in: a fifth of the rows.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from timing import duration, header, row, timed

import propfair as pf
from propfair.instances.group import Group
from propfair.reading.inputs import as_clustering

SIZES = [10_000, 100_000, 1_000_000, 5_000_000]
COMMAND = [sys.executable, "-c", "from propfair.cli.main import main; raise SystemExit(main())"]


def blobs(n):
    random = np.random.default_rng(0)
    labels = random.integers(0, 5, n)
    return random.normal(size=(n, 2)) + 9 * random.normal(size=(5, 2))[labels], labels


def table(n):
    X, labels = blobs(n)
    return pd.DataFrame({"id": np.arange(n) + 1000, "x": X[:, 0], "y": X[:, 1], "cluster": labels})


def seconds(call):
    return duration(timed(call)[0])


def reading(n):
    """From what a user has to the merged rows that a solver gets."""
    (X, labels), frame = blobs(n), table(n)
    texts = frame.assign(id="u" + frame.id.astype(str), cluster="c" + frame.cluster.astype(str))
    weights, rounded = np.random.default_rng(1).random(n) + 0.5, X.round(1)
    return [
        seconds(lambda: as_clustering(X, labels).merged()),
        seconds(lambda: as_clustering(rounded, labels, weights=weights).merged()),
        seconds(lambda: as_clustering(frame, "cluster").merged()),
        seconds(lambda: as_clustering(texts, "cluster").merged()),
    ]


def with_coalition(n):
    audit = pf.audit_core(*blobs(n), time_limit=0)
    before, after = (np.random.default_rng(1).random((2, n // 5)) + np.array([[2], [1]])).tolist()
    found = replace(audit.found, group=Group(np.arange(0, n, 5)))
    return replace(audit, found=found, loss_before=before, loss_after=after)


def reporting(n):
    """Each report is of a fresh copy of the audit, which has nothing cached."""
    audit = with_coalition(n)

    def written(method, path):
        taken = seconds(lambda: method(replace(audit), path))
        return f"{taken}, {Path(path).stat().st_size / 1e6:,.1f} MB"

    shown = str, pf.Audit._repr_html_, pf.Audit.to_dict, pf.Audit.to_frame
    return [
        *(seconds(lambda show=show: show(replace(audit))) for show in shown),
        written(pf.Audit.plot, "plot.png"),
        written(pf.Audit.report, "page.html"),
        written(pf.Audit.save, "audit.json"),
    ]


def command(*words):
    """The wall time and the peak memory of an audit that has no time to search."""
    start = time.perf_counter()
    asked = [*COMMAND, "audit", *words, "--time-limit", "0"]
    with subprocess.Popen(asked, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return f"{duration(time.perf_counter() - start)}, {usage.ru_maxrss / 1e6:.2f} GB"


def files(n):
    for name, array in zip(("points.npy", "labels.npy"), blobs(n), strict=True):
        np.save(name, array)
    table(n).to_csv("table.csv", index=False)
    table(n).to_parquet("table.parquet")
    return [
        command("points.npy", "--labels", "labels.npy"),
        command("table.csv", "--labels", "cluster"),
        command("table.parquet", "--labels", "cluster"),
    ]


# The command comes first, since a child's peak memory starts at that of its parent.
SECTIONS = {
    files: ("`propfair audit` on .npy", "CSV with ids", "Parquet with ids"),
    reading: ("an array", "with weights and copies", "a frame", "with text ids and labels"),
    reporting: ("`str`", "notebook", "`to_dict`", "`to_frame`", "`plot`", "`report`", "`save`"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", pf.ProofWarning)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for section, titles in SECTIONS.items():
            header("rows", *titles)
            for n in [*map(int, sys.argv[1:])] or SIZES:
                row(f"{n:,}", *section(n))
