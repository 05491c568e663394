"""`propfair cluster`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from propfair.cli import options
from propfair.cli.budget import Budget
from propfair.cli.clustering import run
from propfair.cli.options import Candidates
from propfair.cli.output import check_outputs, notice, print_json
from propfair.cli.progress import working
from propfair.cli.subject import given_candidates
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.registry import plain_name
from propfair.report.table_files import check_table_path, write_delimited, write_table

if TYPE_CHECKING:
    from propfair.algorithms.registry import Clustered
    from propfair.reading.files.datasets import Dataset


def cluster(
    source: options.Source,
    algorithm: options.With = "greedy-capture",
    k: options.K = None,
    loss: options.LossNames = "average",
    axiom: options.AxiomName = "core",
    candidates: Candidates = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Write the labels as CSV, TSV or xlsx."),
    ] = None,
    centers_out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the centers, in DATA's units.")
    ] = None,
    json: options.Json = False,
    solver: options.Solver = "auto",
    time_limit: options.TimeLimit = 60,
    workers: options.Workers = None,
    seed: options.Seed = 0,
) -> None:
    """Cluster the data, and print each agent's id and cluster as CSV.

    --loss is for greedy-cohesive and fairest, and --axiom for fairest.
    """
    budget = Budget(time_limit)
    Effort.start(solver, None, workers)
    check_outputs([out, centers_out], [source.data, candidates])
    check_table_path(out)
    check_table_path(centers_out)
    dataset = source.load()
    from propfair.algorithms.registry import CHOOSE_AMONG_CANDIDATES
    from propfair.instances.quota import Quota
    from propfair.report.setting import Setting

    if candidates is not None and plain_name(str(algorithm)) not in CHOOSE_AMONG_CANDIDATES:
        raise InputError(f"--candidates is for {' and '.join(CHOOSE_AMONG_CANDIDATES)}")
    offered, _ = given_candidates(candidates, source, dataset)
    budget.set_aside(0)
    solving = {"solver": solver, "workers": workers, "time_limit": budget.share()}
    with working("Clustering"):
        outcome = run(
            dataset,
            str(algorithm),
            k,
            seed=seed,
            candidates=offered,
            loss=loss,
            axiom=axiom,
            **solving,
        )
    instance, labels = dataset.instance, outcome.labels.tolist()
    about = Setting(instance, Quota.of(instance, k or dataset.k), clusters=len(set(labels)))
    columns: dict[str, Any] = {"id": instance.ids, "cluster": labels}
    if centers_out is not None:
        write_table(centers_out, _center_columns(outcome, dataset, str(algorithm)))
    if out is not None:
        write_table(out, columns)
    if json:
        found = {"ids": instance.ids, "labels": labels, "center_indices": outcome.center_indices}
        centers = _center_points(outcome, dataset)
        print_json(
            {
                "data": dataset.name,
                **about.to_dict(),
                "with": algorithm,
                **found,
                "centers": centers,
            }
        )
    elif out is None:
        write_delimited(sys.stdout, columns, ",")
    for line in about.lines:
        notice(line)


def _center_points(outcome: "Clustered", dataset: "Dataset") -> Any:
    """The centers in the units of the file, if they have coordinates."""
    if dataset.raw_points is None:
        return None
    if outcome.center_indices is not None:
        return dataset.raw_points[outcome.center_indices]
    if outcome.centers is None or dataset.scaling is None:
        return outcome.centers
    return outcome.centers * dataset.scaling[1] + dataset.scaling[0]


def _center_columns(outcome: "Clustered", dataset: "Dataset", algorithm: str) -> dict[str, Any]:
    instance, points = dataset.instance, _center_points(outcome, dataset)
    if points is not None:
        names = instance.columns or [str(column + 1) for column in range(points.shape[1])]
        plain = len(set(names)) == len(names) and not any(name.isdigit() for name in names)
        names = names if plain else [f"feature {column + 1}" for column in range(len(names))]
        return dict(zip(names, points.T, strict=True))
    if outcome.center_indices is not None:
        return {"id": [instance.ids[agent] for agent in outcome.center_indices]}
    if outcome.centers is None:
        raise InputError(f"{algorithm} gives no centers: use kmeans, kmedoids or sear")
    distances = {f"to center {center}": column for center, column in enumerate(outcome.centers.T)}
    return {"id": instance.ids, **distances}
