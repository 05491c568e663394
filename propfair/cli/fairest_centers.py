"""`propfair fairest-centers`."""

from propfair.cli import options, plans
from propfair.cli.output import working


def fairest_centers(
    *, choice: plans.Choice, outputs: plans.Outputs, budget: options.Budget, source: options.Source
) -> None:
    """Find the k centers with the least ratio."""
    planning = plans.Planning(source, choice, outputs, budget)
    from propfair.algorithms.optimise.centers import best_centers

    with working("Searching"):
        plan = best_centers.fairest_centers(k=planning.k, **planning.arguments())
    planning.finish(plan)
