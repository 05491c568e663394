"""What the commands that run for long share: a folder of results, a journal and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from propfair.cli.options import Scheduler, Seed, Solver, Workers
from propfair.cli.output import notice
from propfair.errors import InputError

Folder = Annotated[
    Path, Option("--out", "-o", metavar="FOLDER", help="For the results, and for resuming.")
]


@dataclass(frozen=True)
class Running:
    """The options that every study takes."""

    seed: Seed = 0
    solver: Solver = "auto"
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each audit; inf waits.")] = 60
    workers: Workers = None
    scheduler: Scheduler = None


@contextmanager
def resumable(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    """The options `journal` and `progress` of a study. The journal goes once the block succeeds."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but --out names a folder")
    is_new, journal = not folder.exists(), folder / f"{name}.journal"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _progress(name) as progress:
            yield {"journal": journal, "progress": progress}
    except KeyboardInterrupt:
        notice("Interrupted. The same command goes on from here.")
        raise
    except InputError:
        if is_new:
            with suppress(OSError):  # not empty
                folder.rmdir()
        raise
    journal.unlink()


@contextmanager
def _progress(name: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and elsewhere a line for each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task, last = bar.add_task(name, total=None), None

    def report(done: int, total: int) -> None:
        nonlocal last
        if last is None and done:
            notice(f"Resuming with {done:,} of {total:,} tasks done.")
        elif bar.disable and last is not None and 10 * done // total > 10 * last // total:
            notice(f"{name}: {done:,} of {total:,} tasks")
        last = done
        bar.update(task, completed=done, total=total)

    with nullcontext() if bar.disable else bar:
        yield report
