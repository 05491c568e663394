"""Short jobs on the cores of this machine. They must spend their time outside the interpreter."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from propfair.effort import Effort

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    job: Callable[[Item], Result], items: Sequence[Item], effort: Effort
) -> list[Result]:
    """The result for each item, in order. The caller's thread looks at the clock after each."""
    pool = ThreadPoolExecutor(effort.workers)  # which starts a thread only when it is used
    try:
        results = []
        for result in (pool.map if min(effort.workers, len(items)) > 1 else map)(job, items):
            results.append(result)
            effort.check()
        return results
    finally:
        pool.shutdown(cancel_futures=True)


def strips(count: int, height: int) -> list[slice]:
    if 0 < count <= height:
        return [slice(0, count)]
    height = max(1, height)
    return [slice(start, min(start + height, count)) for start in range(0, count, height)]
