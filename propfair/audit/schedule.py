"""Several audits under one time limit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from propfair import clock
from propfair.cli.budget import Budget
from propfair.cli.progress import working
from propfair.effort import OutOfTime, until_stopped
from propfair.errors import Undecided
from propfair.interrupts import stoppable

if TYPE_CHECKING:
    from propfair.audit.result import Audit

Key: TypeAlias = tuple[str, str | None]  # the axiom and the loss

_REFINING = 2.0  # seconds spent on exact ratios once --require is decided


@dataclass(frozen=True)
class Finished:
    audits: list["Audit"]
    interrupted: bool = False


class Schedule:
    """Each job gets an equal share of the time left, and one that ran out may get a second turn."""

    def __init__(self, jobs: Mapping[Key, Callable[..., "Audit"]], budget: Budget) -> None:
        self.jobs, self.budget = jobs, budget
        self.results: dict[Key, Audit] = {}

    @stoppable
    def run(self, alpha: Fraction | float | None) -> "Finished":
        """The results in the order of the jobs. After Ctrl-C, those that were started."""
        with until_stopped():
            self._rounds(alpha)
            if alpha is not None:
                self.budget.deadline = min(self.budget.deadline, clock.now() + _REFINING)
                self._rounds(None)
        return Finished([self.results[key] for key in self.jobs if key in self.results])

    def _rounds(self, alpha: Fraction | float | None) -> None:
        spent = dict.fromkeys(self.jobs, -1.0)
        for _ in range(2):
            # The quick audits go first, so that the slow ones inherit their time.
            order = sorted(self.jobs, key=lambda key: (key[1] == "average", key[0] == "prf"))
            waiting = [key for key in order if not self._settled(key, alpha)]
            for place, key in enumerate(waiting):
                share = self.budget.share(len(waiting) - place)
                longer = spent[key] < 0 or (share is not None and share > 1.2 * spent[key])
                if longer and not self._settled(key, alpha):
                    spent[key] = self._attempt(key, alpha, share)

    def _attempt(self, key: Key, alpha: Fraction | float | None, seconds: float | None) -> float:
        start = clock.now()
        with working(f"Auditing {', '.join(filter(None, key))}"):
            result = self.jobs[key](alpha=alpha, time_limit=seconds)
        earlier = self.results.get(key, result)
        best = max(result, earlier, key=lambda audit: audit.interval.lower)
        best = _capped(_capped(best, result), earlier)
        self.results[key] = replace(best, interrupted=result.interrupted)
        fjr, core = ("fjr", key[1]), ("core", key[1])
        if fjr in self.results and core in self.results:  # FJR ratio ≤ core ratio
            self.results[fjr] = _capped(self.results[fjr], self.results[core])
            self.results[core] = _with_witness(self.results[core], self.results[fjr])
        if result.interrupted:
            raise OutOfTime
        return clock.now() - start

    def _settled(self, key: Key, alpha: Fraction | float | None) -> bool:
        result = self.results.get(key)
        return result is not None and (
            result.optimal or (alpha is not None and decided(result, alpha) is not None)
        )


def _capped(audit: "Audit", other: "Audit") -> "Audit":
    """`audit` with the upper bound of `other`, if that is lower."""
    upper = max(audit.interval.lower, other.interval.upper)
    if upper >= audit.interval.upper:
        return audit
    return replace(audit, interval=replace(audit.interval, upper=upper, confirmed_by=None))


def _with_witness(core: "Audit", fjr: "Audit") -> "Audit":
    """A coalition that violates FJR violates the core by at least as much."""
    if core.optimal or fjr.interval.lower <= core.interval.lower:
        return core
    from propfair.audit.coalition import coalition_gain
    from propfair.report.summary import factor

    before, after = fjr.loss_before, fjr.loss_after
    lower: Fraction | float = min(map(factor, before, after))
    if core.instance.exact:
        lower = coalition_gain(core.clustering, None, fjr.coalition, loss=str(core.loss))
    upper = max(lower, core.interval.upper)
    interval = replace(core.interval, lower=lower, upper=upper, group=fjr.interval.group)
    return replace(core, interval=interval, loss_before=before, loss_after=after)


def decided(audit: "Audit", alpha: Fraction | float) -> bool | None:
    try:
        return audit.holds(alpha)
    except Undecided:
        return None
