"""How much of a row a group must take for that row to count as a member.

Under quantile loss with divisible weights, a share within 1e-9 of q counts as q. That leaves room
for a sliver of anybody, even in a group whose members can bear no more who are far from them.
"""

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies
from propfair.models.loss import Loss
from propfair.models.quasi_clique.question import QuasiClique

_SLIVERS = 10**7  # in the population; each is far more than that room


def least_copies(instance: Instance, loss: Loss, agents: Agents) -> Copies:
    """For each of these agents. A row that is lighter than a sliver counts if all of it goes."""
    has_room = instance.divisible and loss.question is QuasiClique
    return np.minimum(instance.copies[agents], instance.population // _SLIVERS if has_room else 1)


def firm_members(instance: Instance, loss: Loss, group: Group) -> Agents:
    """Those who do not owe their place to the tolerance."""
    return group.agents[group.copies_in(instance) >= least_copies(instance, loss, group.agents)]
