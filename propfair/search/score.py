"""The value of a small instance, by compiled enumeration over counts of agents.

A clustering is a row of part numbers, which loss_table.py explains. A *deviation* is a part of at
least the quota together with the loss by which it judges.

A far agent has no location here. Its cluster is the first in each row, and the others in that
cluster have a boundless loss, so only clusterings that give it under a quota of them are listed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from propfair.algorithms.optimise.clusterings import list_clusterings
from propfair.compiled import inlined_step, kernel, lean_step
from propfair.instances.arithmetic import Floats
from propfair.search.goal import Goal
from propfair.search.loss_table import BOUNDLESS, Formula, Integers, Recipe, measure, recipe_of

_QUOTA_SUFFICES = (Formula.MAX, Formula.SUM, Formula.BLEND)  # no loss falls as a group grows
_TIE = 1 + 1e-12
_TINY = 1e-200  # added to a divisor, so that 0/0 is no gain and x/0 is a boundless one


class Tables(NamedTuple):
    """What is enumerated for given counts. Scoring reorders the rows, the decisive ones first."""

    parts: Integers  # [part, location]
    weights: Floats  # [loss, part]: turns a total into a loss
    totals: Floats  # [loss, part, location]: the loss, or for an average the sum
    deviations: Integers  # [deviation, (loss, part)]
    clusterings: Integers  # [clustering, (cluster..., its last best loss, its last best part)]
    ranked: Floats  # [loss, location, j]: the j-th highest current loss there, from 1
    far: bool
    shared: bool
    recipe: Recipe


def tabulate(
    goal: Goal,
    counts: Sequence[int],
    far: bool,
    given: Integers | None = None,
    candidates: Sequence[int] = (),
) -> Tables:
    """List the deviations, and every clustering unless some are given.

    `candidates` are rows of the distances. Given clusterings have k further centers of their own.
    """
    quota, choices = goal.quota_for(sum(counts) + far), max(1, len(candidates))
    radix = np.array(counts) + 1
    strides = np.cumprod([1, *radix])
    parts = np.arange(strides[-1])[:, None] // strides[:-1] % radix
    centers = [*candidates, *[0] * (goal.k if candidates and given is not None else 0)]
    parts = np.tile(parts, (max(1, len(centers)), 1))
    sizes = parts.sum(axis=1)
    deviations = _deviations(goal, sizes[: choices * strides[-1]], quota)
    if (clusterings := given) is None:
        clusterings = _clusterings(counts, goal.k, quota * far)
        clusterings = _with_centers(clusterings, choices, strides[-1], far)
    averaged = np.array(goal.formulas) == Formula.AVERAGE
    return Tables(
        parts,
        np.where(averaged[:, None], 1 / np.maximum(sizes, 1), 1.0),
        np.zeros((len(averaged), *parts.shape)),
        deviations,
        np.column_stack([clusterings, np.tile(deviations[0], (len(clusterings), 1))]),
        np.zeros((len(averaged), len(counts), max(counts) + 1)),
        far,
        goal.shared,
        recipe_of(goal.measures, strides, sizes, centers),
    )


def _deviations(goal: Goal, sizes: Integers, quota: int) -> Integers:
    by_size = np.argsort(sizes, kind="stable")
    entitled, least = by_size[sizes[by_size] >= quota], by_size[sizes[by_size] == quota]
    groups = [
        least if goal.compares_losses and formula in _QUOTA_SUFFICES else entitled
        for formula in goal.formulas
    ]
    return np.concatenate(
        [np.column_stack([np.full(len(some), loss), some]) for loss, some in enumerate(groups)]
    )


def _clusterings(counts: Sequence[int], k: int, first_below: int) -> Integers:
    rows = list_clusterings(counts[::-1], k, first_below=first_below)
    assert rows is not None
    return rows[np.lexsort((*-rows.T[:0:-1], rows[:, 0] * (1 if first_below else -1)))]


def _with_centers(rows: Integers, choices: int, parts: int, far: bool) -> Integers:
    """Each clustering with every choice of centers. An empty or a far cluster needs no choice."""
    for cluster in range(far, rows.shape[1] if choices > 1 else 0):
        copies = np.where(rows[:, cluster] > 0, choices, 1)
        rows = rows.repeat(copies, axis=0)
        rows[:, cluster] += parts * (
            np.arange(len(rows)) - (copies.cumsum() - copies).repeat(copies)
        )
    return rows


@lean_step
def _rank(tables: Tables, row: int, loss: int) -> None:
    """Sort the current losses at each location: a deviation takes the worst off first."""
    ranked, parts, clusterings = tables.ranked, tables.parts, tables.clusterings
    for place in range(parts.shape[1]):
        filled = 0
        for cluster in range(clusterings.shape[1] - 2):
            part = clusterings[row, cluster]
            count = parts[part, place]
            if count:
                current = tables.totals[loss, part, place] * tables.weights[loss, part]
                if tables.far and cluster == 0:
                    current = BOUNDLESS
                slot = filled
                while slot and ranked[loss, place, slot] < current:
                    ranked[loss, place, slot + count] = ranked[loss, place, slot]
                    slot -= 1
                for copy in range(1, count + 1):
                    ranked[loss, place, slot + copy] = current
                filled += count


@inlined_step
def _gain(tables: Tables, loss: int, part: int, floor: float) -> float:
    """The deviation's gain against the ranked losses, or 0 once it is known to be under `floor`."""
    weight = tables.weights[loss, part]
    before, after = BOUNDLESS, _TINY
    for place in range(tables.parts.shape[1]):
        count = tables.parts[part, place]
        if count:
            old = tables.ranked[loss, place, count]
            new = tables.totals[loss, part, place] * weight + _TINY
            if old < floor * new:
                return 0.0
            if tables.shared:
                before, after = min(before, old), max(after, new)
            elif old * after < before * new:
                before, after = old, new
    return before / after


