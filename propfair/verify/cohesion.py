"""The claim "cohesion": the least that the largest loss can be, in a group of `size` or more.

Here the coalition proves the upper bound, and the lower one takes a proof or enumeration.
"""

from typing import Any

from .enumeration import enumerable
from .keys import SETTING
from .losses import COALITION_KEYS, LOSS_KEYS, LossSubmission
from .lots import fewest_lots
from .population import Group
from .proof.below_limits import replay
from .reading import INF, File, Number, Refuted, require, within_reach
from .submission import Evidence, Watcher, enumerated_on_failure

KEYS = [*SETTING, *LOSS_KEYS, *COALITION_KEYS, "size", "proof"]


def check(file: File, watcher: Watcher) -> Evidence:
    given = LossSubmission(file, watcher)
    require(len(given.losses) == 1, "give one loss")
    require(given.quota.seats(given.agents.total), "the size is more than all the agents")
    given.geometry.check_distances()
    members, center = given.coalition(file)
    group = given.agents.group(members)
    within_reach(len(group) ** 2)
    attained = largest_loss(given, group, center) if members else INF
    if attained < given.bounds.lower and members:
        attained = min(largest_loss(given, group, center, most=True), given.bounds.lower)
    if members and attained > given.bounds.upper:
        loss, claimed = given.bounds.text(attained), given.bounds.written[1]
        raise Refuted(f"the largest loss in the coalition is {loss}, not {claimed}")

    subject = f"value of the most cohesive cluster {given.under}"
    lower = given.bounds.proven[0] if "proof" in file and given.bounds.lower < INF else 0
    if lower:
        with enumerated_on_failure(given, subject, lambda: least_value(given)):
            replay(given, file["proof"], lambda _: lower)
    is_settled = attained == 0 or (lower and attained <= given.bounds.upper)
    if is_settled or (value := least_value(given)) is None:
        return Evidence(given, subject, min(lower, attained), attained)
    return Evidence(given, subject, min(value, attained), min(value, attained))


def least_value(given: LossSubmission) -> Number | None:
    lots = fewest_lots(given, [given.agents.everyone])
    if lots is None or not enumerable(lots.counts, choices=len(given.choices)):
        return None
    groups = map(lots.group, lots.entitled(given))
    return min((largest_loss(given, g, x) for g in groups for x in given.choices), default=INF)


def largest_loss(given: LossSubmission, group: Group, center: Any, most: bool = False) -> Number:
    return max(given.true_loss(a, group, center, most) for a in given.counted(group, "members"))
