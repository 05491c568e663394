"""The cheapest clustering and the frontier, against an enumeration of all clusterings."""

import math
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from seeds import seeds
from whole_row_oracle import Rows, all_labels, entitled, random_rows, unfair_rows

import propfair as pf
from propfair.algorithms.baselines import by_first_member
from propfair.algorithms.optimise.cheapest import cost_floor, proof, walk
from propfair.algorithms.optimise.judge import Judge
from propfair.effort import UNLIMITED
from propfair.instances.quota import Quota

TARGETS = [1, 1, 1, Fraction(11, 10), Fraction(4, 3), 2, math.inf]


def instance_of(matrix, weights):
    directed = not np.array_equal(matrix, np.transpose(matrix))
    return pf.Instance.from_distances(matrix, directed=directed).with_weights(weights)


def cost_of(matrix, weights, labels):
    cost = 0
    for label in set(labels):
        rows = [i for i, x in enumerate(labels) if x == label and weights[i]]
        pairs = sum(weights[i] * weights[j] * matrix[i][j] ** 2 for i in rows for j in rows)
        cost += Fraction(pairs) / (2 * sum(weights[i] for i in rows)) if rows else 0
    return cost


def least_cost(matrix, weights, k, size, axiom, loss, target):
    rows = Rows(matrix, weights, loss)
    priced = sorted((cost_of(matrix, weights, x), x) for x in all_labels(len(weights), k))
    fair = (cost for cost, x in priced if rows.ratio(x, size, axiom, target + 1) <= target)
    return next(fair, math.inf), priced[0][0]


def case(seed):
    rng = random.Random(seed)
    matrix, weights, k = unfair_rows(seed) if seed % 3 == 0 else random_rows(seed)
    quota = rng.choice(["hare", "hare", "hare", "droop", rng.randint(2, sum(weights))])
    return matrix, weights, k, quota, rng.choice(["core", "core", "fjr"]), rng.choice(TARGETS)


@pytest.mark.parametrize("lines", [True, False])
def test_it_equals_enumeration(lines, monkeypatch):
    monkeypatch.setattr(walk, "_WORK", 7)
    if not lines:
        monkeypatch.setattr(proof, "has_lines", lambda judge: False)
    kinds = set()
    for seed in seeds(60 if lines else 20, start=0 if lines else 10**6):
        matrix, weights, k, quota, axiom, target = case(seed)
        loss = ["average", "max", "sum", "median", "both"][seed % 5]
        size = entitled(sum(weights), k, quota)
        least, free = least_cost(matrix, weights, k, size, axiom, loss, target)
        data = instance_of(np.array(matrix) * (1.0 if seed % 4 == 1 else 1), weights)
        found = pf.cheapest_clustering(data, k, axiom=axiom, loss=loss, target=target, quota=quota)
        labels = found.labels.tolist()
        assert found.optimal and found.cost_lower == pytest.approx(float(least), rel=1e-9), seed
        assert (found.reached, found.impossible) == (least < math.inf, least == math.inf)
        assert found.cost == pytest.approx(float(cost_of(matrix, weights, labels)))
        ratio = Rows(matrix, weights, loss).ratio(labels, size, axiom)
        assert found.ratio == pytest.approx(float(ratio)) and (ratio <= target) == found.reached
        kinds.add("none" if found.impossible else "binds" if least > free else "free")
    assert kinds == {"none", "binds", "free"}


class Total(pf.Loss):
    def value(self, distances):
        return distances.sum()


def test_a_loss_of_ones_own_and_divisible_weights():
    for seed in seeds(6):
        matrix, weights, k = random_rows(seed)
        size = entitled(sum(weights), k, "hare")
        least = least_cost(matrix, weights, k, size, "core", "sum", 1)[0]
        found = pf.cheapest_clustering(instance_of(matrix, weights), k, loss=Total())
        assert found.cost_lower == pytest.approx(float(least))
        # Under max loss whole rows are enough, so a quarter of each weight changes only the unit.
        least = least_cost(matrix, weights, k, size, "core", "max", 1)[0]
        found = pf.cheapest_clustering(instance_of(matrix, np.array(weights) / 4), k, loss="max")
        assert found.cost_lower == pytest.approx(float(least) / 4)


