"""Further rows, read through the same columns, steps and scaling as the agents were."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import numeric_array
from propfair.instances.clustering import Clustering
from propfair.instances.gate import admitted, is_frame, is_pandas, is_sparse
from propfair.instances.instance import Instance
from propfair.instances.sites import Sites
from propfair.reading.alignment import agents_places
from propfair.reading.cells import name_key
from propfair.reading.column_roles import listing
from propfair.reading.fitted import TRANSFORMED, is_model, seen_by
from propfair.reading.frames import point_values, site_coordinates, site_distances
from propfair.reading.site_arrays import place
from propfair.reading.site_names import NamedSites

_WHAT = "new rows"


@dataclass(frozen=True, eq=False)
class NewRows:
    instance: Instance  # as it was read, before any change of arithmetic
    scaled: Instance | None  # the data, if they had been standardised
    model: Any  # the fitted model that gave the labels, if any
    lacks_steps: bool  # whether the data had come out of a pipeline that is not at hand

    @classmethod
    def like(cls, instance: Instance, X: Any = None, labels: Any = None) -> "NewRows":
        """`instance` was read from X and `labels`."""
        X = X.instance if isinstance(X, Clustering) else X
        source, model = X if isinstance(X, Instance) else instance, is_model(labels)
        scaled = None if source.scaling is None else source
        lacks_steps = TRANSFORMED in source.notes and (source is X or not model)
        return cls(instance, scaled, labels if model else None, lacks_steps)

    def sites(self, X: Any) -> Sites:
        """The rows of X, with how much each minds the agents."""
        if self.instance.loss_function is not None:
            raise InputError("new rows need distances, but the instance has only a loss function")
        read = self._distances if self.instance.points is None else self._points
        return replace(
            place(self.instance, {_WHAT: NamedSites(read(X), None)})[1][_WHAT], way="from"
        )

    def _points(self, X: Any) -> Any:
        if self.lacks_steps:
            raise InputError(
                "the data came from an earlier result, without the steps of its pipeline: start "
                "from the data and the pipeline, or transform the data and the new rows yourself"
            )
        instance = self.instance
        X = _unscaled(X) if isinstance(X, Instance) else X
        X = admitted(X, f"the {_WHAT}", sparse=True)
        X = X.to_frame() if is_pandas(X) and not is_frame(X) else X
        if self.scaled is not None:
            X = self._standardised(X, self.scaled)
        if self.model is not None:
            X = seen_by(self.model, X)
        return _coordinates(X, instance) if is_frame(X) else X

    @staticmethod
    def _standardised(X: Any, scaled: Instance) -> Any:
        assert scaled.scaling is not None
        mean, deviation = scaled.scaling
        X = _coordinates(X, scaled) if is_frame(X) else X
        points = numeric_array(X.toarray() if is_sparse(X) else X, f"the {_WHAT}")
        fits = points.shape[1:] == mean.shape or (points.ndim, len(mean)) == (1, 1)
        return (points.astype(np.float64) - mean) / deviation if fits else points  # `place` refuses

    def _distances(self, X: Any) -> Any:
        """Turned, so that there is a row for each agent."""
        ids, X = self.instance.ids, admitted(X, f"the {_WHAT}", distances=True)
        if is_frame(X):
            X = site_distances(X)
            X = X.iloc[:, agents_places(ids, X.columns, "column")]
        table = numeric_array(X, f"the {_WHAT}", distances=True)
        if table.ndim != 2 or table.shape[1] != len(ids):
            raise InputError(
                f"the agents have no coordinates, so each new row needs its distances to all "
                f"{len(ids):,} of them, but the shape is {table.shape}"
            )
        return table.T


def _coordinates(frame: Any, like: Instance) -> Any:
    """By name if both have names. Other columns, such as ids and weights, are left out."""
    theirs = {*map(name_key, frame.columns)}
    absent = [name for name in like.columns if name_key(name) not in theirs]
    if absent and any(isinstance(name, str) for name in frame.columns):
        raise InputError(f"the {_WHAT} lack the columns {listing(absent)}")
    return point_values(site_coordinates(frame, like.columns, _WHAT), like.metric)


def _unscaled(rows: Instance) -> Any:
    """The points of an instance in the units of its file, under the names of its columns."""
    if (points := rows.points) is None:
        raise InputError(f"the {_WHAT} need coordinates, as the agents have")
    if rows.scaling is not None:
        points = points * rows.scaling[1] + rows.scaling[0]
    if not rows.columns or is_sparse(points):
        return points
    import pandas as pd

    return pd.DataFrame(points, columns=list(rows.columns))
