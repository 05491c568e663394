"""What public functions accept as data and as a clustering, turned into the package's types."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.clustering import Clustering
from propfair.instances.gate import admitted, is_frame, is_graph, is_pandas
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric, metric_name
from propfair.instances.quota import Quota, QuotaRule
from propfair.instances.weights import Weighting
from propfair.reading.column_roles import Labels, find_column, names_a_column
from propfair.reading.fitted import Fitted, is_model
from propfair.reading.frames import (
    frame_distances,
    frame_roles,
    point_values,
    reserving,
    table_instance,
)
from propfair.reading.labels import NOISE_CHOICES, in_order, labels_of_clusters
from propfair.reading.pair_tables import refuse_pair_table
from propfair.reading.weights import Weights

_NOISE_LABELS = (-1, -2, -3, "-1", "-2", "-3")  # HDBSCAN has three kinds


def with_note(instance: Instance, *notes: str) -> Instance:
    return replace(instance, notes=(*instance.notes, *notes))


def as_data(X: Any, metric: Metric | None = None) -> Any:
    """X as an Instance, or as the gate admits it."""
    if isinstance(X, Instance):
        return X
    if is_graph(X):
        return Instance.from_graph(X)
    return admitted(X, distances=is_precomputed(metric), sparse=True)


def is_precomputed(metric: Metric | None) -> bool:
    return metric is not None and metric_name(metric) == "precomputed"


def as_instance(X: Any, metric: Metric | None = None, *, weights: Any = None) -> Instance:
    """Points, distances, a graph or an instance."""
    data = as_data(X, metric)
    return _agents(data, metric, Weights.of(X, weights, data))


def _agents(
    data: Any, metric: Metric | None, weights: Weights, ignore: Sequence[Hashable] = ()
) -> Instance:
    """`ignore` names columns of a frame."""
    precomputed = is_precomputed(metric)
    if isinstance(data, Instance):
        instance = data if metric is None or data.measures_by(metric) else _remeasured(data, metric)
    elif is_frame(data) and data.empty:
        raise InputError("the DataFrame is empty")
    elif is_frame(data) and precomputed:
        instance = frame_distances(weights.rest_of(data).drop(columns=list(ignore)))
    elif precomputed:
        instance = Instance.from_distances(data)
    elif is_pandas(data):
        frame = data if is_frame(data) else data.to_frame()
        return _rows(frame, metric, weights, ignore)[0]
    else:
        instance = Instance.from_points(data, metric=metric)
        if metric is None and instance.points is not None:
            refuse_pair_table(instance.points)
    return weights.attached(instance)


def _rows(
    frame: Any,
    metric: Metric | None,
    weights: Weights,
    ignore: Sequence[Hashable] = (),
    labels: Callable[[Sequence[Hashable]], Labels] | None = None,
) -> tuple[Instance, Any]:
    """The rows of a frame as points, and the `labels` for their ids."""
    if weights.column is not None:
        ignore = [*ignore, weights.column]
    roles = frame_roles(frame, ignore, metric)
    ids = roles.ids or range(len(frame))
    roles, found = replace(roles, notes=(*roles.notes, *weights.notes)), labels and labels(ids)
    values_of = partial(point_values, metric=metric)
    instance = table_instance(frame, roles, values_of, metric, found, weights.in_order(ids))
    copied = found and found.title not in frame.columns[roles.features] and found.title
    return reserving(instance, *ignore, copied or None), found


def _remeasured(instance: Instance, metric: Metric) -> Instance:
    if instance.points is None or is_precomputed(metric):
        raise InputError(
            f"metric={metric_name(metric)!r} does not apply to an instance whose distances are "
            f"{instance.metric}"
        )
    measured = instance.measured(instance.points, metric)
    kept = [note for note in instance.notes if "great-circle" not in note]
    return replace(measured, notes=(*kept, *measured.notes))


def as_clustering(
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[Iterable[int]] | None = None,
    k: int | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
    weights: Any = None,
    quota: QuotaRule | None = None,
) -> Clustering:
    """`labels` is a sequence, a Series, a dict by id, a column of X, or a fitted estimator."""
    if noise is not None and noise not in NOISE_CHOICES:
        raise InputError(f"unknown noise {noise!r}: choose singletons, drop or cluster")
    if isinstance(X, Clustering):
        if labels is None and clusters is None:
            asked = X.quota.k if k is None and (weights is None or not X.k_inferred) else k
            instance = as_instance(X.instance, metric, weights=weights)
            rule = X.quota.rule if quota is None else quota
            counted = _counted(instance, X.labels, X.names, asked, rule)
            return replace(counted, k_inferred=X.k_inferred and k is None)
        X = X.instance
    if (labels is None) == (clusters is None):
        raise InputError("give the clustering as either labels or clusters=")
    if clusters is not None:
        if is_graph(X) and set(X) == set(range(len(X))) and list(X) != sorted(X):
            raise InputError(
                "integers in clusters= are positions, but these nodes are in another order: pass "
                "the labels as a dict by node"
            )
        instance, found = _labelled(X, None, metric, weights, clusters)
    elif is_model(labels):
        model = Fitted.of(labels, X, weights)
        instance = (model.without_unmeasured() if noise == "drop" else model).instance(metric)
        found, k = in_order(model.labels(), instance.ids, None), model.k if k is None else k
    else:
        if not is_pandas(labels):  # an algorithm's result knows the k that was asked for
            k = getattr(labels, "k", None) if k is None else k
        instance, found = _labelled(X, labels, metric, weights)
    codes, names, loners = found.codes, list(found.names), 0
    if not set(names).isdisjoint(_NOISE_LABELS):
        if noise == "singletons" and not instance.divisible:  # each copy of a row is a cluster
            noisy = np.array([name in _NOISE_LABELS for name in names])[codes]
            loners = int((instance.copies[noisy] - 1).clip(0).sum())
        instance, codes, names = _without_noise(instance, codes, names, noise)
    return _counted(instance, codes, names, k, quota, loners)


def _labelled(
    X: Any, labels: Any, metric: Metric | None, weights: Any, clusters: Any = None
) -> tuple[Instance, Labels]:
    """The agents and their labels, in one order. A column that holds the labels is no feature."""

    given, labels = labels, labels if is_pandas(labels) else getattr(labels, "labels", labels)

    def ordered(ids: Sequence[Hashable]) -> Labels:
        found = in_order(labels if clusters is None else labels_of_clusters(clusters, ids), ids, X)
        return Labels(found.codes, found.names, found.title, labels is given and clusters is None)

    data, held = as_data(X, metric), []
    titles = list(data.columns) if is_frame(data) and len(data) else []
    weights = Weights.of(X, weights, data)
    if titles and names_a_column(labels, titles):
        column = data.iloc[:, find_column(titles, labels)]
        labels, held = column.to_numpy(), [column.name] * (len(titles) > 1)
        if held == [weights.column]:
            raise InputError(f"the column {column.name!r} is named for two uses")
    elif titles and not is_precomputed(metric):
        return _rows(data, metric, weights, labels=ordered)
    elif (
        not is_frame(labels) and getattr(labels, "name", None) in titles and len(titles) > len(data)
    ):
        held = [labels.name]
    instance = _agents(data, metric, weights, held)
    if held:
        instance = with_note(instance, f"The column {held[0]} holds the labels.")
    return instance, ordered(instance.ids)


def _without_noise(
    instance: Instance, codes: Agents, names: list[Hashable], noise: str | None
) -> tuple[Instance, Agents, list[Hashable]]:
    marks = np.array([name in _NOISE_LABELS for name in names])
    noisy, first = marks[codes], int(marks.argmax())
    count = int(noisy.sum())
    if noise is None:
        found = " or ".join(str(name) for name in names if name in _NOISE_LABELS)
        raise InputError(
            f"{count:,} of the labels are {found}, which marks noise: set noise (--noise) to "
            "singletons, drop or cluster, or rename the clusters if they are real ones"
        )
    kept = ~marks
    kept[first] = noise == "cluster"
    codes = (kept.cumsum() - 1)[np.where(noisy, first, codes)]
    names = list(compress(names, kept))
    if noise == "cluster":
        return with_note(instance, f"The {count:,} noise points form one cluster."), codes, names
    if noise == "drop":
        if not instance.weight(rest := np.flatnonzero(~noisy)):
            raise InputError("every label marks noise, so no agent is left")
        note = f"Dropped {count:,} noise points. Positions count the rest; ids are unchanged."
        kept_rows = instance.subset(rest)
        if kept_rows.divisible:  # the weights that are left may be whole, or of another size
            kept_rows = replace(kept_rows, weighting=Weighting.of(kept_rows.weights, len(rest)))
        return with_note(kept_rows, note), codes[rest], names
    codes[noisy] = len(names) + np.arange(count)
    names += [f"noise {instance.ids[agent]}" for agent in np.flatnonzero(noisy).tolist()]
    return with_note(instance, f"Each of {count:,} noise points is a cluster."), codes, names


def _counted(
    instance: Instance,
    codes: Agents,
    names: Sequence[Hashable],
    k: int | None,
    rule: QuotaRule | None,
    further: int = 0,
) -> Clustering:
    """`further` clusters count toward k, but have no label of their own."""
    weightless = instance.agents is not instance.everyone  # a cluster of such rows is none
    used = further + (len(np.unique(codes[instance.agents])) if weightless else len(names))
    quota = Quota.of(instance, used if k is None else k, rule)
    if used > quota.k:
        raise InputError(f"the labels name {used:,} clusters, more than k = {k}")
    return Clustering(instance, codes, names, quota, k is None)
