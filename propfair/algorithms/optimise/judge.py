"""Exact audits of candidate clusterings, for the algorithms that look for a fair one."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from propfair.algorithms.baselines import by_first_member
from propfair.algorithms.capture import greedy_capture
from propfair.algorithms.greedy import greedy_clustering
from propfair.algorithms.line import is_line, line_clustering
from propfair.algorithms.optimise.tally import Tally, tally_of
from propfair.algorithms.optimise.targets import checked_target
from propfair.audit.cohesion import exact_subroutine
from propfair.audit.label_axiom import find_axiom
from propfair.audit.result import Audit
from propfair.effort import Effort, OutOfTime
from propfair.errors import Undecided
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval, combined
from propfair.instances.quota import Quota
from propfair.models.loss import Loss, find_losses
from propfair.reading.new_rows import NewRows


class Demand(NamedTuple):
    """Met when fewer than `members` rows of a kind are discontent.

    A row is content when its loss is zero or below `limit`. A threat gains less than the
    level, whichever rows of each kind stand for it, exactly when one of its demands is met.
    """

    tally: Tally | None
    kind: int  # as in `Judge.kinds`
    limit: Number
    members: int


class Threat(NamedTuple):
    """An entitled group, which may gain against other clusterings too."""

    loss: Loss
    group: Group
    offers: Numbers  # the loss by which each member judges it. A compiled sum counts copies

    def demands(self, kinds: Agents, level: Number) -> Iterator[Demand]:
        """What it takes for the group to gain less than `level`."""
        own = kinds[self.group.agents].tolist()
        offers = dict(zip(own, self.offers.tolist(), strict=True))
        for kind, count in Counter(own).items():
            limit = offers[kind] and (level if level == math.inf else level * offers[kind])
            yield Demand(tally_of(self.loss), kind, limit, count)


class Audited(NamedTuple):
    """A clustering with its audit under each loss. Its ratio is the largest of theirs."""

    labels: Agents
    ratio: Interval = Interval(1, math.inf)
    audits: Sequence[Audit] = ()

    def meets(self, target: Number) -> bool:
        return self.ratio.upper <= beyond(target)


class Judge:
    """Audits clusterings of one instance, and remembers the one with the least proven ratio.

    A clustering keeps each row whole, and labels the rows of `instance`: those that have weight.
    """

    def __init__(
        self, given: Instance, quota: Quota, axiom: Any, loss: Any, effort: Effort
    ) -> None:
        self.axiom, self.losses = find_axiom(axiom), find_losses(loss, given)
        self.loss_asked, self.new_rows = loss, NewRows.like(given)
        self.given = self.instance = given = self.axiom.arithmetic_for(given, self.losses)
        if len(given.agents) < given.n:
            self.instance = given.subset(given.agents)
        self.quota, self.effort = quota, effort
        self.k = min(quota.k, self.instance.n)  # no more clusters can be used
        self.best = Audited(np.zeros(self.instance.n, dtype=np.intp))

    @cached_property
    def kinds(self) -> Agents:
        """Rows with the same location and weight are interchangeable, and share a number."""
        keys = np.column_stack([self.instance.locations, self.instance.copies])
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def rows_by_kind(self) -> list[Agents]:
        return [np.flatnonzero(self.kinds == kind) for kind in range(self.kinds.max() + 1)]

    @property
    def is_compiled(self) -> bool:
        """Whether the local search and the master problem, which know few cases, know this one."""
        return self.axiom.stakes_are_losses and None not in map(tally_of, self.losses)

    @property
    def question(self) -> dict[str, Any]:
        """The fields of a result that say what was asked."""
        loss = "both" if len(self.losses) > 1 else self.losses[0].name
        name = self.axiom.ratio_name(self.losses)
        asked = {"axiom": self.axiom.name, "loss": loss, "ratio_name": name}
        return asked | {
            "new_rows": self.new_rows,
            "k": self.quota.k,
            "quota": self.quota.in_user_units,
            "rule": self.quota.rule,
        }

    def fair_starts(self) -> Iterator[Agents]:
        """Clusterings that are likely to be fair, the quickest first. GreedyCohesive is left out
        when it would take too much of the time. They are made for Hare's quota, the least that a
        greedy rule can serve, and count only once they are audited.
        """
        instance, quota, effort = self.instance, Quota.of(self.instance, self.quota.k), self.effort
        if is_line(instance):
            yield line_clustering(instance, quota.k)
        if instance.loss_function is None:
            yield greedy_capture(instance, quota.k, time_limit=effort.seconds_left)
        for loss in self.losses:
            with suppress(Undecided):
                subroutine = exact_subroutine(instance, quota.size, loss, effort.share(0.2))
                yield greedy_clustering(instance, quota.k, subroutine)

    def audit(self, labels: Agents, alpha: Number | None = None, share: float = 1) -> Audited:
        """Audit in at most `share` of the time left, stopping once `alpha` is decided."""
        given = Clustering(self.instance, labels.copy(), range(self.k), self.quota)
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

    def tightened(self, audited: Audited, share: float = 1) -> Audited:
        """Seek the ratio itself. The bounds that were proven before still hold."""
        if audited.ratio.optimal:
            return audited
        again = self.audit(audited.labels, share=share)
        if not audited.audits:
            return again
        ratio = Interval(
            max(again.ratio.lower, audited.ratio.lower), min(again.ratio.upper, audited.ratio.upper)
        )
        both = Audited(again.labels, ratio, [*map(_joined, again.audits, audited.audits)])
        if both.ratio.upper <= self.best.ratio.upper:
            self.best = both
        return both

    def labelled(self, labels: Agents, nearest: Agents) -> Clustering:
        """Of all rows given, numbered by first member. Each has the label of its `nearest`."""
        numbered = np.zeros(self.given.n, dtype=np.intp)
        numbered[self.given.agents] = by_first_member(labels)
        return Clustering(self.given, numbered[nearest], range(numbered.max() + 1), self.quota)

    def audits_of(self, clustering: Clustering, audited: Audited) -> list[Audit]:
        """The same audits, about all the rows that were given and under the user's names."""
        agents, audits = self.given.agents, []
        for audit in audited.audits:
            group = replace(audit.found.group, agents=agents[audit.found.group.agents])
            found = replace(audit.found, group=group)
            audits.append(replace(audit, instance=self.given, subject=clustering, found=found))
        return audits

    def checked_target(self, target: object) -> Number:
        return checked_target(target, self.instance.exact)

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
            if len(group := audit.found.group):
                offers = loss.in_group(self.instance, group, self.effort)
                if self.is_compiled and self.instance.divisible and tally_of(loss) is Tally.SUM:
                    offers = offers / float(self.quota.grain)
                if self.is_compiled and self.axiom.shared:
                    offers = np.full_like(offers, offers.max())
                found.append(Threat(loss, group, offers))
        return found


def _joined(one: Audit, other: Audit) -> Audit:
    """Of two audits of one clustering, the better coalition and the lower ceiling."""
    audit = max(one, other, key=lambda x: x.interval.lower)
    upper = max(audit.interval.lower, min(one.interval.upper, other.interval.upper))
    interval = Interval(audit.interval.lower, upper)
    return replace(audit, interval=interval, found=replace(audit.found, interval=interval))
