"""Random changes to a geometry, and the compiled annealing loop that makes them."""

import math
from typing import NamedTuple

import numpy as np

from propfair.compiled import inlined_step, kernel, lean_step
from propfair.instances.arithmetic import Floats
from propfair.search.pf_score import Choices, pf_value
from propfair.search.score import Tables, value
from propfair.search.spaces import Layout, close, is_free
from propfair.search.symmetry import Symmetry

CLOSEST = 1e-3  # distances stay above this share of the largest; agents who meet share a count
_SLICE = 4_000_000  # work in one call, about 0.1 s, so that Python sees the clock and Ctrl-C


class Weather(NamedTuple):
    heat: float
    pressure: float = 0.0  # a score is the value times exp(-pressure * thickness)
    kept: int = 2  # thickness is the share of the points' spread beyond this many axes
    least: float = 0.0  # no move may take the value under this


class Walk(NamedTuple):
    geometry: Floats
    best: Floats
    scores: Floats  # those of `geometry` and of `best`
    symmetry: Symmetry
    layout: Layout


@lean_step
def _pick(limit: int) -> int:
    return int(np.random.random() * limit)


@lean_step
def _stride(reach: float) -> float:
    """A signed step whose size is spread over two orders of magnitude."""
    return (np.random.random() - 0.5) * 2 * reach * math.exp(4 * np.random.random() - 2)


@lean_step
def _assign(target: Floats, source: Floats, factor: float) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column] * factor


@lean_step
def _move_lengths(lengths: Floats, layout: Layout, reach: float) -> None:
    """Stretch one length, pull a row away from all others, or slide it toward another."""
    size, kind = len(lengths), np.random.random()
    one = _pick(size)
    other = (one + 1 + _pick(size - 1)) % size
    while kind < 0.7 and not is_free(layout, one, other):
        other = (one + 1 + _pick(size - 1)) % size
    change = _stride(reach)
    if kind < 0.7:
        lengths[one, other] *= math.exp(change)
        if not layout.directed or max(one, other) >= layout.places:
            lengths[other, one] = lengths[one, other]
        return
    gap, share = lengths[one, other], min(abs(change), 0.99)
    pull, slide = (change * gap, 0.0) if kind < 0.85 else (0.0, share)
    for third in range(size):
        if third != one:
            there, back = lengths[one, third], lengths[third, one]
            there += pull + slide * (lengths[other, third] - there)
            back += pull + slide * (lengths[third, other] - back)
            lengths[one, third] = max(there, CLOSEST)
            lengths[third, one] = max(back if layout.directed else there, CLOSEST)


@lean_step
def _close(lengths: Floats, layout: Layout, distances: Floats) -> float:
    """A free length keeps a little slack over its distance, so triangles can stay tight."""
    largest = 0.0
    close(lengths, layout, distances)
    for one in range(len(lengths)):
        for other in range(len(lengths)):
            distance = distances[one, other]
            slack = min(lengths[one, other], 1.1 * distance)
            lengths[one, other] = slack if is_free(layout, one, other) else distance
            largest = max(largest, distance)
    return largest


@lean_step
def _gap(points: Floats, one: int, other: int) -> float:
    square = 0.0
    for axis in range(points.shape[1]):
        square += (points[one, axis] - points[other, axis]) ** 2
    return math.sqrt(square)


@lean_step
def _move_point(points: Floats, reach: float) -> None:
    """Move one point, on the scale of its distance to another."""
    size = len(points)
    one = _pick(size)
    scale = _gap(points, one, (one + 1 + _pick(size - 1)) % size) + CLOSEST
    for axis in range(points.shape[1]):
        if axis < 2 or _pick(points.shape[1]) == 0:  # the further axes are thin
            points[one, axis] += scale * _stride(reach)


@lean_step
def _thickness(points: Floats, kept: int) -> float:
    beyond = total = 0.0
    for row in range(len(points)):
        for axis in range(points.shape[1]):
            total += points[row, axis] ** 2
            beyond += points[row, axis] ** 2 * (axis >= kept)
    return beyond / total


