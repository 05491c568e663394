"""Where a command's results go: standard output, standard error, files and the exit status."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from propfair.errors import InputError, ProofWarning
from propfair.report.escaping import json_ready, printable

NOT_PROVEN, BAD_INPUT, FAULT, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 130, 141


def notice(message: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so
        print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def proving() -> Iterator[None]:
    """Around the saving of a certificate. If it claims less than was found, a notice says so."""
    with (
        working("Proving"),
        warnings.catch_warnings(record=True, action="always", category=ProofWarning) as caught,
    ):
        yield
    for warning in caught:
        notice(f"Note: {warning.message}.")


def working(task: str) -> AbstractContextManager[object]:
    """A spinner on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.text import Text

    return Console(stderr=True).status(Text(task))


def show(text: str) -> None:
    """Print a report. A terminal gets the verdicts in colour; nothing is read as markup."""
    if not sys.stdout.isatty():
        print(text)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    styled.highlight_regex(r"(?m)^\S.*: ratio .*$", "bold")
    for verdict, colour in ("violated", "red"), ("satisfied", "green"), ("undecided", "yellow"):
        styled.highlight_regex(rf"\b{verdict}\b", colour)
    Console().print(styled, soft_wrap=True)


def print_json(result: Any) -> None:
    """One strict JSON object, in which infinity is "inf"."""
    print(json.dumps(json_ready(result), allow_nan=False))


def print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        show(str(result))


def check_outputs(outputs: list[Path | None], inputs: list[str | Path | None]) -> None:
    """Refuse, before any work, a file that cannot be written or that would replace an input."""
    sources = [source for source in inputs if source is not None and os.path.exists(source)]
    targets = [path for path in outputs if path is not None]
    for place, path in enumerate(targets):
        folder = path.resolve().parent
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is an input of this command: write to another file")
        if path.resolve() in [other.resolve() for other in targets[:place]]:
            raise InputError(f"{path} is named for two outputs")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: its folder does not exist")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"cannot write {path}: permission denied")
