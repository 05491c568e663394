"""Faults of OR-Tools, CBC, PuLP and highspy that the engines must keep away from their answers."""

import itertools
import math
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import tomllib
from pathlib import Path

import pulp
import pytest
from packaging.requirements import Requirement

from propfair.cli.main import main
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.engines import cpsat, milp
from propfair.solvers.integer import finished
from propfair.solvers.pulp import processes
from propfair.solvers.pulp.problem import Problem

engines = pytest.mark.parametrize("engine", [cpsat, milp], ids=["cpsat", "milp"])
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")
PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def barely_feasible(seed, bits, n=10):
    """Average-loss rows with limits of about 2**bits, which one group only just meets."""
    rng = random.Random(seed)
    points = [(rng.random(), rng.random()) for _ in range(n)]
    table = [[int(math.dist(p, q) * 2**bits) for q in points] for p in points]
    group = rng.sample(range(n), n // 2)
    model = LinearModel()
    taken = [model.variable(f"x{i}") for i in range(n)]
    model.at_least(taken, len(group))
    for i, row in enumerate(table):
        limit = sum(row[j] for j in group) // len(group) + 1 if i in group else 2**bits // 4
        model.at_most(taken, -1, [distance - limit for distance in row], when=i)
    return model


def endless():
    """A market split: a few equations that take any solver hours."""
    rng, model = random.Random(0), LinearModel()
    variables = [model.variable(f"x{i}") for i in range(70)]
    for _ in range(8):
        weights = [rng.randrange(100) for _ in variables]
        model.at_most(variables, sum(weights) // 2, weights)
        model.at_least(variables, sum(weights) // 2, weights)
    return model


def python(code, **options):
    """Run code in a new interpreter that can import this file."""
    path = os.pathsep.join([*options.pop("path", []), str(Path(__file__).parent), *sys.path])
    environment = os.environ | {"PYTHONPATH": path}
    result = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


@engines
@pytest.mark.parametrize(
    ("bits", "seeds"),
    [
        (40, [68, 162, 237, 310, 326, 539, 622]),  # given whole, CP-SAT 9.15 calls these infeasible
        (27, [8, 42, 50, 68, 132, 157, 193]),  # and CBC 2.10 these
    ],
)
def test_heavy_barely_feasible_rows_are_not_called_infeasible(engine, bits, seeds):
    for seed in seeds:
        assert finished(engine.solve(barely_feasible(seed, bits), Effort())).values, seed


@pytest.mark.parametrize(("engine", "most"), [(cpsat, 2**31), (milp, 2**17)])
def test_solvers_see_only_light_rows(engine, most, monkeypatch):
    totals, solve = [], engine._solve

    def spy(*arguments):
        totals.extend(sum(map(abs, row.coefficients)) for row in arguments[-2].rows)
        return solve(*arguments)

    monkeypatch.setattr(engine, "_solve", spy)
    for seed in range(5):
        finished(engine.solve(barely_feasible(seed, 90), Effort()))
    assert most / 16 < max(totals) < most


def test_cpsat_keeps_its_guards_whatever_the_caller_asks(monkeypatch):
    settings = cpsat.sat.SatParameters()
    monkeypatch.setattr(cpsat.sat, "SatParameters", lambda: settings)
    risky = {"presolve_inclusion_work_limit": 10**8, "catch_sigint_signal": True}
    finished(cpsat.solve(LinearModel(), Effort(), risky))
    assert (settings.presolve_inclusion_work_limit, settings.catch_sigint_signal) == (0, False)


def test_an_invalid_cpsat_run_is_unknown():
    run = cpsat.solve(barely_feasible(0, 5), Effort(), {"num_workers": -1})
    assert finished(run).status is Status.UNKNOWN


def test_cbc_preprocessing_does_not_lose_a_solution():
    model = LinearModel()
    variables = [model.variable("a", 0, 3), model.variable("b")]
    model.at_most(variables, -58832, [-32767, 39469])
    model.at_least(variables, -58832, [-32767, 39469])
    assert finished(milp.solve(model, Effort())).values == [3, 1]


def test_cbc_crashing_on_a_refuted_model_is_still_infeasible():
    model = LinearModel()
    variables = [model.variable("a", 0, 3), model.variable("b", 0, 3)]
    model.at_most(variables[:1], 3, [2])
    model.at_least(variables[:1], 3, [2])
    assert finished(milp.solve(model, Effort())).status is Status.NONE


@posix
@pytest.mark.parametrize(
    ("script", "mode", "cause"),
    [
        (None, 0, "No such file"),
        ("#!/bin/sh\n", 0o644, "Permission denied"),
        ("for another processor", 0o755, "format error"),
        ("#!/bin/sh\necho libgfortran is missing >&2; exit 127", 0o755, "libgfortran is missing"),
        ("#!/bin/sh\nkill -KILL $$", 0o755, "status -9"),
        ("#!/bin/sh\n", 0o755, "without an answer"),
    ],
)
def test_a_cbc_that_cannot_start_is_an_error(script, mode, cause, monkeypatch, tmp_path, capsys):
    cbc = tmp_path / "cbc"
    if script is not None:
        cbc.write_text(script)
        cbc.chmod(mode)
    monkeypatch.setattr(pulp.PULP_CBC_CMD, "pulp_cbc_path", str(cbc))
    assert main(["audit", "iris", "--with", "kmeans", "-k", "5", "--solver", "milp"]) == 2
    line = capsys.readouterr().err.splitlines()[-1]
    assert cause in line
    assert milp.SOLVER_VARIABLE in line


def test_a_cbc_that_cannot_start_behind_a_second_python_is_an_error(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import pulp\npulp.PULP_CBC_CMD.pulp_cbc_path = 'gone'"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(milp, "_QUICK_TERMS", 0)
    with pytest.raises(InputError, match=r"CBC_CMD failed: gone: .*bnb or cpsat"):
        finished(milp.solve(barely_feasible(0, 5), Effort()))


def test_pulp_saying_optimal_without_a_solution_is_unknown():
    problem = Problem(endless())
    problem.lp.assignStatus(pulp.LpStatusOptimal, pulp.LpSolutionNoSolutionFound)
    assert problem.solution().status is Status.UNKNOWN


@engines
@pytest.mark.parametrize("seconds", [0, 0.1])
def test_a_time_limit_is_unknown(engine, seconds):
    effort = Effort.start(time_limit=seconds, workers=1)
    assert finished(engine.solve(endless(), effort)).status is Status.UNKNOWN


def test_cbc_stopping_at_its_own_limit_is_unknown():
    run = milp.solve(endless(), Effort(), ["maxNodes 5"])
    assert finished(run).status is Status.UNKNOWN


@pytest.fixture
def launched(monkeypatch, tmp_path):
    """The processes that the engine starts. Its temporary files go to `tmp_path`."""
    started, start = [], subprocess.Popen
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def spy(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(processes.subprocess, "Popen", spy)
    return started


@engines
@pytest.mark.parametrize("pauses", [1, 3, 4, 5, 8])
def test_closing_two_open_runs_leaves_nothing_behind(engine, pauses, launched, tmp_path):
    threads = threading.active_count()
    runs = [engine.solve(endless(), Effort()) for _ in range(2)]
    for _, run in itertools.product(range(pauses), runs):
        assert next(run) >= 0
    for run in runs:
        run.close()
    assert threading.active_count() == threads
    assert all(process.returncode is not None for process in launched)
    assert not list(tmp_path.iterdir())


@posix
def test_a_solver_behind_a_second_python_answers_and_is_stopped(launched, monkeypatch, tmp_path):
    monkeypatch.setattr(milp, "_QUICK_TERMS", 0)
    assert finished(milp.solve(barely_feasible(0, 5), Effort())).status is Status.FOUND
    run = milp.solve(endless(), Effort())
    while not list(tmp_path.glob("*/cbc/log")):
        next(run)
    run.close()
    assert launched[-1].returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())


def test_another_pulp_solver_is_chosen_by_name(monkeypatch, tmp_path):
    monkeypatch.setenv(milp.SOLVER_VARIABLE, "no such solver")
    with pytest.raises(InputError, match="PuLP finds only"):
        finished(milp.solve(LinearModel(), Effort()))
    if os.name == "posix":  # COIN_CMD is whichever cbc is on the path
        (tmp_path / "cbc").symlink_to(pulp.PULP_CBC_CMD.pulp_cbc_path)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setenv(milp.SOLVER_VARIABLE, "COIN_CMD")
        assert finished(milp.solve(barely_feasible(0, 5), Effort())).status is Status.FOUND
        (tmp_path / "cbc").unlink()
        with pytest.raises(InputError, match=r"COIN_CMD failed: .*cannot execute"):
            finished(milp.solve(barely_feasible(0, 5), Effort()))


@posix
def test_ctrl_c_reaches_python_during_and_after_a_solve():
    code = """
import os, signal, threading, time
from test_solver_traps import Effort, cpsat, endless, finished, milp
signal.signal(signal.SIGINT, signal.default_int_handler)
solves = [lambda e=e: finished(e.solve(endless(), Effort(workers=2))) for e in (cpsat, milp)]
for work in *solves, lambda: time.sleep(100):
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    try:
        timer.start()
        work()
    except KeyboardInterrupt:
        timer.join()
        print(threading.active_count())
forgotten = [engine.solve(endless(), Effort()) for engine in (cpsat, milp)]
for run in forgotten * 6:
    next(run)
"""
    assert python(code) == ["1", "1", "1"]


def test_a_highspy_that_breaks_ortools_is_loaded_after_it(tmp_path):
    """A stand-in for highspy 1.15, whose HiGHS makes a later import of OR-Tools fail."""
    (tmp_path / "highspy.py").write_text(
        "import sys\nprint('ortools.sat.python.cp_model_helper' in sys.modules)\nraise ImportError"
    )
    (tmp_path / "highspy-1.15.1.dist-info").mkdir()
    (tmp_path / "highspy-1.15.1.dist-info/METADATA").write_text("Name: highspy\nVersion: 1.15.1")
    assert python("import propfair.audit.export", path=[str(tmp_path)]) == ["True"]


def test_whatever_needs_cpsat_after_highspy_names_highspy():
    code = """
import sys, types
import propfair as pf
from propfair.errors import InputError
sys.modules["highspy"] = types.ModuleType("highspy")
sys.modules["ortools.sat.python.cp_model_helper"] = None  # its import now fails
points, labels = [0, 1, 2, 10, 11, 12], [0, 0, 1, 1, 0, 1]
for call in (
    lambda: pf.audit_core(points, labels, cross_check=True),
    lambda: pf.audit_core(points, labels, solver="cpsat", presolve=False),
    lambda: __import__("propfair.algorithms.optimise.master"),
):
    try:
        call()
    except InputError as error:
        print("highspy!=1.15" in str(error))
print(pf.audit_core(points, labels).optimal)
"""
    assert python(code) == ["True"] * 4


@pytest.mark.parametrize(("name", "bad"), [("pulp", "4.0.0"), ("highspy", "1.15.1")])
def test_versions_that_do_not_work_are_excluded(name, bad):
    listed = itertools.chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    (requirement,) = [r for r in map(Requirement, listed) if r.name == name]
    assert bad not in requirement.specifier
