"""Local search for a loss or an axiom that is known only by its definition. It proves nothing."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Floats, Number, Numbers, gains_above
from propfair.instances.group import Group, first_agents
from propfair.instances.instance import Instance

_STARTS = 12


def swap_search(
    instance: Instance,
    size: int,
    current: Numbers,
    judge: Callable[[Group], tuple[Number, Numbers]],
    effort: Effort,
    start: Group | None,
) -> Iterator[Group]:
    """Ever better groups. `judge` gives a group's gain, and the loss of each member in it."""
    random = np.random.default_rng(0)
    record: Number = -1
    wish = np.clip(instance.floats_above(current), 1e-150, 1e150)

    @lru_cache(maxsize=256)
    def in_pair_with(member: int) -> Floats:
        """What each agent would lose beside this one alone. It stands in for a distance."""
        assert instance.loss_function is not None
        losses = (instance.loss_function(i, frozenset((i, member))) for i in range(instance.n))
        floats = instance.floats_above(instance.all_taken(losses, "a loss")).clip(1e-150, 1e150)
        return floats * random.uniform(1, 1.001, instance.n)  # ties fall at random

    def keenest(group: Agents) -> Agents:
        """All agents, those first who now lose much and are near the group."""
        if instance.loss_function is None:
            some = group[:: len(group) // 64 + 1]
            near = instance.floats_below(instance.block(some, instance.everyone))
        elif random.random() < 0.25:  # pairs may say nothing of a function
            return np.argsort(random.exponential(size=instance.n) / wish)
        else:
            near = np.array([*map(in_pair_with, group[:: len(group) // 16 + 1].tolist())])
        level = np.minimum(wish, np.median(wish[group]))
        return np.argsort(near.mean(axis=0) / level, kind="stable")

    anchors = [wish.argmax(), *random.choice(instance.n, _STARTS - 1, p=wish / wish.sum())]
    entitled = partial(first_agents, instance, size=size)
    starts = (entitled(keenest(entitled(keenest(np.array([anchor]))))) for anchor in anchors)
    for trial in starts if start is None else [start.agents]:
        best: Number = -1
        idle, heads = 0, len(entitled(trial))
        while idle < 40 + min(2 * heads, 160):
            effort.check()
            gain, losses = judge(Group(trial := np.sort(trial)))
            idle += 1
            if gain > best:
                best, idle = gain, 0
                group = trial[np.argsort(gains_above(current[trial], losses), kind="stable")]
            if gain > record:
                record = gain
                yield Group(trial)
            # Some who gain least make way for outsiders who suit the others, mostly the next worst.
            swapped = int((heads / 4 + 1) ** random.random() ** 2)
            leaving = np.argsort(
                np.arange(1, len(group) + 1) * random.exponential(size=len(group)) ** 0.5
            )
            ranked = keenest(group[leaving[: int((heads + 1) ** random.random() ** 0.3)]])
            outsiders = ranked[~np.isin(ranked, group)][random.geometric(0.6) - 1 :]
            joining = outsiders[: swapped + random.choice([-1, 0, 0, 0, 1])]
            trial = np.append(joining, group[leaving[::-1]])
            trial = trial[: max(len(entitled(trial)), len(trial) - swapped)]
