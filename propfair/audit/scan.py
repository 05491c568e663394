"""The polynomial checks of centers: one pass over the candidates, a block at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, ClassVar, TypedDict

import numpy as np

from propfair.audit.center_result import CenterAudit, Witness
from propfair.solvers.thresholds import Interval
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError, ProofError
from propfair.instances.arithmetic import Agents, Number, Numbers, as_threshold, beyond
from propfair.instances.metrics import Metric
from propfair.reading.centers import Outcome, as_outcome
from propfair.instances.sites import Sites
from propfair.interrupts import stoppable


class Options(TypedDict, total=False):
    """As for `audit_prf`. These checks need no engine, so `solver`, `workers` and `presolve` do
    nothing, and `cross_check` has the bound recounted by a second method."""

    center_indices: Any
    k: int | None
    metric: Metric | None
    alpha: Number | None
    time_limit: float | None
    solver: str
    workers: int | None
    cross_check: bool | str
    presolve: bool


class Check(ABC):
    """An axiom under which each site, taken alone, offers a deviation that is quick to find."""

    axiom: ClassVar[str]

    def __init__(self, outcome: Outcome, effort: Effort) -> None:
        self.outcome, self.effort = outcome, effort
        self.instance = outcome.instance

    def sites(self) -> tuple[Sites, Agents]:
        """The sites, and those among them that need a look."""
        if (sites := self.outcome.candidates) is None:
            raise InputError(f'{self.axiom} needs candidates: give some, or say "agents"')
        return sites, np.flatnonzero(sites.locations == sites.every)

    def screen(self, sites: Agents, block: Numbers, alpha: Number) -> Agents:
        """The rows of a block that may offer more than `alpha`, the likeliest first."""
        return np.arange(len(block))

    @abstractmethod
    def better(self, site: int, distances: Numbers, alpha: Number) -> Witness | None:
        """A group that gains more than `alpha` at this site. None proves that there is none."""

    @abstractmethod
    def exceeds(self, alpha: Number) -> bool:
        """Whether the ratio is above `alpha`, by a method that shares no step with the scan."""

    def rows(self, sites: Sites | None) -> Iterator[Numbers]:
        """Each site's distances to all agents."""
        assert sites is not None
        for _, block in sites.blocks(sites.every, self.instance.everyone, self.effort):
            for row in block:
                self.effort.check()
                yield row


@stoppable
def run_check(
    kind: type[Check],
    X: Any,
    centers: Any,
    candidates: Any,
    *,
    center_indices: Any = None,
    k: int | None = None,
    metric: Metric | None = None,
    alpha: Number | None = None,
    **solving: Any,
) -> CenterAudit:
    effort = Effort.start(**solving)
    outcome = as_outcome(
        X, centers, candidates=candidates, center_indices=center_indices, k=k, metric=metric
    )
    one: Number = Fraction(1) if outcome.instance.exact else 1.0
    target = None if alpha is None else as_threshold(alpha, outcome.instance.exact)
    scan = _Scan(kind(outcome, effort), Witness(one), target)
    upper: Number = math.inf
    confirmed_by = None
    with until_stopped():
        upper = scan.run()
        if effort.second_engine and upper < math.inf:
            # One more tie's width keeps the two methods' roundings from counting as a fault.
            if scan.check.exceeds(beyond(beyond(upper))):
                raise ProofError(f"a recount finds a {kind.axiom} ratio above {upper}")
            confirmed_by = "recount"
    best = scan.best
    interval = Interval(best.gain, upper, best.group, confirmed_by=confirmed_by)
    return CenterAudit.of(kind.axiom, outcome, interval, best)


class _Scan:
    def __init__(self, check: Check, best: Witness, target: Number | None) -> None:
        self.check, self.best, self.target = check, best, target

    @property
    def goal(self) -> Number:
        """The scan looks for gains above this."""
        if self.target is None:
            return self.best.gain
        return math.inf if self.best.gain > beyond(self.target) else self.target

    def run(self) -> Number:
        """Raise `best` as far as needed, and return the upper bound that this proves."""
        check = self.check
        check.outcome.measure(check.effort)
        sites, order = check.sites()
        # In sorted data each site could beat the last. In a shuffled order few do.
        order = np.random.default_rng(0).permutation(order) if len(order) > 64 else order
        for piece, block in sites.blocks(order, check.instance.everyone, check.effort):
            self._block(order[piece], block)
            if self.goal == math.inf:
                break
        return self.goal

    def _block(self, sites: Agents, block: Numbers) -> None:
        while len(block) and (goal := self.goal) < math.inf:
            rows = self.check.screen(sites, block, beyond(goal))
            for done, row in enumerate(rows.tolist(), 1):
                self._exhaust(int(sites[row]), block[row])
                if self.goal > goal:  # worth screening the rest again
                    sites, block = sites[rows[done:]], block[rows[done:]]
                    break
            else:
                return

    def _exhaust(self, site: int, distances: Numbers) -> None:
        while self.goal < math.inf:
            found = self.check.better(site, distances, beyond(self.goal))
            # Rounding can offer a tie, or the same group again.
            if found is None or not found.gain > max(self.goal, self.best.gain):
                break
            self.best = found
        self.check.effort.check()
