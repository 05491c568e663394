"""Seeded random instances. Every one is a metric."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from propfair.errors import checked_choice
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


GENERATORS: dict[str, Callable[[int, Generator], Instance]] = {
    "uniform": _uniform,
    "mixture": _mixture,
    "line": _line,
    "graph": _graph,
    "grid": _grid,
}


def generate(family: str, n: int, seed: int | Generator = 0) -> Instance:
    """A seeded random instance, whose distances are a metric.

    Parameters
    ----------
    family : {"uniform", "mixture", "line", "graph", "grid"}
        The unit cube, Gaussian blobs with outliers, whole numbers on a line, shortest paths in a
        graph, or a small grid that is full of ties.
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
