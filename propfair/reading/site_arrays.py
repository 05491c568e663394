"""Coordinates or distances that the user gives for sites, in one arithmetic with the agents."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, numeric_array
from propfair.instances.categories import has_text
from propfair.instances.instance import MAX_POINTS, Instance
from propfair.instances.matrices import distance_table
from propfair.instances.metrics import Space, float_points, prepare
from propfair.instances.scaled_comparison import as_integers
from propfair.instances.sites import Sites, float_table
from propfair.reading.frames import mixed_sites


def place(instance: Instance, given: dict[str, Any]) -> tuple[Instance, dict[str, Sites]]:
    """Each named set of sites, and the instance in the unit that it shares with them.

    Sites are points if the agents are, else distances with a row per agent. The arithmetic is
    exact only if all of them are.
    """
    if instance.loss_function is not None:
        raise InputError("centers need distances, but the instance has only a loss function")
    if not given:
        return instance, {}
    if instance.points is None:
        tables = [_table(instance.n, values, name) for name, values in given.items()]
        counts = [len(table) for table, _ in tables]
        shared = _with_tables(instance, tables)
    else:
        points = [_points(instance, values, name) for name, values in given.items()]
        counts = [len(rows) for rows in points]
        shared = _with_points(instance, points)
    ends = (instance.n + np.cumsum(counts)).tolist()
    return shared.instance, {
        name: shared.at(np.arange(end - count, end))
        for name, count, end in zip(given, counts, ends, strict=True)
    }


def known_by_candidates(distances: Any) -> Instance:
    """Agents of whom only the distances to the candidates are known.

    Two agents are as far apart as those distances differ at most. That tells who shares a
    location, and no discrete axiom asks for more.
    """
    table, unit = distance_table(distances, square=False)
    return Instance(range(len(table)), "precomputed", unit, space=Space(table, "chebyshev", unit))


def _points(instance: Instance, values: Any, name: str) -> Numbers:
    assert instance.points is not None
    read = partial(mixed_sites, instance.points) if has_text(instance.points) else numeric_array
    points, width = read(values, f"the {name}"), instance.points.shape[1]
    if points.ndim == 1 and width == 1:
        points = points[:, None]
    if points.size == 0:
        raise InputError(f"there are no {name}")
    if points.ndim != 2 or points.shape[1] != width:
        raise InputError(
            f"the {name} have the wrong dimensions: the agents have {width} coordinates each, so "
            f"the {name} need a row of {width} each, but their shape is {points.shape}"
        )
    if len(points) > MAX_POINTS:
        raise InputError(f"{len(points):,} {name} is past the limit of {MAX_POINTS:,}")
    return points


def _with_points(instance: Instance, further: list[Numbers]) -> Sites:
    assert instance.points is not None and instance.space is not None
    pieces, old = [instance.points, *further], instance.space
    if any(piece.dtype.kind == "f" for piece in pieces):
        points, moves = float_points(pieces[0]), 0
        for piece in reversed(pieces[1:]):  # candidates first, so that centers can move onto them
            placed = float_points(piece)
            if piece.dtype.kind == "f":
                placed = _unrounded(placed.copy(), points, single=piece.itemsize < 8)
                moves += int((placed != piece).any(axis=1).sum())
            points = np.concatenate([points[: instance.n], placed, points[instance.n :]])
        if moves:
            note = f"moved {moves} centers or candidates onto points they equal but for rounding"
            instance = replace(instance, notes=(*instance.notes, note))
    else:
        same = len({piece.dtype for piece in pieces}) == 1
        points = np.concatenate(pieces, dtype=None if same else object)
    metric = old.metric if callable(old.metric) else instance.metric
    space = replace(
        prepare(points, metric, instance.n, instance.columns, old.directed), options=old.options
    )
    own = replace(space, coordinates=space.coordinates[: instance.n])
    if not (
        (type(own.unit), own.unit, own.coordinates.dtype)
        == (type(old.unit), old.unit, old.coordinates.dtype)
        and np.array_equal(own.coordinates, old.coordinates)
    ):
        instance = replace(instance, unit=own.unit, space=own, points=points[: instance.n])
    return Sites(instance, instance.everyone, points, space)


def _unrounded(points: Numbers, known: Numbers, single: bool) -> Numbers:
    """Move each point that is a known one but for rounding onto it.

    The mean of equal floats often misses them by a last bit, which would make a gain infinite.
    A scaler and the way back from it add more roundings.
    """
    precision, roundings = (2.0**-23, 16) if single else (2.0**-52, 256)
    scale = np.maximum(known.max(axis=0), -known.min(axis=0)).clip(1e-300)
    with np.errstate(over="ignore"):
        scaled = np.clip(points / scale, -2, 2)
    tree, noise = KDTree(known / scale, balanced_tree=False), roundings * precision
    gaps, nearest = tree.query(scaled, p=math.inf, distance_upper_bound=noise)
    near = np.flatnonzero(gaps < math.inf)
    for row in near[(points[near] != known[nearest[near]]).any(axis=1)]:
        target = known[nearest[row]]
        others = abs(known - target).max(axis=1)
        spacing = others[others > 0].min(initial=math.inf)
        # Data that is itself this fine has real distances of this size.
        if abs(points[row] - target).max() <= math.sqrt(precision) * spacing:
            points[row] = target
    return points


def _table(n: int, values: Any, name: str) -> tuple[Numbers, Number]:
    shape = numeric_array(values, f"the {name}", distances=True).shape
    if len(shape) != 2 or shape[0] != n or shape[1] == 0:
        raise InputError(
            f"the {name} have the wrong dimensions: the agents have no coordinates, so the {name} "
            f"must be distances with a row for each of the {n} agents, but their shape is {shape}"
        )
    table, unit = distance_table(values, square=False)
    return table.T, unit


def _with_tables(instance: Instance, tables: list[tuple[Numbers, Number]]) -> Sites:
    own = instance.unit_matrix if instance.space is None else instance.space.coordinates
    (shared, *extra), unit = _in_one_unit([(own, instance.unit), *tables], instance.n)
    if instance.space is not None:
        space = replace(instance.space, coordinates=shared, unit=unit)
        instance = replace(instance, unit=unit, space=space)
    else:
        instance = replace(instance, unit=unit, table=shared)
    return Sites(instance, instance.everyone, extra=np.ascontiguousarray(np.concatenate(extra)))


def _in_one_unit(tables: list[tuple[Numbers, Number]], terms: int) -> tuple[list[Numbers], Number]:
    units = [unit for _, unit in tables if isinstance(unit, Fraction)]
    if len(units) < len(tables):
        return [
            float_table(t) * float(u) if u != 1 or t.dtype == object else t for t, u in tables
        ], 1.0
    common = Fraction(
        math.gcd(*(unit.numerator for unit in units)),
        math.lcm(*(unit.denominator for unit in units)),
    )
    scaled = [(table, int(unit / common)) for table, unit in tables]
    if all(max(int(table.max()), 1) * factor * terms < 2**53 for table, factor in scaled):
        return [float_table(t) * f if f != 1 or t.dtype == object else t for t, f in scaled], common
    return [as_integers(table) * factor for table, factor in scaled], common
