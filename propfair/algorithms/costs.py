"""The usual costs of a clustering, from its distances alone."""

from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.metrics import Metric
from propfair.instances.pair_limit import check_clusters_paired
from propfair.reading.inputs import as_clustering

COSTS = ("within-cluster", "k-means", "k-medoids")


def clustering_costs(
    X: Any,
    labels: Any = None,
    *,
    metric: Metric | None = None,
    noise: str | None = None,
    weights: Any = None,
) -> dict[str, float]:
    """Three costs, each summed over the clusters C, with pairs counted once.

    Within-cluster distance is Σ d(i,j) / |C|. k-means is Σ d(i,j)² / |C|, which for Euclidean
    points is scikit-learn's inertia. k-medoids is the least Σ d(i,m) over the members m.
    A row counts as often as its weight says. A directed pair counts as the mean of its two ways.

    Parameters
    ----------
    X, labels, metric, noise, weights
        The agents and their clustering, as for `audit_core`.

    Returns
    -------
    dict
        The costs, under the keys "within-cluster", "k-means" and "k-medoids".

    Examples
    --------
    >>> import propfair as pf
    >>> pf.clustering_costs([0, 1, 10, 13], [0, 0, 1, 1])
    {'within-cluster': 2.0, 'k-means': 5.0, 'k-medoids': 4.0}
    """
    clustering = as_clustering(X, labels, metric=metric, noise=noise, weights=weights)
    instance = clustering.instance
    if instance.loss_function is not None:
        raise InputError("costs need distances, but the instance has only a loss function")
    check_clusters_paired(clustering, "the costs")
    within = means = medoids = 0.0
    labelled = clustering.labels[instance.agents]
    for label in np.unique(labelled):
        members = instance.agents[labelled == label]
        mass = instance.in_user_weights(instance.copies[members]).astype(np.float64)
        shares = mass / mass.sum()
        sums = np.zeros(len(members))  # of the distances to each member
        for piece, block in instance.blocks(members, members):
            if block.dtype == object:
                distances = np.vectorize(instance.in_user_units, otypes=[float])(block)
            else:
                distances = block * float(instance.unit)
            sums += mass[piece] @ distances
            means += float(mass[piece] @ distances**2 @ shares) / 2
        within += float(sums @ shares) / 2
        medoids += float(sums.min())
    return dict(zip(COSTS, (within, means, medoids), strict=True))
