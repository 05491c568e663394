"""No worker or solver outlives a parent that is killed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals")

WORKERS = """
import pathlib, time
from propfair.workers import run_tasks
def task(number):
    pathlib.Path(f"busy{{number}}").touch()
    time.sleep(600)
list(run_tasks([lambda i=i: task(i) for i in range(4)], workers={0}, apart=True))
"""
SOLVER = """
from test_solver_traps import Effort, endless, finished, milp
milp._QUICK_TERMS = {0}
finished(milp.solve(endless(), Effort()))
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("code", "busy", "ending"),
    [
        (WORKERS.format(2), 2, "SIGTERM"),
        (WORKERS.format(2), 2, "SIGKILL"),
        (WORKERS.format(1), 1, "SIGKILL"),
        (SOLVER.format(10**6), 0, "SIGKILL"),
        (SOLVER.format(0), 0, "SIGKILL"),
    ],
    ids=["workers terminated", "workers", "one worker apart", "cbc", "cbc behind python"],
)
def test_children_end_with_their_parent(code, busy, ending, tmp_path):
    imports = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
    environment = os.environ | {"PYTHONPATH": imports, "TMPDIR": str(tmp_path)}
    parent = psutil.Popen(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL
    )
    children = []

    def is_at_work():
        assert parent.poll() is None
        children[:] = parent.children(recursive=True)
        if busy:
            return len(list(tmp_path.glob("busy*"))) == busy
        with suppress(psutil.NoSuchProcess):
            return any(c.name() == "cbc" and c.cpu_times().user > 0.1 for c in children)

    try:
        wait_until(is_at_work)
        assert children
        parent.send_signal(getattr(signal, ending))
        wait_until(lambda: not any(map(is_alive, children)))
    finally:
        for process in filter(is_alive, [parent, *children]):
            process.kill()
        parent.wait()
