"""Agents with centers and candidates, from whatever the public functions accept."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.centers import Centers
from propfair.instances.counts import checked_count
from propfair.instances.gate import admitted, is_frame, is_sparse
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.instances.placement import Placement
from propfair.instances.quota import Quota, QuotaRule
from propfair.instances.sites import Sites
from propfair.reading.alignment import agents_places, has_ids, match_ids
from propfair.reading.column_roles import refuse_weights, weight_columns
from propfair.reading.fitted import Fitted, is_model
from propfair.reading.frames import feature_values, site_coordinates, site_distances
from propfair.reading.inputs import as_data, as_instance, is_precomputed
from propfair.reading.site_arrays import known_by_candidates, place
from propfair.reading.site_names import NamedSites, column_names, row_names
from propfair.reading.site_pairs import NAME_THE_ENDS, named_ends, numbered_ends, pair_ends, pivoted
from propfair.reading.weights import Weights

NAMED_CANDIDATES = ("agents", "agents+centers", "precomputed")
MAX_CENTER_DISTANCES = 50_000_000  # agents times k


def as_candidates(X: Any, candidates: Any, metric: Metric | None, weights: Any = None) -> Sites:
    """The candidates that an algorithm chooses from. Without any, the agents."""
    if isinstance(candidates, Sites):
        return candidates
    refuse_own_centers(candidates)
    instance, given = _agents(X, candidates, metric, weights)
    instance, sites = place(instance, given)
    return sites["candidates"] if sites else Sites.at_agents(instance)


def refuse_own_centers(candidates: Any) -> None:
    if _named(candidates) == "agents+centers":
        raise InputError(
            'the candidates "agents+centers" are for audits: here no centers exist yet'
        )


def as_placement(
    X: Any,
    centers: Any = None,
    *,
    candidates: Any = None,
    center_indices: Any = None,
    k: int | None = None,
    metric: Metric | None = None,
    weights: Any = None,
    quota: QuotaRule | None = None,
) -> Placement:
    if (centers is None) == (center_indices is None):
        raise InputError("give either centers or center_indices, and not both")
    if is_model(centers):
        model = Fitted.of(centers, X, weights)
        X = model.instance(metric)
        if X.points is not None and not (candidates is None or isinstance(candidates, str)):
            names = row_names(candidates, getattr(centers, "feature_names_in_", ()))
            seen = Fitted.of(centers, candidates).seen  # they are in the units of X
            candidates = NamedSites(seen, names)
        centers, center_indices = _fitted_centers(model.step, X)
        k, metric, weights = model.k if k is None else k, None, None
    instance, given = _agents(X, candidates, metric, weights)
    indexed = bool(given)  # whether the indices name candidates rather than agents
    if isinstance(centers, Centers):
        k = centers.k if k is None else k
        if instance.points is not None and centers.points is not None:
            centers = centers.points
        elif centers.discrete and not given:
            raise InputError("these centers have no coordinates: pass the candidates they index")
        else:
            indexed = centers.discrete or _named(candidates) == "precomputed"
            centers, center_indices = None, centers.indices
    if centers is not None:
        centers = _site_values(centers, instance, "centers")
        _refuse_flat_integers(centers.values)
        given = {"centers": centers, **given}
    instance, sites = place(instance, given)
    agents = Sites.at_agents(instance)
    offered = sites.get("candidates", None if candidates is None else agents)
    if centers is None:
        pool, what = (sites["candidates"], "candidates") if indexed else (agents, "agents")
        sites["centers"] = pool.take(_checked_indices(center_indices, len(pool), what))
    opened = sites["centers"]
    if _named(candidates) == "agents+centers":
        offered = agents.followed_by(opened)
    seats = Quota.of(instance, _checked_k(k, instance, len(opened)), quota)
    return Placement(instance, opened, offered, seats, k is None)


def _named(candidates: Any) -> str | None:
    if isinstance(candidates, str) and candidates not in NAMED_CANDIDATES:
        names = ", ".join(NAMED_CANDIDATES)
        raise InputError(f"unknown candidates {candidates!r}: give a table, or one of {names}")
    return candidates if isinstance(candidates, str) else None


def candidate_table(X: Any, given_weights: Any) -> tuple[Any, Weights]:
    """X as nothing but distances, with a row per agent and a column per candidate."""
    table = admitted(X, distances=True)
    if is_frame(table) and (wide := pivoted(table, given_weights)):
        return wide[0], Weights.of(wide[0], wide[1], None)
    if numbered_ends(table):
        raise InputError(
            f"the array looks like a list of pairs: {NAME_THE_ENDS}. If each column is a "
            "candidate, pass a DataFrame with a first column of ids"
        )
    weights = Weights.of(X, given_weights, table)
    if is_frame(table):
        table = site_distances(weights.rest_of(table))
        ids = table.index.tolist() if has_ids(table.index) else range(len(table))
        if (given := weights.in_order(ids)) is not None:
            repeats = weight_columns(feature_values(table), list(table.columns), given)
            table = table.iloc[:, np.delete(np.arange(table.shape[1]), repeats)]
        refuse_weights(list(table.columns))
    return table, weights


def _agents(
    X: Any, candidates: Any, metric: Metric | None, weights: Any
) -> tuple[Instance, dict[str, NamedSites]]:
    """The instance, and the candidates if they have yet to be placed in it."""
    if _named(candidates) == "precomputed":
        table, weights = candidate_table(X, weights)
        instance = known_by_candidates(table)
        if is_frame(table) and has_ids(table.index):
            instance = replace(instance, ids=table.index.tolist())
        return weights.attached(instance), {"candidates": NamedSites(table, column_names(table))}
    data = as_data(X, metric) if is_precomputed(metric) else None
    shape: tuple[int, ...] = getattr(data, "shape", ())
    # A frame may have further columns, for the ids and the weights.
    spare = is_frame(data) * (1 + (weights is not None))
    if len(shape) == 2 and not 0 <= shape[1] - shape[0] <= spare:
        raise InputError(
            f"a distance matrix must be square, but its shape is {shape}: if these are "
            'distances from agents to candidates, say candidates="precomputed"'
        )
    instance = as_instance(X, metric, weights=weights)
    if candidates is None or isinstance(candidates, str):
        return instance, {}
    return instance, {"candidates": _site_values(candidates, instance, "candidates")}


def _site_values(given: Any, instance: Instance, what: str) -> NamedSites:
    """Coordinates if the agents have them, else distances, in the agents' order."""
    if isinstance(given, NamedSites):
        return _site_values(given.values, instance, what)._replace(names=given.names)
    values = admitted(given, f"the {what}", distances=instance.points is None, sparse=True)
    if not is_frame(values):
        if instance.n in (numbered_ends(values) or ()):
            raise InputError(
                f"the {what} look like a list of pairs: {NAME_THE_ENDS}. If they are coordinates, "
                "pass them as a DataFrame"
            )
        return NamedSites(values, None)
    if instance.points is None:
        return NamedSites(table := _site_table(values, instance.ids), column_names(table))
    has_features = instance.columns and {*instance.columns} <= {*map(str, values.columns)}
    if not has_features and named_ends(list(values.columns)) and pair_ends(values):
        raise InputError(
            f'the {what} look like a list of pairs: pass that as X, with candidates="precomputed"'
        )
    coordinates = site_coordinates(values, instance.columns, what)
    return NamedSites(coordinates, row_names(values, instance.columns))


