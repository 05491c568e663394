"""The algorithms about labels under weights, other quotas and directed distances."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from seeds import seeds
from whole_row_oracle import LOSSES, Rows, all_labels, entitled, random_rows, unfair_rows

import propfair as pf
from propfair.algorithms.baselines import kmeans, kmedoids
from propfair.algorithms.optimise import fairest
from propfair.algorithms.optimise.judge import Judge
from propfair.algorithms.optimise.local.reshaping import Shape
from propfair.algorithms.optimise.local.search import LocalSearch
from propfair.algorithms.registry import find_algorithm
from propfair.effort import UNLIMITED
from propfair.instances.quota import Quota
from propfair.models.below_limits.question import LossQuestion
from propfair.registry import LOSSES as KNOWN

NAMES = [name for name in LOSSES if name in KNOWN]


def instance_of(matrix, weights):
    directed = not np.array_equal(matrix, np.transpose(matrix))
    return pf.Instance.from_distances(matrix, directed=directed).with_weights(weights)


def served(seed, weights, k):
    """Hare's quota or a larger one, and its size."""
    size = entitled(sum(weights), k, "hare")
    return [("hare", size), (size + 0.5, size + 1), ("hare", size)][seed % 3]


def any_quota(seed, weights, k):
    rng = random.Random(seed)
    quota = rng.choice(["hare", "hare", "droop", rng.randint(2, sum(weights) + 1)])
    return quota, entitled(sum(weights), k, quota)


def test_greedy_capture_keeps_its_factors():
    for seed in seeds(60):
        matrix, weights, k = random_rows(seed, directed=False, weighted=True)
        quota, size = served(seed, weights, k)
        labels = pf.greedy_capture(matrix, k, metric="precomputed", weights=weights, quota=quota)
        assert 0 <= labels.min() <= labels.max() < k
        assert Rows(matrix, weights, "max").ratio(labels, size, "core") <= 2
        average = Rows(matrix, weights, "average")
        assert average.ratio(labels, size, "fjr") <= 4
        assert average.ratio(labels, size, "core") < 2 * size


def test_whole_rows_can_take_greedy_capture_past_its_average_core_factor():
    line, weights = [0, -1, 1, -1, -2, 100], [1, 1, 2, 1, 1, 1]
    labels = pf.greedy_capture(line, 3, weights=weights)
    rows = Rows([[abs(x - y) for x in line] for y in line], weights, "average")
    assert rows.ratio(labels, 3, "core") == Fraction(15, 4) > 2 * 3 - 3


def test_the_ball_is_the_least_that_holds_the_weight():
    for seed in seeds(60):
        matrix, weights, _ = random_rows(seed)
        size, table = 1 + seed % sum(weights), np.array(matrix)
        ball = pf.smallest_agent_ball(instance_of(matrix, weights), size)
        radii = np.sort(table.repeat(weights, axis=1))[:, size - 1]
        assert table[np.ix_(ball, ball)].max(axis=1).min() <= radii[np.flatnonzero(weights)].min()
        taken = np.take(weights, ball)
        assert taken.min() > 0 and taken.sum() - taken.max() < size <= taken.sum()


def test_the_line_algorithm_stays_in_the_core():
    for seed in seeds(60):
        rng, (_, weights, k) = random.Random(seed), random_rows(seed, weighted=True)
        line = [rng.randint(0, rng.choice([4, 30])) for _ in weights]
        quota, size = served(seed, weights, k)
        labels = pf.line_clustering(line, k, weights=weights, quota=quota)
        rows = Rows([[abs(x - y) for x in line] for y in line], weights, "max")
        assert labels.max() < k and rows.ratio(labels, size, "core") == 1


@pytest.mark.parametrize("loss", NAMES)
def test_greedy_cohesive_gives_fjr_or_refuses(loss):
    refused = []
    for seed in seeds(30):
        matrix, weights, k = random_rows(seed)
        quota, size = served(seed, weights, k)
        try:
            labels = pf.greedy_cohesive(instance_of(matrix, weights), k, loss=loss, quota=quota)
        except pf.InputError as error:
            assert "each weighted row whole" in str(error) and loss != "max" and max(weights) > 1
            refused.append(seed)
        else:
            assert labels.max() < k and Rows(matrix, weights, loss).ratio(labels, size, "fjr") == 1
    assert len(refused) < len(seeds(30)) / 2


