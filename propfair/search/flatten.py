"""Press an instance into the plane or the line, keeping its value above 1 all the way.

An empty max-loss core is too rare to meet by chance among points of the plane. But adding a
constant to all squared distances keeps their order and puts any metric in a space of many
dimensions. From there the annealer walks among empty cores while thickness costs ever more.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.search.draft import Draft
from propfair.search.goal import Goal
from propfair.search.moves import Weather
from propfair.search.spaces import DIMENSIONS
from propfair.search.walker import Walker

_STAGES, _STEPS = 60, 2500


def flattened(goal: Goal, draft: Draft, random: Generator, effort: Effort) -> Draft:
    draft = replace(draft, geometry=_embedded(draft.scaled(1).distances), is_points=True)
    walker, kept = Walker(goal, draft, random), DIMENSIONS[goal.space]
    heat, least = random.uniform(0.002, 0.02), 1 + (min(walker.scores[0], 1.1) - 1) / 10
    for pressure in np.geomspace(random.uniform(0.1, 2), 60, _STAGES) * (heat / 0.01):
        walker.geometry[:], walker.scores[0], taken = _widest_first(walker.geometry), 0, 0
        weather = Weather(heat, float(pressure), kept, float(least))
        while taken < _STEPS and effort.seconds_left:
            taken += walker.advance(weather, _STEPS - taken)
    return draft.moved(_widest_first(walker.geometry)[:, :kept].copy())


def projected(draft: Draft, dimension: int) -> Floats:
    """The widest view of a draft in so many dimensions."""
    return _widest_first(_embedded(draft.distances))[:, :dimension].copy()


def _embedded(distances: Floats) -> Floats:
    """Points whose squared distances are the given ones plus the least constant that works."""
    centering = np.eye(len(distances)) - 1 / len(distances)
    spread, axes = np.linalg.eigh(-centering @ distances**2 @ centering)
    return axes * np.sqrt(spread - spread.min())


def _widest_first(points: Floats) -> Floats:
    """The same points, centered and turned to their principal axes."""
    axes, widths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.ascontiguousarray(axes * widths)
