"""Repair of many rows: repair a few hundred weighted cells, and let each row follow its cell.

Nothing about the cells is trusted. Only an audit of all the rows passes a clustering.
"""

from dataclasses import replace

import numpy as np

from propfair import clock
from propfair.algorithms.optimise.judge import Audited, Judge
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.repairing import Repairing
from propfair.effort import Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Number, nearest_float
from propfair.instances.instance import DENSE_LIMIT, Instance
from propfair.instances.interval import Interval
from propfair.instances.weights import Weighting

MAX_FINE = 600  # rows; more are repaired by cells first
MAX_CELLS = 1_500  # and as many rows are still worth moving one by one
_CELLS, _CELLS_PER_CLUSTER = 300, 30
_ROUNDS = 7
_CELLS_SHARE, _PROOF_SHARE = 0.12, 0.75  # of the time left. A proof cut short is all lost
_GLANCE = 0.1  # seconds for an audit of the cells


def repairing(judge: Judge, target: Number, shape: Shape, fair: Audited | None = None) -> Repairing:
    if judge.instance.n > DENSE_LIMIT and judge.k > MAX_CELLS:
        raise InputError(
            f"k = {judge.k:,} is past the limit of {MAX_CELLS:,} for over {DENSE_LIMIT:,} rows"
        )
    kind = Repairing if judge.instance.n <= MAX_FINE else CoarseRepairing
    return kind(judge, target, shape, fair)


class _HastyJudge(Judge):
    """It takes the best group found at a glance for the best there is. So it proves nothing."""

    def audit(self, labels: Agents, alpha: Number | None = None, share: float = 1) -> Audited:
        best, left = self.best, self.effort.seconds_left
        self.effort.check()
        whole, self.effort = (
            self.effort,
            replace(self.effort, deadline=clock.now() + min(_GLANCE, left)),
        )
        try:
            audited = super().audit(labels, alpha)
        finally:
            self.effort = whole
        lower, upper = audited.ratio
        if alpha is None or lower <= alpha:
            audited = audited._replace(ratio=Interval(lower, min(upper, alpha or lower)))
        self.best = audited if not best.audits or audited.ratio.upper < best.ratio.upper else best
        return audited


class CoarseRepairing(Repairing):
    first_share, _proof_time = 0.03, 0.0

    def search(self, seed: int) -> None:
        rows = self.judge.instance.n
        with self.judge.stage(0.6 if rows <= DENSE_LIMIT else 1):
            self._search_cells(seed)
        if rows <= (MAX_CELLS if self.fair else DENSE_LIMIT):
            super().search(seed)

    def _search_cells(self, seed: int) -> None:
        """Bisect the level to which the cells are repaired. It must leave room below the target,
        both for what the cells hide and for a quick proof. A strict level comes first, so that
        there is a result early.
        """
        judge, random = self.judge, np.random.default_rng(seed)
        count = min(max(_CELLS, _CELLS_PER_CLUSTER * judge.k), MAX_CELLS)
        low, high = 1.0, min(nearest_float(self.target), 1e6)
        cells = _Cells(judge.instance, self.start, count, random, judge.effort)
        for done in range(_ROUNDS):
            if self.fair and judge.effort.seconds_left < 2 * self._proof_time:
                return  # a looser level would take longer still
            is_quick = self.fair and 30 * self._proof_time < judge.effort.seconds_left
            level = low + (high - low) * (0.5 if is_quick else 0.25)
            labels = self._by_cells(cells, level, seed + done)
            low, high = (
                (level, high) if labels is not None and self._passes(labels) else (low, level)
            )
            if self.fair is None and done == 1:
                self._try_greedy()
            if self.fair is None and done >= 1 and count < MAX_CELLS:
                count = min(2 * count, MAX_CELLS)
                cells = _Cells(judge.instance, self.start, count, random, judge.effort)

    def _by_cells(self, cells: "_Cells", level: float, seed: int) -> Agents | None:
        """The labels of all rows, from the fairest clustering of the cells if none is in level."""
        judge, shape, effort = self.judge, self.shape, self.judge.effort.share(_CELLS_SHARE)
        judge.effort.check()
        hasty = _HastyJudge(cells.instance, judge.quota, judge.axiom, judge.loss_asked, effort)
        slack = int(cells.instance.copies.max())  # cells are too coarse for tight limits
        least = np.maximum(shape.least - slack, np.sign(shape.least))[: hasty.k]
        limits = least, min(shape.most + slack, cells.instance.population)
        coarse = Shape(
            hasty.instance, self.start[cells.leaders], *limits, effort, shape.move_weight
        )
        job = Repairing(hasty, hasty.checked_target(level), coarse)
        with hasty.stage(1):
            if self.fair:
                start = hasty.audit(self.fair.labels[cells.leaders], job.target)
                job.fair = start if start.meets(job.target) else None
            job.search(seed)
        found = job.fair or hasty.best
        return shape.within_limits(found.labels[cells.homes]) if found.audits else None

    def _passes(self, labels: Agents) -> bool:
        """One that would be no better than `fair` is spared the audit."""
        if self.fair and self.shape.energy(labels) >= self.shape.energy(self.fair.labels):
            return True
        start, audited = clock.now(), self.judge.audit(labels, self.target, _PROOF_SHARE)
        if audited.meets(self.target):
            self.fair, self._proof_time = audited, clock.now() - start
        return audited is self.fair

    def _try_greedy(self) -> None:
        with self.judge.stage(0.7):
            self._passes(self.shape.fitted(next(self.judge.fair_starts())))


class _Cells:
    """Each row joins the nearest of some leaders in its own cluster. Leaders are drawn one by one,
    by weight and distance to the earlier ones.
    """

    def __init__(
        self,
        instance: Instance,
        labels: Agents,
        count: int,
        random: np.random.Generator,
        effort: Effort,
    ) -> None:
        clusters = {label: np.flatnonzero(labels == label) for label in np.unique(labels).tolist()}
        leaders = [int(members[0]) for members in clusters.values()]
        self.homes, apart = np.zeros(instance.n, np.intp), np.full(instance.n, np.inf)
        for cell in range(max(count, len(leaders))):
            effort.check()
            if cell == len(leaders):
                if not apart.any():
                    break
                chances = instance.copies * (apart / apart.max())
                leaders.append(int(random.choice(instance.n, p=chances / chances.sum())))
            members = clusters[labels[leaders[cell]]]
            distances = instance.floats_below(instance.block(members, np.array([leaders[cell]])))[
                :, 0
            ]
            nearer = distances < apart[members]
            self.homes[members[nearer]], apart[members[nearer]] = cell, distances[nearer]
        self.leaders = np.array(leaders, np.intp)
        copies = np.zeros(len(leaders), np.int64)
        np.add.at(copies, self.homes, instance.copies)
        weighting = (instance.weighting or Weighting(copies, copies)).with_copies(copies)
        self.instance = replace(instance.subset(self.leaders), weighting=weighting)
