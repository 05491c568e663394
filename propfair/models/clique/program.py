"""The integer model of the clique question, as docs/models.md has it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.least_limit import share_max_limit
from propfair.models.below_limits.program import chosen_members, require_size, variable_classes
from propfair.models.below_limits.question import LossQuestion
from propfair.models.clique.conflicts import forbid_pairs
from propfair.models.linear import LinearModel, Program, TooLarge


def clique_program(
    question: LossQuestion, adjacency: Callable[[Any], NDArray[np.bool_]]
) -> Program:
    """x_c is 1 if class c is in the group. Its agents are adjacent, so all of them may come."""
    if len(question.classes) > DENSE_LIMIT:
        raise TooLarge
    classes, leaders, required = variable_classes(question)
    small = question.among(leaders)
    adjacent = adjacency(small)
    able = adjacent.diagonal() & (True if required is None else adjacent[required])
    size = max(1, question.size)

    model = LinearModel()
    for members, possible in zip(classes, able.tolist(), strict=True):
        model.variable(f"x{members[0]}", 0, possible)
    require_size(model, size, [min(len(members), size) for members in classes], required)
    forbid_pairs(model, ~adjacent & able & able[:, None])
    if question.shared:
        share_max_limit(model, small.distances, small.limits.tolist(), adjacent)

    def group(values: Sequence[int]) -> Agents:
        taken = chosen_members(classes, [len(c) * x for c, x in zip(classes, values, strict=False)])
        return np.sort(sorted(taken, key=lambda agent: agent != question.required)[:size])

    return Program(model, group)
