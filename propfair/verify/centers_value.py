"""The claim "instance-value" for an axiom about centers: the least ratio of any k candidates.

One more center never raises a ratio, so no choice of fewer than k is better.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from .center_axioms import CenterRule
from .centers_ratio import group_gain, groups_to_try, rule_of, steps_for_a_group
from .enumeration import MAX_STEPS, Counts
from .keys import SETTING
from .population import Group
from .reading import File, Number, Refuted, require
from .siting import Siting
from .spaces import check_space
from .submission import Evidence, Watcher, ratio_evidence

KEYS = [*SETTING, "k", "quota", "axiom", "candidates", "space"]
MAX_CANDIDATES = 500  # that differ


def check(file: File, watcher: Watcher) -> Evidence:
    return evidence(file, watcher, rule_of(file), f"{file['axiom']} value")


def evidence(
    file: File, watcher: Watcher, axiom: CenterRule, subject: str, centered: bool = False
) -> Evidence:
    require(file.get("candidates"), "candidates are missing: the centers are chosen among them")
    given = Siting(file, watcher, axiom.squares, axiom.whole_rows)
    require(not given.endless, "groups that take any part of a row cannot be enumerated")
    check_space(given, file, centered)
    if axiom.drawn:
        given.draw_centers()  # of none, to refuse too few candidates

    too_large = "the instance is too large to enumerate"
    require(steps_for_a_group(given) <= MAX_STEPS, too_large)
    columns = [tuple(map(c, given.agents.everyone)) for c in given.candidates]
    supply = Counter(columns if axiom.drawn else dict.fromkeys(columns, 1))  # else copies are idle
    require(len(supply) <= MAX_CANDIDATES and given.quota.k <= 1000, too_large)
    positions, copies = [*map(columns.index, supply)], [*supply.values()]
    k = min(given.quota.k, sum(copies))
    groups, count = groups_to_try(given, axiom), count_choices(copies, k)
    require(groups is not None, too_large)
    listed = [*(groups or ())]
    require(count * len(listed) * steps_for_a_group(given) <= 10 * MAX_STEPS, too_large)

    every = (
        [c for c, taken in zip(positions, choice, strict=True) for _ in range(taken)]
        for choice in given.counted(choices(copies, k), "choices of centers", count)
    )
    return ratio_evidence(given, subject, None, lambda: least_ratio(given, axiom, listed, every))


def choices(copies: Sequence[int], k: int) -> Iterator[Counts]:
    """Each way to take k in all, as how many are taken of each candidate."""
    if not k:
        yield (0,) * len(copies)
    elif sum(copies) >= k:
        for taken in range(min(copies[0], k), -1, -1):
            yield from ((taken, *rest) for rest in choices(copies[1:], k - taken))


def count_choices(copies: Sequence[int], k: int) -> int:
    ways = [1] + [0] * k  # to take each number, of the candidates so far
    for most in copies:
        ways = [sum(ways[max(0, taken - most) : taken + 1]) for taken in range(k + 1)]
    return ways[k]


def least_ratio(
    given: Siting, axiom: CenterRule, groups: list[Group], every: Iterator[list[int]]
) -> Number:
    """The least ratio of these choices. It is exact if within the claimed bounds."""
    least = max(given.bounds.upper, 1) * Fraction(1_000_001, 1_000_000)  # anything above the claim
    for chosen in every:
        given.place([given.candidates[c] for c in chosen])
        if axiom.drawn:
            given.draw_centers()
        ratio, best = -1, 0
        for index, group in enumerate(given.counted(groups, "groups")):
            if (gain := group_gain(given, axiom, group)) > ratio:
                ratio, best = gain, index
            if ratio >= least:  # this choice is no better
                break
        groups.insert(0, groups.pop(best))  # it is tried first on the next choice
        least = min(least, ratio)
        if given.show:
            shown = given.shown(without_idle_members(given, axiom, groups[0], ratio), None)
            given.show([([], c) for c in chosen], "", shown, given.bounds.text(ratio))
        if least < given.bounds.lower:
            raise Refuted(f"the candidates {chosen} have ratio {given.bounds.text(least)}")
        if least == 1:
            break
    return least


def without_idle_members(given: Siting, axiom: CenterRule, group: Group, gain: Number) -> Group:
    """For display only. Where an axiom tries all parts of a group, this is a part that gains."""
    for a in [*group] if axiom.parts and gain > 1 else []:
        rest = {b: weight for b, weight in group.items() if b != a}
        group = rest if rest and group_gain(given, axiom, rest) >= gain else group
    return group
