"""Local search for a loss or an axiom that is known only by its definition. It proves nothing."""

from collections.abc import Callable, Iterator

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Number, Numbers, gains_above
from propfair.instances.instance import Instance

_STARTS = 12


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
        near = instance.block(group[:: len(group) // 64 + 1], instance.everyone)
        level = np.minimum(wish, np.median(wish[group]))
        return np.argsort(instance.floats_below(near).mean(axis=0) / level, kind="stable")

    anchors = [wish.argmax(), *random.choice(instance.n, _STARTS - 1, p=wish / wish.sum())]
    starts = (keenest(keenest(np.array([anchor]))[:size])[:size] for anchor in anchors)
    for trial in starts if start is None else [start]:
        best: Number = -1
        idle = 0
        while idle < 40 + min(2 * size, 160):
            effort.check()
            gain, losses = judge(trial := np.sort(trial))
            idle += 1
            if gain > best:
                best, idle = gain, 0
                group = trial[np.argsort(gains_above(current[trial], losses), kind="stable")]
            if gain > record:
                record = gain
                yield trial
            # Some who gain least make way for outsiders who suit the others, mostly the next worst.
            swapped = int((size / 4 + 1) ** random.random() ** 2)
            leaving = np.argsort(
                np.arange(1, len(group) + 1) * random.exponential(size=len(group)) ** 0.5
            )
            ranked = keenest(group[leaving[: int((size + 1) ** random.random() ** 0.3)]])
            outsiders = ranked[~np.isin(ranked, group)][random.geometric(0.6) - 1 :]
            joining = outsiders[: swapped + random.choice([-1, 0, 0, 0, 1])]
            trial = np.append(joining, group[leaving[::-1]])[
                : max(size, len(group) + len(joining) - swapped)
            ]
