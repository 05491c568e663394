"""What a caller hears while a check runs. Nothing here affects the result."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import length_hint
from typing import NamedTuple, TypeVar

T = TypeVar("T")
# Gets each clustering, with a loss, a group and its gain. Groups are counts by location.
Show = Callable[[Sequence[tuple[int, ...]], str, tuple[int, ...], str], object]
Progress = Callable[[str], object]
PATIENCE = 2  # seconds that a loop may run in silence


class Watcher(NamedTuple):
    show: Show | None
    progress: Progress | None

    def counted(self, items: Iterable[T], noun: str, total: int = 0) -> Iterator[T]:
        """The items, with a report now and then if the loop over them is slow."""
        due = time.monotonic() + PATIENCE
        for done, item in enumerate(items, 1):
            yield item
            if self.progress and time.monotonic() >= due:
                self.progress(f"Checked {done:,} of {total or length_hint(items):,} {noun}.")
                due = time.monotonic() + PATIENCE
