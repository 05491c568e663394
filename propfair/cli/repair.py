"""`propfair repair`: move few agents until a clustering is fair."""

from typing import Annotated

from typer import Exit, Option

from propfair.cli import options
from propfair.cli.output import INTERRUPTED, NOT_PROVEN, check_outputs, notice, print_result
from propfair.report.table_files import check_table_path, write_table


def repair(
    *,
    given: options.GivenLabels,
    target: Annotated[float, Option(metavar="ALPHA", help="The ratio to reach.")] = 1.0,
    axiom: options.AxiomName = "core",
    loss: options.LossNames = "average",
    min_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    out: options.TableOut = None,
    json: options.Json = False,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Move few agents until a clustering meets a target ratio. Exits 1 if it does not."""
    check_outputs([out], [*source.files, given.labels])
    check_table_path(out)
    from propfair.algorithms.optimise import repair as repairing
    from propfair.algorithms.optimise.about_centers import refuse_centers
    from propfair.cli.subject import Subject

    refuse_centers("repair_centers", axiom, ())
    start = Subject(source, options.Given(**vars(given)), ["core"], **budget.share()).clustering
    budget.set_aside(0)
    result = repairing.repair(
        start,
        target=target,
        axiom=axiom,
        loss=loss,
        min_size=min_size,
        max_size=max_size,
        seed=given.seed,
        **budget.share(),
    )
    print_result(result, json)
    if result.interrupted:
        raise Exit(INTERRUPTED)
    if out is not None:
        write_table(out, {"id": result.instance.ids, "cluster": result.labels.tolist()})
        notice(f"Wrote {out}.")
    if not result.reached:
        raise Exit(NOT_PROVEN)
