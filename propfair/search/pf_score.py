"""The least PF ratio of a small instance, by compiled enumeration of the choices of centers."""

from typing import NamedTuple

import numpy as np

from propfair.compiled import inlined_step, lean_kernel, lean_step
from propfair.instances.arithmetic import Floats
from propfair.search.loss_table import BOUNDLESS, Integers

_TINY = 1e-200  # added to a divisor, so that 0/0 is no gain and x/0 is a boundless one


class Choices(NamedTuple):
    """Centers and candidates are rows of the distances. Scoring puts the decisive choice first."""

    centers: Integers  # [choice, center]
    candidates: Integers
    counts: Integers  # [location]
    quota: int
    nearest: Floats  # [location]: room for the distances to the nearest center
    gains: Floats  # [location]: room for the gains from one candidate


def choices_of(centers: Integers, candidates: Integers, counts: Integers, quota: int) -> Choices:
    return Choices(centers, candidates, counts, quota, *np.zeros((2, len(counts))))


@inlined_step
def _gain(choices: Choices, distances: Floats, site: int, floor: float) -> float:
    """The most that a quota of agents all gain at a candidate, or `floor` if that is more."""
    counts, gains, above = choices.counts, choices.gains, 0
    for place in range(len(counts)):
        gains[place] = choices.nearest[place] / (distances[place, site] + _TINY)
        above += counts[place] * (gains[place] > floor)
    for place in range(len(counts) if above >= choices.quota else 0):
        if gains[place] > floor:
            as_much = 0
            for other in range(len(counts)):
                as_much += counts[other] * (gains[other] >= gains[place])
            if as_much >= choices.quota:
                floor = gains[place]
    return floor


@lean_step
def _ratio(choices: Choices, distances: Floats, row: int, enough: float) -> float:
    """The best gain at an unchosen candidate, exact if under `enough`."""
    centers, best = choices.centers, 0.0
    for place in range(len(choices.counts)):
        nearest = BOUNDLESS
        for center in range(centers.shape[1]):
            nearest = min(nearest, distances[place, centers[row, center]])
        choices.nearest[place] = nearest
    for site in choices.candidates:
        is_chosen = False
        for center in range(centers.shape[1]):
            is_chosen |= centers[row, center] == site
        if not is_chosen:
            best = _gain(choices, distances, site, best)
            if best >= enough:
                break
    return best


@lean_kernel
def pf_value(choices: Choices, distances: Floats, floor: float) -> tuple[float, int]:
    """The least ratio of a choice, exact unless under `floor`, and the work that it took.

    A ratio under 1 is kept as it is, since it shows the annealer the way.
    """
    centers, least, work = choices.centers, BOUNDLESS, 0
    for row in range(len(centers)):
        ratio, work = _ratio(choices, distances, row, least), work + len(choices.candidates)
        if ratio < least:
            least = ratio
            for slot in range(min(row, 7) + 1):  # to the front, keeping recent leaders near it
                for j in range(centers.shape[1]):
                    centers[slot, j], centers[row, j] = centers[row, j], centers[slot, j]
            if least < floor:
                break
    return least, work
