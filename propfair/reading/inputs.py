"""What public functions accept as data and as a clustering, turned into the package's types."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.clustering import Clustering
from propfair.instances.gate import admitted, is_frame, is_graph, is_pandas
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric, metric_name
from propfair.instances.quota import Quota, QuotaRule
from propfair.reading.column_roles import Labels, find_column
from propfair.reading.fitted import Fitted, is_model
from propfair.reading.frames import feature_values, frame_instance, frame_roles, table_instance
from propfair.reading.labels import NOISE_CHOICES, in_order, labels_of_clusters
from propfair.reading.pair_tables import refuse_pair_table
from propfair.reading.weights import weighted

_NOISE_LABELS = (-1, -2, -3, "-1", "-2", "-3")  # HDBSCAN has three kinds


def with_note(instance: Instance, *notes: str) -> Instance:
    return replace(instance, notes=(*instance.notes, *notes))


def as_data(X: Any, metric: Metric | None = None) -> Any:
    """X as an Instance, or as the gate admits it."""
    if isinstance(X, Instance):
        return X
    return Instance.from_graph(X) if is_graph(X) else admitted(X, distances=is_precomputed(metric))


def is_precomputed(metric: Metric | None) -> bool:
    return metric is not None and metric_name(metric) == "precomputed"


def as_instance(
    X: Any, metric: Metric | None = None, ignore: Sequence[Hashable] = (), weights: Any = None
) -> Instance:
    """Points, distances, a graph or an instance. `ignore` names columns of a frame."""
    return weighted(_agents(X, metric, ignore), weights)


def _agents(X: Any, metric: Metric | None, ignore: Sequence[Hashable]) -> Instance:
    X, precomputed = as_data(X, metric), is_precomputed(metric)
    if isinstance(X, Instance):
        return X if metric is None or X.measures_by(metric) else _remeasured(X, metric)
    if is_frame(X):
        return frame_instance(X, "precomputed" if precomputed else metric, ignore)
    if precomputed:
        return Instance.from_distances(X)
    if is_pandas(X):
        return frame_instance(X.to_frame(), metric)
    instance = Instance.from_points(X, metric=metric)
    if metric is None and instance.points is not None:
        refuse_pair_table(instance.points)
    return instance


def _remeasured(instance: Instance, metric: Metric) -> Instance:
    if instance.points is None or is_precomputed(metric):
        raise InputError(
            f"metric={metric_name(metric)!r} does not apply to an instance whose distances are "
            f"{instance.metric}"
        )
    measured = Instance.from_points(instance.points, metric=metric, columns=instance.columns)
    kept = [note for note in instance.notes if "great-circle" not in note]
    notes = (*kept, *measured.notes)
    return replace(measured, ids=instance.ids, notes=notes, weighting=instance.weighting)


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
            asked = X.quota.k if k is None and not X.k_inferred else k
            instance = as_instance(X.instance, metric, weights=weights)
            rule = X.quota.rule if quota is None else quota
            return _counted(instance, X.labels, X.names, asked, rule)
        X = X.instance
    if (labels is None) == (clusters is None):
        raise InputError("give the clustering as either labels or clusters=")
    if clusters is not None:
        if is_graph(X) and set(X) == set(range(len(X))) and list(X) != sorted(X):
            raise InputError(
                "integers in clusters= are positions, but these nodes are in another order: pass "
                "the labels as a dict by node"
            )
        instance, found = _labelled(X, None, metric, clusters)
    elif is_model(labels):
        model = Fitted.of(labels, X)
        instance = (model.without_unmeasured() if noise == "drop" else model).instance(metric)
        found, k = in_order(model.labels(), instance.ids, None), model.k if k is None else k
    else:
        if not is_pandas(labels):  # an algorithm's result knows the k that was asked for
            k = getattr(labels, "k", None) if k is None else k
        instance, found = _labelled(X, labels, metric)
    instance, codes, names = weighted(instance, weights), found.codes, list(found.names)
    if not set(names).isdisjoint(_NOISE_LABELS):
        instance, codes, names = _without_noise(instance, codes, names, noise)
    return _counted(instance, codes, names, k, quota)


def _labelled(
    X: Any, labels: Any, metric: Metric | None, clusters: Any = None
) -> tuple[Instance, Labels]:
    """The agents and their labels, in one order. A column that holds the labels is no feature."""

    given, labels = labels, labels if is_pandas(labels) else getattr(labels, "labels", labels)

    def ordered(ids: Sequence[Hashable]) -> Labels:
        return in_order(labels if clusters is None else labels_of_clusters(clusters, ids), ids, X)

    data, held = as_data(X, metric), []
    titles = list(data.columns) if is_frame(data) and len(data) else []
    if titles and _names_a_column(labels, titles):
        column = data.iloc[:, find_column(titles, labels)]
        labels, held = column.to_numpy(), [column.name] * (len(titles) > 1)
    elif titles and not is_precomputed(metric):
        roles, verbatim = frame_roles(data), labels is given and clusters is None
        found = ordered(roles.ids or range(len(data)))._replace(verbatim=verbatim)
        return table_instance(data, roles, feature_values, metric, found), found
    elif getattr(labels, "name", None) in titles and len(titles) > len(data):
        held = [labels.name]
    instance = as_instance(data, metric, held)
    if held:
        instance = with_note(instance, f"The column {held[0]} holds the labels.")
    return instance, ordered(instance.ids)


def _names_a_column(labels: Any, titles: list[Hashable]) -> bool:
    if isinstance(labels, tuple):  # a name in a MultiIndex, or else the labels themselves
        return labels in [title for title in titles if isinstance(title, tuple)]
    return isinstance(labels, str | Integral) and not isinstance(labels, bool)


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
        if not names:
            raise InputError("every label marks noise, so no agent is left")
        rest = np.flatnonzero(~noisy)
        note = f"Dropped {count:,} noise points. Positions count the rest; ids are unchanged."
        return with_note(instance.subset(rest), note), codes[rest], names
    codes[noisy] = len(names) + np.arange(count)
    names += [f"noise {instance.ids[agent]}" for agent in np.flatnonzero(noisy).tolist()]
    return with_note(instance, f"Each of {count:,} noise points is a cluster."), codes, names


def _counted(
    instance: Instance,
    codes: Agents,
    names: Sequence[Hashable],
    k: int | None,
    rule: QuotaRule | None,
) -> Clustering:
    weightless = instance.agents is not instance.everyone  # a cluster of such rows is none
    used = len(np.unique(codes[instance.agents])) if weightless else len(names)
    quota = Quota.of(instance, used if k is None else k, rule)
    if used > quota.k:
        raise InputError(f"the labels name {used:,} clusters, more than k = {k}")
    return Clustering(instance, codes, names, quota, k is None)
