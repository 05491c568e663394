"""Ctrl-C as a time limit that comes early.

Inside a `stoppable` function the first Ctrl-C raises nothing. It makes every deadline pass, so the
work ends at its next look at the clock, with its state whole. A second Ctrl-C raises at once.
"""

import _signal as signal  # `signal` makes an enum of each result, which slows tiny audits
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from propfair.errors import Undecided

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class _State(threading.local):
    inside = False  # a stoppable function
    pressed = False


state = _State()


def _note(*_: object) -> None:
    if state.pressed:
        raise KeyboardInterrupt
    state.pressed = True


def _note_and_raise(*_: object) -> None:
    state.pressed = True  # Python drops an exception that is raised in a finaliser
    raise KeyboardInterrupt


def stoppable(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """After Ctrl-C, a result that can say so is marked `interrupted`. Without such a result, the
    outermost stoppable function raises KeyboardInterrupt, so that no Ctrl-C is lost.
    """

    @wraps(function)
    def run(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        if state.inside:
            return _marked(function(*arguments, **options))
        state.inside, state.pressed = True, False
        try:
            with _handling(signal.default_int_handler, _note):
                result = function(*arguments, **options)
            if state.pressed and not hasattr(result, "interrupted"):
                raise KeyboardInterrupt
            return _marked(result)
        except Undecided:
            if state.pressed:
                raise KeyboardInterrupt from None
            raise
        finally:
            state.inside = state.pressed = False

    return run


def _marked(result: Any) -> Any:
    is_markable = state.pressed and hasattr(result, "interrupted")
    return replace(result, interrupted=True) if is_markable else result


def at_once() -> AbstractContextManager[None]:
    """Let Ctrl-C raise as usual, in code that does not look at our clock."""
    return _handling(_note, _note_and_raise)


@contextmanager
def _handling(expected: Any, handler: Any) -> Iterator[None]:
    """A program's own handler stays, and only the main thread gets signals."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_ours := is_main and signal.getsignal(signal.SIGINT) is expected:
        signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, expected)
