"""`propfair audit`."""

import math
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from propfair.cli import options, output
from propfair.cli.options import factor, listed, loss_help, or_own
from propfair.cli.output import check_outputs, notice, print_json, show, working
from propfair.errors import InputError
from propfair.registry import AXIOMS, CENTER_AXIOMS, plain_name
from propfair.report.figure_files import check_figure_path, save_figure
from propfair.report.table_files import check_table_path, write_table

if TYPE_CHECKING:
    from propfair.audit.result import Audit

_SECONDS_PER_PICTURE = 0.7
_DEFAULTS = "Repeat it for several. By default core and fjr for labels; prf, pf and up for centers."


def audit(
    *,
    given: options.Given,
    axiom: Annotated[
        list[str] | None, Option(metavar="A", help=f"{or_own(*AXIOMS)} {_DEFAULTS}")
    ] = None,
    loss: Annotated[
        list[str] | None, Option(metavar="L", help=f"{loss_help()} By default average and max.")
    ] = None,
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
    out: options.TableOut = None,
    save: options.Save = None,
    cross_check: options.CrossCheck = False,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Measure how far a clustering is from proportional fairness, and who is wronged."""
    alpha = None if require is None else factor(require, "--require")
    check_outputs([plot, report, out, save], [*source.files, *given.files])
    check_figure_path(plot)
    check_table_path(out)
    from propfair.audit.any_axiom import AnyAxiom
    from propfair.audit.schedule import audit_all
    from propfair.cli.subject import Subject, default_axioms, is_centered
    from propfair.models.loss import Loss, find_losses

    axioms = listed(axiom) or default_axioms(given, bool(loss), is_centered(*listed(loss)))
    definitions = {name: AXIOMS.find(name, AnyAxiom) for name in axioms}
    names = listed(loss) or ["both"] * any(name not in CENTER_AXIOMS for name in axioms)
    losses = list(
        {id(one): one for name in names for one in find_losses(name, centers=True)}.values()
    )
    keys = [(a, x) for a in axioms for x in ([None] if a in CENTER_AXIOMS else losses)]
    if save is not None and len(keys) > 1:
        raise InputError("--save writes one audit: choose it with --axiom and --loss")
    aim: dict[str, Any] = {"loss": losses[0]} if losses else {}  # of an algorithm that optimises
    aim |= {"loss": "both"} if [*map(plain_name, listed(loss))][:1] == ["both"] else {}
    aim |= {"axiom": axioms[0]} if len(axioms) == 1 and keys[0][1] else {}
    subject = Subject(source, given, axioms, losses, **aim, **budget.share(2))

    def run(name: str, loss: Loss | None, **limits: Any) -> "Audit":
        asked = (
            subject.arguments(name, loss)
            | ({"loss": loss} if loss else {})
            | budget.share()
            | limits
        )
        with working(f"Auditing {name}" + (f", {loss}" if loss else "")):
            return definitions[name].audit(**asked, cross_check=cross_check)

    pictures = len(keys) * ((plot is not None) + (report is not None))
    budget.set_aside(_SECONDS_PER_PICTURE * (pictures + 1) if pictures else 0)
    # The audits that are usually quick go first, so that the slow ones inherit their time.
    order = sorted(keys, key=lambda key: (str(key[1]) not in ("max", "None"), key[0][:3] == "prf"))
    seconds = budget.share(1 + (save is not None))["time_limit"]  # a proof repeats the last step
    finished = audit_all([partial(run, *key) for key in order], alpha, seconds)
    started = dict(zip(map(keys.index, order), finished.audits, strict=False))
    if audits := [started[place] for place in sorted(started)]:
        _print(audits, subject.dataset.name, json)
    if finished.interrupted:
        notice(f"Interrupted after starting {len(audits)} of {len(keys)} audits. No file written.")
        raise Exit(output.INTERRUPTED)
    if cross_check and not all(one.found.confirmed_by or one.upper == math.inf for one in audits):
        notice("Some bounds have no second proof: time ran out, or the model is too large.")
    _write_files(audits, subject.dataset.name, plot, report, out)
    if save is not None:
        with output.proving():
            audits[0].save(save, budget.share()["time_limit"])
    if alpha is not None:
        _enforce(audits, alpha, str(require))


def _print(audits: list["Audit"], name: str, json: bool) -> None:
    from propfair.report.summary import audits_text

    setting = audits[0].setting
    if any((other.n, other.k) != (audits[0].n, audits[0].k) for other in audits):
        raise InputError(
            "the labels and the centers differ in n or k: give -k, or audit each alone"
        )
    if not json:
        show(audits_text(setting, [one.summary for one in audits]))
        return
    about = setting.to_dict()
    results = [{k: v for k, v in one.to_dict().items() if k not in about} for one in audits]
    print_json({"data": name, **about, "results": results})
    for note in setting.notes:
        notice(f"Note: {note}")


def _write_files(
    audits: list["Audit"], name: str, plot: Path | None, report: Path | None, out: Path | None
) -> None:
    summaries = [one.summary for one in audits]
    if out is not None:
        write_table(out, _member_columns(audits))
    if plot is None and report is None:
        return
    from propfair.report.audit_figure import audit_figure
    from propfair.report.html import write_page

    scenes = [one.scene() for one in audits]
    if plot is not None:
        save_figure(audit_figure(scenes, summaries), plot)
    if report is not None:
        write_page(report, name, scenes, audits[0].setting, summaries)


def _member_columns(audits: list["Audit"]) -> dict[str, list[Any]]:
    titles = ["axiom", "loss", "id", "cluster", "loss_before", "loss_after"]
    columns: dict[str, list[Any]] = {
        x: [] for x in titles + ["weight"] * audits[0].summary.weighted
    }
    for one in audits:
        members = one.members
        about = [one.axiom] * len(members), [one.loss or ""] * len(members)
        own: list[list[Any]] = [members.ids(), members.clusters(), one.loss_before, one.loss_after]
        for column, cells in zip(
            columns.values(), (*about, *own, one.coalition_weights), strict=False
        ):
            column.extend(cells)
    return columns


def _enforce(audits: list["Audit"], alpha: Fraction, typed: str) -> None:
    """One line, on standard error so that the report or the JSON stands alone."""
    above = [one for one in audits if one.decides(alpha) is False]
    unproven = [one for one in audits if one.decides(alpha) is None]
    if above:
        outcome = f"failed: the ratio is above {typed} for {_titles(above)}."
        outcome += f" It is undecided for {_titles(unproven)}." * bool(unproven)
    elif unproven:
        outcome = f"undecided: the ratio is not proven to be at most {typed}, or above it, for "
        outcome += f"{_titles(unproven)}. A longer --time-limit may decide it."
    else:
        outcome = f"passed: every ratio is proven to be at most {typed}."
    notice(f"--require {outcome}")
    if above or unproven:
        raise Exit(output.NOT_PROVEN)


def _titles(audits: list["Audit"]) -> str:
    return "; ".join(one.title for one in audits)
