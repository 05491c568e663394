"""The usual costs of a clustering, from its distances alone."""

from typing import Any

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.pair_limit import check_clusters_paired
from propfair.models.loss import clusters_of
from propfair.reading.inputs import as_clustering

COSTS = ("within-cluster", "k-means", "k-medoids")
_FEW = 1_000  # rows, whose pairs are summed about as quickly as their distances to a mean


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
    weights = user_mass(instance)
    for members in clusters_of(instance, clustering.labels):
        mass = weights[members]
        shares = mass / mass.sum()
        sums = np.zeros(len(members))  # of the distances to each member
        for piece, block in instance.blocks(members, members):
            distances = in_user_floats(instance, block)
            sums += mass[piece] @ distances
            means += float(mass[piece] @ distances**2 @ shares) / 2
        within += float(sums @ shares) / 2
        medoids += float(sums.min())
    return dict(zip(COSTS, (within, means, medoids), strict=True))


def kmeans_cost(instance: Instance, labels: Agents, effort: Effort = UNLIMITED) -> float:
    """The k-means cost alone."""
    weights, cost = user_mass(instance), 0.0
    for members in clusters_of(instance, labels):
        mass = weights[members]
        shares = mass / mass.sum()
        if instance.space is not None and is_costed_by_means(instance):
            points = instance.space.coordinates[members]
            points = in_user_floats(instance, points - points[0])
            cost += float(mass @ ((points - shares @ points) ** 2).sum(axis=1))
            continue
        for piece, block in instance.blocks(members, members, effort):
            cost += float(mass[piece] @ in_user_floats(instance, block) ** 2 @ shares) / 2
    return cost


def is_costed_by_means(instance: Instance) -> bool:
    """Whether `kmeans_cost` measures no pairs, and so takes hardly any time."""
    has_means = instance.space is not None and not instance.space.is_sparse
    return has_means and is_euclidean(instance) and instance.n > _FEW


def is_euclidean(instance: Instance) -> bool:
    """Whether the distances are known to be those of points in a Euclidean space."""
    return instance.metric == "euclidean"


def user_mass(instance: Instance) -> Floats:
    return instance.in_user_weights(instance.copies).astype(np.float64)


def in_user_floats(instance: Instance, block: Numbers) -> Floats:
    if block.dtype == object:
        return np.vectorize(instance.in_user_units, otypes=[float])(block)
    return block * float(instance.unit)


def squared_distances(instance: Instance, rows: Agents) -> Floats:
    """As the k-means cost counts them: in the user's units, and the mean of the two ways."""
    squares = in_user_floats(instance, instance.block(rows, rows)) ** 2
    return (squares + squares.T) / 2


def check_squares_fit(instance: Instance) -> None:
    """Sums of squared distances, times two weights, must neither overflow nor vanish."""
    few, mass = instance.everyone[:_FEW], user_mass(instance)
    reach = max(
        x.max() for _, x in instance.blocks(few[: _FEW**2 // instance.n + 1], instance.everyone)
    )
    size = instance.in_user_units(instance.number(reach))
    if reach and not all(
        1e-100 < size * x < 1e100 for x in (1, float(mass.min()), float(mass.sum()))
    ):
        raise InputError(
            "these distances or weights are too large or too fine for costs: rescale them"
        )
