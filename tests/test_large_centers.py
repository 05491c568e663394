"""The boxes and cells by which centers are audited and chosen on large tables."""

import itertools
from copy import copy
from functools import partial

import center_oracle as oracle
import numpy as np
import pytest
from center_cases import varied_case
from forcing import forced
from scipy.spatial.distance import cdist
from seeds import seeds
from test_weighted_centers import AXIOMS, agrees, check_witness

import propfair as pf
from propfair.algorithms.baselines import kmeans
from propfair.audit.center_result import Witness
from propfair.audit.centers import dc_mpjr_plus, mpjr_plus, transferable_core
from propfair.audit.centers import pf as proportional
from propfair.audit.coarse_centers import CellSearch
from propfair.effort import UNLIMITED, Effort, OutOfTime
from propfair.instances.sites import Sites
from propfair.models.balls.boxes import Boxes
from propfair.models.balls.queue import SiteQueue
from propfair.models.under_served.farthest import farthest, most_shared
from propfair.reading.centers import as_placement

SCANS = [name for name in AXIOMS if "prf" not in name and "up" not in name.split()]
SEARCHES = {name: AXIOMS[name] for name in ("prf", "discrete prf")} | {
    "prf-ii": (pf.audit_prf_ii, True, partial(oracle.strong_prf, served=oracle.served_one)),
    "prf-iii": (pf.audit_prf_iii, True, partial(oracle.strong_prf, served=oracle.served_all)),
}
ALL = {name: AXIOMS[name] for name in SCANS} | SEARCHES
METRICS = ["euclidean", "cityblock", "chebyshev", "sqeuclidean", "cosine", "haversine", "canberra"]


def holds(audit, ratio, within=1e-8):
    return audit.lower <= ratio * (1 + within) and ratio <= audit.upper * (1 + within)


