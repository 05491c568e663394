"""What an algorithm that chooses centers returns."""

from dataclasses import dataclass

import numpy as np

from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.sites import Sites


@dataclass(frozen=True, eq=False)
class Centers:
    """Centers in the order they were chosen. The audits take this as `centers`.

    Attributes
    ----------
    indices : ndarray of int
        Positions among the candidates if there were any, else among the agents. A weighted row
        may come several times.
    points : ndarray, csr_array or None
        Their coordinates, sparse if the agents' are. None when the agents have none.
    labels : ndarray of int
        Each agent's nearest center, the first on ties. From `greedy_cohesive`, that of its cluster.
    k : int
        As asked for. Greedy Capture may open fewer.
    discrete : bool
        Whether there were candidates other than the agents.

    Examples
    --------
    >>> import propfair as pf
    >>> centers = pf.sear([0, 1, 10, 13], 2)
    >>> centers.points.tolist(), centers.labels.tolist()
    ([[0], [10]], [0, 0, 1, 1])
    """

    indices: Agents
    points: Numbers | None
    labels: Agents
    k: int
    discrete: bool

    @classmethod
    def among(cls, candidates: Sites, chosen: list[int], k: int) -> "Centers":
        """The candidates at these positions, with each agent labelled by its nearest."""
        indices = np.array(chosen, dtype=np.intp)
        centers = candidates.take(indices)
        labels = centers.table().argmin(axis=1)
        return cls(indices, centers.coordinates, labels, k, candidates.agents is None)
