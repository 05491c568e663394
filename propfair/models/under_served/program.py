"""The integer model of an under-served group. docs/centers.md has it in formulas."""

from typing import NamedTuple

import numpy as np

from propfair.effort import Effort
from propfair.instances.arithmetic import Numbers
from propfair.instances.quota import Quota
from propfair.models.linear import LinearModel, Program
from propfair.models.under_served.window import Window


class Ranks(NamedTuple):
    """Distances as positions in the rising list of possible radii."""

    top: int  # the last position
    avoiding: Numbers  # [center, agent]: the last radius at which they do not touch
    sharing: Numbers  # [spot, agent]: the first radius at which they are near enough
    discrete: bool


def under_served_program(
    window: Window, ranks: Ranks, k: int, least_seats: int, size: int | Quota, effort: Effort
) -> Program:
    """An exact model. `size` is that for `least_seats`, or a quota that gives it for any more."""
    model, agents, top = LinearModel(), window.agents, ranks.top
    joins = [model.variable(f"member_{agent}") for agent in agents.tolist()]
    avoided = [model.variable(f"avoided_{center}") for center in window.centers.tolist()]
    level = model.variable("radius_rank", 0, max(top, 0))
    seats = model.variable("seats", least_seats, k if isinstance(size, Quota) else least_seats)
    if isinstance(size, Quota):
        price, weight = size.price.as_integer_ratio()
        model.at_least([*joins, seats], 0, [weight] * len(joins) + [-price])
    else:
        model.at_least(joins, size)
    model.at_least([*avoided, seats], k + 1)

    def cap(item: int, caps: Numbers, sign: int, offset: int) -> None:
        """With `item` and a member both chosen, offset + sign · level is at most its cap."""
        if len(excluded := np.flatnonzero(caps < 0)):
            model.at_most(excluded.tolist(), 0, when=item)
        for member in np.flatnonzero((caps >= 0) & (caps < top)).tolist():
            drop = top - int(caps[member])
            model.at_most([level, joins[member]], top - offset, [sign, drop], when=item)

    # Both kinds of rows cap a rank: of the radius for centers, and from the top for spots.
    for center, caps in zip(avoided, ranks.avoiding, strict=True):
        cap(center, caps, sign=1, offset=0)
    shared, least = joins, np.triu(ranks.sharing)
    if ranks.discrete:
        shared = [model.variable(f"shared_{spot}") for spot in window.spots.tolist()]
        least = ranks.sharing
        model.at_least([*shared, seats], 0, [1] * len(shared) + [-1])
    for spot, first in zip(shared, least, strict=True):
        effort.check()
        cap(spot, top - first, sign=-1, offset=top)
    return Program(model, lambda values: agents[np.flatnonzero(values[: len(agents)])])
