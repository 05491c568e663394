"""Peeling: how much an agent could gain at best, among the agents that are left.

A member of a group does no better than with its nearest agents. Remove the agent for whom that
best case is worst, and repeat: the first member of any group to go caps the gain of that group.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from propfair.compiled import lean_kernel, lean_step
from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats
from propfair.instances.weights import Copies
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.strains import fill_strains

# A key is a float distance with an agent's position in its lowest bits, so one plain sort orders
# each row's neighbours. Clearing the bits rounds the distance down, by a relative 4e-12 at most.
_POSITION = (1 << 14) - 1
_NO_SIGN = (1 << 63) - 1
_UNSTRAINED = np.empty(0)


class Level(NamedTuple):
    anchors: Agents
    removed: Agents  # in turn
    survives: NDArray[np.bool_]
    finer: list["Level"]  # of the anchors that survive, unless they have one limit


class Peeler:
    """Sorts each agent's neighbours once, to peel any number of subsets."""

    def __init__(
        self,
        view: KernelView,
        size: int,
        nearest: int,
        averaged: bool,
        effort: Effort,
        inverse: Floats = _UNSTRAINED,
    ) -> None:
        """In a group of `size` or more, a best case is made of a member's `nearest` copies.

        With `inverse` stakes, strains take the place of the distances.
        """
        self.view, self.size, self.nearest, self.averaged = view, size, nearest, averaged
        self.keys, self.inverse = np.empty(view.distances.shape, np.int64), inverse
        for start in range(0, len(self.keys), 256):
            keys = self.keys[start : start + 256]
            _fill_keys(keys, start, view.distances, view.columns, inverse)
            keys.sort(axis=1)
            effort.check()

    def peel(self, places: Agents, stakes: Floats, enough: float = np.inf) -> tuple[Agents, Floats]:
        """`places` from last removed to first, and for each a bound on min(stake / loss) in any
        group of them that has it. Once a bound is above `enough`, the rest are left at infinity.
        """
        order, bounds = places.copy(), np.empty(len(places))
        _remove_weakest(
            *self.view, self.inverse, self.keys, stakes, self.size,
            self.nearest, self.averaged, enough, order, bounds,
            np.zeros((6, len(stakes)), np.int64), np.empty((2, len(stakes))),
        )  # fmt: skip
        return order, bounds

    def levels(self, limits: Floats, anchors: Agents, pool: Agents, effort: Effort) -> list[Level]:
        """For a shared limit: who of the pool can be in a group whose least limit is an anchor's.

        Limits fall with the position, and an anchor is the last of its group. One peeling, at its
        highest limit, serves a range of anchors. A range with survivors is split again.
        """
        effort.check()
        found, step = [], len(anchors) // 4 + 1
        for part in (anchors[start : start + step] for start in range(0, len(anchors), step)):
            cap = np.full(len(limits), limits[part[0]])
            order, bounds = self.peel(pool[pool <= part[-1]], cap, 1.0)
            kept, survives = order[bounds > 1], np.zeros(len(limits), dtype=np.bool_)
            survives[kept] = True
            left = part[survives[part]]
            is_mixed = len(left) > 1 and limits[left[0]] > limits[left[-1]]
            finer = self.levels(limits, left, kept, effort) if is_mixed else []
            found.append(Level(part, order[len(kept) :][::-1], survives, finer))
        return found


@lean_kernel
def _fill_keys(
    keys: NDArray[np.int64], first: int, distances: Floats, columns: Floats, inverse: Floats
) -> None:
    """The keys of the agents from `first` on, not yet sorted."""
    for i in range(len(keys)):
        row = keys[i]
        if len(inverse):
            fill_strains(row, first + i, distances, columns, inverse)
        for j in range(len(row)):
            bits = row[j] if len(inverse) else np.float64(distances[first + i, j]).view(np.int64)
            row[j] = (bits & ~_POSITION) | j


