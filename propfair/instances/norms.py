"""Metrics that are a norm of the gap between two points, or a rising, convex function of one.

For these a ball round some points bounds their distances, and their centroid bounds the mean.
"""

from dataclasses import dataclass

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.instances.great_circle import EARTH_RADIUS
from propfair.instances.lengths import fill_lengths
from propfair.instances.metrics import Space

# The norm that each metric is made of, and its order as NumPy has it.
_NORMS = dict.fromkeys(["euclidean", "minkowski", "sqeuclidean", "haversine"], "euclidean")
_NORMS |= {"cityblock": "cityblock", "chebyshev": "chebyshev"}
_ORDERS = {"euclidean": 2.0, "cityblock": 1.0, "chebyshev": np.inf}
_FEW_DIMENSIONS = 12

ROUNDING = 1e-11  # relative; far more than a length is off by


@dataclass(frozen=True, eq=False)
class Norm:
    """A *length* is the norm of a gap. A *distance* is what the space makes of it, in its units."""

    space: Space
    name: str

    @classmethod
    def of(cls, space: Space | None) -> "Norm | None":
        if space is None or callable(space.metric) or space.metric not in _NORMS:
            return None
        if space.is_sparse or space.coordinates.dtype == object:
            return None
        return cls(space, _NORMS[space.metric])

    @property
    def order(self) -> float:
        """The p of this p-norm."""
        return _ORDERS[self.name]

    @property
    def has_cells(self) -> bool:
        """In many dimensions, a cell is about as wide as the data."""
        return self.space.coordinates.shape[1] <= _FEW_DIMENSIONS

    @property
    def is_squared(self) -> bool:
        return self.space.metric == "sqeuclidean"

    def lengths(self, left: Floats, right: Floats) -> Floats:
        """From each point on the left to each on the right."""
        block = np.empty((len(left), len(right)))
        fill_lengths(np.ascontiguousarray(left), np.ascontiguousarray(right.T), self.order, block)
        return block

    def of_gaps(self, gaps: Floats) -> Floats:
        if self.name == "euclidean":
            return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
        return np.linalg.norm(gaps, self.order, axis=1)

    def distances_below(self, lengths: Floats) -> Floats:
        """At most the distance of any two points that are this far apart, or farther."""
        distances = self._distances(np.maximum(lengths, 0) * (1 - ROUNDING))
        return np.maximum(distances - 2 * self.space.noise, 0) if self.space.noise else distances

    def distances_above(self, lengths: Floats) -> Floats:
        """At least the distance of any two points that are this far apart, or nearer."""
        return self._distances(lengths * (1 + ROUNDING))

    def lengths_above(self, distances: Floats) -> Floats:
        """At least the length between any two points at this distance, or a smaller one."""
        distances = (distances + 2 * self.space.noise) * (1 + ROUNDING)
        if self.space.metric == "haversine":
            return (
                2 * np.sin(np.minimum(distances / (2 * EARTH_RADIUS), np.pi / 2)) * (1 + ROUNDING)
            )
        return np.sqrt(distances) if self.is_squared else distances

    def tangents(self, lengths: Floats) -> tuple[Floats, Floats | float]:
        """The value and the slope, at each length, of a line that is nowhere above the distance.

        On the Earth the lengths must be below 2.
        """
        values = self._distances(lengths) - 2 * self.space.noise
        if self.space.metric == "haversine":
            return values, 2 * EARTH_RADIUS / np.sqrt((2 - lengths) * (2 + lengths))
        return values, 2 * lengths if self.is_squared else 1.0

    def _distances(self, lengths: Floats) -> Floats:
        if self.space.metric == "haversine":
            return np.arcsin(np.minimum(lengths / 2, 1)) * (2 * EARTH_RADIUS)
        return lengths * lengths if self.is_squared else lengths
