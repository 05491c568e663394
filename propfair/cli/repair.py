"""`propfair repair`: move few agents until a clustering is fair."""

from typing import Annotated

import typer
from typer import Option

from propfair.cli.budget import Budget
from propfair.cli.options import (
    Json,
    K,
    Labels,
    Noise,
    Out,
    Seed,
    Solver,
    Source,
    TimeLimit,
    With,
    Workers,
)
from propfair.cli.output import INTERRUPTED, NOT_PROVEN, check_outputs, notice, print_json, show


def repair(
    source: Source,
    labels: Labels = None,
    algorithm: With = None,
    k: K = None,
    target: Annotated[float, Option(metavar="ALPHA", help="The ratio to reach.")] = 1.0,
    axiom: Annotated[str, Option(metavar="core|fjr", help="The axiom.")] = "core",
    loss: Annotated[str, Option(metavar="average|max|both", help="The loss.")] = "average",
    min_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    noise: Noise = None,
    out: Out = None,
    seed: Seed = 0,
    solver: Solver = "auto",
    time_limit: TimeLimit = 60,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Move few agents until a clustering meets a target ratio. Exits 1 if it does not."""
    from propfair.algorithms import repair as repairing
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
        axiom=axiom.lower(),
        loss=loss.lower(),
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
