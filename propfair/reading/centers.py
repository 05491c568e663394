"""Agents with centers and candidates, from whatever the public functions accept."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.centers import Centers
from propfair.reading.fitted import Fitted, is_model
from propfair.reading.frames import has_ids, site_coordinates, site_distances
from propfair.instances.gate import admitted, is_frame
from propfair.reading.inputs import as_data, as_instance, checked_count, is_precomputed, quota
from propfair.instances.instance import Instance
from propfair.instances.metrics import Metric
from propfair.reading.site_arrays import known_by_candidates, place
from propfair.instances.sites import Sites

NAMED_CANDIDATES = ("agents", "agents+centers", "precomputed")
MAX_CENTER_DISTANCES = 50_000_000  # agents times k


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    instance: Instance
    centers: Sites
    candidates: Sites | None  # None in the unconstrained setting
    k: int
    k_inferred: bool

    @property
    def quota(self) -> int:
        return quota(self.instance.n, self.k)

    @property
    def center_distances(self) -> Numbers:
        """A row per agent and a column per center, in the units of the instance."""
        return self.measure(UNLIMITED)

    def measure(self, effort: Effort) -> Numbers:
        """`center_distances`, which the first call computes so that it can be stopped."""
        if "_distances" not in vars(self):
            vars(self)["_distances"] = np.ascontiguousarray(self.centers.table(effort))
        return vars(self)["_distances"]

    @cached_property
    def current_loss(self) -> Numbers:
        """Each agent's distance to its nearest center."""
        return self.center_distances.min(axis=1)

    @property
    def labels(self) -> Agents:
        """Each agent's nearest center, the first on ties."""
        return self.center_distances.argmin(axis=1)

    @cached_property
    def chosen(self) -> Agents:
        """The candidate that each center is."""
        return self.check_chosen()

    def check_chosen(self) -> Agents:
        """Refuse centers that could not be chosen from k or more candidates, if there are any."""
        if self.candidates is None:
            return self.centers.every[:0]
        check_enough(self.candidates, self.k)
        count = len(self.candidates)
        places = np.concatenate([self.candidates.places, self.centers.places])
        wider = self.candidates if self.centers.agents is not None else self.centers
        locations = wider.at(places).locations.tolist()
        copies = defaultdict(list)
        for candidate in reversed(range(count)):
            copies[locations[candidate]].append(candidate)
        chosen = []
        for center, location in enumerate(locations[count:]):
            if location >= count:
                raise InputError(
                    f"center {center} (counting from 0) is not one of the candidates, as this "
                    'axiom requires: add it to them, or choose the candidates "agents+centers"'
                )
            if not copies[location]:
                raise InputError(
                    f"center {center} (counting from 0) repeats candidate {location}, but each "
                    "candidate can be chosen once: list it as often as it may be chosen"
                )
            own = [c for c in copies[location] if places[c] == places[count + center]]
            chosen.append((own or copies[location])[-1])
            copies[location].remove(chosen[-1])
        return np.array(chosen, dtype=np.intp)


def check_enough(candidates: Sites, k: int) -> None:
    if len(candidates) < k:
        raise InputError(f"there are fewer candidates ({len(candidates)}) than k = {k}")


def as_candidates(X: Any, candidates: Any, metric: Metric | None) -> Sites:
    """The candidates that an algorithm chooses from. Without any, the agents."""
    if _named(candidates) == "agents+centers":
        raise InputError(
            'the candidates "agents+centers" are for audits: here no centers exist yet'
        )
    instance, given = _agents(X, candidates, metric)
    instance, sites = place(instance, given)
    return sites["candidates"] if sites else Sites.at_agents(instance)


