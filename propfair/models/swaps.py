"""Local search for a loss or an axiom that is known only by its definition. It proves nothing."""

from collections.abc import Callable, Iterator

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, gains_above
from propfair.instances.instance import Instance

_STARTS, _PATIENCE, _SHORTLIST = 12, 60, 4


def swap_search(
    instance: Instance,
    size: int,
    current: Numbers,
    judge: Callable[[Agents], tuple[Number, Numbers]],
    effort: Effort,
    start: Agents | None,
) -> Iterator[Agents]:
    """Ever better groups. `judge` gives a group's gain, and the loss of each member in it."""
    random = np.random.default_rng(0)
    record: Number = -1
    wish = np.clip(instance.floats_above(current), 1e-150, 1e150)

    def keenest(group: Agents) -> Agents:
        """All agents, those first who now lose much and are near the group."""
        if instance.loss_function is not None:
            return np.argsort(random.exponential(size=instance.n) / wish)
        near = instance.block(group[:: len(group) // 16 + 1], instance.everyone)
        return np.argsort(instance.floats_below(near).mean(axis=0) / wish, kind="stable")

    anchors = [wish.argmax(), *random.choice(instance.n, _STARTS - 1, p=wish / wish.sum())]
    starts = (keenest(keenest(np.array([anchor]))[:size])[:size] for anchor in anchors)
    for trial in starts if start is None else [start]:
        best: Number = -1
        idle = 0
        while idle < _PATIENCE:
            effort.check()
            gain, losses = judge(trial := np.sort(trial))
            idle += 1
            if gain > best:
                best, idle, ranked = gain, 0, keenest(trial)
                group = trial[np.argsort(gains_above(current[trial], losses), kind="stable")]
                outsiders = ranked[~np.isin(ranked, trial)]
            if gain > record:
                record = gain
                yield trial
            # Mostly, a member who gains little makes way for a keen outsider.
            leaving, joining, kept = random.geometric(1 / _SHORTLIST, 3) - 1
            trial = np.append(group, outsiders[joining : joining + 1])
            if len(trial) > size and kept < 2 * _SHORTLIST:
                trial = np.delete(trial, leaving % len(group))
