"""PRF and its stronger forms on a large table, through cells of agents and of candidates.

A cell is as far from each center as its farthest member, and as near to another cell as any two of
their members can be. A group of agents then gains no more than the cells that it has members in, so
the small weighted instance bounds the ratio. Its best group is cut down to a true one, and the
cells that decide that group's gain are split.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from propfair.audit.center_axiom import Solved
from propfair.audit.center_result import Witness
from propfair.audit.claims import Claims
from propfair.effort import Effort, until_stopped
from propfair.instances.arithmetic import Floats, Number, beyond
from propfair.instances.cells import Cells, Splits
from propfair.instances.instance import Instance
from propfair.instances.interval import Interval
from propfair.instances.metrics import Space
from propfair.instances.norms import Norm
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites
from propfair.instances.weights import Copies, Weighting
from propfair.solvers.thresholds import Maximum

_FIRST_CELLS = 200
MOST_CELLS = 3000  # of agents, and of candidates
_SHRUNK = 1 - 1e-8  # so that a tie in the small instance hides no gain in the large one

Solver = Callable[[Placement, Effort, Number | None], Solved]


@dataclass(frozen=True, eq=False)
class _Cover:
    splits: Splits
    cells: Cells

    @classmethod
    def of(cls, norm: Norm, splits: Splits, copies: Copies) -> "_Cover":
        return cls(
            splits, Cells(norm, splits.points, splits.starts(_FIRST_CELLS), copies[splits.rows])
        )

    @cached_property
    def widths(self) -> Floats:
        """Of the box that would be cut first in each cell; 0 for a single place."""
        inner = self.splits.widths.copy()
        inner[self.cells.starts] = 0
        return np.maximum.reduceat(inner, self.cells.starts)

    def split(self, marked: NDArray[np.bool_], most: int) -> "_Cover":
        """Cut the widest of the marked cells to about half their width, up to `most` cells."""
        widths = np.where(self.cells.spread_out(marked), self.splits.widths, 0)
        widths[self.cells.starts] = 0
        cuts = np.flatnonzero(widths > widths.max() / 2.5)
        cuts = cuts[np.argsort(-widths[cuts], kind="stable")[: max(0, most - len(self.cells))]]
        if not len(cuts):
            return self
        return _Cover(self.splits, replace(self.cells, starts=np.union1d(self.cells.starts, cuts)))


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
        self.agents = _Cover.of(self.norm, Splits.of(points[: instance.n]), instance.copies)
        self.reach, self.offered = reach[self.agents.splits.rows], None
        if candidates is not None:
            effort.check()
            supply = candidates.supply_up_to(self.placement.k)
            self.offered = _Cover.of(self.norm, Splits.of(points[candidates.places]), supply)

    def _narrow(self, effort: Effort, target: Number | None, most: int) -> None:
        trimmed = 0  # the cells at the last witness, which takes a pass over its agents
        while not self.is_settled(target):
            effort.check()
            small = self._relaxed()
            found, group = self.solve(small, effort.share(0.4), None)
            self.engines.update(found.engines)
            self.upper = min(self.upper, self._bound(found.interval.upper))
            if not len(group.group) or self.is_settled(target):
                return
            cells = self.agents.cells
            is_last = not self._refine(small, group, most)
            if is_last or small.instance.n > 1.3 * trimmed:
                inside = np.isin(np.arange(len(cells)), group.group)
                members = np.sort(self.agents.splits.rows[cells.spread_out(inside)])
                witness = self.claims.witness(self.claims.trimmed(members, group.seats))
                trimmed = len(cells)
                self.best = witness if witness.gain > beyond(self.best.gain) else self.best
            if is_last:
                return

    def _bound(self, upper: Number) -> Number:
        return Fraction(upper) if self.placement.instance.exact and upper < math.inf else upper

    def _relaxed(self) -> Placement:
        placement, cells = self.placement, self.agents.cells
        weights, weighting = cells.weights, placement.instance.weighting
        weighting = (weighting or Weighting(weights, weights)).with_copies(weights)
        small = Instance(range(len(cells)), "precomputed", 1.0, weighting=weighting)
        extra = np.maximum.reduceat(self.reach, cells.starts).T
        if self.offered is None:
            small, candidates = replace(small, table=self._gaps(cells)), None
        else:  # no distance between two agents is asked for
            small = replace(small, space=Space(cells.centroids, self.norm.name))
            offered, table = self.offered.cells, self._gaps(self.offered.cells)
            places = small.n + np.arange(len(offered))
            candidates = Sites(small, places, extra=table, rows=table, supply=offered.weights)
        centers = Sites(small, small.n + np.arange(len(extra)), extra=np.ascontiguousarray(extra))
        return replace(placement, instance=small, centers=centers, candidates=candidates)

    def _gaps(self, sites: Cells) -> Floats:
        cells = self.agents.cells
        lengths = self.norm.lengths(sites.centroids, cells.centroids)
        lengths -= sites.radii[:, None] + cells.radii
        return self.norm.distances_below(lengths) * _SHRUNK

    def _refine(self, small: Placement, group: Witness, most: int) -> bool:
        """Split the cells at the edge of this group, and the candidates that nearly serve it best.

        Gives whether there were any.
        """
        agents, offered, radius = self.agents, self.offered, group.offer.max()
        spots = small.candidates or small.agents
        shared = group.group if offered is None else group.wanted
        spans = spots.block(shared, small.instance.everyone).max(axis=0)
        reach = small.center_distances
        nearest = reach[group.group].min(axis=0) if group.reach is None else group.reach
        served = np.sort(np.append(nearest, math.inf))[min(group.seats - 1, len(nearest))]
        plays = self._play(agents, radius)
        at_edge = (spans >= radius - plays) | (abs(reach - served).min(axis=1) <= plays)
        self.agents = agents.split(at_edge & (spans <= radius + plays), most)
        if offered is not None:
            spans = spots.block(spots.every, group.group).max(axis=1)
            self.offered = offered.split(spans <= radius + self._play(offered, radius), most)
        return self.agents is not agents or self.offered is not offered

    def _play(self, cover: _Cover, radius: float) -> Floats:
        """About how much a distance near `radius` varies within each cell."""
        own = self.norm.distances_above(cover.widths)
        return own + 2 * np.sqrt(own * radius) * (self.norm.space.metric == "sqeuclidean")
