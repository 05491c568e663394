"""The integer model for divisible weights. It chooses the rows, and `mixing.py` their amounts.

Rows that fail leave a cut, made from the multipliers that refute them.
"""

import math

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.group import Group
from propfair.models.below_limits.count_model import CountModel
from propfair.models.below_limits.mixing import MixedQuestion
from propfair.models.linear import MAX_TERMS, Program, TooLarge, Whole

_SCALE = 1024  # what a cut's bound becomes


def support_program(question: MixedQuestion) -> Program:
    """x_c is 1 if the group takes any of class c."""
    if question.shared:  # the engines ask piece by piece
        raise InputError("FJR with divisible weights takes a model for each agent, not one model")
    if 2 * len(question.classes) ** 2 > MAX_TERMS:
        raise TooLarge
    model, agents = CountModel(question), question.agents
    able, classes = model.leaders.limits > 0, np.empty(question.instance.n, np.intp)
    for c, members in enumerate(model.classes):
        classes[members] = c
    model.add_classes(able, np.minimum(model.counts, question.size).tolist())

    def cut(members: Agents, multipliers: Floats, level: float) -> None:
        """If all the members with a multiplier are in, the offers must reach the level."""
        if level > 0:
            offers = np.bincount(
                classes[agents], question.offers(members, agents, multipliers, level)
            )
            weights = np.ceil(np.minimum(offers / level, 1) * _SCALE).astype(np.int64)
            needed = np.unique(classes[members[multipliers > 0]])
            weights[needed] -= _SCALE
            model.at_least(range(len(weights)), _SCALE * (1 - len(needed)), weights.tolist())

    for member in model.leaders.agents[able, None]:
        row = question.rows(member, agents)[0]
        order = np.argsort(row)
        held = question.instance.copies[agents[order]].cumsum()
        for share in (1, 1.3):  # the level at which one row alone bites hardest, and a looser one
            rank = min(int(held.searchsorted(math.ceil(share * question.size))), len(order) - 1)
            cut(member, np.ones(1), row[order[rank]])

    def group(values: Whole) -> Group:
        return Group(agents[np.asarray(values)[classes[agents]] > 0]).sorted()

    def cut_off(values: Whole) -> None:
        model.exclude(values)
        if mix := question.best_mix(members := group(values).agents):
            cut(members, mix.multipliers, mix.level)

    return Program(model, group, cut_off)
