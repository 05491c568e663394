"""Labels in their many forms, turned into one cluster number per agent."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, least_of, most_of
from propfair.instances.categories import is_gap
from propfair.reading.alignment import aligned
from propfair.reading.column_roles import Labels

NOISE_CHOICES = ("singletons", "drop", "cluster")


def in_order(labels: Any, ids: Sequence[Hashable], X: Any) -> Labels:
    """Labels in the order of the agents, who came as X."""
    values, name = aligned(labels, ids, X, "label")
    return Labels(*_encoded(values), name)


def _encoded(array: Any) -> tuple[Agents, list[Hashable]]:
    """Each agent's cluster as a position in the list of names, which is sorted if it can be."""
    if array.dtype.kind == "i" and least_of(array) >= 0 and most_of(array) <= 2 * len(array):
        used = np.bincount(array).nonzero()[0]
        has_gaps = used[-1] >= len(used)
        return used.searchsorted(array) if has_gaps else array.astype(np.intp), [*used.tolist()]
    values = array.tolist()
    try:
        names = list(dict.fromkeys(values))
    except TypeError:
        raise InputError("labels must be flat, one per agent: give groups as clusters=") from None
    for name in names:
        if not isinstance(name, str) and is_gap(name):
            agent = next(agent for agent, value in enumerate(values) if value is name)
            raise InputError(f"the label of agent {agent} (counting from 0) is missing")
    if all(isinstance(name, Real) for name in names) or all(isinstance(x, str) for x in names):
        names.sort()
    place = {name: position for position, name in enumerate(names)}
    return np.fromiter(map(place.__getitem__, values), np.intp, len(values)), names


def labels_of_clusters(clusters: Iterable[Iterable[Any]], ids: Sequence[Hashable]) -> Agents:
    """Labels from lists of members. Integers are positions, and anything else is an id."""
    labels = np.full(len(ids), -1, dtype=np.intp)
    position: dict[Hashable, int] = {}
    if not np.iterable(clusters):
        raise InputError("clusters must be a list of lists of agents")
    for label, cluster in enumerate(clusters):
        if isinstance(cluster, str) or not np.iterable(cluster):
            raise InputError(f"clusters must be a list of lists of agents, but has {cluster!r}")
        members = cluster.tolist() if isinstance(cluster, np.ndarray) else list(cluster)
        if _are_free_positions(members, labels):
            labels[members] = label
            continue
        for member in cluster if isinstance(cluster, np.ndarray) else members:
            if isinstance(member, Integral) and not isinstance(member, bool):
                agent = int(member)
            else:
                position = position or {name: agent for agent, name in enumerate(ids)}
                known = isinstance(member, Hashable) and not isinstance(member, bool | np.bool_)
                agent = position.get(member, -1) if known else -1
            if not 0 <= agent < len(ids):
                raise InputError(f"{member!r} is no agent: positions run from 0 to {len(ids) - 1}")
            if labels[agent] >= 0:
                raise InputError(f"agent {member!r} is listed twice in the clusters")
            labels[agent] = label
    if labels.min() < 0:
        raise InputError(f"agent {labels.argmin()} is in no cluster")
    return labels


def _are_free_positions(members: list[Any], labels: Agents) -> bool:
    """Whether these are distinct plain integers, each the position of an agent without a label."""
    if {*map(type, members)} != {int} or min(members) < 0 or max(members) >= len(labels):
        return False
    return len({*members}) == len(members) and bool((labels[members] < 0).all())
