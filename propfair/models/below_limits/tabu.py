"""Tabu search for a group with a high gain, min(stake / loss). It proves nothing.

Each move adds the outsider who costs least and drops the member who costs most. The search ends
after `patience` moves with no progress. Each question has its own moves, which
`LossQuestion.improve` runs.
"""

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import lean_step
from propfair.instances.arithmetic import Agents, Floats

NEVER = 1 << 60  # the move from which a member, or an agent with no stake, may join
_LAST = (1 << 63) - 1


@lean_step
def begin(stakes: Floats, inverse: Floats, rested: Agents) -> None:
    for v in range(len(stakes)):
        inverse[v], rested[v] = 1 / stakes[v], 0 if stakes[v] > 0 else NEVER


@lean_step
def cheapest(costs: Floats, rested: NDArray[np.intp], move: int) -> int:
    """The agent of least cost who may join at this move, or -1. Ties go round with the move."""
    n, least = len(costs), _LAST
    for v in range(n):
        # Non-negative floats order as their bits do, and a minimum of integers vectorises.
        key = (int(np.float64(costs[v]).view(np.int64)) & ~0xFFFF) | ((v ^ move * 40503) & 0xFFFF)
        least = min(least, key if rested[v] <= move else _LAST)
    return -1 if least == _LAST else (least ^ move * 40503) & 0xFFFF
