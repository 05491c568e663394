"""Searches that stop early: at a time limit, at Ctrl-C, at alpha, or for lack of a matrix."""

import itertools
import os
import signal
import sys
import threading
from fractions import Fraction
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import oracle
import pytest
from forcing import forced
from numba.core.event import trigger_event
from scipy.spatial.distance import cdist

import propfair as pf
from propfair import clock
from propfair.effort import Effort, OutOfTime
from propfair.models.question import NONE, UNKNOWN
from propfair.solvers import thresholds as search
from propfair.solvers.engines import bnb

AUDITS = [pf.audit_core, pf.audit_fjr]
LOSSES = ["average", "max"]


def clustered(n, dimension, k, seed=0, levels=None):
    rng = np.random.default_rng(seed)
    points = (
        rng.random((n, dimension)) if levels is None else rng.integers(0, levels, (n, dimension))
    )
    return points, cdist(points, points[:k]).argmin(axis=1)


def always_answer(monkeypatch, answer):
    def engine(question, effort):
        yield 1.0
        return answer

    monkeypatch.setattr(bnb, "answer", engine)


@pytest.mark.parametrize("stop", [OutOfTime, KeyboardInterrupt])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("audit", AUDITS)
def test_a_search_stopped_at_any_step_keeps_the_ratio_inside(monkeypatch, audit, loss, stop):
    points, labels = clustered(90, 5, 5)
    truth = audit(points, labels, loss=loss).ratio
    monkeypatch.setattr(search, "_probe_allowance", lambda work, wide: work)
    for steps in range(0, 60, 3):
        ticks = itertools.count()

        def check(effort, ticks=ticks, steps=steps):
            if next(ticks) >= steps:
                raise stop

        monkeypatch.setattr(Effort, "check", check)
        found = audit(points, labels, loss=loss)
        assert found.lower <= truth * (1 + 2e-9) and truth <= found.upper * (1 + 2e-9)
        assert found.optimal or found.interrupted == (stop is KeyboardInterrupt)
        if found.coalition:
            gain = pf.coalition_gain(points, labels, found.coalition, axiom=found.axiom, loss=loss)
            assert gain == pytest.approx(found.lower)


def test_no_time_decides_nothing():
    points, labels = clustered(90, 5, 5)
    found = pf.audit_core(points, labels, time_limit=0)
    assert (found.optimal, found.verdict, found.fraction) == (False, "undecided", None)
    with pytest.raises(pf.Undecided, match=r"\[1, inf\]"):
        _ = found.ratio
    with pytest.raises(pf.Undecided):
        found.holds(2)
    with pytest.raises(TypeError):
        bool(found)
    with pytest.raises(pf.Undecided):
        pf.greedy_cohesive(points, 5, time_limit=0)
    cohesion = pf.most_cohesive_cluster(points, 18, time_limit=0)
    assert cohesion.lower < pf.most_cohesive_cluster(points, 18).value <= cohesion.upper


def test_an_unknown_answer_is_no_proof(monkeypatch):
    points, _ = clustered(90, 5, 5)
    labels = pf.greedy_capture(points, 5)
    always_answer(monkeypatch, UNKNOWN)
    assert pf.audit_core(points, labels, presolve=False).verdict == "undecided"


def test_the_cross_check_catches_a_lying_engine(monkeypatch):
    points, labels = clustered(20, 2, 3)
    always_answer(monkeypatch, NONE)
    with pytest.raises(pf.ProofError, match="cpsat refutes"):
        pf.audit_core(points, labels, presolve=False, cross_check=True)


@pytest.mark.parametrize("seed", range(120))
def test_alpha_is_decided_rightly_even_at_a_tie(seed):
    matrix, labels, k = oracle.random_case(seed)
    loss, axiom = LOSSES[seed % 2], ["core", "fjr"][seed // 2 % 2]
    truth = oracle.optima(oracle.distance_loss(matrix, loss), labels, k)[axiom]
    for alpha in (1, Fraction(3, 2), 4, truth, max(1, truth * Fraction(999, 1000))):
        audit = getattr(pf, f"audit_{axiom}")
        found = audit(matrix, labels, k=k, loss=loss, alpha=alpha, metric="precomputed")
        slack = 1 if found.instance.exact else 1 + 1e-9
        assert found.holds(alpha) == (truth <= alpha * slack)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("audit", AUDITS)
def test_the_witness_does_not_depend_on_the_workers(audit, loss):
    points, labels = clustered(260, 8, 6, levels=3)
    runs = [audit(points, labels, loss=loss, workers=w, time_limit=None) for w in (1, 2, 5)]
    assert runs[0].coalition == runs[1].coalition == runs[2].coalition


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("audit", AUDITS)
def test_too_many_agents_for_a_matrix(monkeypatch, audit, loss, seed):
    points, labels = clustered(70, 2, 4 + seed, seed, levels=[6, None][seed % 2])
    truth, capture = audit(points, labels, loss=loss).ratio, pf.greedy_capture(points, 4)
    monkeypatch.setattr("propfair.models.loss._ONE_PASS", 10)
    monkeypatch.setattr("propfair.models.below_limits.guesses._SMALL", 10)
    monkeypatch.setattr("propfair.models.below_limits.guesses._SAMPLE", 25)
    with forced("regions", least=0):
        found, captured = (
            audit(points, labels, loss=loss, time_limit=0.3),
            pf.greedy_capture(points, 4),
        )
    assert found.lower <= truth * (1 + 2e-9) and truth <= found.upper * (1 + 2e-9)
    assert found.upper <= pf.core_ceiling(points, labels, loss=loss) * (1 + 1e-9)
    assert "_matrix" not in vars(found.instance)
    assert (captured == capture).all()


def test_compiling_uses_none_of_the_time_limit(monkeypatch):
    wall = [0.0]
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: wall[0]))
    monkeypatch.setattr(clock, "_paused", 0.0)
    effort = Effort.start(time_limit=5)
    with trigger_event("numba:compile", data={"dispatcher": None, "args": ()}):
        wall[0] += 20
    wall[0] += 2
    assert effort.seconds_left == 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize("solver", ["bnb", "cpsat", "milp", "brute"])
def test_ctrl_c_stops_every_engine_and_python_goes_on(monkeypatch, solver):
    points, labels = clustered(23 if solver == "brute" else 400, 30, 3)
    module = import_module(f"propfair.solvers.engines.{solver}")
    answer, timer = module.answer, threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])

    def interrupted_soon(question, effort):
        if timer.ident is None:
            timer.start()
        return answer(question, effort)

    pf.audit_core(*clustered(30, 2, 3), presolve=False)  # compiled by now
    with monkeypatch.context() as patch:
        patch.setattr(module, "answer", interrupted_soon)
        try:
            found = pf.audit_core(points, labels, solver=solver, presolve=False, time_limit=30)
        finally:
            timer.cancel()
    assert found.interrupted and not found.optimal
    assert pf.audit_core([0, 3, 4, 7], [0, 0, 1, 1], solver=solver, presolve=False).ratio == 3
