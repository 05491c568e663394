"""The compiled score and the referee's enumeration, against a plain one over labellings."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from oracle import distance_loss, optima

from propfair import verify
from propfair.search.goal import Goal
from propfair.search.score import tabulate, value, weakest
from propfair.verify.enumeration import clusterings, count_clusterings

SETTINGS = [("core", ["average"]), ("core", ["max"]), ("fjr", ["average", "max"])]


def tables_of(counts, axiom, losses, *, k, far, clusterings=None):
    return tabulate(Goal(axiom, tuple(losses), sum(counts) + far, k), counts, far, clusterings)


def labellings(n, k):
    every = itertools.product(range(k), repeat=n)
    return [x for x in every if list(dict.fromkeys(x)) == list(range(len({*x})))]


def ratio(matrix, labels, k, axiom, losses):
    return max(optima(distance_loss(matrix, loss), labels, k)[axiom] for loss in losses)


def expanded(distances, counts):
    home = np.repeat(np.arange(len(counts)), counts)
    return np.asarray(distances)[np.ix_(home, home)].tolist()


def random_locations(rng, agents):
    counts = np.bincount([rng.randrange(agents) for _ in range(agents)])
    counts = counts[counts > 0].tolist()
    points = np.array([[rng.randint(0, 3), rng.randint(0, 2)] for _ in counts])
    return abs(points[:, None] - points).sum(axis=2), counts


@pytest.mark.parametrize("seed", range(30))
def test_each_clustering_has_the_ratio_of_the_definition(seed):
    rng = random.Random(seed)
    (axiom, losses), k = SETTINGS[seed % 3], rng.choice([2, 3])
    distances, counts = random_locations(rng, 6)
    matrix = expanded(distances, counts)
    for _ in range(4):
        labels = [rng.randrange(k) for _ in range(6)]
        given = np.zeros((1, k), dtype=np.int64)
        tables = tables_of(counts, k=k, far=False, axiom=axiom, losses=losses, clusterings=given)
        tables.clusterings[0, :k] = np.bincount(
            labels, np.repeat(tables.recipe.strides[:-1], counts), k
        )
        expected = min(ratio(matrix, labels, k, axiom, losses), 1e6)
        assert np.clip(value(tables, 1.0 * distances, 0.0)[0], 1, 1e6) == pytest.approx(expected)
        for enough in (expected * 0.999, expected * 1.001) if 1 < expected < 1e6 else ():
            assert len(weakest(tables, 1.0 * distances, float(enough), 1)) == (enough > expected)


@pytest.mark.parametrize(
    "counts, k", [([1] * 5, 2), ([1] * 5, 5), ([2, 3], 3), ([5], 4), ([1, 2, 1, 2], 4), ([2, 1], 1)]
)
def test_every_clustering_is_listed_once(counts, k):
    home = np.repeat(np.arange(len(counts)), counts)
    expected = set()
    for labels in labellings(len(home), k):
        parts = [np.bincount(home[np.equal(labels, j)], minlength=len(counts)) for j in {*labels}]
        expected.add(tuple(sorted((tuple(part.tolist()) for part in parts), reverse=True)))
    assert sorted(clusterings(tuple(counts), k, tuple(counts))) == sorted(expected)
    assert count_clusterings(counts, k) == len(expected)
    tables = tables_of(counts, k=k, far=False, axiom="core", losses=["max"])
    rows = tables.parts[tables.clusterings[:, :k]].tolist()
    listed = [tuple(sorted((tuple(p) for p in row if any(p)), reverse=True)) for row in rows]
    assert sorted(listed) == sorted(expected)


@pytest.mark.parametrize("seed", range(6))
def test_values_near_an_empty_core_match_plain_enumeration(seed):
    rng = random.Random(seed)
    axiom, losses = SETTINGS[0] if seed else ("core", ["average", "max"])
    x, y = rng.randint(22, 28), rng.randint(22, 28)  # L×2, R×2, M and a far agent
    near = np.array([[0, 20, x], [20, 0, y], [x, y, 0]])
    distances, counts = np.pad(near, (0, 1), constant_values=10**4), [2, 2, 1, 1]
    distances[3, 3] = 0
    matrix = expanded(distances, counts)
    expected = min(ratio(matrix, labels, 2, axiom, losses) for labels in labellings(6, 2))
    assert 1 < expected < math.inf

    file = {"format": 1, "claim": "instance-value", "axiom": axiom, "losses": losses, "k": 2}
    file |= {"distances": distances.tolist(), "counts": counts, "lower": 1}
    assert Fraction(verify.verify(file).value) == expected
    for table, far in ((distances, False), (near, True)):
        tables = tables_of(counts[: len(table)], k=2, far=far, axiom=axiom, losses=losses)
        assert value(tables, 1.0 * table, 0.0)[0] == pytest.approx(expected)
