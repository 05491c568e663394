"""A list of all clusterings, from which deviating groups strike out rows."""

from functools import cache

import numpy as np

from propfair.algorithms.optimise.judge import Demand, Judge, Threat
from propfair.instances.arithmetic import Agents, Number, Numbers, float_above
from propfair.instances.group import Group


class Enumeration:
    """The clusterings that no threat so far has ruled out. Levels must never rise."""

    def __init__(self, judge: Judge, places: list[Agents], rows: Agents) -> None:
        self.judge, self.instance, self.places, self.rows = judge, judge.instance, places, rows
        self.agents = np.concatenate(places)
        self.home = np.unique(self.instance.locations, return_inverse=True)[1]  # each agent's place
        radix = [len(agents) + 1 for agents in places]
        self.counts = np.indices(radix, dtype=np.int32).reshape(len(places), -1)  # [place, cluster]
        self.sizes = self.counts.sum(axis=0)
        self.totals, self.losses = cache(self._totals), cache(self._losses)
        self.random = np.random.default_rng(0)
        self.threats: list[Threat] = []

    def propose(self, threats: list[Threat], level: Number) -> Agents | None:
        """Strike out what these threats gain `level` against, and pick one of the rest."""
        if not self.judge.is_compiled:
            self.threats[:0] = threats
            return self._next_unblocked(level)
        for threat in threats:
            blocked = np.arange(len(self.rows))
            for demand in threat.demands(self.instance, level):
                blocked = blocked[self._discontent(demand, self.rows[blocked]) >= demand.members]
            self.rows = np.delete(self.rows, blocked, axis=0)
        left = len(self.rows)
        return self._labels(self.rows[self.random.integers(left)]) if left else None

    def _labels(self, row: Agents) -> Agents:
        labels = np.empty(self.instance.n, dtype=np.intp)
        clusters = np.arange(len(self.places) * len(row)) % len(row)
        labels[self.agents] = clusters.repeat(self.counts[:, row].ravel())
        return labels

    def _next_unblocked(self, level: Number) -> Agents | None:
        """With no shortcut to go by, try the threats on one row after another."""
        gain, home = self.judge.axiom.rule_for(self.instance).gain, self.home
        while len(self.rows):
            self.judge.effort.check()
            row, self.rows = self.rows[-1], self.rows[:-1]
            labels = self._labels(row)
            for tried, (loss, members, offers) in enumerate(self.threats):
                which = self.judge.losses.index(loss)  # a user's loss may not be hashable
                seats = zip(row[labels[members]].tolist(), home[members].tolist(), strict=True)
                before = np.array(
                    [self.losses(which, x)[place] for x, place in seats], offers.dtype
                )
                if gain(before, offers) >= level:
                    self.threats.insert(0, self.threats.pop(tried))
                    break
            else:
                return labels
        return None

    def _losses(self, which: int, cluster: int) -> dict[int, Number]:
        """The loss at each location that has a member in the cluster."""
        loss, counts = self.judge.losses[which], self.counts[:, cluster]
        members = np.concatenate([x[:count] for x, count in zip(self.places, counts, strict=True)])
        homes = np.arange(len(counts)).repeat(counts).tolist()
        return dict(zip(homes, loss.in_group(self.instance, Group(members)).tolist(), strict=True))

    def _discontent(self, demand: Demand, rows: Agents) -> Agents:
        """How many agents at the demand's location are not content, in each clustering."""
        place = int(self.home[demand.location])
        clusters, back = np.arange(len(self.sizes)), rows
        if rows.size < len(clusters):
            clusters, back = rows.ravel(), np.arange(rows.size).reshape(rows.shape)
        totals = self.totals(place, demand.averaged)[clusters]
        if demand.limit == 0:
            discontent = totals > 0
        else:
            discontent = totals >= self._limits(demand, totals.dtype)[self.sizes[clusters]]
        return (self.counts[place, clusters] * discontent)[back].sum(axis=1)

    def _limits(self, demand: Demand, kind: np.dtype[np.generic]) -> Numbers:
        """The limit on a total, by cluster size. A float is at least x if it is x rounded up."""
        sizes = range(self.instance.n + 1)
        limits = [demand.limit * (max(1, s) if demand.averaged else 1) for s in sizes]
        return np.array(limits if kind.kind == "O" else list(map(float_above, limits)), dtype=kind)

    def _totals(self, place: int, averaged: bool) -> Numbers:
        """A location's loss in each cluster; for average loss, before the division."""
        row = self.instance.unit_matrix[self.places[place][0]]
        totals = np.zeros(1, dtype=row.dtype)
        for agents in self.places:
            counts = np.arange(len(agents) + 1).astype(row.dtype)
            combine, copies = (np.add, counts) if averaged else (np.maximum, np.minimum(counts, 1))
            totals = combine.outer(totals, copies * row[agents[0]]).ravel()
        return totals
