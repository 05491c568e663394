"""How far SmallestAgentBall is from the most cohesive cluster."""

from typing import Any

import numpy as np

from propfair.audit.ball import smallest_agent_ball
from propfair.audit.cohesion import most_cohesive_cluster
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.models.loss import find_loss


def ball_factor(instance: Instance, size: int, loss: str, **solving: Any) -> Interval:
    """The ball's largest loss, over the least that any group of `size` or more can have."""
    ball = np.array(smallest_agent_ball(instance, size))
    value = max(find_loss(loss).in_group(instance, ball).tolist()) * instance.unit
    return Interval(value, value).over(
        most_cohesive_cluster(instance, size, loss=loss, **solving).interval
    )
