"""PRF and its stronger forms on a large table, through cells of agents and of candidates.

A cell is as far from each center as its farthest member, and as near to another cell as any two of
their members can be. A group of agents then gains no more than the cells that it has members in, so
the small weighted instance bounds the ratio. Its best group is cut down to a true one, and the
cells that decide that group's gain are split.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from propfair.audit.center_axiom import Solved
from propfair.audit.center_result import Witness
from propfair.audit.claims import Claims
from propfair.effort import Effort, until_stopped
from propfair.errors import ProofError
from propfair.instances.arithmetic import Agents, Floats, Number, beyond
from propfair.instances.cells import Cells, Splits
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.metrics import Space
from propfair.instances.norms import ROUNDING, Norm
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites
from propfair.instances.weights import Copies, Weighting
from propfair.solvers.thresholds import Maximum

_FIRST_CELLS, _MORE_CELLS = 200, 150  # at first, and with each step
_SPECKS = 1 << 18
_ROWS_PER_STEP = 40_000  # of a witness, which take about as long as a step
_PATIENCE = 130  # cells for each step at the most cells in which the bound need not fall
_SHRUNK = 1 - 1e-8  # so that a tie in the small instance hides no gain in the large one

Marks = NDArray[np.bool_]
Solver = Callable[[Placement, Effort, Number | None], Solved]


class _Cover:
    """Cells that get finer where they are pressed and, once there are enough, coarser elsewhere.

    They are made of *specks*, small cells that never change, so that a step reads no points.
    """

    def __init__(self, norm: Norm, points: Floats, copies: Copies) -> None:
        splits = Splits.of(points)
        self.rows, starts = splits.rows, splits.starts(_SPECKS)
        self.specks = specks = Cells(norm, splits.points, starts, copies[splits.rows])
        self.splits, self.urgency = splits.among(starts), np.ones(len(starts))
        self._take(Cells(norm, specks.centroids, self.splits.starts(_FIRST_CELLS), specks.weights))

    def _take(self, cells: Cells) -> None:
        self.cells = cells
        farthest = np.maximum.reduceat(cells.offsets + self.specks.radii, cells.starts)
        self.radii = farthest * (1 + ROUNDING)

    def press(self, marked: Marks, count: int) -> bool:
        """The widest of the marked cells count for twice their width. False if none can be cut."""
        radii = self.radii * (marked & (self.cells.counts > 1))
        if not radii.any():
            return False
        self.urgency *= self.cells.spread_out(1 + radii / radii.max())
        self.urgency = (self.urgency / self.urgency.max()).clip(1e-12)
        beside = np.maximum(self.urgency, np.roll(self.urgency, 1))  # a cut is between two specks
        self._take(replace(self.cells, starts=self.splits.starts(count, beside)))
        return True

    def members(self, cells: Agents | Marks) -> Agents:
        marked, inside = np.zeros(len(self.cells), bool), np.zeros(len(self.rows), bool)
        marked[cells] = True
        inside[self.rows[self.specks.spread_out(self.cells.spread_out(marked))]] = True
        return np.flatnonzero(inside)


class CellSearch:
    def __init__(self, placement: Placement, norm: Norm, solve: Solver, claims: Claims) -> None:
        self.placement, self.norm, self.solve, self.claims = placement, norm, solve, claims
        self.best = Witness(placement.instance.number(1))
        self.upper: Number = math.inf
        self.engines: set[str] = set()

    def run(self, effort: Effort, target: Number | None, most: int) -> Solved:
        """Until the bounds meet or decide `target`, time is up, or there are `most` cells."""
        with until_stopped():
            self._prepare(effort)
            self._narrow(replace(effort, second_engine=None), target, most)
        if self.best.gain > beyond(beyond(self.upper)):
            raise ProofError(f"a group gains {self.best.gain}, above the cells' bound {self.upper}")
        bounds = Interval(self.best.gain, max(self.best.gain, self.upper))
        return Maximum(bounds, self.best.members, tuple(sorted(self.engines))), self.best

    def is_settled(self, target: Number | None) -> bool:
        if target is not None and (self.upper <= target or self.best.gain > beyond(target)):
            return True
        return self.upper <= self.best.gain

    def _prepare(self, effort: Effort) -> None:
        instance, candidates = self.placement.instance, self.placement.candidates
        points, reach = self.norm.space.coordinates, self.placement.measure(effort)
        effort.check()
        self.agents = _Cover(self.norm, points[: instance.n], instance.copies)
        effort.check()
        reach = reach.take(self.agents.rows, axis=0)
        self.reach, self.offered = np.maximum.reduceat(reach, self.agents.specks.starts), None
        if candidates is not None:
            effort.check()
            supply = candidates.supply_up_to(self.placement.k)
            self.offered = _Cover(self.norm, points[candidates.places], supply)

    def _narrow(self, effort: Effort, target: Number | None, most: int) -> None:
        count, next_witness, stalled = _FIRST_CELLS, 0, 0
        patience = most // _PATIENCE + 1
        for step in itertools.count():
            effort.check()
            small, before = self._relaxed(), self.upper
            turn = effort.share(0.2)
            found, group = self.solve(small, turn, self._level(target))
            count = min(count + min(count // 6 + 1, _MORE_CELLS), most)
            if not turn.seconds_left:  # too hard for the engine
                count = max(_FIRST_CELLS, 2 * count // 3)
            self.engines.update(found.engines)
            self.upper = min(self.upper, self._bound(found.interval.upper))
            if self.is_settled(target):
                return
            stalled = stalled + 1 if count == most and self.upper == before else 0
            if not len(group.group):
                if self.upper == before and turn.seconds_left:
                    return
                continue
            edge = _Edge(small, group, self.agents)
            if step >= next_witness or stalled == patience:  # it takes a pass over its agents
                self._take_witness(group, edge.nearby)
                rows = self.agents.cells.spread_out(edge.nearby) @ self.agents.specks.counts
                next_witness = step + max(step // 3 + 2, int(rows) // _ROWS_PER_STEP)
            pressed = self.agents.press(edge.agents, count)
            if self.offered is not None:
                pressed |= self.offered.press(
                    edge.candidates(self.offered), min(count, most // 3 + 1)
                )
            if not pressed and found.interval.optimal:
                self._take_witness(group, edge.nearby)
                return
            if stalled >= patience or self.is_settled(target):
                return

    def _level(self, target: Number | None) -> float | None:
        """The next bound to try for. Close to the small instance's ratio a proof is slow."""
        lower, upper = float(max(self.best.gain, target or 1)), float(self.upper)
        return lower * (upper / lower) ** 0.85 if lower * 1.001 < upper < math.inf else None

    def _take_witness(self, group: Witness, nearby: Marks) -> None:
        members, pool = self.agents.members(group.group), self.agents.members(nearby)
        witness = self.claims.witness(self.claims.trimmed(members, pool, group.seats))
        self.best = witness if witness.gain > beyond(self.best.gain) else self.best

    def _bound(self, upper: Number) -> Number:
        return Fraction(upper) if self.placement.instance.exact and upper < math.inf else upper

    def _relaxed(self) -> Placement:
        placement, cells = self.placement, self.agents.cells
        weights, weighting = cells.weights, placement.instance.weighting
        weighting = (weighting or Weighting(weights, weights)).with_copies(weights)
        small = Instance(range(len(cells)), "precomputed", 1.0, weighting=weighting)
        extra = np.maximum.reduceat(self.reach, cells.starts).T
        if self.offered is None:
            small, candidates = replace(small, table=self._gaps(self.agents)), None
        else:  # no distance between two agents is asked for
            small = replace(small, space=Space(cells.centroids, self.norm.name))
            offered, table = self.offered.cells, self._gaps(self.offered)
            places = small.n + np.arange(len(offered))
            candidates = Sites(small, places, extra=table, rows=table, supply=offered.weights)
        centers = Sites(small, small.n + np.arange(len(extra)), extra=np.ascontiguousarray(extra))
        return replace(placement, instance=small, centers=centers, candidates=candidates)

    def _gaps(self, sites: _Cover) -> Floats:
        lengths = self.norm.lengths(sites.cells.centroids, self.agents.cells.centroids)
        lengths -= sites.radii[:, None] + self.agents.radii
        return self.norm.distances_below(lengths) * _SHRUNK


