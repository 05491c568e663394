"""The state of an annealing walk, advanced a slice at a time."""

import numpy as np
from numpy.random import Generator

from propfair.instances.arithmetic import Floats
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.judges import LossJudge, PfJudge
from propfair.search.moves import Walk, Weather, anneal, anneal_pf, propose
from propfair.search.score import Tables, value, weakest
from propfair.search.scorer import Scorer
from propfair.search.symmetry import Symmetry, symmetry_of

_WATCHED = 400  # clusterings that every move is tested on
_STRETCH = 100  # moves between tests on all clusterings


class Walker:
    def __init__(
        self, goal: Goal, draft: Draft, random: Generator, symmetry: Symmetry | None = None
    ) -> None:
        self.scorer, self.draft, self.random = Scorer(goal, draft), draft, random
        self.symmetry = symmetry or symmetry_of([1] * len(draft.geometry), draft.dimension)
        self.geometry, self.best = draft.geometry.copy(), draft.geometry.copy()
        # The scores of `geometry` and of `best`. A symmetric walk takes any first move.
        self.scores = np.full(2, 0.0 if symmetry else self.scorer(draft))
        self.walk = Walk(self.geometry, self.best, self.scores, self.symmetry, goal.layout(draft))

    def advance(self, weather: Weather, steps: int) -> int:
        """Take some steps, at most so many, and say how many."""
        if not self.scorer.goal.walks_compiled:
            return self._python_step(weather.heat)
        judge = self.scorer.judge
        if isinstance(judge, PfJudge):
            return anneal_pf(judge.choices, self.walk, weather, steps, self._seed())
        assert isinstance(judge, LossJudge)
        if len(judge.tables.clusterings) > 3 * _WATCHED:
            return self._stretch(judge.tables, weather, min(steps, _STRETCH))
        return anneal(judge.tables, self.walk, weather, steps, self._seed())

    def _stretch(self, tables: Tables, weather: Weather, steps: int) -> int:
        """Walk watching only some clusterings. If others turn out to matter, go back, and watch."""
        watched = tables._replace(clusterings=tables.clusterings[:_WATCHED])
        geometry, scores = self.geometry.copy(), self.scores.copy()
        trial = self.walk._replace(geometry=geometry, best=geometry.copy(), scores=scores)
        taken = anneal(watched, trial, weather, steps, self._seed())
        if scores[0] == self.scores[0] and np.array_equal(geometry, self.geometry):
            return taken
        reached = self._neighbour(trial, 0.0)[1]
        seen = value(watched, reached.distances, 0.0)[0]
        floor = max(seen * (1 - weather.heat / 4), min(weather.least, seen), 1.0)
        missed = weakest(tables, reached.distances, floor, 3 if seen > 1 + 1e-9 else 0)
        for row in missed:
            slot = self.random.integers(_WATCHED // 8, _WATCHED)
            tables.clusterings[[row, slot]] = tables.clusterings[[slot, row]]
        if not len(missed):
            self._accept(geometry, reached, scores[0])
        return taken

    def _python_step(self, heat: float) -> int:
        """Python is slow to score, so each move is bolder."""
        geometry, reached = self._neighbour(self.walk, 10 * heat)
        floor = self.scores[0] * self.random.random() ** (3 * heat)
        if (score := self.scorer(reached, floor)) >= floor:
            self._accept(geometry, reached, score)
        return 1

    def _neighbour(self, walk: Walk, heat: float) -> tuple[Floats, Draft]:
        """A moved geometry, and the draft that it stands for once it fits the space."""
        moved, distances = np.empty_like(walk.geometry), np.empty((len(walk.best),) * 2)
        propose(walk, heat, moved, distances, self._seed())
        return moved, self.draft.moved(moved if self.draft.is_points else distances)

    def _accept(self, geometry: Floats, reached: Draft, score: float) -> None:
        self.geometry[:], self.scores[0] = geometry, score
        if score > self.scores[1]:
            self.best[:], self.scores[1] = reached.geometry, score

    def _seed(self) -> int:
        return int(self.random.integers(2**31))
