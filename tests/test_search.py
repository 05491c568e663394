"""The search through the library and the command."""

import json
import os
import signal
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import propfair as pf
from propfair.cli.main import main
from propfair.effort import UNLIMITED
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.polish import polish
from propfair.search.scorer import Scorer
from propfair.search.shrink import shrink
from propfair.verify import verify


def search(*algorithm, **options):
    """Each search here ends by reaching its target, so none depends on the machine's speed."""
    result = pf.find_counterexample(*algorithm, **{"workers": 1, "time_limit": 300, **options})
    assert result.found
    assert verify(result.certificate).value is not None
    assert result.instance.n <= options["n"]
    return result


@pytest.mark.parametrize(
    "axiom, loss, n, k, space, target",
    [
        ("core", "average", 10, 2, "metric", 1.49),
        ("core", "average", 10, 2, "line", 1.45),
        ("core", "both", 8, 2, "plane", 1.3),
        ("core", "max", 9, 3, "metric", 1.148),
        ("core", "max", 9, 3, "plane", 1.1),
        ("fjr", "both", 8, 2, "metric", 1.2),
    ],
)
def test_finds_instances_of_high_value(axiom, loss, n, k, space, target):
    result = search(axiom=axiom, loss=loss, n=n, k=k, space=space, exceeds=target)
    assert result.value > target
    points = result.instance.points
    assert space == ("metric" if points is None else ["line", "plane"][points.shape[1] - 1])


@pytest.mark.parametrize("loss, factor", [("max", 2), ("average", 5)])
def test_finds_the_worst_case_of_greedy_capture(loss, factor):
    result = search("greedy-capture", loss=loss, n=8, k=2, exceeds=0.95 * factor)
    assert result.labels == pf.greedy_capture(result.instance, 2).tolist()
    audit = pf.audit_core(result.instance, result.labels, loss=loss, k=2, solver="brute")
    assert audit.fraction == result.fraction <= factor


def test_stops_at_an_infinite_ratio_of_the_users_algorithm():
    result = search(lambda instance, k: np.arange(instance.n) % k, n=4, k=2, space="line")
    assert (result.value, result.fraction) == (np.inf, None)


@pytest.mark.parametrize("space", ["line", "metric"])
def test_finds_a_profitable_misreport(space):
    result = search(axiom="misreport", n=5, k=2, space=space, exceeds=1.5)
    file = result.certificate
    homes = np.repeat(np.arange(len(file["counts"])), file["counts"])
    rows = np.array(file.get("points", file.get("distances")))
    d = abs(rows - rows.T) if space == "line" else rows
    lied = np.where(np.arange(len(homes)) == file["agent"], file["report"], homes)
    honest, lying = (
        d[
            homes[file["agent"]], at[pf.sear(d[np.ix_(at, at)], 2, metric="precomputed").indices]
        ].min()
        for at in (homes, lied)
    )
    assert honest > 1.5 * lying


def test_a_seed_gives_the_same_find_on_any_number_of_workers():
    options = {"loss": "average", "n": 6, "k": 2, "exceeds": 1.25, "seed": 3}
    assert search(**options).certificate == search(**options, workers=2).certificate


def test_polishing_raises_the_value_and_shrinking_keeps_it():
    goal = Goal("core", ("average",), 10, 2, "line")
    rough = Draft((1, 4, 4), np.array([[0], [3.3], [5.0]]), True, far=True)
    scorer = Scorer(goal, rough)
    assert scorer(rough) < 1.4 < 40 / 27 < polish(scorer, rough, UNLIMITED)[0]

    untidy = Draft((1, 4, 2, 2), np.array([[0], [0.3], [0.5], [0.500001]]), True, far=True)
    kept, small = shrink(goal, 40 / 27, untidy, UNLIMITED)
    assert (small.counts, small.geometry.ravel().tolist()) == ((1, 4, 4), [0, 3, 5])
    assert kept == pytest.approx(40 / 27)


def test_the_command_saves_starts_from_and_never_lowers_a_find(tmp_path, capsys):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    command = ["search", "--loss", "average", "-k", "2", "--workers", "1", "--json"]
    assert main([*command, "-n", "8", "--exceeds", "1.4", "--out", str(first)]) == 0
    saved = json.loads(first.read_text())
    assert json.loads(capsys.readouterr().out)["certificate"] == saved

    onward = ["-n", "10", "--exceeds", "1.45", "--start", str(first), "--out", str(second)]
    assert main(["search", "--workers", "1", *onward]) == main(["verify", str(second)]) == 0
    assert Fraction(json.loads(second.read_text())["value"]) > 1.45

    first.write_text(json.dumps(saved | {"value": "100"}))
    assert main([*command, "-n", "8", "--exceeds", "1.1", "--out", str(first)]) == 0
    assert json.loads(first.read_text())["value"] == "100"
    assert "unchanged" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
def test_ctrl_c_keeps_the_best_find(tmp_path):
    out = tmp_path / "best.json"
    command = [sys.executable, "-m", "propfair.cli.main", "search", "--time-limit", "inf"]
    with subprocess.Popen(
        [*command, "--workers", "1", "--out", str(out)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "best" in line and "1.000000" not in line)
        os.killpg(process.pid, signal.SIGINT)
        text, errors = process.communicate()
    assert process.returncode == 130 and "Traceback" not in errors
    assert verify(json.loads(out.read_text())).value in text


@pytest.mark.parametrize(
    "options",
    [{"k": 2}, {"space": "line"}, {"axiom": "fjr"}, {"n": 6}, {"loss": "average", "k": 1}],
)
def test_answers_at_once_where_a_theorem_does(options):
    result = pf.find_counterexample(**options, time_limit=None)
    assert (result.found, result.value, result.tasks, len(result.ruled_out)) == (False, 1, 0, 1)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"loss": "mean"}, "unknown loss"),
        ({"k": 10}, "k must be"),
        ({"n": 10**6}, "n must be"),
        ({"n": 120, "k": 12}, "too many clusterings"),
        ({"exceeds": float("nan")}, "exceeds"),
        ({"levels": 1}, "levels"),
        ({"levels": 4, "loss": "average"}, "only for the max-loss core"),
        ({"cycles": [5, 5]}, "more agents"),
        ({"algorithm": "kmeans", "axiom": "misreport"}, "only under sear"),
        ({"algorithm": lambda instance, k: [0], "workers": 1}, "did not return a clustering"),
        ({"out": "no/such/folder/find.json"}, "folder"),
    ],
)
def test_bad_requests_name_the_cause(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.find_counterexample(**options)
