"""Which losses must stay in proportion for the nearly best outcomes to stay blocked.

Each is a linear form in the distances from one location. Where a loss is the least or the largest
of several forms, the list has enough of them that an old loss is never taken too high, nor a new
one too low.
"""

from collections.abc import Iterator

import numpy as np

from propfair.instances.arithmetic import Floats
from propfair.search.loss_table import Formula, Integers
from propfair.search.pf_score import Choices
from propfair.search.score import Tables, weakest

Form = tuple[int, tuple[float, ...]]  # a location, and weights on its distances
Comparisons = list[tuple[Form, Form]]  # an old loss and a new one

_MOST_CLUSTERINGS, _MOST_WORK = 20_000, 30_000_000  # each costs a pass over all deviations


def of_clusterings(tables: Tables, distances: Floats, enough: float) -> Comparisons:
    """For each clustering whose ratio is under `enough`, those of its best deviation."""
    most = min(_MOST_CLUSTERINGS, _MOST_WORK // len(tables.deviations))
    rows = tables.clusterings[weakest(tables, distances, enough, most)]
    pairs = set()
    for loss, group, place, cluster in _deciders(tables, rows).tolist():
        olds = [*_forms(tables, distances, loss, cluster, place, is_old=True)]
        others = np.flatnonzero(tables.parts[group]).tolist() if tables.shared else [place]
        news = [x for other in others for x in _forms(tables, distances, loss, group, other)]
        pairs |= {(old, new) for old in olds for new in news}
    return sorted(pairs)


def _deciders(tables: Tables, rows: Integers) -> Integers:
    """(loss, group, location, cluster) for the best-off agent that a group takes at a location."""
    clusters, loss, group = rows[:, :-2], rows[:, -2:-1], rows[:, -1]
    current = tables.totals[loss, clusters] * tables.weights[loss, clusters][:, :, None]
    if tables.far:
        current[:, 0] = np.inf
    order = np.argsort(-current, axis=1, kind="stable")  # [row, rank, location]
    reached = np.take_along_axis(tables.parts[clusters], order, axis=1).cumsum(axis=1)
    row, place = np.nonzero(tables.parts[group])
    rank = (reached[row, :, place] < tables.parts[group[row], place][:, None]).sum(axis=1)
    column = order[row, rank, place]
    found = np.column_stack([loss[row, 0], group[row], place, clusters[row, column]])
    return np.unique(found[column >= tables.far], axis=0)


def _forms(
    tables: Tables, distances: Floats, loss: int, part: int, place: int, is_old: bool = False
) -> Iterator[Form]:
    """Forms whose largest is at least the loss in a part or, if `is_old`, whose least is at most
    that loss.
    """
    recipe, counts, size = tables.recipe, tables.parts[part], len(distances)
    formula = recipe.formulas[loss]
    if formula in (Formula.AVERAGE, Formula.SUM):
        weights = (counts * tables.weights[loss, part]).tolist()
        yield place, (*weights, *[0.0] * (size - len(counts)))
        return
    mates = sorted(np.flatnonzero(counts).tolist(), key=distances[place].__getitem__)
    decider = len(mates) - 1
    if formula == Formula.QUANTILE:
        decider = int(counts[mates].cumsum().searchsorted(recipe.ranks[part]))
    for mate in mates[decider:] if is_old else mates[: decider + 1]:
        weights = [0.0] * size
        weights[mate] = 1.0
        if formula == Formula.BLEND:
            weights[mate] = recipe.blend
            weights[recipe.centers[part // recipe.strides[-1]]] += 1 - recipe.blend
        yield place, tuple(weights)


def of_choices(choices: Choices, distances: Floats, enough: float) -> Comparisons:
    """For each choice of centers whose PF ratio is under `enough`, those of its best group."""
    counts, rows, triples = choices.counts, distances[: len(choices.counts)], set()
    for centers in choices.centers:
        gains = rows[:, centers].min(axis=1)[:, None] / (rows[:, choices.candidates] + 1e-200)
        order = np.argsort(-gains, axis=0, kind="stable")  # [rank, candidate]
        last = (counts[order].cumsum(axis=0) < choices.quota).sum(axis=0)
        each = np.arange(len(last))
        best = (reached := gains[order[last, each], each]).argmax()
        if reached[best] < enough:
            group, site = order[: last[best] + 1, best].tolist(), int(choices.candidates[best])
            triples |= {(place, center, site) for place in group for center in centers.tolist()}
    unit = [*map(tuple, np.eye(len(distances)).tolist())]
    return [((x, unit[center]), (x, unit[site])) for x, center, site in sorted(triples)]
