"""Where the local search starts from, and on which agents it works."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats, least_of
from propfair.instances.group import Group, first_agents, first_copies, first_rows
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.below_limits.question import LossQuestion

_FAR_APART = 60  # starts
_HEAVY = 16  # copies; from here an engine that gains one copy at a time is too slow
_SAMPLE = 1000  # agents; a larger instance gets its starts from a sample
_SMALL = 300  # agents; up to here branch and bound finds groups sooner than more starts would


class GroupGuesser:
    def __init__(
        self, root: LossQuestion, promise: Floats, effort: Effort, ranked: Agents | None = None
    ) -> None:
        """`promise` says for each agent how much a group around it might gain. `ranked` has the
        agents from the last to be peeled to the first, if peeling has run.
        """
        self.root, self.stakes, self.promise = root, root.float_stakes(), promise
        self.instance, self.size, self.effort = root.instance, root.size, effort
        self.ranked, self._has_bnb = ranked, effort.solver in ("auto", "bnb")

    def groups(self, start: Group | None) -> Iterator[Group]:
        """Good groups: from `start`, or from the most promising places."""
        if start is not None and start.copies is not None:
            # Whole rows are too coarse to beat these amounts. Only bnb tunes them by itself.
            if not self._has_bnb and start.copies.max() > _HEAVY:
                yield from self.root.remixed(start)
            return
        for rows in self._whole_rows(None if start is None else start.agents):
            yield Group(rows)
            if self.instance.weighting and not self.root.whole_rows:
                yield self._trimmed(rows)

    def _trimmed(self, rows: Agents) -> Group:
        """Just `size` copies of these rows: of those that a few of them mind least."""
        block = self.instance.floats_below(self.instance.block(rows[:: len(rows) // 48 + 1], rows))
        ranked = rows[np.argsort(block.mean(axis=0), kind="stable")]
        taken = first_copies(self.instance.copies[ranked], self.size)
        return Group(ranked[taken > 0], taken[taken > 0]).sorted()

    def _whole_rows(self, start: Agents | None) -> Iterator[Agents]:
        if start is not None:
            yield self._improved(start)[0]
            return
        n = self.instance.n
        thorough = n > _SMALL or not self._has_bnb
        if not thorough and self.root.few_starts and self.ranked is not None:
            yield self._improved(first_agents(self.instance, self.ranked, self.size))[0]
            return
        if thorough:
            group = self._from_sample()
            if n > _SAMPLE:
                yield np.sort(group)  # a time limit may not leave room for more
                self.effort.check()
            yield self._improved(group)[0]
        if n > DENSE_LIMIT:
            yield from self._from_far_apart(min(_FAR_APART, 2 + _FAR_APART * 20_000 // n))
            return
        many = 10 if self.root.few_starts and self._has_bnb else 40
        yield from self._from_balls(2 + n // 50 if not thorough or n > _SAMPLE else many)

    def _from_balls(self, tries: int) -> Iterator[Agents]:
        promise, best, record = np.where(self.stakes > 0, self.promise, 0), None, 0.0
        for _ in range(min(tries, 2 + 20_000 // self.instance.n)):
            anchor = int(promise.argmax())
            if promise[anchor] <= record or not self.effort.seconds_left:
                break
            ball = self._nearest(np.array([anchor]))
            group, gain = self._improved(ball)
            promise[ball] *= 0.97  # look elsewhere first
            promise[anchor] = 0
            if best is None or gain > record:
                best, record = group, gain
        if best is not None:
            yield best

    def _from_far_apart(self, tries: int) -> Iterator[Agents]:
        """Large data has many good places, and no engine that would soon visit them all."""
        promise, record = np.where(self.stakes > 0, self.promise, 0), 0.0
        for _ in range(tries):
            self.effort.check()
            if promise[anchor := int(promise.argmax())] <= record:
                return
            ball = self._nearest(np.array([anchor]))
            distances = self.instance.block(np.array([anchor]), ball)[0]
            promise[ball[distances.argsort()[: len(ball) // 2]]] = promise[anchor] = 0
            group, gain = self._improved(ball)
            if gain > record:
                record = gain
                yield group

    def _from_sample(self) -> Agents:
        """The last to be peeled make a good start. A shared limit is tried at several levels."""
        n, sample = self.instance.n, self.instance.everyone
        if n > _SAMPLE:
            sample = np.sort(np.random.default_rng(0).choice(n, _SAMPLE, replace=False))
        size = -(-self.size * self.instance.weight(sample) // self.instance.population)
        view, stakes = KernelView.of(self.instance, sample, self.effort), self.stakes[sample]
        peeler = self.root.peeler(view, size, self.effort)
        ranked, tried = np.argsort(-stakes, kind="stable"), []
        peeled_by = np.ones_like(stakes) if self.root.shared else stakes
        fewest = len(first_rows(view.copies, ranked, size))
        for count in np.linspace(len(sample), fewest, 16 if self.root.shared else 1).astype(int):
            self.effort.check()
            order, _ = peeler.peel(ranked[:count], peeled_by)
            tried.append(self._search(view, stakes, first_rows(view.copies, order, size), size))
        group = sample[max(tried, key=lambda found: found[1])[0]]
        return group if n <= _SAMPLE else self._nearest(group)

    def _nearest(self, group: Agents) -> Agents:
        """An entitled group of those who would gain most with `group`."""
        gains = self.gains_with(group)
        if self.instance.weighting is None:
            return np.argpartition(gains, -self.size)[-self.size :]
        return first_agents(self.instance, np.argsort(-gains, kind="stable"), self.size)

    def losses_with(self, group: Agents) -> Floats:
        """About what each agent would lose with `group`, or with some of it if it is large."""
        instance, some = self.instance, group[:: len(group) // 48 + 1]
        pieces = instance.strips(instance.n, len(some), self.effort)
        everyone = [instance.everyone[x] for x in pieces] if pieces[1:] else [instance.everyone]
        blocks = (instance.floats_below(instance.block(some, part)) for part in everyone)
        return np.concatenate([*map(self.root.rough_losses, blocks)])

    def gains_with(self, group: Agents, losses: Floats | None = None) -> Floats:
        """About what each would gain."""
        losses = self.losses_with(group) if losses is None else losses
        level = self.stakes[group].min()
        stakes = np.minimum(self.stakes, level)
        if self.root.shared:
            stakes[stakes < level] *= 1e-9
        with np.errstate(over="ignore"):
            return stakes / (losses + 1e-300)

    @cached_property
    def _everyone(self) -> KernelView:
        return KernelView.of(self.instance, self.instance.everyone, self.effort)

    def _improved(self, group: Agents) -> tuple[Agents, float]:
        if self.instance.n <= DENSE_LIMIT:
            group, gain = self._search(self._everyone, self.stakes, group, self.size)
        elif len(group) < DENSE_LIMIT:
            gains, count = self.gains_with(group), min(DENSE_LIMIT, 3 * len(group) + 100)
            gains[group] = np.inf
            near = np.argpartition(gains, -count)[-count:]
            near = near if np.isin(group, near).all() else group
            start = np.flatnonzero(np.isin(near, group))
            view = KernelView.of(self.instance, near, self.effort)
            found, gain = self._search(view, self.stakes[near], start, self.size)
            group = near[found]
        else:
            gain = 0.0
        return np.sort(group), gain

    def _search(
        self, view: KernelView, stakes: Floats, start: Agents, size: int
    ) -> tuple[Agents, float]:
        level = least_of(stakes[start])
        if not 0 < level < np.inf:
            return start, 0.0
        if self.root.shared:
            stakes = np.where(stakes >= level, level, 0.0)
        patience = max(10 + min(len(start) // 2, 300), 30 * self.root.few_starts)
        return self.root.improve(view, stakes, start, size, patience)
