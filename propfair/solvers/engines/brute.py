"""Enumeration: offer the question every group."""

from itertools import accumulate, combinations
from math import comb

import numpy as np

from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.group import Group
from propfair.models.question import NONE, UNKNOWN, Answer, Question, Run, Status

NEEDS = "accepts"
MAX_GROUPS = 2**24


def answer(question: Question, effort: Effort) -> Run:
    fixed = [] if question.required is None else [question.required]
    others = [agent for agent in question.agents.tolist() if agent not in fixed]
    largest = question.size if question.size_suffices else len(question.agents)
    counts = range(max(question.size, 1) - len(fixed), largest - len(fixed) + 1)
    if any(total > MAX_GROUPS for total in accumulate(comb(len(others), c) for c in counts)):
        if effort.solver == "auto":
            return UNKNOWN
        raise InputError(
            f"{len(question.agents)} agents form too many groups to enumerate: the brute engine "
            f"tries at most {MAX_GROUPS:,}"
        )
    for count in counts:
        for tried, members in enumerate(combinations(others, count), 1):
            group = Group(np.array(sorted([*fixed, *members]), dtype=np.intp))
            if question.accepts(group):
                return Answer(Status.FOUND, group)
            if tried % 16 == 0:
                yield 3e-4
    return NONE
