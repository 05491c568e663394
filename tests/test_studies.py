"""`bounds`, `compare` and their journal."""

import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import propfair as pf
from propfair.cli.main import main
from propfair.studies.comparison import Comparison, Measurement
from propfair.studies.journal import run_journaled

POINTS = np.random.default_rng(0).normal(size=(40, 2)) * [1, 50]


def in_turn(instance, k):
    return np.arange(instance.n) % k


def test_the_published_bounds_hold_and_are_tight(tmp_path):
    report = pf.check_bounds(trials=4, max_n=14, workers=1)
    assert report.holds
    worst = report.to_frame().worst
    assert (worst[["lemma-1-max", "corollary-1-max", "theorem-3-max"]] == 2).all()
    assert worst[["lemma-1-average", "corollary-1-average"]].between(3.8, 4).all()
    assert worst["theorem-3-average"] == 2 * 20 - 3 and worst["sear-pf"] == 3
    report.save(tmp_path)
    saved = pf.load_dataset(tmp_path / "theorem-3-average.json")
    assert pf.audit_core(saved.instance, saved.labels, k=saved.k).ratio == 37


def test_a_bound_may_be_met_but_not_passed():
    def status(bound):
        return pf.check_bounds("greedy-capture", bound, trials=0, workers=1)["core-average"].status

    assert status(37) == status(lambda n, k: max(1, 2 * math.ceil(n / k) - 3)) == "holds"
    assert status(36.9999999999) == "broken"


def test_an_algorithm_cannot_change_what_it_is_judged_on():
    def wiping(instance, k):
        instance.matrix.setflags(write=True)
        instance.matrix[:] = 0
        return in_turn(instance, k)

    assert pf.check_bounds(wiping, 2, trials=0, workers=1)["core-average"].status == "broken"
    assert pf.compare(POINTS, 4, algorithms=[wiping], workers=1).measurements[0].lower > 2


def test_a_time_out_proves_no_bound():
    report = pf.check_bounds(in_turn, 1000, trials=1, time_limit=0, workers=1)
    assert not report.holds


def test_a_bad_algorithm_is_caught(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "careless.py").write_text(
        "import random\n"
        "def cluster(instance, k):\n    return [random.randrange(k) for _ in instance.points]\n"
    )
    options = ["--bound", "2", "--loss", "max", "--trials", "3", "--workers", "1", "--json"]
    assert main(["bounds", "--with", "careless:cluster", *options]) == 1
    found = json.loads(capsys.readouterr().out)["bounds"][0]
    saved = pf.load_dataset("bounds-results/core-max.json")
    again = pf.audit_core(saved.instance, saved.labels, loss="max", k=saved.k)
    assert found["status"] == "broken" and again.ratio == float(found["worst"]) > 2
    assert main(["bounds", "--with", "careless:cluster"]) == 2
    assert main(["bounds", "--only", "theorem-7"]) == 2


def test_compare_reports_what_the_audits_give():
    frame = pf.compare(POINTS, [3, 5], standardize=True, workers=1).to_frame()
    scaled = (POINTS - POINTS.mean(axis=0)) / POINTS.std(axis=0)
    values = frame.set_index(["algorithm", "k", "measure", "loss"]).value.to_dict()
    labels, centers = pf.greedy_capture(scaled, 5), pf.sear(scaled, 3)
    assert values["greedy-capture", 5, "core", "average"] == pf.audit_core(scaled, labels).ratio
    assert values["sear", 3, "fjr", "max"] == pf.audit_fjr(scaled, centers.labels, loss="max").ratio
    cost = pf.clustering_costs(scaled, labels)["k-medoids"]
    assert values["greedy-capture", 5, "k-medoids", ""] == pytest.approx(cost)
    assert values["greedy-cohesive-max", 5, "fjr", "max"] == values["sear", 5, "prf", ""] == 1
    assert set(frame[frame.measure == "prf"].algorithm) == {"sear", "kmeans", "kmedoids"}


def test_samples_follow_the_weights():
    seen = []

    def spy(instance, k):
        seen.extend(instance.ids)
        return in_turn(instance, k)

    weights = [0] * 10 + [1] * 25 + [10**6] * 5
    pf.compare(POINTS, 2, algorithms=[spy], size=8, samples=6, draw_by=weights, workers=1)
    assert min(seen) >= 10 and all(seen.count(agent) == 6 for agent in range(35, 40))


