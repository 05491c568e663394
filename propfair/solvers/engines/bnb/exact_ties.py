"""Refuting a node whose relaxation ties with the limits, which floats cannot do.

With heavy weights, a whole face of a node's polytope can tie: on a line, the losses of a cluster's
two ends have the same sum in every mix of its rows. Branching would visit each mix.
"""

from fractions import Fraction

import numpy as np

from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.weights import Copies


def tie_refutation(
    rows: Numbers, basic: Agents, low: Copies, high: Copies, size: int, strict: bool
) -> list[Fraction] | None:
    """Multipliers by which no counts from `low` to `high`, of `size` or more in all, make each row
    negative, or at most 0 unless `strict`. `rows` holds Fractions. They are the tight rows of a
    basis, whose columns are `basic`.
    """
    if (multipliers := basis_multipliers(rows, basic)) is None:
        return None
    *weights, level = multipliers
    reduced = np.array(weights) @ rows - level
    least = level * size + reduced @ np.where(reduced > 0, low, high).astype(object)
    return multipliers if least > 0 or (strict and least == 0) else None


def basis_multipliers(rows: Numbers, basic: Agents) -> list[Fraction] | None:
    """A multiplier for each row, then one for the size, that leave the basic columns no cost."""
    count = len(rows)
    equations = [[*[1] * count, 0, 1], *([*rows[:, column], -1, 0] for column in basic)]
    if len(basic) < count:  # the size is not tight
        equations.append([*[0] * count, 1, 0])
    solution = _solved(np.array(equations, dtype=object) * Fraction(1))
    return solution if solution and min(solution) >= 0 else None


def _solved(system: Numbers) -> list[Fraction] | None:
    """Gauss-Jordan elimination. The last column holds the right-hand sides."""
    if system.shape[1] != len(system) + 1:
        return None
    for place in range(len(system)):
        usable = np.flatnonzero(system[place:, place]) + place
        if not len(usable):
            return None
        pivot = system[usable[0]] / system[usable[0], place]
        system[usable[0]] = system[place]
        system -= np.outer(system[:, place], pivot)
        system[place] = pivot
    return system[:, -1].tolist()
