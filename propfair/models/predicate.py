"""The question of last resort: nothing is known about a group until it has been tested."""

from collections.abc import Callable
from dataclasses import dataclass

from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.models.question import Question


@dataclass(eq=False)
class Predicate(Question):
    whole_rows = False

    instance: Instance
    agents: Agents
    size: int
    test: Callable[[Group], bool]

    def accepts(self, group: Group) -> bool:
        return self.test(group)