def test_a_column_of_weights_is_no_feature():
    frame = pd.DataFrame(POINTS, columns=["x", "y"]).assign(w=np.linspace(1, 900, 40))
    options = {"algorithms": ["greedy-capture"], "size": 20, "samples": 2, "workers": 1}
    expected = pf.compare(POINTS, 3, draw_by=frame.w.to_numpy(), **options).measurements
    for weights in ("w", frame.w, frame.w[::-1]):
        assert pf.compare(frame, 3, draw_by=weights, **options).measurements == expected


def test_samples_of_weighted_rows_are_those_of_the_repeated_rows():
    weights = np.arange(40) % 4
    options = {"algorithms": ["greedy-capture", "sear"], "size": 15, "samples": 3, "workers": 1}
    repeated = pf.compare(np.repeat(POINTS, weights, axis=0), 3, **options)
    assert pf.compare(POINTS, 3, weights=weights, **options).measurements == repeated.measurements
    with pytest.raises(pf.InputError, match="either weights or draw_by"):
        pf.compare(POINTS, 3, weights=weights, draw_by=weights)
    with pytest.raises(pf.InputError, match="does not carry over to a sample"):
        pf.compare(POINTS, 3, quota=9, **options)


def test_a_time_out_stays_an_interval(tmp_path):
    names = ["kmeans", "greedy-cohesive-average"]
    result = pf.compare(POINTS, 4, algorithms=names, time_limit=0, workers=1)
    result.save(tmp_path)
    frame = pd.read_csv(tmp_path / "results.csv")
    late = frame[~frame.optimal]
    assert set(late.algorithm) == set(names) and "timed out" in str(result)
    assert late.value.isna().all() and (late.lower < late.upper).all()


def test_the_interval_is_students():
    rows = [Measurement(i, 2, "a", "core", "max", x, x, True) for i, x in enumerate([11, 12, 16])]
    mean = Comparison(rows, 9, 3).means[0]
    margin = 4.302653 * math.sqrt(7 / 3)
    assert (mean.lower, mean.ci_low, mean.ci_high) == pytest.approx((13, 13 - margin, 13 + margin))


def test_results_do_not_depend_on_where_they_run():
    distributed = pytest.importorskip("distributed")

    def run(**where):
        names = ["kmeans", "greedy-capture"]
        return pf.compare(POINTS, 4, algorithms=names, size=20, samples=3, **where).measurements

    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, dashboard_address=None
    )
    with cluster:
        assert run(workers=1) == run(workers=2) == run(scheduler=cluster.scheduler_address)


def test_a_killed_command_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mortal.py").write_text(
        "import os, pathlib\n"
        "def cluster(instance, k):\n"
        "    log = pathlib.Path('calls')\n"
        "    log.write_text(log.read_text() + str(k))\n"
        "    if log.read_text() == '234':\n"
        "        os._exit(9)\n"
        "    return [i % k for i in range(instance.n)]\n"
    )
    (tmp_path / "calls").write_text("")
    pd.DataFrame(POINTS, columns=["x", "y"]).assign(w=0.5).to_csv("data.csv", index=False)
    command = ["compare", "data.csv", "-k", "2..5", "--with", "mortal:cluster", "--workers", "1"]
    command += ["--draw-by", "w", "--size", "12", "--samples", "1"]
    assert subprocess.run([sys.executable, "-m", "propfair.cli.main", *command]).returncode == 9
    assert main(command) == 0
    assert (tmp_path / "calls").read_text() == "23445"
    assert "Columns: x, y\n" in capsys.readouterr().err
    assert set(pd.read_csv("compare-results/results.csv").k) == {2, 3, 4, 5}
    assert main(["compare", "compare-results/results.csv", "-k", "2"]) == 2
    assert main(["compare", "data.csv", "-k", "5..2"]) == 2


def test_a_changed_algorithm_is_run_afresh(tmp_path):
    def holds(algorithm):
        options = {"loss": "max", "trials": 0, "workers": 1, "journal": tmp_path / "journal"}
        return pf.check_bounds(lambda instance, k: algorithm(instance, k), 2, **options).holds

    assert holds(pf.greedy_capture) and not holds(in_turn)


def test_a_half_written_line_is_dropped(tmp_path):
    path = tmp_path / "journal"
    run_journaled({"a": lambda: 1, "b": lambda: 2}, journal=path, workers=1)
    path.write_bytes(path.read_bytes()[:-3])
    for result in (math.inf, "not run again"):
        tasks = dict.fromkeys("ab", lambda result=result: result)
        assert run_journaled(tasks, journal=path, workers=1) == {"a": 1, "b": math.inf}


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (path := tmp_path / "notes").write_text("mine")
    with pytest.raises(pf.InputError, match="not a journal"):
        run_journaled({"a": int}, journal=path)
    assert path.read_text() == "mine"
