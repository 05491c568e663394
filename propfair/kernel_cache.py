"""Keeps a kernel's machine code on disk, and gives it back only if it is whole and up to date.

Numba's own cache watches the kernel's file alone, and loads whatever bytes it finds. This one is
keyed on the code and the constants as they are loaded, which is what the compiler reads: files can
change under a running process, and their times say nothing.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize

_LIBRARIES = {"numba", "numpy", *sys.stdlib_module_names}  # their versions stand for their code
_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
_CHECKSUM_BYTES = 32


class KernelCache(caching.FunctionCache):
    """One file for each signature and processor, in the folder that Numba chooses."""

    def __init__(self, function: Callable[..., Any], settings: object) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self.function, self.settings = function, settings
        self.prefix = f"{Path(function.__code__.co_filename).stem}.{function.__name__}-"
        self.python = "py{}{}".format(*sys.version_info)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        path = self._path(sig, target_context.codegen())
        with suppress(Exception):  # whatever is wrong with the file, compiling replaces it
            stored = path.read_bytes()
            payload = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] == _checksum(path, payload):
                return self._impl.rebuild(target_context, pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        path = self._path(sig, data.codegen)
        payload = serialize.dumps(self._impl.reduce(data))  # type: ignore[no-untyped-call]
        up_to_date = path.name.rpartition("-")[0]
        for other in path.parent.glob(f"{self.prefix}*.{self.python}.*"):
            if other == path or not other.name.startswith(up_to_date):
                with suppress(OSError):
                    other.unlink()
        with suppress(OSError):  # the next run compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_checksum(path, payload) + payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        sources = fingerprint((self.function, self.settings, _VERSIONS))
        variant = fingerprint((signature, codegen.magic_tuple()))
        return Path(self.cache_path, f"{self.prefix}{sources}-{variant}.{self.python}.nbc")


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def fingerprint(value: object) -> str:
    """A digest of the value and of all that it draws on, the same in every process."""
    return hashlib.sha256(repr(_described(value, {})).encode()).hexdigest()[:16]


def _described(value: Any, seen: dict[FunctionType, int]) -> object:
    """The value as nested lists of text. `seen` numbers the functions met so far."""
    parts: Any
    if isinstance(value, FunctionType) and not _is_library(value.__module__):
        if value in seen:
            return seen[value]
        seen[value] = len(seen)
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = list(_looked_up(value.__globals__, _names(value.__code__)))
        parts = value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
    elif isinstance(value, CodeType):
        body = value.co_code, value.co_exceptiontable, value.co_consts
        parts = *body, value.co_names, value.co_varnames, value.co_freevars
    elif isinstance(value, type):  # a named tuple or an enumeration, if kernels can use it
        members = dict(getattr(value, "__members__", {}))
        fields = getattr(value, "_fields", ()), getattr(value, "_field_defaults", {})
        parts = value.__module__, value.__qualname__, members, fields
    elif isinstance(value, numba.types.BaseTuple):  # its name leaves out the names of its fields
        parts = getattr(value, "instance_class", None), *cast(Any, value)
    elif isinstance(value, FunctionType | ModuleType):
        parts = [value.__name__]
    elif hasattr(value, "__wrapped__"):  # another kernel, a step or an intrinsic
        parts = [value.__wrapped__]
    elif isinstance(value, np.ndarray):
        parts = value.dtype, value.shape, value.tobytes()
    elif isinstance(value, tuple | list):
        parts = getattr(value, "_fields", None), *value
    elif isinstance(value, dict):
        parts = value.items()
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=repr)
    else:
        return repr(value)
    return [type(value).__name__, *(_described(part, seen) for part in parts)]


def _names(code: CodeType) -> list[str]:
    """The globals and attributes that the code mentions, in its inner functions too."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _looked_up(namespace: dict[str, Any], names: list[str]) -> Iterator[tuple[str, object]]:
    """What the names mean in a module, and in the modules that they lead to."""
    spaces = [namespace]
    for space in spaces:
        for name in filter(space.__contains__, names):
            found = space[name]
            yield name, found
            is_ours = isinstance(found, ModuleType) and not _is_library(found.__name__)
            if is_ours and not any(vars(found) is other for other in spaces):
                spaces.append(vars(found))


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
