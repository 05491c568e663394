"""A quick test of a group under a loss that is plain Python, with as few calls as can be."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from propfair.instances.arithmetic import OUTWARD, Agents, Number, Numbers, float_above


def first_failure(
    loss: Callable[[int, frozenset[int]], Any], agents: Agents, limits: Numbers, shared: bool
) -> Callable[[tuple[int, ...]], bool]:
    """A test that stops at the first member who is not below its limit. A shared limit is that of
    the first. Whatever is no proper loss passes, and is refused when the group is checked in full.
    """
    some = int(agents[0])
    kind = type(loss(some, frozenset(agents.tolist())))
    pairs = zip(agents.tolist(), limits.tolist(), strict=True)
    bars = {agent: _bar(limit, kind) for agent, limit in pairs}

    suspect = some  # neighbouring groups are alike, so who failed last is likely to fail again

    def passes(members: tuple[int, ...]) -> bool:
        nonlocal suspect
        group = frozenset(members)
        try:
            if suspect in group and loss(suspect, group) >= bars[members[0] if shared else suspect]:
                return False
            for suspect in members:
                if loss(suspect, group) >= bars[members[0] if shared else suspect]:
                    return False
        except TypeError:
            pass
        return True

    return passes


def _bar(limit: Number, kind: type) -> Number:
    """At least the limit, in a type that compares quickly and exactly with losses of this kind."""
    if not isinstance(limit, float) and (kind is Fraction or limit > 2**52):
        return limit
    bar = limit * OUTWARD if isinstance(limit, float) else float_above(limit)
    return np.float64(bar)  # NumPy would round a plain float to the type of a float32 loss
