"""Audit the clusterings in rising bands of cost, until one meets the target or none is left."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from propfair.algorithms.optimise.cheapest.threat_lines import ThreatLines, has_lines
from propfair.algorithms.optimise.cheapest.walk import Walk
from propfair.algorithms.optimise.judge import Audited, Judge, Threat
from propfair.instances.arithmetic import TOLERANCE, Agents, Number, Numbers, beyond
from propfair.instances.group import Group

_FIRST_BAND = 0.02  # as a share of the lower bound
_LITTLE_WORK = 20  # calls of the kernel


class Proof:
    """No clustering that meets the target costs less than `lower`, by more than a tie.

    The walk must be settled. `threats` is shared with other targets, and grows.
    """

    def __init__(
        self, judge: Judge, walk: Walk, threats: list[Threat], target: Number, lower: float
    ) -> None:
        self.judge, self.walk, self.threats, self.target = judge, walk, threats, target
        self.lines, self.has_lines = ThreatLines(walk.order), has_lines(judge)
        self.lower, self._losses = lower, lru_cache(1 << 16)(self._losses_in)
        self._searched = 0.0  # all that cost less have been seen
        self._undecided = math.inf  # the least cost of one whose audit fell short

    def cheaper(self, upper: float) -> Iterator[Audited]:
        """Ever cheaper clusterings that meet the target, from a cost of `upper` down."""
        walk, band, last_work = self.walk, _FIRST_BAND, 0
        for threat in self.threats if self.has_lines else ():
            self.judge.effort.check()
            self.lines.add(self.judge, threat, self.target)
        reached, enough = self.lower, upper / (1 + TOLERANCE / 2)
        while reached < enough:
            start, walk.ceiling = (
                walk.work,
                min(math.nextafter(reached * (1 + band), math.inf), enough),
            )
            for cost, labels in walk.unblocked(self.lines, self._searched, self.judge.effort):
                if (audited := self._passed(cost, labels)) is not None:
                    walk.ceiling = enough = cost / (1 + TOLERANCE / 2)
                    yield audited
            self._searched, reached = walk.ceiling, max(walk.passed, walk.ceiling)
            self.lower = max(self.lower, min(reached, enough, self._undecided))
            work = walk.work - start  # each band should take about thrice the last
            if work < max(_LITTLE_WORK, 2 * last_work):
                band *= 2
            elif work > 5 * max(_LITTLE_WORK, last_work):
                band /= 2
            last_work = work
        self.lower = max(self.lower, min(enough, self._undecided))

    def _passed(self, cost: float, labels: Agents) -> Audited | None:
        judge = self.judge
        if not self.has_lines and self._is_blocked(labels):
            return None
        audited = judge.audit(labels, self.target, share=0.5)
        if audited.meets(self.target):
            return audited
        if audited.ratio.lower <= beyond(self.target):
            self._undecided = min(self._undecided, cost)
        for threat in judge.threats(audited):
            self.threats.insert(0, threat)
            if self.has_lines:
                self.lines.add(judge, threat, self.target)
        return None

    def _is_blocked(self, labels: Agents) -> bool:
        """For any loss and axiom: try the threats by their definitions."""
        judge, instance = self.judge, self.judge.instance
        rule, now = judge.axiom.rule_for(instance), {}
        for tried, (loss, group, offers) in enumerate(self.threats):
            which = judge.losses.index(loss)  # a user's loss may not be hashable
            if which not in now:
                now[which] = np.empty(instance.n, offers.dtype)
                for label in range(labels.max() + 1):
                    inside = labels == label
                    now[which][inside] = self._losses(which, inside.tobytes())
            gain = rule.of_group(instance, group, now[which][group.agents], offers)
            if gain > beyond(self.target):
                self.threats.insert(0, self.threats.pop(tried))
                return True
        return False

    def _losses_in(self, which: int, inside: bytes) -> Numbers:
        members = Group(np.flatnonzero(np.frombuffer(inside, np.bool_)))
        return self.judge.losses[which].in_group(self.judge.instance, members)
