"""The three searches over plans. One `PlanSearch` keeps its cuts and plans from call to call, so a
run over several targets pays for each violated group once.
"""

import math
from contextlib import suppress
from typing import NamedTuple

from propfair.algorithms.optimise.centers.branching import Tree
from propfair.algorithms.optimise.centers.cuts import Cut, Cuts
from propfair.algorithms.optimise.centers.goal import Findings, Goal
from propfair.algorithms.optimise.centers.level import Level
from propfair.algorithms.optimise.centers.master import Master
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.algorithms.optimise.centers.swaps import Descent, completed, polish, pursue
from propfair.algorithms.sear import sear
from propfair.effort import Effort, OutOfTime, until_stopped
from propfair.errors import UnservedQuota
from propfair.instances.arithmetic import Number
from propfair.instances.interval import Interval

_FIRST_ROUNDS, _ROUNDS = 200, 20  # audits in one local search

NO_PLAN = Interval(math.inf, math.inf)


class Best(NamedTuple):
    """A plan, if one was found, and proven bounds on the least value of any."""

    plan: Plan | None
    bounds: Interval


class PlanSearch:
    """Each search returns what it has proven when its effort runs out."""

    def __init__(self, siting: Siting, effort: Effort) -> None:
        self.siting, self.slots, self.findings = siting, siting.slots, Findings(siting)
        self.cheap = completed(
            siting, self.slots.kept, effort.share(0.2)
        )  # with no regard to fairness
        with until_stopped():
            descent = Descent(siting, Cuts(len(self.slots)), self.cheap)
            self.cheap = descent.run(effort.share(0.2)) or self.cheap
        self._sear: Plan | None = None
        self._floors: dict[Number, Number] = {}  # proven least costs, by target

    def changes(self, plan: Plan) -> int:
        return self.slots.k - int(self.slots.current[list(plan)].sum())

    def cheapest(self, target: Number, effort: Effort) -> Best:
        """The bounds are on the cost, in the units of the instance."""
        floor = max((cost for alpha, cost in self._floors.items() if alpha >= target), default=0)
        goal = Goal(self.findings, Level(target))
        if floor >= goal.cost:
            return Best(goal.best, Interval(goal.cost, goal.cost))
        lower = min(max(self._least_cost(goal, self.cheap, effort), floor), goal.cost)
        self._floors[target] = lower
        return Best(goal.best, Interval(lower, goal.cost))

    def fewest_changes(self, target: Number, effort: Effort) -> tuple[Best, Interval]:
        """Bounds on the changes, and on the cost of a plan with no more than the one found."""
        level, slots = Level(target), self.slots
        start = completed(self.siting, slots.current, effort)

        def within(changes: int) -> Goal:
            return Goal(
                self.findings,
                level,
                [Cut.of(slots.current, slots.k - changes)] * (changes < slots.k),
            )

        lower, goal = self.changes(start), within(slots.k)
        with until_stopped():
            goal.improved_by(start, effort.share(0.3))
            if not self._exists(goal, start, effort.share(0.8)):
                return Best(None, NO_PLAN), NO_PLAN
        proving = effort.share(0.7)
        for share in 0.15, 0.3, 1:  # a hard proof on one side must not starve the other
            with until_stopped():
                stage = proving.share(share)
                while lower < self._changes_of(goal):
                    if self._exists(fewer := within(lower), start, stage):
                        goal = fewer
                    else:
                        lower += 1
            with until_stopped():
                stage = proving.share(2 * share)
                while goal.best is not None and lower < (upper := self.changes(goal.best)):
                    if self._exists(fewer := within(upper - 1), goal.best, stage):
                        goal = fewer
                    else:
                        lower = upper
        if goal.best is None:
            if lower > slots.k:
                return Best(None, NO_PLAN), NO_PLAN
            return Best(None, Interval(lower, math.inf)), Interval(self.siting.least_cost, math.inf)
        goal = within(self.changes(goal.best))
        least = self._least_cost(goal, start, effort)
        return Best(goal.best, Interval(lower, self._changes_of(goal))), Interval(least, goal.cost)

    def _changes_of(self, goal: Goal) -> int:
        return self.slots.k + 1 if goal.best is None else self.changes(goal.best)

    def fairest(self, effort: Effort) -> Best:
        """The bounds are on the ratio. There is always a plan."""
        findings, lower = self.findings, self.siting.instance.number(1)
        findings.audit(self.cheap, effort.share(0.1))

        def upper() -> Number:
            return findings.audits[findings.fairest].interval.upper

        def settle(level: Level, share: float) -> None:
            nonlocal lower
            with until_stopped():
                goal = Goal(findings, level)
                if not self._exists(goal, findings.fairest, effort.share(share)):
                    lower = level.alpha
            findings.audit(findings.fairest, effort.share(share))

        settle(Level(lower), 0.4)
        progress = None
        while effort.seconds_left and not Level(lower).allows(upper()):
            if progress == (progress := (lower, upper(), len(findings.claims))):
                settle(Level(upper(), strict=True), 1)
                if progress == (lower, upper(), len(findings.claims)):
                    break
            settle(Level(upper(), strict=True), 0.3)
            if not Level(lower).allows(upper()):
                settle(Level(min((lower + upper()) / 2, 2 * lower)), 0.3)
        closed = Level(lower).allows(upper())
        return Best(findings.fairest, Interval(upper() if closed else lower, upper()))

    def _least_cost(self, goal: Goal, start: Plan, effort: Effort) -> Number:
        """Make the goal's best plan as cheap as can be, and give a bound on that."""
        if not self._first_plan(goal, start, effort):
            return math.inf
        tree = Tree(goal, goal.best or start)
        with until_stopped():
            tree.run(effort)
        return tree.lower

    def _first_plan(self, goal: Goal, start: Plan, effort: Effort) -> bool:
        """Give the goal a good plan, if there is time. False proves that it has none."""
        with until_stopped():
            goal.improved_by(start, effort.share(0.3))
            self._guess(goal, start, effort.share(0.25))
            if not self._exists(goal, start, effort.share(0.5)):
                return False
            polish(goal, effort.share(0.25))
        return True

    def _guess(self, goal: Goal, start: Plan, effort: Effort) -> None:
        """Local search, and SEAR if that finds nothing."""
        with until_stopped():
            pursue(goal, start, effort.share(0.6), _FIRST_ROUNDS)
        with until_stopped(), suppress(UnservedQuota):
            if goal.best is None:
                goal.improved_by(self._by_sear(effort), effort)

    def _by_sear(self, effort: Effort) -> Plan:
        if self._sear is None:
            siting, quota = self.siting, self.siting.quota
            asked = {"quota": quota.rule, "time_limit": effort.seconds_left}
            chosen = sear(siting.instance, quota.k, candidates=siting.candidates, **asked).indices  # type: ignore[arg-type]
            held = self.slots.marks(self.slots.holding(chosen.tolist()))
            self._sear = completed(siting, held, effort)
        return self._sear

    def _exists(self, goal: Goal, start: Plan, effort: Effort) -> bool:
        """Find a plan that meets the goal, or prove that there is none. Else raise OutOfTime."""
        if goal.best is None:
            self._guess(goal, start, effort.share(0.5))
        master = Master(self.slots, goal.cuts)
        while goal.best is None:
            if (plan := master.propose(effort)) is None:
                return False
            if goal.improved_by(plan, effort) is None:
                raise OutOfTime
            if goal.best is None:
                pursue(goal, plan, effort, _ROUNDS)
        return True
