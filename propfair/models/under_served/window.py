"""A range of radii, with the agents, centers and spots that a group in it could use."""

from dataclasses import dataclass

import numpy as np

from propfair.instances.arithmetic import Agents, Number


@dataclass(frozen=True, eq=False)
class Window:
    """What is left to a group whose radius is from `low` to `high`."""

    low: Number
    high: Number
    agents: Agents
    centers: Agents  # those it might not touch
    spots: Agents  # the candidates it might share; unused for a clique


def union_of(windows: list[Window]) -> Window:
    return Window(
        min(window.low for window in windows),
        max(window.high for window in windows),
        np.unique(np.concatenate([window.agents for window in windows])),
        np.unique(np.concatenate([window.centers for window in windows])),
        np.unique(np.concatenate([window.spots for window in windows])),
    )
