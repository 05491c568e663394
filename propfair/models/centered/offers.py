"""What each candidate for the center offers the agents: a bound, a question and a guess."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Number, Numbers, float_below
from propfair.instances.group import first_agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.instances.sites import Sites
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.centered.bounds import center_ceilings, hopeful, over_stakes
from propfair.models.centered.bundles import Bundle
from propfair.models.centered.pair_losses import Blender
from propfair.models.clique.question import Clique


class Offers:
    """A center is a position in `sites`. All but `question` and `contenders` come after `measure`,
    and need an instance in which every row has weight.
    """

    def __init__(self, root: Clique, blender: Blender, sites: Sites, effort: Effort) -> None:
        """`root` has the stakes, and asks about max loss."""
        self.blender, self.sites, self.effort = blender, sites, effort
        self.instance, self.size, self.shared = root.instance, root.size, root.shared
        self.root = replace(root, stakes=root.stakes * blender.scale)
        self.units = blender.around(np.empty(0))
        self.stakes = np.zeros(self.instance.n)  # as kernels see them
        self.stakes[root.agents] = self.units.floats_above(self.root.stakes)
        self._limits = lru_cache(2)(self._limits_at)  # those of the proof, and of a probe

    def question(self, center: int, alpha: Number) -> Clique:
        around = self.blender.around(self._to(center))
        return replace(self.root, instance=around, alpha=alpha, progress={})

    def contenders(self, members: Agents, farthest: Numbers) -> Agents:
        """The centers that could be best for this group, as far as floats can tell."""
        stakes = self.stakes[members]
        stakes = stakes.min(keepdims=True) if self.shared else stakes
        worst = np.empty(len(self.sites))
        for piece, block in self.sites.blocks(self.sites.every, members, self.effort):
            worst[piece] = over_stakes(self._floats(farthest, block), stakes).max(axis=1)
        is_rough = self.blender.shift or worst.min() == np.inf
        return np.flatnonzero(is_rough | (worst <= worst.min() * OUTWARD + 1e-300))

    def measure(self) -> Floats:
        """For each center, a bound on the gain of its groups."""
        instance, sites = self.instance, self.sites
        self.reach = self.blender.held(self._reach())
        self.levels, self.bounds = np.empty((2, len(sites)))
        self.bundle = Bundle(sites, sites.every)
        order = np.argsort(self.stakes, kind="stable")
        asked = self.stakes[order], instance.copies[order], self.size, self.shared
        for piece, block in sites.blocks(sites.every, order, self.effort):
            best = self._floats(self.reach[order], block)
            self.bounds[piece], self.levels[piece] = center_ceilings(best, *asked)
        return self.bounds

    def _reach(self) -> Numbers:
        """How far each agent must go to find `size` copies. No group's farthest is nearer."""
        instance, reach = self.instance, []
        if not self.blender.loss.minds_members:
            return np.zeros(instance.n)
        for _, block in instance.blocks(instance.everyone, instance.everyone, self.effort):
            if instance.weighting is None:
                reach.append(np.partition(block, self.size - 1)[:, self.size - 1].copy())
            else:
                order, rows = block.argsort(axis=1), np.arange(len(block))
                last = (instance.copies[order].cumsum(axis=1) >= self.size).argmax(axis=1)
                reach.append(block[rows, order[rows, last]])
        return np.concatenate(reach)

    def presolved_question(self, center: int, alpha: Number) -> Clique:
        """Without the agents who are ruled out for this center, or for a bundle that has it."""
        to_center, level = self._to(center), float_below(alpha)
        pool = self._hopeful(self.instance.everyone, to_center, alpha)
        if self.blender.loss.minds_members and self.instance.weight(pool) >= self.size:
            left = self.instance.everyone
            for bundle in self.bundle.around(center):
                if alpha < bundle.alpha:
                    self._peel(bundle, left, alpha)
                left = bundle.agents[bundle.bounds > level]
            pool = np.intersect1d(pool, left, assume_unique=True)
        return self._peeled(pool, to_center, alpha)

    def together(self, centers: Agents, alpha: Number) -> tuple[Clique, Agents, bool]:
        """The question for a bundle, of those whose best case is below their limit. Also the others
        who would be below it alone, and whether the best cases already show that it has no answer.
        """
        nearest, limits = self._nearest(centers), self._limits(alpha)
        is_able = self.blender(self.reach, nearest) < limits
        unable = np.flatnonzero(~is_able & (self.blender(0 * self.reach, nearest) < limits))
        able, around = np.flatnonzero(is_able), self.blender.around(nearest)
        is_hopeless = self.instance.weight(self._hopeful(able, nearest, alpha)) < self.size
        return self.root.among(able, instance=around, alpha=alpha), unable, is_hopeless

    def _nearest(self, centers: Agents) -> Numbers:
        blocks = self.sites.blocks(centers, self.instance.everyone, self.effort)
        return self.blender.held(reduce(np.minimum, (block.min(axis=0) for _, block in blocks)))

    def _peel(self, bundle: Bundle, pool: Agents, alpha: Number) -> None:
        centers = bundle.centers[self.bounds[bundle.centers] > float_below(alpha)]
        if self.instance.weight(pool) < self.size or not len(centers):
            bundle.alpha, bundle.agents, bundle.bounds = alpha, pool[:0], np.empty(0)
            return
        nearest = self._nearest(centers)
        left = self._peeled(self._hopeful(pool, nearest, alpha), nearest, alpha)
        bundle.alpha, bundle.agents = alpha, left.agents
        bundle.bounds = np.full(len(left.agents), np.inf) if left.bounds is None else left.bounds

    def _hopeful(self, pool: Agents, to_center: Numbers, alpha: Number) -> Agents:
        best, limits = self.blender(self.reach[pool], to_center[pool]), self._limits(alpha)[pool]
        return pool[hopeful(best, limits, self.instance.copies[pool], self.size, self.shared)]

    def _peeled(self, pool: Agents, to_center: Numbers, alpha: Number) -> Clique:
        question = self.root.among(pool, instance=self.blender.around(to_center), alpha=alpha)
        return question.presolved(self.effort) or question.among(pool[:0])

    def _limits_at(self, alpha: Number) -> Numbers:
        question = replace(self.root, alpha=alpha)
        return question.limits if self.blender.is_wide else question.float_limits(None)

    def promising(self) -> Iterator[int]:
        """A few centers with high bounds, each far from those before."""
        promise, tries = (
            self.bounds.copy(),
            3 + min(len(self.sites) // 50, 20_000 // self.instance.n),
        )
        for _ in range(tries if self.blender.loss.minds_members else 1):
            yield (center := int(promise.argmax()))
            nearest = self._to(center).argmin(0, keepdims=True)
            gaps = self.sites.block(self.sites.every, nearest)[:, 0]
            promise[gaps <= self.reach[nearest]] *= 0.8
            promise[center] = 0

    def guess(self, center: int, start: Agents | None) -> Agents:
        """A good group for this center: from `start`, or from those with the best hopes."""
        to_center, stakes = self._to(center), self.stakes
        if self.shared:
            level = self.levels[center] if start is None else stakes[start].min()
            stakes = np.where(stakes >= level, level, 0.0)
        # Who is far from the center is likely to be far from some member, too.
        costs = over_stakes(self._floats(np.maximum(self.reach, 2 * to_center), to_center), stakes)
        if start is not None:
            costs[start] = -1
        ranked = np.argsort(costs, kind="stable")
        count = len(first_agents(self.instance, ranked, self.size) if start is None else start)
        near = ranked[: min(3 * count + 100, DENSE_LIMIT)]
        can_move = count < len(near) and 0 < stakes[near[:count]].min() < np.inf
        if not (can_move and self.blender.loss.minds_members):
            return np.sort(ranked[:count])
        view = KernelView.of(self.blender.around(to_center), near, self.effort)
        patience = 10 + min(count // 2, 300)
        found, _ = Clique.improve(view, stakes[near], np.arange(count), self.size, patience)
        return np.sort(near[found])

    def _to(self, center: int) -> Numbers:
        return self.blender.held(self.sites.block(np.array([center]), self.instance.everyone)[0])

    def _floats(self, farthest: Numbers, to_center: Numbers) -> Floats:
        return self.units.floats_below(self.blender(farthest, to_center))
