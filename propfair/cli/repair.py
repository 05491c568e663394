"""`propfair repair`: move few agents until a clustering is fair."""

from typing import Annotated

from typer import Exit, Option

from propfair.cli import labelling, options, plans
from propfair.cli.output import (
    NOT_PROVEN,
    working,
)


def repair(
    *,
    given: options.GivenLabels,
    target: plans.Target = "1",
    axiom: options.AxiomName = "core",
    loss: options.LossNames = "average",
    min_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="Of every cluster.")] = None,
    outputs: labelling.Outputs,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Move few agents until a clustering meets a target ratio. Exits 1 if it does not."""
    alpha = plans.target_ratio(target)
    outputs.check_files([*source.files, given.labels], loss)
    from propfair.algorithms.optimise import repair as repairing
    from propfair.algorithms.optimise.about_centers import refuse_centers
    from propfair.cli.subject import Subject

    refuse_centers("repair_centers", axiom, ())
    subject = Subject(source, options.Given(**vars(given)), ["core"], **budget.share())
    run = labelling.Labelling(subject.dataset, outputs, budget)
    with working("Repairing"):
        result = repairing.repair(
            subject.clustering,
            target=alpha,
            axiom=axiom,
            loss=loss,
            min_size=min_size,
            max_size=max_size,
            seed=given.seed,
            **run.limits,
        )
    run.finish(result)
    if not result.reached:
        raise Exit(NOT_PROVEN)
