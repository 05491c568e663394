"""What is drawn of an audit: agents, the coalition and sites, on one view."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from propfair.instances.arithmetic import Agents, Floats, Numbers
from propfair.instances.great_circle import ANGLE_UNITS, EARTH_RADIUS, unit_vectors
from propfair.instances.instance import Instance
from propfair.instances.sites import Sites
from propfair.report.projection import View, flat_view

_MOST_DOTS = 5000  # more take seconds to draw, and show nothing more
_OUTLINE = np.linspace(0, 2 * np.pi, 90, endpoint=False)  # directions


class Marked(NamedTuple):
    """Sites that are drawn beside the centers."""

    sites: Sites
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class Scene:
    """All agents and all members, or else a sample of each."""

    instance: Instance
    view: View  # of `agents`, and then of the coalition's members at `places`
    agents: Agents
    places: Agents
    labels: Agents  # of all agents
    names: Sequence[Hashable]  # of the clusters, and of their centers
    centers: Floats  # where they are in the view; no rows if there are none
    wanted: Floats  # the same for the sites that the coalition wants
    wanted_names: Sequence[str]
    closed: Floats  # and for those that a repair closes
    closed_names: Sequence[str]
    stand_ins: bool  # whether a site is drawn at its nearest agent, for want of coordinates
    moved: Sequence[int] = ()  # the agents whose cluster a repair has changed
    opened: Sequence[int] = ()  # the centers that a repair opens

    @classmethod
    def of(
        cls,
        instance: Instance,
        labels: Agents,
        names: Sequence[Hashable],
        coalition: Agents,
        centers: Sites | None = None,
        wanted: Marked | None = None,
        closed: Marked | None = None,
    ) -> "Scene":
        agents, places = _sample(instance.n), _sample(len(coalition))
        rows = np.r_[agents, coalition[places]]
        further = [marked.sites for marked in (wanted, closed) if marked]
        sites = centers and reduce(Sites.followed_by, further, centers)
        coordinates = None if sites is None else sites.coordinates
        view = flat_view(instance, labels, coordinates, rows, len(agents))
        spots, stand_ins = np.empty((0, 2)), False
        if view.centers is not None:
            spots = view.centers.copy()
        elif sites:
            blocks = [(x.argmin(axis=1), x.min(axis=1)) for _, x in sites.blocks(sites.every, rows)]
            nearest, gaps = map(np.concatenate, zip(*blocks, strict=True))
            spots, stand_ins = view.points[nearest], bool(gaps.any())
        wanted_names, closed_names = (marked.names if marked else () for marked in (wanted, closed))
        present, sought, gone = np.split(spots, np.cumsum([len(centers or ()), len(wanted_names)]))
        if view.lined_up:
            gone[:, 1] = -1  # a line of their own, as they are nobody's nearest center
            if wanted:
                sought[:, 1] = view.points[len(agents) :, 1].mean()
        drawn = view, agents, places, labels, names, present
        return cls(instance, *drawn, sought, wanted_names, gone, closed_names, stand_ins)

    @property
    def members(self) -> Floats:
        """Where the coalition is in the view."""
        return self.view.points[len(self.agents) :]

    def spare_radius(self, spots: Floats, radius: float, rows: Agents | None) -> Floats | None:
        """Positive at those places in the view that are within `radius` of all of these rows, or
        by default of any member that is drawn. None if the view does not show the distances.
        """
        from scipy.spatial import KDTree

        instance, back = self.instance, self.view.back
        round_earth = instance.metric in ANGLE_UNITS
        if back is None or instance.points is None:
            return None
        if not round_earth and instance.metric != "euclidean":
            return None
        if round_earth:  # chords are in the order of their arcs
            spots = np.c_[(spots[:, 0] + 180) % 360 - 180, spots[:, 1].clip(-90, 90)]
            radius = 2 * np.sin(min(radius / (2 * EARTH_RADIUS), np.pi / 2))

        def embedded(points: Numbers) -> Floats:
            floats = points.astype(np.float64)
            return (
                unit_vectors(floats, instance.metric, instance.columns) if round_earth else floats
            )

        there = embedded(back(spots))
        if rows is None:
            turned = np.c_[(self.members[:, 0] + 180) % 360 - 180, self.members[:, 1]]
            members = embedded(back(turned if round_earth else self.members))
            return radius - KDTree(members).query(there, eps=0.002)[0]
        outline = _outermost(embedded(instance.points[rows[_sample(len(rows))]]))
        return radius - np.linalg.norm(there[:, None] - outline, axis=2).max(axis=1)


def _sample(count: int) -> Agents:
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_DOTS), replace=False))


def _outermost(points: Floats) -> Floats:
    """Of points that lie in a plane or near one, those that are farthest in some direction."""
    centered = points - points.mean(axis=0)
    plane = np.linalg.svd(centered, full_matrices=False)[2][:2]
    directions = np.array([np.cos(_OUTLINE), np.sin(_OUTLINE)])[: len(plane)]
    return points[np.unique((centered @ plane.T @ directions).argmax(axis=0))]
