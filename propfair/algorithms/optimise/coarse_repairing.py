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
from propfair.instances.arithmetic import Agents, Number, nearest_float
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.weights import Weighting

MAX_FINE = 1_500  # rows; more are repaired by cells
_CELLS, _CELLS_PER_CLUSTER = 300, 30
_ROUNDS = 6
_GLANCE = 0.1  # seconds for an audit of the cells


def repairing(judge: Judge, target: Number, shape: Shape, fair: Audited | None = None) -> Repairing:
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
    first_share = 0.05

    def search(self, seed: int) -> None:
        """Bisect the level to which the cells are repaired. It must leave room below the target,
        both for what the cells hide and for a quick proof.
        """
        judge, random = self.judge, np.random.default_rng(seed)
        count = min(max(_CELLS, _CELLS_PER_CLUSTER * judge.k), MAX_FINE)
        low, high = 1.0, min(nearest_float(self.target), 1e6)
        cells = _Cells(judge.instance, self.start, count, random, judge.effort)
        labels = None
        for done in range(_ROUNDS):
            level = (low + high) / 2
            labels = self._by_cells(cells, level, seed + done, 0.25)
            if labels is not None and self._passes(labels):
                low = level
            else:
                high = level
            if self.fair is None and done == 1:
                self._try_greedy()
            if self.fair is None and done >= 1 and count < MAX_FINE:
                count = min(2 * count, MAX_FINE)
                cells = _Cells(judge.instance, self.start, count, random, judge.effort)

    def _by_cells(self, cells: "_Cells", level: float, seed: int, share: float) -> Agents | None:
        """The labels of all rows, from the fairest clustering of the cells if none is in level."""
        judge, shape, effort = self.judge, self.shape, self.judge.effort.share(share)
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
            job.search(seed)
        found = job.fair or hasty.best
        return shape.within_limits(found.labels[cells.homes]) if found.audits else None

    def _passes(self, labels: Agents) -> bool:
        """One that would be no better than `fair` is spared the audit."""
        if self.fair and self.shape.energy(labels) >= self.shape.energy(self.fair.labels):
            return True
        audited = self.judge.audit(labels, self.target, share=0.4)
        if audited.meets(self.target):
            self.fair = audited
        return audited is self.fair

    def _try_greedy(self) -> None:
        with self.judge.stage(0.5):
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
