"""The finite facts behind the lower bound σ in docs/max-loss-core.md, in exact arithmetic."""

from functools import cache
from itertools import combinations, product

import networkx as nx
import numpy as np

# A number p + qσ + rσ² has small whole coefficients, so floats hold (p, q, r) exactly.
ONE, SIGMA, RATIO = np.array([1.0, 0, 0]), np.array([0.0, 1, 0]), np.array([-1.0, 0, 1])
POWERS = max(np.roots([1, 0, -1, -2]).real) ** np.arange(3)


def times_sigma(number):
    return np.array([2 * number[2], number[0] + number[2], number[1]])


def less(left, right):
    """Exact: two numbers are the same triple, or far enough apart for floats."""
    gap = (right - left) @ POWERS
    assert ((left == right).all(axis=-1) | (abs(gap) > 1e-6)).all()
    return gap > 0


RATIO_SQUARED = 2 * SIGMA - RATIO
GROUPS = {
    "A": (["a1", "a2", "a3", "w", "u"], ONE, {"w", "u"}, 2 * ONE),
    "B": (["b1", "b2", "y", "u", "v"], RATIO, {"y", "v"}, 2 * RATIO),
    "C": (["c1", "c2", "z", "v", "w"], RATIO_SQUARED, {"z", "w"}, 2 * SIGMA),
}
LINKS = {"u", "v", "w"}
PLACES = sorted({place for places, *_ in GROUPS.values() for place in places})
SITES = [place for place in PLACES if place not in LINKS]
# σ times the loss of each member in each of its groups: a loss below it stops the group.
LIMITS = {
    (place, name): times_sigma(long if place in pair else short)
    for name, (places, short, pair, long) in GROUPS.items()
    for place in places
}
BRIDGES = {place: limit for (place, _), limit in LIMITS.items() if place in SITES}
# A clique of four, one that shares a triangle with it, and a path that leads away.
COPIES = nx.complete_graph(4)
COPIES.add_edges_from([(4, 1), (4, 2), (4, 3), (4, 5), (5, 6)])
POINTS = {point: index for index, point in enumerate(product(COPIES, PLACES))}


def edges():
    for copy, (places, short, pair, long) in product(COPIES, GROUPS.values()):
        for i, j in combinations(places, 2):
            yield (copy, i), (copy, j), long if {i, j} == pair else short
    for (one, other), site in product(COPIES.edges, SITES):
        yield (one, site), (other, site), BRIDGES[site]


@cache
def distances():
    table = np.tile(8 * ONE, (len(POINTS), len(POINTS), 1))
    table[np.diag_indices(len(POINTS))] = 0
    for p, q, length in edges():
        table[POINTS[p], POINTS[q]] = table[POINTS[q], POINTS[p]] = length
    for via in range(len(POINTS)):
        detour = table[:, via, None] + table[None, via]
        table = np.where(less(detour, table)[..., None], detour, table)
    return table


def distance(p, q):
    return distances()[POINTS[p], POINTS[q]]


def reach(place):
    if place in SITES:
        return times_sigma(BRIDGES[place])
    return max((limit for (at, _), limit in LIMITS.items() if at == place), key=POWERS.dot)


def compatible(p, q):
    return less(distance(p, q), reach(p[1])) and less(distance(p, q), reach(q[1]))


def test_no_path_is_shorter_than_an_edge():
    assert (times_sigma(RATIO) == 2 * ONE).all()
    assert (times_sigma(RATIO_SQUARED) == 2 * RATIO).all()
    assert all((distance(p, q) == length).all() for p, q, length in edges())


def test_the_compatible_pairs_are_those_that_the_proof_lists():
    for p, q in combinations(POINTS, 2):
        (copy, i), (other, j) = p, q
        if copy != other:
            listed = i == j and i not in ("u", "v") and COPIES.has_edge(copy, other)
        elif i in SITES or j in SITES:
            together = any({i, j} <= set(places) for places, *_ in GROUPS.values())
            listed = together or {i, j} in [{"y", "z"}, {"y", "w"}]
        else:
            listed = True
        assert compatible(p, q) == listed, (p, q)


def test_no_cluster_is_charged_more_than_four():
    """Without the proof's cases: the deeds of one cluster are possible pair by pair."""
    deeds = {((copy, site), "serve"): reach(site) for copy in COPIES for site in SITES}
    deeds |= {((copy, at), name): limit for copy in COPIES for (at, name), limit in LIMITS.items()}
    possible = nx.Graph()
    possible.add_nodes_from(deeds)
    for (one, limit), (other, other_limit) in combinations(deeds.items(), 2):
        apart = distance(one[0], other[0])
        if less(apart, limit) and less(apart, other_limit):
            possible.add_edge(one, other)
    charges = set()
    for clique in nx.find_cliques(possible):
        charge = sum(deed == "serve" for _, deed in clique)
        for copy in COPIES:
            stopped = {deed for (at, _), deed in clique if at == copy} - {"serve"}
            charge += [0, 1, 1, 2][len(stopped)]
        charges.add(charge)
    assert max(charges) == 4
