"""Core, FJR and cohesion under the semi-centroid loss."""

import math
from fractions import Fraction

import numpy as np
import pytest
from forcing import forced
from oracle import has_close_group, tangled_case
from seeds import seeds
from semi_centroid_oracle import semi_centroid_case
from test_weights import AUDITS, directed, same
from weighted_oracle import is_entitled

import propfair as pf
from propfair.verify import verify

HALF = pf.SemiCentroid(0.5)
CASES = {"bnb": 120, "brute": 15, "cpsat": 20, "milp": 4}


def agents_of(case):
    is_symmetric = case.matrix == [list(column) for column in zip(*case.matrix, strict=True)]
    return pf.Instance.from_distances(case.matrix, directed=not is_symmetric)


def check(seed, **options):
    """Gives the results, which it has held against the enumeration."""
    case = semi_centroid_case(seed)
    best, old, instance, results = case.optima(), case.current(), agents_of(case), []
    options["loss"] = pf.SemiCentroid(case.lam)
    for axiom, audit_of in AUDITS.items():
        results.append(audit := audit_of(instance, case.labels, **case.options, **options))
        assert same(audit, best[axiom]), (seed, axiom)
        if audit.coalition:
            weight = sum(case.weights[i] for i in audit.coalition)
            assert is_entitled(weight, sum(case.weights), case.k, case.quota), seed
            assert same(audit, case.gains(old, audit.coalition, audit.coalition_center)[axiom])
    if best["cohesion"] < math.inf and not (audit.instance.divisible and case.quota == "droop"):
        given = {name: case.options.get(name) for name in ("weights", "candidates")}
        results.append(found := pf.most_cohesive_cluster(instance, audit.quota, **given, **options))
        assert same(found, best["cohesion"]), seed
        assert same(found, case.gains(old, found.members, found.center)["cohesion"]), seed
    return results


@pytest.mark.parametrize("solver", CASES)
def test_every_engine_equals_enumeration(solver):
    with forced("no local search"):
        for seed in seeds(CASES[solver], start=100_000 * len(solver) + ord(solver[1])):
            check(seed, solver=solver, presolve=seed % 3 > 0)


@pytest.mark.parametrize(
    "paths",
    [
        (),
        ("strips", "site blocks", "unstored sites"),
        ("bundles", "merged centers"),
        ("lanes", "probes"),
    ],
)
def test_each_path_equals_enumeration(paths):
    with forced(*paths, least=0):
        for seed in seeds(25, start=10**6):
            check(seed, cross_check=seed % 10 == 0)