def test_an_empty_core_is_proven_and_the_fairest_stands_in():
    line = [0, 3, 3, 3, 3, 5, 5, 5, 5, 1000]
    found = pf.cheapest_clustering(line, 2)
    assert found.impossible and not found.reached and found.cost_lower == math.inf
    assert found.audit.fraction == Fraction(40, 27) and "No clustering" in str(found)
    assert pf.cheapest_clustering(line, 2, target=Fraction(40, 27)).reached


def test_the_floor_is_never_above_the_least_cost(monkeypatch):
    monkeypatch.setattr(cost_floor, "_FIRST_PART", 1)
    monkeypatch.setattr(cost_floor, "MAX_WALKED", 4)
    useful = 0
    for seed in seeds(30):
        rng = np.random.default_rng(seed)
        weights, points = rng.integers(1, 4, 8).tolist(), rng.integers(0, 6, (8, 3))
        metric = ["euclidean", "cityblock", "sqeuclidean"][seed % 3]
        instance = pf.Instance.from_points(points, metric=metric).with_weights(weights)
        matrix = instance.matrix.tolist()
        least = min(cost_of(matrix, weights, labels) for labels in all_labels(8, 2))
        monkeypatch.setattr(cost_floor, "MAX_SPECTRUM", 0 if seed % 6 == 0 else 100)
        floor = cost_floor.CostFloor(
            Judge(instance, Quota.of(instance, 2), "core", "max", UNLIMITED)
        )
        floor.rise(np.zeros(8, int), UNLIMITED)
        assert floor.whole is None and floor.lower <= least
        useful += floor.lower > least / 3
    assert useful > 15


