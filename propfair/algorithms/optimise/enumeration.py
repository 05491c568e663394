"""Every clustering of a small instance, from which deviating groups strike out rows.

Agents at one location are interchangeable, so a cluster is a count for each location: a number
in mixed radix. A clustering is a row of k such numbers that never rise.
"""

import math
from functools import cache
from itertools import combinations

import numpy as np

from propfair.algorithms.optimise.demands import Demand, demands
from propfair.algorithms.optimise.judge import Threat
from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, float_above
from propfair.instances.instance import Instance
from propfair.models.loss import group_losses

MAX_CLUSTERS = 2**18
MAX_ENTRIES = 20_000_000  # of the table of clusterings, before equal ones are removed


def list_clusterings(counts: list[int], k: int, effort: Effort) -> Agents | None:
    """Each way to split these counts into k clusters, empty ones included; None if too many."""
    if math.prod(count + 1 for count in counts) > MAX_CLUSTERS:
        return None
    rows: Numbers = np.zeros((1, k), dtype=np.int32)
    for count in counts:
        effort.check()
        ways = math.comb(count + k - 1, k - 1)
        if max(len(rows), 20) * ways * k > MAX_ENTRIES:
            return None
        bars = np.array(list(combinations(range(count + k - 1), k - 1)), dtype=np.int32)
        shares = np.diff(bars.reshape(ways, k - 1), prepend=-1, append=count + k - 1) - 1
        rows = (rows[:, None] * (count + 1) + shares.astype(np.int32)).reshape(-1, k)
        rows = rows[(rows[:, :-1] >= rows[:, 1:]).all(axis=1)]
    return rows


class Enumeration:
    """The clusterings that no threat so far has ruled out. Levels must never rise."""

    def __init__(
        self, instance: Instance, places: list[Agents], rows: Agents, effort: Effort
    ) -> None:
        self.instance, self.places, self.rows, self.effort = instance, places, rows, effort
        self.position = {int(agents[0]): index for index, agents in enumerate(places)}
        radix = [len(agents) + 1 for agents in places]
        self.counts = np.indices(radix, dtype=np.int32).reshape(len(places), -1)  # [place, cluster]
        self.sizes = self.counts.sum(axis=0)
        self.totals, self.own_losses = cache(self._totals), cache(self._own_losses)
        self.random = np.random.default_rng(0)

    def propose(self, threats: list[Threat], level: Number) -> Agents | None:
        """Strike out what these threats gain `level` against, and pick one of the rest."""
        for threat in threats:
            blocked = np.arange(len(self.rows))
            for demand in demands(self.instance, threat, level):
                blocked = blocked[self._discontent(demand, self.rows[blocked]) >= demand.members]
            self.rows = np.delete(self.rows, blocked, axis=0)
        if not len(self.rows):
            return None
        row = self.rows[self.random.integers(len(self.rows))]
        labels = np.empty(self.instance.n, dtype=np.intp)
        for agents, counts in zip(self.places, self.counts, strict=True):
            labels[agents] = np.repeat(np.arange(len(row)), counts[row])
        return labels

    def _discontent(self, demand: Demand, rows: Agents) -> Agents:
        """How many agents at the demand's location are not content, in each clustering."""
        place = self.position[demand.location]
        clusters, back = np.arange(len(self.sizes)), rows
        if rows.size < len(clusters):
            clusters, back = rows.ravel(), np.arange(rows.size).reshape(rows.shape)
        totals = self.totals(place, demand.loss)[clusters]
        if demand.limit == 0:
            discontent = totals > 0
        else:
            discontent = totals >= self._limits(demand, totals.dtype)[self.sizes[clusters]]
        return (self.counts[place, clusters] * discontent)[back].sum(axis=1)

    def _limits(self, demand: Demand, kind: np.dtype[np.generic]) -> Numbers:
        """The limit on a total, by cluster size. A float is at least x if it is x rounded up."""
        sizes = range(self.instance.n + 1)
        limits = [demand.limit * (max(1, s) if demand.loss == "average" else 1) for s in sizes]
        return np.array(limits if kind.kind == "O" else list(map(float_above, limits)), dtype=kind)

    def _totals(self, place: int, loss: str) -> Numbers:
        """A location's loss in each cluster; for average loss, before the division."""
        if loss == "arbitrary":
            totals = np.zeros(len(self.sizes), dtype=object)
            for cluster in np.flatnonzero(self.counts[place]):
                self.effort.check()
                totals[cluster] = self.own_losses(int(cluster))[place]
            return totals
        row = self.instance.unit_matrix[self.places[place][0]]
        totals = np.zeros(1, dtype=row.dtype)
        for agents in self.places:
            counts = np.arange(len(agents) + 1).astype(row.dtype)
            if loss == "max":
                totals = np.maximum.outer(totals, np.minimum(counts, 1) * row[agents[0]]).ravel()
            else:
                totals = np.add.outer(totals, counts * row[agents[0]]).ravel()
        return totals

    def _own_losses(self, cluster: int) -> dict[int, Number]:
        """With arbitrary losses each agent is a location of its own."""
        members = np.flatnonzero(self.counts[:, cluster])
        losses = group_losses(self.instance, members, "arbitrary")
        return dict(zip(members.tolist(), losses.tolist(), strict=True))
