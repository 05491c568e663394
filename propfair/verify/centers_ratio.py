"""The claim "centers-ratio": the best gain of any entitled group against given centers."""

from functools import partial

from .center_axioms import CENTER_AXIOMS, CenterRule
from .enumeration import MAX_GROUPS, MAX_STEPS, count_groups
from .keys import SETTING
from .lots import fewest_lots
from .population import Group, size
from .proof.windows import replay
from .reading import File, Number, require
from .siting import Siting
from .submission import Evidence, Watcher, ratio_evidence

KEYS = [*SETTING, "k", "quota", "axiom", "centers", "candidates", "coalition", "coalition_weights"]
KEYS += ["proof"]


def check(file: File, watcher: Watcher) -> Evidence:
    require(file["axiom"] in CENTER_AXIOMS, f"unknown axiom {file['axiom']!r}")
    axiom = CENTER_AXIOMS[file["axiom"]]
    given = Siting(file, watcher, axiom.squares, axiom.whole_rows)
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


def group_gain(given: Siting, axiom: CenterRule, group: Group) -> Number:
    seats = given.quota.seats(size(group))
    return axiom.gain(given, group, seats) if seats or axiom.alone else 1


def ratio(given: Siting, axiom: CenterRule) -> Number | None:
    """The best gain of any group, or None if that is out of reach."""
    everyone = given.agents.everyone
    sites = len(given.centers) + (len({*given.candidates}) or len(everyone))
    steps = len(everyone) * sites + len(given.candidates) + given.quota.k  # for one group
    if axiom.parts:
        within_reach = given.geometry.is_complete() and steps <= MAX_STEPS / 10
        return group_gain(given, axiom, everyone) if within_reach else None
    lots = fewest_lots(given, [everyone])
    if lots is None or count_groups(lots.counts) > min(MAX_GROUPS, MAX_STEPS / steps):
        return None
    return max(group_gain(given, axiom, lots.group(counts)) for counts in lots.entitled(given))
