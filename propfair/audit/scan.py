"""The polynomial checks of centers: one pass over the candidates, a block at a time.

On a large table in few dimensions, whole boxes of candidates are ruled out first.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from fractions import Fraction

import numpy as np

from propfair.audit.center_axiom import CenterAxiom, Solved
from propfair.audit.center_result import Witness
from propfair.effort import Effort, until_stopped
from propfair.errors import InputError, ProofError
from propfair.instances.arithmetic import Agents, Floats, Number, Numbers, beyond, float_below
from propfair.instances.interval import Interval
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites
from propfair.models.balls.boxes import Bound, Boxes
from propfair.models.balls.queue import SiteQueue
from propfair.solvers.thresholds import Maximum

_ROUNDING = 1 + 1e-12  # of the few steps between a ratio and its inverse


class ScannedAxiom(CenterAxiom, ABC):
    """An axiom under which each site, taken alone, offers a deviation that is quick to find.

    It needs no engine. `cross_check` has the bound recounted by a second method. Each audit works
    on its own copy of the axiom, which has `placement` and `effort`.
    """

    placement: Placement
    effort: Effort
    _target: Number | None
    takes_boxes = False  # whether it has a `box_bound`
    cost = 1  # of the scan for each distance, beside reading it
    _best: Witness
    _queue: SiteQueue | None = None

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

    def box_bound(self, queue: SiteQueue) -> Bound:
        """For boxes of sites: at most 1 over the gain at any of them.

        It may be ∞ for a box in which no gain is above `goal`.
        """
        raise NotImplementedError

    def try_site(self, sites: Sites, site: int) -> None:
        """Look for a good group at this site. It need not be the best."""
        self._visit(sites, site)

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
        upper = min(upper, scan._unfinished_bound())
        return Maximum(Interval(best.gain, upper), best.members, confirmed_by=confirmed_by), best

    @property
    def goal(self) -> Number:
        """The scan looks for gains above this."""
        if self._target is None:
            return self._best.gain
        return math.inf if self._best.gain > beyond(self._target) else self._target

    def _run(self) -> Number:
        """Raise `_best` as far as needed, and return the upper bound that this proves."""
        self.placement.measure(self.effort)
        sites, order = self.sites()
        if self.takes_boxes and self.effort.presolve and len(order):
            self._queue = SiteQueue.if_large(sites, self.effort, self.cost)
        if self._queue is not None:
            self._by_boxes(self._queue, sites, order)
            return self.goal
        # In sorted data each site could beat the last. In a shuffled order few do.
        order = np.random.default_rng(0).permutation(order) if len(order) > 64 else order
        for piece, block in sites.blocks(order, sites.instance.everyone, self.effort):
            self._block(order[piece], block)
            if self.goal == math.inf:
                break
        return self.goal

    def _by_boxes(self, queue: SiteQueue, sites: Sites, order: Agents) -> None:
        """Visit only the sites that no bound rules out. Ever more rarely, try one for a witness."""
        live, bound, tried = np.zeros(len(sites), dtype=bool), self.box_bound(queue), set()
        live[order], bounded, next_try = True, 0, 0

        def bound_and_try(boxes: Boxes) -> Floats:
            nonlocal bounded, next_try
            floors, bounded = bound(boxes), bounded + len(boxes.items)
            if bounded > next_try and floors.min() < limit():
                next_try = 3 * bounded // 2 + 32
                if (site := queue.likeliest(boxes, floors)) not in tried:
                    tried.add(site)
                    self.try_site(sites, site)
            return floors

        def limit() -> float:
            return -1 if self.goal == math.inf else _ROUNDING / float_below(self.goal)

        for site in queue.due(live, bound_and_try, limit):
            self._visit(sites, site)

    def _unfinished_bound(self) -> Number:
        """What the boxes have proven, if time ran out among them."""
        if self._queue is None or self.goal == math.inf or self._queue.floor < 1e-300:
            return math.inf
        bound = _ROUNDING / self._queue.floor
        return max(self.goal, Fraction(bound) if self.placement.instance.exact else bound)

    def _visit(self, sites: Sites, site: int) -> None:
        if self.goal < math.inf:
            one = np.array([site])
            self._block(one, sites.block(one, sites.instance.everyone))

    def _block(self, sites: Agents, block: Numbers) -> None:
        while len(block) and (goal := self.goal) < math.inf:
            rows = self.screen(sites, block, beyond(goal))
            for done, row in enumerate(rows.tolist(), 1):
                self._exhaust(int(sites[row]), block[row])
                if self.goal > goal:  # worth screening the rest again
                    sites, block = sites[rows[done:]], block[rows[done:]]
                    break
            else:
                return

    def _exhaust(self, site: int, distances: Numbers) -> None:
        while self.goal < math.inf:
            found = self.better(site, distances, beyond(self.goal))
            if found is None or not self.offer(found):
                break
            self.effort.check()
        self.effort.check()

    def offer(self, found: Witness) -> bool:
        """Keep a witness if it is better. Rounding can offer a tie, or the same group again."""
        is_better = found.gain > max(self.goal, self._best.gain)
        self._best = found if is_better else self._best
        return is_better
