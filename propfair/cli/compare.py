"""`propfair compare`: algorithms side by side on a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from propfair.cli import ranges
from propfair.cli.long_run import Folder, Running, resumable
from propfair.cli.options import Json, QuotaName, Source, quota_rule
from propfair.cli.output import check_outputs, notice, print_result
from propfair.errors import InputError


def compare(
    *,
    k: Annotated[str, Option("-k", "--k", metavar="K", help="Such as 10, 5..25 or 5,10,20.")],
    algorithms: Annotated[
        list[str] | None,
        Option(
            "--with",
            metavar="ALGORITHM",
            help="A name or module:function; may be repeated. By default greedy-capture, "
            "greedy-cohesive-average, greedy-cohesive-max, sear, kmeans and kmedoids.",
        ),
    ] = None,
    size: Annotated[
        int | None, Option(metavar="N", help="Agents per sample: all up to 500 rows, else 100.")
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="How many: 40, or 1 if a sample is all agents.")
    ] = None,
    draw_by: Annotated[
        str | None,
        Option(
            metavar="COLUMN|FILE", help="Draw distinct rows with these chances, each one agent."
        ),
    ] = None,
    quota: QuotaName = None,
    out: Folder = Path("compare-results"),
    running: Running,
    json: Json = False,
    source: Source,
) -> None:
    """Compare algorithms on exact fairness ratios and on cost, over samples and values of k."""
    from propfair.cli.subject import load
    from propfair.report.setting import Setting
    from propfair.studies import compare as study
    from propfair.studies.comparison import FILES

    counts, rule = ranges.counts(k, "-k"), quota_rule(quota)
    if out.is_dir():
        check_outputs([out / name for name in FILES], [*source.files, draw_by])
    if draw_by is not None and source.weights is not None:
        raise InputError("give either --weights or --draw-by, not both")
    # Each sample is standardised instead.
    instance = load(replace(source, standardize=False, weights=draw_by or source.weights)).instance
    chances = None
    if draw_by is not None:
        chances = instance.copies if instance.weights is None else instance.weights
        instance = replace(instance, weighting=None)
    for line in Setting(instance, rescaled=source.standardize).lines:
        notice(line)
    with resumable(out, "compare") as run:
        result = study.compare(
            instance,
            counts,
            algorithms=algorithms or None,
            size=size,
            samples=samples,
            draw_by=chances,
            quota=rule,
            standardize=source.standardize,
            **vars(running),
            **run,
        )
        result.save(out)
    print_result(result, json)
    notice(f"Wrote {', '.join(FILES)} in {out}.")
