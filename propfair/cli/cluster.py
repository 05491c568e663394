"""`propfair cluster`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from propfair.cli import options
from propfair.cli.output import check_outputs, notice, print_json, working
from propfair.errors import InputError
from propfair.registry import plain_name
from propfair.report.table_files import check_table_path, write_delimited, write_table


def cluster(
    *,
    algorithm: options.With = "greedy-capture",
    k: options.K = None,
    quota: options.QuotaName = None,
    loss: options.LossNames = "average",
    axiom: options.AxiomName = "core",
    candidates: options.Candidates = None,
    out: options.TableOut = None,
    centers_out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the centers, in DATA's units.")
    ] = None,
    json: options.Json = False,
    seed: options.Seed = 0,
    budget: options.Budget,
    source: options.Source,
) -> None:
    """Cluster the data, and print each agent's id and cluster as CSV.

    --loss is for greedy-cohesive and fairest, and --axiom for fairest.
    """
    check_outputs([out, centers_out], [*source.files, candidates])
    check_table_path(out)
    check_table_path(centers_out)
    from propfair.algorithms.registry import CHOOSE_AMONG_CANDIDATES
    from propfair.cli.subject import center_columns, load, read_candidates, rule_of, run
    from propfair.instances.quota import Quota
    from propfair.report.setting import Setting

    choosers = *CHOOSE_AMONG_CANDIDATES, "greedy-cohesive"
    if candidates is not None and plain_name(str(algorithm)) not in choosers:
        raise InputError(f"--candidates is for {', '.join(choosers[:-1])} and {choosers[-1]}")
    dataset = load(source)
    listed = read_candidates(candidates, dataset)
    asked: dict[str, Any] = {
        "loss": loss,
        "axiom": axiom,
        "candidates": listed.values if listed else candidates,
    }
    asked |= {"quota": (rule := rule_of(dataset, quota)), "seed": seed}
    budget.set_aside(0)
    with working("Clustering"):
        outcome = run(
            dataset, str(algorithm), k, bool(centers_out), strict=True, **asked, **budget.share()
        )
    centers = dataset.in_file_units(outcome.centers, outcome.center_indices)
    instance, labels = dataset.instance, outcome.labels.tolist()
    about = Setting(instance, Quota.of(instance, k or dataset.k, rule), clusters=len(set(labels)))
    columns: dict[str, Any] = {"id": instance.ids, "cluster": labels}
    if centers_out is not None:
        write_table(centers_out, center_columns(outcome, centers, instance))
    if out is not None:
        write_table(out, columns)
    if json:
        found = {"ids": instance.ids, "labels": labels, "center_indices": outcome.center_indices}
        heading = {"data": dataset.name, **about.to_dict(), "with": algorithm}
        print_json(heading | found | {"centers": centers})
    elif out is None:
        write_delimited(sys.stdout, columns, ",")
    for line in about.lines:
        notice(line)
