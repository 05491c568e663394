"""The fair algorithms as scikit-learn estimators."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from propfair.algorithms.capture import greedy_capture
from propfair.algorithms.cohesive import greedy_cohesive
from propfair.algorithms.sear import sear
from propfair.audit.any_axiom import SolverOptions
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.centers import Centers
from propfair.instances.counts import checked_count
from propfair.instances.gate import admitted, is_sparse
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric, Space, prepare, takes_sparse
from propfair.instances.sparse_points import sparse_rows, stacked, with_entries
from propfair.models.loss import Loss
from propfair.reading.inputs import is_precomputed
from propfair.reading.pair_tables import refuse_pair_table
from propfair.report.setting import dominant_column


def _row_marks(X: Any) -> Floats:
    """A number for each row. Unlike a hash, it survives a transformer's rounding."""
    if is_sparse(X):
        rows = sparse_rows(X, "the points")
        return with_entries(rows, rows.data * np.sqrt(rows.indices + np.pi)).sum(axis=1)
    rows = np.asarray(X, dtype=np.float64).reshape(len(X), -1)
    return rows @ np.sqrt(np.arange(rows.shape[1]) + np.pi)


class _FairClusterer(ClusterMixin, BaseEstimator):
    n_clusters: int
    metric: Metric | None
    directed: bool

    def _labels(self, instance: Instance, k: int) -> Agents:
        raise NotImplementedError

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X: points, or distances if the metric is "precomputed".

        `sample_weight` says how many agents each row stands for, as `weights` does in an audit.
        """
        X = self._validated(X, reset=True)
        if self.metric is None:
            refuse_pair_table(X, None, self._columns or None)
        if is_precomputed(self.metric):
            instance = Instance.from_distances(X, directed=self.directed)
        else:
            described: dict[str, Any] = {"columns": self._columns, "directed": self.directed}
            instance = Instance.from_points(X, metric=self.metric or "euclidean", **described)
        if sample_weight is not None:
            instance = instance.with_weights(np.asarray(sample_weight))
        name = f"n_clusters (with n_samples={instance.n})"
        k = checked_count(self.n_clusters, instance.population, name)
        self.sample_weight_, self._fitted_rows = instance.weights, _row_marks(X)
        self.metric_ = self.metric if callable(self.metric) else instance.metric
        for note in dominant_column(instance, "a StandardScaler"):
            warnings.warn(note, UserWarning, stacklevel=2)
        self.labels_ = self._labels(instance, k)
        self.n_clusters_ = len(np.unique(self.labels_))
        if self.n_clusters_ < k:
            warnings.warn(
                f"Only {self.n_clusters_} of the n_clusters={k} clusters are used. An audit of "
                f"this estimator still takes k = {k}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _validated(self, X: Any, reset: bool) -> Numbers:
        if hasattr(X, "__array__") and not hasattr(X, "shape"):  # enough for scikit-learn
            X = np.asanyarray(X)
        X = admitted(X, distances=is_precomputed(self.metric), sparse=takes_sparse(self.metric))
        X = sparse_rows(X, "the points") if is_sparse(X) else X
        return validate_data(self, X, reset=reset, accept_sparse=True)

    def _weights_of(self, X: Any) -> Numbers | None:
        """What an audit takes for weights when it is given none."""
        if self.sample_weight_ is None:
            return None
        marks, own = _row_marks(X), self._fitted_rows
        if marks.shape != own.shape or abs(marks - own).max() > 1e-6 * np.ptp(own):
            raise InputError(
                f"this {type(self).__name__} was fitted with sample_weight, but on other rows than "
                "these: pass their weights as weights=, or ones to count each row once"
            )
        return self.sample_weight_

    @property
    def _columns(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", ()))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed(self.metric)
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags


class GreedyCapture(_FairClusterer):
    """Takes the tightest ball of ⌈n/k⌉ agents as a cluster, until no agent is left.

    This is `greedy_capture` as a scikit-learn estimator. On a metric its max-loss core ratio is at
    most 2, and its average-loss FJR ratio at most 4. Both hold with `sample_weight` too.

    Parameters
    ----------
    n_clusters : int, default 8
        k, the most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    metric : str or callable, optional
        As for `audit_core`. With "precomputed", X has the distances.
    directed : bool, default False
        Whether precomputed distances, or a function, may differ from the way back.

    Attributes
    ----------
    labels_ : ndarray of int
        The cluster of each agent.
    n_clusters_ : int
        The number of clusters in use. A warning says when that is below `n_clusters`.
    metric_ : str or callable
        The distance that was used.
    sample_weight_ : ndarray or None
        The weights that it was fitted with. An audit of the same rows takes them.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.GreedyCapture(2).fit_predict([[0], [1], [10], [13]]).tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self, n_clusters: int = 8, *, metric: Metric | None = None, directed: bool = False
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.directed = directed

    def _labels(self, instance: Instance, k: int) -> Agents:
        return greedy_capture(instance, k)