@lean_kernel
def _remove_weakest(
    distances: Floats,
    columns: Floats,
    copies: Copies,
    inverse: Floats,
    keys: NDArray[np.int64],
    stakes: Floats,
    size: int,
    nearest: int,
    averaged: bool,
    enough: float,
    left: Agents,
    bounds: Floats,
    wholes: NDArray[np.int64],
    reals: Floats,
) -> None:
    """Of the copies that are left, i's `nearest` are those in keys[i, :reach[i] + 1], less
    spare[i] of the farthest.
    """
    present, reach, farthest, spare, touched = wholes[0], wholes[1], wholes[2], wholes[3], wholes[4]
    totals, best, count, weight = reals[0], reals[1], len(left), 0
    share = nearest * OUTWARD if averaged else OUTWARD
    is_plain = count == len(keys)  # whether every key stands for one copy
    for place in range(count):
        present[left[place]] = copies[left[place]]
        weight, is_plain = weight + copies[left[place]], is_plain and copies[left[place]] == 1
    skipped = nearest - 1 if is_plain and not averaged else 0
    for place in range(count if weight >= size else 0):
        i, seen, step, total = left[place], skipped, skipped, 0.0
        here = present[keys[i, step] & _POSITION]
        while seen + here < nearest:
            seen, total, step = seen + here, total + here * _distance(keys[i, step]), step + 1
            here = present[keys[i, step] & _POSITION]
        reach[i], farthest[i], spare[i] = step, keys[i, step], seen + here - nearest
        last = _distance(farthest[i])
        totals[i] = total + (nearest - seen) * last if averaged else last
        best[place] = stakes[i] / totals[i] * share if stakes[i] > 0 else 0.0
    bound = 1e-300  # not 0, in case a quotient underflows
    while weight >= size:
        weakest = _about_least(best, count)
        least = best[weakest] if best[weakest] < np.inf else np.inf  # which ∞/∞ counts as, too
        if least > enough:
            bound = np.inf
            break
        bound, gone, count = max(bound, least), left[weakest], count - 1
        left[weakest], best[weakest] = left[count], best[count]
        left[count], bounds[count], present[gone], weight = gone, bound, 0, weight - copies[gone]
        hits, column = 0, wholes[5] if len(inverse) else columns[gone].view(np.int64)
        if len(inverse):
            fill_strains(column, gone, distances, columns, inverse)
        for place in range(count if weight >= size else 0):
            touched[np.uint64(hits)], j = place, np.uint64(left[place])
            hits += (column[j] & ~_POSITION) | gone <= farthest[j]
        for hit in range(hits):
            i = left[touched[hit]]
            step, here, missing, added = reach[i], spare[i], copies[gone], 0.0
            if farthest[i] & _POSITION == gone:
                here, missing = 0, missing - here
            while here < missing:
                added += here * (_distance(keys[i, step]) - _distance(column[i]))
                missing, step = missing - here, step + 1
                while not present[keys[i, step] & _POSITION]:
                    step += 1
                here = present[keys[i, step] & _POSITION]
            reach[i], farthest[i], spare[i] = step, keys[i, step], here - missing
            last = _distance(farthest[i])
            added += missing * (last - _distance(column[i]))
            totals[i] = totals[i] + added if averaged else last
            best[touched[hit]] = stakes[i] / totals[i] * share if stakes[i] > 0 else 0.0
    for place in range(count):
        bounds[place] = bound


@lean_step
def _about_least(values: Floats, count: int) -> int:
    """The place of the least value, but for its last bits. A minimum of keys vectorises."""
    least = _NO_SIGN
    for place in range(count):
        key = int(np.float64(values[place]).view(np.int64)) & _NO_SIGN & ~_POSITION
        least = min(least, key | place)
    return least & _POSITION


@lean_step
def _distance(key: int) -> float:
    return np.int64(key & ~_POSITION).view(np.float64)
