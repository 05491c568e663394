"""The fairest plan: ask in turn for a better one, and for one halfway to the lower bound."""

from propfair.algorithms.optimise.centers.finder import Finder
from propfair.algorithms.optimise.centers.goal import Goal
from propfair.algorithms.optimise.centers.level import Level
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import Number
from propfair.instances.interval import Interval


class LeastRatio:
    """Its plan is `findings.fairest`, which exists once it has run."""

    def __init__(self, finder: Finder) -> None:
        self.finder, self.findings = finder, finder.findings
        self.lower = finder.siting.instance.number(1)

    @property
    def upper(self) -> Number:
        return self.findings.audits[self.findings.fairest].interval.upper

    @property
    def is_proven(self) -> bool:
        return Level(self.lower).allows(self.upper)

    def run(self, effort: Effort) -> Interval:
        self.findings.audit(self.finder.cheap, effort.share(0.1))
        if self.lower == 1:  # the usual answer
            self._ask(Level(self.lower), effort.share(0.4))
        share = 0.3
        while effort.seconds_left and not self.is_proven:
            before = self._progress
            self._ask(Level(self.upper, strict=True), effort.share(share))
            if not self.is_proven:
                halfway = min((self.lower + self.upper) / 2, 2 * self.lower)
                self._ask(Level(halfway), effort.share(share))
            if self._progress == before and share == 1:
                break
            share = 1 if self._progress == before else 0.3
        return Interval(self.upper if self.is_proven else self.lower, self.upper)

    @property
    def _progress(self) -> tuple[Number, Number, int]:
        return self.lower, self.upper, len(self.findings.claims)

    def _ask(self, level: Level, effort: Effort) -> None:
        with until_stopped():
            if not self.finder.exists(Goal(self.findings, level), self.findings.fairest, effort):
                self.lower = level.alpha
            self.findings.audit(self.findings.fairest, effort)
