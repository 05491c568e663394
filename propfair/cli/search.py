"""`propfair search`: look for an instance on which fairness fails."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from propfair.cli import sweeping
from propfair.cli.options import (
    CandidateCount,
    Json,
    QuotaName,
    Scheduler,
    Seed,
    TimeLimit,
    With,
    Workers,
    loss_help,
    or_own,
    quota_rule,
)
from propfair.cli.output import INTERRUPTED, check_outputs, notice, print_json
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.registry import AXIOMS

if TYPE_CHECKING:
    from propfair.search.result import Counterexample

_HEARTBEAT = 10  # seconds
_AXIOMS = f"{or_own(*AXIOMS)} misreport seeks a lie under SEAR. core by default."
_LOSSES = (
    f"{loss_help('both')} max by default. Several make a sweep: max,sum or semi-centroid:0.1..0.9."
)
_SPACES = (
    "metric (default), line or plane; symmetric, with no triangle inequality; directed, with no "
    "symmetry either; or dual, two unrelated metrics for the semi-centroid loss."
)
_METHODS = "auto, anneal, complete (SAT, for the max-loss core) or milp (for the value under pf)."
_SIZES = "The most agents; 9 by default. Several make a sweep: 6..40, 6..40:2 or 6,12,20."
_OUT = "The certificate to write. For a sweep, a folder for the results and for resuming."


def search(
    axiom: Annotated[str | None, Option(metavar="A", help=_AXIOMS)] = None,
    loss: Annotated[str | None, Option(metavar="L", help=_LOSSES)] = None,
    n: Annotated[str | None, Option("-n", "--n", metavar="N", help=_SIZES)] = None,
    k: Annotated[
        int | None, Option("-k", "--k", metavar="K", help="The number of clusters; 3 by default.")
    ] = None,
    quota: QuotaName = None,
    algorithm: With = None,
    candidates: CandidateCount = None,
    space: Annotated[str | None, Option(metavar="S", help=_SPACES)] = None,
    exceeds: Annotated[
        float | None, Option(metavar="VALUE", help="Stop at the first find above this.")
    ] = None,
    start: Annotated[
        Path | None, Option(metavar="FILE", help="Anneal from this file; it sets the defaults.")
    ] = None,
    method: Annotated[str, Option(metavar="M", help=_METHODS)] = "auto",
    far: Annotated[
        bool | None, Option("--far/--no-far", help="Whether to assume a far agent. Default: both.")
    ] = None,
    levels: Annotated[
        str | None, Option(metavar="L|any", help="Complete search: the distinct distances.")
    ] = None,
    cycles: Annotated[
        str | None,
        Option(metavar="4,4", help="Complete search: assume a symmetry with these cycle lengths."),
    ] = None,
    seed: Seed = 0,
    time_limit: TimeLimit = 60,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE|FOLDER", help=_OUT)] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw a sweep: .png, .svg or .pdf.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Search for an instance with no fair outcome, an algorithm's worst case, or a misreport."""
    effort = Effort.start(time_limit=time_limit)
    try:
        lengths = None if cycles is None else [*map(int, cycles.replace("+", ",").split(","))]
    except ValueError:
        raise InputError(f"--cycles takes lengths such as 4,4, not {cycles!r}") from None
    asked: dict[str, Any] = {
        "axiom": axiom,
        "loss": sweeping.losses(loss),
        "n": sweeping.sizes(n),
        "k": k,
        "candidates": candidates,
        "space": space,
        "quota": quota_rule(quota),
    }
    from propfair.search.start import saved_request

    several = {name: values for name, values in asked.items() if isinstance(values, list)}
    first = asked | {name: values[0] for name, values in several.items()}
    request = {} if start is None else saved_request(start, **first)
    request |= {name: value for name, value in asked.items() if value is not None}
    request |= {
        "algorithm": algorithm,
        "exceeds": exceeds,
        "seed": seed,
        "workers": workers,
        "scheduler": scheduler,
        "method": method,
        "start": start,
        "far": far,
        "levels": int(levels) if levels and levels.isdecimal() else levels,
        "cycles": lengths,
    }
    if several:
        return sweeping.run_sweep(request, effort, out, plot, as_json)
    if plot is not None:
        raise InputError("--plot draws a sweep: give several sizes, as in -n 6..20")
    _run_search(request, effort, out, as_json)


def _run_search(request: dict[str, Any], effort: Effort, out: Path | None, as_json: bool) -> None:
    from propfair.search.driver import find_counterexample
    from propfair.search.start import saved_value

    check_outputs([out], [request["start"]])
    with _progress() as progress:
        limit = effort.seconds_left
        result = find_counterexample(**request, time_limit=limit, out=out, progress=progress)
    if as_json:
        names = ("found", "value", "certificate", "ruled_out", "proofs", "tasks", "interrupted")
        print_json({name: getattr(result, name) for name in names})
    else:
        print(result)
    if out is not None and (kept := saved_value(result.goal, out)) > result.value:
        notice(f"{out} is unchanged: it claims the higher value {kept:.6f}.")
    elif out is not None:
        notice(f"Saved in {out}." if result.best else f"Nothing was written to {out}.")
    if result.interrupted:
        raise Exit(INTERRUPTED)


@contextmanager
def _progress() -> Iterator[Callable[["Counterexample"], None]]:
    """A line for each better find, and one now and then to show that the search goes on."""
    started, done, tasks, best = time.monotonic(), threading.Event(), 0, 1.0

    def show() -> None:
        notice(f"{time.monotonic() - started:6.1f} s, {tasks} tasks: best {best:.6f}")

    def beat() -> None:
        while not done.wait(_HEARTBEAT):
            show()

    def report(result: "Counterexample") -> None:
        nonlocal tasks, best
        is_better, tasks, best = result.value > best, result.tasks, result.value
        if is_better:
            show()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield report
    finally:
        done.set()
