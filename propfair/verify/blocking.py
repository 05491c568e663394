"""The ratio of a clustering, by trying every entitled group."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache

from .cluster_axioms import ClusterSubmission, Pairs
from .enumeration import Counts
from .lots import Lots
from .reading import INF, Number, Refuted
from .submission import Shown, Site

Cluster = tuple[Counts, Site | None]  # its lots, and its center if the loss needs one
Members = list[tuple[int, int, Number]]  # a kind of lot, how many of them are in, and their loss
Move = tuple[str, Cluster, Members]  # a group leaves, under the loss of this name


class Moves:
    """Every entitled group under each loss, to be tried against one clustering after another."""

    def __init__(self, given: ClusterSubmission, lots: Lots) -> None:
        self.given, self.lots, self.members = given, lots, cache(self._members)
        entitled = sorted(lots.entitled(given), key=sum)
        self.moves: list[Move] = [
            (loss, (counts, center), self.members(loss, (counts, center)))
            for counts in given.counted(entitled, "groups")
            for loss in given.losses
            for center in given.choices
        ]

    def _members(self, loss: str, cluster: Cluster) -> Members:
        given, (counts, center) = self.given, cluster
        value, at, group = given.losses[loss].value, self.lots.locations, self.lots.group(counts)
        return [(i, m, value(given, at[i], group, center)) for i, m in enumerate(counts) if m]

    def start_from(self, clusters: Sequence[Cluster]) -> None:
        """List the current losses of the lots of each kind, rising."""
        self.current: dict[str, list[list[Number]]] = {}
        for loss in self.given.losses:
            at = self.current[loss] = [[] for _ in self.lots.counts]
            for cluster in clusters:
                for i, m, old in self.members(loss, cluster):
                    at[i] += [old] * m
                    at[i].sort()

    def pairs(self, move: Move) -> Pairs:
        """Of each kind a group takes the m lots that lose most, so the last one decides."""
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

    def shown(self, cluster: Cluster) -> Shown:
        group, center, candidates = self.lots.group(cluster[0]), cluster[1], self.given.candidates
        return self.given.shown(group, candidates.index(center) if center in candidates else None)


def least_ratio(
    given: ClusterSubmission, lots: Lots, clusterings: Iterable[Sequence[Cluster]]
) -> Number:
    """The least ratio of these clusterings. It is exact if within the claimed bounds."""
    search, bounds = Moves(given, lots), given.bounds
    least = max(bounds.upper, 1) * Fraction(1_000_001, 1_000_000)  # anything above the claim
    for clusters in clusterings:
        search.start_from(clusters)
        index = next(search.reaching(least), None)
        if index is None:
            least = search.gain(move := search.best())
        else:  # this clustering is no better, and the move is tried first on the next one
            search.moves.insert(0, move := search.moves.pop(index))
        if given.show:
            gain = bounds.text(search.gain(move))
            given.show([*map(search.shown, clusters)], move[0], search.shown(move[1]), gain)
        if least < bounds.lower:
            weights = [search.shown(cluster)[0] for cluster in clusters]
            raise Refuted(f"the clustering {weights} has ratio {bounds.text(least)}")
        if least == 1:
            break
    return least
