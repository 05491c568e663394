"""Max loss in layers. Part of an answer is an answer of a smaller size, so there is none if no
layer has one of its share of the size. This needs no triangle inequality.
"""

from dataclasses import replace

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.norms import Norm
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.layers import Deck
from propfair.models.question import NONE, Answer, Run, Status
from propfair.solvers.asking import ask

_THINNEST = 500  # rows, at most


def by_layers(question: LossQuestion, places: Agents, effort: Effort) -> Run:
    """A thin layer may have an answer by luck. It is then joined to its twin, and asked again."""
    deck = Deck(question, places)
    hands = 1 << ((len(places) - 1) // _THINNEST).bit_length()
    done = 0  # layers, in the order of their reversed bits, in which twins stand together
    while done < hands:
        hand = int(f"{done + hands:b}"[:0:-1] or "0", 2)
        rows, layer = deck.layer(hand, hands)
        if hands > 1 and Norm.of(layer.instance.space):  # they are in a good order already
            layer = replace(layer, bounds=np.full(len(rows), np.inf))
        found = yield from ask(layer, effort, set())
        yield 3e-4 + 3e-9 * len(rows) ** 2
        if found.status is Status.NONE:
            done += 1
            if done % 8 == 0 and len(rows) > 2 * _THINNEST:  # that luck may not come again
                done, hands = 2 * done, 2 * hands
        elif found.group is None:
            return found
        elif hands == 1:
            return Answer(
                found.status, Group(rows[found.group.agents], found.group.copies).sorted()
            )
        elif deck.count(hand % (hands // 2), hands // 2) > DENSE_LIMIT:
            return Answer(Status.UNKNOWN, Group(rows[found.group.agents]))
        else:
            done, hands = done // 2, hands // 2
    return NONE
