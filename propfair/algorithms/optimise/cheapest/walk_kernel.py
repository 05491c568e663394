"""Depth-first search over the clusterings, which gives one row after another its cluster.

The *depth* of a node is the first row that has none yet. Clusters open in order, and rows of one
kind never step back, so each clustering comes once.
"""

from typing import NamedTuple

import numpy as np

from propfair.compiled import lean_kernel, lean_step
from propfair.instances.arithmetic import Agents, Floats

FOUND, DONE, PAUSED = 0, 1, 2
_HOT = 6  # the threats that blocked last are tried at every node, and the others only at leaves


class Costs(NamedTuple):
    pairs: Floats  # each squared distance, times both weights
    mass: Floats
    twins: Agents  # 1 where a row is of the same kind as the one before
    floors: Floats  # for each depth, no more than the rows from there on add to the cost


class Threats(NamedTuple):
    """A line for each member of each threat. A member is content only if the terms of the rows in
    its cluster sum to its bound at most. A threat blocks a clustering if no member is content.
    """

    terms: Floats
    hopes: Floats  # for each depth, the sum of the negative terms from there on
    bounds: Floats
    owners: Agents
    starts: Agents  # the first line of each threat, and the end of the last
    watched: Agents  # of each threat, the member who was content last
    order: Agents  # the threats, by how lately they blocked


class Path(NamedTuple):
    """The open nodes. Each depth has its own sums, so nothing is ever subtracted."""

    labels: Agents  # the cluster that each row was last tried in
    used: Agents
    scatter: Floats  # [depth, cluster]: the sum of `pairs` in it
    sizes: Floats
    links: Floats  # the same, between the cluster and the row at this depth
    sums: Floats  # scratch, for each cluster
    depth: Agents  # one entry
    seen: Floats  # the cost of the last leaf, and the least bound that met the ceiling


@lean_step
def _may_be_content(threats: Threats, path: Path, line: int, depth: int) -> bool:
    """Whether it is in some clustering below the node, were all rows left to join as it likes."""
    owner, terms, labels = threats.owners[line], threats.terms[line], path.labels
    total = 0.0
    if owner < depth:
        for row in range(depth):
            total += terms[row] * (labels[row] == labels[owner])
    else:
        for cluster in range(len(path.sums)):
            path.sums[cluster] = 0
        for row in range(depth):
            path.sums[labels[row]] += terms[row]
        total = np.inf
        for cluster in range(len(path.sums)):
            total = min(total, path.sums[cluster])
    return total + threats.hopes[line, depth] <= threats.bounds[line]


@lean_step
def _blocks(threats: Threats, path: Path, threat: int, depth: int) -> bool:
    line = threats.watched[threat]
    first, end = threats.starts[threat], threats.starts[threat + 1]
    for _ in range(end - first):
        if _may_be_content(threats, path, line, depth):
            threats.watched[threat] = line
            return False
        line = line + 1 if line + 1 < end else first
    return True


@lean_step
def _blocked_depth(threats: Threats, path: Path, depth: int, tries: int) -> int:
    """The depth of the highest node on the path that one of the first threats blocks, or -1."""
    for place in range(tries):
        threat = threats.order[place]
        if _blocks(threats, path, threat, depth):
            for later in range(place, 0, -1):
                threats.order[later] = threats.order[later - 1]
            threats.order[0] = threat
            while depth > 0 and _blocks(threats, path, threat, depth - 1):
                depth -= 1
            return depth
    return -1


@lean_step
def _open(costs: Costs, path: Path, start: int, depth: int) -> None:
    """Make ready to try the clusters for the row at this depth."""
    for cluster in range(path.links.shape[1]):
        path.links[depth, cluster] = 0
    for row in range(start, depth):
        path.links[depth, path.labels[row]] += costs.pairs[depth, row]
    path.labels[depth] = (path.labels[depth - 1] if costs.twins[depth] else 0) - 1


@lean_step
def _place(costs: Costs, path: Path, depth: int, label: int) -> float:
    """Fill in the sums of the next depth, and give the cost of its rows."""
    cost = 0.0
    for cluster in range(path.links.shape[1]):
        scatter, size = path.scatter[depth, cluster], path.sizes[depth, cluster]
        if cluster == label:
            scatter, size = scatter + path.links[depth, cluster], size + costs.mass[depth]
        path.scatter[depth + 1, cluster], path.sizes[depth + 1, cluster] = scatter, size
        cost += scatter / size if size > 0 else 0.0
    path.labels[depth], path.used[depth + 1] = label, max(path.used[depth], label + 1)
    return cost


@lean_kernel
def advance(
    costs: Costs, threats: Threats, path: Path, start: int, least: float, ceiling: float, work: int
) -> int:
    """Go on to the next clustering of the rows from `start` that no threat blocks, and that costs
    `least` or more but less than `ceiling`. With threats, `start` must be 0.
    """
    n, k, depth, known = len(costs.mass), len(path.sums), path.depth[0], len(threats.order)
    while depth >= start:
        path.depth[0] = depth
        if work <= 0:
            return PAUSED
        label = path.labels[depth] + 1
        if label > min(path.used[depth], k - 1):
            depth -= 1
            continue
        work -= k
        bound, is_leaf = _place(costs, path, depth, label) + costs.floors[depth + 1], depth + 1 == n
        if bound >= ceiling:
            path.seen[1] = min(path.seen[1], bound)
        elif not (is_leaf and bound < least):
            tries = known if is_leaf else min(known, _HOT)
            work -= n * (1 + tries) // 4
            blocked = _blocked_depth(threats, path, depth + 1, tries)
            if blocked >= 0:
                depth = blocked - 1
            elif is_leaf:
                path.seen[0] = bound
                return FOUND
            else:
                depth += 1
                _open(costs, path, start, depth)
    return DONE
