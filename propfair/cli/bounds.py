"""`propfair bounds`: try the published bounds, or the user's own."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from propfair.cli.long_run import Folder, Running, resumable
from propfair.cli.options import AxiomName, Json, LossNames
from propfair.cli.output import NOT_PROVEN, notice, print_result


def bounds(
    *,
    algorithm: Annotated[
        str | None,
        Option("--with", metavar="ALGORITHM", help="Test this name or module:function instead."),
    ] = None,
    bound: Annotated[
        float | None, Option(metavar="ALPHA", help="The ratio that --with must keep within.")
    ] = None,
    axiom: AxiomName = "core",
    loss: LossNames = "average",
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="The bounds whose names start like this.")
    ] = None,
    generator: Annotated[
        list[str] | None,
        Option(metavar="G", help="uniform, mixture, line, graph or grid. All by default."),
    ] = None,
    trials: Annotated[int, Option(metavar="N", help="Instances per generator.")] = 100,
    max_n: Annotated[int, Option(metavar="N", help="The most agents of such an instance.")] = 30,
    out: Folder = Path("bounds-results"),
    running: Running,
    json: Json = False,
) -> None:
    """Try each approximation bound on random and tight instances. Exits 1 unless all hold."""
    from propfair.gallery.generators import GENERATORS
    from propfair.studies.bounds import check_bounds

    with resumable(out, "bounds") as run:
        report = check_bounds(
            algorithm,
            bound,
            axiom=axiom,
            loss=loss,
            only=only or (),
            generators=generator or GENERATORS,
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