@pytest.mark.parametrize(
    ("loss", "line", "weights", "value"),
    [("average", [0, 1, 2, 5], [4, 3, 4, 1], "8/7"), ("sum", [0, 1, 2], [4, 4, 4], "4/3")],
)
def test_whole_rows_can_put_fjr_out_of_reach(loss, line, weights, value):
    rows = Rows([[abs(x - y) for x in line] for y in line], weights, loss)
    found = pf.fairest_clustering(line, 2, axiom="fjr", loss=loss, weights=weights)
    assert found.fraction == rows.value(2, 6, "fjr") == Fraction(value)
    assert "keeps each row whole" in str(found) and found.to_dict()["whole_rows"]
    with pytest.raises(pf.InputError, match="each weighted row whole"):
        pf.greedy_cohesive(line, 2, loss=loss, weights=weights)
    named = find_algorithm("greedy-cohesive", loss=loss)(found.instance, 2)
    assert "breaks FJR" in named.remark and rows.ratio(named.labels, 6, "fjr") > 1


@pytest.mark.parametrize("rule", [pf.greedy_capture, pf.greedy_cohesive, pf.line_clustering])
def test_what_the_greedy_rules_share(rule):
    for quota in ("droop", 2):
        with pytest.raises(pf.InputError, match="below Hare's 3"):
            rule([0, 1, 5, 6, 20], 2, quota=quota)
    assert rule([0, 1, 5, 6], 2, quota="droop").tolist() == [0, 0, 1, 1]  # it equals Hare's here
    assert rule([0, 1, 5, 6], 2, quota=9).tolist() == [0] * 4
    assert rule([7, 0, 1, 5, 6, -3], 2, weights=[0, 1, 1, 1, 1, 0]).tolist() == [1, 0, 0, 1, 1, 0]
    assert rule([0, 10, 11], 2, weights=[0.2, 0.1, 0.1]).tolist() == [0, 1, 1]
    assert rule([0, 10, 11], 2, weights=[2.2, 1.1, 1.1], quota=2.2).tolist() == [0, 1, 1]
    assert rule([0, 10], 5, weights=[50, 50]).tolist() == [0, 1]


def test_weight_within_rounding_opens_no_further_cluster():
    dusty = {"X": [0, 1, 100], "k": 2, "weights": [1, 1, 1e-20]}
    assert pf.greedy_capture(**dusty).max() == pf.line_clustering(**dusty).max() == 1
    with pytest.raises(pf.InputError, match="each weighted row whole"):
        pf.greedy_cohesive(**dusty, loss="max")


@pytest.mark.parametrize("loss", NAMES)
def test_the_estimate_of_fjr_keeps_its_bounds(loss):
    for seed in seeds(20):
        matrix, weights, k = random_rows(seed)
        (quota, size), instance = any_quota(seed, weights, k), instance_of(matrix, weights)
        labels = [random.Random(seed + row).randrange(k) for row in range(len(weights))]
        truth = float(Rows(matrix, weights, loss).ratio(labels, size, "fjr"))
        asked = {"k": k, "quota": quota, "loss": loss}
        assert pf.approximate_fjr(instance, labels, subroutine="exact", **asked) == truth
        factor = math.inf if instance.directed else {"max": 2, "average": 4}.get(loss, math.inf)
        assert (theta := pf.approximate_fjr(instance, labels, **asked)) <= truth <= factor * theta


def test_costs_are_those_of_repeated_rows():
    for seed in seeds(20):
        matrix, weights, k = random_rows(seed)
        labels, home = np.arange(len(weights)) % k, np.arange(len(weights)).repeat(weights)
        expected = np.zeros(3)
        for label in set(labels[home]):
            block = np.array(matrix)[np.ix_(*[home[labels[home] == label]] * 2)]
            pairs = 2 * len(block)
            expected += block.sum() / pairs, (block**2).sum() / pairs, block.sum(axis=0).min()
        for scale in (1, 0.3):
            costs = pf.clustering_costs(instance_of(matrix, np.multiply(weights, scale)), labels)
            assert [*costs.values()] == pytest.approx(expected * scale)


def test_the_baselines_count_weights():
    instance = pf.Instance.from_points([0, 4, 5, 20, 900]).with_weights([1000, 1000, 1, 1, 0])
    labels, centers = kmeans(instance, 2)
    assert labels.tolist() == [0, 1, 1, 1, 1]
    assert centers.ravel() == pytest.approx([0, 4025 / 1002])
    assert kmedoids(instance, 2)[1].tolist() == [0, 1]
    liked = pf.Instance.from_distances([[0, 1, 9], [2, 0, 9], [2, 1, 0]], directed=True)
    assert kmedoids(liked, 1)[1].tolist() == [1]


def test_named_algorithms_get_the_quota():
    instance = pf.Instance.from_points([0, 1, 5, 6, 20])
    assert find_algorithm("line", quota=4)(instance, 2).labels.tolist() == [0, 0, 0, 0, 1]
    assert "is inf" in find_algorithm("fairest", quota=1)(instance, 2).remark


