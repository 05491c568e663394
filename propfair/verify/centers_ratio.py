"""The claim "centers-ratio": the best gain of any entitled group against given centers.

The claim "algorithm-ratio" for an axiom about centers is the same, and its space is checked.
"""

from collections.abc import Iterable
from functools import partial

from .center_axioms import CENTER_AXIOMS, CenterRule
from .enumeration import MAX_GROUPS, MAX_STEPS, count_groups
from .keys import SETTING
from .lots import fewest_lots
from .population import Group, size
from .proof.windows import replay
from .reading import File, Number, require
from .siting import Siting
from .spaces import check_space
from .submission import Evidence, Watcher, ratio_evidence

KEYS = [*SETTING, "k", "quota", "axiom", "centers", "candidates", "coalition", "coalition_weights"]
KEYS += ["proof"]


def check(file: File, watcher: Watcher) -> Evidence:
    axiom = rule_of(file)
    require(file["centers"], "there must be from 1 to k centers")
    given = Siting(file, watcher, axiom.squares, axiom.whole_rows)
    if file["claim"] == "algorithm-ratio":
        check_space(given, file)
    require(given.candidates or axiom.free, "candidates are missing")
    if given.candidates and axiom.drawn:
        given.draw_centers()
    coalition = given.agents.group(given.agents.coalition(file))
    attained = group_gain(given, axiom, coalition) if coalition else None
    subject, proof = f"{file['axiom']} ratio", None
    if "proof" in file:
        require(file["axiom"] == "prf", f"there are no rules for a proof of the {subject}")
        proof = partial(replay, given, file)
    return ratio_evidence(given, subject, attained, lambda: ratio(given, axiom), proof)


def rule_of(file: File) -> CenterRule:
    require(file["axiom"] in CENTER_AXIOMS, f"unknown axiom {file['axiom']!r}")
    return CENTER_AXIOMS[file["axiom"]]


def group_gain(given: Siting, axiom: CenterRule, group: Group) -> Number:
    seats = given.quota.seats(size(group))
    return axiom.gain(given, group, seats) if seats or axiom.alone else 1


def ratio(given: Siting, axiom: CenterRule) -> Number | None:
    """The best gain of any group, or None if that is out of reach."""
    groups = groups_to_try(given, axiom)
    return None if groups is None else max(group_gain(given, axiom, group) for group in groups)


def groups_to_try(given: Siting, axiom: CenterRule) -> Iterable[Group] | None:
    """Groups among which one gains the most, against any centers. None if out of reach."""
    everyone, steps = given.agents.everyone, steps_for_a_group(given)
    if axiom.parts:
        return [everyone] if given.geometry.is_complete() and steps <= MAX_STEPS / 10 else None
    lots = fewest_lots(given, [everyone])
    if lots is None or count_groups(lots.counts) > min(MAX_GROUPS, MAX_STEPS / steps):
        return None
    return map(lots.group, lots.entitled(given))


def steps_for_a_group(given: Siting) -> int:
    locations, k = len(given.agents.everyone), given.quota.k
    sites = (len(given.centers) or k) + (len({*given.candidates}) or locations)
    return locations * sites + len(given.candidates) + k
