"""Shortest-path distances of a NetworkX graph."""

import math
from numbers import Rational, Real
from typing import Any

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import shortest_path

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers

_AS_DIRECTED = "Instance.from_graph(graph, directed=True)"


def _edges(graph: Any, weight: Any, directed: bool) -> list[tuple[Any, Any, Any]]:
    """The ends and length of each edge. As in NetworkX, a function hides one by giving None."""
    if not callable(weight):
        edges = list((graph.to_directed(as_view=True) if directed else graph).edges(data=True))
        if edges and weight not in (None, "weight") and all(weight not in d for *_, d in edges):
            raise InputError(
                f"no edge has the attribute {weight!r}: name one of {list(edges[0][2])}, or pass "
                "weight=None to count hops"
            )
        return [(u, v, data.get(weight, 1)) for u, v, data in edges]
    lengths = {(u, v): weight(u, v, d) for u, near in graph.adjacency() for v, d in near.items()}
    for (u, v), length in lengths.items():
        if not directed and length != lengths[v, u]:
            raise InputError(
                f"the weight is not symmetric: the edge {u!r}–{v!r} has length {length!r}, and "
                f"the way back {lengths[v, u]!r}. If that is meant, use {_AS_DIRECTED}"
            )
    return [(u, v, length) for (u, v), length in lengths.items() if length is not None]


def path_lengths(graph: Any, weight: Any, directed: bool) -> Numbers:
    """One row per node, in the graph's order. Exact when the edge weights are."""
    if graph.is_directed() and not directed:
        raise InputError(
            f"the graph is directed: use {_AS_DIRECTED}, or graph.to_undirected() for symmetric "
            "distances"
        )
    position = {node: i for i, node in enumerate(graph)}
    edges = _edges(graph, weight, directed)
    for u, v, length in edges:
        if not (isinstance(length, Real) and 0 <= length < math.inf):  # type: ignore[operator]
            raise InputError(f"the edge {u!r}–{v!r} has length {length!r}, not a number from 0 up")
    lengths = [x.item() if isinstance(x, np.generic) else x for _, _, x in edges]
    whole = all(isinstance(x, int) for x in lengths) and sum(lengths) < 2**53
    exact = all(isinstance(x, Rational) for x in lengths)
    simple = nx.empty_graph(len(graph), nx.DiGraph if directed else nx.Graph)
    # Longest first, so that the shortest of parallel edges stays.
    ends = ((position[u], position[v]) for u, v, _ in edges)
    for length, pair in sorted(zip(lengths, ends, strict=True), reverse=True):
        simple.add_edge(*pair, weight=length)
    _check_connected(simple, list(graph))
    if exact and not whole:
        found = dict(nx.all_pairs_dijkstra_path_length(simple))
        return np.array([[found[u][v] for v in simple] for u in simple], dtype=object)
    table = shortest_path(nx.to_scipy_sparse_array(simple, dtype=np.float64), directed=directed)
    if whole:
        return table.astype(np.int64)
    return table if directed else np.minimum(table, table.T)


def _check_connected(simple: Any, nodes: list[Any]) -> None:
    if not nodes or not (simple.is_directed() or nx.is_connected(simple)):
        raise InputError("the graph is empty or not connected: join its parts by long edges")
    if simple.is_directed() and not nx.is_strongly_connected(simple):
        closed = next(nx.attracting_components(simple))
        start, end = nodes[min(closed)], nodes[min(set(simple) - closed)]
        raise InputError(
            f"the graph is not strongly connected: no path leads from {start!r} to {end!r}. Join "
            "them by a long edge"
        )
