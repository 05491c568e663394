"""Anneal against the known deviations, look for new ones, and audit when none is in sight."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from propfair.algorithms.optimise.judge import Audited, Judge
from propfair.algorithms.optimise.local.group_shrinking import deviations
from propfair.algorithms.optimise.local.label_annealing import Landscape, Rows, anneal
from propfair.algorithms.optimise.local.pool import Groups, Pool
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.tally import Tally, tally_of
from propfair.instances.arithmetic import TOLERANCE, Agents, Floats, Number, nearest_float

_FIRST_WEIGHT, _GROWTH, _DECAY, _LEAST_WEIGHT = 20.0, 2.0, 0.9, 1.0
_STUCK = 1e5  # a group that is violated at this weight will not yield to single moves
_NEW_GROUPS = 20  # per round and loss
_SWEEPS = 5  # proposals per agent and round
_HEAT, _WARM, _COLD = 0.6, 0.15, 0.1
_BALANCINGS, _LARGEST = 3, (1.1, 1.2, 1.35, 1.55, 1.8, 2.1, 2.5)  # times an even share
_SETTLING = 0.3, 0.1, 0.03, 0.0  # temperatures
_KICKS = 6  # of a restructuring
_MENDING = 8  # rounds after a stray
_ROAMING, _SLOW_GROWTH, _SLOW_DECAY = 2000, 1.5, 0.996  # rounds, and how weights change in each
_DRIFT = 1e-14  # of a running average, which does not return to zero exactly
_WORK_PER_CALL = 3e7  # of a kernel, in distances read: a few hundredths of a second


class LocalSearch:
    """Looks for a clustering of low energy whose ratio is at most a target."""

    def __init__(self, judge: Judge, shape: Shape, seed: int) -> None:
        self.judge, self.shape, self.random = judge, shape, np.random.default_rng(seed)
        instance = judge.instance
        self.n, per_copy = instance.n, instance.n / instance.population
        self.usual = max(1, round(judge.quota.size * per_copy))  # the rows in an entitled group
        distances = instance.float_block(instance.everyone, judge.effort)
        self.unit = float(distances.max()) or 1.0
        distances = distances / self.unit
        incoming = distances.T.copy() if instance.directed else distances
        copies = instance.copies.astype(np.float64)
        self.rows = Rows(distances, incoming, instance.directed, copies, per_copy)
        self.nearest = np.empty((self.n, min(self.n, 6 * self.usual + 10)), dtype=np.intp)
        for agent, row in enumerate(distances):
            judge.effort.check()
            self.nearest[agent] = row.argsort(kind="stable")[: self.nearest.shape[1]]
        neighbours = self.nearest[:, : 2 * self.usual + 4].copy()
        limits, self.tallies = (shape.least, shape.most), [*map(tally_of, judge.losses)]
        tracked = Tally.MAX in self.tallies, Tally.SUM in self.tallies
        weights = shape.move_weight, 0.0
        self.land = Landscape(self.rows, neighbours, shape.home, *limits, *weights, *tracked)
        self.target: Number = 1
        self.groups = Groups(self.usual)
        self.land = self._around(shape.home)

    def energy(self, labels: Agents) -> float:
        """`Shape.energy` but for a constant, and quicker."""
        moved = float(self.rows.copies @ (labels != self.land.home)) * self.rows.per_copy
        return self.shape.move_weight * moved + self.n * math.log(self._cost(labels))

    def reach(self, start: Agents, target: Number, roam: bool = False) -> Audited | None:
        """A clustering within `target`: near `start`, or with `roam` anywhere, led by the cost."""
        self._aim(target)
        if not roam:
            land = self._near(start)
            return self._mend(land, start.copy(), rounds=100 + self.n)
        land, labels = self.land._replace(move_weight=0.0), start.copy()
        for _ in range(min(_ROAMING, self.n**2)):
            self.groups.fade(_SLOW_DECAY, _FIRST_WEIGHT, _STUCK**2)
            if self._round(land, labels, _WARM, 1, _SLOW_GROWTH) and (found := self._audit(labels)):
                return found
        return None

    def restructure(self, start: Agents, target: Number) -> Iterator[Audited]:
        """Give the most stubborn group a cluster of its own, again and again.

        Single moves cannot merge two small clusters in order to split a large one.
        """
        labels, loose = start.copy(), self.land._replace(move_weight=0.0)
        squares = self.land.cost_weight * self.rows.distances**2
        for kicks in range(min(self.judge.k, _KICKS)):
            self._aim(target)
            land = self._near(labels.copy())
            if (found := self._mend(land, labels.copy(), rounds=100 + self.n)) and kicks:
                yield found
            pool = self.groups.pool
            if not len(pool.weights):
                return
            stubborn = np.unique(pool.places[pool.weights.argmax()] % self.n)
            labels = self.shape.after_deviation(labels, stubborn, squares, self.random)
            self._anneal(loose, self.groups.first(0), labels, 0.0, stride=2)
            labels = self.shape.fitted(labels)

    def polish(self, start: Audited, target: Number, attempts: int) -> Iterator[Audited]:
        """Stray toward home and mend what breaks. Yields each proven clustering that is cheaper."""
        self._aim(target)
        current, stride, attempts = start.labels, 1.0, min(attempts, 3 * self.n)
        least = energy = self.energy(current)
        for attempt in range(attempts):
            temperature = _HEAT * (_COLD / _HEAT) ** (attempt / attempts)
            self.groups.fade(_DECAY, _LEAST_WEIGHT, _STUCK / 100)
            labels, land = current.copy(), self._around(current)
            self._anneal(land, self.groups.pool, labels, temperature, stride)
            bar = energy + 2 * temperature
            found = self._mend(land, labels, _MENDING, stride, bar)
            stride = min(1.0, stride * 1.5) if found else max(0.01, stride / 1.5)
            if found:
                current, energy = labels, self.energy(labels)
                if energy < least:
                    least = energy
                    yield found

    def balanced(self) -> Iterator[Agents]:
        """Cheap clusterings under an ever looser limit on size. Even sizes tend to be fair."""
        k, copies = len(self.shape.least), self.judge.instance.copies
        for _ in range(min(_BALANCINGS, self.n // 15)):  # a few rows are quicker mended by moves
            order, labels = self.random.permutation(self.n), np.empty(self.n, np.intp)
            labels[order] = copies[order].cumsum() // (copies.sum() // k + 1)
            for factor in _LARGEST:
                most = int(min(factor / k, 1) * int(copies.sum()))
                for temperature in _SETTLING:
                    land = self._around(labels)._replace(most=most, move_weight=0.0)
                    self._anneal(land, self.groups.first(0), labels, temperature, stride=2)
                yield self.shape.fitted(labels)

    def descend(self, target: Number, tries: int) -> None:
        """Lower the judge's best ratio. Tries for `target` take turns with easier ones."""
        missed = target
        for attempt in range(tries):
            best = self.judge.best
            if best.meets(target):
                return
            missed = missed if missed < best.ratio.upper else target
            level = (missed + min(best.ratio.upper, 3 * missed)) / 2 if attempt % 2 else target
            if not (self.reach(best.labels, level) or self.reach(best.labels, level, roam=True)):
                missed = level if attempt % 2 else missed

    def _near(self, labels: Agents) -> Landscape:
        """The landscape in which only the moves from `labels` count."""
        return self.land._replace(home=labels, move_weight=1.0, cost_weight=0.0)

    def _aim(self, target: Number) -> None:
        if target != self.target:
            self.target, self.groups = target, Groups(self.usual)
        self.groups.table.weights[:] = _FIRST_WEIGHT

    def _mend(
        self, land: Landscape, labels: Agents, rounds: int, stride: float = 1, bar: float = math.inf
    ) -> Audited | None:
        """Change `labels` until an audit passes, a group will not yield, or no group is in sight
        but the energy is above `bar`.
        """
        for done in range(rounds):
            if self._round(land, labels, _COLD, stride if done else 0, _GROWTH):
                if self.energy(labels) > bar:
                    break
                if found := self._audit(labels):
                    return found
            if self.groups.table.weights.max() > _STUCK:
                break
        return None

    def _round(
        self, land: Landscape, labels: Agents, temperature: float, stride: float, growth: float
    ) -> bool:
        """Anneal, learn new groups, and say whether none is in sight that deviates."""
        self.losses, violated = self._anneal(land, self.groups.pool, labels, temperature, stride)
        self.groups.press(violated, growth)
        return not (self._guess() or violated.any())

    def _audit(self, labels: Agents) -> Audited | None:
        """The audit of the last round's labels if it passes. If not, its groups are learnt."""
        audited = self.judge.audit(labels, self.target, share=0.5)
        if audited.meets(self.target):
            return audited
        for threat in self.judge.threats(audited):
            offers, tally = self.judge.instance.floats_above(threat.offers), tally_of(threat.loss)
            scale = self.rows.per_copy if tally is Tally.SUM else 1
            places = threat.group.agents + self.n * (tally is Tally.MAX)
            self._add(places, offers * scale / self.unit)
        return None

    @property
    def _alpha(self) -> float:
        return nearest_float(self.target) * (1 + TOLERANCE / 2)

    def _cost(self, labels: Agents) -> float:
        unused = np.empty(2 * self.n), np.empty(0, np.bool_)
        return max(anneal(self.land, self.groups.first(0), labels, 0.0, 0, 0, *unused), _DRIFT**2)

    def _around(self, labels: Agents) -> Landscape:
        """The landscape whose linear energy changes like `energy` near `labels`."""
        return self.land._replace(cost_weight=self.n / self._cost(labels))

    def _anneal(
        self, land: Landscape, pool: Pool, labels: Agents, temperature: float, stride: float
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """One round. Returns the losses after it, and which groups are still violated."""
        steps = math.ceil(stride * _SWEEPS * max(self.n, 40))
        calls = 1 + int(steps * (4 * self.n + len(pool.weights)) / _WORK_PER_CALL)
        after = np.empty(2 * self.n), np.empty(len(pool.weights), np.bool_)
        for seed in self.random.integers(2**31, size=calls).tolist():
            self.judge.effort.check()
            anneal(land, pool, labels, temperature, steps // calls, seed, *after)
        return after

    def _guess(self) -> int:
        """Add groups that deviate from the last round's losses, and count them."""
        shared, size, total = self.judge.axiom.shared, self.judge.quota.size, 0
        groups = np.empty((_NEW_GROUPS, self.nearest.shape[1]), dtype=np.intp)
        offers, lengths = np.empty(groups.shape), np.empty(_NEW_GROUPS, dtype=np.intp)
        tries = math.ceil(_WORK_PER_CALL / (2 * self.usual) ** 2)
        for tally in self.tallies:
            first = self.n * (tally is Tally.MAX)
            # In a group of just the quota, a sum is a fixed multiple of the average.
            scale = size * self.rows.per_copy if tally is Tally.SUM else 1
            limits = (self.losses[first : first + self.n] - 2 * _DRIFT) / (self._alpha * scale)
            around = self.rows, self.nearest, limits, self.random.permutation(self.n)[:tries]
            count = deviations(*around, size, not first, shared, groups, offers, lengths)
            for members, row, length in zip(groups[:count], offers, lengths, strict=False):
                own = row[:length] * scale
                self._add(members[:length] + first, np.full_like(own, own.max()) if shared else own)
            total += count
        return total

    def _add(self, places: Agents, offers: Floats) -> None:
        scale = max(float(self.losses[places].min()), _DRIFT)
        self.groups.add(places, self._alpha * offers + _DRIFT, scale, _FIRST_WEIGHT)
