"""Changes to a clustering that are too large for single moves."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from propfair.algorithms.costs import kmeans_cost
from propfair.effort import Effort, OutOfTime
from propfair.errors import InputError
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.instance import Instance
from propfair.instances.weights import Copies
from propfair.models.linear import LinearModel
from propfair.models.question import Status
from propfair.solvers.integer import finished


@dataclass(frozen=True, eq=False)
class Shape:
    """The clustering to stay near, and the sizes to keep."""

    instance: Instance
    home: Agents
    least: Agents  # copies in each cluster
    most: int
    effort: Effort
    move_weight: float = 1.0  # 0 if only the cost counts

    def energy(self, labels: Agents) -> float:
        """Moving 1% of the agents weighs `move_weight` times as much as 1% more k-means cost."""
        moved = self.instance.weight(np.flatnonzero(labels != self.home)) / self.instance.population
        cost = kmeans_cost(self.instance, labels, self.effort)
        return self.move_weight * moved + (math.log(cost) if cost else -math.inf)

    def fitted(self, labels: Agents) -> Agents:
        """Any clustering, within the size limits and named so that most agents stay at home."""
        from scipy.optimize import linear_sum_assignment

        shared = np.zeros((labels.max() + 1, len(self.least)))
        np.add.at(shared, (labels, self.home), self.instance.copies)
        theirs, ours = linear_sum_assignment(shared, maximize=True)
        name = shared.argmax(axis=1)
        name[theirs] = ours
        return self.within_limits(name[labels])

    def within_limits(self, labels: Agents) -> Agents:
        """Drain the clusters that are too large and fill the too small, by the cheapest moves."""
        labels, k, copies = labels.copy(), len(self.least), self.instance.copies
        sizes, totals = np.bincount(labels, copies, k).astype(np.int64), None
        while (short := (sizes < self.least).any()) | (over := (sizes > self.most).any()):
            if totals is None:
                totals = self._members_distances(labels)
            givers = sizes > (self.most if over else self.least)
            takers = np.flatnonzero(sizes < (self.least if short else self.most))[:, None]
            agents = np.flatnonzero(givers[labels])
            own, moving = labels[agents], copies[agents]
            helps = (
                self._worsening(sizes, own, -moving) + self._worsening(sizes, takers, moving) < 0
            )
            if not helps.any():  # only unequal weights can be stuck
                return self._packed.copy()
            now = totals[own, agents] / sizes[own]
            added = np.where(helps, totals[takers, agents] / (sizes[takers] + moving) - now, np.inf)
            row, column = np.unravel_index(added.argmin(), added.shape)
            giver, taker, movers = own[column], takers[row, 0], agents[[column]]
            if not self.instance.is_dense:  # a good part of what these two need, in one step
                room = sizes[giver] - (self.most if over else self.least[giver])
                room = min(room, (self.least[taker] if short else self.most) - sizes[taker])
                ranked = np.flatnonzero((own == giver) & helps[row])
                ranked = agents[ranked[added[row, ranked].argsort(kind="stable")]]
                movers = ranked[: max(1, int(copies[ranked].cumsum().searchsorted(room // 2)))]
            for piece, block in self.instance.blocks(self.instance.everyone, movers, self.effort):
                change = self.instance.floats_below(block) @ copies[movers]
                totals[giver, piece] -= change
                totals[taker, piece] += change
            sizes[[giver, taker]] += np.array([-1, 1]) * copies[movers].sum()
            labels[movers] = taker
        return labels

    def _members_distances(self, labels: Agents) -> Floats:
        """For each cluster and agent, the sum of the agent's distances to the members."""
        instance, members = self.instance, self._members(labels)
        blocks = instance.blocks(instance.everyone, instance.everyone, self.effort)
        return np.hstack([members @ instance.floats_below(block).T for _, block in blocks])

    def _members(self, labels: Agents) -> Floats:
        """The copies of each agent in each cluster."""
        return (labels == np.arange(len(self.least))[:, None]) * self.instance.copies.astype(float)

    def _worsening(self, sizes: Copies, clusters: Agents, changes: Copies) -> Copies:
        """How much further outside their limits these changes would put these clusters."""
        least, old = self.least[clusters], sizes[clusters]
        before, after = (abs(x - np.clip(x, least, self.most)) for x in (old, old + changes))
        return after - before

    @cached_property
    def _packed(self) -> Agents:
        """Some clustering within the limits. With weights that is bin packing."""
        from propfair.solvers.engines import cpsat

        model, copies, k = LinearModel(), self.instance.copies.tolist(), len(self.least)
        member = np.array([model.variable(f"in_{x}") for x in range(len(copies) * k)]).reshape(
            -1, k
        )
        for choices in member.tolist():
            model.at_most(choices, 1)
            model.at_least(choices, 1)
        for cluster, least in zip(member.T.tolist(), self.least.tolist(), strict=True):
            model.at_most(cluster, self.most, copies)
            model.at_least(cluster, least, copies)
        solution = finished(cpsat.solve(model, self.effort))
        if solution.status is Status.NONE:
            raise InputError("no clustering that keeps each row whole meets the size limits")
        if solution.values is None:
            raise OutOfTime("time ran out before any clustering was found within the size limits")
        return np.array(solution.values)[member].argmax(axis=1)

    def after_deviation(
        self, labels: Agents, group: Agents, squares: Floats, random: Generator
    ) -> Agents:
        """Give `group` a cluster, and make room by a cheap merger of two others.

        `squares` holds the squared distances, in units in which a move costs 1.
        """
        k, member = len(self.least), self._members(labels)
        member[:, group] = 0
        sizes, pairs = member.sum(axis=1), member @ squares @ member.T
        own = pairs.diagonal() / 2
        cost = own / np.maximum(sizes, 1)
        merged = (own[:, None] + own + (pairs + pairs.T) / 2) / np.maximum(
            sizes[:, None] + sizes, 1
        )
        moves = sizes * self.instance.n / self.instance.population
        price = np.maximum(merged - cost[:, None] - cost, 0) + self.move_weight * moves[:, None]
        np.fill_diagonal(price, np.inf)
        freed, kept = divmod(int((price * random.lognormal(0, 0.5, price.shape)).argmin()), k)
        labels = np.where(labels == freed, kept, labels)
        labels[group] = freed
        return self.fitted(labels)
