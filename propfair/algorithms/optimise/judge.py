"""Exact audits of candidate clusterings, for the algorithms that look for a fair one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

import propfair
from propfair import clock
from propfair.audit.result import Audit
from propfair.solvers.thresholds import Interval
from propfair.effort import Effort, OutOfTime
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.instance import Instance
from propfair.models.loss import LOSSES, checked_loss, group_losses

AXIOMS = ("core", "fjr")


def ratio_name(axiom: str, loss: str) -> str:
    losses = "both losses" if loss == "both" else f"{loss} loss"
    return f"{axiom if axiom == 'core' else axiom.upper()} ratio" + (loss and f" under {losses}")


@dataclass(frozen=True, eq=False)
class Threat:
    """An entitled group. It gains α against any clustering in which each member gains α."""

    loss: str
    members: Agents
    offers: Numbers  # the loss by which each member judges the group, in the instance's units


@dataclass(frozen=True, eq=False)
class Judged:
    """A clustering with its audit under each loss. Its ratio is the largest of theirs."""

    labels: Agents
    audits: list[Audit]

    @property
    def lower(self) -> Number:
        return max((audit.interval.lower for audit in self.audits), default=1)

    @property
    def upper(self) -> Number:
        upper = max((audit.interval.upper for audit in self.audits), default=math.inf)
        # A ceiling may be a float even in exact arithmetic, where it must not bring in rounding.
        return Fraction(upper) if upper < math.inf and self.audits[0].instance.exact else upper


class Judge:
    """Audits clusterings of one instance, and remembers the one with the least proven ratio."""

    def __init__(self, instance: Instance, k: int, axiom: str, loss: str, effort: Effort) -> None:
        if axiom not in AXIOMS:
            raise InputError(f"unknown axiom {axiom!r}: choose core or fjr")
        if loss not in (*LOSSES, "both", "arbitrary"):
            raise InputError(f"unknown loss {loss!r}: choose average, max or both")
        asked = LOSSES if loss == "both" else (loss,)
        self.losses = tuple(dict.fromkeys(checked_loss(instance, one) for one in asked))
        self.instance, self.k, self.axiom, self.effort = instance, k, axiom, effort
        self.loss = "both" if len(self.losses) > 1 else self.losses[0]
        self.one: Number = Fraction(1) if instance.exact else 1.0
        self.best = Judged(np.zeros(instance.n, dtype=np.intp), [])

    def audit(self, labels: Agents, alpha: Number | None = None, share: float = 1) -> Judged:
        """Audit in at most `share` of the time left, stopping once `alpha` is decided."""
        audit = propfair.audit_core if self.axiom == "core" else propfair.audit_fjr
        audits: list[Audit] = []
        for loss in self.losses:
            seconds = self.effort.seconds_left * share / (len(self.losses) - len(audits))
            audits.append(
                audit(
                    self.instance,
                    labels,
                    loss=loss,
                    k=self.k,
                    alpha=alpha,
                    solver=self.effort.solver,
                    time_limit=seconds,
                    workers=self.effort.workers,
                )
            )
        judged = Judged(labels.copy(), audits)
        if not self.best.audits or judged.upper < self.best.upper:
            self.best = judged
        return judged

    @contextmanager
    def stage(self, share: float) -> Iterator[None]:
        """Give a block `share` of the time left, and go on after it if that runs out."""
        whole = self.effort
        deadline = min(whole.deadline, clock.now() + share * whole.seconds_left)
        self.effort = replace(whole, deadline=deadline)
        try:
            with suppress(OutOfTime):
                yield
        finally:
            self.effort = whole

    def interval(self, judged: Judged) -> Interval:
        """The bounds on a clustering's ratio, with no witness."""
        nobody = np.empty(0, dtype=np.intp)
        return Interval(max(self.one, judged.lower), judged.upper, nobody)

    def threats(self, judged: Judged) -> list[Threat]:
        """The coalitions that the audits found."""
        found = []
        for loss, audit in zip(self.losses, judged.audits, strict=True):
            if len(members := audit.interval.group):
                offers = group_losses(self.instance, members, loss, self.effort)
                if self.axiom == "fjr":
                    offers = np.full_like(offers, offers.max())
                found.append(Threat(loss, members, offers))
        return found
