"""Some plan that meets a goal, or the proof that there is none."""

from contextlib import suppress

from propfair.algorithms.optimise.centers.annealing import Annealing
from propfair.algorithms.optimise.centers.cuts import Cuts
from propfair.algorithms.optimise.centers.goal import Findings, Goal
from propfair.algorithms.optimise.centers.master import Master
from propfair.algorithms.optimise.centers.siting import Siting
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.algorithms.optimise.centers.swaps import Descent, completed, polish, pursue
from propfair.algorithms.sear import sear
from propfair.effort import Effort, OutOfTime, until_stopped
from propfair.errors import UnservedQuota

_FIRST_ROUNDS, _ROUNDS = 200, 20  # audits in one local search
_MANY_SITES = 100  # from which on PF's first plan comes from annealing


class Finder:
    """Every search that is given the same finder builds on the cuts and plans of the others."""

    def __init__(self, siting: Siting, effort: Effort) -> None:
        self.siting, self.slots, self.findings = siting, siting.slots, Findings(siting)
        self.cheap = completed(siting, self.slots.kept, effort.share(0.2))  # and maybe unfair
        self._sear: Plan | None = None
        with until_stopped():
            effort.check()
            descent = Descent(siting, Cuts(len(self.slots)), self.cheap)
            self.cheap = descent.run(effort.share(0.2)) or self.cheap

    def exists(self, goal: Goal, start: Plan, effort: Effort) -> bool:
        """Give the goal a plan, or prove that it has none. Else raise OutOfTime."""
        for search in self._anneal, self._guess:
            if goal.best is None:
                search(goal, start, effort.share(0.5))
        master = Master(self.slots, goal.cuts)
        while goal.best is None:
            if (plan := master.propose(effort)) is None:
                return False
            if goal.improved_by(plan, effort) is None:
                raise OutOfTime
            if goal.best is None:
                pursue(goal, plan, effort, _ROUNDS)
        return True

    def make_cheap(self, goal: Goal, start: Plan, effort: Effort) -> bool:
        """Give the goal a good plan, if there is time. False proves that it has none."""
        with until_stopped():
            goal.improved_by(start, effort.share(0.3))
            if goal.best != start:
                self._anneal(goal, start, effort.share(0.2))
            self._guess(goal, start, effort.share(0.25))
            if not self.exists(goal, start, effort.share(0.5)):
                return False
            polish(goal, effort.share(0.25))
        return True

    def _anneal(self, goal: Goal, start: Plan, effort: Effort) -> None:
        if self.siting.is_under("pf") and len(self.slots) >= _MANY_SITES:
            with until_stopped():
                stage = effort.share(0.8)
                goal.improved_by(Annealing(goal, stage).run(start, stage), effort)

    def _guess(self, goal: Goal, start: Plan, effort: Effort) -> None:
        """Local search, and SEAR if that finds nothing."""
        with until_stopped():
            pursue(goal, start, effort.share(0.6), _FIRST_ROUNDS)
        with until_stopped(), suppress(UnservedQuota):
            if goal.best is None:
                effort.check()
                goal.improved_by(self._by_sear(effort), effort)

    def _by_sear(self, effort: Effort) -> Plan:
        if self._sear is None:
            siting, quota, seconds = self.siting, self.siting.quota, effort.seconds_left
            centers = sear(
                siting.instance,
                quota.k,
                candidates=siting.candidates,
                quota=quota.rule,
                time_limit=seconds,
            )
            self._sear = completed(siting, self.slots.holding(centers.indices.tolist()), effort)
        return self._sear