def as_outcome(
    X: Any,
    centers: Any = None,
    *,
    candidates: Any = None,
    center_indices: Any = None,
    k: int | None = None,
    metric: Metric | None = None,
) -> Outcome:
    if (centers is None) == (center_indices is None):
        raise InputError("give either centers or center_indices, and not both")
    if is_model(centers):
        model = Fitted.of(centers, X)
        X = model.instance(metric)
        if X.points is not None and not (candidates is None or isinstance(candidates, str)):
            candidates = Fitted.of(centers, candidates).seen  # they are in the units of X
        centers, center_indices = _fitted_centers(model.step, X)
        k, metric = model.k if k is None else k, None
    instance, given = _agents(X, candidates, metric)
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
        _refuse_flat_integers(centers)
        given = {"centers": centers, **given}
    instance, sites = place(instance, given)
    agents = Sites.at_agents(instance)
    offered = sites.get("candidates", None if candidates is None else agents)
    if centers is None:
        pool, what = (sites["candidates"], "candidates") if indexed else (agents, "agents")
        sites["centers"] = pool.take(_checked_indices(center_indices, len(pool), what))
    opened = sites["centers"]
    if _named(candidates) == "agents+centers":
        offered = opened.at(np.concatenate([agents.places, opened.places]))
    return Outcome(instance, opened, offered, _checked_k(k, instance.n, len(opened)), k is None)


def _named(candidates: Any) -> str | None:
    if isinstance(candidates, str) and candidates not in NAMED_CANDIDATES:
        names = ", ".join(NAMED_CANDIDATES)
        raise InputError(f"unknown candidates {candidates!r}: give a table, or one of {names}")
    return candidates if isinstance(candidates, str) else None


def _agents(X: Any, candidates: Any, metric: Metric | None) -> tuple[Instance, dict[str, Any]]:
    """The instance, and the candidates if they have yet to be placed in it."""
    if _named(candidates) == "precomputed":
        table = admitted(X, distances=True)
        table = site_distances(table) if is_frame(table) else table
        instance = known_by_candidates(table)
        if is_frame(table) and has_ids(table.index):
            instance = replace(instance, ids=table.index.tolist())
        return instance, {"candidates": table}
    X = as_data(X, metric)
    shape: tuple[int, ...] = getattr(X, "shape", ())
    # A frame may have one more column, for the ids.
    if is_precomputed(metric) and len(shape) == 2 and shape[1] - shape[0] not in (0, is_frame(X)):
        raise InputError(
            f"a distance matrix must be square, but its shape is {shape}: if these are "
            'distances from agents to candidates, say candidates="precomputed"'
        )
    instance = as_instance(X, metric)
    if candidates is None or isinstance(candidates, str):
        return instance, {}
    return instance, {"candidates": _site_values(candidates, instance, "candidates")}


def _site_values(given: Any, instance: Instance, what: str) -> Any:
    """Coordinates if the agents have them, else distances, in the agents' order."""
    values = admitted(given, f"the {what}", distances=instance.points is None)
    if not is_frame(values):
        return values
    if instance.points is None:
        return site_distances(values, instance.ids)
    return site_coordinates(values, instance.columns, what)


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
    if np.iterable(centers) and not is_frame(centers):
        entries = list(centers)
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
        if (
            isinstance(entry, bool)
            or not isinstance(entry, Integral)
            or not 0 <= int(entry) < count
        ):
            raise InputError(
                f"center_indices must be positions of {what}, from 0 to {count - 1}, not {entry}"
            )
    return np.array(entries, dtype=np.intp)


def _checked_k(k: int | None, n: int, centers: int) -> int:
    if k is None and centers > n:
        raise InputError(f"there are {centers} centers, more than the {n} agents")
    k = centers if k is None else checked_count(k, n)
    if centers > k:
        raise InputError(f"there are {centers} centers, more than k = {k}")
    if n * k > MAX_CENTER_DISTANCES:
        raise InputError(
            f"{n:,} agents with k = {k:,} is past the limit of {MAX_CENTER_DISTANCES:,} distances "
            "to centers: use a sample"
        )
    return k
