"""A clustering in which each cluster has a center, from whatever the public functions accept."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import numeric_array
from propfair.instances.centers import Centers
from propfair.instances.clustering import Clustering
from propfair.instances.gate import admitted, is_frame, is_pandas
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites
from propfair.reading.centers import as_candidates, as_placement
from propfair.reading.column_roles import listing
from propfair.reading.fitted import Fitted, is_model
from propfair.reading.frames import site_distances
from propfair.reading.inputs import as_clustering, as_instance

CENTER_OPTIONS = ("centers", "center_indices", "candidates")
Names = Sequence[Hashable]


def as_centered_clustering(
    X: Any,
    labels: Any = None,
    *,
    centers: Any = None,
    center_indices: Any = None,
    candidates: Any = None,
    clusters: Any = None,
    noise: str | None = None,
    metric: Metric | None = None,
    weights: Any = None,
    **seats: Any,
) -> Clustering:
    """`seats` has `k` and `quota`. Without labels, each agent joins its nearest center."""
    refuse_noise(noise)
    others = labels, centers, center_indices, candidates, clusters, metric, weights
    if isinstance(X, Clustering) and X.centers is not None and all(x is None for x in others):
        return replace(as_clustering(X, **seats), centers=X.centers, candidates=X.candidates)
    if centers is None and center_indices is None:
        centers = _own_centers(labels)
    elif is_model(labels) and labels is not centers and Fitted.of(labels, X, weights).transformers:
        raise InputError(
            "the pipeline transforms X, so other centers than its own are ambiguous: pass the "
            "transformed data, its labels, and centers in the same space"
        )
    offered, labelled = _offered(candidates), None
    agents: dict[str, Any] = {"metric": metric, "weights": weights}
    if labels is not None or clusters is not None:
        labelled = as_clustering(X, labels, clusters=clusters, **agents, **seats)
        seats["k"] = None if labelled.k_inferred else labelled.quota.k
    named = centers if center_indices is None else center_indices
    names, titles = list(named) if isinstance(named, Mapping) else None, []
    if not is_model(centers):  # which reads X in its own way
        X, agents = labelled.instance if labelled else as_instance(X, metric, weights=weights), {}
        titles = _titles(named, X)
        centers = _table_of(centers, X) if isinstance(centers, Mapping) else centers
    indices = [*center_indices.values()] if isinstance(center_indices, Mapping) else center_indices
    placement = as_placement(
        X, centers, center_indices=indices, candidates=offered, **agents, **seats
    )
    return with_centers(labelled, placement, names, titles)


def as_center_choices(X: Any, candidates: Any, metric: Metric | None, weights: Any) -> Sites:
    """The candidates from which a group picks its center, where there are no centers yet."""
    return as_candidates(X, _offered(candidates), metric, weights)


def refuse_noise(noise: str | None) -> None:
    if noise is not None:
        raise InputError("each cluster needs a center, and noise has none: leave those rows out")


def _own_centers(labels: Any) -> Any:
    if not (is_model(labels) or isinstance(labels, Centers)):
        raise InputError(
            "this loss needs a center for each cluster: pass centers= or center_indices=, or a "
            "fitted model such as KMeans as the labels"
        )
    return labels


def _offered(candidates: Any) -> Any:
    if isinstance(candidates, str) and candidates == "precomputed":
        raise InputError(
            "this loss needs the distances between agents too: pass those as X, and the distances "
            "to the candidates as candidates="
        )
    return "agents" if candidates is None else candidates


def _table_of(centers: Mapping[Hashable, Any], instance: Instance) -> Any:
    """A row of coordinates for each center, or else a column of distances."""
    table: Any = list(centers.values())
    if table and all(map(is_pandas, table)):  # which are matched by name
        import pandas as pd

        table = pd.DataFrame(table).reset_index(drop=True)
    if instance.points is not None:
        return table
    return (table if is_frame(table) else numeric_array(table, "the centers", distances=True)).T


def _titles(given: Any, instance: Instance) -> list[Names]:
    """What a frame or a series calls the centers. That may or may not be their labels."""
    if isinstance(given, Mapping) or not hasattr(given, "shape"):
        return []
    table = admitted(given, "the centers", distances=instance.points is None, sparse=True)
    if not is_frame(table):
        return [table.index.tolist()] if is_pandas(table) else []
    if instance.points is None:
        return [site_distances(table).columns.tolist()]
    spare = [x for name, x in table.items() if instance.columns and name not in instance.columns]
    return [x.tolist() for x in (table.index, *spare)]


def with_centers(
    labelled: Clustering | None, placement: Placement, names: Names | None, titles: Sequence[Names]
) -> Clustering:
    """Each label becomes the position of its center. `names` has the label of each center, if that
    is known. Otherwise the labels are positions or some of the `titles`, whichever can be meant.
    """
    positions = range(len(placement.centers))
    if labelled is None:
        labels, names = placement.labels, names or positions
    else:
        names = _reading(labelled, [names] if names else [positions, *titles])
        places = {name: place for place, name in enumerate(names)}
        # A label that only rows of weight 0 have needs no center.
        labels = np.array([places.get(name, 0) for name in labelled.names])[labelled.labels]
    sites = placement.centers, placement.candidates or placement.agents
    return Clustering(
        placement.instance, labels, names, placement.quota, placement.k_inferred, *sites
    )


def _reading(labelled: Clustering, readings: list[Names]) -> Names:
    """The one way to name the centers so that every cluster has its own."""
    codes = np.unique(labelled.labels[labelled.instance.agents]).tolist()
    used, count = [labelled.names[code] for code in codes], len(readings[0])
    fitting: dict[tuple[int, ...], Names] = {}
    for reading in readings:
        places = {name: place for place, name in enumerate(reading)}
        if len(places) == count and all(name in places for name in used):
            fitting.setdefault(tuple(places[name] for name in used), reading)
    way_out = "pass a dict from each label to its center (in a file, a column named cluster)"
    if len(fitting) > 1:
        raise InputError(f"the centers are named like the labels, but in another order: {way_out}")
    if not fitting:
        raise InputError(
            f"cannot tell which center belongs to which cluster: the labels are {listing(used)}, "
            f"and the centers go by {listing(readings[0])}. Use those as labels, or {way_out}"
        )
    return next(iter(fitting.values()))
