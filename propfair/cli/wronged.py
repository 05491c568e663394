"""`propfair wronged`."""

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from propfair.cli import options
from propfair.cli.options import factor, listed, or_own
from propfair.cli.output import INTERRUPTED, check_outputs, notice, print_json, show, working
from propfair.errors import InputError
from propfair.registry import CENTER_AXIOMS, LABEL_AXIOMS
from propfair.report.figure_files import check_figure_path
from propfair.report.table_files import check_table_path, write_table

_AXIOMS = f"{or_own(*LABEL_AXIOMS, 'pf')} By default core for labels, pf for centers."
_SECONDS_PER_PICTURE = 1.0


def wronged(
    *,
    given: options.Given,
    axiom: Annotated[str | None, Option(metavar="A", help=_AXIOMS)] = None,
    loss: Annotated[
        str | None, Option(metavar="L", help=f"{options.loss_help()} By default average.")
    ] = None,
    alpha: Annotated[
        str, Option("--alpha", metavar="ALPHA", help="A group counts if it gains more than this.")
    ] = "1",
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Break the shares down by this column. It can be repeated."),
    ] = None,
    json: options.Json = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the verdicts: .png, .svg or .pdf.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write one self-contained page.")
    ] = None,
    out: options.TableOut = None,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Find everyone who is in some group that would gain, and their share of the population."""
    allowed = factor(alpha, "--alpha")
    check_outputs([plot, report, out], [*source.files, *given.files])
    check_figure_path(plot)
    check_table_path(out)
    from propfair.audit.wronged.verdicts import covered_axiom, wronged_agents
    from propfair.cli.subject import Subject, default_axioms
    from propfair.reading.user_columns import UserColumns

    usual = "core" if "core" in default_axioms(given, bool(loss)) else "pf"
    covered_axiom(axiom := listed([axiom or usual])[0])
    if axiom in CENTER_AXIOMS and loss:
        raise InputError("PF has no loss: leave out --loss, or choose --axiom core or fjr")
    aim = {} if axiom in CENTER_AXIOMS else {"axiom": axiom, "loss": loss or "average"}
    subject = Subject(source, given, [axiom], **aim, **budget.share(2))
    columns, name = list[Hashable](by or []), subject.dataset.name
    for column in columns:  # a slip is named before the search
        UserColumns(subject.dataset.instance).named(column)
    asked: dict[str, Any] = subject.arguments(axiom) | aim | {"axiom": axiom, "alpha": allowed}
    budget.set_aside(_SECONDS_PER_PICTURE * ((plot is not None) + (report is not None)))
    with working("Searching"):
        found = wronged_agents(**asked, **budget.share())
    if json:
        print_json({"data": name, **found.to_dict(columns)})
    else:
        show(str(found.summary(columns)))
    if found.interrupted:
        notice("Interrupted. No file written.")
        raise Exit(INTERRUPTED)
    if out is not None:
        write_table(out, found.rows())
    if plot is not None:
        found.plot(plot, columns)
    if report is not None:
        found.report(report, name, columns)
