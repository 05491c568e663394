"""Where the local search starts from, and on which agents it works."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.peeling import Peeler
from propfair.models.below_limits.question import LossQuestion

_SAMPLE = 1000  # agents; a larger instance gets its starts from a sample
_SMALL = 300  # agents; up to here branch and bound finds groups sooner than more starts would


class GroupGuesser:
    def __init__(self, root: LossQuestion, stakes: Floats, promise: Floats, effort: Effort) -> None:
        """`promise` says for each agent how much a group around it might gain."""
        self.root, self.stakes, self.promise = root, stakes, promise
        self.instance, self.size, self.effort = root.instance, root.size, effort

    def groups(self, start: Agents | None) -> Iterator[Agents]:
        """Good groups: from `start`, or from the most promising places."""
        if start is not None:
            yield self._improved(start)[0]
            return
        n = self.instance.n
        thorough = n > _SMALL or self.effort.solver not in ("auto", "bnb")
        if thorough:
            group = self._from_sample()
            if n > _SAMPLE:
                yield np.sort(group)  # a time limit may not leave room for more
                self.effort.check()
            yield self._improved(group)[0]
        yield from self._from_balls(2 + n // 50 if not thorough or n > _SAMPLE else 40)

    def _from_balls(self, tries: int) -> Iterator[Agents]:
        promise, best, record = np.where(self.stakes > 0, self.promise, 0), None, 0.0
        for _ in range(min(tries, 2 + 20_000 // self.instance.n)):
            anchor = int(promise.argmax())
            if promise[anchor] <= record or not self.effort.seconds_left:
                break
            ball = self._nearest(np.array([anchor]), self.size)
            group, gain = self._improved(ball)
            promise[ball] *= 0.97  # look elsewhere first
            promise[anchor] = 0
            if best is None or gain > record:
                best, record = group, gain
        if best is not None:
            yield best

    def _from_sample(self) -> Agents:
        """The last to be peeled make a good start. A shared limit is tried at several levels."""
        n, sample = self.instance.n, self.instance.everyone
        if n > _SAMPLE:
            sample = np.sort(np.random.default_rng(0).choice(n, _SAMPLE, replace=False))
        size = -(-self.size * len(sample) // n)
        distances, stakes = self.instance.float_block(sample, self.effort), self.stakes[sample]
        peeler = Peeler(distances, size, self.root.averaged, self.effort)
        ranked, tried = np.argsort(-stakes, kind="stable"), []
        peeled_by = np.ones_like(stakes) if self.root.shared else stakes
        for count in np.linspace(len(sample), size, 16 if self.root.shared else 1).astype(int):
            self.effort.check()
            order, _ = peeler.peel(ranked[:count], peeled_by)
            tried.append(self._search(distances, stakes, order[:size], size))
        group = sample[max(tried, key=lambda found: found[1])[0]]
        return group if n <= _SAMPLE else self._nearest(group, self.size)

    def _nearest(self, group: Agents, count: int, keep: bool = False) -> Agents:
        """The agents who would gain most with `group`, or with some of it if it is large."""
        block = self.instance.block(group[:: len(group) // 48 + 1], self.instance.everyone)
        block = self.instance.floats_below(block)
        losses = block.mean(axis=0) if self.root.averaged else block.max(axis=0)
        level = self.stakes[group].min()
        stakes = np.minimum(self.stakes, level)
        if self.root.shared:
            stakes[stakes < level] *= 1e-9
        with np.errstate(over="ignore"):
            gains = stakes / (losses + 1e-300)
        if keep:
            gains[group] = np.inf
        return np.argpartition(gains, -count)[-count:]

    @cached_property
    def _matrix(self) -> Floats:
        return self.instance.float_block(self.instance.everyone, self.effort)

    def _improved(self, group: Agents) -> tuple[Agents, float]:
        if self.instance.n <= DENSE_LIMIT:
            group, gain = self._search(self._matrix, self.stakes, group, self.size)
        elif len(group) < DENSE_LIMIT:
            pool = self._nearest(group, min(DENSE_LIMIT, 3 * len(group) + 100), keep=True)
            pool = pool if np.isin(group, pool).all() else group
            start = np.flatnonzero(np.isin(pool, group))
            distances = self.instance.float_block(pool, self.effort)
            found, gain = self._search(distances, self.stakes[pool], start, self.size)
            group = pool[found]
        else:
            gain = 0.0
        return np.sort(group), gain

    def _search(
        self, distances: Floats, stakes: Floats, start: Agents, size: int
    ) -> tuple[Agents, float]:
        level = stakes[start].min()
        if not 0 < level < np.inf:
            return start, 0.0
        if self.root.shared:
            stakes = np.where(stakes >= level, level, 0.0)
        patience = 10 + min(size // 2, 300)
        return self.root.improve(distances, stakes, start, size, patience)
