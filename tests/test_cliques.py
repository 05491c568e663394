"""The search under max loss on graphs, asked for the largest clique and for one more."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from forcing import forced
from seeds import seeds

import propfair as pf
from propfair.effort import UNLIMITED
from propfair.losses.max import LOSS
from propfair.models.clique.question import Clique


def clique_number(close):
    friends = [sum(1 << u for u in np.flatnonzero(row).tolist()) for row in close]

    @cache
    def largest(pool):
        if not pool:
            return 0
        rest = pool ^ 1 << (v := pool.bit_length() - 1)
        with_it = 1 + largest(rest & friends[v])
        return with_it if (rest & ~friends[v]).bit_count() <= 1 else max(with_it, largest(rest))

    return largest((1 << len(close)) - 1)


def sparse_conflicts(rng):
    """Many small colours, which unit propagation needs."""
    n = rng.integers(25, 42)
    return rng.random((n, n)) > rng.uniform(0.1, 0.3)


def several_words(rng):
    """A few agents are close to all, so they have more than 64 or 128 candidates."""
    n = rng.integers(64, 150)
    close = rng.random((n, n)) < 0.25
    close[:, -3:] = True
    return close


@pytest.mark.parametrize(("graph", "count"), [(sparse_conflicts, 150), (several_words, 12)])
def test_the_largest_clique_is_found_and_no_larger(graph, count):
    for seed in seeds(count):
        close = np.triu(graph(np.random.default_rng(seed)), 1)
        close |= close.T
        distances = np.where(close, 1.0, 2.0) * (1 - np.eye(len(close)))
        size, instance = clique_number(close), pf.Instance.from_distances(distances)
        with forced(*[[], ["conflict table"], ["lanes"]][seed % 3], least=0):
            for asked, diameter in (size, 1), (size + 1, 2):
                found = pf.most_cohesive_cluster(instance, asked, loss="max", presolve=False)
                assert found.upper == pytest.approx(diameter) and found.optimal, (seed, asked)


@pytest.mark.parametrize(
    "levels", [[0, 1, 2, 3, 7], [0, 5e-324, 1e-310, 1e-300, 1, 1e300, 1.7e308]], ids=str
)
def test_peeling_bounds_every_group_at_any_scale(levels):
    for seed in seeds(60):
        rng = np.random.default_rng(seed)
        n, size, directed = 6, int(rng.integers(1, 5)), bool(seed % 2)
        table = rng.choice(np.array(levels, float), (n, n)) * (1 - np.eye(n))
        table = table if directed else np.maximum(table, table.T)
        instance = pf.Instance(range(n), "precomputed", 1.0, table=table, directed=directed)
        stakes = rng.choice([*levels, np.inf], n)
        peeled = Clique(LOSS, instance, np.arange(n), stakes, 1.0, size).peeled(UNLIMITED)
        bounds = peeled.bounds[peeled.agents.argsort()]
        for group in map(list, combinations(range(n), size)):
            worst = table[np.ix_(group, group)].max(axis=1).tolist()
            pairs = zip(stakes[group].tolist(), worst, strict=True)
            gain = min(old / new if new else old and np.inf for old, new in pairs)
            assert gain <= bounds[group].min(), (seed, group)


@pytest.mark.parametrize("directed", [False, True])
def test_the_layout_of_a_matrix_does_not_matter(directed):
    table = np.random.default_rng(0).random((24, 24)) * (1 - np.eye(24))
    table = (table if directed else table + table.T)[::2, ::2]
    layouts = table.copy(), table, np.asfortranarray(table)
    instances = [pf.Instance.from_distances(x, directed=directed) for x in layouts]
    assert len({pf.audit_core(x, np.arange(12) % 3, loss="max").ratio for x in instances}) == 1
