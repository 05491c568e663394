"""`propfair least-quota`."""

from typing import Annotated

from typer import Exit, Option

from propfair.cli import options
from propfair.cli.options import factor, listed, or_own
from propfair.cli.output import INTERRUPTED, print_json, show, working
from propfair.errors import InputError
from propfair.registry import AXIOMS, CENTER_AXIOMS

_AXIOMS = f"{or_own(*AXIOMS)} By default core for labels, prf for centers."


def least_quota(
    *,
    given: options.Given,
    axiom: Annotated[str | None, Option(metavar="A", help=_AXIOMS)] = None,
    loss: Annotated[
        str | None, Option(metavar="L", help=f"{options.loss_help()} By default average.")
    ] = None,
    alpha: Annotated[str, Option("--alpha", metavar="ALPHA", help="The ratio to allow.")] = "1",
    json: options.Json = False,
    cross_check: options.CrossCheck = False,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Find how large a group must be before it has no complaint.

    That is the least whole quota at which the ratio is at most ALPHA. --quota is only for --with.
    """
    allowed = factor(alpha, "--alpha")
    if given.quota is not None and given.algorithm is None:
        raise InputError("this command looks for the quota: --quota is only for --with")
    from propfair.audit import least_quota as search
    from propfair.cli.subject import Subject, default_axioms
    from propfair.report.setting import Setting

    axiom = listed([axiom or default_axioms(given, bool(loss))[0]])[0]
    aim = {"loss": loss or "average"} | ({} if axiom in CENTER_AXIOMS else {"axiom": axiom})
    subject = Subject(source, given, [axiom], **aim, **budget.share(2))
    asked = {name: value for name, value in subject.arguments(axiom).items() if name != "quota"}
    asked |= aim | {"axiom": axiom, "alpha": allowed, "cross_check": cross_check}
    budget.set_aside(0)
    with working("Searching"):
        found = search.least_quota(labels=asked.pop("centers", None), **asked, **budget.share())
    about = Setting(found.instance)
    if json:
        print_json({"data": subject.dataset.name, **about.to_dict(), **found.to_dict()})
    else:
        show(f"{about}\n\n{found}")
    if found.interrupted:
        raise Exit(INTERRUPTED)
