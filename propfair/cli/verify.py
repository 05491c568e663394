"""`propfair verify`: run the referee's checker on a certificate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from propfair.cli.output import notice
from propfair.errors import InputError
from propfair.report.escaping import printable

if TYPE_CHECKING:
    from propfair.verify.submission import Shown


def verify(
    file: Annotated[Path, Argument(metavar="FILE", help="A certificate, in JSON.")],
    listing: Annotated[
        bool, Option("--list", help="Print a blocking coalition for each outcome.")
    ] = False,
    latex: Annotated[
        bool, Option("--latex", help="Print the matrix as LaTeX, the verdict as comments.")
    ] = False,
) -> None:
    """Confirm or refute a certificate, by its proof or by enumeration, without the solvers.

    Exits 0 if all that it claims is confirmed, 4 if only part is, 1 if it is refuted, and 2 if
    it is malformed or nothing in it can be checked.
    """
    from propfair import verify as referee

    try:
        certificate = referee.read(file)
        result = referee.verify(certificate, _print_blocked if listing else None, notice, file)
    except referee.Refused as error:
        raise InputError(f"{file}: {error}") from None
    except referee.Refuted as error:
        print(printable(f"Refuted: {error}."))
        raise Exit(referee.REFUTED) from None
    for line in result.lines:
        print(printable(f"% {line}" if latex else line))
    if latex:
        print(_latex(certificate))
    raise Exit(result.status)


def _print_blocked(clusters: list["Shown"], loss: str, coalition: "Shown", gain: str) -> None:
    clustering = " ".join(map(_group, clusters))
    blocked = f"{_group(coalition)} gains {gain}" + f" under {loss} loss" * bool(loss)
    print(printable(f"{clustering}: {'no coalition gains' if gain == '1' else blocked}"))


def _group(group: "Shown") -> str:
    """Locations by number. Three agents at location 2 are 2×3, and candidate 1 is @1."""
    weights, candidate = group
    members = (str(i) if w == 1 else f"{i}×{w}" for i, w in enumerate(weights) if w)
    listed = "{" + ", ".join(members) + "}" if weights else ""
    return listed + ("" if candidate is None else f"@{candidate}")


def _latex(certificate: dict[str, Any]) -> str:
    rows = certificate.get("points", certificate.get("distances"))
    if rows is None or None in rows:
        raise InputError("the file has no full matrix to print")
    rows = [row if isinstance(row, list) else [row] for row in rows]
    counts = certificate.get("counts", certificate.get("weights", [1] * len(rows)))
    is_points, sites = "points" in certificate, _sites(certificate, rows)
    names = [f"x_{{{i + 1}}}" if is_points else str(i) for i in range(len(rows[0]))]
    columns = "rr|" + "r" * len(names)
    body = [[i, counts[i], *row] for i, row in enumerate(rows)]
    if is_points:
        body += [[name, "", *site] for name, site in sites.items()]
    elif sites:
        names, columns = [*names, *sites], f"{columns}|{'r' * len(sites)}"
        body = [[*row, *(site[i] for site in sites.values())] for i, row in enumerate(body)]
    lines = [
        rf"\begin{{array}}{{{columns}}}",
        " & ".join(["", r"\#", *names]) + r" \\ \hline",
        *(" & ".join(map(str, row)) + r" \\" for row in body),
        r"\end{array}",
    ]
    return "\n".join(lines)


def _sites(certificate: dict[str, Any], rows: list[list[Any]]) -> dict[str, list[Any]]:
    """By name, the coordinates of each candidate and center, or its distance from each row."""
    from propfair.reading.files.saved import listed_sites

    has_sites = certificate["format"] != 1 or certificate["claim"] == "centers-ratio"
    return {
        f"{letter}_{{{place}}}": site
        for letter, key in (("c", "candidates"), ("z", "centers"))
        for place, site in enumerate(listed_sites(certificate, key, rows) if has_sites else [])
    }
