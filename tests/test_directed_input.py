"""One-way distances keep their direction from every source, and are never accepted unasked."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from seeds import seeds

import propfair as pf
from propfair.instances import instance as instances

NAMES = [*"abcd"]
MINDS = np.array([[0, 1, 5, 6], [4, 0, 2, 9], [7, 3, 0, 1], [8, 2, 6, 0]])
FRAME = pd.DataFrame(MINDS, NAMES, NAMES)
PAIRS = FRAME.stack().rename_axis(["from", "to"]).rename("minutes").reset_index()


def uphill(start, end):
    return 3 * (end[0] - start[0]) if end[0] > start[0] else start[0] - end[0]


@pytest.mark.parametrize("entries", [14, 1 << 19])
def test_a_directed_function(monkeypatch, entries):
    monkeypatch.setattr(instances, "_BLOCK_ENTRIES", entries)
    points = np.array([[0.0], [1], [3], [3], [8], [9], [20]])
    hill = pf.Instance.from_points(points, metric=uphill, directed=True)
    expected = [[uphill(a, b) for b in points] for a in points]
    assert hill.directed and hill.matrix.tolist() == expected
    assert hill.locations.tolist() == [0, 1, 2, 2, 4, 5, 6]
    # Those at 0, 1, 3 and 3 climb to the center at 10, and would rather go to 2.
    audit = pf.audit_pf(hill, [[10.0], [20.0]], candidates=[[2.0], [10.0], [20.0]])
    assert (audit.ratio, audit.coalition) == (5, [0, 1, 2, 3])


def test_a_directed_graph():
    for seed in seeds(12):
        random = np.random.default_rng(seed)
        unit = (1, 0.5, Fraction(1, 3))[seed % 3]
        graph = nx.cycle_graph(6, nx.MultiDiGraph)
        for u, v, length in random.integers(0, 6, (9, 3)).tolist():
            graph.add_edge(u, v, weight=length * unit)
        paths = dict(nx.all_pairs_dijkstra_path_length(graph))
        found = pf.Instance.from_graph(graph, directed=True)
        assert found.matrix.tolist() == [[paths[u][v] for v in graph] for u in graph]
    slope = pf.Instance.from_graph(nx.path_graph(3), weight=lambda u, v, _: 1 + v, directed=True)
    assert slope.matrix.tolist() == [[0, 2, 5], [1, 0, 3], [3, 2, 0]]
    assert pf.Instance.from_graph(nx.path_graph(2), directed=True).matrix.sum() == 2


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(),
        FRAME[NAMES[::-1]].to_csv(),
        FRAME.to_csv(index=False, header=False),
        FRAME.to_csv().replace(",0", ","),
        PAIRS.to_csv(index=False),
        PAIRS[PAIRS.minutes > 0][::-1].to_csv(),
        PAIRS[["to", "from", "minutes"]].to_csv(index=False),
    ],
)
def test_directed_files(saved, text):
    found = pf.load_dataset(saved(text), directed=True).instance
    assert found.directed and found.matrix.tolist() == MINDS.tolist()
    with pytest.raises(pf.InputError, match=r"not symmetric.*--directed"):
        pf.load_dataset(saved(text), metric="precomputed")


def test_a_named_frame_is_matched_by_name():
    found = pf.Instance.from_distances(FRAME[NAMES[::-1]], directed=True)
    assert (found.ids, found.matrix.tolist()) == (NAMES, MINDS.tolist())


def test_what_direction_needs(saved):
    def file(text, **options):
        return lambda: pf.load_dataset(saved(text), directed=True, **options)

    chain = nx.DiGraph([("a", "b"), ("b", "c"), ("c", "b")])
    for attempt, cause in [
        (lambda: pf.audit_core(MINDS, [0, 0, 1, 1], metric="precomputed"), "directed=True"),
        (lambda: pf.audit_core([0, 1, 3], [0, 0, 1], metric=uphill), "directed=True"),
        (lambda: pf.audit_core(nx.cycle_graph(3, nx.DiGraph), [0, 0, 1]), "directed=True"),
        (lambda: pf.Instance.from_graph(chain, directed=True), "no path leads from 'b' to 'a'"),
        (lambda: pf.Instance.from_points([0, 1], directed=True), "the same both ways"),
        (file(FRAME.to_csv(), metric="cosine"), "cosine is symmetric"),
        (file(PAIRS.drop(1).to_csv(index=False)), "lacks the distance from a to b"),
        (file(",a,b,c\na,0,,\nb,1,0,\nc,2,3,0\n"), "row 2, column b: the value is missing"),
    ]:
        with pytest.raises(pf.InputError, match=cause):
            attempt()
