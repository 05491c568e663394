"""What the eigenvalues of an instance say about the k-means cost of its clusterings.

Let G hold the inner products that the squared distances imply, about the weighted mean and times
the roots of both weights. A clustering into k parts costs the trace of G, less vᵀGv for each of
k − 1 orthonormal vectors v. Splitting one cluster in two adds one such vector.
"""

import numpy as np

from propfair.instances.arithmetic import Floats


class Spectrum:
    def __init__(self, squares: Floats, mass: Floats) -> None:
        shares, roots = mass / mass.sum(), np.sqrt(mass)
        means = squares @ shares
        self.total = float(means @ mass) / 2  # the cost of one cluster
        products = (means[:, None] + means - squares - means @ shares) / 2 * np.outer(roots, roots)
        self.values = np.linalg.eigvalsh(products)[::-1]
        scale = roots @ squares @ roots + (means @ shares + means.max()) * mass.sum()
        self.error = 1e-12 * float(scale)  # of any of the values

    def least_cost(self, k: int) -> float:
        """At most the cost of any clustering into k parts or fewer."""
        return max(0.0, self.total - float(self.values[: k - 1].clip(0).sum()) - k * self.error)

    @property
    def saving(self) -> float:
        """At least what two clusters can save by merging. Euclidean ones save nothing."""
        return max(0.0, -float(self.values[-1])) + self.error
