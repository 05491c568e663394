"""The reduction from CLIQUE to auditing under max loss (Caragiannis, Micha and Shah, Theorem 6)."""

import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents
from propfair.instances.instance import MAX_MATRIX, Instance

_HEADER = re.compile(r"p\s+\w+\s+(\d+)\s+(\d+)", re.ASCII)
_EDGE = re.compile(r"e\s+(\d+)\s+(\d+)", re.ASCII)


@dataclass(frozen=True, eq=False)
class Gadget:
    """A clustering whose max-loss core and FJR ratios are 2 if the graph has the clique, else 1.

    Attributes
    ----------
    instance : Instance
        The vertices come first, in the graph's order, and then their dummies.
    labels : ndarray
        Each vertex is in a cluster with its own dummies.
    vertices : list
        The graph's names for the first agents.

    Examples
    --------
    >>> import propfair as pf
    >>> import networkx as nx
    >>> gadget = pf.clique_gadget(nx.Graph(["ab", "bc", "ca", "cd"]), 3)
    >>> gadget.clique(pf.audit_core(gadget.instance, gadget.labels, loss="max").coalition)
    ['a', 'b', 'c']
    """

    instance: Instance
    labels: Agents
    vertices: list[Hashable]

    @property
    def k(self) -> int:
        """The number of clusters, which is that of the vertices."""
        return len(self.vertices)

    def clique(self, coalition: Iterable[int]) -> list[Hashable]:
        """The vertices that a gaining coalition stands for. They are pairwise adjacent."""
        members = np.array(sorted(set(coalition)), dtype=np.intp)
        are_vertices = ((members >= 0) & (members < self.k)).all()
        if not are_vertices or (self.instance.block(members, members) > 1).any():
            raise InputError("these agents are no clique of the graph, so they do not gain")
        return [self.vertices[member] for member in members]


def clique_gadget(graph: Any, size: int) -> Gadget:
    """Ask whether a NetworkX graph, or a DIMACS file, has a clique of `size` vertices.

    Edges have distance 1 and all other pairs 2. Each vertex is clustered with `size` − 1 dummies
    of its own, so everyone loses 2, and only a clique can lose less.

    Parameters
    ----------
    graph : networkx.Graph, str or path
        An undirected graph, or a file in the DIMACS text format.
    size : int
        Of the clique, from 2 up.

    Returns
    -------
    Gadget
        The clustering to audit under max loss.

    Examples
    --------
    >>> import propfair as pf
    >>> import networkx as nx
    >>> gadget = pf.clique_gadget(nx.cycle_graph(5), 3)  # it has no triangle
    >>> pf.audit_core(gadget.instance, gadget.labels, loss="max").ratio
    1.0
    """
    if isinstance(graph, str | os.PathLike):
        graph = read_dimacs(graph)
    if not isinstance(graph, nx.Graph) or graph.is_directed() or len(graph) == 0:
        raise InputError("a gadget needs an undirected NetworkX graph with at least one vertex")
    if not isinstance(size, Integral) or size < 2:
        raise InputError(f"the clique size must be a whole number from 2 up, not {size!r}")
    vertices, dummies = list(graph), int(size) - 1
    k, n = len(vertices), len(vertices) * int(size)
    if n > MAX_MATRIX:
        raise InputError(f"the gadget would have {n:,} agents, past the limit of {MAX_MATRIX:,}")
    distances = np.full((n, n), 2, dtype=np.int8)
    distances[:k, :k] -= nx.to_numpy_array(graph, weight=None) > 0
    np.fill_diagonal(distances, 0)
    ids = [*vertices, *(f"{vertex} dummy {j + 1}" for vertex in vertices for j in range(dummies))]
    labels = np.concatenate([np.arange(k), np.repeat(np.arange(k), dummies)])
    return Gadget(Instance.from_distances(distances, ids=ids), labels, vertices)


def read_dimacs(path: str | os.PathLike[str]) -> Any:
    """A graph in the DIMACS text format, with the vertices 1, 2, … of the file."""
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    order, promised, edges = 0, 0, []
    for number, line in enumerate(map(str.strip, text.lower().splitlines()), 1):
        if not line or line[0] in "cn":  # comments and vertex weights
            continue
        if not order and (header := _HEADER.fullmatch(line)):
            order, promised = map(int, header.groups())
        elif (edge := _EDGE.fullmatch(line)) and all(1 <= int(v) <= order for v in edge.groups()):
            edges.append((int(edge[1]), int(edge[2])))
        else:
            expected = f"'e U V' with vertices from 1 to {order}" if order else "'p edge N M'"
            raise InputError(f"{path}, line {number}: expected {expected}")
    if not 1 <= order <= MAX_MATRIX:
        raise InputError(f"{path} must declare from 1 to {MAX_MATRIX:,} vertices, not {order:,}")
    graph = nx.empty_graph(range(1, order + 1))
    graph.add_edges_from(edges)
    # A file may list each edge in both directions. Any other count may be lost lines.
    if promised not in (len(edges), graph.number_of_edges()):
        raise InputError(
            f"{path} declares {promised} edges but lists {len(edges)}: if none is missing, "
            "correct its 'p' line"
        )
    return graph
