"""One search on many lanes, threads and machines gives the values of enumeration."""

import math
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import cache
from types import SimpleNamespace

import numpy as np
import oracle
import pytest
from forcing import forced
from seeds import seeds

import propfair as pf
from propfair.effort import Effort
from propfair.solvers.engines.bnb import cluster, lanes, rounds

ALONE = "no local search"
LOSSES = pytest.mark.parametrize("loss", ["max", "average"])


@cache
def case(seed, loss):
    """An audit whose search branches, and a test of its ratio that uses no package code."""
    quantity = ("core", "fjr")[seed % 2]
    matrix, labels, k = oracle.tangled_case(seed, (30, 45) if loss == "max" else (12, 16))
    instance = pf.Instance.from_distances(matrix)

    def audit(**options):
        options = {"time_limit": None, "workers": 1, "presolve": False} | options
        return getattr(pf, f"audit_{quantity}")(instance, labels, k=k, loss=loss, **options)

    @cache
    def is_ratio(value):
        if loss == "average":
            wanted = oracle.average_optima(matrix, labels, k)[quantity]
            return math.isclose(value, wanted, rel_tol=3e-9)
        now, size = (matrix * np.equal.outer(labels, labels)).max(axis=1), -(-len(labels) // k)
        return not oracle.has_close_group(matrix, now / value * (1 - 1e-8), size, quantity == "fjr")

    return audit, is_ratio


def check(loss, some_seeds, **options):
    for seed in some_seeds:
        audit, is_ratio = case(seed, loss)
        result = audit(**options)
        assert result.optimal and is_ratio(result.upper), seed


@LOSSES
def test_shared_anchors(loss):
    with forced(ALONE, "lanes", "shared anchors"):
        check(loss, seeds(24))


@LOSSES
def test_any_number_of_threads_gives_the_ratio_and_repeats_its_witness(loss):
    with forced(ALONE, "lanes", "shared anchors", least=1):
        for seed in seeds(3):
            audit, is_ratio = case(seed, loss)
            results = [audit(workers=workers) for workers in (1, 2, 16, 16, 64)]
            assert all(x.optimal and is_ratio(x.upper) for x in results), seed
            assert len({x.ratio for x in results}) == 1, seed
            assert results[0].coalition == results[1].coalition, seed
            assert results[2].coalition == results[3].coalition, seed


class Counting(lanes.LaneKernel):
    """Anchor a is a full binary tree of depth a % 7, whose leaves are noted as they are reached."""

    def __init__(self, anchors):
        self.anchors, self.reached = anchors, []

    def lane_arrays(self):
        return [np.full(8, -1)]

    def stacks(self, lane):
        return [lane.arrays[0][: lane.cursor[lanes.DEPTH]]]

    def group(self, lane):
        raise AssertionError

    def advance(self, lane, limits):
        cursor, (stack,) = lane.cursor, lane.arrays
        cursor[lanes.WORK] = 1
        if not cursor[lanes.DEPTH]:
            if cursor[lanes.NEXT_ANCHOR] >= self.anchors:
                return lanes.DONE
            cursor[lanes.ANCHOR], cursor[lanes.DEPTH], stack[0] = cursor[lanes.NEXT_ANCHOR], 1, 1
            cursor[lanes.NEXT_ANCHOR] += cursor[lanes.STRIDE]
        anchor, top = cursor[lanes.ANCHOR], cursor[lanes.DEPTH] - 1
        if stack[top] >> anchor % 7:
            self.reached.append((anchor, stack[top]))
            cursor[lanes.DEPTH] -= 1
        else:
            stack[top : top + 2] = 2 * stack[top], 2 * stack[top] + 1
            cursor[lanes.DEPTH] += 1
        return lanes.PAUSED


@pytest.mark.parametrize("restarts", [False, True])
def test_splitting_loses_no_leaf_and_repeats_none(restarts):
    for seed in seeds(40):
        rng = random.Random(seed)
        kernel = Counting(rng.randint(1, 30))
        left = [lanes.Lane(0, 1, kernel.lane_arrays())]
        while left:
            kernel.spread(left, rng.randint(1, 20))
            turns = [kernel.turn(x, None, rng.randint(1, 5), bool) for x in left]
            left = [x for x, status in zip(left, turns, strict=True) if status != lanes.DONE]
            if restarts and rng.random() < 0.1:  # as the clique search does at new limits
                opened = [x.cursor for x in left if x.cursor[lanes.DEPTH]]
                again = {cursor[lanes.ANCHOR] for cursor in opened}
                kernel.reached = [leaf for leaf in kernel.reached if leaf[0] not in again]
                for cursor in opened:
                    cursor[lanes.DEPTH], cursor[lanes.NEXT_ANCHOR] = 0, cursor[lanes.ANCHOR]
                left = kernel.without_repeats(left)
        every = [(a, x) for a in range(kernel.anchors) for x in range(2 ** (a % 7), 2 << a % 7)]
        assert sorted(kernel.reached) == every, seed


@pytest.mark.parametrize("workers", [1, 2])
def test_a_lane_that_time_leaves_without_a_turn_stays_open(workers):
    kernel, late = Counting(9), Effort.start(time_limit=0, workers=workers)
    some = [lanes.Lane(6, 9, kernel.lane_arrays()) for _ in range(5)]
    with closing(rounds.Rounds(kernel, None, late)) as played:
        assert played.play(some) == [lanes.PAUSED] * 5
    assert 1 <= played.work <= workers


def test_lanes_stay_within_their_memory(monkeypatch):
    counts, play = [], rounds.Rounds.play
    monkeypatch.setattr(rounds, "_MEMORY", 1)
    monkeypatch.setattr(
        rounds.Rounds, "play", lambda self, some: (play(self, some), counts.append(len(some)))[0]
    )
    with forced(ALONE, "lanes", least=1):
        check("max", range(3), workers=4)
    assert max(counts) == 8


class StandIn:
    """A client that runs each task at once, on copies. `fate` may leave a task lost or failed."""

    def __init__(self, fate):
        self.fate, self.plugins, self.threads = fate, {}, {"worker": 3}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def register_plugin(self, plugin, name):
        self.plugins[name] = pickle.loads(pickle.dumps(plugin))
        self.plugins[name].setup(self)

    def unregister_worker_plugin(self, name):
        del self.plugins[name]

    def nthreads(self):
        return self.threads

    def submit(self, function, *arguments, pure):
        task, result = Future(), function(*pickle.loads(pickle.dumps(arguments)))
        self.fate(self, task, result)
        return task

    def gather(self, tasks):
        return {place: task.result() for place, task in tasks.items()}


def arrives(client, task, result):
    task.set_result(result)


@pytest.fixture
def stand_in(monkeypatch):
    @contextmanager
    def using(fate=arrives, least=1):
        client = StandIn(fate)

        def connected(_):
            client.threads = {"worker": 3}
            return client

        monkeypatch.setattr(cluster, "connected", connected)
        monkeypatch.setattr(cluster.distributed, "get_worker", lambda: client)
        monkeypatch.setattr(cluster, "_ROLL_CALL", 0)
        with forced(ALONE, "lanes", "cluster", least=least):
            yield {"scheduler": "inproc://stand-in"}

    return using


@LOSSES
def test_lanes_that_travel(stand_in, loss):
    with stand_in() as options:
        check(loss, seeds(8), **options)


@pytest.mark.parametrize("loss", ["max", "average", "median"])
@pytest.mark.parametrize("directed", [False, True])
def test_weighted_lanes_that_travel(stand_in, loss, directed):
    with stand_in() as options:
        for seed in seeds(2):
            rng = np.random.default_rng(seed)
            matrix = rng.integers(1, 9, (10, 10)) * (1 - np.eye(10, dtype=int))
            instance = pf.Instance.from_distances(
                matrix if directed else matrix + matrix.T, directed=directed
            )
            asked = {"loss": loss, "weights": rng.integers(1, 3, 10), "workers": 1}
            labels = rng.permutation(10) % 3
            result = pf.audit_core(instance, labels, presolve=False, **asked, **options)
            assert result.ratio == pf.audit_core(instance, labels, solver="brute", **asked).ratio


def test_weighted_cliques_that_branch_and_travel(stand_in):
    for seed in seeds(6):
        audit, weights = case(seed, "max")[0], np.random.default_rng(seed).integers(1, 9, 45)
        weights = weights[: audit().n]
        wanted = audit(weights=weights).ratio
        with stand_in(least=0) as options:
            assert audit(weights=weights, **options).ratio == pytest.approx(wanted, rel=3e-9), seed


@LOSSES
def test_failed_tasks_are_run_here(stand_in, loss):
    rng = random.Random(0)

    def fate(client, task, result):
        task.set_exception(MemoryError()) if rng.random() < 0.1 else task.set_result(result)

    with stand_in(fate) as options, pytest.warns(UserWarning, match="cluster failed.*MemoryError"):
        check(loss, seeds(12), **options)


@LOSSES
def test_the_search_goes_on_here_when_the_last_worker_is_lost(stand_in, loss):
    rng = random.Random(0)

    def fate(client, task, result):
        client.threads = {} if rng.random() < 0.1 else client.threads
        if client.threads:
            task.set_result(result)

    with stand_in(fate) as options:
        check(loss, seeds(12), **options)


@pytest.mark.parametrize("ctrl_c", [False, True])
def test_a_cluster_that_never_answers_leaves_an_interval(stand_in, ctrl_c):
    pressed = []

    def fate(*_):
        if ctrl_c and not pressed:
            pressed.append(os.kill(os.getpid(), signal.SIGINT))

    audit = case(0, "max")[0]
    ratio = audit().ratio
    with stand_in(fate, least=0) as options:
        result = audit(time_limit=None if ctrl_c else 0.2, **options)
    assert not result.optimal and result.interrupted == ctrl_c
    assert result.lower <= ratio <= result.upper


def test_workers_with_other_code_are_not_trusted(stand_in, monkeypatch):
    monkeypatch.setattr(cluster, "_code", random.random)
    with stand_in(least=0) as options, pytest.warns(UserWarning, match="another version"):
        check("max", [0], **options)


def test_a_real_cluster_that_loses_a_worker_in_a_turn(monkeypatch):
    distributed, turn, lost = cluster.distributed, lanes.LaneKernel.turn, threading.Event()
    seen = SimpleNamespace(worker=None, later=0)

    def fatal(*arguments):
        if "Dask" in threading.current_thread().name:
            seen.later += lost.is_set()
            if seen.worker is None:
                seen.worker = worker = distributed.get_worker()
                worker.loop.add_callback(worker.close, executor_wait=False)
                lost.set()
                distributed.utils.sync(worker.loop, worker.finished)
        return turn(*arguments)

    monkeypatch.setattr(lanes.LaneKernel, "turn", fatal)
    here = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **here) as local:
        with forced(ALONE, "lanes", "cluster", least=1):
            check("average", [0], scheduler=local.scheduler_address, presolve=True)
        assert seen.later and len(local.scheduler.workers) == 1


