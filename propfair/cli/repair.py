"""`propfair repair`: move few agents until a clustering is fair."""

from typing import Annotated

import typer
from typer import Option

from propfair.cli import options
from propfair.cli.budget import Budget
from propfair.cli.output import INTERRUPTED, NOT_PROVEN, check_outputs, notice, print_json, show


def repair(
    source: options.Source,
    labels: options.Labels = None,
    algorithm: options.With = None,
    k: options.K = None,
    target: Annotated[float, Option(metavar="ALPHA", help="The ratio to reach.")] = 1.0,
    axiom: options.AxiomName = "core",
    loss: options.LossNames = "average",
    min_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    noise: options.Noise = None,
    out: options.Out = None,
    seed: options.Seed = 0,
    solver: options.Solver = "auto",
    time_limit: options.TimeLimit = 60,
    workers: options.Workers = None,
    json: options.Json = False,
) -> None:
    """Move few agents until a clustering meets a target ratio. Exits 1 if it does not."""
    from propfair.algorithms.optimise import repair as repairing
    from propfair.cli.clustering import given_clustering
    from propfair.report.table_files import check_table_path, write_table

    check_outputs([out], [source.data, labels])
    check_table_path(out)
    budget = Budget(time_limit)
    given = given_clustering(source, labels, algorithm, k, noise, seed, time_limit=budget.share())
    budget.set_aside(0)
    result = repairing.repair(
        given,
        target=target,
        axiom=axiom,
        loss=loss,
        min_size=min_size,
        max_size=max_size,
        solver=solver,
        time_limit=budget.share(),
        workers=workers,
        seed=seed,
    )
    if json:
        print_json(result.to_dict())
    else:
        show(str(result))
    if result.interrupted:
        raise typer.Exit(INTERRUPTED)
    if out is not None:
        write_table(out, {"id": result.instance.ids, "cluster": result.labels.tolist()})
        notice(f"Wrote {out}.")
    if not result.reached:
        raise typer.Exit(NOT_PROVEN)
