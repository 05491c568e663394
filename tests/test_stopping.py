"""Time limits and Ctrl-C, in every solving function."""

import importlib
import itertools
import pkgutil
import signal
import typing
from functools import partial

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import propfair as pf
from propfair.cli.main import main
from propfair.effort import Effort

POINTS = np.random.default_rng(0).random((40, 2))
CORNER = POINTS.sum(axis=1).argsort()[:3]
LABELS = np.arange(40) % 3
CENTER_AUDITS = (
    "prf",
    "pf",
    "mpjr_plus",
    "dc_mpjr_plus",
    "transferable_core",
    "individual_fairness",
)
WITH_A_PARTIAL_RESULT = [
    partial(pf.audit_core, POINTS, LABELS),
    partial(pf.audit_fjr, POINTS, LABELS, loss="max"),
    partial(pf.most_cohesive_cluster, POINTS, 10),
    partial(pf.fairest_clustering, POINTS, 3),
    partial(pf.repair, POINTS, LABELS, target=2),
    *(partial(getattr(pf, f"audit_{x}"), POINTS, center_indices=CORNER) for x in CENTER_AUDITS),
    partial(pf.audit_up, POINTS[LABELS], POINTS[3:6]),
]
WITHOUT_ONE = [
    *(partial(rule, POINTS, 3) for rule in (pf.sear, pf.greedy_capture, pf.greedy_cohesive)),
    *(partial(rule, POINTS, 3) for rule in (pf.greedy_capture_centers, pf.smallest_agent_ball)),
    *(partial(bound, POINTS, LABELS) for bound in (pf.approximate_fjr, pf.core_ceiling)),
]


def name(call):
    return call.func.__name__


@pytest.fixture
def ctrl_c_at(monkeypatch):
    """Sends a real SIGINT at the given look at the clock."""
    earlier, check = signal.signal(signal.SIGINT, signal.default_int_handler), Effort.check

    def arm(moment, presses=1):
        looks = itertools.count()

        def interrupting(effort):
            for _ in range(presses * (next(looks) == moment)):
                signal.raise_signal(signal.SIGINT)
            check(effort)

        monkeypatch.setattr(Effort, "check", interrupting)
        return looks

    yield arm
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler


@pytest.mark.parametrize("presses", [1, 2])
@pytest.mark.parametrize("call", WITH_A_PARTIAL_RESULT, ids=name)
def test_ctrl_c_gives_a_marked_result_and_leaves_the_next_call_alone(call, presses, ctrl_c_at):
    looks, whole = ctrl_c_at(-1), call()
    for moment in {0, (total := next(looks)) // 2, total - 1}:
        ctrl_c_at(moment, presses)
        found = call()
        assert found.interrupted
        if call.func is not pf.repair:  # whose ratio is that of the labels it has reached
            assert found.lower <= whole.upper * (1 + 1e-8) <= found.upper * (1 + 2e-8)
    ctrl_c_at(-1)
    assert not whole.interrupted and call().lower == whole.lower


@pytest.mark.parametrize("call", WITHOUT_ONE, ids=name)
def test_without_a_partial_result_stopping_raises(call, ctrl_c_at):
    with pytest.raises(pf.Undecided, match="time"):
        call(time_limit=0)
    ctrl_c_at(0)
    with pytest.raises(KeyboardInterrupt):
        call()


@pytest.mark.parametrize(
    "study",
    [
        partial(pf.compare, POINTS, 3, workers=1),
        partial(pf.check_bounds, trials=1, workers=1),
        partial(pf.check_gallery, "max-9"),
        partial(pf.fairness_scorer(3), pf.SEAR(3).fit(POINTS), POINTS),
    ],
)
def test_a_study_never_takes_an_interrupted_audit_for_a_measurement(study, ctrl_c_at):
    ctrl_c_at(1)
    with pytest.raises(KeyboardInterrupt):
        study()


def test_ctrl_c_breaks_off_a_users_algorithm(ctrl_c_at):
    def algorithm(instance, k):
        signal.raise_signal(signal.SIGINT)
        pytest.fail("the algorithm went on")

    with pytest.raises(KeyboardInterrupt):
        pf.compare(POINTS, 3, algorithms=[algorithm], workers=1)


def test_no_kernel_returns_an_array():
    """Numba runs Python to wrap one, and a Ctrl-C that is pending then becomes a SystemError."""
    names = [found.name for found in pkgutil.walk_packages(pf.__path__, "propfair.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    compiled = {x for m in modules for x in vars(m).values() if isinstance(x, Dispatcher)}
    kernels = [x.py_func for x in compiled if not x.targetoptions.get("no_cpython_wrapper")]
    assert len(kernels) > 10
    for function in kernels:
        result = function.__annotations__["return"]
        assert set(typing.get_args(result) or [result]) <= {int, float, bool, None}, function


def test_no_time_computes_no_large_table():
    points = np.random.default_rng(0).random((3000, 60))
    centers = pf.audit_prf(points, points[:100], time_limit=0)
    assert "undecided" in str(centers) and "_distances" not in vars(centers.subject)
    fairest = pf.fairest_clustering(points, 5, time_limit=0)
    assert fairest.verdict == "undecided" and not fairest.instance.is_measured
    repair = pf.repair(points, np.arange(3000) % 5, time_limit=0)
    assert [*repair.to_dict()["cost_after"]] == ["k-means"] and "Did not reach" in str(repair)
    assert not repair.instance.is_measured


@pytest.mark.parametrize("algorithm", ["sear", "greedy-capture", "kmeans", "kmedoids"])
def test_the_limit_of_a_command_covers_its_algorithm(algorithm, capsys, monkeypatch):
    monkeypatch.setattr("propfair.algorithms.registry._LEAST_SECONDS", 0)
    assert main(["audit", "iris", "--with", algorithm, "-k", "3", "--time-limit", "0"]) == 1
    assert "time ran out" in capsys.readouterr().err


def test_a_picture_of_many_agents_draws_a_sample():
    points = np.random.default_rng(0).random((20_000, 2))
    figure = pf.audit_core(points, np.arange(20_000) % 3, time_limit=0).plot()
    assert len(figure.axes[0].collections[0].get_offsets()) == 5000
    assert "sample" in figure.axes[0].get_title()
