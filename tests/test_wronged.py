"""`wronged_agents` against enumeration."""

import random
from contextlib import contextmanager
from fractions import Fraction
from itertools import combinations, product
from unittest.mock import patch

import numpy as np
import oracle
import pytest
from center_cases import varied_case
from center_oracle import quotient
from forcing import forced
from oracle import tangled_case
from seeds import seeds
from semi_centroid_oracle import semi_centroid_case
from weighted_oracle import can_gain, current_losses, gains, is_entitled, weighted_case

import propfair as pf
from propfair.audit.wronged import labels as search
from propfair.effort import Effort, OutOfTime
from propfair.instances.merged import Merged

LOSSES = "max", "average", "sum", "median", "quantile:0.75"
ALPHAS = 1, 1, 1, Fraction(5, 4), 2


@contextmanager
def path(name):
    """Each but the first keeps the opening audit from settling anyone."""
    changes = {
        "usual": {},
        "engines alone": {"_extend": lambda *_: None},
        "walks": {},
        "no table": {},
    }[name]
    with (
        patch.multiple(search.LabelSearch, __doc__="", **changes),
        patch.object(search, "_SMALL", 0 if name in ("walks", "no table") else search._SMALL),
        patch("propfair.models.membership.support._CELLS", 3),
        forced(*["large data"] * (name == "no table"), least=0),
    ):
        if name == "usual":
            yield
        else:
            with patch.object(pf.Audit, "decides", lambda *_: None):
                yield


def unmerged(is_wanted):
    def same(instance, *_, **__):
        return Merged(instance, instance, instance.everyone, instance.everyone)

    return patch.object(Merged, "among", same if is_wanted else Merged.among)


def by_enumeration(loss, axiom, alpha, matrix, labels, k, weights, quota):
    old, found = current_losses(loss, matrix, labels, weights), []
    for amounts in product(*(range(w + 1) for w in weights)):
        if is_entitled(sum(amounts), sum(weights), k, quota):
            found.append((gains(loss, matrix, old, amounts)[axiom], np.flatnonzero(amounts)))
    return members(found, alpha)


def members(found, alpha):
    """Those in a group that gains more: for certain, and if ties of floats count too."""
    levels = alpha * (1 + Fraction(2, 10**9)), alpha
    return [{int(i) for gain, group in found if gain > x for i in group} for x in levels]


def check(found, expected, weights, complete=True):
    certain, possible = expected
    certain = possible if found.audit.instance.exact else certain
    assert set(found.wronged) <= possible and not set(found.safe) & certain
    everyone = sorted(found.wronged + found.safe + found.undecided)
    assert everyone == np.flatnonzero(weights).tolist()
    assert found.optimal or not complete


def drawn(seed):
    rng = random.Random(f"wronged {seed}")
    return rng.choice(["core", "fjr"]), rng.choice(ALPHAS)


@pytest.mark.parametrize("name", ["usual", "engines alone", "walks", "no table"])
@pytest.mark.parametrize("loss", LOSSES)
def test_labels_equal_enumeration(loss, name):
    with path(name):
        for seed in seeds(6, start=1000 * len(name + loss)):
            case = matrix, labels, k, weights, quota = weighted_case(seed, 6, 2 + seed % 2)
            axiom, alpha = drawn(seed)
            instance = pf.Instance.from_distances(matrix, directed=True)
            options = {"axiom": axiom, "loss": loss, "alpha": alpha, "k": k, "quota": quota}
            found = pf.wronged_agents(instance, labels, weights=weights, **options)
            expected = by_enumeration(loss, axiom, alpha, *case)
            check(found, expected, weights, complete=name != "no table")


@pytest.mark.parametrize("loss", LOSSES)
def test_cells_and_support_drop_nobody_who_is_wronged(loss):
    for seed in seeds(2):
        rng, (axiom, alpha) = np.random.default_rng(seed), drawn(seed)
        X = rng.integers(0, 9, (14, 2)) * [1, 0.3][seed % 2]
        options = {"axiom": axiom, "loss": loss, "alpha": alpha, "metric": "cityblock"}
        options |= {"labels": (X[:, 0] * 1.5).astype(int) % 4, "weights": rng.integers(1, 4, 14)}
        with path("engines alone"):
            exact = pf.wronged_agents(X, **options)
        for name in "walks", "no table":
            with path(name):
                found = pf.wronged_agents(X, **options)
            check(found, [set(exact.wronged)] * 2, options["weights"], name == "walks")
        assert exact.optimal