def test_layers_of_many_agents_keep_their_own_distances():
    given = {"loss": pf.SemiCentroid(0.7), "center_indices": [0, 1], "workers": 1}
    for seed in seeds(4):
        rng, audit_of = np.random.default_rng(seed), [*AUDITS.values()][seed % 2]
        asked, weights = (rng.random((12, 2)), [0, 1] * 6), rng.integers(1, 2 + seed // 2, 12)
        true = audit_of(*asked, weights=weights, **given).ratio
        with forced("large data", "no local search", least=1):
            audit = audit_of(*asked, weights=weights, alpha=max(1, 0.99 * true), **given)
        assert audit.lower / (1 + 3e-9) <= true <= audit.upper * (1 + 3e-9), seed


def larger_case(seed, sizes):
    """Distances, labels and the options of an audit, with a random agent as each center."""
    matrix, labels, k = tangled_case(seed, sizes)
    chosen = np.random.default_rng(seed).integers(0, len(labels), k)
    return matrix, labels, {"center_indices": chosen, "metric": "precomputed"}


@pytest.mark.parametrize("paths", [("bundles",), ("bundles", "probes")])
def test_larger_cases_leave_no_clique(paths):
    with forced("no local search", *paths):
        for seed in seeds(6, start=100 * len(paths)):
            matrix, labels, given = larger_case(seed, (20, 36))
            lam, axiom = [0.2, 0.5, 0.9][seed // 2 % 3], ["core", "core", "fjr"][seed % 5 % 3]
            audit = AUDITS[axiom](matrix, labels, loss=pf.SemiCentroid(lam), **given)
            own = matrix[np.arange(len(labels)), given["center_indices"][labels]]
            now = lam * (matrix * np.equal.outer(labels, labels)).max(axis=1) + (1 - lam) * own
            limits = now / (audit.ratio * (1 + 1e-8))
            for to_center in np.unique(matrix, axis=0):
                felt = lam * matrix + (1 - lam) * to_center[:, None]
                for level in np.unique(limits) if axiom == "fjr" else [None]:
                    bars = limits if level is None else np.where(limits >= level, level, 0)
                    if (felt.diagonal() < bars).sum() >= audit.quota:
                        conflicts = (felt >= bars[:, None]) | (bars <= felt.T)
                        assert not has_close_group(conflicts, np.ones(len(now)), audit.quota), seed


def test_whole_weights_equal_repeated_rows():
    for seed in seeds(10):
        matrix, labels, given = larger_case(seed, (12, 26))
        rng, loss = np.random.default_rng(seed), pf.SemiCentroid([0, 0.3, 0.8][seed % 3])
        matrix = matrix + matrix * (rng.random(matrix.shape) < 0.3) * (seed % 4 == 0)
        weights, centers = rng.integers(0, 5, len(labels)), matrix[:, given["center_indices"]]
        rows = np.arange(len(labels)).repeat(weights)
        for audit_of in AUDITS.values():
            copies = directed(matrix[np.ix_(rows, rows)])
            repeated = audit_of(copies, labels[rows], loss=loss, centers=centers[rows])
            audit = audit_of(directed(matrix), labels, loss=loss, centers=centers, weights=weights)
            assert audit.ratio == pytest.approx(repeated.ratio, rel=3e-9), seed


def test_one_is_max_loss_and_zero_with_nearest_centers_is_pf():
    for seed in seeds(15):
        matrix, labels, given = larger_case(seed, (20, 60))
        weights = np.random.default_rng(seed).integers(0, 9, len(labels)) if seed % 4 < 2 else None
        given |= {"weights": weights, "quota": "droop", "k": len(given["center_indices"])}
        plain = {name: value for name, value in given.items() if name != "center_indices"}
        for audit_of in AUDITS.values():
            audit = audit_of(matrix, labels, loss=pf.SemiCentroid(1), **given)
            assert same(audit, audit_of(matrix, labels, loss="max", **plain).interval.lower), seed
        audit = pf.audit_core(matrix, loss="semi-centroid:0", **given)
        assert same(audit, pf.audit_pf(matrix, **given).interval.lower), seed
        assert not audit.found.engines
        assert not pf.audit_fjr(matrix, labels, loss="semi-centroid:0", **given).found.engines


def test_greedy_cohesive_satisfies_fjr():
    for seed in seeds(60):
        case = semi_centroid_case(seed)
        given = {name: case.options.get(name) for name in ("weights", "candidates")}
        given["loss"], instance = pf.SemiCentroid(case.lam), agents_of(case)
        outcome = pf.greedy_cohesive(instance, case.k, **given)
        centers = [case.candidates[c] for c in outcome.indices]
        chosen = case._replace(labels=outcome.labels, centers=centers, quota="hare")
        assert len(centers) <= case.k and chosen.optima()["fjr"] <= 1 + 2e-9, seed
        assert same(pf.audit_core(instance, outcome, **given), chosen.optima()["core"]), seed


def test_the_estimator_has_centers_only_under_this_loss():
    points = np.random.default_rng(0).random((30, 2))
    model = pf.GreedyCohesive(3, loss=HALF).fit(points, sample_weight=np.arange(30) % 3)
    assert (model.cluster_centers_ == points[model.center_indices_]).all()
    assert pf.audit_fjr(points, model, loss=HALF).holds()
    assert pf.fairness_scorer(3, axiom="fjr", loss=HALF)(model, points) == -1
    with pytest.raises(pf.InputError, match="no centers"):
        pf.audit_fjr(points, model.set_params(loss="max").fit(points), loss=HALF)


def test_an_axiom_of_your_own_picks_a_center_too():
    class Enumerated(pf.Axiom):
        def gain(self, before, after):
            return min(map(self.factor, before, after))

    class Staked(Enumerated):
        def stakes(self, before):
            return before

    for seed in seeds(6):
        matrix, labels, given = larger_case(seed, (6, 8))
        given |= {"loss": HALF, "k": 6, "quota": 3}
        core = pf.audit_core(matrix, labels, **given)
        for axiom, solver in (Enumerated(), "auto"), (Staked(), "auto"), (Staked(), "brute"):
            audit = axiom.audit(matrix, labels, solver=solver, **given)
            assert audit.ratio == pytest.approx(core.ratio), seed


def test_a_given_group_picks_its_best_center():
    for seed in seeds(30):
        case = semi_centroid_case(seed)
        given = {name: value for name, value in case.options.items() if name not in ("k", "quota")}
        members = [*(old := case.current())][: 1 + seed % 3]
        best = max(case.gains(old, members, c)["core"] for c in case.candidates)
        loss = pf.SemiCentroid(case.lam)
        gain = pf.coalition_gain(agents_of(case), case.labels, members, loss=loss, **given)
        assert gain == (pytest.approx(float(best)) if isinstance(gain, float) else best), seed


def test_a_limit_that_a_subtraction_would_round_away():
    far = 2**60  # the two agents gain one part in this
    given = {"centers": [[far + 1, 0]] * 2 + [[0, 0]], "candidates": [[far]] * 3}
    matrix = pf.Instance.from_distances([[0, 1, 9], [1, 0, 9], [9, 9, 0]])
    audit = pf.audit_core(matrix, [0, 0, 1], loss=pf.SemiCentroid(0.1), **given)
    assert audit.fraction == Fraction(9 * far + 10, 9 * far + 1)


def test_a_search_cut_short_keeps_its_bounds_and_a_center():
    points = np.random.default_rng(1).random((60, 3))
    found = pf.most_cohesive_cluster(points, 20, loss=HALF, time_limit=0)
    assert found.lower <= pf.most_cohesive_cluster(points, 20, loss=HALF).value <= found.upper
    assert found.center == 0 and verify(found.certificate()).status in (0, 4)
