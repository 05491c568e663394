"""The `bnb` engine for PRF-II and PRF-III.

It halves a wide range of radii, and within a narrow one decides which candidates are shared.
"""

from dataclasses import replace

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import gain
from propfair.instances.group import Group
from propfair.models.question import NONE, Answer, Run, Status
from propfair.models.sharing.peeling import Branch
from propfair.models.sharing.question import Sharing
from propfair.models.sharing.service import Marks

NARROW = 1.003  # the greatest radius over the least; a wider range relaxes too much


def answer(question: Sharing, effort: Effort) -> Run:
    branches = question.branches
    while branches:
        yield 6e-5 + 5e-9 * len(branches[-1].agents) * len(branches[-1].candidates)
        if (left := question.peeled(branches[-1], effort)) is None:
            branches.pop()
            continue
        branch, near = left
        shared = branch.candidates[near.all(axis=1)]
        relaxed_answer = question.offer.supply[shared].sum() >= question.service.seats
        if relaxed_answer and question.accepts(group := Group(branch.agents)):
            return Answer(Status.FOUND, group)
        if relaxed_answer or _is_wide(branch):
            branches[-1:] = question.halves(branch)
        else:
            branches[-1:] = _with_and_without(question, branch, near)
    return NONE


def _is_wide(branch: Branch) -> bool:
    return branch.low < branch.high and gain(branch.high, branch.low) > NARROW


def _with_and_without(question: Sharing, branch: Branch, near: Marks) -> list[Branch]:
    """Decide on the candidate that suits the least weight, which is soon refuted if shared."""
    place = int((near @ question.instance.copies[branch.agents]).argmin())
    others = np.delete(branch.candidates, place)
    first = np.append(branch.candidates[place], others)
    return [
        replace(branch, candidates=others),
        replace(branch, candidates=first, taken=branch.taken + 1),
    ]
