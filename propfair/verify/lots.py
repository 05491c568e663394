"""What the enumeration makes its groups of: single agents, or whole rows where those are enough."""

from collections.abc import Iterator, Sequence
from operator import mul
from typing import NamedTuple

from .enumeration import MAX_LOCATIONS, Counts, count_groups, count_steps, groups
from .population import Group, gathered
from .reading import Number
from .submission import Submission


class Lots(NamedTuple):
    """At each of `locations` there are `counts` lots, and each of those weighs `weights`."""

    locations: Sequence[int]
    counts: Counts
    weights: Sequence[Number]
    clusters: list[Counts]  # how many of them each cluster has

    def group(self, counts: Counts) -> Group:
        return gathered(zip(self.locations, map(mul, counts, self.weights), strict=True))

    def entitled(self, given: Submission) -> Iterator[Counts]:
        for counts in given.counted(groups(self.counts), "groups", int(count_groups(self.counts))):
            if given.quota.seats(sum(map(mul, counts, self.weights))):
                yield counts


def single_agents(given: Submission, clusters: Sequence[Group]) -> Lots:
    locations, counts = zip(*given.agents.everyone.items(), strict=True)
    shared_out = [tuple(cluster.get(a, 0) for a in locations) for cluster in clusters]
    return Lots(locations, counts, [1] * len(counts), shared_out)


def whole_rows(clusters: Sequence[Group]) -> Lots:
    """A lot is all that one cluster has at one location.

    These are enough where a gain depends only on who is in the group and on its seats: a group
    that takes the rest of each lot has the same members, and no fewer seats.
    """
    lots = [(t, a, weight) for t, cluster in enumerate(clusters) for a, weight in cluster.items()]
    owners, locations, weights = zip(*lots, strict=True)
    shared_out = [tuple(int(owner == t) for owner in owners) for t in range(len(clusters))]
    return Lots(locations, (1,) * len(lots), weights, shared_out)


def fewest_lots(given: Submission, clusters: Sequence[Group]) -> Lots | None:
    """Lots that make a best group. None if there are none, or far too many, or data is missing."""
    agents, ways = given.agents, []
    if not given.geometry.is_complete():
        return None
    if not agents.divisible and len(agents.everyone) <= MAX_LOCATIONS:
        ways.append(single_agents(given, clusters))
    if given.whole_rows and sum(map(len, clusters)) <= MAX_LOCATIONS:
        ways.append(whole_rows(clusters))
    return min(ways, key=lambda lots: count_steps(lots.counts), default=None)
