"""Gives lanes their turns on a Dask cluster.

The lanes stay here. A task gets a copy of one, and the lane changes only when the task's result
has come back. So a task that is lost, fails or runs twice can cost time, but no part of the search.
"""

import hashlib
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import distributed
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Floats
from propfair.workers import connected

from .lanes import FOUND, Lane, LaneKernel, Saved

Result = TypeVar("Result")

_PAUSE = 0.02  # seconds between two looks at the clock
_ROLL_CALL = 1.0  # seconds between two checks that the cluster still has workers
_SILENCE = 120.0  # seconds with no task done, which allows for compiling, before it has failed
_FAREWELL = 0.5  # seconds to wait for it to drop the tables


class _Turn(NamedTuple):
    status: int
    saved: Saved
    is_stuck: bool
    group: NDArray[Any] | None


class _Tables(distributed.WorkerPlugin):
    """Dask sends a plugin once to each worker, and also to those that join later."""

    def __init__(self, kernel: LaneKernel, limits: Floats) -> None:
        self.code, self.pickled = _code(), pickle.dumps((kernel, limits), protocol=5)

    def setup(self, worker: Any) -> None:
        if self.code != _code():
            raise RuntimeError("a worker has another version of propfair")
        self.kernel, self.limits = pickle.loads(self.pickled)
        del self.pickled


@cache
def _code() -> str:
    """Another version of the package might read a saved lane in another way."""
    sources = (x.read_text("utf-8") for x in sorted(Path(__file__).parents[3].rglob("*.py")))
    return hashlib.sha256("".join(sources).encode()).hexdigest()


def _turn(saved: Saved, tables: str, budget: int) -> _Turn:
    """The task that a worker runs."""
    held: Any = distributed.get_worker().plugins[tables]
    kernel = held.kernel
    lane = kernel.restore(kernel.new_lane(), saved)
    status = kernel.turn(lane, held.limits, budget, lambda: False)
    group = kernel.group(lane) if status == FOUND else None
    return _Turn(status, kernel.saved(lane), lane.is_stuck, group)


class Cluster:
    def __init__(self, kernel: LaneKernel, limits: Floats, effort: Effort) -> None:
        self.kernel, self.effort, self.name = kernel, effort, f"propfair-{uuid.uuid4().hex}"
        self.client: Any = None
        self.opening = _started(lambda: self._open(limits))

    def _open(self, limits: Floats) -> None:
        self.client = connected(str(self.effort.scheduler))
        self.effort.cluster_events.add("reached")
        self.client.register_plugin(_Tables(self.kernel, limits), name=self.name)

    def close(self) -> None:
        def leave() -> None:
            wait([self.opening])
            if self.client is not None:
                with self.client, suppress(ValueError):  # if the tables never arrived
                    self.client.unregister_worker_plugin(self.name)

        wait([_started(leave)], _FAREWELL)

    def threads(self) -> int:
        """How many turns the cluster can run at once."""

        def count() -> int:
            self.opening.result()
            return sum(self.client.nthreads().values())

        return self._awaited(count) or 0

    def turns(self, lanes: list[Lane], budget: int) -> dict[int, int]:
        """The status of each lane that has had its turn, by its place. The others are unchanged."""
        sent, back = [self.kernel.saved(lane) for lane in lanes], dict[int, _Turn]()
        given_up = threading.Event()
        self._awaited(lambda: self._collect(sent, budget, back, given_up))
        given_up.set()
        statuses = {}
        for place, turn in back.copy().items():
            lane, statuses[place] = self.kernel.restore(lanes[place], turn.saved), turn.status
            lane.is_stuck = turn.is_stuck
            if turn.group is not None:
                self.kernel.group(lane)[:] = turn.group
        return statuses

    def _collect(
        self, sent: list[Saved], budget: int, back: dict[int, _Turn], given_up: threading.Event
    ) -> None:
        """Dask runs the tasks of a lost worker again, but would wait for ever if none were left."""
        tasks = (self.client.submit(_turn, x, self.name, budget, pure=False) for x in sent)
        waiting, heard = dict(enumerate(tasks)), time.monotonic()
        while waiting and not given_up.is_set():
            called = time.monotonic() + _ROLL_CALL
            while time.monotonic() < called and not all(x.done() for x in waiting.values()):
                if given_up.wait(_PAUSE / 4):
                    return
            done = {place: task for place, task in waiting.items() if task.done()}
            back.update(self.client.gather(done))
            waiting = {place: task for place, task in waiting.items() if place not in done}
            if waiting and not self.client.nthreads():
                return
            heard = time.monotonic() if done else heard
            if time.monotonic() - heard > _SILENCE:
                raise TimeoutError("its workers run no task: they may be busy, or short of memory")

    def _awaited(self, call: Callable[[], Result]) -> Result | None:
        """The result of a call to Dask, or None if time runs out or the cluster fails."""
        events = self.effort.cluster_events
        if "failed" in events:
            return None
        running = _started(call)
        while wait([running], _PAUSE).not_done:
            if not self.effort.seconds_left:
                return None
        if (error := running.exception()) is None:
            return running.result()
        if isinstance(error, InputError) and "reached" not in events:
            raise error
        events.add("failed")
        warnings.warn(
            f"the cluster failed, so this search goes on without it: {error!r}", stacklevel=1
        )
        return None


def _started(call: Callable[[], Result]) -> Future[Result]:
    """Dask's calls block, and know neither our time limit nor our Ctrl-C."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="propfair cluster", daemon=True).start()
    return outcome
