"""The picture, the page and the certificate that any optimiser's command can write."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from propfair.cli import options, output
from propfair.report.figure_files import check_figure_path
from propfair.report.table_files import check_table_path, write_table

SECONDS_PER_PICTURE = 1.0

Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw it: .png, .svg or .pdf.")]


@dataclass(frozen=True)
class Exhibits:
    plot: Plot = None
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write one self-contained page.")
    ] = None
    save: options.Save = None
    json: options.Json = False

    def check(self, tables: list[Path | None], inputs: list[str | Path | None]) -> None:
        """Refuse, before any work, what could not be written."""
        output.check_outputs([*tables, self.plot, self.report, self.save], inputs)
        for path in tables:
            check_table_path(path)
        check_figure_path(self.plot)

    def limits(self, budget: options.Budget) -> dict[str, Any]:
        """The options for the search, with time set aside for the output. Call this once."""
        pictures = (self.plot is not None) + (self.report is not None)
        budget.set_aside(SECONDS_PER_PICTURE * (pictures + bool(pictures)))
        limits = budget.share()
        limits["time_limit"] *= 1 if self.save is None else 0.8
        return limits

    def write(self, result: Any, name: str, budget: options.Budget) -> None:
        """Print the result. After Ctrl-C that is all."""
        output.print_result(result, self.json)
        if result.interrupted:
            raise Exit(output.INTERRUPTED)
        if self.plot is not None:
            result.plot(self.plot)
        if self.report is not None:
            result.report(self.report, name)
        if self.save is not None:
            with output.proving():
                result.save(self.save, budget.share()["time_limit"])


def write_if_reached(path: Path, columns: dict[str, Any], reached: bool = True) -> None:
    if reached:
        write_table(path, columns)
    output.notice(
        f"Wrote {path}." if reached else f"Did not write {path}: the target is not reached."
    )
