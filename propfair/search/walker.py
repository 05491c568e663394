"""The state of an annealing walk, advanced a slice at a time."""

import numpy as np
from numpy.random import Generator

from propfair.instances.arithmetic import Floats
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.moves import Weather, anneal, propose
from propfair.search.score import value, weakest
from propfair.search.scorer import Scorer
from propfair.search.symmetry import Symmetry, symmetry_of

_WATCHED = 400  # clusterings that every move is tested on
_STRETCH = 100  # moves between tests on all clusterings


class Walker:
    def __init__(
        self, goal: Goal, draft: Draft, random: Generator, symmetry: Symmetry | None = None
    ) -> None:
        self.scorer, self.draft, self.random = Scorer(goal, draft), draft, random
        self.symmetry = symmetry or symmetry_of([1] * len(draft.counts), draft.dimension)
        self.geometry, self.best = draft.geometry.copy(), draft.geometry.copy()
        # The scores of `geometry` and of `best`. A symmetric walk takes any first move.
        self.scores = np.full(2, 0.0 if symmetry else self.scorer(draft))

    def advance(self, weather: Weather, steps: int) -> int:
        """Take some steps, at most so many, and say how many."""
        if self.scorer.goal.claim != "instance-value":
            return self._python_step(weather.heat)
        tables = self.scorer.tables
        if len(tables.clusterings) > 3 * _WATCHED:
            return self._stretch(weather, min(steps, _STRETCH))
        state = (self.geometry, self.symmetry, self.best, self.scores)
        return anneal(tables, *state, weather, steps, self._seed())

    def _stretch(self, weather: Weather, steps: int) -> int:
        """Walk watching only some clusterings. If others turn out to matter, go back, and watch."""
        tables = self.scorer.tables
        watched = tables._replace(clusterings=tables.clusterings[:_WATCHED])
        geometry, scores = self.geometry.copy(), self.scores.copy()
        state = (geometry, self.symmetry, geometry.copy(), scores)
        taken = anneal(watched, *state, weather, steps, self._seed())
        if scores[0] == self.scores[0] and np.array_equal(geometry, self.geometry):
            return taken
        reached = self._neighbour(geometry, 0.0)[1]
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
        """Algorithms are slow to score, so each move is bolder."""
        geometry, reached = self._neighbour(self.geometry, 10 * heat)
        score = self.scorer(reached)
        if score >= self.scores[0] * self.random.random() ** (3 * heat):
            self._accept(geometry, reached, score)
        return 1

    def _neighbour(self, geometry: Floats, heat: float) -> tuple[Floats, Draft]:
        """A moved geometry, and the draft that it stands for once it is made a metric."""
        moved, distances = np.empty_like(geometry), np.empty((len(geometry), len(geometry)))
        propose(geometry, self.symmetry, heat, moved, distances, self._seed())
        return moved, self.draft.moved(moved if self.draft.is_points else distances)

    def _accept(self, geometry: Floats, reached: Draft, score: float) -> None:
        self.geometry, self.scores[0] = geometry, score
        if score > self.scores[1]:
            self.best, self.scores[1] = reached.geometry.copy(), score

    def _seed(self) -> int:
        return int(self.random.integers(2**31))
