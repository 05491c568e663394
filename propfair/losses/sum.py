"""Sum loss: the total of a member's distances to all members."""

from propfair.instances.arithmetic import Number, Numbers
from propfair.instances.cells import Splits
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies
from propfair.models.crowd import Bounds, Crowd
from propfair.models.loss import Loss, divided, totals
from propfair.models.self_supporting.question import SmallSelfSupporting


class SumLoss(Loss):
    name, meaning = "sum", "total distance to its cluster"
    exact, question = True, SmallSelfSupporting

    def value(self, distances: Numbers) -> Number:
        return distances.sum()

    def values(self, instance: Instance, block: Numbers, copies: Copies | None) -> Numbers:
        return instance.in_user_weights(divided(instance, totals(instance, block, copies), 1))

    def in_crowd(self, crowd: Crowd, agents: Splits) -> Bounds:
        weight = crowd.instance.in_user_weights(crowd.copies.sum())
        return Bounds(*(mean * weight for mean in crowd.mean(agents)))

    best_case, best_cases = value, values  # an agent does best with its nearest


LOSS = SumLoss()
