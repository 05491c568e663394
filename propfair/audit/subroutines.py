"""The two ways to find a cohesive group among the agents who remain."""

from collections.abc import Callable
from typing import TypeAlias

from propfair.audit.ball import Balls
from propfair.effort import Effort
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents
from propfair.instances.instance import Instance

Subroutine: TypeAlias = Callable[[Agents], Agents]  # from ever fewer agents, sorted, to a group


def ball_subroutine(instance: Instance, size: int, effort: Effort) -> Subroutine:
    return Balls(instance, size, effort).smallest


def exact_subroutine(instance: Instance, size: int, loss: str, effort: Effort) -> Subroutine:
    """Raises Undecided rather than give a group that is not proven most cohesive."""
    from propfair.audit.cohesion import most_cohesive  # the ball needs no Numba

    def cohesive_group(remaining: Agents) -> Agents:
        if len(remaining) <= size:
            return remaining
        found = most_cohesive(instance.subset(remaining), size, loss, effort)
        if not found.optimal:
            raise Undecided(
                f"the most cohesive cluster of {len(remaining)} agents is only known to have a "
                f"value in [{found.lower:.6g}, {found.upper:.6g}]: allow more time, or use "
                "SmallestAgentBall (greedy capture)"
            )
        return remaining[found.members]

    return cohesive_group
