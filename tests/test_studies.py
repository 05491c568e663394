"""`bounds`, `compare` and their journal."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from seeds import seeds

import propfair as pf
from propfair.cli.main import main
from propfair.registry import CENTER_AXIOMS
from propfair.studies.comparison import Comparison, Measurement
from propfair.studies.journal import run_journaled
from propfair.studies.prf_outcomes import least_fair_prf_centers
from propfair.studies.trial import Case, Terms, Trial
from propfair.verify import verify

POINTS = np.random.default_rng(0).normal(size=(40, 2)) * [1, 50]


def in_turn(instance, k):
    return np.arange(instance.n) % k


def confirmed(report, folder):
    """The value of each saved case, which the checker must confirm in full."""
    report.save(folder)
    checks = {path.stem: verify(json.loads(path.read_text())) for path in folder.glob("*.json")}
    assert {check.status for check in checks.values()} == {0}
    return {name: _value(check.value) for name, check in checks.items()}


def _value(text):
    return math.inf if text == "inf" else float(Fraction(text))


def test_the_published_bounds_hold_and_are_tight(tmp_path):
    report = pf.check_bounds(trials=4, max_n=14, workers=1)
    assert report.holds
    worst = report.to_frame().worst
    assert (worst[["lemma-1-max", "corollary-1-max", "theorem-3-max"]] == 2).all()
    assert worst[["lemma-1-average", "corollary-1-average"]].between(3.8, 4).all()
    assert worst["theorem-3-average"] == 2 * 20 - 3 and worst["sear-pf"] == 3
    assert (
        worst[["sear-pf-discrete", "capture-pf", "prf-pf-discrete"]].between(2.4142, 2.4143).all()
    )
    assert 3.56155 < worst["prf-pf"] < (3 + math.sqrt(17)) / 2
    assert len(confirmed(report, tmp_path)) == len(report.findings)
    saved = pf.load_dataset(tmp_path / "theorem-3-average.json")
    assert pf.audit_core(saved.instance, saved.labels, k=saved.k).ratio == 37


FEW = {"trials": 2, "max_n": 8, "workers": 1}


def test_a_published_bound_is_tried_only_where_it_is_claimed(tmp_path):
    spaces = {"generators": ["symmetric", "directed"], **FEW}
    report = pf.check_bounds(only=["theorem-3-max", "theorem-4", "sear"], **spaces)
    assert report.holds and confirmed(report, tmp_path)
    skipped = report.to_frame().skipped
    assert set(skipped[skipped > 0].index) == {"theorem-3-max", "sear-pf", "sear-pf-discrete"}
    assert "on 4 instances (claimed only for a metric): theorem-3-max" in str(report)
    own = pf.check_bounds("greedy-capture", 2, loss="max", **spaces | {"trials": 10})
    assert own["core-max"].status == "broken"


def test_a_bound_that_was_never_tried_does_not_hold(tmp_path, capsys):
    options = ["--only", "theorem-3", "--only", "ceiling-holds", "--quota", "1", "--trials", "0"]
    assert main(["bounds", *options, "--workers", "1", "--out", str(tmp_path), "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [x["status"] for x in report["bounds"]] == ["not tried"] * 2 + ["holds"] * 2
    assert report["quota"] == 1 and len([*tmp_path.iterdir()]) == 2
    text = str(pf.check_bounds(only="sear", quota=1000, **FEW))
    assert "no group reaches the quota" in text and "holds" not in text


def test_the_quota_reaches_the_rules_the_audits_and_the_limits():
    larger = pf.check_bounds(only="theorem-3-average", quota=7, trials=0, workers=1).findings[0]
    assert {seen.limit for seen in larger.sightings} == {11} and larger.status == "holds"
    droop = pf.check_bounds(only=["sear", "prf", "capture", "corollary"], quota="droop", **FEW)
    assert droop.holds and not droop["sear-pf"].skipped and droop["corollary-1-max"].skipped
    assert not pf.check_bounds("greedy-capture", 2, loss="max", quota="droop", **FEW).holds


@pytest.mark.parametrize("loss", ["sum", "quantile:2/3", "semi-centroid:0.5"])
def test_greedy_cohesive_is_tried_under_any_loss(loss, tmp_path):
    options = {"generators": ["grid", "directed"], "journal": tmp_path / "journal", **FEW}
    report = pf.check_bounds(loss=loss, **options)
    assert report[f"theorem-4-exact-{loss}"].status == "holds"
    assert [*confirmed(report, tmp_path).values()] == [1]


@pytest.mark.parametrize("axiom", [*CENTER_AXIOMS, "core"])
def test_the_saved_centers_of_an_own_algorithm_are_those_that_were_judged(axiom, tmp_path):
    random, offers = np.random.default_rng(0), []

    def any_centers(instance, k, candidates=None):
        is_table = candidates is not None and instance.points is None
        offers.append(instance.n if candidates is None else candidates.shape[int(is_table)])
        return random.choice(offers[-1], k, replace=False).tolist()

    asked = {"axiom": axiom, "loss": "semi-centroid:0.5" if axiom == "core" else None}
    asked["candidates"] = None if axiom == "individual-fairness" else 3
    spaces = {"generators": ["uniform", "directed"], "quota": "droop", **FEW}
    report = pf.check_bounds(any_centers, lambda n, k: 1 if n < 9 else math.inf, **asked, **spaces)
    (finding,), (value,) = report.findings, confirmed(report, tmp_path).values()
    assert value == pytest.approx(finding.worst.lower)
    assert finding.status == "broken" or axiom == "up"  # which needs agents at one place
    assert offers[-4:] == [3] * 4 or asked["candidates"] is None


@pytest.mark.parametrize("discrete", [False, True])
def test_the_outcomes_that_stress_a_bound_on_prf_satisfy_it(discrete):
    worse = 0
    for seed in seeds(10):
        case = Case(("graph", "grid")[seed % 2], {"n": 9, "k": 1 + seed % 3, "seed": seed})
        trial = Trial(case, Terms(("hare", "droop")[seed % 5 == 0], None, {}))
        X, offered = trial.instance, {"candidates": trial.candidates}
        given = trial.asked | (offered if discrete else {})
        centers, sear = least_fair_prf_centers(trial, discrete), pf.sear(X, **given)
        assert pf.audit_prf(X, centers, solver="brute", **given).ratio == 1
        ratios = [pf.audit_pf(X, x, **trial.asked, **offered).ratio for x in (centers, sear)]
        assert ratios[0] >= ratios[1]
        worse += ratios[0] > ratios[1]
    assert worse


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--with sear --bound 2 --axiom pf --loss max", "takes no loss"),
        ("--with sear --bound 2 --candidates 4", "takes no candidates"),
        ("--with sear --bound 2 --axiom pf --candidates 0", "number of candidates"),
        ("--with greedy-capture --bound 2 --axiom pf", "gives no centers"),
        ("--axiom up", "no published bound"),
        ("--quota half", "--quota takes"),
        ("--generator dual", "unknown generator"),
    ],
)
def test_a_senseless_request_for_bounds_is_refused(options, cause, tmp_path, capsys):
    assert main(["bounds", *options.split(), "--workers", "1", "--out", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err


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
