"""Local search for an under-served group. It proves nothing."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers
from propfair.instances.group import first_agents
from propfair.instances.instance import Instance
from propfair.instances.scaled_comparison import rough_gains
from propfair.instances.seats import entry_gain
from propfair.models.below_limits.kernel_view import KernelView
from propfair.models.clique.question import Clique
from propfair.models.under_served.bounds import least_spreads
from propfair.models.under_served.farthest import farthest, most_shared
from propfair.models.under_served.question import UnderServed

_RIM = 400
_STEPS, _MOST_ENTRIES = 16, 1 << 23  # radii tried at once, and those times the agents
_SHORTLIST = 100  # candidates that a swap may bring in, beyond the number of seats
_HOPELESS, _PROMISING = 0.6, 0.93  # of the best gain so far: for any moves, and for the slow ones


class UnderServedGuesser:
    """Offers ever better groups. There is a question and a ceiling for each number of seats."""

    def __init__(
        self, questions: list[UnderServed], ceilings: Sequence[Number], nearest: Agents
    ) -> None:
        self.questions, self.ceilings = questions, ceilings
        self.nearest = nearest  # the agent nearest to each spot
        self.best: Number = 1

    def first(self, effort: Effort) -> Iterator[Agents]:
        """Start around the spot that looks worst served, for each number of seats."""
        for part in sorted(range(len(self.questions)), key=lambda part: -self.ceilings[part]):
            effort.check()
            if self.ceilings[part] > self.best:
                group = _around_worst_spot(self.questions[part], self.nearest)
                yield from self.improved(group, part + 1, effort)

    def improved(self, group: Agents, seats: int, effort: Effort) -> Iterator[Agents]:
        question = self.questions[seats - 1]
        gain = _gain(question, group, effort)
        while True:
            if gain > self.best:
                self.best = gain
                yield group
            if gain == math.inf or gain < self.best * type(gain)(_HOPELESS):
                return
            thorough = gain > self.best * type(gain)(_PROMISING)
            for moved in _moves(question, group, thorough, effort):
                effort.check()
                if (better := _gain(question, moved, effort)) > gain:
                    group, gain = moved, better
                    break
            else:
                return


def _gain(question: UnderServed, group: Agents, effort: Effort) -> Number:
    spread = question.spread(group if question.discrete else _rim(question, group, effort), effort)
    return entry_gain(question.spots.instance, question.radius(group), spread)


def _rim(question: UnderServed, group: Agents, effort: Effort) -> Agents:
    """The members who probably set the diameter, for a group too large to measure at each move."""
    if question.spots.rows is not None or len(group) <= _RIM:
        return group
    rim = group[:: len(group) // 32 + 1]
    rim = group[np.argsort(farthest(question.spots, group, rim, effort), kind="stable")[-_RIM:]]
    blocks = question.spots.blocks(rim, group, effort)
    return np.union1d(rim, group[np.concatenate([block.argmax(axis=1) for _, block in blocks])])


def _around_worst_spot(question: UnderServed, nearest: Agents) -> Agents:
    assert question.tightest is not None
    spots = question.spots
    worst = np.argmax(rough_gains(question.own_radius[nearest], question.tightest), keepdims=True)
    distances = spots.block(worst, spots.instance.everyone)[0]
    order = np.argsort(distances, kind="stable")
    inner = first_agents(question.instance, order, max(1, question.size // 4))
    radii = question.reach[:, avoided_centers(question.reach[inner], question.seats)].min(axis=1)
    return _best_trade(question, radii, distances)


def avoided_centers(reach: Numbers, seats: int) -> Agents:
    """The centers without those that a group with these distances may as well touch."""
    return np.argsort(reach.min(axis=0), kind="stable")[seats - 1 :]


def _moves(
    question: UnderServed, group: Agents, thorough: bool, effort: Effort
) -> Iterator[Agents]:
    """Groups near this one. Each move picks centers and spots, then the best agents for them."""
    spots, everyone = question.spots, question.instance.everyone
    avoided = avoided_centers(question.reach[group], question.seats)
    radii = question.reach[:, avoided].min(axis=1)
    if not question.discrete:
        spreads = farthest(spots, everyone, _rim(question, group, effort), effort)
        yield _best_trade(question, radii, spreads)
        if thorough:
            yield from _tighter_cliques(question, group, radii, spreads)
        return
    shortlist, _ = most_shared(spots, group, question.seats + _SHORTLIST * thorough, effort)
    distances, shared = spots.block(shortlist, everyone), np.arange(question.seats)
    spreads = distances[shared].max(axis=0)
    yield _best_trade(question, radii, spreads)
    rows = min(question.size, len(group))
    worth = question.instance.copies.astype(np.float64 if question.weighted else np.float32)
    for margin in (1, rows // 30 + 2, rows // 8 + 3) if thorough else ():
        # Aim at a spread that `margin` members miss, and then at such a radius.
        spread = np.sort(spreads[group])[-min(margin + 1, rows)]
        radius = np.sort(radii[group])[min(margin, rows - 1)]
        able = radii >= radii[group].min()
        others = _swapped(distances[:, able] <= spread, worth[able], shared)
        nearer = distances[others].max(axis=0)
        able = nearer <= spreads[group].max()
        centers = _swapped((question.reach[able] >= radius).T, worth[able], avoided)
        yield _best_trade(question, question.reach[:, centers].min(axis=1), nearer)


def _swapped(suits: NDArray[np.bool_], worth: Numbers, chosen: Agents) -> Agents:
    """Swap chosen rows for others while that raises the worth of the columns that all suit."""
    chosen, table = chosen.copy(), suits.astype(worth.dtype)
    while True:
        misses = len(chosen) - table[chosen].sum(axis=0)
        counts = ((misses + table[chosen] <= 1) * worth) @ table.T
        counts[:, chosen] = 0
        leaving, joining = np.unravel_index(counts.argmax(), counts.shape)
        if counts[leaving, joining] <= worth @ (misses == 0):
            return chosen
        chosen[leaving] = joining


def _tighter_cliques(
    question: UnderServed, group: Agents, radii: Numbers, spreads: Numbers
) -> Iterator[Agents]:
    """Tabu search for the least diameter, at the group's radius and at some on either side."""
    table, size, instance = question.spots.rows, question.size, question.instance
    if table is None or table.dtype == object:
        return
    falling, view = np.argsort(-radii, kind="stable"), KernelView(table, table, instance.copies)
    able = np.count_nonzero(radii >= radii[group].min())
    fewest = len(first_agents(instance, falling, size))
    for share in (0, -0.25, 0.25, -0.06, 0.06):
        pool = falling[: max(fewest, able + round(share * (able - fewest + 8)))]
        stakes = np.zeros(len(radii))
        stakes[pool] = 1
        start = first_agents(instance, pool[np.argsort(spreads[pool], kind="stable")], size)
        yield np.sort(Clique.improve(view, stakes, start, size, 30)[0])


def _best_trade(question: UnderServed, radii: Numbers, spreads: Numbers) -> Agents:
    instance = question.instance
    return best_trade(instance, question.size, instance.everyone, radii, spreads)


def best_trade(
    instance: Instance, size: int, pool: Agents, radii: Numbers, spreads: Numbers
) -> Agents:
    """A group from `pool` with a high quotient of its least radius and its greatest spread."""
    falling = np.argsort(-radii, kind="stable")
    order, radii, spreads = pool[falling], radii[falling], spreads[falling]
    first, last = len(first_agents(instance, order, size)), len(order)
    steps = min(_STEPS, max(8, _MOST_ENTRIES // last))
    while True:
        stride = -(-(last - first + 1) // steps)
        ends = np.arange(first, last + 1, stride)
        least = least_spreads(instance, size, order, spreads, ends)
        end = int(ends[np.argmax(rough_gains(radii[ends - 1], least))])
        if stride == 1:
            ranked = order[np.argsort(spreads[:end], kind="stable")]
            return np.sort(first_agents(instance, ranked, size))
        first, last = max(first, end - stride), min(last, end + stride)
