"""Peeling under average loss, for the groups whose centroid lies in a given box.

Take an agent at x, a direction n of length 1, a tilt b ≥ 0 and a level t. Give each agent j the
*charge* d(x, j) − b·n·(j − x). In a group of weight τ or more the mean charge is at least

    t − Σ wⱼ·max(t − chargeⱼ, 0) / τ,    summed over everyone who is left.

The agent's loss is its mean charge plus b·n·(centroid − x), and the box bounds that last term. Any
t and b give a proof, and Newton's method looks for good ones. At b = 0 this is plain peeling.

A cell stands for its members. A charge is convex, so it lies above a linear function that has the
centroid's charge as its mean, and that stays within some s of it. Such charges add to the sum no
more than if half of the weight had each extreme.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import lean_kernel, lean_step
from propfair.effort import Effort
from propfair.instances.arithmetic import Floats
from propfair.instances.cells import Cells
from propfair.instances.lengths import measure_from, with_gap
from propfair.threads import in_threads, strips

_SAFE = 1e-9  # relative; covers the rounding of any sum here
_STRIP = 1 << 23  # pairs of an agent and a cell


class Box(NamedTuple):
    low: Floats
    high: Floats


def least_strains(
    cells: Cells, reaches: Floats, is_asked: NDArray[np.bool_], box: Box, size: int, effort: Effort
) -> tuple[Floats, float]:
    """For the points of the cells that are asked about: at most their loss, as a length, over their
    reach, in any group with its centroid in the box. From 1 up it is a proof, and below that a
    guide. Also gives the work done.
    """
    table, ends = cells.table(cells.weights / size), np.append(cells.starts, len(reaches))
    strains, corners = np.zeros(len(reaches)), np.array(box)
    norm = cells.norm.order, cells.norm.is_squared

    def job(piece: slice) -> int:
        scratch, state = np.empty((4, len(cells))), np.zeros((3, max(3, len(box.low))))
        asked = cells.points, cells.offsets, reaches, is_asked, cells.centroids[piece]
        runs = ends[piece.start : piece.stop + 1]
        return _test(*asked, runs, table, corners, *norm, scratch, state, strains)

    passes = in_threads(job, strips(len(cells), _STRIP // len(reaches)), effort)
    return strains, 1e-9 * sum(passes) * len(cells)


@lean_kernel
def _test(
    points: Floats,
    offsets: Floats,
    reaches: Floats,
    is_asked: NDArray[np.bool_],
    centroids: Floats,
    ends: NDArray[np.intp],
    table: Floats,
    box: Floats,
    order: float,
    squared: bool,
    scratch: Floats,
    state: Floats,
    strains: Floats,
) -> int:
    """A loss changes no faster than its agent moves, so a centroid's bound settles most of its
    cell. The others are tested only if the slope suggests that it will work.
    """
    direction, duals, heading = state[0], state[1], state[2]
    for cell in range(len(centroids)):
        least, most = np.inf, 0.0
        for i in range(ends[cell], ends[cell + 1]):
            if is_asked[i]:
                least = min(least, reaches[i] - offsets[i])
                most = max(most, reaches[i] + offsets[i])
        if least == np.inf:
            continue
        centre, asked = centroids[cell], (table, box, order, squared, scratch, direction, duals)
        bound = _least_loss(centre, least, most if most < np.inf else abs(least), *asked)
        is_inside = True
        for d in range(len(centre)):
            heading[d], is_inside = direction[d], is_inside and direction[d] == 0
        for i in range(ends[cell], ends[cell + 1]):
            outward, reach = 0.0, reaches[i] + 1e-300
            for d in range(len(centre)):
                outward += heading[d] * (centre[d] - points[i, d])
            likely = bound + offsets[i] * (1 if is_inside else 0.3) + max(outward, -offsets[i])
            if bound - offsets[i] * (1 + _SAFE) >= reach:
                strains[i] = 1.0
            elif likely >= reach and offsets[i] > 0 and is_asked[i]:
                strains[i] = (
                    _least_loss(points[i], reach, reach * (1 + 3 * _SAFE), *asked)
                    / reach
                    * (1 - _SAFE)
                )
            else:
                strains[i] = min(likely / reach, 0.99)
    return int(duals[2])


@lean_step
def _least_loss(
    x: Floats,
    useful: float,
    enough: float,
    table: Floats,
    box: Floats,
    order: float,
    squared: bool,
    scratch: Floats,
    direction: Floats,
    duals: Floats,
) -> float:
    """A lower bound on the loss at x, as a length. `duals` has t and b from the last agent."""
    unit, best = max(enough, 1e-150), 0.0
    nearest = _aim(x, box, order, direction)
    _measure(x, table, order, squared, unit, direction, scratch)
    level, tilt, width = duals[0] * unit, duals[1], unit / 10
    for _ in range(8):
        support, mass, moment, near, near_moment, near_square = _sums(
            table, scratch, level, tilt, width
        )
        duals[2] += 1
        found = level + tilt * nearest - support
        found -= _SAFE * (abs(level) + abs(tilt * nearest) + support)
        best = max(best, np.sqrt(2 * unit * max(found, 0.0)) if squared else found)
        if best >= enough:
            break
        rise, lean = 1 - mass, (nearest - moment) / unit
        a, b, c = near + 0.03, near_moment / unit, near_square / unit**2 + 0.01
        more_tilt = min(max(0.2 * (a * lean - b * rise) / (a * c - b * b), -0.4, -tilt), 0.4)
        more_level = min(max((0.2 * rise - b * more_tilt) / a, -1.0), 1.0)
        hope = unit * (rise * more_level + lean * more_tilt)
        level, tilt = level + unit * more_level, min(tilt + more_tilt, 2.0)
        if hope < 3e-4 * unit or found + 2 * hope < (useful**2 / (2 * unit) if squared else useful):
            break
    duals[0], duals[1] = (min(level / unit, 3.0), tilt) if level > -3 * unit else (0.0, 0.0)
    return best


@lean_step
def _aim(x: Floats, box: Floats, order: float, direction: Floats) -> float:
    """Point n at the box, with length 1 in the dual norm, and give the least n·(centroid − x)."""
    length, dual = 0.0, 2.0 if order == 2 else 1.0 if order > 2 else np.inf
    for d in range(len(x)):
        direction[d] = min(max(x[d], box[0, d]), box[1, d]) - x[d]
        length = with_gap(length, direction[d], dual)
    length, nearest = (np.sqrt(length) if order == 2 else length) * (1 + _SAFE) + 1e-150, 0.0
    for d in range(len(x)):
        nearest += direction[d] * (direction[d] / length)
        direction[d] /= length
    return nearest


@lean_step
def _measure(
    x: Floats,
    table: Floats,
    order: float,
    squared: bool,
    unit: float,
    direction: Floats,
    scratch: Floats,
) -> None:
    """For each cell: its distance, its gap along n, and for the slope v of the distance there,
    v·v and v·n. A squared distance is divided by 2·unit, so that it compares with lengths.
    """
    distances, along, steep, aligned = scratch[0], scratch[1], scratch[2], scratch[3]
    drifts = table[len(x) + 1]
    measure_from(x, table, 0, order, distances)
    for c in range(len(along)):
        along[c] = 0.0
    for d in range(len(x)):
        coordinates, here, part = table[d], x[d], direction[d]
        for c in range(len(along)):
            along[c] += part * (coordinates[c] - here)
    for c in range(len(along)):
        length = np.sqrt(distances[c]) if order == 2 else distances[c]
        steep[c] = distances[c] / unit**2 if squared else 1.0
        aligned[c] = along[c] / (unit if squared else length + 1e-150) if order == 2 else -1.0
        distance = distances[c] / (2 * unit) if squared else length
        distances[c] = distance - _SAFE * (distance + length) - drifts[c] * (3 + steep[c])


@lean_step
def _sums(
    table: Floats, scratch: Floats, level: float, tilt: float, width: float
) -> tuple[float, float, float, float, float, float]:
    """The sum of the bound. Then, for Newton's method, the weight and the moment below the level,
    and three moments of the weight within `width` of it.
    """
    distances, along, steep, aligned = scratch[0], scratch[1], scratch[2], scratch[3]
    shares, radii = table[len(table) - 1], table[len(table) - 3]
    support = mass = moment = near = near_moment = near_square = 0.0
    for c in range(len(along)):
        below = level - distances[c] + tilt * along[c]
        slope = 0.4 + 0.626 * (steep[c] - 2 * tilt * aligned[c] + tilt * tilt)  # ≥ |v − b·n|
        high, low = below + slope * radii[c], below - slope * radii[c]
        support += shares[c] * ((high if high > 0 else 0.0) + (low if low > 0 else 0.0))
        share = shares[c] * ((0.5 if high > 0 else 0.0) + (0.5 if low > 0 else 0.0))
        mass, moment = mass + share, moment + share * along[c]
        share = shares[c] if abs(below) < width else 0.0
        near, near_moment = near + share, near_moment + share * along[c]
        near_square += share * along[c] * along[c]
    return support / 2, mass, moment, near, near_moment, near_square
