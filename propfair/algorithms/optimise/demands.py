"""What it takes for a group to gain less than a given level."""

import math
from collections import Counter
from typing import NamedTuple

from propfair.algorithms.optimise.judge import Threat
from propfair.instances.arithmetic import Number
from propfair.instances.instance import Instance


class Demand(NamedTuple):
    """Met when fewer than `members` agents at a location are discontent.

    An agent is content when its loss is zero or below `limit`. A threat gains less than the
    level, whichever agents of each location stand for it, exactly when one of its demands is met.
    """

    averaged: bool  # whether the loss is the mean of the distances, or the largest
    location: int  # its first agent
    limit: Number
    members: int


def demands(instance: Instance, threat: Threat, level: Number) -> list[Demand]:
    locations = instance.locations[threat.members].tolist()
    offers = dict(zip(locations, threat.offers.tolist(), strict=True))
    found = []
    for location, count in Counter(locations).items():
        offer = offers[location]
        limit = offer and (math.inf if level == math.inf else level * offer)
        found.append(Demand(threat.loss.question.averaged, location, limit, count))
    return found
