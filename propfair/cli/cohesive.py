"""`propfair cohesive`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from propfair.cli import options
from propfair.cli.budget import Budget
from propfair.cli.output import INTERRUPTED, check_outputs, print_json, show
from propfair.cli.progress import working
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.report.table_files import check_table_path, write_table

if TYPE_CHECKING:
    from propfair.audit.cohesion import Cohesion
    from propfair.reading.files.datasets import Dataset

Size = Annotated[
    int | None, Option("--size", metavar="N", help="The least size of the group. With -k, n/k.")
]


def cohesive(
    source: options.Source,
    size: Size = None,
    k: options.K = None,
    loss: options.LossName = "average",
    json: options.Json = False,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Write the members as CSV, TSV or xlsx."),
    ] = None,
    solver: options.Solver = "auto",
    cross_check: options.CrossCheck = False,
    time_limit: options.TimeLimit = 60,
    workers: options.Workers = None,
) -> None:
    """Find the most cohesive cluster: the group of a given size whose largest loss is least."""
    budget = Budget(time_limit)
    Effort.start(solver, None, workers)
    check_outputs([out], [source.data])
    check_table_path(out)
    dataset = source.load()
    from propfair.audit.cohesion import most_cohesive_cluster
    from propfair.instances.quota import Quota
    from propfair.report.setting import Setting

    least = group_size(dataset, size, k)
    budget.set_aside(0)
    with working("Searching"):
        found = most_cohesive_cluster(
            dataset.instance,
            least,
            loss=loss,
            solver=solver,
            time_limit=budget.share(),
            workers=workers,
            cross_check=cross_check,
        )
    about = Setting(dataset.instance, Quota.of(dataset.instance, k) if k else None)
    if json:
        print_json({"data": dataset.name, **about.to_dict(), **found.to_dict()})
    else:
        show(f"{about}\n\n{_text(found)}")
    if found.interrupted:
        raise typer.Exit(INTERRUPTED)
    if out is not None:
        write_table(out, {"id": found.member_ids})


def group_size(dataset: "Dataset", size: int | None, k: int | None) -> int:
    from propfair.instances.counts import checked_count
    from propfair.instances.quota import Quota

    n = dataset.instance.n
    k = dataset.k if size is None and k is None else k
    if (size is None) == (k is None):
        raise InputError("give either --size, or -k for a group of n/k agents")
    return checked_count(size, n, "--size") if k is None else Quota.of(dataset.instance, k).size


def _text(found: "Cohesion") -> str:
    from propfair.reading.column_roles import listing
    from propfair.report.text import count, number, paragraph, ratio_text

    group = f"group of {found.size:,} or more agents"
    if found.optimal:
        proof = f"No {group} does better."
    else:
        proof = f"The search stopped early: no {group} is below the interval."
    if found.confirmed_by:
        proof += f" The {found.confirmed_by} engine confirmed the bound."
    members = count(len(found.members), "agent")
    lines = (
        f"In this group of {members}, no {found.loss} loss is above {number(found.upper)}. {proof}",
        f"Members: {listing(found.member_ids, 200)}",
    )
    headline = f"Most cohesive cluster, {found.loss} loss: value {ratio_text(found.interval)}"
    return "\n".join([headline, *(paragraph(line, "  ") for line in lines)])
