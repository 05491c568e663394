"""What a plan chooses from.

A *site* is all the candidates at one location. It has a *slot* for each center that it may hold,
and a *plan* is k slots. A site's slots fill in order, so that no plan can be written in two ways.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from propfair.instances.arithmetic import Agents
from propfair.instances.sites import Sites

Plan: TypeAlias = tuple[int, ...]  # in rising order
Marks: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Slots:
    k: int
    site: Agents  # of each slot; it never falls
    candidate: Agents  # that each slot stands for
    kept: Marks  # the slots that every plan has
    current: Marks  # those that are open now
    site_of_candidate: Agents

    @classmethod
    def of(
        cls, candidates: Sites, k: int, keep: list[int], current: list[int], repeats: bool
    ) -> "Slots":
        """At each site the kept candidates come first, and then the current ones.

        Without `repeats` a second center at a site serves nobody, so it gets no slot of its own.
        """
        _, sites = np.unique(candidates.locations, return_inverse=True)
        supply, site_of = candidates.supply_up_to(k), sites.tolist()
        preferred = Counter(keep) | Counter(current)
        most = k if repeats or len(np.unique(sites[supply > 0])) < k else 1
        listed: defaultdict[int, list[int]] = defaultdict(list)
        for candidate in [*keep, *(Counter(current) - Counter(keep)).elements()]:
            listed[site_of[candidate]].append(candidate)
        for candidate in np.flatnonzero(supply).tolist():
            own = listed[site_of[candidate]]
            own += [candidate] * min(supply[candidate] - preferred[candidate], most - len(own))
        used = sorted(listed)
        renumbered = np.searchsorted(used, sites)
        chosen = np.array([candidate for site in used for candidate in listed[site][:k]])
        marked = _first_uses(chosen, keep), _first_uses(chosen, current)
        return cls(k, renumbered[chosen], chosen, *marked, renumbered)

    def __len__(self) -> int:
        return len(self.site)

    @cached_property
    def first(self) -> Agents:
        """Each site's first slot."""
        return np.flatnonzero(np.diff(self.site, prepend=-1))

    @cached_property
    def rank(self) -> Agents:
        """How many slots of its site come before each."""
        return np.arange(len(self)) - self.first[self.site]

    @cached_property
    def room(self) -> Agents:
        """How many slots each site has."""
        return np.bincount(self.site)

    def counts(self, plan: Iterable[int]) -> Agents:
        """The centers at each site."""
        return np.bincount(self.site[list(plan)], minlength=len(self.first))

    def filled(self, counts: Agents) -> Plan:
        """The slots that hold this many centers at each site."""
        return tuple(np.flatnonzero(self.rank < counts[self.site]).tolist())

    def holding(self, candidates: Iterable[int]) -> Marks:
        """The slots that these candidates fill, as far as there is room."""
        sites = self.site_of_candidate[list(candidates)]
        return self.rank < np.bincount(sites, minlength=len(self.first))[self.site]

    def indices(self, plan: Plan) -> list[int]:
        """The candidates that a plan opens, in rising order."""
        return sorted(self.candidate[list(plan)].tolist())

    def marks(self, plan: Iterable[int]) -> Marks:
        marked = np.zeros(len(self), dtype=bool)
        marked[list(plan)] = True
        return marked

    def best(self, merit: NDArray[np.floating] | Marks) -> Plan:
        """The plan of the kept slots and, after those, the ones with the most merit."""
        order = np.lexsort((self.rank, -merit.astype(float), ~self.kept))
        return self.filled(self.counts(order[: self.k]))


def _first_uses(candidates: Agents, wanted: list[int]) -> Marks:
    """The first slots of each wanted candidate, as many as it is wanted."""
    marked = np.zeros(len(candidates), dtype=bool)
    for candidate, times in Counter(wanted).items():
        marked[np.flatnonzero(candidates == candidate)[:times]] = True
    return marked