class _Edge:
    """The cells whose width matters to the gain of a group of cells."""

    def __init__(self, small: Placement, group: Witness, cover: _Cover) -> None:
        self.spots, self.group = small.candidates or small.agents, group.group
        self.radius, reach = group.offer.max(), small.center_distances
        shared = group.group if small.candidates is None else group.wanted
        spans, plays = self.spots.farthest_of(shared, small.instance.everyone), self._plays(cover)
        nearest = reach[group.group].min(axis=0) if group.reach is None else group.reach
        served = np.sort(np.append(nearest, math.inf))[min(group.seats - 1, len(nearest))]
        self.nearby = spans <= self.radius + plays
        at_rim, at_center = spans >= self.radius - plays, abs(reach - served).min(axis=1) <= plays
        self.agents = self.nearby & (at_rim | at_center)

    def candidates(self, cover: _Cover) -> Marks:
        """Those that may be as near to the whole group as the ones that it wants."""
        spans = self.spots.block(self.spots.every, self.group).max(axis=1)
        return spans <= self.radius + self._plays(cover)

    def _plays(self, cover: _Cover) -> Floats:
        """About how much a distance near the radius varies within each cell."""
        norm = cover.cells.norm
        own = norm.distances_above(2 * cover.radii)
        if norm.space.metric != "sqeuclidean":
            return own
        return own + 2 * np.sqrt(own) * math.sqrt(self.radius)
