"""Audits of plans, and what is learnt from them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from propfair.algorithms.optimise.centers.claims import Claim, Failed, claims_against
from propfair.algorithms.optimise.centers.cuts import Cut, Cuts
from propfair.algorithms.optimise.centers.level import Level
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.audit.center_result import CenterAudit
from propfair.effort import Effort
from propfair.instances.arithmetic import Number
from propfair.instances.interval import Interval


class Findings:
    """What the audits have shown so far. It holds for every target."""

    def __init__(self, siting: Siting) -> None:
        self.siting = siting
        self.claims: list[Claim] = []
        self.audits: dict[Plan, CenterAudit] = {}  # of the plans that may be a result
        self._cuts: dict[Level, list[Cut | None]] = {}

    def audit(self, plan: Plan, effort: Effort, alpha: Number | None = None) -> CenterAudit:
        """Without `alpha` it seeks the ratio. It has what earlier audits of the plan proved."""
        known = self.audits.get(plan)
        if known is not None and known.optimal:
            return known
        placement = self.siting.placement(self.siting.slots.indices(plan))
        audit = self.siting.axiom.audit_placement(placement, effort, alpha)
        if known is not None:
            audit = self.audits[plan] = _together(known, audit)
        elif not self.audits or audit.interval.upper < self.audits[self.fairest].interval.upper:
            self.audits[plan] = audit
        return audit

    def meeting(self, level: Level) -> list[Plan]:
        """The plans that are proven to meet a level."""
        return [plan for plan, audit in self.audits.items() if level.decides(audit.interval)]

    @property
    def fairest(self) -> Plan:
        """The plan with the least proven ratio. There must have been an audit."""
        return min(self.audits, key=lambda plan: self.audits[plan].interval[::-1])

    def cuts(self, level: Level) -> list[Cut | None]:
        """One for each claim."""
        cuts = self._cuts.setdefault(level, [])
        cuts += [claim.cut(self.siting, level) for claim in self.claims[len(cuts) :]]
        return cuts


class Goal:
    """The plans whose ratio a level allows, and which meet further `conditions`."""

    def __init__(self, findings: Findings, level: Level, conditions: Sequence[Cut] = ()) -> None:
        self.findings, self.siting, self.level = findings, findings.siting, level
        self.conditions, self.cuts, self._claims = conditions, Cuts(len(self.siting.slots)), 0
        self.best: Plan | None = None  # the cheapest that is proven to be one of them
        self.cost: Number = math.inf
        self.cuts.extend(conditions)
        self._add_cuts()
        for plan in findings.meeting(level):
            if all(condition.holds(plan) for condition in conditions):
                self._take(plan)

    def improved_by(self, plan: Plan, effort: Effort) -> bool | None:
        """Whether the plan meets the goal at a lower cost than the best, which it then becomes.

        If its audit fails, a new cut rules it out. None if the audit is undecided.
        """
        if not self.cuts.hold(plan) or self.siting.cost(plan) >= self.cost:
            return False
        audit = self.findings.audit(plan, effort, None if self.level.strict else self.level.alpha)
        if (meets := self.level.decides(audit.interval)) is None:
            return None
        if meets:
            self.findings.audits[plan] = audit
            self._take(plan)
            return True
        self._learn(claims_against(self.siting, plan, audit.witness, self.level))
        if self.cuts.hold(plan):
            self._learn([Failed(plan, audit.interval.lower)])
        return False

    def _take(self, plan: Plan) -> None:
        if (cost := self.siting.cost(plan)) < self.cost:
            self.best, self.cost = plan, cost

    def _learn(self, claims: list[Claim]) -> None:
        self.findings.claims += claims
        self._add_cuts()

    def _add_cuts(self) -> None:
        cuts = self.findings.cuts(self.level)
        self.cuts.extend([cut for cut in cuts[self._claims :] if cut is not None])
        self._claims = len(cuts)


def _together(one: CenterAudit, other: CenterAudit) -> CenterAudit:
    """The better witness of two audits of one plan, with the lower of their upper bounds."""
    audit = max(other, one, key=lambda x: x.interval.lower)
    lower = audit.interval.lower
    bounds = Interval(lower, max(lower, min(one.interval.upper, other.interval.upper)))
    return replace(audit, interval=bounds, found=replace(audit.found, interval=bounds))
