"""`propfair cheapest-centers`."""

from propfair.cli import options, plans
from propfair.cli.output import working


def cheapest_centers(
    *,
    choice: plans.Choice,
    target: plans.Target = "1",
    outputs: plans.Outputs,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Find the k centers of least cost that meet a target ratio. Exits 1 if none is found."""
    alpha, planning = plans.target_ratio(target), plans.Planning(source, choice, outputs, budget)
    from propfair.algorithms.optimise.centers import best_centers

    with working("Searching"):
        plan = best_centers.cheapest_centers(k=planning.k, target=alpha, **planning.arguments())
    planning.finish(plan, plan.reached)
