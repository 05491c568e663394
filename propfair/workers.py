"""Run independent tasks on this machine's cores or on a Dask cluster."""

import importlib
import itertools
import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable
from typing import Any, TypeAlias, TypeVar

from propfair.effort import check_scheduler
from propfair.errors import InputError

Result = TypeVar("Result")
Jobs: TypeAlias = Iterable[Callable[[], Result]]


def run_tasks(
    jobs: Jobs[Result],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    apart: bool = False,
) -> Generator[Result]:
    """Yield the result of each job, in the order in which they finish.

    A task carries its own seed, so results do not depend on where it ran. `tasks` is read only
    as workers fall free, so it may be endless. Closing the generator abandons the rest.
    `workers=None` uses every core, and `workers=1` stays in this process. `scheduler` is the
    address of a Dask scheduler, whose workers then run the tasks. `apart` gives a single worker
    a process of its own, so that Ctrl-C can end a task that would not notice it.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    if scheduler is not None:
        return _on_dask(jobs, scheduler)
    if apart and workers == 1:
        return _in_one_process(jobs)
    return _on_cores(jobs, workers)


def _in_one_process(jobs: Jobs[Result]) -> Generator[Result]:
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(),))
    try:
        for job in jobs:
            yield executor.submit(job).result()
    finally:
        executor.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """A task may have no time limit, and must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cores(jobs: Jobs[Result], workers: int | None) -> Generator[Result]:
    from joblib import Parallel, delayed

    parallel = Parallel(
        n_jobs=workers or -1,
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="n_jobs",
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    results = parallel(delayed(job)() for job in jobs)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter)
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of abandoned tasks
            results.close()


def connected(scheduler: str) -> Any:
    """A Dask client, which the caller closes."""
    check_scheduler(scheduler)
    try:
        return importlib.import_module("distributed").Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error


def _on_dask(jobs: Jobs[Result], scheduler: str) -> Generator[Result]:
    with connected(scheduler) as client:
        distributed = importlib.import_module("distributed")
        futures = (client.submit(job, pure=False) for job in jobs)
        slots = max(1, sum(client.nthreads().values()))
        running = distributed.as_completed(list(itertools.islice(futures, slots)), loop=client.loop)
        for finished in running:
            yield finished.result()
            running.update(list(itertools.islice(futures, 1)))
