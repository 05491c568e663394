"""`propfair export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from propfair.cli import options
from propfair.cli.subject import Candidates, CentersFile, Subject, chosen, default_axioms, factor
from propfair.cli.cohesive import Size, group_size
from propfair.cli.output import check_outputs, show
from propfair.errors import InputError

if TYPE_CHECKING:
    from propfair.audit.export import Export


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
    loss: Annotated[str, Option(metavar="L", help="average or max.")] = "average",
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
    if out.suffix.lower() not in (".lp", ".mps"):
        raise InputError(f"cannot write {out.name}: choose .lp or .mps")
    axiom = axiom or default_axioms(labels is not None, centers is not None, algorithm)[0]
    axiom = chosen([axiom], ("core", "fjr", "prf", "cohesion"), "axiom")[0]
    loss = chosen([loss], ("average", "max"), "loss")[0]
    threshold = factor(alpha, "--alpha")
    if (axiom == "cohesion") != (below is not None):
        raise InputError("--axiom cohesion and --below LOSS go together")
    if below is not None:
        _report(out, _cohesion(out, source, size, k, loss, below, presolve, rounded))
        return
    subject = Subject.read(
        source,
        [axiom],
        labels=labels,
        centers=centers,
        candidates=candidates,
        algorithm=algorithm,
        k=k,
        noise=noise,
        seed=seed,
        loss=loss,
    )
    from propfair.audit.coalition import OBJECTIVES
    from propfair.audit.export import write_model, write_program
    from propfair.audit.centers.prf import prf_program

    if axiom == "prf":
        program = prf_program(**subject.centers, alpha=threshold)
        written = write_program(out, program, f"the PRF ratio is above {alpha}", rounded=rounded)
    else:
        objective = OBJECTIVES[axiom].of(subject.clustering["X"], loss)
        written = write_model(out, objective, threshold, presolve=presolve, rounded=rounded)
    _report(out, written)


def _cohesion(
    out: Path,
    source: options.Source,
    size: int | None,
    k: int | None,
    loss: str,
    below: str,
    presolve: bool,
    rounded: bool,
) -> "Export":
    from propfair.audit.cohesion import CohesionObjective
    from propfair.audit.export import write_model

    limit, dataset = factor(below, "--below", least=0), source.load()
    objective = CohesionObjective(dataset.instance, group_size(dataset, size, k), loss)
    return write_model(out, objective, limit, presolve=presolve, rounded=rounded)


def _report(out: Path, written: "Export") -> None:
    from propfair.report.text import count, paragraph

    size = f"{count(written.variables, 'variable')} and {count(written.rows, 'row')}"
    show(paragraph(f"Wrote {out}: {size}. {written.meaning}"))
