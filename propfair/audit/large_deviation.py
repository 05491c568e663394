"""A group leaves a clustering of more agents than a table of distances can hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from propfair import clock
from propfair.audit.deviation import Deviation
from propfair.effort import Effort
from propfair.instances.arithmetic import OUTWARD, Agents, Floats, Number, Numbers, float_below
from propfair.instances.clustering import Clustering
from propfair.instances.group import Group, first_agents
from propfair.instances.instance import DENSE_LIMIT
from propfair.models.below_limits.guesses import GroupGuesser
from propfair.models.below_limits.question import LossQuestion
from propfair.models.large.layers import Deck
from propfair.models.large.loss_bounds import LossBounds
from propfair.models.large.narrowing import narrowed
from propfair.models.large.shaping import Shaper
from propfair.models.loss import clusters_of
from propfair.models.question import Question
from propfair.solvers.thresholds import maximise

_SAMPLE = 1500  # rows
_SAMPLE_SECONDS = 0.6
_CLUSTERS = 2
_NEAR = 1.8  # quotas of agents round a hint, among whom a better group is sought
_BLUR = 6  # bounds on losses may make up one in this many parts of the interval


def is_large(deviation: Deviation, effort: Effort) -> bool:
    """Whether a `LargeDeviation` should take its place."""
    if deviation.instance.n <= DENSE_LIMIT or not effort.presolve:
        return False
    is_known = deviation.loss.is_built_in and deviation.loss.declares("in_crowd")
    return is_known and not deviation.rule.claimed and effort.solver in ("auto", "bnb")


@dataclass(eq=False)
class LargeDeviation(Deviation):
    """A gain is never too large: it takes the least that a member may lose now, and the most that
    it may lose in the group. A question takes the most that each may lose now, and misses no group.
    """

    clustering: Clustering = field(kw_only=True)
    is_relaxed = True

    def prepare(self, effort: Effort) -> None:
        self._effort, self._losses, self._blurs = effort, {}, dict[bytes, float]()
        self._guesser = self._peeled = None
        self._small: LossQuestion | None = None  # peeled at an alpha that leaves few enough
        self._bounds = LossBounds(self.clustering, self.loss, effort)
        self.current, instance = self._bounds.low, self.instance
        asked = instance.everyone, self._bounds.high, self.floor, self.size
        self._root = self.loss.question(self.loss, instance, *asked, shared=self.rule.shared)

    @property
    def root(self) -> LossQuestion:
        assert self._root is not None
        return self._root

    def is_bounded(self, group: Group) -> bool:
        return self._blurs[group.key] > 0

    def losses_in(self, group: Group) -> Numbers:
        if group.key not in self._losses:
            self._measure(group)
        return self._losses[group.key]

    def _measure(self, group: Group) -> None:
        self._bounds.tighten(group.agents)
        low, high = self._bounds.in_group(group)
        blur = _blur(low, high)
        if blur and self.root.kernel == "clique":  # most bounds meet, and the worst sets the gain
            blur = float(np.max(1 - low[high > 0] / high[high > 0]))
        self._blurs[group.key] = max(blur, self._blur_now(group.agents))
        self._losses[group.key] = np.minimum(high, self._losses.get(group.key, high))

    def _blur_now(self, agents: Agents) -> float:
        bounds = self._bounds
        return _blur(bounds.low[agents], bounds.high[agents]) if bounds.may_bound else 0.0

    def sharpened(self, best: Group, gap: float) -> Iterator[Group]:
        assert self._peeled is not None
        bounds, pool, allowed = self._bounds, self._peeled.agents, max(gap - 1, 0.002) / _BLUR
        while max(self._blurs.get(best.key, 0), self._blur_now(pool)) > allowed:
            if self._blur_now(pool) > allowed:
                bounds.tighten(pool)
                self._peeled = replace(self._peeled, stakes=bounds.high[pool])
                self._small = None
            if len(best) and self._blurs[best.key] > allowed:
                self._measure(best)
                yield best
            bounds.work *= 2

    def falling_ceilings(self, effort: Effort, goal: Number) -> Iterator[Sequence[Number]]:
        if self.instance.population < self.size:
            yield [self.floor]
            return
        for step in narrowed(self.root, self._bounds, float_below(goal), effort):
            self._peeled = step.pool
            yield [step.upper]
        root = replace(self.root, instance=step.pool.instance)
        self._guesser = GroupGuesser(root, step.bounds, effort)

    def presolved_question(self, part: int, alpha: Number, earlier: Question | None) -> Question:
        assert self._peeled is not None
        question = self._peeled.above(alpha)
        if not len(question.agents) <= DENSE_LIMIT < len(self._peeled.agents):
            return question
        if self._small is None or alpha < self._small.alpha:
            self._small = question.peeled(self._effort) if question.is_possible() else question
        return self._small.above(alpha)

    def first_guess(self, effort: Effort) -> Iterator[Group]:
        is_entitled = self.instance.population >= self.size
        if is_entitled and len(sample := self._in_sample(self.instance.everyone, _SAMPLE)):
            yield from self.around(sample)

    def guess(self, effort: Effort, start: Group | None) -> Iterator[Group]:
        assert self._guesser is not None
        rows = self.size * self.instance.n // self.instance.population
        if start is not None and len(start) > _SAMPLE:
            yield from self.around(start)
        elif start is not None or rows <= _SAMPLE:
            yield from self._guesser.groups(start)
        elif self.root.averaged and self._bounds.norm and not self.rule.shared:
            yield from self._trimmed_clusters()

    def around(self, hint: Group) -> Iterator[Group]:
        """Ever better groups in the place of a hint, which may have any weight."""
        instance, guesser = self.instance, GroupGuesser(self.root, np.empty(0), self._effort)
        losses = guesser.losses_with(hint.agents)
        ranked = np.argsort(-guesser.gains_with(hint.agents, losses))
        yield (ball := Group(np.sort(first_agents(instance, ranked, self.size))))
        orders, weight = (ranked, np.argsort(losses)), int(_NEAR * self.size)
        parts = [hint.agents, *(first_agents(instance, order, weight) for order in orders)]
        near = np.flatnonzero(np.bincount(np.concatenate(parts)))
        if len(ball) <= _SAMPLE // 2:
            yield from guesser.groups(ball)
        elif self._bounds.norm:
            sample = hint if len(hint) > DENSE_LIMIT else self._in_sample(near, _SAMPLE)
            yield from self._shaped(near, sample)

    def _trimmed_clusters(self) -> Iterator[Group]:
        """A heavy cluster gains by leaving out its rim, which is too fine a gain for one sample."""
        clusters = clusters_of(self.instance, self.clustering.labels)
        for cluster in sorted(clusters, key=self.instance.weight, reverse=True)[:_CLUSTERS]:
            if self.instance.weight(cluster) > self.size:
                yield from self._shaped(cluster, self._in_sample(cluster, _SAMPLE // 2 + 1))

    def _shaped(self, near: Agents, sample: Group) -> Iterator[Group]:
        agents, norm = self._bounds.together(near[self._bounds.high[near] > 0]), self._bounds.norm
        copies, stakes = self.instance.copies[agents.rows], self.root.float_stakes()[agents.rows]
        start = np.flatnonzero(np.isin(agents.rows, sample.agents, kind="table"))
        if norm and len(start) and copies.sum() >= self.size:
            shaper = Shaper(self.root, norm, agents, copies, stakes, self._effort)
            yield Group(shaper.best_group(start))

    def _in_sample(self, agents: Agents, count: int) -> Group:
        """The best group that a short search finds in an even sample of these agents."""
        order = self._bounds.together(agents).rows if self._bounds.norm else agents
        hands = -(-len(agents) // count)
        rows, layer = Deck(self.root, order).layer(hands // 2, hands)
        asked = layer.size, lambda _: layer.stakes, self.rule, self.instance.number(0)
        deadline = min(self._effort.share(0.2).deadline, clock.now() + _SAMPLE_SECONDS)
        effort = Effort(deadline=deadline, workers=self._effort.workers)
        group = maximise(Deviation(layer.instance, self.loss, *asked), effort).group
        return Group(rows[group.agents], group.copies_in(layer.instance))


def _blur(low: Floats, high: Floats) -> float:
    """How far apart bounds are on average, as a share. It is 0 only if all of them tie."""
    if low is high:
        return 0.0
    is_open = low * OUTWARD < high
    return float(np.sum(1 - low[is_open] / high[is_open])) / max(len(low), 1)
