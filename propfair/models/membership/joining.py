"""Who else is in an answer, given one: by joining it, or by taking the place of a member."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.models.membership.loads import Loads
from propfair.models.membership.slivers import least_copies

_SWAPS = 4  # that are tried for an agent, where each has to be measured in full


def joiners(loads: Loads, members: Agents, amounts: Agents, outsiders: Agents) -> Iterator[Agents]:
    """Some of the outsiders, each of whom is in an answer. The members must be one."""
    test = _fit_a_clique if loads.is_clique else _fit_the_rows
    totals = None if loads.is_clique else loads.totals(members, members, amounts)
    for piece in loads.strips(outsiders, members):
        loads.effort.check()
        some = outsiders[piece]
        yield some[test(loads, members, amounts, some, totals)]


def _fit_a_clique(
    loads: Loads, members: Agents, amounts: Agents, outsiders: Agents, _: object
) -> NDArray[np.bool_]:
    """An outsider brings its whole row, and those in conflict with it leave."""
    staying = (1 - loads.of(outsiders, members)) @ loads.copies[members]
    is_enough = staying + loads.copies[outsiders] >= loads.question.size
    passing = np.flatnonzero(is_enough)
    is_enough[passing] = _own_loads(loads, outsiders[passing]) == 0
    return is_enough


def _own_loads(loads: Loads, agents: Agents) -> NDArray[np.float64]:
    """With a center, an agent has a loss even alone."""
    pieces = np.array_split(agents, len(agents) // 64 + 1)
    return np.concatenate([loads.of(x, x).diagonal() if len(x) else np.empty(0) for x in pieces])


def _fit_the_rows(
    loads: Loads, members: Agents, amounts: Agents, outsiders: Agents, totals: object
) -> NDArray[np.bool_]:
    """The least that counts of an outsider is added, or else replaces as much of the member it
    minds most.
    """
    assert isinstance(totals, np.ndarray)
    question = loads.question
    least = least_copies(question.instance, question.loss, question.agents[outsiders])
    weight, block = int(amounts.sum()), loads.of(outsiders, members)
    each, leaving = np.arange(len(outsiders)), block.argmax(axis=1)
    most, block[each, leaving] = block[each, leaving], 0
    without = block @ amounts + most * (amounts[leaving] - least)  # a subtraction could cancel
    fits = np.zeros(len(outsiders), np.bool_)
    if len(added := np.flatnonzero(without + most * least < loads.allowance(weight + 1))):
        after = totals[:, None] + loads.of(members, outsiders[added]) * least[added]
        fits[added] = (after < loads.allowance(weight + 1)).all(axis=0)
    can_swap = ~fits & (amounts[leaving] >= least)
    if len(swapped := np.flatnonzero(can_swap & (without < loads.allowance(weight)))):
        after = totals[:, None] + loads.of(members, outsiders[swapped]) * least[swapped]
        after -= loads.of(members, members[leaving[swapped]]) * least[swapped]
        is_sure = (totals < 2 * loads.allowance(weight)).all()  # or the subtraction may cancel
        fits[swapped] = is_sure & (after < loads.allowance(weight)).all(axis=0)
    return fits & (loads.limits[outsiders] > 0)


def groups_with(instance: Instance, group: Group, outsider: int) -> Iterator[Group]:
    """For any loss and axiom: a few groups to test, with one copy of the outsider each."""
    agents, amounts = np.append(group.agents, outsider), np.append(group.copies_in(instance), 1)
    order = np.arange(len(group))
    if instance.loss_function is None:  # it may replace its like, or whom it minds most
        order = instance.block(agents[-1:], group.agents)[0].argsort()
    for leaving in (-1, *dict.fromkeys([*order[: _SWAPS // 2], *order[-_SWAPS // 2 :]])):
        left = amounts - (np.arange(len(amounts)) == leaving)
        yield Group(agents[left > 0], left[left > 0] if instance.weighting else None).sorted()
