"""The fair plan that is nearest to the present one. A limit on the changes is one more cut."""

import math

from propfair.algorithms.optimise.centers.cuts import Cut
from propfair.algorithms.optimise.centers.finder import Finder
from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.level import Level
from propfair.algorithms.optimise.centers.slots import Plan
from propfair.algorithms.optimise.centers.swaps import completed
from propfair.effort import Effort, until_stopped
from propfair.instances.interval import Interval


class FewestChanges:
    def __init__(self, finder: Finder, level: Level, effort: Effort) -> None:
        self.finder, self.slots, self.level = finder, finder.slots, level
        self.start = completed(finder.siting, self.slots.current, effort)
        self.lower = self.changes(self.start)  # k + 1 if no plan meets the level

    def changes(self, plan: Plan) -> int:
        return self.slots.k - int(self.slots.current[list(plan)].sum())

    def within(self, changes: int) -> Goal:
        staying = self.slots.k - changes
        conditions = [Cut.of(self.slots.current, staying)] if staying else []
        return Goal(self.finder.findings, self.level, conditions)

    @property
    def upper(self) -> int:
        """The fewest changes of a plan that is proven to meet the level, or else k + 1."""
        return min(
            map(self.changes, self.finder.findings.meeting(self.level)), default=self.slots.k + 1
        )

    @property
    def bounds(self) -> Interval:
        return Interval(*(x if x <= self.slots.k else math.inf for x in (self.lower, self.upper)))

    def run(self, effort: Effort) -> None:
        with until_stopped():
            self.within(self.slots.k).improved_by(self.start, effort.share(0.3))
            self._ask(self.slots.k, effort.share(0.8))
        least = self.lower  # halve the range first, and go past any question that resists
        while (least := max(least, self.lower)) < self.upper - 1 < self.slots.k:
            middle = (least + self.upper) // 2
            with until_stopped():
                self._ask(middle, effort.share(0.15))
            least = least if self.upper <= middle else middle + 1
        for share in 0.15, 0.4, 1:  # a hard question at one end must not starve the other
            with until_stopped():
                stage = effort.share(share / 2)
                while self.lower < self.upper:
                    self._ask(self.lower, stage)
            with until_stopped():
                stage = effort.share(share)
                while self.lower < self.upper:
                    self._ask(self.upper - 1, stage)

    def _ask(self, changes: int, effort: Effort) -> None:
        if not self.finder.exists(self.within(changes), self.start, effort):
            self.lower = changes + 1
