"""What the integer models of the loss questions share."""

from collections.abc import Sequence

import numpy as np

from propfair.instances.arithmetic import Numbers
from propfair.instances.group import Group
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import LinearModel, Row


class CountModel(LinearModel):
    """Interchangeable agents share one variable, so that groups which differ only in the copies
    they take are one solution. Variable c belongs to class c, and is named after its first agent.
    """

    def __init__(self, question: LossQuestion) -> None:
        super().__init__()
        self.question = question
        self.classes = [question.agents[places] for places in question.classes]
        self.counts = question.class_copies
        self.leaders = question.among(np.array([x[0] for x in question.classes], dtype=np.intp))
        self.required = [c for c, x in enumerate(self.classes) if x[0] == question.required]

    def add_classes(self, most: Numbers, weights: Sequence[int] | None = None) -> None:
        """A variable up to `most` for each class, and rows that ask for a large enough group."""
        for members, high in zip(self.classes, most.tolist(), strict=True):
            self.variable(f"x{members[0]}", 0, high)
        negated = [-weight for weight in weights or [1] * len(most)]
        self.rows.append(Row(range(len(most)), negated, -self.leaders.size, guide=True))
        if self.required:
            self.at_least(self.required, 1)

    def members(self, values: Sequence[int]) -> Group:
        return self.question.group_of(enumerate(values[: len(self.classes)]))

    def switch_for(self, c: int) -> int:
        """A 0/1 variable that is 1 when class c has a member."""
        if (most := self.variables[c].high) == 1:
            return c
        switch = self.variable(f"y{self.classes[c][0]}")
        self.at_most([c, switch], 0, [1, -most])
        self.at_most([switch, c], 0, [1, -1])
        return switch

    def exclude(self, values: Sequence[int]) -> None:
        """Some class must give another number of members. Only a relaxation brings a model here."""
        changes = []
        for c, variable in enumerate(self.variables[: len(self.classes)]):
            for sign, bound in (1, variable.low), (-1, variable.high):
                if values[c] != bound:
                    changes.append(self.variable(f"change{len(self.variables)}"))
                    self.at_most([c], sign * values[c] - 1, [sign], when=changes[-1])
        self.at_least(changes, 1)
