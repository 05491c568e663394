"""Enumeration: offer the question every group."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, combinations, islice, product
from math import comb
from operator import mul
from typing import Any

import numpy as np

from propfair import clock
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.group import Group
from propfair.models.question import NONE, UNKNOWN, Question, Run, Status

NEEDS = "accepts"
MAX_GROUPS = 2**24
_PAUSE = 0.005  # seconds


def answer(question: Question, effort: Effort) -> Run:
    progress = {} if question.progress is None else question.progress
    if "brute" not in progress:
        progress["brute"] = _Enumeration(question)
    listing = progress["brute"]
    if listing.too_many and effort.solver == "auto":
        return UNKNOWN
    if listing.too_many:
        raise InputError(
            f"{len(question.agents)} agents form too many groups to enumerate: the brute engine "
            f"tries at most {MAX_GROUPS:,}"
        )
    batch, waiting, screen = 4, listing.waiting, listing.is_entitled or question.screen()
    while waiting or (first := next(listing.choices, None)) is not None:
        start = clock.now()
        if not waiting:
            some = chain[Any]([first], islice(listing.choices, batch))
            waiting += filter(screen, some) if screen else some
        while waiting:  # a group that is found stays, since other amounts of it may gain more
            verdict = question.settled(listing.group(waiting[0]))
            if verdict.status is Status.FOUND:
                return verdict
            listing.verdict = verdict if verdict.status is Status.UNKNOWN else listing.verdict
            waiting.popleft()
        spent = clock.now() - start
        batch = min(2 * batch, 4096) if spent < _PAUSE else batch // 2 + 1
        yield spent
    return listing.verdict


class _Enumeration:
    """The groups that are left to try. A choice is some rows or, if `counted`, a count for each."""

    def __init__(self, question: Question) -> None:
        instance, agents = question.instance, question.eligible()
        self.agents = np.array(agents, dtype=np.intp)
        copies, size = instance.copies[self.agents].tolist(), question.size
        self.counted = bool(instance.weighting and not (question.whole_rows or question.is_fluid))
        self.waiting, self.verdict = deque[Any](), NONE
        self.choices: Iterator[Any]
        self.is_entitled: Callable[[tuple[int, ...]], bool] | None = None  # None if all are
        if self.counted:
            totals: Iterable[int] = accumulate((count + 1 for count in copies), mul)
            every = (range(min(count, MAX_GROUPS) + 1) for count in copies)
            self.too_many = any(total > MAX_GROUPS for total in totals)
            self.choices = product(*[] if self.too_many else every)
            self.is_entitled = lambda choice: sum(choice) >= size
            return
        largest = size if question.size_suffices else len(agents)
        fewest = 1 + sum(total < size for total in accumulate(sorted(copies, reverse=True)))
        heads = range(fewest, min(largest, len(agents)) + 1)
        totals = accumulate(comb(len(agents), count) for count in heads)
        self.too_many = any(total > MAX_GROUPS for total in totals)
        self.choices = chain.from_iterable(combinations(agents, count) for count in heads)
        if instance.weighting:
            weights = dict(zip(agents, copies, strict=True))
            self.is_entitled = lambda choice: sum(map(weights.__getitem__, choice)) >= size

    def group(self, choice: tuple[int, ...]) -> Group:
        chosen = np.array(choice, dtype=np.intp)
        if self.counted:
            return Group(self.agents[chosen > 0], chosen[chosen > 0]).sorted()
        return Group(np.sort(chosen))
