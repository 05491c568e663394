"""Max loss: a member's distance to the farthest member."""

import numpy as np

from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.cells import Splits
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies
from propfair.models.clique.question import Clique
from propfair.models.crowd import Bounds, Crowd
from propfair.models.loss import Loss, divided


class MaxLoss(Loss):
    name, meaning = "max", "distance to the farthest agent in its cluster"
    exact, question = True, Clique

    def value(self, distances: Numbers) -> Number:
        return distances.max()

    def values(self, instance: Instance, block: Numbers, copies: Copies | None) -> Numbers:
        present = block if copies is None else np.where(copies, block, 0)
        # On short rows this takes half the time of `max`.
        farthest = present[np.arange(len(block)), present.argmax(axis=1)]
        return divided(instance, farthest, 1) if instance.exact else farthest

    def in_crowd(self, crowd: Crowd, agents: Splits) -> Bounds:
        return crowd.farthest(agents)

    best_case, best_cases = value, values  # an agent does best with its nearest


LOSS = MaxLoss()
