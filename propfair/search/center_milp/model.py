"""The integer model of a part in which every choice of centers is beaten by more than α."""

from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from propfair.models.linear import LinearModel, Whole
from propfair.search.center_milp.parts import Part, Pattern

LONGEST = 1000  # of the distances, which are whole numbers
SHORTEST = 125  # in a cycle: the best known ones keep to this, and it tightens the relaxation


class PatternModel:
    def __init__(self, part: Part, alpha: Fraction) -> None:
        self.part, self.alpha, self.model = part, alpha, LinearModel()
        model, period = self.model, part.rows // part.folds
        is_plain_cycle = part.k == 1 and part.rows == part.candidates and not part.at_agents
        for side in range(part.sides.max() + 1):  # these come first, so they keep their numbers
            model.variable(f"d{side}", SHORTEST * is_plain_cycle, LONGEST)
        for triangle in part.triangles.tolist():
            model.at_most(triangle, 0, [1, -1, -1])
        self.heaviest = (part.n - part.rows) // part.folds + 1
        self.weights = [model.variable(f"w{row}", 1, self.heaviest) for row in range(period)]
        self.weights *= part.folds
        model.at_most(self.weights, part.n)
        self._gain_between = cache(self._new_gain)
        # For each rival of each choice: whether it beats them, and what each row adds to that.
        self.moves: list[tuple[tuple[int, ...], int, int, dict[int, int]]] = []
        for centers in combinations(part.sites[: len(part.sites) // part.folds], part.k):
            model.at_least([self._beats(centers, rival) for rival in part.rivals(centers)], 1)
        if is_plain_cycle:
            self._share_out_double_steps()

    def gain(self, row: int, old: int, new: int) -> int:
        """A 0/1 variable that is 1 only if the row gains more than α by that move."""
        return self._gain_between(*self.part.sides[row, [old, new]].tolist())

    def _new_gain(self, before: int, after: int) -> int:
        gains = self.model.variable(f"g{before}_{after}")
        top, bottom = self.alpha.as_integer_ratio()
        sides = [before] if after < 0 else [before, after]  # a row is 0 from itself
        self.model.at_least(sides, 1, [bottom, -top][: len(sides)], when=gains)
        return gains

    def _share_out_double_steps(self) -> None:
        """Two majorities meet, so someone gains on any two steps in a row. In the best instances
        known each row does so just once, and asking for that removes the rows' symmetry.
        """
        sites = [*self.part.sites] * 2
        for row in range(self.part.rows // self.part.folds):
            steps = [self.gain(row, *move) for move in pairwise(sites[row:][: self.part.rows + 1])]
            self.model.at_least(steps[:2], 2)
            for pair in pairwise([*steps[1:], steps[0]]) if self.part.rows > 3 else ():
                self.model.at_most(pair, 1)

    def _beats(self, centers: tuple[int, ...], rival: int) -> int:
        model, name = self.model, "_".join(map(str, (*centers, rival)))
        beats, taken = model.variable(f"b{name}"), {}
        for row, weight in enumerate(self.weights):
            if row not in centers:
                taken[row] = model.variable(f"t{row}_{name}", 0, self.heaviest)
                model.at_most([taken[row], weight], 0, [1, -1])
                for center in centers:
                    gains = self.gain(row, center, rival)
                    model.at_most([taken[row], gains], 0, [1, -self.heaviest])
        own, everyone, least = self.part.quota_row()
        factors = [own] * len(taken) + [-everyone] * len(self.weights)
        model.at_least([*taken.values(), *self.weights], least, factors, when=beats)
        self.moves.append((centers, rival, beats, taken))
        return beats

    def pattern(self, values: Whole) -> Pattern:
        """Of a solution, only the gains that it needs: any more would hold the distances back."""
        weights, beaten = [values[weight] for weight in self.weights], set()
        gains: set[tuple[int, ...]] = set()
        for centers, rival, beats, taken in self.moves:
            if values[beats] and centers not in beaten:
                beaten.add(centers)
                rows = [row for row, variable in taken.items() if values[variable]]
                missing = self.part.quota(sum(weights))
                for row in sorted(rows, key=lambda row: -weights[row]):
                    if missing > 0:
                        gains |= {(row, center, rival) for center in centers}
                    missing -= weights[row]
        for _ in range(self.part.folds - 1):
            gains |= {tuple(map(self.part.turned, gain)) for gain in gains}
        return Pattern(self.part, weights, np.array(sorted(gains)))
