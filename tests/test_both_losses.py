"""FJR under average and max loss at once: the factor √(2 − 2/τ) is met, and is needed."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from seeds import seeds
from test_commands import ratios, run  # noqa: F401
from whole_row_oracle import Rows, entitled, random_rows

import propfair as pf
from propfair.algorithms import cohesive
from propfair.algorithms.registry import find_algorithm
from propfair.effort import UNLIMITED
from propfair.instances.group import Group
from propfair.instances.quota import Quota
from propfair.models.loss import find_losses
from propfair.verify import verify


def factor_squared(tau):
    return max(2 - Fraction(2, tau), 1)


def hard_places(tau, k, diameter):
    """The places a, b, P and Q of docs/both-losses.md, then the far ones, and their counts."""
    near = [[0, 2, 1, diameter], [2, 0, 1, diameter], [1, 1, 0, 2], [diameter, diameter, 2, 0]]
    counts = [1, 1, tau - 2, tau - 1, 1] + [tau] * (k - 2)
    table = 2 * k * tau * (1 - np.eye(len(counts), dtype=object))
    table[:4, :4] = near
    return table, counts


def hard_agents(tau, k, diameter):
    table, counts = hard_places(tau, k, diameter)
    return table.repeat(counts, axis=0).repeat(counts, axis=1)


def best_diameter(tau):
    return Fraction(2 / math.sqrt(factor_squared(tau))).limit_denominator(1000)


def lower_bound(tau, diameter):
    return min(2 / diameter, diameter * (tau - 1) / tau)


def metric_case(seed):
    """Small metrics rarely have a ratio above 1, so every other one is a shaken hard instance."""
    rng = random.Random(seed)
    if seed % 2:
        matrix, _, k = random_rows(seed, directed=False, weighted=False, most=6)
        return matrix, rng.choice([k, k, 1, len(matrix)])
    table = hard_agents(rng.choice([3, 4]), 2, Fraction(rng.randint(14, 20), 10)) * 10
    for i, j in zip(*np.triu_indices(len(table), 1), strict=True):
        table[i, j] = table[j, i] = int(table[i, j]) + rng.choice([0, 0, 0, 1])
    for via in range(len(table)):
        table = np.minimum(table, table[:, [via]] + table[[via]])
    order = rng.sample(range(len(table)), len(table))
    return table[np.ix_(order, order)].astype(int).tolist(), 2


def both(matrix, k, **options):
    directed = not np.array_equal(matrix, np.transpose(matrix))
    instance = pf.Instance.from_distances(matrix, directed=directed)
    return pf.greedy_cohesive(instance, k, loss="both", workers=1, **options).tolist()


@pytest.fixture
def unaudited(monkeypatch):
    """In a metric the rule alone must meet the factor, with no audit to fall back on."""
    monkeypatch.setattr(cohesive.Fjr, "solve", None)


def test_the_factor_is_met_in_a_metric(unaudited):
    found = []
    for seed in seeds(60):
        matrix, k = metric_case(seed)
        tau = entitled(len(matrix), k, "hare") + (seed % 5 == 0)
        labels = both(matrix, k, quota=tau)
        found.append(Rows(matrix, [1] * len(matrix), "both").ratio(labels, tau, "fjr"))
        assert max(labels) < k and found[-1] ** 2 <= factor_squared(tau)
    assert max(found) > 1.1


@pytest.mark.parametrize("tau, diameter", [(3, "8/5"), (3, "9/5"), (9, "3/2"), (12, "29/20")])
def test_the_rule_is_optimal_on_the_hard_instance(tau, diameter):
    matrix = hard_agents(tau, 2, Fraction(diameter))
    labels = both(matrix, 2)
    audits = [
        pf.audit_fjr(matrix, labels, metric="precomputed", loss=loss, workers=1)
        for loss in ("average", "max")
    ]
    assert max(audit.fraction for audit in audits) == lower_bound(tau, Fraction(diameter))


def test_a_tie_with_the_factor_in_floats_is_no_violation():
    for tau in range(3, 9):
        matrix = hard_agents(tau, 2, 2 / math.sqrt(2 - 2 / tau)).astype(float)
        assert np.bincount(both(matrix, 2)).tolist() == [tau, tau]


@pytest.mark.parametrize("last, kept", [(1, [4, 5, 6, 7]), (2, [13, 4, 5])])
def test_a_group_of_least_diameter_is_cut_to_the_quota_heaviest_first(last, kept):
    """A solver may return any of the groups that tie, and the larger have higher average losses."""
    matrix = 20 * (1 - np.eye(14, dtype=int))
    matrix[:4, :4] = hard_agents(4, 2, 2)[:4, :4] * 2
    matrix[4:, 4:] = 3 * (1 - np.eye(10))
    instance = pf.Instance.from_distances(matrix).with_weights([1] * 13 + [last])
    asked = instance, Quota.of(instance, 4), find_losses("both")
    best = [Group(np.arange(4)), Group(np.arange(4, 14))]
    assert cohesive._compromise(*asked, best, UNLIMITED).agents.tolist() == kept


@pytest.mark.parametrize("tau, k", [(3, 2), (4, 2), (5, 2), (7, 2), (9, 2), (3, 3), (4, 3)])
def test_the_hard_instance_needs_the_factor(tau, k):
    table, counts = hard_places(tau, k, diameter := best_diameter(tau))
    value = lower_bound(tau, diameter)
    assert factor_squared(tau) - Fraction(1, 10**4) < value**2 <= factor_squared(tau)
    claim = {"format": 1, "claim": "instance-value", "axiom": "fjr", "value": str(value)}
    setting = {
        "k": k,
        "counts": counts,
        "distances": (table * diameter.denominator).astype(int).tolist(),
    }
    for other in ("average", "sum"):
        result = verify(claim | setting | {"losses": [other, "max"], "format": 2})
        assert (result.status, result.value) == (0, str(value))


def test_weights_and_any_distances_meet_the_factor_or_are_refused():
    refused = 0
    for seed in seeds(60):
        matrix, weights, k = random_rows(seed)
        if seed % 3 == 0:
            matrix = (np.minimum(matrix, np.transpose(matrix)) ** 2).tolist()
        tau, rows = entitled(sum(weights), k, "hare"), Rows(matrix, weights, "both")
        try:
            labels, kept = both(matrix, k, weights=weights), True
        except cohesive.GuaranteeLost as lost:
            labels, kept = lost.labels.tolist(), False
        assert (rows.ratio(labels, tau, "fjr") ** 2 <= factor_squared(tau)) == kept
        assert max(labels) < k
        refused += not kept
    assert refused < len(seeds(60)) / 4


def test_distances_that_are_no_metric_can_lose_the_factor():
    table, counts = hard_places(6, 2, 3)
    table[0, 1] = table[1, 0] = table[2, 3] = table[3, 2] = 6
    table[:2, 2] = table[2, :2] = 0
    matrix = table.repeat(counts, axis=0).repeat(counts, axis=1).astype(int)
    with pytest.raises(pf.InputError, match=r"factor of 1\.29.*because these distances are no"):
        both(matrix, 2)
    with pytest.raises(pf.InputError, match="each weighted row whole, or these distances are no"):
        both(table.astype(int), 2, weights=counts)
    named = find_algorithm("greedy-cohesive", loss="both")(pf.Instance.from_distances(matrix), 2)
    assert "no metric" in named.remark and len(named.labels) == 12


def test_limits_and_other_input():
    with pytest.raises(pf.Undecided):
        pf.greedy_cohesive(np.random.default_rng(0).random((60, 2)), 3, loss="both", time_limit=0)
    with pytest.raises(pf.InputError, match="below Hare's"):
        pf.greedy_cohesive([0, 1, 5, 6, 20], 2, loss="both", quota=2)
    with pytest.raises(pf.InputError, match="takes no candidates"):
        pf.greedy_cohesive([0, 1, 5, 6], 2, loss="both", candidates=[[0], [5]])
    parity = pf.Instance.from_losses(4, lambda i, group: sum((i + j) % 2 for j in group))
    assert len({*zip(pf.greedy_cohesive(parity, 2, loss="both"), [0, 1, 0, 1], strict=True)}) == 2
    divisible = pf.greedy_cohesive([0, 10, 11], 2, loss="both", weights=[0.2, 0.1, 0.1])
    assert divisible.tolist() == [0, 1, 1]
    assert pf.GreedyCohesive(2, loss="both").fit_predict([[0], [1], [9], [13]]).tolist() == [
        0,
        0,
        1,
        1,
    ]


def test_the_commands_pass_on_both_losses(run):  # noqa: F811
    np.savetxt("hard.csv", (hard_agents(4, 2, Fraction(7, 5)) * 5).astype(int), "%d", ",")
    given = "hard.csv --metric precomputed -k 2 --with greedy-cohesive --json"
    assert max(ratios(run(f"audit {given} --axiom fjr --loss both")).values()) == 21 / 20
    assert max(ratios(run(f"audit {given} --axiom fjr")).values()) == 10 / 7
    labels = run(f"cluster {given} --loss both")["labels"]
    assert labels[2:] == [1, 1, 0, 0, 0, 1]
