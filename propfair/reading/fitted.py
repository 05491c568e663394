"""What a fitted scikit-learn model says about the data. scikit-learn itself is not imported."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.gate import admitted, is_a, is_frame, is_graph, is_pandas, is_sparse
from propfair.instances.great_circle import longitude_first
from propfair.instances.instance import Instance
from propfair.instances.metrics import BOOLEAN_METRICS, Metric, metric_name
from propfair.instances.sparse_points import same_points
from propfair.instances.user_table import UserTable
from propfair.reading.column_roles import assign_roles, listing
from propfair.reading.frames import frame_ids, point_values
from propfair.reading.weights import Weights

# scikit-learn's models without a choice of metric. A subclass may measure in any other way.
_EUCLIDEAN_MODELS = {"KMeans", "MiniBatchKMeans", "BisectingKMeans", "Birch", "MeanShift"}
_EUCLIDEAN_MODELS |= {"GaussianMixture", "BayesianGaussianMixture"}
# The distance that an affinity is a decreasing function of, or is read from.
_AFFINITIES = {
    "euclidean": "euclidean",
    "rbf": "euclidean",
    "nearest_neighbors": "euclidean",
    "laplacian": "cityblock",
    "cosine": "cosine",
    "precomputed_nearest_neighbors": "precomputed",
}
_POWERS = {1: "cityblock", 2: "euclidean"}
TRANSFORMED = "Distances are in the space that the last step saw."


def is_model(given: object) -> bool:
    return hasattr(given, "fit") and not is_pandas(given)  # a column may be called "fit"


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, and the data beside it."""

    X: Any  # as the gate admitted it
    step: Any  # the last step, which clusters
    seen: Any  # X as that step saw it
    transformers: tuple[Any, ...]
    weights: Weights
    whole: Any  # X with the column of the weights

    @classmethod
    def of(cls, model: Any, X: Any, weights: Any = None) -> "Fitted":
        if isinstance(model, type):
            raise InputError(f"{model.__name__} is a class: pass a fitted {model.__name__}(...)")
        *transformers, step = _steps(model)
        if not any(name.endswith("_") and not name.startswith("_") for name in vars(step)):
            raise InputError(f"this {type(step).__name__} is not fitted: call fit(X) first")
        if is_a(step, "sklearn.cluster", "FeatureAgglomeration"):
            raise InputError("a FeatureAgglomeration clusters columns: pass a clusterer of rows")
        passed = X
        given = X = Instance.from_graph(X) if is_graph(X) else X
        if isinstance(X, Instance):
            given = X.matrix if X.points is None else X.points
        elif not is_sparse(X):
            X = admitted(X)
            # A transformer may be written for Polars or Arrow, whose tables have `select`.
            given = given if is_frame(X) and hasattr(given, "select") else X
        weights, steps = Weights.of(passed, weights, X), [*transformers, step]
        if weights.column is None:
            return cls(X, step, _seen(steps, given), (*transformers,), weights, X)
        seen = _seen_without(weights.column, steps, given)
        return cls(weights.rest_of(X), step, seen, (*transformers,), weights, X)

    @property
    def k(self) -> int | None:
        """The number of clusters that the model was asked for."""
        asked = getattr(self.step, "n_clusters", getattr(self.step, "n_components", None))
        return int(asked) if isinstance(asked, Integral) else None

    def labels(self) -> Any:
        """Predicted where the model can, since X need not be the data that it was fitted on."""
        step, seen = self.step, self.seen
        if not hasattr(step, "predict") or _is_pairwise(step):
            if not hasattr(step, "labels_"):
                raise InputError(f"a {type(step).__name__} gives no labels: pass a clusterer")
            return step.labels_
        if is_sparse(seen) and not _takes_sparse(step):
            seen = admitted(seen)
        try:
            if (centers := getattr(step, "cluster_centers_", None)) is not None:
                dtype = centers.dtype if centers.dtype.kind == "f" else None
                if is_sparse(seen):
                    seen = seen.astype(dtype or seen.dtype)
                else:
                    seen = np.asarray(seen, dtype=dtype)
                if getattr(step, "feature_names_in_", None) is not None and not is_sparse(seen):
                    import pandas as pd

                    seen = pd.DataFrame(seen, columns=step.feature_names_in_)
            labels = step.predict(seen)
        except ValueError as error:
            raise InputError(f"the model cannot label X: {str(error).splitlines()[0]}") from None
        return labels if getattr(step, "cluster_all", True) else _orphaned(step, seen, labels)

    def without_unmeasured(self) -> "Fitted":
        """HDBSCAN labels rows with infinite or missing values -2 and -3. Those that are to be
        dropped get another row's values, so that the rest keep their ids."""
        labels = np.asarray(getattr(self.step, "labels_", ()))
        if labels.dtype.kind != "i" or labels.min() >= -1 or len(labels) != np.shape(self.seen)[0]:
            return self
        rows = np.where(labels < -1, labels.argmax(), np.arange(len(labels)))
        if is_sparse(self.seen):
            return replace(self, seen=self.seen.tocsr()[rows])
        seen = self.seen.iloc[rows] if is_pandas(self.seen) else np.asarray(self.seen)[rows]
        return replace(self, seen=seen[:, rows] if _is_pairwise(self.step) else seen)

    def instance(self, metric: Metric | None) -> Instance:
        """What the last step saw, every column included, with the ids and the weights of X.

        If none are given, propfair's estimators have those that they were fitted with.
        """
        instance = self.weights.attached(self._agents(metric))
        given = self.weights.given is not None or instance.weighting is not None
        if given or not hasattr(self.step, "_weights_of"):
            return instance
        if (own := self.step._weights_of(self.seen)) is None:
            return instance
        notes = (*instance.notes, "The weights are those that the model was fitted with.")
        return replace(instance.with_weights(own), notes=notes)

    def _agents(self, metric: Metric | None) -> Instance:
        X, step, seen = self.X, self.step, self.seen
        own = _own_metric(step)
        if isinstance(X, Instance):
            ids = None if isinstance(X.ids, range) else X.ids
            asked = metric or own
            # An instance has distances of its own, which serve unless the model names others.
            serves = X.measures_by(asked) if asked else getattr(step, "metric", None) is None
            if not self.transformers and (serves or asked == "precomputed"):
                return X
        else:
            ids = frame_ids(X, metric or own) if is_frame(X) else None
        values = point_values(seen, metric or own) if is_frame(seen) else seen
        columns = self._columns()
        if metric is None:
            metric = own or _implied_metric(step)
            width = getattr(step, "n_features_in_", None)
            if width is not None and math.prod(np.shape(values)[1:]) != width:
                raise InputError(
                    f"the model was fitted on {width} columns, but X has the shape "
                    f"{np.shape(values)}: pass the data that it was fitted on"
                )
        name = metric_name(metric)
        directed = getattr(step, "directed", None) is True and metric == own
        if name == "precomputed":
            instance = Instance.from_distances(values, ids=ids, directed=directed)
            table = self._user_table(instance) if self.transformers else None
            return _as_in(X, replace(instance, user_table=table))
        if own == "haversine-radians" and name.startswith("haversine"):
            metric = own
            if longitude_first(columns) and not hasattr(step, "metric_"):
                raise InputError("the model took the longitude for the latitude: swap and refit")
        # scikit-learn converts them, except where it leaves the linkage to SciPy.
        if (
            name == own
            and name in BOOLEAN_METRICS
            and getattr(step, "linkage", "single") == "single"
        ):
            values = Instance.from_points(values).points != 0
        instance = Instance.from_points(
            values, metric=metric, ids=ids, columns=columns, directed=directed
        )
        notes = [TRANSFORMED] if self.transformers else []
        table = self._user_table(instance)
        return _as_in(X, replace(instance, notes=(*instance.notes, *notes), user_table=table))

    def _user_table(self, instance: Instance) -> UserTable | None:
        """X before any step. Texts or images are no table, so what the last step saw must do."""
        X = self.whole
        if isinstance(X, Instance) and X.own_table is not None:
            return X.own_table
        if is_frame(X):
            return UserTable.of_frame(X, measured=() if self.transformers else instance.columns)
        if not self.transformers:
            return None
        if is_sparse(X):
            return UserTable(X.tocsr())
        if isinstance(X, list | tuple) and isinstance(X[0], list | tuple | np.ndarray):
            X = np.array(X, dtype=object)
        if isinstance(X, np.ndarray) and X.ndim == 2:
            return UserTable(X, [*getattr(self.transformers[0], "feature_names_in_", ())])
        return instance.own_table and replace(instance.own_table, transformed=True)

    def _columns(self) -> list[str]:
        if is_frame(self.seen):
            return [str(name) for name in self.seen.columns]
        if not self.transformers:
            own = self.X.columns if isinstance(self.X, Instance) else ()
            return [*getattr(self.step, "feature_names_in_", own)]
        names: Any = None
        try:
            for transformer in self.transformers:
                names = transformer.get_feature_names_out(names)
        except (AttributeError, ValueError):  # not every transformer names its output
            return []
        return [] if names is None else [str(name) for name in names]


