"""How far a ball must grow, from anywhere in a box, until it holds some weight.

A *pass* counts the agents into bins over a window of radii. It takes a node of agents whole where
that is all on one side of the window, or is finer than the grain.
"""

import math

import numpy as np

from propfair.compiled import inlined_step, lean_kernel
from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.box_tree import BoxTree
from propfair.instances.great_circle import EARTH_RADIUS
from propfair.instances.norms import ROUNDING
from propfair.models.balls.boxes import Boxes

_BINS, _MOST_PASSES = 256, 64
_EUCLIDEAN, _SQUARED, _ARC, _CITYBLOCK, _CHEBYSHEV = range(5)
_KINDS = {
    "sqeuclidean": _SQUARED,
    "haversine": _ARC,
    "cityblock": _CITYBLOCK,
    "chebyshev": _CHEBYSHEV,
}
_WEIGHT, _LEAST, _MOST, _DIAGONAL = range(4)

Rule = tuple[int, float, bool]  # the kind of distance, its noise, and whether it is relative


class Filling:
    """Bounds from below the least radius at which the agents who count weigh `size`.

    An agent counts from its distance up to, but not at, its mark. If radii are `relative`, it
    counts from its distance over its mark, and radii above 1 are of no interest.
    """

    def __init__(
        self,
        agents: BoxTree,
        weights: Numbers,
        size: float,
        marks: Floats | None = None,
        relative: bool = False,
    ) -> None:
        rows, space = agents.splits.rows, agents.norm.space
        weights = weights[rows].astype(np.float64)
        marks = np.full(len(rows), math.inf) if marks is None else marks[rows]
        extremes = agents.reduced(np.minimum, marks), agents.reduced(np.maximum, marks)
        facts = np.column_stack([agents.reduced(np.add, weights), *extremes, agents.diagonals])
        self.tables = agents.links, agents.boxes, facts, agents.splits.points, weights, marks
        self.rule = _KINDS.get(str(space.metric), _EUCLIDEAN), float(space.noise), relative
        self.size = size * (1 - 1e-9)  # weights that are not whole have rounded sums
        self.scale = float(marks.mean()) or 1.0 if relative else 1.0
        self.scratch = np.empty(_BINS + 1), np.empty(agents.depth + 2, np.intp)

    def __call__(self, boxes: Boxes) -> Floats:
        floors = boxes.floors.copy()
        grains, kind = boxes.grains / 2, self.rule[0]
        windows = grains * EARTH_RADIUS if kind == _ARC else grains
        if kind == _SQUARED:
            windows = grains * (grains + 2 * np.sqrt(floors * self.scale))
        if self.rule[2]:
            windows = np.minimum(windows, self.scale) / self.scale
        asked = boxes.corners, floors, windows, grains / 2, self.size, self.rule
        _raise_floors(*asked, self.tables, *self.scratch)
        return floors


Tables = tuple[Agents, Floats, Floats, Floats, Floats, Floats]


@lean_kernel
def _raise_floors(
    corners: Floats,
    floors: Floats,
    windows: Floats,
    grains: Floats,
    size: float,
    rule: Rule,
    tables: Tables,
    bins: Floats,
    stack: Agents,
) -> None:
    """No radius before the first full bin can fill the ball. Passes get coarser until one has such
    a bin, and then finer again.
    """
    root = tables[2][0]
    for box in range(len(floors)):
        floor, zoom = floors[box], 1.0
        for _ in range(_MOST_PASSES):
            if root[_WEIGHT] < size or (floor > 1 if rule[2] else floor >= root[_MOST]):
                floor = np.inf
                break
            window = max(windows[box], 1e-9 * floor, 1e-290) * zoom
            asked = corners[box], floor, window, grains[box] * zoom, tables, bins, stack
            if corners.shape[2] == 2 and rule[0] == _EUCLIDEAN:  # compiled apart, which is quicker
                _count(*asked, 2, (_EUCLIDEAN, 0.0, rule[2]))
            else:
                _count(*asked, corners.shape[2], rule)
            full, held = 0, bins[0]
            while full < _BINS and held < size:
                full, held = full + 1, held + bins[full + 1]
            floor = max(floor, (floor + full * window / _BINS) * (1 - 1e-14))
            if full < _BINS and zoom == 1:
                break
            zoom = zoom / 4 if full < _BINS else zoom * 4
        floors[box] = floor


@inlined_step
def _count(
    box: Floats,
    floor: float,
    window: float,
    grain: float,
    tables: Tables,
    bins: Floats,
    stack: Agents,
    dimensions: int,
    rule: Rule,
) -> None:
    """One pass. The bins up to a radius then sum to at least the weight that counts there."""
    links, boxes, facts, points, weights, marks = tables
    kind, _, relative = rule
    top, density, depth, stack[0] = floor + window, _BINS / window, 1, 0
    for place in range(len(bins)):
        bins[place] = 0.0
    while depth:
        depth -= 1
        node, near, far = np.uint64(stack[depth]), 0.0, 0.0
        for d in range(dimensions):
            low, high = boxes[node, 0, d], boxes[node, 1, d]
            near = _with_gap(near, max(box[0, d] - high, low - box[1, d], 0.0), kind)
            far = _with_gap(far, max(box[0, d] - low, high - box[1, d], 0.0), kind)
        weight, least, most = facts[node, _WEIGHT], facts[node, _LEAST], facts[node, _MOST]
        near, far = _distance(near, rule), _distance(far, rule)
        if relative:
            is_out, is_in = near >= top * most, far <= floor * least
        else:
            is_out, is_in = near >= top or most <= floor, far <= floor and least >= top
        if weight == 0 or is_out:
            continue
        if is_in or facts[node, _DIAGONAL] <= grain:
            _add(bins, near, most, weight, floor, density, relative)
        elif links[node, 2]:
            stack[depth], stack[depth + 1], depth = links[node, 2], links[node, 2] + 1, depth + 2
        else:
            for point in range(np.uint64(links[node, 0]), np.uint64(links[node, 1])):
                near = 0.0
                for d in range(dimensions):
                    at = points[point, d]
                    near = _with_gap(near, max(box[0, d] - at, at - box[1, d], 0.0), kind)
                near = _distance(near, rule)
                _add(bins, near, marks[point], weights[point], floor, density, relative)


@inlined_step
def _with_gap(total: float, gap: float, kind: int) -> float:
    if kind < _CITYBLOCK:
        return total + gap * gap
    return total + gap if kind == _CITYBLOCK else max(total, gap)


@inlined_step
def _distance(total: float, rule: Rule) -> float:
    """As `Norm.distances_below`, from the gaps so far."""
    total *= 1 - ROUNDING
    if rule[0] == _EUCLIDEAN:
        return math.sqrt(total)
    if rule[0] == _ARC:
        total = math.asin(min(math.sqrt(total) / 2, 1.0)) * (2 * EARTH_RADIUS)
    return max(total - 2 * rule[1], 0.0)


@inlined_step
def _add(
    bins: Floats,
    distance: float,
    mark: float,
    weight: float,
    floor: float,
    density: float,
    relative: bool,
) -> None:
    """The last bin is for all that is past the window."""
    if distance >= mark:
        return
    first = ((distance / mark if relative else distance) - floor) * density
    bins[np.uint32(min(max(first, 0.0), _BINS))] += weight
    if not relative and mark < np.inf:
        bins[int(min(max((mark - floor) * density + 1, 0.0), _BINS))] -= weight