@pytest.fixture(params=["enumeration", "master", "any loss"])
def method(request, monkeypatch):
    """Each proof method alone, with no good clustering to start from."""
    monkeypatch.setattr(Judge, "fair_starts", lambda judge: [judge.best.labels])
    if request.param == "any loss":
        monkeypatch.setattr(Judge, "is_compiled", False)
    if request.param == "master":
        monkeypatch.setattr(fairest, "MAX_CLUSTERS", 0)
        monkeypatch.setattr(fairest.FairestSearch, "_search_locally", lambda self: None)
    return request.param


def test_the_fairest_clustering_matches_enumeration(method):
    values, names = [], ["both", *NAMES] if method != "master" else ["average", "max", "sum"]
    for seed in seeds(24 if method == "master" else 40):
        is_unfair = seed % 7 < 4
        matrix, weights, k = (unfair_rows if is_unfair else random_rows)(seed)
        loss, axiom = names[seed % len(names)], random.Random(-seed).choice(["core", "core", "fjr"])
        if seed % 5 == 0:  # past the integers of a float
            matrix = [[x and x * 2**51 + x % 3 for x in row] for row in matrix]
        quota, size = served(0, weights, k) if is_unfair else any_quota(seed, weights, k)
        rows = Rows(matrix, weights, loss)
        found = pf.fairest_clustering(
            instance_of(matrix, weights), k, axiom=axiom, loss=loss, quota=quota, workers=1
        )
        values.append(rows.value(k, size, axiom))
        assert found.optimal and found.labels.max() < k
        assert found.interval.lower == values[-1] == rows.ratio(found.labels, size, axiom), seed
    assert sum(1 < value < math.inf for value in values) > len(values) / 10


def test_the_fairest_clustering_tells_unequal_rows_at_one_place_apart(method):
    line, weights = [0, 0, 2, 2, 5], [4, 2, 4, 2, 4]
    found = pf.fairest_clustering(line, 2, weights=weights, loss="sum", workers=1)
    rows = Rows([[abs(x - y) for x in line] for y in line], weights, "sum")
    assert found.ratio == rows.ratio(found.labels, 8, "core") == 1


def test_divisible_weights_give_the_least_of_all_audits(method):
    for seed in seeds(6):
        matrix, weights, _ = unfair_rows(seed)
        instance = instance_of(matrix, np.multiply(weights, 0.37))
        asked = {"loss": ("average", "max", "sum")[seed % 3], "k": 2, "workers": 1}
        asked["quota"] = ("hare", "hare", "hare", "droop")[seed % 4]
        least = min(pf.audit_core(instance, x, **asked).ratio for x in all_labels(instance.n, 2))
        assert pf.fairest_clustering(instance, **asked).ratio == pytest.approx(least, rel=1e-8)


def test_an_axiom_of_ones_own_counts_copies():
    class Utilitarian(pf.Axiom):
        def gain(self, before, after):
            return self.factor(before.sum(), after.sum())

    for seed in seeds(5):
        matrix, weights, _ = random_rows(seed, weighted=True, most=4)
        instance, axiom = instance_of(matrix, weights), Utilitarian()
        least = min(axiom.audit(instance, x, k=2).ratio for x in all_labels(instance.n, 2))
        assert pf.fairest_clustering(instance, 2, axiom=axiom).ratio == pytest.approx(least)


def test_every_report_of_repair_is_true():
    missed = []
    for seed in seeds(30):
        matrix, weights, k = random_rows(seed)
        loss, axiom = NAMES[seed % len(NAMES)], random.Random(-seed).choice(["core", "fjr"])
        (quota, size), rows = any_quota(seed, weights, k), Rows(matrix, weights, loss)
        labels = [random.Random(seed + row).randrange(k) for row in range(len(weights))]
        result = pf.repair(
            instance_of(matrix, weights), labels, k=k, axiom=axiom, loss=loss, quota=quota
        )
        assert result.interval.lower == rows.ratio(result.labels, size, axiom)
        assert result.before.interval.lower == rows.ratio(labels, size, axiom)
        assert result.reached == (result.ratio == 1) and result.to_dict()["quota"] == size
        moved = [weights[row] for row in result.moved]
        assert 0 not in moved and result.moved_weight == sum(moved)
        held = [set(np.compress(weights, x)) for x in (labels, result.labels)]
        assert held[0] <= held[1] and len(held[1]) <= k
        missed.append(not result.reached and rows.value(k, size, axiom) == 1)
    assert sum(missed) <= len(missed) / 6


class Median(pf.Loss):
    """It asks a question of its own, and is neither of the losses that the kernels know."""

    exact, question = True, LossQuestion

    def value(self, distances):
        return LOSSES["median"](distances)


