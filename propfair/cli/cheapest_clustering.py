"""`propfair cheapest-clustering`."""

from typer import Exit

from propfair.cli import labelling, options, plans
from propfair.cli.output import NOT_PROVEN, working


def cheapest_clustering(
    *,
    question: labelling.Question,
    target: plans.Target = "1",
    outputs: labelling.Outputs,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Find the clustering of least k-means cost that meets a target ratio. Exits 1 if none is."""
    alpha = plans.target_ratio(target)
    outputs.check_files(source.files, question.loss)
    from propfair.algorithms.optimise.cheapest import cheapest_clustering as cheapest
    from propfair.cli.subject import load

    run = labelling.Labelling(load(source), outputs, budget)
    with working("Searching"):
        asked = question.arguments(run.dataset)
        result = cheapest.cheapest_clustering(target=alpha, **asked, **run.limits)
    run.finish(result, result.reached)
    if not result.reached:
        raise Exit(NOT_PROVEN)