def test_a_small_audit_does_not_load_dask():
    code = """if True:
        import sys, numpy as np, propfair as pf
        points, asked = np.random.default_rng(0).random((60, 4)), {"scheduler": "inproc://none"}
        assert pf.audit_core(points, np.arange(60) % 3, loss="max", **asked).optimal
        assert not {"dask", "distributed"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("scheduler", [8786, "", True])
def test_a_scheduler_is_an_address(scheduler):
    with pytest.raises(pf.InputError, match="must be an address"):
        pf.audit_core([0, 1, 2, 3], [0, 0, 1, 1], scheduler=scheduler)


def test_a_cluster_whose_workers_run_nothing_is_given_up(stand_in, monkeypatch):
    monkeypatch.setattr(cluster, "_SILENCE", 0.05)
    with stand_in(lambda *_: None, least=0) as options, pytest.warns(match="run no task"):
        check("max", [0], **options)


def test_a_cluster_that_has_failed_is_not_called_again(stand_in, monkeypatch):
    with stand_in(lambda _, task, __: task.set_exception(OSError()), least=0) as options:
        calls, connect = [], cluster.connected
        monkeypatch.setattr(cluster, "connected", lambda x: calls.append(x) or connect(x))
        with pytest.warns(UserWarning, match="cluster failed"):
            assert case(0, "max")[0](**options).optimal
    assert len(calls) == 1
