"""`propfair export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from propfair.cli import options
from propfair.cli.cohesive import Size, group_size
from propfair.cli.options import Candidates, CentersFile, factor, listed
from propfair.cli.output import check_outputs, show
from propfair.cli.subject import Subject, default_axioms


def export(
    source: options.Source,
    out: Annotated[
        Path, Option("--out", "-o", metavar="FILE", help="The file to write: .lp or .mps.")
    ],
    labels: options.Labels = None,
    centers: CentersFile = None,
    algorithm: options.With = None,
    k: options.K = None,
    axiom: Annotated[
        str | None,
        Option(
            metavar="A",
            help="core, fjr, prf or cohesion. By default core for labels, and prf for centers.",
        ),
    ] = None,
    loss: options.LossName = "average",
    alpha: Annotated[
        str, Option("--alpha", metavar="ALPHA", help="Ask for a group that gains more than this.")
    ] = "1",
    size: Size = None,
    below: Annotated[
        str | None, Option(metavar="LOSS", help="For cohesion: ask for losses under this.")
    ] = None,
    candidates: Candidates = None,
    noise: options.Noise = None,
    presolve: Annotated[
        bool, Option("--presolve", help="Leave out agents who provably are in no such group.")
    ] = False,
    rounded: Annotated[
        bool, Option("--rounded", help="Round rows outward: a smaller model, but a relaxation.")
    ] = False,
    seed: options.Seed = 0,
) -> None:
    """Write the integer model of an audit as LP or MPS, for any solver."""
    check_outputs([out], [source.data, labels, centers, candidates])
    from propfair.audit.export import comment_mark, export_model
    from propfair.report.text import count, paragraph

    comment_mark(out)
    axiom = listed([axiom or default_axioms(bool(labels), bool(centers), algorithm)[0]])[0]
    asked: dict[str, Any] = {"alpha": factor(alpha, "--alpha"), "loss": loss, "axiom": axiom}
    if axiom == "cohesion" or below is not None:
        dataset = source.load()
        asked |= {"X": dataset.instance, "below": below and factor(below, "--below", least=0)}
        asked["size"] = group_size(dataset, size, k) if axiom == "cohesion" else None
    else:
        given: dict[str, Any] = {"labels": labels, "centers": centers, "candidates": candidates}
        given |= {"algorithm": algorithm, "k": k, "noise": noise, "seed": seed, "loss": loss}
        asked |= Subject.read(source, [axiom], **given).arguments(axiom)
    written = export_model(out, **asked, presolve=presolve, rounded=rounded)
    rows = f"{count(written.variables, 'variable')} and {count(written.rows, 'row')}"
    show(paragraph(f"Wrote {out}: {rows}. {written.meaning}"))
