"""`propfair search` with several sizes or losses."""

import re
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

from propfair.cli import ranges
from propfair.cli.exhibits import SECONDS_PER_PICTURE
from propfair.cli.output import INTERRUPTED, check_outputs, notice, print_result
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.report.figure_files import check_figure_path

if TYPE_CHECKING:
    from propfair.studies.sweep_result import Sweep


def sizes(text: str | None) -> int | list[int] | None:
    """What -n says. A list makes a sweep."""
    if text is None:
        return None
    return int(text) if re.fullmatch(r"\s*[-+]?\d{1,9}\s*", text) else ranges.counts(text, "-n")


def losses(text: str | None) -> str | list[str] | None:
    """What --loss says: one loss, or a list such as max,sum or quantile:0.5..0.9,1."""
    if text is None or not re.search(r",|\d\.\.", text):
        return text
    refusal = f"--loss takes lists such as max,sum or semi-centroid:0.1..0.9:0.2, not {text!r}"
    listed = []
    for piece in re.split(r",(?!\s*[\d.])", text):
        name, _, numbers = piece.partition(":")
        if numbers.strip()[:1].isalpha() or not numbers:
            listed.append(piece.strip())
        else:
            listed += (f"{name}:{x}" for x in ranges.numbers(numbers, refusal, Fraction(1, 10)))
    return listed


def run_sweep(
    request: dict[str, Any], effort: Effort, out: Path | None, plot: Path | None, as_json: bool
) -> None:
    from propfair.studies.sweep import sweep

    if out is not None and out.suffix.lower() in (".json", ".csv") and not out.is_dir():
        raise InputError(f"for a sweep --out names a folder, such as {out.with_suffix('')}")
    check_figure_path(plot)
    is_in_folder = out and plot and plot.resolve().parent == out.resolve()
    check_outputs([None if is_in_folder else plot], [request["start"]])
    pictures = (out is not None) + (plot is not None)
    limit = max(effort.seconds_left - pictures * SECONDS_PER_PICTURE, effort.seconds_left / 2)
    found = sweep(**request, time_limit=limit, out=out, progress=_progress())
    print_result(found, as_json)
    if plot is not None:
        found.plot(plot)
    if out is not None:
        notice(f"Saved in {out}. The same command goes on from here.")
    if found.interrupted:
        raise Exit(INTERRUPTED)


def _progress() -> Callable[["Sweep"], None]:
    """A line for each better find, and for the end of each visit."""
    began, earlier = time.monotonic(), list[tuple[float, int]]()

    def report(found: "Sweep") -> None:
        now = [(step.value, step.passes) for step in found.steps]
        changed = [x for x, old, new in zip(found.steps, earlier, now, strict=False) if old != new]
        earlier[:] = now
        for step in changed[:1]:
            seconds = time.monotonic() - began
            notice(f"{seconds:6.1f} s, {found.over} = {step.at}: best {step.value:.6f}")

    return report