def test_single_moves_lower_the_ratio_under_any_loss(monkeypatch):
    monkeypatch.setattr(Judge, "fair_starts", lambda judge: [judge.best.labels])
    monkeypatch.setattr(fairest, "MAX_CLUSTERS", 0)
    mended = []
    for seed in seeds(12):
        matrix, weights, k = random_rows(seed)
        instance, rows = instance_of(matrix, weights), Rows(matrix, weights, "median")
        size, together = entitled(sum(weights), k, "hare"), [0] * len(weights)
        found = pf.fairest_clustering(instance, k, loss=Median())
        assert found.lower == 1 <= rows.ratio(found.labels, size, "core") <= found.interval.upper
        result = pf.repair(instance, together, k=k, loss=Median())
        assert result.interval.lower == rows.ratio(result.labels, size, "core")
        if result.before.ratio > 1 == rows.value(k, size, "core"):
            mended += [result.reached, found.optimal]
    assert sum(mended) > len(mended) / 2


def test_repair_moves_the_least_weight():
    line, labels = [0, 0, 9, 9], [0, 1, 0, 1]
    for weights, moved in (([5, 1, 1, 5], [1, 2]), ([1, 5, 5, 1], [0, 3])):
        result = pf.repair(line, labels, weights=weights, loss="max", target=1e6)
        assert result.before.ratio == math.inf and result.reached
        assert result.moved == moved and "16.7% of the weight" in str(result)


@pytest.mark.parametrize("scale", [1, 0.1])
def test_size_limits_count_weight(scale):
    for seed in seeds(12):
        rng = random.Random(seed)
        weights = np.array([rng.randint(1, 6) for _ in range(6)])
        least, most = weights.sum() // 2 - seed % 2, weights.sum() // 2 + seed % 3
        sizes = {int(weights @ x) for x in all_labels(6, 2)}
        given = {"X": rng.sample(range(30), 6), "labels": [0] * 5 + [1], "target": 3}
        given |= {"weights": weights * scale, "min_size": least * scale, "max_size": most * scale}
        if any(
            least <= min(x, weights.sum() - x) <= max(x, weights.sum() - x) <= most for x in sizes
        ):
            held = np.bincount(pf.repair(**given, loss="max").labels, weights)
            assert least <= held.min() <= held.max() <= most
        else:
            with pytest.raises(pf.InputError, match=r"cannot hold|each row whole|alone weighs"):
                pf.repair(**given, loss="max")


@pytest.mark.parametrize("loss", ["average", "max", "sum"])
def test_the_local_search_computes_true_losses_and_groups(loss):
    rng, guessed = np.random.default_rng(0), 0
    for scale in (1, 0.37):
        table, weights = rng.random((24, 24)) * (1 - np.eye(24)), rng.integers(1, 9, 24) * scale
        weights[0] += -round(weights.sum() / scale) % 6 * scale  # so that the quota is whole
        instance, labels = instance_of(table, weights), np.arange(24) % 6
        judge = Judge(instance, Quota.of(instance, 6), "core", loss, UNLIMITED)
        shape = Shape(instance, labels.copy(), np.ones(6, np.intp), instance.population, UNLIMITED)
        search = LocalSearch(judge, shape, 0)
        search._round(search.land, labels, 50.0, 1, 2.0)
        inside = (labels[:, None] == labels) * weights
        expected = {
            "average": (table * inside).sum(axis=1) / inside.sum(axis=1),
            "max": (table * (inside > 0)).max(axis=1),
            "sum": (table * inside).sum(axis=1) / weights.mean(),
        }[loss]
        assert search.losses[24 * (loss == "max") :][:24] * table.max() == pytest.approx(expected)
        cost = pf.clustering_costs(instance, labels)["k-means"] / table.max() ** 2
        assert instance.in_user_weights(search._cost(labels)) == pytest.approx(cost)
        for places, limits in zip(*search.groups.pool[:2], strict=True):
            rows, first = np.unique(places % 24, return_index=True)
            offers, block = limits[first] * table.max(), table[np.ix_(rows, rows)]
            assert (offers < expected[rows]).all()
            if loss != "max":  # the copies that the group takes follow from its members' losses
                offers *= weights.mean() if loss == "sum" else weights.sum() / 6
                taken = np.linalg.solve(block, offers)
                assert (taken < weights[rows] + 1e-6).all() and taken.min() > 0
                assert taken.sum() == pytest.approx(weights.sum() / 6)
            else:
                assert offers == pytest.approx(block.max(axis=1))
                assert weights[rows].sum() >= weights.sum() / 6 - 1e-9
            guessed += 1
    assert guessed >= 4
