"""The integer model of an under-served group. docs/centers.md has it in formulas."""

from collections.abc import Sequence

import numpy as np

from propfair.effort import UNLIMITED, Effort
from propfair.instances.arithmetic import Agents, Numbers
from propfair.instances.scaled_comparison import farthest_gaining
from propfair.models.linear import MAX_TERMS, LinearModel, Program, TooLarge
from propfair.models.under_served.question import UnderServed, Window


def under_served_program(
    question: UnderServed, most_seats: int, effort: Effort = UNLIMITED
) -> Program:
    """An exact model of the question, for any number of seats from its own to `most_seats`."""
    window = _union(question.windows)
    agents, (n, k) = window.agents, question.reach.shape
    spots = window.spots if question.discrete else agents
    if len(agents) * (len(spots) + k) > MAX_TERMS:
        raise TooLarge
    reach = question.reach[agents][:, window.centers]
    single = most_seats == question.seats
    radii = question.radii(window) if single else np.unique(reach[reach > 0])
    model = LinearModel()
    joins = [model.variable(f"member_{agent}") for agent in agents.tolist()]
    avoided = [model.variable(f"avoided_{center}") for center in window.centers.tolist()]
    level = model.variable("radius_rank", 0, max(len(radii) - 1, 0))
    seats = model.variable("seats", question.seats, most_seats)
    if single:
        model.at_least(joins, question.size)
    else:
        model.at_least([*joins, seats], 0, [k] * len(joins) + [-n])
    model.at_least([*avoided, seats], k + 1)

    # Both kinds of rows cap a rank: of the radius for centers, and from the top for spots.
    top = len(radii) - 1
    for center, ranks in zip(
        avoided, np.searchsorted(radii, reach.T, side="right") - 1, strict=True
    ):
        _cap(model, center, joins, ranks, level, top, rising=False)
    shared = joins
    if question.discrete:
        shared = [model.variable(f"shared_{spot}") for spot in spots.tolist()]
        model.at_least([*shared, seats], 0, [1] * len(shared) + [-1])
    limits = [farthest_gaining(radius, question.alpha) for radius in radii.tolist()]
    distances = question.spots.block(spots, agents)
    least = np.searchsorted(np.array(limits, dtype=distances.dtype), distances)
    for spot, ranks in zip(shared, least if question.discrete else np.triu(least), strict=True):
        effort.check()
        _cap(model, spot, joins, top - ranks, level, top, rising=True)

    def group(values: Sequence[int]) -> Agents:
        return agents[np.flatnonzero(values[: len(agents)])]

    return Program(model, group)


def _cap(
    model: LinearModel,
    item: int,
    joins: list[int],
    caps: Numbers,
    level: int,
    top: int,
    rising: bool,
) -> None:
    """With `item` and a member both chosen, the rank is at most that member's cap.

    The rank is `level`, or `top - level` when `rising`.
    """
    if len(excluded := np.flatnonzero(caps < 0)):
        model.at_most(excluded.tolist(), 0, when=item)
    sign, offset = (-1, top) if rising else (1, 0)
    for member in np.flatnonzero((caps >= 0) & (caps < top)).tolist():
        drop = top - int(caps[member])
        model.at_most([level, joins[member]], top - offset, [sign, drop], when=item)


def _union(windows: list[Window]) -> Window:
    return Window(
        min(window.low for window in windows),
        max(window.high for window in windows),
        np.unique(np.concatenate([window.agents for window in windows])),
        np.unique(np.concatenate([window.centers for window in windows])),
        np.unique(np.concatenate([window.spots for window in windows])),
    )
