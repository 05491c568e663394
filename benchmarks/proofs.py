"""Audits beside the making and the checking of their proofs. Name sections to run only those."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import cases
import numpy as np
import prf
import scale
from timing import duration, header, row, timed

import propfair as pf

SEED = 1
AUDITS = {"core": pf.audit_core, "FJR": pf.audit_fjr}
LOSSES = ["max", "average", "quantile:0.25", "median", "quantile:0.9"]
LOSSES += [f"semi-centroid:{lam}" for lam in (0.1, 0.5, 0.9)]


def measured(folder, audit):
    """The seconds to audit, to prove and to check with the copied checker, and the proof's size."""
    audit().certificate()  # compile or load the kernels
    auditing, result = timed(audit, repeat_for=0.1)
    proving, file = timed(partial(result.certificate, None), repeat_for=0.1)
    result.save(path := folder / "audit.json", None)
    command = [sys.executable, "-I", folder / "referee", path]
    checking, done = timed(partial(subprocess.run, command, capture_output=True), repeat_for=1e-9)
    assert result.optimal and done.returncode == 0 and b"lower and upper" in done.stdout, done
    proof = sum(len(step) + 1 for step in file.get("proof", []))
    return auditing, proving, checking, proof, path.stat().st_size


def size(characters):
    return f"{characters / 1e3:.3g} KB" if characters < 999_500 else f"{characters / 1e6:.3g} MB"


def cells(auditing, proving, checking, proof, file):
    return *map(duration, (auditing, proving, checking)), size(proof), size(file)


def summary(runs):
    auditing, proving, checking, _, files = zip(*runs, strict=True)
    auditing, proving = geometric_mean(auditing), geometric_mean(proving)
    means = duration(auditing), duration(proving), f"{proving / auditing:.1f}×"
    return len(runs), *means, duration(max(checking)), size(max(files))


def small_audits():
    for loss in LOSSES:
        for axiom, audit_of in AUDITS.items():
            audits = {}
            for name, n, k in filter(lambda case: cases.available(case[0]), cases.SMALL):
                points = cases.points(name, n, SEED)
                labels = cases.labels("kmeans", points, k, SEED)
                given = {"k": k, "loss": loss}
                if loss.startswith("semi-centroid"):
                    given["centers"] = [points[labels == x].mean(axis=0) for x in np.unique(labels)]
                audits[name, n, k] = partial(audit_of, points, labels, **given)
            yield f"{axiom}, {loss} loss", audits


def small(folder):
    means = "audit", "proof", "proof over audit"
    header("100 to 200 points", "cases", *means, "slowest check", "largest file")
    single = None
    for title, audits in small_audits():
        runs = {case: measured(folder, audit) for case, audit in audits.items()}
        single = single or runs["diabetes", 200, 5]
        row(title, *summary(runs.values()))
    header("case", "audit", "proof", "check", "proof's size", "file")
    row("core, max loss, diabetes, n=200, k=5", *cells(*single))


def larger(folder):
    header("axiom", "loss", "data", "n", "clustering", "audit", "proof", "check", "size", "file")
    for loss, name, n, k, algorithm in scale.EXACT:
        if n <= 2000 and cases.available(name):
            points = cases.points(name, n, SEED)
            labels = cases.labels(algorithm, points, k, SEED)
            for axiom, audit_of in AUDITS.items():
                found = measured(folder, partial(audit_of, points, labels, k=k, loss=loss))
                row(axiom, loss, name, n, algorithm, *cells(*found))


def centers(folder):
    means = "audit", "proof", "proof over audit", "slowest check", "largest file"
    header("PRF", "setting", "cases", *means)
    large = [(name, 1000, 10) for name in prf.LARGE if cases.available(name)]
    sizes = {"100 to 200 points": prf.SMALL, "1,000 points": large}
    for (title, data), (setting, candidates) in product(sizes.items(), prf.SETTINGS.items()):
        runs = []
        for (name, n, k), kind in product(data, prf.OUTCOMES):
            points = cases.points(name, n)
            audit = partial(pf.audit_prf, points, prf.outcome(kind, points, k))
            runs.append(measured(folder, partial(audit, candidates=candidates)))
        row(title, setting, *summary(runs))


SECTIONS = {"small": small, "larger": larger, "prf": centers}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(Path(pf.__file__).with_name("verify"), Path(scratch, "referee"))
        for section in sys.argv[1:] or SECTIONS:
            SECTIONS[section](Path(scratch))
