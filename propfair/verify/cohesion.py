"""The claim "cohesion": the least that the largest loss can be, in a group of `size` or more.

Here the coalition proves the upper bound, and the lower one takes enumeration.
"""

from fractions import Fraction
from typing import Any

from .enumeration import enumerable
from .keys import SETTING
from .losses import COALITION_KEYS, LOSS_KEYS, SCALE, LossSubmission
from .lots import fewest_lots
from .population import Group
from .reading import INF, File, Number, Refuted, require
from .submission import Evidence, Watcher

KEYS = [*SETTING, *LOSS_KEYS, *COALITION_KEYS, "size"]


def check(file: File, watcher: Watcher) -> Evidence:
    given = LossSubmission(file, watcher)
    require(len(given.losses) == 1, "give one loss")
    require(given.quota.seats(given.agents.total), "the size is more than all the agents")
    given.geometry.check_distances()
    members, center = given.coalition(file)
    attained = largest_loss(given, given.agents.group(members), center) if members else INF
    if members and attained > given.bounds.upper:
        loss, claimed = given.bounds.text(attained), given.bounds.written[1]
        raise Refuted(f"the largest loss in the coalition is {loss}, not {claimed}")

    subject = f"value of the most cohesive cluster {given.under}"
    lots = fewest_lots(given, [given.agents.everyone])
    if lots is None or not enumerable(lots.counts, choices=len(given.choices)):
        return Evidence(given, subject, 0, attained)
    groups = map(lots.group, lots.entitled(given))
    value = min(attained, *(largest_loss(given, g, x) for g in groups for x in given.choices))
    return Evidence(given, subject, value, value)


def largest_loss(given: LossSubmission, group: Group, center: Any) -> Number:
    (loss,) = given.losses.values()
    largest = max(loss.value(given, a, group, center) for a in given.counted(group, "members"))
    return Fraction(largest, SCALE) if loss.scaled and not given.geometry.floats else largest