@lean_step
def _gaps(points: Floats, distances: Floats) -> float:
    largest = 0.0
    for one in range(len(points)):
        for other in range(len(points)):
            distances[one, other] = _gap(points, one, other)
            largest = max(largest, distances[one, other])
    return largest


@lean_step
def _symmetrise(geometry: Floats, symmetry: Symmetry, scratch: Floats) -> None:
    """The mean of a geometry's images is symmetric."""
    turns, spins = symmetry
    for row in range(geometry.shape[0]):
        for column in range(geometry.shape[1]):
            total = 0.0
            for power in range(len(turns)):
                image = turns[power, row]
                if not spins.shape[1]:
                    total += geometry[image, turns[power, column]]
                for axis in range(spins.shape[1]):
                    total += spins[power, column, axis] * geometry[image, axis]
            scratch[row, column] = total / len(turns)
    for row in range(geometry.shape[0]):
        for column in range(geometry.shape[1]):
            geometry[row, column] = scratch[row, column]


@kernel
def propose(walk: Walk, heat: float, moved: Floats, distances: Floats, seed: int) -> None:
    """Fill `moved` with a neighbour of diameter 1, and `distances` with its distances.

    A negative seed goes on with the random numbers of the last call.
    """
    if seed >= 0:
        np.random.seed(seed)
    symmetry, layout = walk.symmetry, walk.layout
    is_points, order = symmetry.spins.shape[1] > 0, len(symmetry.turns)
    _assign(moved, walk.geometry, 1.0)
    if is_points:
        _move_point(moved, min(0.5, 10 * heat) * order)
    else:
        _move_lengths(moved, layout, min(0.5, 10 * heat) * order)
    if order > 1:
        _symmetrise(moved, symmetry, distances)
    largest = max(_gaps(moved, distances) if is_points else _close(moved, layout, distances), 1e-9)
    _assign(moved, moved, 1 / largest)
    _assign(distances, distances, 1 / largest)


@inlined_step
def _bar(walk: Walk, weather: Weather, moved: Floats) -> tuple[float, float]:
    """The value that a move must reach, and by what it is then divided. The bar is drawn first,
    so that most moves are rejected by their first outcome.
    """
    penalty = 1.0
    if weather.pressure:
        penalty = math.exp(weather.pressure * _thickness(moved, weather.kept))
    return max(
        walk.scores[0] * np.random.random() ** weather.heat * penalty, weather.least
    ), penalty


@inlined_step
def _accept(walk: Walk, moved: Floats, distances: Floats, score: float) -> None:
    walk.scores[0] = score
    _assign(walk.geometry, moved, 1.0)
    if score > walk.scores[1]:
        walk.scores[1] = score
        _assign(walk.best, moved if walk.symmetry.spins.shape[1] else distances, 1.0)


@kernel
def anneal(tables: Tables, walk: Walk, weather: Weather, steps: int, seed: int) -> int:
    """Walk at one temperature, and return the steps taken: fewer if they were slow."""
    moved, distances = np.empty(walk.best.shape), np.empty((len(walk.best), len(walk.best)))
    taken = work = 0
    while taken < steps and work < _SLICE:
        propose(walk, weather.heat, moved, distances, seed)
        floor, penalty = _bar(walk, weather, moved)
        score, spent = value(tables, distances, floor)
        taken, work, seed = taken + 1, work + spent + 50, -1
        if score >= floor:
            _accept(walk, moved, distances, score / penalty)
    return taken


@kernel
def anneal_pf(choices: Choices, walk: Walk, weather: Weather, steps: int, seed: int) -> int:
    """The same for PF. A kernel that took its score as an argument could not be cached."""
    moved, distances = np.empty(walk.best.shape), np.empty((len(walk.best), len(walk.best)))
    taken = work = 0
    while taken < steps and work < _SLICE:
        propose(walk, weather.heat, moved, distances, seed)
        floor, penalty = _bar(walk, weather, moved)
        score, spent = pf_value(choices, distances, floor)
        taken, work, seed = taken + 1, work + spent + len(moved) ** 2, -1
        if score >= floor:
            _accept(walk, moved, distances, score / penalty)
    return taken
