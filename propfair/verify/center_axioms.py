"""The axioms about centers. Each gives the gain of a group that is owed `seats` centers."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .losses import gain
from .population import Group, size
from .reading import INF, Number
from .siting import Site, Siting


def prf(given: Siting, group: Group, seats: int) -> Number:
    """ℓ centers are within the group's diameter, or as near as its ℓ best shared candidates."""
    if given.candidates:
        owed = sorted(given.radii(group, given.candidates))[:seats]
    else:
        members = given.counted(group, "members")
        owed = [max(given.distance(a, b) for a in members for b in group)] * seats
    return max(map(gain, given.served(group, seats), owed), default=1)


def up(given: Siting, group: Group, seats: int) -> Number:
    """PRF, for ℓ quotas of members at one location. It either holds, or fails infinitely."""
    crowds = given.counted(group.items(), "locations")
    best = max(prf(given, {a: m}, m // given.agents.quota) for a, m in crowds)
    return INF if best > 1 + (1e-9 if given.bounds.inexact else 0) else 1


def pf(given: Siting, group: Group, seats: int) -> Number:
    """No quota of members are all nearer to one candidate than to any center."""
    best, spare = 1, size(group) - given.agents.quota
    members = sorted(given.counted(group, "members"), key=given.nearest)
    for c in given.counted(given.candidates, "candidates"):
        failing = 0  # members who gain no more than `best`
        for index, a in enumerate(members):
            failing += group[a] * (gain(given.nearest(a), c(a)) <= best)
            if failing > spare:  # so c is no better, and this member is asked first next time
                members.insert(0, members.pop(index))
                break
        else:
            best = ranked(((gain(given.nearest(a), c(a)), m) for a, m in group.items()), spare + 1)
    return best


def transferable_core(given: Siting, group: Group, seats: int) -> Number:
    """No candidate lowers the sum of the members' distances."""
    old = sum(given.nearest(a) * m for a, m in given.counted(group.items(), "members"))
    candidates = given.counted(given.candidates, "candidates")
    return gain(old, min(sum(c(a) * m for a, m in group.items()) for c in candidates))


def individual_fairness(given: Siting, group: Group, seats: int) -> Number:
    """Each member has a center within the radius that holds a quota of agents."""

    def radius(a: int) -> Number:
        everyone = given.agents.everyone.items()
        return ranked(((given.distance(a, b), m) for b, m in everyone), given.agents.quota)

    return max(gain(given.nearest(a), radius(a)) for a in given.counted(group, "members"))


def mpjr_plus(given: Siting, group: Group, seats: int) -> Number:
    """A group within r of an unchosen candidate has its centers within r."""
    radius = min(given.radii(group, given.unchosen), default=INF)
    return gain(given.served(group, seats)[-1], radius)


def dc_mpjr_plus(given: Siting, group: Group, seats: int) -> Number:
    """The same, only where the group is everyone within r of the candidate."""

    def within(c: Site, r: Number) -> int:
        return sum(m for a, m in given.agents.everyone.items() if c(a) <= r)

    balls = zip(given.unchosen, given.radii(group, given.unchosen), strict=True)
    radius = min((r for c, r in balls if within(c, r) == size(group)), default=INF)
    return gain(given.served(group, seats)[-1], radius)


def ranked(values: Iterable[tuple[Number, int]], rank: int) -> Number:
    """The rank-th smallest value. Each comes with the number of times that it counts."""
    for value, times in sorted(values):
        rank -= times
        if rank <= 0:
            return value
    raise IndexError("too few values")


class CenterRule(NamedTuple):
    gain: Callable[[Siting, Group, int], Number]
    squares: bool = False  # it divides single distances, so squared distances give its square
    parts: bool = False  # it gives the best gain of any part of the group
    drawn: bool = False  # the centers must be among the candidates, if there are any
    free: bool = False  # it is defined without candidates too
    alone: bool = False  # a group needs no seat to object


CENTER_AXIOMS = {
    "prf": CenterRule(prf, squares=True, drawn=True, free=True),
    "up": CenterRule(up, squares=True, parts=True, drawn=True, free=True),
    "pf": CenterRule(pf, squares=True, parts=True),
    "transferable-core": CenterRule(transferable_core),
    "individual-fairness": CenterRule(
        individual_fairness, squares=True, parts=True, free=True, alone=True
    ),
    "mpjr+": CenterRule(mpjr_plus, squares=True, drawn=True),
    "dc-mpjr+": CenterRule(dc_mpjr_plus, squares=True, drawn=True),
}
