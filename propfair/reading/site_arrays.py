"""Coordinates or distances that the user gives for sites, in one arithmetic with the agents."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Number, Numbers, numeric_array
from propfair.instances.categories import has_text
from propfair.instances.gate import is_sparse
from propfair.instances.instance import MAX_POINTS, Instance
from propfair.instances.matrices import distance_table
from propfair.instances.metrics import Space, float_points, prepare
from propfair.instances.scaled_comparison import as_integers
from propfair.instances.sites import Sites, float_table
from propfair.instances.sparse_points import same_points, sparse_rows, stacked
from propfair.reading.frames import mixed_sites
from propfair.reading.rounded_sites import unrounded
from propfair.reading.site_names import NamedSites


def place(instance: Instance, named: dict[str, NamedSites]) -> tuple[Instance, dict[str, Sites]]:
    """Each named set of sites, and the instance in the unit that it shares with them.

    Sites are points if the agents are, else distances with a row per agent. The arithmetic is
    exact only if all of them are.
    """
    if instance.loss_function is not None:
        raise InputError("centers need distances, but the instance has only a loss function")
    if not named:
        return instance, {}
    given = {name: sites.values for name, sites in named.items()}
    if instance.points is None:
        tables = [_table(instance.n, values, name) for name, values in given.items()]
        counts = [len(table) for table, _ in tables]
        shared = _with_tables(instance, tables)
    else:
        points = [_points(instance, values, name) for name, values in given.items()]
        counts = [rows.shape[0] for rows in points]
        shared = _with_points(instance, points)
    ends = (instance.n + np.cumsum(counts)).tolist()
    return shared.instance, {
        name: shared.at(np.arange(end - count, end)).named(named[name].names)
        for name, count, end in zip(given, counts, ends, strict=True)
    }


def known_by_candidates(distances: Any) -> Instance:
    """Agents of whom only the distances to the candidates are known.

    Two agents are as far apart as those distances differ at most. That tells who shares a
    location, and no discrete axiom asks for more.
    """
    table, unit = distance_table(distances, square=False)
    return Instance(range(len(table)), "precomputed", unit, space=Space(table, "chebyshev", unit))


def is_known_by_candidates(instance: Instance) -> bool:
    """Whether the distances between its agents are only those of `known_by_candidates`."""
    return instance.points is None and instance.space is not None


def _points(instance: Instance, values: Any, name: str) -> Numbers:
    assert instance.points is not None
    read = partial(mixed_sites, instance.points) if has_text(instance.points) else numeric_array
    what, width = f"the {name}", instance.points.shape[1]
    stays_sparse = is_sparse(instance.points) and is_sparse(values)
    points = values if stays_sparse else read(values, what)
    if points.ndim == 1 and width == 1:
        points = points[:, None]
    if 0 in points.shape:
        raise InputError(f"there are no {name}")
    if points.ndim != 2 or points.shape[1] != width:
        raise InputError(
            f"the {name} have the wrong dimensions: the agents have {width} coordinates each, so "
            f"the {name} need a row of {width} each, but their shape is {points.shape}"
        )
    if points.shape[0] > MAX_POINTS:
        raise InputError(f"{points.shape[0]:,} {name} is past the limit of {MAX_POINTS:,}")
    if is_sparse(instance.points):  # SciPy has no tables of fractions, or of half precision
        unfit = points.dtype in (object, np.float16)
        return sparse_rows(float_points(points) if unfit else points, what)
    return points


def _with_points(instance: Instance, further: list[Numbers]) -> Sites:
    assert instance.points is not None and instance.space is not None
    pieces, old = [instance.points, *further], instance.space
    if old.is_sparse or any(piece.dtype.kind == "f" for piece in pieces):
        points, moves = float_points(pieces[0]), 0
        for piece in reversed(pieces[1:]):  # candidates first, so that centers can move onto them
            placed = float_points(piece)
            if piece.dtype.kind == "f":
                placed, moved = unrounded(placed, points, single=piece.dtype.itemsize < 8)
                moves += moved
            points = stacked([points[: instance.n], placed, points[instance.n :]])
        if moves:
            note = f"moved {moves} centers or candidates onto points they equal but for rounding"
            instance = replace(instance, notes=(*instance.notes, note))
    else:
        same = len({piece.dtype for piece in pieces}) == 1
        points = np.concatenate(pieces, dtype=None if same else object)
    metric = old.metric if callable(old.metric) else instance.metric
    space = prepare(points, metric, instance.n, instance.columns, old.directed)
    space = replace(space, options=old.options, compiled=old.compiled)
    own = replace(space, coordinates=space.coordinates[: instance.n])
    if not (
        (type(own.unit), own.unit, own.coordinates.dtype)
        == (type(old.unit), old.unit, old.coordinates.dtype)
        and same_points(own.coordinates, old.coordinates)
    ):
        instance = replace(instance, unit=own.unit, space=own, points=points[: instance.n])
    return Sites(instance, instance.everyone, points, space)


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