def _as_in(X: Any, instance: Instance) -> Instance:
    """An instance that was given keeps its weights in the model's space."""
    weighted = isinstance(X, Instance) and X.weighting is not None
    return instance.with_weights(X.weights) if weighted else instance


def seen_by(model: Any, X: Any) -> Any:
    """Further rows as the last step of a fitted model would see them."""
    return _seen(_steps(model), X)


def _seen(steps: list[Any], X: Any) -> Any:
    for transformer in steps[:-1]:
        X = _transformed(transformer, X)
    return _fitted_columns(steps[-1], admitted(X, distances=_is_pairwise(steps[-1]), sparse=True))


def _seen_without(column: Hashable, steps: list[Any], X: Any) -> Any:
    """What the last step saw of a frame, in which the column of the weights must play no part."""
    import narwhals as nw

    table: Any = nw.from_native(X, eager_only=True)
    if not _was_fitted_on(column, steps[0], admitted(X)):
        return _seen(steps, table.drop([column]).to_native())
    if len(steps) > 1:  # a step may drop the column, which shows when that changes
        shifted = table.get_column(column)[np.roll(np.arange(len(table)), 1)]
        seen = _seen(steps, X)
        if same_points(seen, _seen(steps, table.with_columns(shifted).to_native())):
            return seen
    raise InputError(
        f"the model was fitted on the column {column}, which holds the weights: fit it without "
        "that column, or pass the weights as an array to keep it as a feature"
    )


