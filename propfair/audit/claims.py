"""What PRF and its stronger forms maximise."""

from abc import abstractmethod

from propfair.audit.center_result import Witness
from propfair.instances.arithmetic import Agents, Number
from propfair.instances.group import Group
from propfair.solvers.thresholds import Objective


class Claims(Objective):
    """Part ℓ − 1 is the groups that claim ℓ seats."""

    @abstractmethod
    def witness(self, group: Agents) -> Witness:
        """An entitled group, with the seats at which it gains most."""

    @abstractmethod
    def trimmed(self, group: Agents, pool: Agents, seats: int) -> Agents:
        """A tighter group from `pool`. The given one is in it, and is owed these seats."""

    def gain(self, group: Group) -> Number:
        return self.witness(group.agents).gain
