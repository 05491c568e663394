"""The clock that time limits run on.

It stands still while kernels compile, so the first run after an install gives the same answer as
the later ones.
"""

import time
from collections.abc import Callable

_pauses: list[float] = []  # when each open pause began; compiling nests
_paused = 0.0
on_pause: Callable[[], None] | None = None  # with which the command says that it is compiling


def now() -> float:
    return time.monotonic() - _paused


def pause() -> None:
    if on_pause is not None:
        on_pause()
    _pauses.append(time.monotonic())


def resume() -> None:
    global _paused
    began = _pauses.pop()
    if not _pauses:
        _paused += time.monotonic() - began
