"""A large group with a small diameter, from few of its distances. It proves nothing."""

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.group import first_agents
from propfair.instances.sites import Sites

_PROBES, _STEPS = 48, 8


def rough_spans(agents: Sites, rows: Agents, group: Agents, effort: Effort) -> Numbers:
    """About how far each row is from the farthest member: only some outlying ones are tried."""
    probes = agents.blocks(rows[:: len(rows) // _PROBES + 1], group, effort)
    outlying = np.unique(np.concatenate([block.argmax(axis=1) for _, block in probes]))
    return agents.farthest_of(group[outlying], rows, effort)


def narrowest(agents: Sites, pool: Agents, size: int, effort: Effort) -> Agents:
    """Drop the members who are farthest from another, a part of the spare weight at a time."""
    instance, random = agents.instance, np.random.default_rng(0)
    for left in reversed(range(_STEPS)):
        effort.check()
        pool = random.permutation(pool)  # so that each step has other probes
        ranked = pool[np.argsort(rough_spans(agents, pool, pool, effort))]
        pool = first_agents(
            instance, ranked, size + (instance.weight(pool) - size) * left // (left + 3)
        )
    return np.sort(pool)
