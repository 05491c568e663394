"""`propfair frontier`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from propfair.cli import exhibits, labelling, options, plans
from propfair.cli.output import working
from propfair.errors import InputError
from propfair.registry import CENTER_AXIOMS, LABEL_AXIOMS, plain_name


def frontier(
    *,
    given: options.Given,
    axiom: Annotated[
        str | None, Option(metavar="A", help=options.or_own(*LABEL_AXIOMS, *CENTER_AXIOMS))
    ] = None,
    loss: Annotated[str | None, Option(metavar="L", help=options.loss_help("both"))] = None,
    targets: Annotated[
        list[str] | None, Option(metavar="A,B", help="The ratios. By default about ten are chosen.")
    ] = None,
    keep: plans.Keep = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="A row per target: CSV, TSV or xlsx."),
    ] = None,
    plot: exhibits.Plot = None,
    json: options.Json = False,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Show the least cost at each ratio, for labels or centers.

    Your own --labels, --centers or --with is marked. The axiom is core by default, or pf with
    --centers, --candidates or --keep.
    """
    alphas = [plans.target_ratio(x) for text in targets or () for x in text.split(",")] or None
    shown = exhibits.Exhibits(plot=plot, json=json)
    shown.check([out], [*source.files, *given.files])
    has_sites = bool(given.centers or given.candidates or keep)
    axiom = axiom or ("pf" if has_sites else "core")
    from propfair.algorithms.optimise.frontier import frontier as sweeping

    if plain_name(axiom) in CENTER_AXIOMS:
        if given.labels or given.noise or loss:
            raise InputError(f"{axiom} is about centers, and takes no --labels, --noise or --loss")
        choice = plans.Choice(given.k, given.candidates, plain_name(axiom), keep, given.quota)
        asked = _about_centers(source, given, choice, plans.Outputs(plot=plot), budget)
    elif has_sites:
        raise InputError(f"{axiom} is about labels, and takes no --centers, --candidates or --keep")
    else:
        question = labelling.Question(given.k, axiom, loss or "average", given.quota, given.seed)
        asked = _about_labels(source, given, question, budget) | shown.limits(budget)
    with working("Searching"):
        found = sweeping.frontier(targets=alphas, **asked)
    shown.write(found, "", budget)
    if out is not None:
        exhibits.write_if_reached(out, found.columns)


def _about_labels(
    source: options.Source,
    given: options.Given,
    question: labelling.Question,
    budget: options.Budget,
) -> dict[str, Any]:
    from propfair.cli.subject import Subject, load

    if given.labels is None and given.algorithm is None:
        return question.arguments(load(source)) | {"noise": given.noise}
    own = Subject(source, given, ["core"], **budget.share(4)).clustering
    counted = {"k": own.quota.k, "quota": own.quota.rule}
    return vars(question) | counted | {"X": own.instance, "labels": own.labels}


def _about_centers(
    source: options.Source,
    given: options.Given,
    choice: plans.Choice,
    outputs: plans.Outputs,
    budget: options.Budget,
) -> dict[str, Any]:
    from propfair.cli.subject import Subject

    planning = plans.Planning(source, choice, outputs, budget)
    if given.algorithm is not None:
        placed = Subject(source, given, [choice.axiom], **budget.share(4)).placed
        own = {name: placed.get(name) for name in ("centers", "center_indices")}
    else:
        own = {} if given.centers is None else planning.present(given.centers)
    return planning.arguments() | own | {"k": given.k if given.centers else planning.k}
