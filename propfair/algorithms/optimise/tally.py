"""The losses that the compiled searches and the master problem know."""

from enum import IntEnum

from propfair.models.loss import Loss


class Tally(IntEnum):
    """How a member's loss follows from its distances to all members."""

    AVERAGE = 0
    MAX = 1
    SUM = 2


def tally_of(loss: Loss) -> Tally | None:
    """None for any other loss, whatever question it asks of the engines."""
    return Tally.__members__.get(loss.name.upper()) if loss.is_built_in else None
