"""A placement with one weighted row for all the copies of an agent, and the way back."""

from dataclasses import dataclass, replace

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.merged import Merged
from propfair.instances.placement import Placement
from propfair.instances.sites import Sites


@dataclass(frozen=True, eq=False)
class MergedPlacement:
    """In `placement` every row has weight, and every candidate may be chosen at least once."""

    placement: Placement
    rows: Merged
    candidates: Agents | None = None  # the original position of each; None if they are the same

    @classmethod
    def of(cls, original: Placement) -> "MergedPlacement":
        rows = _merged_rows(original)
        if rows.instance is original.instance:
            return cls(original, rows)
        if original.candidates is None:
            centers = _seen_by(rows, original.centers)
            return cls(replace(original, instance=rows.instance, centers=centers), rows)
        kept = _first_copies(original.candidates, original.k)
        offered = original.candidates.take(kept)
        both = _seen_by(rows, offered.followed_by(original.centers))
        candidates, centers = map(both.take, np.split(both.every, [len(kept)]))
        merged = replace(original, instance=rows.instance, centers=centers, candidates=candidates)
        return cls(merged, rows, kept)


def _merged_rows(placement: Placement) -> Merged:
    instance, everyone = placement.instance, placement.instance.everyone
    if instance.agents is everyone:  # copies are equally far from a center, which is quick to see
        distances = np.sort(placement.centers.block(everyone[:1], everyone)[0])
        if (distances[1:] != distances[:-1]).all():
            return Merged(instance, instance, everyone, everyone)
    rows = Merged.of(instance)
    if rows.instance is instance or (kinds := placement.given_distances()) is None:
        return rows
    return Merged.of(instance, kinds)


def _first_copies(candidates: Sites, k: int) -> Agents:
    """The candidates that make up the first k at each location. No axiom has a use for more."""
    order = np.argsort(candidates.locations, kind="stable")
    locations, supply = candidates.locations[order], candidates.supply_up_to(k)[order]
    before = supply.cumsum() - supply
    earlier = before - before[locations.searchsorted(locations)]
    return np.sort(order[(supply > 0) & (earlier < k)])


def _seen_by(rows: Merged, sites: Sites) -> Sites:
    """The same sites, with their distances to the merged rows."""
    further = np.setdiff1d(sites.places, rows.leaders)
    old = np.concatenate([rows.leaders, further])
    order = old.argsort()
    places = order[old[order].searchsorted(sites.places)]
    moved = replace(Sites.at_agents(rows.instance).at(places), supply=sites.supply)
    if sites.space is not None:
        space = replace(sites.space, coordinates=sites.space.coordinates[old])
        points = None if sites.points is None else sites.points[old]
        return replace(moved, points=points, space=space)
    if not len(further):
        return replace(moved, space=None)
    extra = sites.at(further).block(np.arange(len(further)), rows.leaders)
    return replace(moved, space=None, extra=extra)
