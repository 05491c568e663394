"""How one hard audit spreads over cores (`rounds`, `threads`) and a Dask cluster (`cluster`).

`rounds` runs on one thread. It times each turn and all that lies between the turns, and computes
from these the speed-up that more cores would allow, if they shared no memory bandwidth.
"""

import heapq
import os
import signal
import sys
import threading
import time
from unittest.mock import patch

import cases
from timing import duration, header, row

import propfair as pf

CASES = [("max", "uniform-8", 740, 6), ("average", "uniform-8", 360, 6)]
CORES = 2, 16, 64


def audits():
    for loss, name, n, k in CASES:
        points = cases.points(name, n)
        labels = cases.labels("kmeans", points, k)
        pf.audit_core(points[:120], labels[:120], loss=loss, k=k)  # loads the kernels

        def audit(points=points, labels=labels, loss=loss, **options):
            return pf.audit_core(points, labels, loss=loss, time_limit=None, **options)

        yield f"{loss}, {name}, n={n}, k={k}", audit


def finish(turns, cores):
    """When a round ends, if each core takes the next turn as it falls free."""
    free = [0.0] * cores
    for seconds in turns:
        heapq.heapreplace(free, free[0] + seconds)
    return max(free)


def timed_rounds(audit, cores):
    """The processor time of an audit, and of each kernel call by round and by lane."""
    from propfair.solvers.engines.bnb import clique, rounds, self_supporting

    played, play = [], rounds.Rounds.play

    def noted(self, lanes):
        played.append({})
        return play(self, lanes)

    def timed(module):
        def search(*arguments, kernel=module.search):
            start, status = time.thread_time(), kernel(*arguments)
            lane = id(next(x for x in arguments if getattr(x, "shape", None) == (7,)))  # its cursor
            played[-1][lane] = played[-1].get(lane, 0) + time.thread_time() - start
            return status

        return patch.object(module, "search", search)

    lanes = patch.object(rounds, "_TASKS", rounds._TASKS * cores)  # as many as those cores get
    with lanes, patch.object(rounds.Rounds, "play", noted), timed(clique), timed(self_supporting):
        start = time.thread_time()
        audit(workers=1)
        return time.thread_time() - start, [list(turns.values()) for turns in played]


def rounds():
    header("case", "cores", "work", "most lanes", "serial", "computed speed-up")
    for name, audit in audits():
        alone = None
        for cores in CORES:  # two cores have the lanes of one
            whole, played = timed_rounds(audit, cores)
            serial, alone = whole - sum(map(sum, played)), alone or whole
            gain = alone / (serial + sum(finish(x, cores) for x in played))
            lanes = max(map(len, played))
            row(name, cores, duration(whole), lanes, f"{serial / whole:.1%}", f"{gain:.1f}")


def measured(name, audit, **options):
    start, used, result = time.perf_counter(), time.process_time(), audit(**options)
    times = time.perf_counter() - start, time.process_time() - used
    row(name, *map(duration, times), repr(result.ratio))


def threads():
    header("case", "time", "processor time", "ratio")
    for name, audit in audits():
        for workers in (1, *CORES):
            measured(f"{name}, workers={workers}", audit, workers=workers)


def kill_a_busy_worker(local):
    """Its nanny starts another, which has to be sent the tables."""
    nanny, workers = local.workers[0], local.scheduler.workers
    while not (nanny.worker_address in workers and workers[nanny.worker_address].processing):
        time.sleep(0.01)
    os.kill(nanny.pid, signal.SIGKILL)


def cluster():
    from distributed import LocalCluster

    header("case", "time", "processor time of the client", "ratio")
    here = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **here) as local:
        for name, audit in audits():
            there = {"workers": 1, "scheduler": local.scheduler_address}
            measured(name, audit, **there)
            killer = threading.Thread(target=kill_a_busy_worker, args=[local], daemon=True)
            killer.start()
            measured(f"{name}, a worker killed", audit, **there)
            assert not killer.is_alive(), "the audit never reached the cluster"


if __name__ == "__main__":
    for part in sys.argv[1:] or ["rounds", "threads", "cluster"]:
        {"rounds": rounds, "threads": threads, "cluster": cluster}[part]()