@pytest.mark.parametrize("loss", ["max", "average"])
def test_larger_cases_equal_enumeration(loss):
    for seed in seeds(4):
        (matrix, labels, k), (axiom, alpha) = tangled_case(seed, (12, 16)), drawn(seed)
        n, together = len(labels), np.equal.outer(labels, labels)
        groups = (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1
        groups = groups[groups.sum(axis=1) * k >= n]
        if loss == "max":
            old = (matrix * together).max(axis=1)
            new = np.column_stack([(groups * row).max(axis=1) for row in matrix])
        else:
            old = (matrix * together).sum(axis=1) / together.sum(axis=1)
            new = groups @ matrix.astype(float) / groups.sum(axis=1, keepdims=True)
        if axiom == "fjr":
            old = np.where(groups, old, np.inf).min(axis=1, keepdims=True)
        gaining = ((old > new * float(alpha) * (1 + 1e-9)) | ~groups).all(axis=1)
        options = {"axiom": axiom, "loss": loss, "alpha": alpha, "k": k}
        for name in "usual", "engines alone", "walks":
            with path(name), forced("anchor pools", "lanes", "conflict table", least=0):
                found = pf.wronged_agents(pf.Instance.from_distances(matrix), labels, **options)
            assert found.optimal and found.wronged == [*np.flatnonzero(groups[gaining].any(axis=0))]


@pytest.mark.parametrize("solver", ["cpsat", "brute"])
def test_other_engines_agree(solver):
    for seed in seeds(5):
        matrix, labels, k = tangled_case(seed, (7, 10) if solver == "brute" else (9, 14))
        axiom, alpha = drawn(seed)
        options = {"axiom": axiom, "loss": LOSSES[seed % 5], "alpha": alpha, "k": k}
        options |= {"X": pf.Instance.from_distances(matrix), "labels": labels}
        with path("engines alone"):
            found = pf.wronged_agents(**options, solver=solver, workers=1)
        assert found.optimal and found.wronged == pf.wronged_agents(**options).wronged


@pytest.mark.parametrize("name", ["usual", "engines alone", "walks"])
def test_semi_centroid_loss_equals_enumeration(name):
    with path(name):
        for seed in seeds(8, start=1000 * len(name)):
            case, (axiom, alpha) = semi_centroid_case(seed), drawn(seed)
            old, total = case.current(), sum(case.weights)
            groups = [
                (case.gains(old, group, site)[axiom], group)
                for size in range(len(old))
                for group in combinations(old, size + 1)
                if is_entitled(sum(case.weights[i] for i in group), total, case.k, case.quota)
                for site in case.candidates
            ]
            instance = pf.Instance.from_distances(case.matrix, directed=True)
            options = {"axiom": axiom, "loss": pf.SemiCentroid(case.lam), "alpha": alpha}
            found = pf.wronged_agents(instance, case.labels, **options, **case.options)
            check(found, members(groups, alpha), case.weights)


def test_pf_equals_enumeration():
    for seed in seeds(30):
        case, alpha = varied_case(seed), drawn(seed)[1]
        groups = [
            (min(quotient(case.loss(i), column[i]) for i in group), group)
            for group in case.groups(case.quota)
            for column in set(case.columns())
        ]
        for name in "usual", "engines alone":
            with path(name):
                found = case.audit(pf.wronged_agents, axiom="pf", alpha=alpha)
            check(found, members(groups, alpha), case.weights or [1] * case.n)


def test_each_of_a_pair_minds_only_its_own_way():
    matrix = np.array([[0, 5, 10, 99], [1, 0, 99, 2], [0, 99, 0, 99], [99, 0, 99, 0]])
    for order in [0, 1, 2, 3], [1, 0, 3, 2]:
        instance = pf.Instance.from_distances(matrix[np.ix_(order, order)], directed=True)
        with path("engines alone"):
            assert pf.wronged_agents(instance, [0, 1, 0, 1], loss="max").wronged == [0, 1]


def test_nobody_joins_a_group_whose_members_would_mind():
    matrix = [[0, 1, 99, 9, 9], [1, 0, 99, 9, 9], [1, 1, 0, 90, 90], [0] * 5, [0] * 5]
    instance = pf.Instance.from_distances(matrix, directed=True)
    found = pf.wronged_agents(instance, [0, 0, 1, 0, 1], quota=2)
    assert (found.wronged, found.safe) == ([0, 1], [2, 3, 4])


class Total(pf.Loss):
    exact = True

    def value(self, distances):
        return distances.sum()


class LeastFactor(pf.Axiom):
    exact = True

    def gain(self, before, after):
        return min(map(self.factor, before, after))


@pytest.mark.parametrize("own", [{"loss": Total()}, {"axiom": LeastFactor(), "loss": "sum"}])
def test_a_users_definitions_equal_enumeration(own):
    for seed in seeds(8):
        case = matrix, labels, k, weights, quota = weighted_case(seed, 5, 2)
        axiom, alpha = drawn(seed)
        axiom = "core" if "axiom" in own else axiom
        options = {"axiom": axiom, "alpha": alpha, "k": k, "quota": quota, "weights": weights}
        instance = pf.Instance.from_distances(matrix, directed=True)
        found = pf.wronged_agents(instance, labels, **options | own)
        check(found, by_enumeration("sum", axiom, alpha, *case), weights)


def test_a_users_loss_finds_groups_where_they_are_too_many_to_list():
    X, labels = np.arange(40.0) // 4 * 10 + np.arange(40) % 4, np.arange(40) % 10
    found = pf.wronged_agents(X, labels, loss=Total())
    assert found.share == pf.wronged_agents(X, labels, loss="sum").share == 1


@pytest.mark.parametrize("loss", LOSSES[1:4])
def test_divisible_weights_equal_enumeration_of_vertices(loss):
    for seed in seeds(3):
        rng, (axiom, alpha) = np.random.default_rng(seed), drawn(seed)
        matrix, weights = rng.uniform(0.1, 1, (4, 4)) * (1 - np.eye(4)), rng.uniform(0.2, 2, 4)
        if seed % 2:  # twins, which the engine takes as one
            matrix = matrix[np.ix_([0, 1, 2, 2], [0, 1, 2, 2])]
        labels, instance = [0, 1, 0, 0], pf.Instance.from_distances(matrix, directed=True)
        old = np.array(current_losses(loss, matrix, labels, weights), float)
        asked = matrix, old / float(alpha) * (1 - 1e-7), weights, weights.sum() / 3, axiom == "fjr"
        expected = [i for i in range(4) if can_gain(loss, *asked, including=[i])]
        options = {"axiom": axiom, "loss": loss, "alpha": alpha, "k": 3, "weights": weights}
        with path(["usual", "engines alone", "walks"][seed % 3]), unmerged(seed % 4 == 1):
            found = pf.wronged_agents(instance, labels, **options)
        assert found.optimal and found.wronged == expected


@pytest.mark.parametrize("solver", ["auto", "cpsat", "brute"])
@pytest.mark.parametrize("name", ["usual", "engines alone", "walks"])
def test_the_tolerance_of_a_quantile_lets_no_sliver_in(name, solver):
    """Rows 0 and 1 gain as exact halves. Row 2 can come only if one of them is near it."""
    matrix = 9 - 9 * np.eye(4, dtype=int)
    matrix[2, :2] = 1
    options = {"loss": "median", "quota": 4, "weights": [2.5, 2.5, 0.5, 6], "solver": solver}
    for distance, expected in (9, [0, 1]), (1, [0, 1, 2]):
        matrix[0, 2] = distance
        instance = pf.Instance.from_distances(matrix, directed=True)
        with path(name):
            found = pf.wronged_agents(instance, [0, 0, 0, 0], workers=1, **options)
        assert found.optimal and found.wronged == expected


def test_a_loss_function_equals_enumeration():
    for seed in seeds(5):
        rng, (axiom, alpha), labels = random.Random(seed), drawn(seed), [0, 1, 0, 1, 2]
        groups = [frozenset(x) for size in range(5) for x in combinations(range(5), size + 1)]
        table = {(i, group): rng.randint(0, 5) for group in groups for i in group}

        def loss(agent, group, table=table):
            return table[agent, frozenset(group)]

        every = [(oracle.gains(loss, labels, x)[axiom], x) for x in groups if len(x) >= 2]
        instance = pf.Instance.from_losses(5, loss)
        found = pf.wronged_agents(instance, labels, axiom=axiom, alpha=alpha)
        check(found, members(every, alpha), [1] * 5)


def test_a_search_may_stop_anywhere():
    matrix, labels, k = tangled_case(4, (25, 30))
    options = {"X": pf.Instance.from_distances(matrix), "labels": labels, "k": k, "axiom": "fjr"}
    exact, partial = pf.wronged_agents(**options), 0
    for stop in range(0, 120, 4):
        looks = iter(range(stop))

        def look(_, looks=looks):
            if next(looks, None) is None:
                raise OutOfTime

        with patch.object(Effort, "check", look):
            found = pf.wronged_agents(**options)
        check(found, [set(exact.wronged)] * 2, [1] * len(labels), complete=False)
        partial += 0 < found.lower < found.upper
    assert partial