@inlined_step
def _still_blocks(tables: Tables, row: int, enough: float) -> bool:
    """Whether the row's last best deviation gains `enough`. This needs no sorting."""
    parts, totals, weights, rows = tables.parts, tables.totals, tables.weights, tables.clusterings
    loss, group, worst = rows[row, -2], rows[row, -1], 0.0
    for place in range(parts.shape[1] * tables.shared):
        worst = max(worst, totals[loss, group, place] * (parts[group, place] > 0))
    for place in range(parts.shape[1]):
        missing = parts[group, place]
        if missing:
            bar = enough * (max(worst, totals[loss, group, place]) * weights[loss, group] + _TINY)
            missing -= parts[rows[row, 0], place] * tables.far
            for cluster in range(tables.far, rows.shape[1] - 2):
                part = rows[row, cluster]
                glad = totals[loss, part, place] * weights[loss, part] * _TIE >= bar
                missing -= parts[part, place] * glad
            if missing > 0:
                return False
    return True


@lean_step
def _swap(rows: Integers, one: int, other: int) -> None:
    for column in range(rows.shape[1]):
        rows[one, column], rows[other, column] = rows[other, column], rows[one, column]


@inlined_step
def _ratio(tables: Tables, row: int, enough: float) -> tuple[float, int]:
    """A clustering's ratio, exact if under `enough`, and the number of deviations tried."""
    clusterings, deviations = tables.clusterings, tables.deviations
    if _still_blocks(tables, row, enough):
        return enough, 2
    for loss in range(len(tables.totals)):
        _rank(tables, row, loss)
    best = _gain(tables, clusterings[row, -2], clusterings[row, -1], 0.0)
    for index in range(len(deviations)):
        loss, part = deviations[index, 0], deviations[index, 1]
        gain = _gain(tables, loss, part, best)
        if gain > best:
            best, clusterings[row, -2], clusterings[row, -1] = gain, loss, part
            if best >= enough:
                _swap(deviations, index, index // 4)
                return best, index + 4
    return best, len(deviations)


@kernel
def value(tables: Tables, distances: Floats, floor: float) -> tuple[float, int]:
    """The least ratio of a clustering, exact unless under `floor`, and the work that it took.

    That clustering becomes the first row. An FJR ratio under 1 is kept as it is, since it shows
    the annealer the way. A core ratio is hardly ever under 1, so the first tie ends the work.
    """
    measure(tables.totals, tables.parts, tables.recipe, distances)
    least, work = BOUNDLESS, len(tables.parts)
    for row in range(len(tables.clusterings)):
        ratio, tried = _ratio(tables, row, least)
        work += tried
        if ratio < least:
            least = ratio
            for slot in range(min(row, 7) + 1):  # to the front, keeping recent leaders near it
                _swap(tables.clusterings, slot, row)
            if least < floor or (least <= _TIE and not tables.shared):
                break
    return least, work


def weakest(tables: Tables, distances: Floats, enough: float, most: int) -> Integers:
    """The first `most` rows whose ratio is under `enough`. Each then names its best deviation."""
    rows = np.empty(most, np.int64)
    return rows[: _find_weakest(tables, distances, enough, rows)]


@kernel
def _find_weakest(tables: Tables, distances: Floats, enough: float, rows: Integers) -> int:
    measure(tables.totals, tables.parts, tables.recipe, distances)
    found = 0
    for row in range(len(tables.clusterings)):
        if found == len(rows):
            break
        if _ratio(tables, row, enough)[0] < enough:
            rows[found] = row
            found += 1
    return found
