"""`propfair fairest-clustering`."""

from propfair.cli import labelling, options
from propfair.cli.output import working


def fairest_clustering(
    *,
    question: labelling.Question,
    outputs: labelling.Outputs,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Find the least ratio of any clustering, and one that attains it."""
    outputs.check_files(source.files)
    from propfair.algorithms.optimise import fairest
    from propfair.cli.subject import load

    run = labelling.Labelling(load(source), outputs, budget)
    with working("Searching"):
        result = fairest.fairest_clustering(**question.arguments(run.dataset), **run.limits)
    run.finish(result)
