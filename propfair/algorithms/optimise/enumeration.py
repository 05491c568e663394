"""A list of all clusterings, from which deviating groups strike out rows."""

from functools import cache

import numpy as np

from propfair.algorithms.optimise.judge import Demand, Judge, Threat
from propfair.algorithms.optimise.tally import Tally
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import Group
from propfair.instances.scaled_comparison import as_integers, weighed


class Enumeration:
    """The clusterings that no threat so far has ruled out. Levels must never rise."""

    def __init__(self, judge: Judge, rows: Agents) -> None:
        self.judge, self.instance, self.rows = judge, judge.instance, rows
        self.alike, self.agents = judge.rows_by_kind, np.concatenate(judge.rows_by_kind)
        radix = [len(agents) + 1 for agents in self.alike]
        self.counts = np.indices(radix, dtype=np.int32).reshape(len(radix), -1)  # [kind, cluster]
        copies = self.instance.copies[[agents[0] for agents in self.alike]]
        self.sizes = np.maximum(copies @ self.counts, 1).astype(np.float64)  # as divisors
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
            for demand in threat.demands(self.judge.kinds, level):
                blocked = blocked[self._discontent(demand, self.rows[blocked]) >= demand.members]
            self.rows = np.delete(self.rows, blocked, axis=0)
        left = len(self.rows)
        return self._labels(self.rows[self.random.integers(left)]) if left else None

    def _labels(self, row: Agents) -> Agents:
        labels = np.empty(self.instance.n, dtype=np.intp)
        clusters = np.arange(len(self.alike) * len(row)) % len(row)
        labels[self.agents] = clusters.repeat(self.counts[:, row].ravel())
        return labels

    def _next_unblocked(self, level: Number) -> Agents | None:
        """With no shortcut to go by, try the threats on one row after another."""
        rule, kinds = self.judge.axiom.rule_for(self.instance), self.judge.kinds
        while len(self.rows):
            self.judge.effort.check()
            row, self.rows = self.rows[-1], self.rows[:-1]
            labels = self._labels(row)
            for tried, (loss, group, offers) in enumerate(self.threats):
                members = group.agents
                which = self.judge.losses.index(loss)  # a user's loss may not be hashable
                seats = zip(row[labels[members]].tolist(), kinds[members].tolist(), strict=True)
                before = np.array([self.losses(which, x)[kind] for x, kind in seats], offers.dtype)
                if rule.of_group(self.instance, group, before, offers) >= level:
                    self.threats.insert(0, self.threats.pop(tried))
                    break
            else:
                return labels
        return None

    def _losses(self, which: int, cluster: int) -> dict[int, Number]:
        """The loss of each kind that has a member in the cluster."""
        loss, counts = self.judge.losses[which], self.counts[:, cluster]
        members = np.concatenate([x[:count] for x, count in zip(self.alike, counts, strict=True)])
        kinds = self.judge.kinds[members].tolist()
        return dict(zip(kinds, loss.in_group(self.instance, Group(members)).tolist(), strict=True))

    def _discontent(self, demand: Demand, rows: Agents) -> Agents:
        """How many agents of the demand's kind are not content, in each clustering."""
        clusters, back = np.arange(len(self.sizes)), rows
        if rows.size < len(clusters):
            clusters, back = rows.ravel(), np.arange(rows.size).reshape(rows.shape)
        if not len(clusters):
            return clusters
        totals = self.totals(demand.kind, demand.tally is not Tally.MAX)[clusters]
        divisors = self.sizes[clusters] if demand.tally is Tally.AVERAGE else np.ones(1)
        discontent = (totals > 0) & np.greater_equal(*weighed(totals, divisors, demand.limit))
        return (self.counts[demand.kind, clusters] * discontent)[back].sum(axis=1)

    def _totals(self, kind: int, summed: bool) -> Numbers:
        """The sum or the largest of a kind's distances to the copies in each cluster."""
        instance = self.instance
        row = instance.unit_matrix[self.alike[kind][0]]
        if instance.exact and int(row.max()) * instance.population >= 2**53:
            row = as_integers(row)
        totals = np.zeros(1, dtype=row.dtype)
        for agents in self.alike:
            copies = (np.arange(len(agents) + 1) * instance.copies[agents[0]]).astype(row.dtype)
            combine, copies = (np.add, copies) if summed else (np.maximum, np.minimum(copies, 1))
            totals = combine.outer(totals, copies * row[agents[0]]).ravel()
        return totals
