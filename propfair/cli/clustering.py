"""The clustering that a command is given: labels, or an algorithm to run."""

from typing import TYPE_CHECKING, Any

from propfair.cli.options import Source
from propfair.cli.output import notice
from propfair.errors import InputError

if TYPE_CHECKING:
    from propfair.algorithms.registry import Clustered
    from propfair.instances.clustering import Clustering
    from propfair.reading.files.datasets import Dataset


def given_clustering(
    source: Source,
    labels: str | None,
    algorithm: str | None,
    k: int | None,
    noise: str | None = None,
    seed: int = 0,
    **settings: Any,
) -> "Clustering":
    """From `--labels` or `--with`. `settings` go to the algorithm."""
    if labels is not None and algorithm is not None:
        raise InputError("give either --labels or --with, not both")
    dataset = source.load(labels)
    outcome = None if algorithm is None else run(dataset, algorithm, k, seed=seed, **settings)
    return clustering_of(dataset, outcome, k, noise)


def run(dataset: "Dataset", algorithm: str, k: int | None, **settings: Any) -> "Clustered":
    from propfair.algorithms.registry import find_algorithm

    found = find_algorithm(algorithm, limit_all=True, **settings)
    k = dataset.k if k is None else k
    if k is None:
        raise InputError(f"--with {algorithm} needs the number of clusters: give -k")
    outcome = found(dataset.instance, k)
    if outcome.remark:
        notice(outcome.remark)
    return outcome


def clustering_of(
    dataset: "Dataset", outcome: "Clustered | None", k: int | None, noise: str | None = None
) -> "Clustering":
    """The algorithm's labels if one was run, else the data set's."""
    from propfair.reading.inputs import as_clustering

    labels = dataset.labels if outcome is None else outcome.labels
    if labels is None:
        raise InputError("give a clustering: --labels COLUMN|FILE, or --with ALGORITHM and -k")
    return as_clustering(dataset.instance, labels, k=dataset.k if k is None else k, noise=noise)
