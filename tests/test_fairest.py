"""`fairest_clustering` and the line algorithm against enumeration of every clustering."""

import math
import random
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import oracle
import pytest

import propfair as pf
from propfair.algorithms.optimise import enumeration
from propfair.algorithms.optimise import fairest as search
from propfair.algorithms.optimise.clusterings import list_clusterings


def all_labels(n, k):
    rows = [[0]]
    for _ in range(n - 1):
        rows = [[*row, label] for row in rows for label in range(min(k, max(row) + 2))]
    return rows


def ratio(loss_functions, labels, k, axiom, enough=math.inf):
    """Exact if below `enough`."""
    n, best = len(labels), 1
    for loss_of in loss_functions:
        old = [loss_of(i, tuple(j for j in range(n) if labels[j] == labels[i])) for i in range(n)]
        for size in range(-(-n // k), n + 1):
            for group in combinations(range(n), size):
                before, after = [old[i] for i in group], [loss_of(i, group) for i in group]
                if axiom == "fjr":
                    before, after = [min(before)], [max(after)]
                if all(b > a for b, a in zip(before, after, strict=True)):
                    best = max(best, min(map(oracle.factor, before, after)))
                    if best >= enough:
                        return best
    return best


def least_ratio(loss_functions, n, k, axiom):
    best = math.inf
    for labels in all_labels(n, k):
        best = min(best, ratio(loss_functions, labels, k, axiom, best))
    return best


def functions(matrix, loss):
    names = ("average", "max") if loss == "both" else (loss,)
    return [cache(oracle.distance_loss(matrix, name)) for name in names]


def near_empty_core(seed):
    """A construction of value above 1, shaken and rescaled: random instances have value 1."""
    rng = random.Random(seed)
    name, parameters = [
        ("theorem-2", {"tau": 3}),
        ("theorem-2", {"tau": 4}),
        ("fjr-both-8", {}),
    ][seed % 3]
    example = pf.gallery_instance(name, **parameters)
    table, first = example.instance.unit_matrix.astype(int).tolist(), example.instance.locations
    scales = [scale for name, scale in oracle.SCALES.items() if name != "above any float"]
    scale, split = rng.choice(scales), rng.random() < 0.3
    n = len(table)
    matrix = [[scale(0, rng)] * n for _ in range(n)]
    for i, j in combinations(range(n), 2):
        if split or (first[i], first[j]) == (i, j):
            shaken = table[i][j] * rng.choice([19, 20, 20, 21]) + split * rng.randint(0, 3)
            matrix[i][j] = matrix[j][i] = scale(shaken, rng)
    home = [i if split else first[i] for i in rng.sample(range(n), n)]
    return [[matrix[a][b] for b in home] for a in home], 2, example.claims[0]


def check(matrix, k, axiom, loss, **options):
    found = pf.fairest_clustering(
        matrix, k, axiom=axiom, loss=loss, metric="precomputed", **options
    )
    losses = functions(matrix, loss)
    expected = least_ratio(losses, len(matrix), k, axiom)
    attained = ratio(losses, found.labels.tolist(), k, axiom)
    assert found.optimal and found.labels.max() < k
    if found.instance.exact:
        assert found.interval.lower == expected == attained
    else:
        assert found.ratio == pytest.approx(float(expected), rel=3e-9)
        assert float(attained) == pytest.approx(float(expected), rel=3e-9)
    return expected


@pytest.fixture(params=["enumeration", "master"])
def method(request, monkeypatch):
    """Each proof method alone, with no good clustering to start from."""
    monkeypatch.setattr(search.Judge, "fair_starts", lambda judge: [judge.best.labels])
    if request.param == "master":
        monkeypatch.setattr(search, "MAX_CLUSTERS", 0)
        monkeypatch.setattr(search.FairestSearch, "_search_locally", lambda self: None)
    return request.param


def test_random_instances_match_enumeration(method):
    for seed in range(60 if method == "enumeration" else 30):
        matrix, _, k = oracle.random_case(seed, largest=6)
        loss = ("average", "max", "both")[seed % 3]
        check(matrix, k, ("core", "fjr")[seed // 3 % 2], loss, workers=1)


def test_empty_cores_match_enumeration(method):
    values = []
    for seed in range(24 if method == "enumeration" else 9):
        matrix, k, claim = near_empty_core(seed)
        values.append(check(matrix, k, claim.axiom, claim.loss, workers=1))
    assert sum(value > 1 for value in values) > len(values) / 2


@pytest.mark.parametrize("name", ["max-9", "average-10", "empty-core-line"])
def test_the_master_problem_proves_known_values(name):
    example = pf.gallery_instance(name)
    claim = example.claims[0]
    found = pf.fairest_clustering(
        example.instance, example.k, loss=claim.loss, solver="cpsat", workers=1
    )
    assert found.fraction == claim.value and found.verdict == "violated"


def test_arbitrary_losses_match_enumeration():
    values = set()
    for seed in range(60):

        @cache
        def loss(agent, group, seed=seed):
            rng = random.Random(f"{seed} {agent} {sorted(group)}")
            return rng.choice([0, 0, 1, 3, Fraction(1, 2)] if len(group) == 2 else [4, math.inf])

        n, k = [(4, 2), (5, 3), (3, 2)][seed % 3]
        found = pf.fairest_clustering(pf.Instance.from_losses(n, loss), k)
        expected = least_ratio([loss], n, k, "core")
        assert found.optimal and found.interval.lower == expected
        assert ratio([loss], found.labels.tolist(), k, "core") == expected
        values.add(expected)
    assert len(values) >= 3


@pytest.mark.parametrize(
    ("counts", "k", "expected"),
    [([1] * 6, 6, 203), ([1] * 7, 2, 64), ([10], 10, 42), ([2, 2], 4, 9), ([3, 1], 1, 1)],
)
def test_each_clustering_is_listed_once(counts, k, expected):
    assert len(list_clusterings(counts, k)) == expected


def test_local_search_reaches_the_core():
    points = np.random.default_rng(0).random((60, 4))
    assert pf.audit_core(points, pf.greedy_cohesive(points, 12), k=12).ratio > 1
    found = pf.fairest_clustering(points, 12, time_limit=None)
    assert found.ratio == 1
    assert pf.audit_core(points, found.labels, k=12, solver="cpsat").ratio == 1


def test_no_time_leaves_a_true_interval():
    example = pf.gallery_instance("average-24")
    found = pf.fairest_clustering(example.instance, 2, time_limit=0)
    assert found.lower <= 1441 / 921 <= found.upper and found.verdict == "undecided"
    assert pf.audit_core(example.instance, found.labels, k=2).ratio <= found.upper


def test_ctrl_c_returns_the_best_so_far(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(enumeration.Enumeration, "propose", interrupt)
    found = pf.fairest_clustering(pf.gallery_instance("average-10").instance, 2)
    assert found.interrupted and found.lower == 1 and 40 / 27 <= found.upper < math.inf


@pytest.mark.parametrize("options", [{"axiom": "prf"}, {"loss": "mode"}, {"k": 9}, {"seed": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(pf.InputError):
        pf.fairest_clustering([0, 1, 5], **{"k": 2, **options})


def test_the_line_algorithm_is_in_the_core():
    for seed in range(150):
        rng = random.Random(seed)
        points = [rng.choice([rng.randint(0, 6), rng.randint(0, 40)]) for _ in range(8)]
        k, matrix = rng.randint(1, 8), [[abs(x - y) for x in points] for y in points]
        labels = pf.line_clustering(points, k).tolist()
        assert max(labels) < k and ratio(functions(matrix, "max"), labels, k, "core") == 1
    with pytest.raises(pf.InputError, match="single coordinate"):
        pf.line_clustering([[0, 1], [2, 5]], 1)
