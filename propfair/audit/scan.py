"""The polynomial checks of centers: one pass over the candidates, a block at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy

import numpy as np

from propfair.audit.center_axiom import CenterAxiom, Solved
from propfair.audit.center_result import Witness
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError, ProofError
from propfair.instances.arithmetic import Agents, Number, Numbers, beyond
from propfair.instances.interval import Interval
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites
from propfair.solvers.thresholds import Maximum


class ScannedAxiom(CenterAxiom, ABC):
    """An axiom under which each site, taken alone, offers a deviation that is quick to find.

    It needs no engine. `cross_check` has the bound recounted by a second method. Each audit works
    on its own copy of the axiom, which has `placement` and `effort`.
    """

    placement: Placement
    effort: Effort
    _target: Number | None
    _best: Witness

    def sites(self) -> tuple[Sites, Agents]:
        """The sites, and those among them that need a look."""
        if (sites := self.placement.candidates) is None:
            raise InputError('this axiom needs candidates: give some, or say "agents"')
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
        for _, block in sites.blocks(sites.every, sites.instance.everyone, self.effort):
            for row in block:
                self.effort.check()
                yield row

    def solve(self, placement: Placement, effort: Effort, target: Number | None) -> Solved:
        scan = copy(self)
        scan.placement, scan.effort, scan._target = placement, effort, target
        scan._best = Witness(placement.instance.number(1))
        upper: Number = math.inf
        confirmed_by = None
        with until_stopped():
            upper = scan._run()
            if effort.second_engine and upper < math.inf:
                # One more tie's width keeps the two methods' roundings from counting as a fault.
                if scan.exceeds(beyond(beyond(upper))):
                    raise ProofError(f"a recount finds a {self} ratio above {upper}")
                confirmed_by = "recount"
        best = scan._best
        return Maximum(Interval(best.gain, upper), best.members, confirmed_by=confirmed_by), best

    @property
    def _goal(self) -> Number:
        """The scan looks for gains above this."""
        if self._target is None:
            return self._best.gain
        return math.inf if self._best.gain > beyond(self._target) else self._target

    def _run(self) -> Number:
        """Raise `_best` as far as needed, and return the upper bound that this proves."""
        self.placement.measure(self.effort)
        sites, order = self.sites()
        # In sorted data each site could beat the last. In a shuffled order few do.
        order = np.random.default_rng(0).permutation(order) if len(order) > 64 else order
        for piece, block in sites.blocks(order, sites.instance.everyone, self.effort):
            self._block(order[piece], block)
            if self._goal == math.inf:
                break
        return self._goal

    def _block(self, sites: Agents, block: Numbers) -> None:
        while len(block) and (goal := self._goal) < math.inf:
            rows = self.screen(sites, block, beyond(goal))
            for done, row in enumerate(rows.tolist(), 1):
                self._exhaust(int(sites[row]), block[row])
                if self._goal > goal:  # worth screening the rest again
                    sites, block = sites[rows[done:]], block[rows[done:]]
                    break
            else:
                return

    def _exhaust(self, site: int, distances: Numbers) -> None:
        while self._goal < math.inf:
            found = self.better(site, distances, beyond(self._goal))
            # Rounding can offer a tie, or the same group again.
            if found is None or not found.gain > max(self._goal, self._best.gain):
                break
            self._best = found
        self.effort.check()
