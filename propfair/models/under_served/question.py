"""The question behind PRF: a large, tight group that touches too few centers.

The group's radius is the distance within which it does touch `seats` centers: one of the distances
from an agent to a center. Those are searched in windows. Within a window the question is relaxed,
so that nothing in it depends on the radius: a center counts as touched only if it is nearer than
the least radius, and the group is tight if it is so for the greatest.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import Group
from propfair.instances.instance import Instance
from propfair.instances.quota import Quota
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.instances.seats import whole_seat_price
from propfair.instances.sites import Sites
from propfair.instances.weights import Copies
from propfair.models.linear import MAX_TERMS, Program, TooLarge
from propfair.models.question import Question
from propfair.models.radius_rank import RadiusRank
from propfair.models.under_served.bitset_peeling import Rivals
from propfair.models.under_served.bitset_tables import packed, transposed
from propfair.models.under_served.farthest import farthest, most_shared, too_far
from propfair.models.under_served.window import RelaxedWindow, Window, union_of

MAX_PAIRS = 1 << 31  # of an agent and a spot in one window, at two bits each
_SPLITS = 4


@dataclass(eq=False)
class UnderServed(Question):
    """Are there agents who weigh `size` and a radius r such that fewer than `seats` centers are
    nearer than r to a member, while all members are nearer than r/alpha to each other or, if
    `discrete`, to `seats` of the spots? A spot counts as often as it may be chosen.
    """

    kernel, has_program, size_suffices = "under_served", True, True

    reach: Numbers  # from every agent to every center
    own_radius: Numbers  # of each agent alone, which no group with that agent exceeds
    spots: Sites  # the candidates if `discrete`, else the agents
    discrete: bool
    seats: int
    size: int
    alpha: Number
    windows: list[Window]  # not yet refuted, at this alpha or any higher one: engines remove them
    tightest: Numbers | None = None  # for each spot, the distance to its `size`-th agent
    anchored: bool = True  # whether to ask for a member at the radius, which no proof rule does

    @cached_property
    def agents(self) -> Agents:  # type: ignore[override]
        present = np.zeros(len(self.reach), dtype=bool)
        for window in self.windows:
            present[window.agents] = True
        return np.flatnonzero(present)

    def radius(self, group: Agents) -> Number:
        return np.sort(self.reach[group].min(axis=0))[self.seats - 1]

    def spread(self, group: Agents, effort: Effort = UNLIMITED) -> Number:
        """The diameter, or the least distance within which the group shares `seats` spots."""
        if self.discrete:
            return most_shared(self.spots, group, self.seats, effort)[1][-1]
        return farthest(self.spots, group, group, effort).max()

    @property
    def instance(self) -> Instance:  # type: ignore[override]
        return self.spots.instance

    @property
    def weighted(self) -> bool:
        return self.instance.weighting is not None

    @cached_property
    def supply(self) -> Copies:
        """For how many of the seats each spot can stand."""
        return self.spots.supply_up_to(self.seats)

    def accepts(self, group: Group, effort: Effort = UNLIMITED) -> bool:
        if group.weight_in(self.instance) < self.size or (radius := self.radius(group.agents)) == 0:
            return False
        return bool(self.spread(group.agents, effort) <= farthest_gaining(radius, self.alpha))

    def radii(self, window: Window) -> Numbers:
        """The radii that a group in this window can have, in rising order."""
        reach, possible = self._critical_pairs(window)
        return np.unique(reach[possible])

    def _critical_pairs(self, window: Window) -> tuple[Numbers, Numbers]:
        """The distances from the window's agents to its centers, and which can be the radius."""
        reach = self.reach[window.agents][:, window.centers]
        within = (reach >= window.low) & (reach <= window.high)
        return reach, within & (reach > 0) & (reach <= self.own_radius[window.agents, None])

    def split(self, window: Window) -> list[Window]:
        """The lower and the upper half of the radii; the window alone if it has just one."""
        radii = self.radii(window)
        halves = [half for half in np.array_split(radii, 2) if len(half)]
        return [replace(window, low=half[0], high=half[-1]) for half in halves]

    def peeled(self, window: Window, effort: Effort) -> RelaxedWindow | None:
        """The window's relaxed question after peeling, or None if that refutes it."""
        if window.high == 0:
            return None
        limit = farthest_gaining(window.high, self.alpha)
        agents, spots = window.agents[self.own_radius[window.agents] >= window.low], window.spots
        if self.tightest is not None and self.discrete:
            spots = spots[self.tightest[spots] <= limit]
        elif self.tightest is not None:
            agents = agents[self.tightest[agents] <= limit]
        spots = spots if self.discrete else agents
        if self.instance.weight(agents) < self.size or self.supply[spots].sum() < self.seats:
            return None
        window = replace(window, agents=agents, spots=spots)
        if len(agents) * len(spots) > MAX_PAIRS:
            return RelaxedWindow(window, None, np.empty((3, 0), dtype=np.int64))
        return self._relaxation(window, limit, effort).peeled(effort)

    def _relaxation(self, window: Window, limit: Number, effort: Effort) -> RelaxedWindow:
        reach, critical = self._critical_pairs(window)
        touching, count = reach < window.low, len(window.agents)
        of_spot = too_far(self.spots, window.spots, window.agents, limit, effort)
        rivals = Rivals(
            self.size,
            self.reach.shape[1] - self.seats + 1,
            self.seats if self.discrete else 0,
            packed(touching.T),
            packed(touching),
            of_spot,
            transposed(of_spot, count) if self.discrete else of_spot,
            packed(critical.any(axis=1) | (not self.anchored)),
            self.instance.copies[window.agents] if self.weighted else None,
            self.supply[window.spots] if self.weighted else None,
        )
        counts = np.array([count, len(window.centers), len(window.spots) * self.discrete])
        return RelaxedWindow(window, rivals, packed(np.arange(counts.max()) < counts[:, None]))

    def presolved(self, effort: Effort) -> Self | None:
        """Halve and peel the windows a few times. That is done in place, as it stays valid."""
        splits = 1 if effort.solver in ("auto", "bnb") else _SPLITS  # bnb goes on by itself
        for _ in range(splits if len(self.windows) == 1 else 0):
            halves = [half for window in self.windows for half in self.split(window)]
            relaxed = [self.peeled(half, effort) for half in halves]
            self.windows[:] = [left.narrowed for left in relaxed if left is not None]
            effort.check()
        return replace(self) if self.windows else None

    def program(self, effort: Effort = UNLIMITED, quota: Quota | None = None) -> Program:
        """An exact model, which docs/centers.md has in formulas. With a `quota`, it is for any
        number of seats from this question's own up.
        """
        window, k = union_of(self.windows), self.reach.shape[1]
        spots = window.spots if self.discrete else window.agents
        if len(window.agents) * (len(spots) + k) > MAX_TERMS:
            raise TooLarge
        reach = self.reach[window.agents][:, window.centers]
        radii = np.unique(reach[reach > 0]) if quota else self.radii(window)
        rank = RadiusRank(window.agents, radii, self.alpha)
        model, joins, copies = rank.model, rank.joins, self.instance.copies[window.agents]
        seats = model.variable("seats", self.seats, k if quota else self.seats)
        if quota:
            price, each = whole_seat_price(quota).as_integer_ratio()
            model.at_least([*joins, seats], 0, [*(each * x for x in copies.tolist()), -price])
        else:
            model.at_least(joins, self.size, copies.clip(0, self.size).tolist())
        avoided = [model.variable(f"avoided_{center}") for center in window.centers.tolist()]
        model.at_least([*avoided, seats], k + 1)
        for center, distances in zip(avoided, reach.T, strict=True):
            rank.not_above(distances, when=center)
        shared, spans = joins, self.spots.block(spots, window.agents)
        if self.discrete:
            shared = [model.variable(f"shared_{spot}") for spot in spots.tolist()]
            supply = self.spots.supply_up_to(k if quota else self.seats)[spots]
            model.at_least([*shared, seats], 0, [*supply.tolist(), -1])
        for spot, distances in zip(shared, spans if self.discrete else np.triu(spans), strict=True):
            effort.check()
            rank.gains_over(distances, when=spot)
        return rank.program
