"""Cells cover their points, and what they say of their members is true."""

import numpy as np
import pytest
from seeds import seeds

import propfair as pf
from propfair.instances.cells import Cells, Splits
from propfair.instances.norms import Norm


@pytest.mark.parametrize(
    "metric", ["euclidean", "cityblock", "chebyshev", "sqeuclidean", "cosine", "haversine"]
)
def test_the_balls_of_cells_bound_the_distances_to_their_members(metric):
    for seed in seeds(20):
        random = np.random.default_rng(seed)
        n, count = random.integers(1, 40), random.integers(1, 12)
        points = random.integers(1, 6, (n, 2)) * random.choice([0.1, 1.0, 17.0])
        instance = pf.Instance.from_points(points, metric=metric)
        kept = (random.random(n) < 0.8) | (np.arange(n) == 0)
        norm, splits = Norm.of(instance.space), Splits.of(instance.space.coordinates)
        assert sorted(splits.rows) == list(range(n))
        splits = splits.among(kept)
        assert (splits.points == instance.space.coordinates[splits.rows]).all()
        cells = Cells(norm, splits.points, splits.starts(count), np.ones(kept.sum(), np.int64))
        assert 1 <= len(cells) <= count
        assert len(splits.starts(n)) == len(np.unique(splits.points, axis=0))
        lengths = norm.lengths(cells.centroids, splits.points)
        true, radii = instance.block(splits.rows, splits.rows), cells.radii[:, None]
        assert (cells.spread_out(norm.distances_below(lengths - radii)) <= true).all()
        assert (cells.spread_out(norm.distances_above(lengths + radii)) >= true).all()
