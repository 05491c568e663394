"""The integer model of a part in which every choice of centers is beaten by more than α."""

from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np

from propfair.models.linear import LinearModel, Whole
from propfair.search.center_milp.parts import Part, Pattern

LONGEST = 1000  # of the distances, which are whole numbers


class PatternModel:
    def __init__(self, part: Part, alpha: Fraction) -> None:
        self.part, self.alpha, self.model = part, alpha, LinearModel()
        model, self.side = self.model, part.pair_positions()
        for a, b in part.pairs():  # these come first, so `side` gives their positions
            model.variable(f"d{a}_{b}", 0, LONGEST)
        for triangle in part.triangles().tolist():
            model.at_most(triangle, 0, [1, -1, -1])
        self.heaviest = part.n - part.rows + 1
        self.weights = [model.variable(f"w{row}", 1, self.heaviest) for row in range(part.rows)]
        model.at_most(self.weights, part.n)
        self.gain = cache(self._gain)
        # For each rival of each choice: whether it beats them, and what each row adds to that.
        self.moves: list[tuple[tuple[int, ...], int, int, dict[int, int]]] = []
        for centers in combinations(part.sites, part.k):
            model.at_least([self._beats(centers, rival) for rival in part.rivals(centers)], 1)

    def _gain(self, row: int, old: int, new: int) -> int:
        """A 0/1 variable that is 1 only if the row gains more than α by that move."""
        gains = self.model.variable(f"g{row}_{old}_{new}")
        top, bottom = self.alpha.as_integer_ratio()
        sides = [int(self.side[row, site]) for site in (old, new) if site != row]
        self.model.at_least(sides, 1, [bottom, -top][: len(sides)], when=gains)
        return gains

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
        weights, gains, beaten = [values[weight] for weight in self.weights], set(), set()
        for centers, rival, beats, taken in self.moves:
            if values[beats] and centers not in beaten:
                beaten.add(centers)
                rows = [row for row, variable in taken.items() if values[variable]]
                missing = self.part.quota(sum(weights))
                for row in sorted(rows, key=lambda row: -weights[row]):
                    if missing > 0:
                        gains |= {(row, center, rival) for center in centers}
                    missing -= weights[row]
        return Pattern(self.part, weights, np.array(sorted(gains)))
