"""Metrics that are a norm of the gap between two points, or a rising, convex function of one.

For these a ball round some points bounds their distances, and their centroid bounds the mean.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from propfair.instances.arithmetic import Floats
from propfair.instances.great_circle import EARTH_RADIUS
from propfair.instances.metrics import Space

# The norm that each metric is made of, and its order as NumPy has it.
_NORMS = dict.fromkeys(["euclidean", "minkowski", "sqeuclidean", "haversine"], "euclidean")
_NORMS |= {"cityblock": "cityblock", "chebyshev": "chebyshev"}
_ORDERS = {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf}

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

    def lengths(self, left: Floats, right: Floats) -> Floats:
        """From each point on the left to each on the right."""
        return cdist(left, right, self.name)

    def of_gaps(self, gaps: Floats) -> Floats:
        if self.name == "euclidean":
            return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
        return np.linalg.norm(gaps, _ORDERS[self.name], axis=1)

    def distances_below(self, lengths: Floats) -> Floats:
        """At most the distance of any two points that are this far apart, or farther."""
        distances = self._distances(np.maximum(lengths, 0) * (1 - ROUNDING))
        return np.maximum(distances - 2 * self.space.noise, 0) if self.space.noise else distances

    def distances_above(self, lengths: Floats) -> Floats:
        """At least the distance of any two points that are this far apart, or nearer."""
        return self._distances(lengths * (1 + ROUNDING))

    def _distances(self, lengths: Floats) -> Floats:
        if self.space.metric == "haversine":
            return np.arcsin(np.minimum(lengths / 2, 1)) * (2 * EARTH_RADIUS)
        return lengths * lengths if self.space.metric == "sqeuclidean" else lengths