def _was_fitted_on(column: Hashable, step: Any, frame: Any) -> bool:
    if (names := getattr(step, "feature_names_in_", None)) is not None:
        return column in list(names)
    others = len(assign_roles(frame, ignore=[column]).features)
    return getattr(step, "n_features_in_", None) in (frame.shape[1], others + 1)


def _steps(model: Any) -> list[Any]:
    """The estimators inside searches, frozen estimators and pipelines, in order."""
    if is_a(model, "sklearn.frozen", "FrozenEstimator"):
        return _steps(model.estimator)
    if hasattr(model, "best_estimator_"):
        return _steps(model.best_estimator_)
    if not hasattr(model, "steps"):
        return [model]
    return [x for _, step in model.steps if step not in (None, "passthrough") for x in _steps(step)]


def _transformed(transformer: Any, X: Any) -> Any:
    X = _fitted_columns(transformer, X)
    try:
        return transformer.transform(X)
    except (AttributeError, ValueError) as error:
        name, cause = type(transformer).__name__, str(error).splitlines()[0]
        raise InputError(f"the step {name} cannot transform X: {cause}") from None


def _fitted_columns(step: Any, X: Any) -> Any:
    """The columns of a frame that the step was fitted on."""
    if not hasattr(X, "columns"):
        return X
    frame, names = admitted(X), getattr(step, "feature_names_in_", None)
    if names is None:
        whole = getattr(step, "n_features_in_", frame.shape[1]) == frame.shape[1]
        return X if whole else frame.iloc[:, assign_roles(frame).features]
    if is_a(step, "sklearn.compose", "ColumnTransformer") or hasattr(step, "transformer_list"):
        names = [name for name in names if name in frame.columns]  # it asks for those that it uses
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(f"the model was fitted on columns that X lacks: {listing(absent)}")
    return X[list(names)] if is_frame(X) else X.select(list(names))


def _is_pairwise(step: Any) -> bool:
    settings = (getattr(step, name, None) for name in ("metric", "affinity"))
    return any(str(setting).startswith("precomputed") for setting in settings)


def _takes_sparse(step: Any) -> bool:
    return hasattr(step, "__sklearn_tags__") and step.__sklearn_tags__().input_tags.sparse


def _own_metric(step: Any) -> Metric | None:
    """The metric that the model's settings name, unless it has parameters."""
    if hasattr(step, "metric_"):  # propfair's estimators, whose haversine takes degrees
        return step.metric_
    if getattr(getattr(step, "cat_dissim", None), "__name__", "") == "matching_dissim":
        return None if hasattr(step, "num_dissim") else "hamming"  # k-modes, not k-prototypes
    metric = getattr(step, "metric", None) or _AFFINITIES.get(str(getattr(step, "affinity", "")))
    if metric is None or getattr(step, "metric_params", None):
        return None
    if callable(metric):
        return metric
    name = metric_name(metric)
    if name == "minkowski":
        return _POWERS.get(getattr(step, "p", None) or 2)
    return {"haversine": "haversine-radians", "nan_euclidean": "euclidean"}.get(name, name)


def _implied_metric(step: Any) -> str:
    kind = type(step)
    if kind.__module__.startswith("sklearn.") and kind.__name__ in _EUCLIDEAN_MODELS:
        return "euclidean"
    if getattr(step, "affinity", None) == "precomputed":
        raise InputError(
            'the model was fitted on similarities: pass distances as X, with metric="precomputed"'
        )
    if getattr(step, "metric", None) is not None:
        raise InputError("the model's metric has parameters: pass it as a function in metric=")
    raise InputError(
        f"cannot tell how this {kind.__name__} measures distance: say so with metric=, as a name "
        'such as "euclidean" or as a function'
    )


def _orphaned(model: Any, seen: Any, nearest: Any) -> Any:
    """MeanShift's `predict` forgets that rows beyond the bandwidth are noise."""
    gaps = np.linalg.norm(np.asarray(seen) - model.cluster_centers_[nearest], axis=1)
    if model.bandwidth is not None:
        return np.where(gaps <= model.bandwidth, nearest, -1)
    if len(gaps) == len(model.labels_):  # an estimated bandwidth is not kept, but its effect is
        reach = gaps[model.labels_ >= 0].max(initial=0)
        if np.array_equal(np.where(gaps <= reach, nearest, -1), model.labels_):
            return model.labels_
    raise InputError(
        "this MeanShift can tell noise only in the rows that it was fitted on: pass those, in the "
        "same order, or fit it with a bandwidth"
    )