def test_without_time_there_is_still_an_honest_result():
    points = np.random.default_rng(0).normal(size=(40, 3))
    found = pf.cheapest_clustering(points, 4, time_limit=0)
    assert not found.optimal and found.cost_lower == 0 and not found.reached
    assert "stopped early" in str(found) and found.to_dict()["upper"] == "inf"


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([0, 1, 2], {"target": 0.9}, "from 1 up"),
        ([0, 1, 2], {"axiom": "pf"}, "cheapest_centers"),
        ([0, 1, 2], {"loss": "semi-centroid:0.5"}, "needs a center"),
        ([0.0, 1e200, 3e200], {}, "rescale"),
        (pf.Instance.from_losses(3, lambda i, group: 1), {}, "need distances"),
    ],
)
def test_impossible_requests_name_the_cause(X, options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.cheapest_clustering(X, 2, **options)


def test_the_frontier_equals_enumeration_at_every_target():
    for seed in seeds(12):
        matrix, weights, k, quota, axiom, _ = case(seed)
        loss, size = ["average", "max"][seed % 2], entitled(sum(weights), k, quota)
        own = [row % k for row in range(len(weights))]
        asked = {"axiom": axiom, "loss": loss, "quota": quota}
        found = pf.frontier(instance_of(matrix, weights), k, labels=own, **asked)
        frame, rows = found.to_frame(), Rows(matrix, weights, loss)
        assert found.optimal and frame.index[0] == 1 and frame.index[-1] == math.inf
        for target, row in frame.iterrows():
            exact = target if target == math.inf else Fraction(str(target))
            least = least_cost(matrix, weights, k, size, axiom, loss, exact)[0]
            assert [row.cost, row.cost_lower] == pytest.approx([float(least)] * 2), seed
            assert (
                rows.ratio(found.at(target).labels.tolist(), size, axiom) <= exact
            ) == row.reached
        assert found.own.cost == pytest.approx(float(cost_of(matrix, weights, own)))
        assert found.own.audited.ratio == pytest.approx(float(rows.ratio(own, size, axiom)))


def test_the_frontier_of_centers_equals_enumeration():
    line = [0, 1, 2, 3, 4, 5, 40, 60, 90]
    plans = [
        (
            pf.audit_pf(line, center_indices=x).ratio,
            sum(min(abs(p - line[c]) for c in x) for p in line),
        )
        for x in combinations(range(9), 3)
    ]
    found = pf.frontier(line, centers=[2.5, 50, 90], targets=[1, 1.5, 2])
    costs = [min(cost for ratio, cost in plans if ratio <= x) for x in (1, 1.5, 2, math.inf)]
    assert found.to_frame().cost.tolist() == costs and costs[0] > costs[-1]
    assert (found.own.cost, found.own.audited.ratio) == (29, pf.audit_pf(line, [2.5, 50, 90]).ratio)
    marks = {x.get_label(): x.get_xydata().tolist() for x in found.plot().axes[0].lines}
    assert marks["your own"] == [[found.own.audited.lower, 29]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give k"),
        ({"k": 2, "targets": [0.5]}, "from 1 up"),
        ({"k": 2, "axiom": "pf", "loss": "max"}, "takes no loss"),
        ({"k": 2, "axiom": "fjr", "keep": [0]}, "takes no keep"),
        ({"k": 1, "keep": [0, 1]}, "more than k"),
        ({"k": 1, "labels": [0, 1, 1]}, "more than k"),
    ],
)
def test_an_impossible_frontier_names_the_cause(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.frontier([0, 1, 2], **options)


def test_on_more_rows_it_equals_an_audit_of_each_clustering_by_rising_cost():
    every = np.array(all_labels(8, 3))
    for seed in seeds(4):
        rng, loss = np.random.default_rng(seed), ["average", "max", "sum", "quantile:0.7"][seed % 4]
        metric = rng.choice(["euclidean", "cityblock", "sqeuclidean"])
        weights = rng.uniform(0.5, 2, 8) if seed % 5 == 4 else rng.integers(1, 3, 8)
        data = pf.Instance.from_points(rng.lognormal(size=(8, 2)), metric=metric).with_weights(
            weights
        )
        inside, pairs = (
            every[:, None] == np.arange(3)[:, None],
            np.outer(weights, weights) * data.matrix**2,
        )
        costs = ((inside @ pairs * inside).sum(axis=2) / 2 / (inside @ weights).clip(0.1)).sum(
            axis=1
        )
        audits = (
            (x, pf.audit_core(data, every[x], k=3, loss=loss, alpha=1.05)) for x in costs.argsort()
        )
        least = next((costs[x] for x, audit in audits if audit.holds(1.05)), math.inf)
        found = pf.cheapest_clustering(data, 3, loss=loss, target=1.05)
        assert found.optimal and found.cost_lower == pytest.approx(least, rel=1e-8), seed


def test_the_walk_leaves_exactly_the_clusterings_that_no_threat_blocks():
    every, target = all_labels(7, 3), Fraction(6, 5)
    for seed in seeds(8):
        rng, loss = random.Random(seed), ["average", "max", "sum", "median"][seed % 4]
        line, weights = rng.sample(range(40), 7), [rng.randint(1, 2) for _ in range(7)]
        matrix = [[abs(x - y) for x in line] for y in line]
        data, rows = instance_of(matrix, weights), Rows(matrix, weights, loss)
        judge = Judge(data, Quota.of(data, 3), "core", loss, UNLIMITED)
        floor = cost_floor.CostFloor(judge)
        floor.rise(np.zeros(7, int), UNLIMITED)
        lines, left, floor.whole.ceiling = proof.ThreatLines(floor.whole.order), every, math.inf
        for threat in (
            x for y in rng.sample(every, 9) for x in judge.threats(judge.audit(np.array(y)))
        ):
            lines.add(judge, threat, target)
            offers = [*zip(threat.group.agents, threat.offers, strict=True)]
            left = [
                labels
                for labels in left
                if any(
                    rows.in_group(loss, tuple(np.equal(labels, labels[i]) * weights))[i]
                    <= target * offer
                    for i, offer in offers
                )
            ]
        found = [
            by_first_member(x).tolist() for _, x in floor.whole.unblocked(lines, 0.0, UNLIMITED)
        ]
        assert sorted(found) == sorted(left) and len(left) < len(every), seed
