"""Long runs that lose no finished work when they are killed."""

import hashlib
import inspect
import json
import os
import pickle
import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import joblib

from propfair.definition import Definition
from propfair.errors import InputError
from propfair.workers import run_tasks

Progress: TypeAlias = Callable[[int, int], None]  # tasks finished, tasks in all

_HEADER = b'{"format": 1, "journal": "propfair"}\n'


def fingerprint(*parts: object) -> str:
    """A short name for everything that a task's result depends on."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def algorithm_version(algorithm: Any) -> str:
    """Changes when a user's algorithm, or the file that it is in, does."""
    if isinstance(algorithm, str):
        module, own, _ = algorithm.rpartition(":")
        return fingerprint(algorithm, own and _source(sys.modules[module.removesuffix(".py")]))
    pickled = pickle.dumps(joblib.wrap_non_picklable_objects(algorithm))
    return fingerprint(pickled, _source(inspect.getmodule(algorithm)))


def definition_version(definition: Definition) -> str:
    """The same for a loss or an axiom."""
    return definition.name if definition.is_built_in else algorithm_version(definition)


def _source(module: Any) -> str:
    try:
        return inspect.getsource(module)
    except (OSError, TypeError):  # a notebook, whose functions are pickled whole
        return ""


def run_journaled(
    tasks: Mapping[str, Callable[[], Any]],
    journal: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """The result of each task, by its key and in the order given. Results must be JSON values.

    Each result is appended to `journal` as it arrives, and a task found there is not run again.
    A key must therefore change whenever the result could.
    """
    saved = {} if journal is None else _recover(Path(journal))
    results = {key: saved[key] for key in tasks if key in saved}
    waiting = [partial(_line, key, task) for key, task in tasks.items() if key not in results]
    report = progress or (lambda *_: None)
    report(len(results), len(tasks))
    workers = None if workers == -1 else 1 if len(waiting) < 2 else workers
    running = run_tasks(waiting, workers=workers, scheduler=scheduler)
    with closing(running), open(journal or os.devnull, "a", encoding="utf-8") as file:
        for line in running:
            print(line, file=file, flush=True)
            results.update(json.loads(line))
            report(len(results), len(tasks))
    return {key: results[key] for key in tasks}


def _line(key: str, task: Callable[[], Any]) -> str:
    return json.dumps({key: task()})


def _recover(path: Path) -> dict[str, Any]:
    """Read the finished tasks, and cut off the line that a kill left half written."""
    content = path.read_bytes() if path.exists() else b""
    if _HEADER.startswith(content):
        path.write_bytes(_HEADER)
        return {}
    if not content.startswith(_HEADER):
        raise InputError(f"{path} exists and is not a journal of propfair")
    whole = content[: content.rindex(b"\n") + 1]
    try:
        entries = [json.loads(line) for line in whole.splitlines()[1:]]
    except ValueError:
        raise InputError(f"the journal {path} is damaged: delete it to start afresh") from None
    os.truncate(path, len(whole))
    return {key: result for entry in entries for key, result in entry.items()}
