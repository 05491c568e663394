"""The claim "centers-ratio": the best gain of any entitled group against given centers."""

from collections import Counter

from .center_axioms import CENTER_AXIOMS, CenterRule
from .enumeration import MAX_STEPS, count_groups, groups
from .population import Group, size
from .reading import File, Number, require
from .siting import Siting
from .submission import Evidence, Watcher

KEYS = ["axiom", "centers", "candidates", "coalition"]


def check(file: File, watcher: Watcher) -> Evidence:
    require(file["axiom"] in CENTER_AXIOMS, f"unknown axiom {file['axiom']!r}")
    axiom = CENTER_AXIOMS[file["axiom"]]
    given = Siting(file, watcher, axiom.squares)
    require(given.candidates or axiom.free, "candidates are missing")
    if given.candidates and axiom.drawn:
        given.draw_centers()
    coalition = Counter(given.agents.homes[i] for i in given.agents.coalition(file))
    attained = group_gain(given, axiom, coalition)
    return Evidence(given, f"{file['axiom']} ratio", attained, ratio(given, axiom))


def group_gain(given: Siting, axiom: CenterRule, group: Group) -> Number:
    seats = given.agents.seats(size(group))
    return axiom.gain(given, group, seats) if group and (seats or axiom.alone) else 1


def ratio(given: Siting, axiom: CenterRule) -> Number | None:
    """The best gain of any group, or None if that is out of reach."""
    agents = given.agents
    steps = agents.n * (len(given.centers) + (len(given.candidates) or agents.n))  # for one group
    if None in given.geometry.rows:
        return None
    if axiom.parts:
        return group_gain(given, axiom, agents.everyone) if steps <= MAX_STEPS / 10 else None
    if (total := count_groups(agents.counts)) * steps > MAX_STEPS:
        return None
    every = given.counted(groups(agents.counts), "groups", int(total))
    return max(group_gain(given, axiom, agents.group(counts)) for counts in every)
