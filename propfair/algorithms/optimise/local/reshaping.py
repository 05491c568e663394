"""Changes to a clustering that are too large for single moves."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.instance import Instance


@dataclass(frozen=True, eq=False)
class Shape:
    """The clustering to stay near, and the sizes to keep."""

    instance: Instance
    home: Agents
    least: Agents  # members of each cluster
    most: int
    effort: Effort

    def fitted(self, labels: Agents) -> Agents:
        """Any clustering, within the size limits and named so that most agents stay at home."""
        from scipy.optimize import linear_sum_assignment

        shared = np.zeros((labels.max() + 1, len(self.least)))
        np.add.at(shared, (labels, self.home), 1)
        theirs, ours = linear_sum_assignment(shared, maximize=True)
        name = shared.argmax(axis=1)
        name[theirs] = ours
        return self.within_limits(name[labels])

    def within_limits(self, labels: Agents) -> Agents:
        """Drain the clusters that are too large and fill the too small, by the cheapest moves."""
        labels, k = labels.copy(), len(self.least)
        sizes, totals = np.bincount(labels, minlength=k), None
        while (short := (sizes < self.least).any()) | (over := (sizes > self.most).any()):
            if totals is None:
                distances = self.instance.float_block(self.instance.everyone, self.effort)
                totals = (labels == np.arange(k)[:, None]) @ distances
            givers = sizes > (self.most if over else self.least)
            takers = np.flatnonzero(sizes < (self.least if short else self.most))
            agents = np.flatnonzero(givers[labels])
            now = totals[labels[agents], agents] / sizes[labels[agents]]
            added = totals[np.ix_(takers, agents)] / (sizes[takers, None] + 1) - now
            row, column = np.unravel_index(added.argmin(), added.shape)
            agent = agents[column]
            for cluster, change in ((labels[agent], -1), (takers[row], 1)):
                sizes[cluster] += change
                totals[cluster] += change * distances[agent]
            labels[agent] = takers[row]
        return labels

    def after_deviation(
        self, labels: Agents, group: Agents, squares: Floats, random: Generator
    ) -> Agents:
        """Give `group` a cluster, and make room by a cheap merger of two others.

        `squares` holds the squared distances, in units in which a move costs 1.
        """
        k = len(self.least)
        member = (labels == np.arange(k)[:, None]).astype(np.float64)
        member[:, group] = 0
        sizes, pairs = member.sum(axis=1), member @ squares @ member.T
        own = pairs.diagonal() / 2
        cost = own / np.maximum(sizes, 1)
        merged = (own[:, None] + own + pairs) / np.maximum(sizes[:, None] + sizes, 1)
        price = np.maximum(merged - cost[:, None] - cost, 0) + sizes[:, None]
        np.fill_diagonal(price, np.inf)
        freed, kept = divmod(int((price * random.lognormal(0, 0.5, price.shape)).argmin()), k)
        labels = np.where(labels == freed, kept, labels)
        labels[group] = freed
        return self.fitted(labels)
