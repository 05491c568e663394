"""The question of last resort: nothing is known about a group until it has been tested."""

from collections.abc import Callable
from dataclasses import dataclass

from propfair.instances.arithmetic import Agents
from propfair.models.question import Question


@dataclass(eq=False)
class Predicate(Question):
    agents: Agents
    size: int
    test: Callable[[Agents], bool]

    def accepts(self, group: Agents) -> bool:
        return self.test(group)
