"""Some of the agents, as the kernels for losses see them."""

from typing import NamedTuple

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies


class KernelView(NamedTuple):
    distances: Floats  # row i has how much i minds each agent
    columns: Floats  # row i has how much each agent minds i; the same table unless directed
    copies: Copies

    @classmethod
    def of(cls, instance: Instance, agents: Agents, effort: Effort) -> "KernelView":
        distances = np.ascontiguousarray(instance.float_block(agents, effort))
        columns = np.ascontiguousarray(distances.T) if instance.directed else distances
        return cls(distances, columns, instance.copies[agents])
