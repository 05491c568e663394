"""Several audits of one clustering, under one time limit."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, cast

import numpy as np

from propfair import clock
from propfair.audit.label_axiom import find_axiom
from propfair.audit.result import Audit
from propfair.effort import UNLIMITED, Effort, OutOfTime, until_stopped
from propfair.instances.arithmetic import Number
from propfair.instances.clustering import Clustering
from propfair.instances.interval import Interval
from propfair.interrupts import stoppable

Job: TypeAlias = Callable[..., Audit]  # takes `alpha` and `time_limit`

_REFINING = 2.0  # seconds spent on exact ratios once `alpha` is decided


@dataclass(frozen=True)
class Finished:
    audits: list[Audit]
    interrupted: bool = False


@stoppable
def audit_all(jobs: Sequence[Job], alpha: Number | None, time_limit: float) -> Finished:
    """Each job gets an equal share of the time left, and one that ran out may get a second turn.

    Quick jobs should come first, so that the slow ones inherit their time. After Ctrl-C, only the
    audits that were started are there.
    """
    effort, audits = Effort.start(time_limit=time_limit), list[Audit]()
    with until_stopped():
        _rounds(jobs, audits, alpha, effort)
        if alpha is not None:
            refining = Effort.start(time_limit=min(effort.seconds_left, _REFINING))
            _rounds(jobs, audits, None, refining)
    return Finished(audits)


def _rounds(jobs: Sequence[Job], audits: list[Audit], alpha: Number | None, effort: Effort) -> None:
    def is_open(job: int) -> bool:
        if job >= len(audits):
            return True
        return not audits[job].optimal and (alpha is None or audits[job].decides(alpha) is None)

    spent = [-1.0] * len(jobs)
    for _ in range(2):
        waiting = [*filter(is_open, range(len(jobs)))]
        for place, job in enumerate(waiting):
            share, start = effort.seconds_left / (len(waiting) - place), clock.now()
            if is_open(job) and 1.2 * spent[job] < share:
                new = jobs[job](alpha=alpha, time_limit=share)
                spent[job] = math.inf if share == math.inf else clock.now() - start
                audits[job : job + 1] = [_merged(new, audits[job]) if job < len(audits) else new]
                audits[:] = share_bounds(audits)
                if new.interrupted:
                    raise OutOfTime


def _merged(new: Audit, old: Audit) -> Audit:
    best = _capped(old, new) if old.interval.lower > new.interval.lower else _capped(new, old)
    return replace(best, interrupted=new.interrupted)


def share_bounds(audits: Sequence[Audit]) -> list[Audit]:
    """Audits of one clustering, tightened where one axiom's ratio is at most another's."""
    shared = list(audits)
    for low, high in itertools.permutations(range(len(shared)), 2):
        weak, strong = shared[low], shared[high]
        related = weak.definition.at_most == strong.axiom and strong.definition.is_built_in
        alike = weak.loss_definition == strong.loss_definition  # two losses may share a name
        related &= weak.instance.exact == strong.instance.exact
        if related and alike:
            shared[low], shared[high] = _capped(weak, strong), _with_witness(strong, weak)
    return shared


def _capped(audit: Audit, other: Audit) -> Audit:
    """`audit` with the upper bound of `other`, if that is lower."""
    bounds = Interval(audit.interval.lower, max(audit.interval.lower, other.interval.upper))
    if bounds.upper >= audit.interval.upper:
        return audit
    found = replace(audit.found, confirmed_by=None, proof=other.found.proof)
    return replace(audit, interval=bounds, found=found)


def _with_witness(strong: Audit, weak: Audit) -> Audit:
    """A coalition that violates the weaker axiom violates the stronger by at least as much."""
    if strong.optimal or not weak.coalition or weak.interval.lower <= strong.interval.lower:
        return strong
    axiom, before, after = find_axiom(strong.definition), weak.loss_before, weak.loss_after
    lower = axiom.gain(np.array(before), np.array(after))
    if strong.instance.exact and (loss := strong.loss_definition):
        objective = axiom.objective(cast(Clustering, strong.subject), loss)
        objective.prepare(UNLIMITED)
        lower = objective.gain(weak.found.group)
    bounds = Interval(lower, max(lower, strong.interval.upper))
    found = replace(strong.found, group=weak.found.group)
    strong = replace(strong, loss_before=before, loss_after=after)
    return replace(strong, interval=bounds, found=found, losses_are_bounds=weak.losses_are_bounds)
