"""`propfair gallery`: constructions with known values."""

from dataclasses import asdict
from fractions import Fraction
from typing import Annotated, Any

from typer import Argument, Exit, Option

from propfair.cli.options import Budget, Json, Out
from propfair.cli.output import NOT_PROVEN, check_outputs, notice, print_json
from propfair.errors import InputError


def gallery(
    *,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="The construction to recompute, or all.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="PARAMETER=VALUE", help="For a family, such as tau=8."),
    ] = None,
    out: Out = None,
    budget: Budget,
    json: Json = False,
) -> None:
    """List the constructions, or recompute one. Exits 1 unless its claims are reproduced."""
    from propfair.gallery.constructions import GALLERY, find_construction
    from propfair.report.text import paragraph, table

    if name in (None, "all") and (settings or out):
        raise InputError("--set and --out need the name of one construction")
    if name is None:
        entries = GALLERY.values()
        listed = [{"name": x.name, "parameters": x.parameters, "shows": x.shows} for x in entries]
        rows = [(x.name, ", ".join(x.parameters), x.shows) for x in entries]
        return print_json({"gallery": listed}) if json else print(table(list(listed[0]), rows))
    from propfair.audit.certificates import write_certificate
    from propfair.gallery.checks import check_gallery, example_certificate

    check_outputs([out], [])
    if out is not None and out.suffix.lower() != ".json":
        raise InputError(f"cannot write {out.name}: a saved instance ends in .json")
    parameters, results = dict(map(_parameter, settings or ())), []
    for one in GALLERY.values() if name == "all" else [find_construction(name)]:
        example = one.example(**parameters)
        if out is not None:
            write_certificate(out, example_certificate(example))
            notice(f"Wrote {out}.")
        checks = [x.to_dict() for x in check_gallery(one.name, **asdict(budget), **parameters)]
        about = {"n": example.instance.n, "k": example.k, **one.parameters, **parameters}
        results.append({"name": one.name, "shows": one.shows, **about, "checks": checks})
        if not json:
            given = ", ".join(f"{key} = {x}" for key, x in about.items() if x is not None)
            print("\n" * (len(results) > 1) + paragraph(f"{one.name} ({given}): {one.shows}"))
            print(table(list(checks[0]), [list(check.values()) for check in checks]), flush=True)
    if json:
        print_json({"gallery": results} if name == "all" else results[0])
    if any(check["status"] != "reproduced" for one in results for check in one["checks"]):
        raise Exit(NOT_PROVEN)


def _parameter(setting: str) -> tuple[str, Any]:
    key, _, text = setting.partition("=")
    try:
        value = Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"--set takes PARAMETER=NUMBER, such as tau=8, not {setting!r}") from None
    return key.strip().lower(), int(value) if value.denominator == 1 else value
