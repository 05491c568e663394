"""The axioms about centers. Each gives the gain of a group that is owed `seats` centers."""

from collections.abc import Callable
from typing import NamedTuple

from .losses import gain, total
from .population import Group, ranked, size
from .reading import INF, Number, within_reach
from .siting import Siting, least
from .submission import Site


def prf(given: Siting, group: Group, seats: int) -> Number:
    """ℓ centers are within the group's diameter, or as near as its ℓ best shared candidates."""
    if given.candidates:
        owed = given.owed(group, seats)
    else:
        within_reach(len(group) ** 2)
        members = given.counted(group, "members")
        owed = [max(given.distance(a, b) for a in members for b in group)] * seats
    return max(map(gain, given.served(group, seats), owed))


def prf_ii(given: Siting, group: Group, seats: int) -> Number:
    """Some one member has ℓ centers as near as the group's ℓ best shared candidates."""
    each = [given.served({a: m}, seats) for a, m in group.items()]
    return max(map(gain, map(min, zip(*each, strict=True)), given.owed(group, seats)))


def prf_iii(given: Siting, group: Group, seats: int) -> Number:
    """The same ℓ centers are that near to all members."""
    shared = least(given.radii(group, given.centers), seats)
    return max(map(gain, shared, given.owed(group, seats)))


def up(given: Siting, group: Group, seats: int) -> Number:
    """PRF, for ℓ quotas of members at one location. It either holds, or fails infinitely."""
    crowds = (
        (a, m) for a, m in given.counted(group.items(), "locations") if m >= given.quota.least
    )
    best = max((prf(given, {a: m}, given.quota.whole_quotas(m)) for a, m in crowds), default=1)
    return INF if best > 1 + (1e-9 if given.geometry.floats else 0) else 1


def pf(given: Siting, group: Group, seats: int) -> Number:
    """No quota of members are all nearer to one candidate than to any center."""
    best, spare = 1, size(group) - given.quota.least
    members = sorted(given.counted(group, "members"), key=given.nearest)
    for c in given.counted(given.candidates, "candidates"):
        failing = 0  # the weight of the members who gain no more than `best`
        for index, a in enumerate(members):
            failing += group[a] * (gain(given.nearest(a), c(a)) <= best)
            if failing > spare:  # so c is no better, and this member is asked first next time
                members.insert(0, members.pop(index))
                break
        else:
            gains = ((gain(given.nearest(a), c(a)), m) for a, m in group.items())
            best = ranked(gains, given.quota.least, falling=True)
    return best


def transferable_core(given: Siting, group: Group, seats: int) -> Number:
    """No candidate lowers the sum of the members' distances."""
    within_reach(len(group) * len(given.candidates))
    candidates = given.counted(given.candidates, "candidates")
    return gain(total(given.nearest, group), min(total(c, group) for c in candidates))


def individual_fairness(given: Siting, group: Group, seats: int) -> Number:
    """Each member has a center within the radius that holds a quota of agents."""

    def radius(a: int) -> Number:
        everyone = given.agents.everyone.items()
        return ranked(((given.distance(a, b), m) for b, m in everyone), given.quota.least)

    within_reach(len(group) * len(given.agents.everyone))
    return max(gain(given.nearest(a), radius(a)) for a in given.counted(group, "members"))


def mpjr_plus(given: Siting, group: Group, seats: int) -> Number:
    """A group within r of an unchosen candidate has its centers within r."""
    radius = min(given.radii(group, given.unchosen), default=INF)
    return gain(given.served(group, seats)[-1], radius)


def dc_mpjr_plus(given: Siting, group: Group, seats: int) -> Number:
    """The same, only where the group is everyone within r of the candidate."""

    def is_everyone_within(c: Site, r: Number) -> bool:
        return all(group.get(a) == m or c(a) > r for a, m in given.agents.everyone.items())

    balls = zip(given.unchosen, given.radii(group, given.unchosen), strict=True)
    radius = min((r for c, r in balls if is_everyone_within(c, r)), default=INF)
    return gain(given.served(group, seats)[-1], radius)


class CenterRule(NamedTuple):
    gain: Callable[[Siting, Group, int], Number]
    squares: bool = False  # it divides single distances, so squared distances give its square
    whole_rows: bool = False  # a group does no worse by taking the rest of its members' rows
    parts: bool = False  # it gives the best gain of any part of the group
    drawn: bool = False  # the centers must be among the candidates, if there are any
    free: bool = False  # it is defined without candidates too
    alone: bool = False  # a group needs no seat to object


CENTER_AXIOMS = {
    "prf": CenterRule(prf, squares=True, whole_rows=True, drawn=True, free=True),
    "prf-ii": CenterRule(prf_ii, squares=True, whole_rows=True, drawn=True),
    "prf-iii": CenterRule(prf_iii, squares=True, whole_rows=True, drawn=True),
    "up": CenterRule(up, squares=True, whole_rows=True, parts=True, drawn=True, free=True),
    "pf": CenterRule(pf, squares=True, whole_rows=True, parts=True),
    "transferable-core": CenterRule(transferable_core),
    "individual-fairness": CenterRule(
        individual_fairness, squares=True, whole_rows=True, parts=True, free=True, alone=True
    ),
    "mpjr+": CenterRule(mpjr_plus, squares=True, whole_rows=True, drawn=True),
    "dc-mpjr+": CenterRule(dc_mpjr_plus, squares=True, whole_rows=True, drawn=True),
}
