"""A placement with one weighted row for all the copies of an agent, and the way back."""

from dataclasses import dataclass, replace

import numpy as np

from propfair.instances.arithmetic import Agents
from propfair.instances.group import copies_before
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
            centers = rows.moved(original.centers)
            return cls(replace(original, instance=rows.instance, centers=centers), rows)
        kept = _first_copies(original.candidates, original.k)
        offered = original.candidates.take(kept)
        both = rows.moved(offered.followed_by(original.centers))
        candidates, centers = map(both.take, np.split(both.every, [len(kept)]))
        merged = replace(original, instance=rows.instance, centers=centers, candidates=candidates)
        return cls(merged, rows, kept)


def _merged_rows(placement: Placement) -> Merged:
    instance, everyone = placement.instance, placement.instance.everyone
    if instance.agents is everyone:  # copies are equally far from a center, which is quick to see
        distances = np.sort(placement.centers.block(everyone[:1], everyone)[0])
        if (distances[1:] != distances[:-1]).all():
            return Merged(instance, instance, everyone, everyone)
    return Merged.among(instance, placement.centers, placement.candidates)


def _first_copies(candidates: Sites, k: int) -> Agents:
    """The candidates that make up the first k at each location. No axiom has a use for more."""
    order = np.argsort(candidates.locations, kind="stable")
    locations, supply = candidates.locations[order], candidates.supply_up_to(k)[order]
    earlier = copies_before(locations, supply)
    return np.sort(order[(supply > 0) & (earlier < k)])
