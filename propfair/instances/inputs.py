"""What public functions accept as data and as a clustering, turned into the package's types."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances import fitted
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.frames import frame_instance
from propfair.instances.instance import Instance
from propfair.instances.labels import (
    NOISE_CHOICES,
    encode,
    labels_in_order,
    labels_of_clusters,
    match_ids,
)
from propfair.instances.metrics import Metric, metric_name
from propfair.instances.roles import copy_of_labels, find_column, names_an_id


@dataclass(frozen=True, eq=False)
class Clustering:
    instance: Instance
    labels: Agents  # each agent's cluster, as a position in `names`
    names: Sequence[Hashable]
    k: int
    k_inferred: bool

    @property
    def quota(self) -> int:
        return quota(self.instance.n, self.k)


def quota(n: int, k: int) -> int:
    """⌈n/k⌉, the size from which a group is entitled to a cluster of its own."""
    return -(-n // k)


def checked_count(count: object, n: int, name: str = "k") -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= int(count) <= n:
        raise InputError(f"{name} must be a whole number from 1 to n = {n}, not {count!r}")
    return int(count)


def with_note(instance: Instance, note: str) -> Instance:
    return replace(instance, notes=(*instance.notes, note))


def as_instance(X: Any, metric: Metric | None = None, ignore: Sequence[Hashable] = ()) -> Instance:
    """Points, a distance matrix or an instance. `ignore` names columns of a DataFrame."""
    if isinstance(X, Instance):
        return X if metric is None or metric_name(metric) == X.metric else _remeasured(X, metric)
    if isinstance(metric, str):
        metric = metric_name(metric)
    if isinstance(X, str | PathLike):
        raise InputError(f"X must be data, not a name: use load_dataset({str(X)!r}).instance")
    if hasattr(X, "toarray"):
        if metric == "precomputed":
            raise InputError("a sparse distance matrix leaves distances out: pass a dense one")
        X = X.toarray()
    if hasattr(X, "iloc"):
        instance = frame_instance(X if X.ndim == 2 else X.to_frame(), metric, ignore)
    elif metric == "precomputed":
        instance = Instance.from_distances(X)
    else:
        instance = Instance.from_points(X, metric=metric)
    if metric is None and instance.points is not None and resembles_distances(instance.points):
        raise InputError(
            'X looks like a distance matrix: pass metric="precomputed", or metric="euclidean" '
            "if its rows are points"
        )
    return instance


def resembles_distances(table: Numbers) -> bool:
    """Square and non-negative with a zero diagonal, and if it is small, symmetric too."""
    if table.ndim != 2 or not 3 <= len(table) == table.shape[1]:
        return False
    noise = abs(table).max() // 10**6 if table.dtype == object else abs(table).max() * 1e-6
    if abs(table.diagonal()).max() > noise or table.min() < -noise or not table.any():
        return False
    return len(table) > 5 or bool(abs(table - table.T).max() <= noise)


def _remeasured(instance: Instance, metric: Metric) -> Instance:
    if instance.points is None or metric == "precomputed":
        raise InputError(
            f"metric={metric_name(metric)!r} does not apply to an instance whose distances are "
            f"{instance.metric}"
        )
    measured = Instance.from_points(instance.points, metric=metric, columns=instance.columns)
    kept = [note for note in instance.notes if "great-circle" not in note]
    return replace(measured, ids=instance.ids, notes=(*kept, *measured.notes))


def unwrap_estimator(X: Any, model: Any, metric: Metric | None = None) -> tuple[Any, Any]:
    """For a fitted estimator or Pipeline, the instance that its last step saw, and that step.

    Anything else comes back as it was given.
    """
    if not hasattr(model, "fit") or hasattr(model, "iloc"):
        return X, model
    model = getattr(model, "best_estimator_", model)
    step, seen = fitted.last_step(model, X)
    return fitted.seen_instance(X, seen, model, step, metric), step


def as_clustering(
    X: Any,
    labels: Any = None,
    *,
    clusters: Iterable[Iterable[int]] | None = None,
    k: int | None = None,
    metric: Metric | None = None,
    noise: str | None = None,
) -> Clustering:
    """`labels` is a sequence, a Series, a dict by id, a column of X, or a fitted estimator."""
    if noise is not None and noise not in NOISE_CHOICES:
        raise InputError(f"unknown noise {noise!r}: choose singletons, drop or cluster")
    if isinstance(X, Clustering):
        if labels is None and clusters is None:
            asked = X.k if k is None and not X.k_inferred else k
            return _counted(as_instance(X.instance, metric), X.labels, X.names, asked)
        X = X.instance
    if (labels is None) == (clusters is None):
        raise InputError("give the clustering as either labels or clusters=")
    if clusters is not None:
        instance = as_instance(X, metric)
        labels = labels_of_clusters(clusters, instance.ids)
    elif hasattr(labels, "fit") and not hasattr(labels, "iloc"):
        model = getattr(labels, "best_estimator_", labels)
        step, seen = fitted.last_step(model, X)
        instance = fitted.seen_instance(X, seen, model, step, metric)
        labels = fitted.model_labels(step, seen)
        k = fitted.model_k(step) if k is None else k
    elif hasattr(X, "iloc") and X.ndim == 2:
        instance, labels = _frame_and_labels(X, labels, metric)
    else:
        instance = as_instance(X, metric)
    if k is None and not hasattr(labels, "iloc"):
        k = getattr(labels, "k", None)  # an algorithm's result knows the k that was asked for
    codes, names = encode(_in_order(labels, instance, X), instance.n)
    if -1 in names or "-1" in names:
        instance, codes, names = _without_noise(instance, codes, names, noise)
    return _counted(instance, codes, names, k)


def _frame_and_labels(frame: Any, labels: Any, metric: Metric | None) -> tuple[Instance, Any]:
    """A column that holds the labels is no feature."""
    if isinstance(labels, str):
        labels = frame.iloc[:, find_column(list(frame.columns), labels)]
    name = labels.name if hasattr(labels, "iloc") and labels.ndim == 1 else None
    if name is None and isinstance(labels, np.ndarray) and labels.shape == (len(frame),):
        name = copy_of_labels(frame, labels)
    if isinstance(name, str) and name in frame.columns and frame.shape[1] > 1:
        instance = as_instance(frame, metric, ignore=[name])
        return with_note(instance, f"The column {name} holds the labels."), labels
    return as_instance(frame, metric), labels


def _in_order(labels: Any, instance: Instance, X: Any) -> Any:
    if type(labels) in (np.ndarray, list):
        return labels
    if hasattr(labels, "iloc"):
        if labels.ndim == 2 and labels.shape[1] == 2:
            labels = labels.set_index([*filter(names_an_id, labels.columns)][:1] or labels.index)
        if labels.ndim == 2 and labels.shape[1] != 1:
            raise InputError(
                f"the labels must be one column, or two with ids, not {labels.shape[1]}"
            )
        return labels_in_order(labels.iloc[:, 0] if labels.ndim == 2 else labels, instance.ids, X)
    if isinstance(labels, Mapping):
        values = list(labels.values())
        return [values[place] for place in match_ids(instance.ids, list(labels))]
    return getattr(labels, "labels", labels)  # the result of an algorithm


def _without_noise(
    instance: Instance, codes: Agents, names: list[Hashable], noise: str | None
) -> tuple[Instance, Agents, list[Hashable]]:
    code = names.index(-1 if -1 in names else "-1")
    noisy = codes == code
    count = int(noisy.sum())
    if noise is None:
        raise InputError(
            f"{count:,} of the labels are -1, which marks noise: set noise (--noise) to "
            "singletons, drop or cluster"
        )
    if noise == "cluster":
        return with_note(instance, f"The {count:,} noise points form one cluster."), codes, names
    codes, names = codes - (codes > code), names[:code] + names[code + 1 :]
    if noise == "drop":
        if not names:
            raise InputError("every label is -1, which marks noise, so no agent is left")
        kept = np.flatnonzero(~noisy)
        note = f"Dropped {count:,} noise points. Positions count the rest; ids are unchanged."
        return with_note(instance.subset(kept), note), codes[kept], names
    codes[noisy] = len(names) + np.arange(count)
    names += [f"noise {instance.ids[agent]}" for agent in np.flatnonzero(noisy).tolist()]
    return with_note(instance, f"Each of {count:,} noise points is a cluster."), codes, names


def _counted(
    instance: Instance, codes: Agents, names: Sequence[Hashable], k: int | None
) -> Clustering:
    count = len(names) if k is None else checked_count(k, instance.n)
    if len(names) > count:
        raise InputError(f"the labels name {len(names):,} clusters, more than k = {count}")
    return Clustering(instance, codes, names, count, k is None)