def _site_table(frame: Any, ids: Sequence[Hashable]) -> Any:
    """A frame of distances to sites, or of pairs, with a row for each of these agents."""
    if pair_ends(frame) and (wide := pivoted(frame)):
        return wide[0].iloc[match_ids(ids, wide[0].index.tolist(), "origin")]
    table = site_distances(frame)
    return table.iloc[agents_places(ids, table.index, "row")]


def _fitted_centers(model: Any, instance: Instance) -> tuple[Any, Any]:
    """The model's centers as coordinates or, where the agents have none, as indices."""
    for name in ("cluster_centers_", "cluster_centroids_"):
        if instance.points is not None and getattr(model, name, None) is not None:
            return getattr(model, name), None
    for name in ("center_indices_", "medoid_indices_"):
        if getattr(model, name, None) is not None:
            return None, getattr(model, name)
    raise InputError(f"a {type(model).__name__} gives no centers here: audit its labels instead")


def _refuse_flat_integers(centers: Any) -> None:
    is_table = is_frame(centers) or is_sparse(centers)
    entries = list(centers) if not is_table and np.iterable(centers) else []
    if entries and all(isinstance(entry, Integral) for entry in entries):
        raise InputError(
            "a flat list of integers as centers is ambiguous: pass positions as "
            "center_indices=, or coordinates with a row per center, such as [[0], [5]]"
        )


def _checked_indices(indices: Any, count: int, what: str) -> Agents:
    entries = list(indices) if np.iterable(indices) else []
    if not entries:
        raise InputError(f"center_indices must list at least one of the {what}, not {indices!r}")
    for entry in entries:
        is_whole = isinstance(entry, Integral) and not isinstance(entry, bool)
        if not (is_whole and 0 <= entry < count):
            raise InputError(
                f"center_indices must be positions of {what}, from 0 to {count - 1}, not {entry}"
            )
    return np.array(entries, dtype=np.intp)


def _checked_k(k: int | None, instance: Instance, centers: int) -> int:
    n, population = instance.n, instance.population
    if k is None and centers > population:
        raise InputError(f"there are {centers} centers, more than the {population} agents")
    k = centers if k is None else checked_count(k, population)
    if centers > k:
        raise InputError(f"there are {centers} centers, more than k = {k}")
    if n * k > MAX_CENTER_DISTANCES:
        raise InputError(
            f"{n:,} agents with k = {k:,} is past the limit of {MAX_CENTER_DISTANCES:,} distances "
            "to centers: use a sample"
        )
    if k * k > MAX_CENTER_DISTANCES:  # only weights allow so many more centers than rows
        raise InputError(f"k = {k:,} is past the limit of {math.isqrt(MAX_CENTER_DISTANCES):,}")
    return k
