"""`propfair export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from propfair.cli import options
from propfair.cli.options import factor, listed, or_own
from propfair.cli.output import check_outputs, show
from propfair.registry import LABEL_AXIOMS

_WITH_MODELS = *LABEL_AXIOMS, "prf", "prf-ii", "prf-iii", "cohesion"
_AXIOMS = f"{or_own(*_WITH_MODELS)} By default core for labels, prf for centers."


def export(
    *,
    out: Annotated[
        Path, Option("--out", "-o", metavar="FILE", help="The file to write: .lp or .mps.")
    ],
    given: options.Given,
    axiom: Annotated[str | None, Option(metavar="A", help=_AXIOMS)] = None,
    loss: options.LossName = "average",
    alpha: Annotated[
        str, Option("--alpha", metavar="ALPHA", help="Ask for a group that gains more than this.")
    ] = "1",
    size: options.Size = None,
    below: Annotated[
        str | None, Option(metavar="LOSS", help="For cohesion: ask for losses under this.")
    ] = None,
    presolve: Annotated[
        bool, Option("--presolve", help="Leave out agents who provably are in no such group.")
    ] = False,
    rounded: Annotated[
        bool, Option("--rounded", help="Round rows outward: a smaller model, but a relaxation.")
    ] = False,
    source: options.Source,
) -> None:
    """Write the integer model of an audit as LP or MPS, for any solver."""
    check_outputs([out], [*source.files, *given.files])
    from propfair.audit.export import comment_mark, export_model
    from propfair.cli.subject import (
        Subject,
        candidates_of,
        default_axioms,
        group_size,
        is_centered,
        load,
    )
    from propfair.report.text import count, paragraph

    comment_mark(out)
    axiom = listed([axiom or default_axioms(given, is_centered(loss))[0]])[0]
    asked: dict[str, Any] = {"alpha": factor(alpha, "--alpha"), "loss": loss, "axiom": axiom}
    if axiom == "cohesion" or below is not None:
        dataset = load(source)
        asked |= {"X": dataset.instance, "below": below and factor(below, "--below", least=0)}
        asked["candidates"] = candidates_of(given.candidates, dataset)
        asked["size"] = (
            group_size(dataset, size, given.k, given.quota) if axiom == "cohesion" else None
        )
    else:
        asked |= Subject(source, given, [axiom], loss=loss).arguments(axiom)
    written = export_model(out, **asked, presolve=presolve, rounded=rounded)
    rows = f"{count(written.variables, 'variable')} and {count(written.rows, 'row')}"
    show(paragraph(f"Wrote {out}: {rows}. {written.meaning}"))
