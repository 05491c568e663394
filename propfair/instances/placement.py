"""Agents with centers, and the candidates that those were chosen from."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota
from propfair.instances.sites import Sites
from propfair.instances.weights import Copies


@dataclass(frozen=True, eq=False, repr=False)
class Placement:
    instance: Instance
    centers: Sites
    candidates: Sites | None  # None in the unconstrained setting
    quota: Quota
    k_inferred: bool
    center_names: Sequence[Hashable] = ()  # by default their positions

    @property
    def k(self) -> int:
        return self.quota.k

    @cached_property
    def sizes(self) -> Copies:
        """The least weight that is owed 1, 2, … seats, for as many as the population is owed."""
        return self.quota.sizes[: self.quota.seats(self.quota.population)]

    @property
    def center_distances(self) -> Numbers:
        """A row per agent and a column per center, in the units of the instance."""
        return self.measure(UNLIMITED)

    def measure(self, effort: Effort) -> Numbers:
        """`center_distances`, which the first call computes so that it can be stopped."""
        if "_distances" not in vars(self):
            vars(self)["_distances"] = np.ascontiguousarray(self.centers.table(effort))
        return vars(self)["_distances"]

    @cached_property
    def current_loss(self) -> Numbers:
        """Each agent's distance to its nearest center."""
        return self.center_distances.min(axis=1)

    @property
    def labels(self) -> Agents:
        """Each agent's nearest center, the first on ties."""
        return self.center_distances.argmin(axis=1)

    @property
    def names(self) -> Sequence[Hashable]:
        return self.center_names or range(len(self.centers))

    @property
    def agents(self) -> Sites:
        return Sites.at_agents(self.instance)

    @cached_property
    def chosen(self) -> Agents:
        """The candidate that each center is. It refuses centers that could not be chosen from k
        or more candidates, if there are any.
        """
        if self.candidates is None:
            return self.centers.every[:0]
        check_enough(self.candidates, self.k)
        count, both = len(self.candidates), self.candidates.followed_by(self.centers)
        places, locations = both.places, both.locations
        left, copies = self.candidates.supply_up_to(self.k), defaultdict(list)
        at_centers = np.flatnonzero((left > 0) & np.isin(locations[:count], locations[count:]))
        for candidate, location in zip(
            at_centers.tolist(), locations[at_centers].tolist(), strict=True
        ):
            copies[location].append(candidate)
        chosen = []
        for center, location in enumerate(locations[count:].tolist()):
            if location not in copies:
                raise InputError(
                    f"center {center} (counting from 0) is not one of the candidates, as this "
                    'axiom requires: add it to them, or choose the candidates "agents+centers"'
                    + ". A row of weight 0 is no candidate"
                    * (location < count)
                )
            if not copies[location]:
                raise InputError(
                    f"center {center} (counting from 0) repeats candidate {location}, but each "
                    "candidate can be chosen once: list it as often as it may be chosen"
                )
            own = [c for c in copies[location] if places[c] == places[count + center]]
            chosen.append((own or copies[location])[0])
            left[chosen[-1]] -= 1
            if not left[chosen[-1]]:
                copies[location].remove(chosen[-1])
        return np.array(chosen, dtype=np.intp)

    def in_floats(self) -> "Placement":
        """The same, with ties to a tolerance."""
        if (instance := self.instance.in_floats()) is self.instance:
            return self
        candidates = self.candidates and self.candidates.in_floats(instance)
        centers = self.centers.in_floats(instance)
        return replace(self, instance=instance, centers=centers, candidates=candidates)


def check_enough(candidates: Sites, k: int) -> None:
    if (count := candidates.supply_up_to(k).sum()) < k:
        raise InputError(f"there are fewer candidates ({count}) than k = {k}")
