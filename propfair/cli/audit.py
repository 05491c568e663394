"""`propfair audit`."""

from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from propfair.cli import options
from propfair.cli.subject import (
    AXIOMS,
    CENTER_AXIOMS,
    Candidates,
    CentersFile,
    Subject,
    chosen,
    chosen_losses,
    default_axioms,
    factor,
)
from propfair.cli.budget import Budget
from propfair.cli.output import INTERRUPTED, NOT_PROVEN, check_outputs, notice, print_json, show
from propfair.audit.schedule import Schedule, decided
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.report.table_files import check_table_path, write_table
from propfair.report.figure_files import check_figure_path, save_figure

if TYPE_CHECKING:
    from propfair.audit.result import Audit

_SECONDS_PER_PICTURE = 0.7


def audit(
    source: options.Source,
    labels: options.Labels = None,
    centers: CentersFile = None,
    algorithm: options.With = None,
    k: options.K = None,
    axiom: Annotated[
        list[str] | None,
        Option(
            metavar="A",
            help=f"{', '.join(AXIOMS)}. Repeat it for several. By default core and fjr for "
            "labels, and prf, pf and up for centers.",
        ),
    ] = None,
    loss: Annotated[
        list[str] | None, Option(metavar="L", help="average or max. Both by default.")
    ] = None,
    candidates: Candidates = None,
    noise: options.Noise = None,
    require: Annotated[
        str | None,
        Option(metavar="ALPHA", help="Exit with 1 unless every ratio is proven at most ALPHA."),
    ] = None,
    json: options.Json = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the coalitions: .png, .svg or .pdf.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write one self-contained page.")
    ] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Write all coalition members as CSV or xlsx."),
    ] = None,
    save: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="Write a certificate of one audit, for propfair verify."),
    ] = None,
    solver: options.Solver = "auto",
    cross_check: options.CrossCheck = False,
    time_limit: options.TimeLimit = 60,
    workers: options.Workers = None,
    seed: options.Seed = 0,
) -> None:
    """Measure how far a clustering is from proportional fairness, and who is wronged."""
    budget, alpha = Budget(time_limit), None if require is None else factor(require, "--require")
    Effort.start(solver, None, workers)
    check_outputs([plot, report, out, save], [source.data, labels, centers, candidates])
    check_figure_path(plot)
    check_table_path(out)
    axioms = chosen(axiom or (), list(AXIOMS), "axiom")
    axioms = axioms or default_axioms(bool(labels or loss), centers is not None, algorithm)
    losses = chosen_losses(loss or ())
    keys = [(a, x) for a in axioms for x in ([None] if a in CENTER_AXIOMS else losses)]
    if save is not None and len(keys) > 1:
        raise InputError("--save writes one audit: choose it with --axiom and --loss")
    subject = Subject.read(
        source,
        axioms,
        labels=labels,
        centers=centers,
        candidates=candidates,
        algorithm=algorithm,
        k=k,
        noise=noise,
        seed=seed,
        loss=losses[0],
        axiom="fjr" if axioms == ["fjr"] else "core",
        solver=solver,
        workers=workers,
        time_limit=budget.share(2),
    )
    solving = {"solver": solver, "workers": workers, "cross_check": cross_check}
    jobs = {key: partial(subject.audit(*key), **solving) for key in keys}
    pictures = len(keys) * ((plot is not None) + (report is not None))
    budget.set_aside(_SECONDS_PER_PICTURE * (pictures + 1) if pictures else 0)
    finished = Schedule(jobs, budget).run(alpha)
    audits = finished.audits
    if audits:
        about, results = _described(audits, subject.dataset.name)
        _print(about, results, json)
    if finished.interrupted:
        notice(f"Interrupted after starting {len(audits)} of {len(keys)} audits. No file written.")
        raise typer.Exit(INTERRUPTED)
    if cross_check and not all(r["confirmed_by"] or r["upper"] == "inf" for r in results):
        notice("Some bounds have no second proof: time ran out, or the model is too large.")
    _write_files(audits, about, results, plot, report, out)
    if save is not None:
        audits[0].save(save)
    if alpha is not None:
        _enforce(audits, results, alpha, str(require))


def _described(audits: list["Audit"], name: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """What the audits share, and what each one found."""
    about = audits[0].setting()
    if any((other.n, other.k) != (about["n"], about["k"]) for other in audits):
        raise InputError(
            "the labels and the centers differ in n or k: give -k, or audit each alone"
        )
    results = [{k: v for k, v in one.to_dict().items() if k not in about} for one in audits]
    return {"data": name, **about}, results


def _print(about: dict[str, Any], results: list[dict[str, Any]], json: bool) -> None:
    from propfair.report.audits import audits_text

    if not json:
        show(audits_text(about, results))
        return
    print_json({**about, "results": results})
    for note in about["notes"]:
        notice(f"Note: {note}")


def _write_files(
    audits: list["Audit"],
    about: dict[str, Any],
    results: list[dict[str, Any]],
    plot: Path | None,
    report: Path | None,
    out: Path | None,
) -> None:
    if out is not None:
        own = ("coalition_ids", "coalition_clusters", "loss_before", "loss_after")
        columns = {
            key: [result[key] or "" for result in results for _ in result["coalition"]]
            for key in ("axiom", "loss")
        }
        for name, key in zip(("id", "cluster", *own[2:]), own, strict=True):
            columns[name] = [value for result in results for value in result[key]]
        write_table(out, columns)
    if plot is None and report is None:
        return
    from propfair.report.html import write_page
    from propfair.report.audit_figure import audit_figure

    scenes = [one.scene() for one in audits]
    if plot is not None:
        save_figure(audit_figure(scenes, results), plot)
    if report is not None:
        write_page(report, about["data"], scenes, about, results)


def _enforce(
    audits: list["Audit"], results: list[dict[str, Any]], alpha: Fraction, typed: str
) -> None:
    from propfair.report.summary import title

    outcomes = [decided(one, alpha) for one in audits]
    for result, holds in zip(results, outcomes, strict=True):
        if not holds:
            fault = "is not proven to be at most" if holds is None else "is above"
            notice(f"--require failed. {title(result)}: the ratio {fault} {typed}.")
    if not all(outcomes):
        raise typer.Exit(NOT_PROVEN)
