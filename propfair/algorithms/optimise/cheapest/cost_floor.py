"""Lower bounds on the k-means cost of any clustering, fair or not."""

import math
from functools import cached_property

import numpy as np

from propfair.algorithms.costs import is_euclidean, squared_distances, user_mass
from propfair.algorithms.optimise.cheapest.spectrum import Spectrum
from propfair.algorithms.optimise.cheapest.walk import Walk
from propfair.algorithms.optimise.judge import Judge
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import Agents

MAX_WALKED = 500  # rows
MAX_SPECTRUM = 2_000  # rows; the eigenvalues take a second, and cannot be stopped
_FIRST_PART, _GROWTH = 20, 1.25  # rows in each part, and how that grows from round to round


class CostFloor:
    """Deal the rows into parts. A clustering costs at least the sum of the parts' least costs,
    less what its clusters save by merging. The parts grow until one holds all the rows.
    """

    def __init__(self, judge: Judge) -> None:
        self.judge, self.instance, self.k = judge, judge.instance, judge.k
        self.euclidean, self.mass = is_euclidean(self.instance), user_mass(self.instance)
        self.lower, self.parts = 0.0, math.ceil(self.instance.n / max(_FIRST_PART, 2 * self.k))
        self.whole: Walk | None = None  # once it is settled
        self._walks: list[Walk] = []  # of the round under way

    @cached_property
    def _spectrum(self) -> Spectrum | None:
        if self.instance.n > MAX_SPECTRUM:
            return None
        return Spectrum(squared_distances(self.instance, self.instance.everyone), self.mass)

    def rise(self, cheap: Agents, effort: Effort) -> None:
        """`cheap` is a good clustering, of whose clusters each part should have its share."""
        with until_stopped():
            effort.check()
            if self._spectrum is not None:
                self.lower = max(self.lower, self._spectrum.least_cost(self.k))
            elif not self.euclidean:
                return
            dealt = np.lexsort((np.random.default_rng(0).random(len(cheap)), cheap))
            while self.whole is None and len(dealt) <= self.parts * MAX_WALKED:
                self._round(dealt, self.parts, effort)
                self.parts, self._walks = max(1, int(self.parts / _GROWTH)), []

    def _round(self, dealt: Agents, parts: int, effort: Effort) -> None:
        saving = 0.0 if self.euclidean or self._spectrum is None else self._spectrum.saving
        try:
            for part in range(parts):
                if part == len(self._walks):
                    self._walks.append(self._walk(np.sort(dealt[part::parts])))
                self._walks[part].settle(effort)
        finally:
            total = math.fsum(walk.lower for walk in self._walks)
            self.lower = max(self.lower, total - saving * self.k * (parts - 1))
        self.whole = self._walks[0] if parts == 1 else None

    def _walk(self, rows: Agents) -> Walk:
        squares, kinds = squared_distances(self.instance, rows), self.judge.kinds[rows]
        return Walk(squares, self.mass[rows], kinds, self.k, self.euclidean)
