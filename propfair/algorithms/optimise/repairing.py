"""The search for a fair clustering of low energy: few moves from home, and a low cost."""

import math
from copy import copy
from itertools import chain

import numpy as np

from propfair.algorithms.optimise.judge import Audited, Judge
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.local.search import LocalSearch
from propfair.algorithms.optimise.local.single_moves import descend_by_moves
from propfair.instances.arithmetic import Agents, Number, beyond

_TRIES = 10  # of a descent
_SHORT, _LONG = 100, 200  # attempts of a polish
_WORTHWHILE = 1.0  # the least gain, in moves, after which to polish again


class Repairing:
    first_share = 0.15  # of the time, for the ratio of the clustering given

    def __init__(
        self, judge: Judge, target: Number, shape: Shape, fair: Audited | None = None
    ) -> None:
        self.judge, self.target, self.shape, self.home = judge, target, shape, shape.home
        self.before = Audited(self.home)
        self.start = shape.within_limits(self.home)
        self.fair = fair  # the clustering of least energy that is proven to meet the target

    @property
    def result(self) -> Audited:
        best = self.fair or self.judge.best
        return best if best.audits else self.judge.audit(self.start)

    def run(self, seed: int) -> None:
        judge, share = self.judge, self.first_share
        self.before = first = judge.audit(self.start, share=share)
        if (self.start != self.home).any():
            self.before = Audited(self.home)
            self.before = copy(judge).audit(self.home, share=share)  # it breaks the size limits
        if first.ratio.lower <= beyond(self.target) < first.ratio.upper:
            first = judge.audit(self.start, self.target, share=0.5)
        if first.meets(self.target):
            self.fair = first
            return
        is_dense = judge.instance.is_dense  # else the ratio itself is out of reach
        with judge.stage(0.9 if is_dense else 1):
            self.search(seed)
        if is_dense:
            final = judge.tightened(self.result)
            self.fair = self.fair and final

    def search(self, seed: int) -> None:
        """Improve on `fair`. It may raise OutOfTime."""
        self.judge.effort.check()
        self._anneal(seed) if self.judge.is_compiled else self._walk_back()

    def _walk_back(self) -> None:
        """For any loss and axiom: start from a fair clustering, and send home whom it can spare."""
        judge, target = self.judge, self.target
        audits = (judge.audit(self.shape.fitted(x), target, 0.3) for x in judge.fair_starts())
        self.fair = self.fair or next((one for one in audits if one.meets(target)), None)
        if self.fair is None:
            descend_by_moves(judge, self.shape, target)
            self.fair = judge.best if judge.best.meets(target) else None
        for agent in np.flatnonzero(self.fair.labels != self.home) if self.fair else ():
            judge.effort.check()
            labels = self.result.labels.copy()
            labels[agent] = self.home[agent]
            labels, shape = self.shape.within_limits(labels), self.shape
            if shape.move_weight or shape.energy(labels) < shape.energy(self.result.labels):
                audited = judge.audit(labels, target, 0.3)
                self.fair = audited if audited.meets(target) else self.fair

    def _anneal(self, seed: int) -> None:
        """Work from both ends: from the user's clustering, and back from fairer ones."""
        judge, target = self.judge, self.target
        search = LocalSearch(judge, self.shape, seed)

        def improve(found: Audited | None, attempts: int) -> None:
            if found is not None and found.meets(target):
                for audited in chain([found], search.polish(found, target, attempts)):
                    choices = [self.fair or audited, audited]
                    self.fair = min(choices, key=lambda one: search.energy(one.labels))

        if self.shape.move_weight:
            with judge.stage(0.25):
                improve(search.reach(self.start, target), _SHORT)
        passed, nearly = self._balanced(search)
        improve(passed, 0)
        for labels in nearly if self.shape.move_weight else [*nearly, self.start]:
            with judge.stage(0.25):
                improve(search.reach(labels, target), _SHORT)
        with judge.stage(0.3):
            improve(passed or self.fair, _SHORT)
        with judge.stage(0.8):
            for labels in map(self.shape.fitted, () if self.fair else judge.fair_starts()):
                greedy = judge.audit(labels, target, share=0.5)
                if found := greedy if greedy.meets(target) else search.reach(labels, target):
                    improve(found, _SHORT)
                    break
        with judge.stage(0.3 if self.fair else 0.5):
            for found in search.restructure(self.start, target):
                improve(found, _SHORT)
        if self.fair is None:
            search.descend(target, _TRIES)
            improve(judge.best, _SHORT)
        energy = math.inf
        while self.fair and energy - _WORTHWHILE > (energy := search.energy(self.fair.labels)):
            improve(self.fair, _LONG)

    def _balanced(self, search: LocalSearch) -> tuple[Audited | None, list[Agents]]:
        """Of some balanced clusterings with less energy than `fair`: the best that meets the
        target, and of the better ones the nearest to it.
        """
        judge, starts, missed = self.judge, [], []
        bar = search.energy(self.fair.labels) if self.fair else math.inf
        with judge.stage(0.15):
            for labels in search.balanced():
                starts.append((search.energy(labels), labels))
        passed = None
        with judge.stage(0.3):
            for energy, labels in sorted(starts, key=lambda start: start[0]):
                judge.effort.check()
                if energy >= bar:
                    break
                if (audited := judge.audit(labels, self.target, share=0.5)).meets(self.target):
                    passed = audited
                    break
                missed.append(audited)
        return passed, [x.labels for x in sorted(missed, key=lambda x: x.ratio.lower)[:1]]
