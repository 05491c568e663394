"""`propfair bounds`: try the published bounds, or the user's own."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from propfair.cli.long_run import Folder, Running, resumable
from propfair.cli.options import CandidateCount, Json, QuotaName, loss_help, or_own, quota_rule
from propfair.cli.output import NOT_PROVEN, notice, print_result
from propfair.registry import AXIOMS

_AXIOMS = f"{or_own(*AXIOMS)} With --with, core by default. Without, it selects published bounds."
_LOSSES = f"{loss_help('both')} With --with, average by default."
_GENERATORS = (
    "uniform, mixture, line, graph or grid, which are the default; or symmetric or directed, which "
    "are no metrics. May be repeated."
)


def bounds(
    *,
    algorithm: Annotated[
        str | None,
        Option("--with", metavar="ALGORITHM", help="Test this name or module:function instead."),
    ] = None,
    bound: Annotated[
        float | None, Option(metavar="ALPHA", help="The ratio that --with must keep within.")
    ] = None,
    axiom: Annotated[str | None, Option(metavar="A", help=_AXIOMS)] = None,
    loss: Annotated[str | None, Option(metavar="L", help=_LOSSES)] = None,
    quota: QuotaName = None,
    candidates: CandidateCount = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="The bounds whose names start like this.")
    ] = None,
    generator: Annotated[
        list[str] | None,
        Option(metavar="G", help=_GENERATORS),
    ] = None,
    trials: Annotated[int, Option(metavar="N", help="Instances per generator.")] = 100,
    max_n: Annotated[int, Option(metavar="N", help="The most agents of such an instance.")] = 30,
    out: Folder = Path("bounds-results"),
    running: Running,
    json: Json = False,
) -> None:
    """Try each approximation bound on random and tight instances. Exits 1 unless all hold."""
    from propfair.gallery.generators import METRICS
    from propfair.studies.bounds import check_bounds

    with resumable(out, "bounds") as run:
        report = check_bounds(
            algorithm,
            bound,
            axiom=axiom,
            loss=loss,
            quota=quota_rule(quota) or "hare",
            candidates=candidates,
            only=only or (),
            generators=generator or METRICS,
            trials=trials,
            max_n=max_n,
            **vars(running),
            **run,
        )
        report.save(out)
    print_result(report, json)
    notice(f"Saved the worst instance of each bound in {out}.")
    if not report.holds:
        raise Exit(NOT_PROVEN)
