"""How hard a solving function may work, and with what."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any

from propfair import clock, interrupts
from propfair.errors import InputError, Undecided, checked_choice
from propfair.registry import ENGINES

_SOLVERS = ("auto", *ENGINES)


class OutOfTime(Undecided):
    """The deadline has passed. A search catches this and reports the interval reached."""

    def __init__(self, message: str = "time ran out before there was a result: allow more") -> None:
        super().__init__(message)


@contextmanager
def until_stopped() -> Iterator[None]:
    """End a block quietly at the deadline or at Ctrl-C, keeping what it has done so far."""
    try:
        yield
    except Undecided as error:
        if not (isinstance(error, OutOfTime) or interrupts.state.pressed):
            raise
    except KeyboardInterrupt:
        if not interrupts.state.inside:
            raise
        interrupts.state.pressed = True


@dataclass(frozen=True)
class Effort:
    solver: str = "auto"
    deadline: float = math.inf  # on `clock.now`
    workers: int = 1
    presolve: bool = True  # polynomial bounds, local search and peeling
    second_engine: str | None = None  # confirms the final proof, without the presolve
    scheduler: str | None = None  # of the Dask cluster that takes over a long search
    # Whether that cluster was "reached", and whether it has "failed". Copies of an effort share it.
    cluster_events: set[str] = field(default_factory=set, compare=False)

    @classmethod
    def start(
        cls,
        solver: str = "auto",
        time_limit: float | None = 60,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> "Effort":
        """Check the options that every solving function takes, and start the clock."""
        if time_limit is not None and not (isinstance(time_limit, Real) and time_limit >= 0):
            raise InputError(f"the time limit must be 0 or more seconds, not {time_limit!r}")
        if workers is None or workers == -1:
            workers = _cores()
        if not isinstance(workers, Integral) or workers < 1:
            raise InputError(f"workers must be a whole number from 1 up, not {workers!r}")
        checked_choice("solver", solver, _SOLVERS)
        if scheduler is not None:
            check_scheduler(scheduler)
        deadline = math.inf if time_limit is None else clock.now() + time_limit
        return cls(solver, deadline, int(workers), solver != "brute", None, scheduler)

    @classmethod
    def for_proof(
        cls, presolve: bool = True, cross_check: bool | str = False, **solving: Any
    ) -> "Effort":
        """The same, with the further options of a single exact audit."""
        effort = cls.start(**solving)
        if presolve and not cross_check:
            return effort
        second = "auto" if cross_check is True else cross_check
        engine = checked_choice("solver", second, _SOLVERS) if second else None
        return replace(effort, presolve=effort.presolve and presolve, second_engine=engine)

    @property
    def seconds_left(self) -> float:
        if interrupts.state.pressed and self is not UNLIMITED:
            return 0.0
        return max(0.0, self.deadline - clock.now())

    def share(self, part: float) -> "Effort":
        """The same, with only this part of the time that is left."""
        return replace(self, deadline=clock.now() + part * self.seconds_left)

    def check(self) -> None:
        """Raise OutOfTime after the deadline. Long loops call this every few milliseconds."""
        if not self.seconds_left:
            raise OutOfTime


def check_scheduler(scheduler: object) -> None:
    """What can be checked without loading Dask or touching the network."""
    if not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(
            f"the scheduler must be an address such as 'tcp://host:8786', not {scheduler!r}"
        )
    if find_spec("distributed") is None:
        raise InputError("a scheduler needs Dask: pip install 'propfair[dask]'")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


UNLIMITED = Effort()  # for short work that must finish, even after Ctrl-C