class GreedyCohesive(_FairClusterer):
    """Takes the most cohesive group as a cluster, until no agent is left. This satisfies FJR.

    This is `greedy_cohesive` as a scikit-learn estimator. It raises Undecided at the time limit.
    With `sample_weight` it raises InputError if whole rows break FJR. Under max loss they cannot.

    Parameters
    ----------
    n_clusters : int, default 8
        k, the most clusters. A group of ⌈n/k⌉ agents is entitled to one.
    loss : str or Loss, default "average"
        Any loss of `audit_core`, or "both", as for `greedy_cohesive`.
    metric : str or callable, optional
        As for `audit_core`. With "precomputed", X has the distances.
    directed : bool, default False
        Whether precomputed distances, or a function, may differ from the way back.
    solver, time_limit, workers
        The engine, the seconds (60 by default) and the cores, as for `audit_core`.

    Attributes
    ----------
    labels_ : ndarray of int
        The cluster of each agent.
    center_indices_, cluster_centers_ : ndarray
        Under a `SemiCentroid` loss, the agent at the center of each cluster, and its coordinates.
    n_clusters_ : int
        The number of clusters in use. A warning says when that is below `n_clusters`.
    metric_ : str or callable
        The distance that was used.
    sample_weight_ : ndarray or None
        The weights that it was fitted with. An audit of the same rows takes them.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.GreedyCohesive(2).fit_predict([[0], [1], [10], [13]]).tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        loss: str | Loss = "average",
        metric: Metric | None = None,
        directed: bool = False,
        solver: str = "auto",
        time_limit: float | None = 60,
        workers: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.loss = loss
        self.metric = metric
        self.directed = directed
        self.solver = solver
        self.time_limit = time_limit
        self.workers = workers

    def _labels(self, instance: Instance, k: int) -> Agents:
        solving = SolverOptions(
            solver=self.solver, time_limit=self.time_limit, workers=self.workers
        )
        outcome = greedy_cohesive(instance, k, loss=self.loss, **solving)
        for name in ("center_indices_", "cluster_centers_"):  # of a fit under another loss
            self.__dict__.pop(name, None)
        if not isinstance(outcome, Centers):
            return outcome
        self.center_indices_ = outcome.indices
        if outcome.points is not None:
            self.cluster_centers_ = outcome.points
        return outcome.labels


class SEAR(_FairClusterer):
    """Chooses k of the agents as centers that satisfy PRF. Two centers may share a location.

    This is `sear` as a scikit-learn estimator.

    Parameters
    ----------
    n_clusters : int, default 8
        k, the number of centers.
    split : {"nearest", "equal", "proportional"}, default "nearest"
        Who in a ball pays for its center, as for `sear`.
    metric : str or callable, optional
        As for `audit_core`. With "precomputed", X has the distances.
    directed : bool, default False
        Whether precomputed distances, or a function, may differ from the way back.

    Attributes
    ----------
    center_indices_ : ndarray of int
        The agents at which the centers stand.
    cluster_centers_ : ndarray or csr_array
        Their coordinates, unless the metric is "precomputed". They are sparse if X stays so.
    labels_ : ndarray of int
        Each agent's nearest center.
    n_clusters_ : int
        The number of clusters in use. A warning says when that is below `n_clusters`.
    metric_ : str or callable
        The distance that was used.
    sample_weight_ : ndarray or None
        The weights that it was fitted with. An audit of the same rows takes them.

    Examples
    --------
    >>> import propfair as pf
    >>> pf.SEAR(2).fit([[0], [1], [10], [13]]).predict([[2], [9]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        split: str = "nearest",
        metric: Metric | None = None,
        directed: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.split = split
        self.metric = metric
        self.directed = directed

    def _labels(self, instance: Instance, k: int) -> Agents:
        chosen = sear(instance, k, split=self.split)
        self.center_indices_ = chosen.indices
        if instance.space is not None:
            self.cluster_centers_ = chosen.points
            self._fitted_metric = instance.space.options
        return chosen.labels

    def predict(self, X: Any) -> Agents:
        """The nearest center. Under "precomputed", X has the distances to the fitted agents."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        if is_precomputed(self.metric):
            return X[:, self.center_indices_].argmin(axis=1)
        points = stacked([X, self.cluster_centers_])
        rows, centers = np.split(np.arange(points.shape[0]), [X.shape[0]])
        if self._fitted_metric:
            space = Space(points.astype(np.float64), self.metric_, options=self._fitted_metric)
        else:
            space = prepare(points, self.metric_, points.shape[0], self._columns, self.directed)
        return space.block(rows, centers).argmin(axis=1)
