"""`propfair repair-centers`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from propfair.cli import options, plans
from propfair.cli.output import working


def repair_centers(
    *,
    centers: Annotated[
        Path, Option(metavar="FILE", help="The present centers: in DATA's units, or their ids.")
    ],
    choice: plans.Choice,
    target: plans.Target = "1",
    outputs: plans.Outputs,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Replace the fewest centers to meet a target ratio. Exits 1 if it is not met."""
    alpha = plans.target_ratio(target)
    planning = plans.Planning(source, choice, outputs, budget, centers)
    from propfair.algorithms.optimise.centers import best_centers

    placed = planning.present(centers)
    with working("Searching"):
        plan = best_centers.repair_centers(
            k=choice.k, target=alpha, **placed, **planning.arguments()
        )
    planning.finish(plan, plan.reached)
