"""A quick test of a group under a loss that is plain Python, with as few calls as can be."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from propfair.instances.arithmetic import OUTWARD, Agents, Number, Numbers, float_above


def strictest_first(
    loss: Callable[[int, frozenset[int]], Any], agents: Agents, limits: Numbers, shared: bool
) -> tuple[list[int], Callable[[tuple[int, ...]], bool]]:
    """The agents by rising limit, and a test that stops at the first member who is not below its
    own. Whatever is no proper loss passes, and is refused when the group is checked in full.
    """
    order = [place for place in np.argsort(limits, kind="stable").tolist() if limits[place] > 0]
    some = int(agents[0])
    in_fractions = not isinstance(loss(some, frozenset(agents.tolist())), float | int | np.number)
    pairs = zip(agents.tolist(), limits.tolist(), strict=True)
    bars = {agent: _bar(limit, in_fractions) for agent, limit in pairs}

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

    return agents[order].tolist(), passes


def _bar(limit: Number, in_fractions: bool) -> Number:
    """At least the limit, in the type that compares quickest with the losses."""
    if isinstance(limit, float):
        return limit if limit == math.inf else limit * OUTWARD
    return limit if in_fractions or limit > 2**52 else float_above(limit)
