"""What the integer models of the loss questions share.

Interchangeable agents share one variable, so that groups which differ only in the copies they
take are one solution. Variable c belongs to class c, and is named after its first agent.
"""

from collections.abc import Sequence

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.models.below_limits.question import LossQuestion
from propfair.models.linear import LinearModel, Row


def variable_classes(question: LossQuestion) -> tuple[list[Agents], Agents, int | None]:
    """Each class's agents, the position of its first agent, and the class that is required."""
    classes = [question.agents[places] for places in question.classes]
    leaders = np.array([places[0] for places in question.classes], dtype=np.intp)
    required = [c for c, members in enumerate(classes) if members[0] == question.required]
    return classes, leaders, required[0] if required else None


def chosen_members(classes: list[Agents], values: Sequence[int]) -> Agents:
    return np.sort(np.concatenate([c[:count] for c, count in zip(classes, values, strict=False)]))


def require_size(model: LinearModel, size: int, weights: list[int], required: int | None) -> None:
    model.rows.append(Row(range(len(weights)), [-weight for weight in weights], -size, guide=True))
    if required is not None:
        model.at_least([required], 1)


def switch_for(model: LinearModel, count: int) -> int:
    """A 0/1 variable that is 1 when `count` is positive."""
    variable = model.variables[count]
    if variable.high == 1:
        return count
    switch = model.variable("y" + variable.name.removeprefix("x"))
    model.at_most([count, switch], 0, [1, -variable.high])
    model.at_most([switch, count], 0, [1, -1])
    return switch


def exclude_counts(model: LinearModel, classes: int, values: Sequence[int]) -> None:
    """Some class must give another number of members. Only rounding brings a model here."""
    changes = []
    for c, variable in enumerate(model.variables[:classes]):
        for sign, bound in (1, variable.low), (-1, variable.high):
            if values[c] != bound:
                changes.append(model.variable(f"change{len(model.variables)}"))
                model.at_most([c], sign * values[c] - 1, [sign], when=changes[-1])
    model.at_least(changes, 1)
