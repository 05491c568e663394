"""Average loss: the mean of a member's distances to all members, itself included."""

from typing import Any

from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.instance import Instance
from propfair.models.loss import Loss, divided
from propfair.models.self_supporting.question import SelfSupporting


class AverageLoss(Loss):
    name, meaning = "average", "average distance to its cluster"
    exact, question = True, SelfSupporting

    def value(self, distances: Numbers) -> Number:
        return distances.sum() / len(distances)

    def values(self, instance: Instance, block: Numbers, sizes: Any) -> Numbers:
        return divided(instance, block.sum(axis=1), sizes)

    best_case, best_cases = value, values  # an agent does best with its nearest


LOSS = AverageLoss()
