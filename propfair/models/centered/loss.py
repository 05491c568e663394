"""What a loss with a center is."""

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.clustering import Clustering
from propfair.instances.instance import Instance
from propfair.instances.scaled_comparison import as_integers
from propfair.models.loss import Loss, clusters_of, divided


class CenteredLoss(Loss):
    """A member minds two distances: to the farthest member, and to the center of the group."""

    denominator = 1  # exact distances give losses that are whole multiples of one over this
    minds_members = minds_center = True

    def blend(self, farthest: Numbers, to_center: Numbers, exact: bool) -> Numbers:
        """The losses, which never fall as either distance rises. If `exact`, the distances are
        whole, and the losses come times `denominator`.
        """
        raise NotImplementedError

    def farthest(self, instance: Instance, members: Agents, effort: Effort) -> Numbers:
        """Each member's distance to the farthest, or 0 if nobody minds that."""
        if not self.minds_members:
            return np.zeros(len(members))
        return np.concatenate([x.max(axis=1) for _, x in instance.blocks(members, members, effort)])

    def from_distances(self, instance: Instance, farthest: Numbers, to_center: Numbers) -> Numbers:
        """The losses in the instance's units and arithmetic."""
        if not instance.exact:
            return self.blend(farthest, to_center, False)
        whole = self.blend(as_integers(farthest), as_integers(to_center), True)
        return divided(instance, whole, self.denominator)

    def in_clustering(self, clustering: Clustering, effort: Effort) -> Numbers:
        instance, centers = clustering.instance, clustering.centers
        assert centers is not None
        losses = np.full(instance.n, instance.number(0))
        for members in clusters_of(instance, clustering.labels):
            effort.check()
            to_center = centers.block(clustering.labels[members[:1]], members)[0]
            farthest = self.farthest(instance, members, effort)
            losses[members] = self.from_distances(instance, farthest, to_center)
        return losses
