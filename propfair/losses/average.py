"""Average loss: the mean of a member's distances to all members, itself included."""

from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.cells import Splits
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies
from propfair.models.crowd import Bounds, Crowd
from propfair.models.loss import Loss, divided, totals
from propfair.models.self_supporting.question import SelfSupporting


class AverageLoss(Loss):
    name, meaning = "average", "average distance to its cluster"
    exact, question = True, SelfSupporting

    def value(self, distances: Numbers) -> Number:
        return distances.sum() / len(distances)

    def values(self, instance: Instance, block: Numbers, copies: Copies | None) -> Numbers:
        members = block.shape[1] if copies is None else copies.sum(axis=-1)
        return divided(instance, totals(instance, block, copies), members)

    def in_crowd(self, crowd: Crowd, agents: Splits) -> Bounds:
        return crowd.mean(agents)

    best_case, best_cases = value, values  # an agent does best with its nearest


LOSS = AverageLoss()
