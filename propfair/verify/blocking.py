"""The ratio of a clustering, by trying every entitled group."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache

from .cluster_axioms import ClusterSubmission, Pairs
from .enumeration import groups
from .population import Counts
from .reading import INF, Number, Refuted

Members = list[tuple[int, int, Number]]  # a location's index, the members there, and their loss
Move = tuple[str, Counts, Members]  # a group leaves, under the loss of this name


class Moves:
    """Every entitled group under each loss, to be tried against one clustering after another."""

    def __init__(self, given: ClusterSubmission) -> None:
        self.given, self.members = given, cache(self._members)
        entitled = [g for g in groups(given.agents.counts) if given.agents.seats(sum(g))]
        self.moves: list[Move] = [
            (loss, counts, self.members(loss, counts))
            for counts in given.counted(sorted(entitled, key=sum), "groups")
            for loss in given.losses
        ]

    def _members(self, loss: str, counts: Counts) -> Members:
        given, group = self.given, self.given.agents.group(counts)
        value, locations = given.losses[loss], given.agents.locations
        return [
            (i, m, value(given.geometry, locations[i], group)) for i, m in enumerate(counts) if m
        ]

    def start_from(self, clusters: Sequence[Counts]) -> None:
        """List the current losses of the agents at each location, rising."""
        self.current: dict[str, list[list[Number]]] = {}
        for loss in self.given.losses:
            at = self.current[loss] = [[] for _ in clusters[0]]
            for cluster in clusters:
                for i, m, old in self.members(loss, cluster):
                    at[i] = sorted(at[i] + [old] * m)

    def pairs(self, move: Move) -> Pairs:
        """At each location a group takes the m agents who lose most, so the last one decides."""
        at = self.current[move[0]]
        return [(at[i][-m], new) for i, m, new in move[2]]

    def gain(self, move: Move) -> Number:
        return self.given.gain(self.pairs(move))

    def reaching(self, target: Number) -> Iterator[int]:
        """The positions of the moves that gain `target` or more, and more than 1."""
        p, q = (1, 0) if target == INF else (target, 1)
        if q and not self.given.geometry.floats:
            p, q = target.as_integer_ratio()  # to compare old/new with p/q in whole numbers
        for index, move in enumerate(self.moves):
            for old, new in self.given.compared(self.pairs(move)):
                if not (old > new and (old == INF or old * q >= new * p)):
                    break
            else:
                yield index

    def best(self) -> Move:
        gaining = [self.moves[index] for index in self.reaching(1)] or self.moves[:1]
        return max(self.given.counted(gaining, "groups that gain"), key=self.gain)


def least_ratio(given: ClusterSubmission, candidates: Iterable[Sequence[Counts]]) -> Number:
    """The least ratio of the candidate clusterings. It is exact if within the claimed bounds."""
    search, bounds = Moves(given), given.bounds
    least = max(bounds.upper, 1) * Fraction(1_000_001, 1_000_000)  # anything above the claim
    for clusters in candidates:
        search.start_from(clusters)
        index = next(search.reaching(least), None)
        if index is None:
            least = search.gain(move := search.best())
        else:  # this clustering is no better, and the move is tried first on the next one
            search.moves.insert(0, move := search.moves.pop(index))
        if given.show:
            given.show(clusters, *move[:2], bounds.text(search.gain(move)))
        if least < bounds.lower:
            raise Refuted(f"the clustering {list(clusters)} has ratio {bounds.text(least)}")
        if least == 1:
            break
    return least
