"""Gives the lanes of a search their turns: in this thread, on a pool of threads, or on a cluster.

Lanes and turns grow with the work counted so far, not with the clock, so on one machine a search
takes the same course in every run. The cores cap the lanes: a better group spoils the work on all
open anchors, so lanes that no core needs only cost time.
"""

import math
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats

from .lanes import FOUND, PAUSED, QUANTUM, TIED, WORK, Lane, LaneKernel

if TYPE_CHECKING:
    from .cluster import Cluster

_FEWEST_LANES, _MOST_LANES = 8, 256
_QUICK_LANES = 64  # up to here, turns stay at one quantum
_MEMORY = 2**28  # bytes, for all the lanes of a search
_PATIENCE = 4  # a round is at most this part of the work before it
_LONGEST_TURN = 32  # quanta
_WORTH_SENDING = 2_000_000_000  # the work before a cluster is called, in rough nanoseconds
_CLUSTER_TURN = 500_000_000
_TASKS = 4  # lanes for each thread, so that those that end early leave none idle
_PAUSE = 0.02  # seconds between two looks at the clock


def _shape(quanta: int) -> tuple[int, int]:
    """The lanes of a round of this length, and the quanta of a turn.

    More lanes feed more cores, and longer turns hide the Python between them.
    """
    lanes = min(quanta, math.isqrt(quanta * _QUICK_LANES), _MOST_LANES)
    lanes = max(lanes, _FEWEST_LANES)
    return lanes, min(max(1, quanta // lanes), _LONGEST_TURN)


class Rounds:
    """The rounds at one set of limits. A better group ends them, so they start short again."""

    def __init__(self, kernel: LaneKernel, limits: Floats, effort: Effort) -> None:
        self.kernel, self.limits, self.effort = kernel, limits, effort
        self.work = 0
        self.is_needed_here = False  # most of the last turns stopped for Python to look at a node
        self.is_late = False
        self.pool: ThreadPoolExecutor | None = None
        self.cluster: Cluster | None = None

    def close(self) -> None:
        self.is_late = True
        if self.pool:
            self.pool.shutdown()
        if self.cluster:
            self.cluster.close()

    def play(self, lanes: list[Lane]) -> list[int]:
        """Add lanes as the work calls for them, and give the status of each after its turn.

        A lane that gets no turn is PAUSED. The order of `lanes` may change.
        """
        wanted, quanta = _shape(self.work // (_PATIENCE * QUANTUM))
        budget, remote = quanta * QUANTUM, self._remote_threads()
        if self.work:  # most questions are over in one round, and never pay for lanes or threads
            most = self._most_lanes(lanes, remote or self.effort.workers)
            self.kernel.spread(lanes, min(_TASKS * remote or wanted, most))
        for lane in lanes:
            lane.cursor[WORK] = 0
        statuses: dict[int, int] = {}
        if remote and self.cluster:
            # A task must be long to pay for its way, so a small cluster takes the lanes in shifts.
            lanes[:] = lanes[_TASKS * remote :] + lanes[: _TASKS * remote]
            playing = lanes[: _TASKS * remote]
            statuses = self.cluster.turns(playing, _CLUSTER_TURN)
        else:
            playing = lanes
        self._here(playing, statuses, budget)
        self.work += sum(int(lane.cursor[WORK]) for lane in lanes)
        outcome = [statuses.get(place, PAUSED) for place in range(len(lanes))]
        self.is_needed_here = 2 * (outcome.count(FOUND) + outcome.count(TIED)) > len(playing)
        return outcome

    def _most_lanes(self, lanes: list[Lane], threads: int) -> int:
        size = max(sum(getattr(x, "nbytes", 0) for x in lane.arrays) for lane in lanes)
        return max(_FEWEST_LANES, min(_TASKS * threads, _MEMORY // size), 2 * threads)

    def _remote_threads(self) -> int:
        """0 for a round that stays here. Short searches and short turns do."""
        if self.effort.scheduler is None or self.work < _WORTH_SENDING or self.is_needed_here:
            return 0
        if "failed" in self.effort.cluster_events:
            return 0
        if self.cluster is None:
            from .cluster import Cluster

            self.cluster = Cluster(self.kernel, self.limits, self.effort)
        return self.cluster.threads()

    def _here(self, lanes: list[Lane], statuses: dict[int, int], budget: int) -> None:
        """Give a turn to each lane that has no status yet."""
        waiting = [place for place in range(len(lanes)) if place not in statuses]
        queue, threads = iter(waiting), min(self.effort.workers, len(waiting))

        def stopped() -> bool:
            # Only the caller's thread sees Ctrl-C, and it tells the others.
            if not self.effort.seconds_left:
                self.is_late = True
            return self.is_late

        def work() -> None:
            for place in queue:
                statuses[place] = self.kernel.turn(lanes[place], self.limits, budget, stopped)
                if stopped():
                    return

        if threads <= 1:
            return work()
        if self.pool is None:
            self.pool = ThreadPoolExecutor(self.effort.workers)
        running = [self.pool.submit(work) for _ in range(threads)]
        while wait(running, _PAUSE).not_done:
            stopped()
        for thread in running:
            thread.result()
