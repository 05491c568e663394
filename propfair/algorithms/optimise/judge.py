"""Exact audits of candidate clusterings, for the algorithms that look for a fair one."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from propfair.algorithms.capture import greedy_capture, greedy_clustering
from propfair.algorithms.line import is_line, line_clustering
from propfair.audit.cohesion import exact_subroutine
from propfair.audit.label_axiom import find_axiom
from propfair.audit.result import Audit
from propfair.effort import Effort, OutOfTime
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond
from propfair.instances.clustering import Clustering
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval, combined
from propfair.instances.quota import Quota
from propfair.models.loss import Loss, find_losses


class Demand(NamedTuple):
    """Met when fewer than `members` agents at a location are discontent.

    An agent is content when its loss is zero or below `limit`. A threat gains less than the
    level, whichever agents of each location stand for it, exactly when one of its demands is met.
    """

    averaged: bool  # whether the loss is the mean of the distances, or the largest
    location: int  # its first agent
    limit: Number
    members: int


class Threat(NamedTuple):
    """An entitled group, which may gain against other clusterings too."""

    loss: Loss
    members: Agents
    offers: Numbers  # the loss by which each member judges the group, in the instance's units

    def demands(self, instance: Instance, level: Number) -> Iterator[Demand]:
        """What it takes for the group to gain less than `level`."""
        locations = instance.locations[self.members].tolist()
        offers = dict(zip(locations, self.offers.tolist(), strict=True))
        for location, count in Counter(locations).items():
            limit = offers[location] and (level if level == math.inf else level * offers[location])
            yield Demand(self.loss.question.averaged, location, limit, count)


class Audited(NamedTuple):
    """A clustering with its audit under each loss. Its ratio is the largest of theirs."""

    labels: Agents
    ratio: Interval = Interval(1, math.inf)
    audits: Sequence[Audit] = ()

    def meets(self, target: Number) -> bool:
        return self.ratio.upper <= beyond(target)


class Judge:
    """Audits clusterings of one instance, and remembers the one with the least proven ratio."""

    def __init__(self, instance: Instance, k: int, axiom: Any, loss: Any, effort: Effort) -> None:
        self.axiom, self.losses = find_axiom(axiom), find_losses(loss, instance)
        self.instance = self.axiom.arithmetic_for(instance, self.losses)
        self.quota, self.effort = Quota.of(instance, k), effort
        self.best = Audited(np.zeros(instance.n, dtype=np.intp))

    @property
    def is_compiled(self) -> bool:
        """Whether the local search and the master problem, which know few cases, know this one."""
        return self.axiom.stakes_are_losses and all(loss.question for loss in self.losses)

    @property
    def question(self) -> dict[str, Any]:
        """The fields of a result that say what was asked."""
        loss = "both" if len(self.losses) > 1 else self.losses[0].name
        name = self.axiom.ratio_name(self.losses)
        return {"axiom": self.axiom.name, "loss": loss, "k": self.quota.k, "ratio_name": name}

    def fair_starts(self) -> Iterator[Agents]:
        """Clusterings that are likely to be fair, the quickest first. GreedyCohesive is left out
        when it would take too much of the time.
        """
        instance, quota, effort = self.instance, self.quota, self.effort
        if is_line(instance):
            yield line_clustering(instance, quota.k)
        if instance.loss_function is None:
            yield greedy_capture(instance, quota.k, time_limit=effort.seconds_left)
        for loss in self.losses:
            with suppress(Undecided):
                subroutine = exact_subroutine(instance, quota.size, loss, effort.share(0.2))
                yield greedy_clustering(instance.n, subroutine)

    def audit(self, labels: Agents, alpha: Number | None = None, share: float = 1) -> Audited:
        """Audit in at most `share` of the time left, stopping once `alpha` is decided."""
        given = Clustering(self.instance, labels.copy(), range(self.quota.k), self.quota)
        audits: list[Audit] = []
        for loss in self.losses:
            effort = self.effort.share(share / (len(self.losses) - len(audits)))
            audits.append(self.axiom.solve(given, loss, effort, alpha))
        lower, upper = combined(max, (audit.interval for audit in audits))
        # A ceiling may be a float even in exact arithmetic, where it must not bring in rounding.
        upper = Fraction(upper) if upper < math.inf and self.instance.exact else upper
        audited = Audited(given.labels, Interval(lower, upper), audits)
        if not self.best.audits or upper < self.best.ratio.upper:
            self.best = audited
        return audited

    @contextmanager
    def stage(self, share: float) -> Iterator[None]:
        """Give a block `share` of the time left, and go on after it if that runs out."""
        whole, self.effort = self.effort, self.effort.share(share)
        try:
            with suppress(OutOfTime):
                yield
        finally:
            self.effort = whole

    def threats(self, audited: Audited) -> list[Threat]:
        """The coalitions that the audits found."""
        found = []
        for loss, audit in zip(self.losses, audited.audits, strict=True):
            if len(members := audit.found.group.agents):
                offers = loss.in_group(self.instance, audit.found.group, self.effort)
                if self.is_compiled and self.axiom.shared:
                    offers = np.full_like(offers, offers.max())
                found.append(Threat(loss, members, offers))
        return found
