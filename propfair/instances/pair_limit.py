"""The limit on work that measures every pair of some agents, and has no time limit to stop it."""

import numpy as np

from propfair.errors import InputError
from propfair.instances.clustering import Clustering

MAX_PAIRED = 200_000  # agents; all their pairs take minutes


def check_paired(agents: int, what: str) -> None:
    if agents > MAX_PAIRED:
        raise InputError(
            f"{agents:,} agents is past the limit of {MAX_PAIRED:,} for {what}, which measures "
            "every pair: use a sample"
        )


def check_clusters_paired(clustering: Clustering, what: str) -> None:
    """The same for the pairs within each cluster."""
    sizes = np.bincount(clustering.labels[clustering.instance.agents])
    if (pairs := int(sizes @ sizes)) > MAX_PAIRED**2:
        raise InputError(
            f"{pairs:,} distances within clusters is past the limit of {MAX_PAIRED**2:,} for "
            f"{what}: use a sample"
        )
