"""The one way that kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from propfair import clock
from propfair.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Any = numba.njit  # its annotations leave out some of the options
_jitable: Any = register_jitable  # unlike njit, does not compile again for a constant argument
# Sums may be reordered, so that they vectorise. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


class _StopTheClock(event.Listener):
    def on_start(self, event: Any) -> None:
        clock.pause()

    def on_end(self, event: Any) -> None:
        clock.resume()


event.register("numba:compile", _StopTheClock())  # type: ignore[no-untyped-call]


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls, and keep the machine code for later runs."""
    compiled = _njit(**_OPTIONS | options)(function)
    decorators = kernel, step, lean_step, inlined_step
    settings = _OPTIONS | options, [decorator.__code__ for decorator in decorators]
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled._cache = KernelCache(function, settings)
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that makes no array, so it can skip all reference counting."""
    return kernel(function, _nrt=False)


def ordered_kernel(function: Function) -> Function:
    """A `lean_kernel` that rounds each operation as it is written."""
    return kernel(function, _nrt=False, fastmath=False)


def step(function: Function) -> Function:
    """Compile a function that only kernels call, which is quicker. Python must not call it."""
    return cast(Function, _njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined_step(function: Function) -> Function:
    """A `lean_step` that is over sooner than its arrays could be passed to it."""
    return cast(Function, _jitable(_nrt=False, forceinline=True, **_OPTIONS)(function))


def lean_step(function: Function) -> Function:
    """A `step` that makes no array and returns none, so it can skip all reference counting."""
    return cast(Function, _jitable(_nrt=False, **_OPTIONS)(function))