def table(seed, most):
    """Clumps, a lattice, or either far from the origin, under each metric and kind of weights."""
    rng, metric = np.random.default_rng(seed), METRICS[seed % len(METRICS)]
    n, width = rng.integers(most // 3, most), 2 if metric == "haversine" else rng.integers(2, 4)
    X = rng.normal(size=(n, width)) * rng.choice([0.01, 1, 4], (n, 1))
    X = X + rng.uniform(-40, 40, (4, width))[rng.integers(4, size=n)]
    if rng.random() < 0.4:
        X = rng.integers(1, 7, (n, width))
    if metric not in ("cosine", "haversine") and rng.random() < 0.2:
        X = X + 10**12
    weights = [None, None, rng.integers(4, size=n), rng.random(n) + 0.01][rng.integers(4)]
    options = {"metric": metric, "weights": weights, "quota": rng.choice(["hare", "droop"])}
    return X, int(rng.integers(1, 6)), options, rng


def audit_of(name, seed, most):
    X, k, options, rng = table(seed, most)
    function, discrete, _ = ALL[name]
    agents = np.flatnonzero(np.ones(len(X)) if options["weights"] is None else options["weights"])
    chosen = rng.choice(agents, max(1, k - (rng.random() < 0.1)), replace=False)
    if discrete:
        listed = rng.random() < 0.5
        options["candidates"] = np.vstack([X[chosen], X[::3] + 1]) if listed else "agents"
        chosen = range(len(chosen)) if listed else chosen
    return partial(function, X, center_indices=chosen, k=k, **options)


@pytest.mark.parametrize("name", SCANS)
def test_boxes_agree_with_enumeration(name):
    function, discrete, enumerated = AXIOMS[name]
    with forced("boxes of sites", "no tried sites"):
        for seed in seeds(25):
            case = varied_case(seed)
            audit = case.audit(function, discrete)
            assert agrees(audit, enumerated(case)), seed
            check_witness(case, audit)


@pytest.mark.parametrize("name", SCANS)
def test_boxes_agree_with_a_full_scan_wherever_they_are_stopped(name, monkeypatch):
    for seed in seeds(7):
        audit = audit_of(name, seed, 60)
        ratio = audit().ratio
        with forced("boxes of sites", *["no tried sites"] * (seed % 2), least=0):
            assert audit().ratio == pytest.approx(ratio, rel=1e-8), seed
            assert audit(alpha=1.5).decides(1.5) == (ratio <= 1.5 + 1e-9), seed
            for checks in (6, 15, 50):
                with monkeypatch.context() as patch:
                    patch.setattr(Effort, "check", stopping_after(checks))
                    assert holds(audit(), ratio), seed


@pytest.mark.parametrize("module", [proportional, transferable_core, dc_mpjr_plus, mpjr_plus])
def test_no_site_in_a_box_gains_more_than_its_bound(module):
    """The best site is often inside its box, and the cells here are far finer than the box."""
    axiom = module.AXIOM
    for seed in seeds(18):
        rng, metric = np.random.default_rng(seed), METRICS[seed % 6]
        X = rng.uniform(-1, 1, (rng.integers(2, 12), 2)) * rng.choice([1, 30])
        steps = rng.uniform(-1, 1, (3, 2)) * X.std() * rng.choice([0.3, 4])
        sites = (X.mean(axis=0) + np.vstack([[0, 0], steps, -steps])).clip(-89, 89)
        centers = X[: rng.integers(1, 3)] + rng.uniform(-1, 1, 2) * X.std()
        if metric == "cosine":
            X, sites, centers = (np.insert(x, 2, 9, axis=1) for x in (X, sites, centers))
        weights = rng.integers(1, 4, len(X)) if seed % 4 == 0 else None
        options = {"candidates": np.vstack([sites, centers]), "metric": metric, "weights": weights}
        placement, scan = as_placement(X, centers, **options), copy(axiom)
        ratio = axiom.audit(X, centers, **options).ratio
        scan.placement, scan.effort, scan._target = placement, UNLIMITED, None
        scan._best = Witness(max(1.0, ratio * rng.choice([0.5, 0.999])))
        with forced("boxes of sites", least=0):
            queue = SiteQueue.if_large(placement.candidates.take(np.arange(7)), UNLIMITED)
        for grain in (0, X.std() / 2) if ratio > 1 else ():
            root = Boxes(np.zeros(1, int), queue.tree.boxes[:1], np.zeros(1), np.full(1, grain))
            assert scan.box_bound(queue)(root)[0] <= (1 + 1e-9) / ratio, seed


@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine"])
def test_a_slightly_better_site_amid_many_is_found(metric):
    for seed in seeds(4):
        rng = np.random.default_rng(seed)
        X, sites = (np.insert(rng.uniform(-1, 1, (n, 2)), 2, 9, axis=1) for n in (4, 1000))
        totals = cdist(X, sites, metric).sum(axis=0)
        best, second = totals.argsort()[:2]
        with forced("boxes of sites", "no tried sites", least=1):
            audit = pf.audit_transferable_core(X, sites[[second]], candidates=sites, metric=metric)
        assert audit.ratio == pytest.approx(totals[second] / totals[best], rel=1e-8), seed


def test_a_tried_site_makes_no_witness_of_a_tie():
    X = np.arange(1, 7) * 0.1
    with forced("boxes of sites", least=1):
        for centers in ([5, 0, 1], [2, 3, 4]):
            audit = pf.audit_mpjr_plus(X, center_indices=centers)
            assert (audit.ratio, audit.coalition) == (1, [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["transferable", "discrete prf"])
def test_bounds_do_not_overflow_at_a_huge_scale(name):
    X = np.random.default_rng(0).normal(size=(12, 2)) * 1e140
    X[6:] = X[6]
    options = {"center_indices": [0, 1], "candidates": "agents", "metric": "sqeuclidean"}
    with forced("boxes of sites", "no tried sites", "cells of centers", "cells alone", least=0):
        assert ALL[name][0](X, alpha=1e300, **options).lower == np.inf


def stopping_after(checks):
    counter = itertools.count()

    def check(effort):
        if effort.deadline < np.inf and next(counter) >= checks:
            raise OutOfTime

    return check


@pytest.mark.parametrize("name", SEARCHES)
def test_cells_close_in_on_the_enumerated_ratio(name):
    function, discrete, enumerated = SEARCHES[name]
    for seed in seeds(12):
        case = varied_case(seed)
        paths = ["cells alone"] if seed % 3 else ["boxes of sites"]
        with forced("cells of centers", *paths, least=0):
            audit = case.audit(function, discrete)
        assert holds(audit, float(enumerated(case))), seed
        assert audit.optimal or seed % 3, seed


@pytest.mark.parametrize("name", SEARCHES)
def test_few_cells_hold_the_ratio(name, monkeypatch):
    for seed in seeds(7):
        audit = audit_of(name, seed, 40)
        with monkeypatch.context() as patch:
            patch.setattr("propfair.audit.searched_axiom._MOST_CELLS", 4 + seed % 20)
            patch.setattr("propfair.audit.coarse_centers._SPECKS", 8 + seed % 31)
            with forced("cells of centers", "cells alone", least=0):
                coarse = audit()
        assert holds(coarse, audit().ratio), seed


@pytest.mark.parametrize("name", ["prf", "discrete prf"])
def test_a_cell_favours_each_of_its_members(name, monkeypatch):
    relaxed = CellSearch._relaxed

    def checked(search):
        small, large = relaxed(search), search.placement
        rows = [search.agents.members([cell]) for cell in range(small.instance.n)]
        spots, cover = large.candidates or large.agents, search.offered or search.agents
        places = [cover.members([cell]) for cell in range(len(cover.cells))]
        gaps, table = (small.candidates or small.agents).table(), spots.table()
        for cell, members in enumerate(rows):
            assert small.instance.copies[cell] == large.instance.weight(members)
            assert (small.center_distances[cell] >= large.center_distances[members]).all()
            assert all(gaps[cell] <= [table[members][:, some].min() for some in places])
        return small

    monkeypatch.setattr(CellSearch, "_relaxed", checked)
    monkeypatch.setattr("propfair.audit.searched_axiom._MOST_CELLS", 10)
    monkeypatch.setattr("propfair.audit.coarse_centers._SPECKS", 20)
    with forced("cells of centers", "cells alone"):
        for seed in seeds(7):
            audit_of(name, seed, 80)()


@pytest.mark.parametrize("name", ALL)
def test_shaken_copies_keep_the_ratio_and_a_planted_group_is_found(name):
    """Six towns of 1,500. The two on the right are a third of all, and no center is near them."""
    function, discrete, _ = ALL[name]
    towns = np.array([[0, 0], [0, 3], [4, 0], [4, 3], [50, 0], [50, 2.0]])
    options = {"candidates": np.vstack([towns, [50, 1]])} if discrete else {}
    ratio = function(towns, towns[:3], **options).ratio
    X = towns.repeat(1500, axis=0) + np.random.default_rng(0).uniform(-1e-4, 1e-4, (9000, 2))
    with forced("boxes of sites", "cells alone", least=0):
        audit = function(X, towns[:3], alpha=ratio * 0.99, **options)
    assert ratio > 20 and audit.lower > ratio * 0.99 and holds(audit, ratio, within=1e-3)
    assert min(audit.coalition) >= 6000


@pytest.mark.parametrize("rule", ["greedy_capture", "greedy_capture_centers", "sear"])
def test_rules_choose_the_same_with_boxes(rule):
    calls = []
    for seed in seeds(14):
        X, k, options, rng = table(seed, 90)
        if rule == "greedy_capture":
            del options["quota"]
        elif rng.random() < 0.3:
            options["candidates"] = X[::3] + 1
        if rule == "sear":
            options["split"] = rng.choice(["nearest", "equal", "proportional"])
        calls.append(partial(getattr(pf, rule), X, k, **options))
    plain = [call() for call in calls]
    with forced("boxes of sites"):
        for seed, (call, expected) in enumerate(zip(calls, plain, strict=True)):
            found, expected = (getattr(x, "indices", x) for x in (call(), expected))
            assert found.tolist() == expected.tolist(), seed


def test_the_farthest_agent_is_never_ruled_out(monkeypatch):
    for name, value in {"_MANY": 0, "_SLIM": 0, "_FEW": 20, "_SAMPLED": 5}.items():
        monkeypatch.setattr(f"propfair.models.under_served.farthest.{name}", value)
    for seed in seeds(14):
        X, _, options, rng = table(seed, 300)
        instance = pf.Instance.from_points(X, metric=options["metric"])
        rows, group = (rng.permutation(len(X))[: len(X) * 2 // 3] for _ in range(2))
        expected = instance.block(rows, group).max(axis=1)
        assert (farthest(Sites.at_agents(instance), rows, group) == expected).all(), seed
        spans = instance.block(instance.everyone, group).max(axis=1)
        shared, _ = most_shared(Sites.at_agents(instance), group, 3)
        assert shared.tolist() == spans.argsort(kind="stable")[:3].tolist(), seed


@pytest.mark.parametrize("weighted", [False, True])
def test_kmeans_from_a_sample_finds_far_clumps(weighted, monkeypatch):
    monkeypatch.setattr("propfair.algorithms.baselines._MANY_ROWS", 0)
    monkeypatch.setattr("propfair.algorithms.baselines._SAMPLE", 60)
    monkeypatch.setattr("propfair.algorithms.baselines._BLOCK_ENTRIES", 100)
    rng, clumps = np.random.default_rng(0), np.arange(600) % 3
    X, weights = (
        rng.normal(size=(600, 2)) + 50 * clumps[:, None],
        rng.integers(1 + 3 * weighted, size=600) + (not weighted),
    )
    labels, centers = kmeans(pf.Instance.from_points(X).with_weights(weights), 3)
    assert labels.tolist() == clumps.tolist()
    assert centers[1] == pytest.approx(np.average(X[1::3], axis=0, weights=weights[1::3]))
