"""Seeded random instances."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from propfair.errors import checked_choice
from propfair.instances.arithmetic import Numbers
from propfair.instances.counts import checked_count, checked_seed
from propfair.instances.instance import MAX_MATRIX, Instance


def _uniform(n: int, random: Generator) -> Instance:
    """The unit cube, in 2 to 5 dimensions."""
    return Instance.from_points(random.random((n, random.integers(2, 6))))


def _mixture(n: int, random: Generator) -> Instance:
    """Gaussian blobs of unequal size and spread in the plane, with about one outlier in ten."""
    blobs = random.integers(1, 6)
    means, spreads = random.normal(0, 4, (blobs, 2)), random.lognormal(-0.5, 1, blobs)
    blob = random.choice(blobs, n, p=random.dirichlet(np.ones(blobs)))
    spread = np.where(random.random(n) < 0.1, 50, spreads[blob])
    return Instance.from_points(means[blob] + spread[:, None] * random.normal(size=(n, 2)))


def _line(n: int, random: Generator) -> Instance:
    """Whole numbers with heavy-tailed gaps, some of them zero."""
    gaps = random.lognormal(0.5, 1.5, n).astype(np.int64)
    return Instance.from_points(random.permutation(gaps.cumsum()))


def _graph(n: int, random: Generator) -> Instance:
    """Shortest paths in a random tree with some extra edges, of lengths 1 to 9."""
    import networkx as nx

    tree = [(vertex, int(random.integers(vertex))) for vertex in range(1, n)]
    extra = random.integers(n, size=(random.integers(n), 2)).tolist()
    longest = random.integers(1, 10)
    graph = nx.empty_graph(n)
    for u, v in tree + extra:
        graph.add_edge(u, v, weight=int(random.integers(longest)) + 1)
    return Instance.from_graph(graph)


def _grid(n: int, random: Generator) -> Instance:
    """Points of a small grid, so that ties and shared locations are everywhere."""
    points = random.integers(random.integers(2, 8), size=(n, 2))
    return Instance.from_points(points, metric=random.choice(["cityblock", "chebyshev", "l2"]))


def _lengths(n: int, random: Generator) -> Numbers:
    """Unrelated whole numbers: a few levels from 0 up, or heavy-tailed ones."""
    if random.integers(2):
        lengths = random.integers(random.integers(3, 10), size=(n, n))
    else:
        lengths = 1 + random.lognormal(2, 1.5, (n, n)).astype(np.int64)
    np.fill_diagonal(lengths, 0)
    return lengths


def _symmetric(n: int, random: Generator) -> Instance:
    """A length for each pair, with no triangle inequality."""
    upper = np.triu(_lengths(n, random))
    return Instance.from_distances(upper + upper.T)


def _directed(n: int, random: Generator) -> Instance:
    """A length for each way between two agents."""
    return Instance.from_distances(_lengths(n, random), directed=True)


METRICS: dict[str, Callable[[int, Generator], Instance]] = {
    "uniform": _uniform,
    "mixture": _mixture,
    "line": _line,
    "graph": _graph,
    "grid": _grid,
}
GENERATORS = METRICS | {"symmetric": _symmetric, "directed": _directed}


def generate(family: str, n: int, seed: int | Generator = 0) -> Instance:
    """A seeded random instance.

    Parameters
    ----------
    family : {"uniform", "mixture", "line", "graph", "grid", "symmetric", "directed"}
        The unit cube, Gaussian blobs with outliers, whole numbers on a line, shortest paths in a
        graph, or a small grid that is full of ties. These are metrics. The last two are tables of
        unrelated whole numbers, with no triangle inequality, and the very last with no symmetry.
    n : int
        The number of agents.
    seed : int or numpy.random.Generator
        The same number gives the same instance.

    Returns
    -------
    Instance

    Examples
    --------
    >>> import propfair as pf
    >>> line = pf.generate("line", 8, seed=1)
    >>> line.points.shape, line.exact
    ((8, 1), True)
    """
    checked_choice("generator", family, GENERATORS)
    random = seed if isinstance(seed, Generator) else np.random.default_rng(checked_seed(seed))
    return GENERATORS[family](checked_count(n, MAX_MATRIX, "n"), random)
