"""The cluster in which a new row would lose least."""

from dataclasses import replace

import numpy as np

from propfair.algorithms.costs import in_user_floats
from propfair.instances.arithmetic import Agents
from propfair.instances.clustering import Clustering
from propfair.instances.sites import Sites
from propfair.models.loss import Loss, clusters_of


def least_loss_clusters(clustering: Clustering, loss: Loss, rows: Sites) -> Agents:
    """Each row joins as one agent, or with divisible weights as a sliver of one."""
    instance, clusters = rows.instance, clusters_of(clustering.instance, clustering.labels)
    exact = instance.exact and clustering.instance.exact
    measure = instance if exact else replace(instance, unit=1.0)
    losses = np.empty((len(rows), len(clusters)), object if exact else np.float64)
    for place, members in enumerate(clusters):
        copies = None if instance.weighting is None else np.r_[1, instance.copies[members]]
        for piece, block in rows.blocks(rows.every, members):
            block = block if exact else in_user_floats(instance, block)
            with_itself = np.hstack([np.zeros_like(block[:, :1]), block])
            losses[piece, place] = loss.values(measure, with_itself, copies)
    return clustering.labels[[members[0] for members in clusters]][losses.argmin(axis=1)]
