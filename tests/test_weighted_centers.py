"""The axioms about centers under weights, any quota and directed distances."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import center_oracle as oracle
import numpy as np
import pytest
from center_cases import repeated, varied_case
from forcing import forced
from seeds import seeds
from test_center_checks import CHECKS

import propfair as pf
from propfair.audit.centers.prf import AXIOM as PRF
from propfair.effort import UNLIMITED
from propfair.models.question import Status
from propfair.reading.centers import as_placement
from propfair.solvers.engines import cpsat
from propfair.solvers.integer import finished

AXIOMS = CHECKS | {
    "prf": (pf.audit_prf, False, lambda case: oracle.prf(case, False)),
    "discrete prf": (pf.audit_prf, True, lambda case: oracle.prf(case, True)),
}


def agrees(audit, expected):
    """Under Droop's quota divisible weights only approach an infinite quotient of sums."""
    if audit.axiom == "transferable-core" and audit.instance.divisible and expected > 1e20:
        return audit.ratio > 1e9
    return oracle.agrees(audit, expected)


def check_witness(case, audit):
    """The coalition is entitled, and gains the ratio at the wanted candidates."""
    group, taken, wanted = audit.coalition, audit.coalition_weights, audit.wanted_candidates
    assert bool(group) == (audit.ratio > 1)
    assert all(0 < x <= case.weight([i]) + 1e-9 for i, x in zip(group, taken, strict=True))
    if not group or audit.axiom == "individual-fairness":
        return
    assert sum(taken) >= case.least_weight(audit.seats) - Fraction(1, 10**9)
    used = Counter(wanted + case.chosen * (len(set(case.columns())) == len(case.supply)))
    used = used if "mpjr" in audit.axiom else Counter(wanted)
    assert all(used[c] <= case.supply[c] for c in wanted)
    far = [[case.to_candidates[i][c] for c in wanted] for i in group]
    far = far if wanted else [[case.between[i][j] for j in group] for i in group]
    assert audit.radius == pytest.approx(float(max(map(max, far))))
    if audit.axiom == "transferable-core":
        old, new = np.dot([audit.loss_before, audit.loss_after], taken)
        assert audit.ratio == pytest.approx(oracle.quotient(old, new))
    elif audit.axiom == "pf":
        pairs = zip(group, far, strict=True)
        assert agrees(audit, min(oracle.quotient(case.loss(i), new) for i, (new,) in pairs))
    elif audit.axiom != "up":
        assert agrees(audit, oracle.quotient(case.served(group, audit.seats), max(map(max, far))))


@pytest.mark.parametrize("name", AXIOMS)
def test_equals_enumeration(name):
    function, discrete, enumerated = AXIOMS[name]
    seen = Counter()
    with forced("merged centers"):
        for seed in seeds(150):
            case = varied_case(seed)
            recount = name in CHECKS and seed % 3 == 0
            audit, expected = case.audit(function, discrete, cross_check=recount), enumerated(case)
            assert agrees(audit, expected), seed
            check_witness(case, audit)
            seen.update(fair=expected == 1, directed=expected > 1 and audit.instance.directed)
            seen.update(divisible=expected > 1 and case.divisible, more_seats=case.k > case.n)
    assert min(seen.values()) > 1


@pytest.mark.parametrize("name", CHECKS)
def test_the_recount_refutes_a_false_bound(name, monkeypatch):
    function, discrete, enumerated = CHECKS[name]
    for seed in seeds(50, 1000):
        case = varied_case(seed)
        if (truth := enumerated(case)) > 1.01:
            false = min(Fraction(truth) * Fraction(999, 1000), 50) if truth < math.inf else 1
            monkeypatch.setattr(
                "propfair.audit.scan.ScannedAxiom._run",
                lambda scan, x=false: scan.placement.instance.number(1) * x,
            )
            with pytest.raises(pf.ProofError, match="recount"):
                case.audit(function, discrete, cross_check=True)


@pytest.mark.parametrize("name", AXIOMS)
def test_whole_weights_equal_repeated_rows(name):
    function, discrete, _ = AXIOMS[name]
    for seed in seeds(30, 2000):
        case = varied_case(seed, (3, 14), weights=["few"])
        weighted, plain = (x.audit(function, discrete) for x in (case, repeated(case)[0]))
        assert (weighted.fraction, weighted.quota) == (plain.fraction, plain.quota), seed
        assert weighted.ratio == pytest.approx(plain.ratio, rel=1e-8), seed


@pytest.mark.parametrize("name", AXIOMS)
def test_a_ratio_never_rises_with_the_quota(name):
    function, discrete, _ = AXIOMS[name]
    for seed in seeds(12, 3000):
        case = varied_case(seed, (6, 14), weights=["equal", "few", "many"])
        total, k = int(case.weight(range(case.n))), case.k
        low, high = max(1, total // (k + 1)), Fraction(5 * total, 4 * k)
        rules = [1, low, "droop", "hare", high, total + 1][2 * (total < k + 1) :]
        rules = sorted(rules, key=lambda rule: replace(case, rule=rule).least_weights)
        ratios = [replace(case, rule=rule).audit(function, discrete).ratio for rule in rules]
        assert all(np.array(ratios[1:]) <= np.array(ratios[:-1]) * (1 + 1e-8)), seed
        assert replace(case, rule=total + 1).audit(function, discrete).ratio == 1


SETTINGS = pytest.mark.parametrize("discrete", [False, True], ids=["unconstrained", "discrete"])


@SETTINGS
@pytest.mark.parametrize("presolve", [False, True])
@pytest.mark.parametrize(
    ("engine", "count"), [("bnb", 120), ("brute", 20), ("cpsat", 20), ("milp", 8)]
)
def test_each_engine_equals_enumeration(engine, count, presolve, discrete):
    with forced("no local search"):
        for seed in seeds(count, 4000 + 100_000 * presolve):
            case = varied_case(seed, (4, 8))
            audit = case.audit(pf.audit_prf, discrete, solver=engine, presolve=presolve, workers=1)
            assert agrees(audit, oracle.prf(case, discrete)), seed
            check_witness(case, audit)


@SETTINGS
def test_exported_model_is_feasible_exactly_above_the_ratio(discrete):
    for seed in seeds(20, 5000):
        case = varied_case(seed, kinds=("line", "grid", "matrix", "huge"))
        ratio = oracle.prf(case, discrete)
        for alpha in {1, ratio} - {math.inf}:
            program = PRF.program(case.audit(as_placement, discrete), Fraction(alpha))
            solution = finished(cpsat.solve(program.model, UNLIMITED))
            assert solution.status is (Status.FOUND if ratio > alpha else Status.NONE), seed


def poorly_served(seed):
    """More rows than one word of a bitset holds, and centers of which some are thrown outward."""
    rng = np.random.default_rng(seed)
    n, k, width = rng.integers(40, 100), rng.choice([2, 3, 5, 8]), rng.choice([2, 4, 8])
    X = rng.integers(-2, 3, (n, width)) if seed % 4 == 0 else rng.normal(size=(n, width))
    centers = X[rng.choice(n, k, replace=False)]
    centers[: rng.integers(1, k + 1)] *= rng.integers(2, 5)
    weights = rng.choice([0, 1, 1, 2, 3, 6], n)
    return X, centers, weights, ["hare", "droop", weights.sum() // (k + 2)][seed % 3]


@SETTINGS
@pytest.mark.parametrize("paths", [[], ["prf pauses", "prf long tries", "unstored sites"]], ids=len)
def test_larger_cases_equal_repeated_rows(paths, discrete):
    for seed in seeds(10, 500 * len(paths)):
        X, centers, weights, quota = poorly_served(seed)
        given = {"candidates": "agents+centers" if discrete else None, "quota": quota, "workers": 1}
        with forced("unmerged"):
            expected = pf.audit_prf(X.repeat(weights, axis=0), centers, **given).ratio
        with forced("no local search", *paths, least=0):
            audit = pf.audit_prf(X, centers, weights=weights, **given)
        assert audit.ratio == pytest.approx(expected, rel=1e-8), seed


@pytest.mark.parametrize("name", AXIOMS)
def test_a_directed_function_equals_its_table(name):
    def uphill(start, end):
        return abs(end - start).sum() + 2 * max(end[0] - start[0], 0)

    function, discrete, _ = AXIOMS[name]
    for seed in seeds(8):
        rng = np.random.default_rng(seed)
        X, weights = rng.integers(0, 4, (7, 2)) * 1.0, [1, 1, *rng.integers(0, 4, 5)]
        given = {"center_indices": [0, 1], "weights": weights if seed % 2 else None}
        given |= {"candidates": "agents"} if discrete else {}
        points = pf.Instance.from_points(X, metric=uphill, directed=True)
        table = pf.Instance.from_distances([[uphill(a, b) for b in X] for a in X], directed=True)
        assert function(points, **given).ratio == function(table, **given).ratio, seed


@pytest.mark.parametrize("name", [name for name, (_, discrete, _) in AXIOMS.items() if discrete])
def test_agents_known_only_by_their_distances_to_candidates(name):
    function, _, enumerated = AXIOMS[name]
    for seed in seeds(15, 6000):
        if (case := varied_case(seed)).candidates != "agents":
            given = {"center_indices": case.chosen, "k": case.k} | case.given
            audit = function(case.to_candidates, candidates="precomputed", **given)
            alike = replace(case, between=[[0] * case.n] * case.n)
            assert agrees(audit, enumerated(alike)), seed


def test_copies_are_told_apart_by_given_distances():
    given = {"candidates": [[1], [1], [3]], "weights": [1, 1, 5], "metric": "precomputed"}
    assert pf.audit_pf(np.zeros((3, 3), int), [[6], [6], [6]], **given).ratio == 2


def test_repeated_points_are_merged_and_the_witness_is_in_the_rows_given():
    rng = np.random.default_rng(0)
    points, rows = rng.normal(size=(45, 3)), rng.permutation(np.arange(45).repeat(150))
    centers, X = 3 * points[:4], points[rows]
    for function in (pf.audit_pf, pf.audit_prf):
        with forced("merged centers", least=1):
            audit = function(X, centers, candidates="agents+centers")
        small = function(points, centers, candidates="agents+centers", weights=[150] * 45)
        assert audit.ratio == pytest.approx(small.ratio)
        assert len(audit.coalition) * 4 >= audit.seats * len(X) > 0
        wanted = np.vstack([X, centers])[audit.wanted_candidates]
        farthest = np.linalg.norm(X[audit.coalition, None] - wanted, axis=2).max(axis=1)
        assert audit.loss_after == pytest.approx(farthest)


def test_the_transferable_core_takes_part_of_a_row():
    audit = pf.audit_transferable_core([0, 1, 10], [[10]], k=2, weights=[3, 4, 3])
    assert (audit.fraction, audit.coalition, audit.coalition_weights) == (46, [0, 1], [1, 4])


def test_centers_that_weights_rule_out():
    X, weights = [0, 5, 9], [0, 1, 3]
    assert pf.audit_pf(X, center_indices=[0], weights=weights).ratio == 9 / 4
    with pytest.raises(pf.InputError, match="weight 0 is no candidate"):
        pf.audit_mpjr_plus(X, center_indices=[0], weights=weights)
    with pytest.raises(pf.InputError, match="repeats candidate 1"):
        pf.audit_mpjr_plus(X, center_indices=[1, 1], weights=weights)
    with pytest.raises(pf.InputError, match="more than the 4 agents"):
        pf.audit_prf(X, center_indices=[2] * 5, weights=weights)
    with pytest.raises(pf.InputError, match="past the limit"):
        pf.audit_prf(X, center_indices=[2], k=10**6, weights=[0.5, 1, 1])


@pytest.mark.parametrize("engine", ["bnb", "cpsat"])
def test_a_diameter_takes_the_larger_direction(engine):
    for seed in seeds(12 if engine == "bnb" else 3):
        rng = np.random.default_rng(seed)
        table, far = (
            rng.integers(1, 30, (14, 14)) * (1 - np.eye(14, dtype=int)),
            np.full((14, 4), 40),
        )
        given = {"weights": rng.integers(1, 4, 14), "solver": engine, "workers": 1}
        longer = pf.audit_prf(np.maximum(table, table.T), far, metric="precomputed", **given)
        with forced("no local search"):
            audit = pf.audit_prf(pf.Instance.from_distances(table, directed=True), far, **given)
        assert audit.fraction == longer.fraction > 1, seed


def test_mpjr_plus_looks_past_a_group_that_has_every_center():
    """At quota 1 the first row is owed both centers and has them. The second has none."""
    to_candidates = [[1, 1, 1], [6, 6, 2]]
    given = {"candidates": "precomputed", "weights": [5, 1], "quota": 1}
    audit = pf.audit_mpjr_plus(to_candidates, center_indices=[0, 1], **given)
    assert (audit.ratio, audit.coalition) == (3, [1])


@pytest.mark.parametrize("weights", [None, [2, 2, 0]])
def test_agents_judge_by_their_own_way_there(weights):
    """The first two agents are 12 and 18 from the center, 2 and 3 from each other."""
    agents = pf.Instance.from_distances([[0, 2, 12], [3, 0, 18], [1, 1, 0]], directed=True)
    given = {"center_indices": [2], "k": 2, "weights": weights, "quota": 3 if weights else "hare"}
    assert pf.audit_individual_fairness(agents, **given).ratio == 6
    assert pf.audit_pf(agents, **given).ratio == 6
    assert pf.audit_transferable_core(agents, **given).ratio == (24 if weights else 18)
    assert pf.audit_prf(agents, **given).ratio == (4 if weights else math.inf)


@pytest.mark.parametrize("name", AXIOMS)
def test_unrelated_ways_there_and_back_equal_enumeration(name):
    function, discrete, enumerated = AXIOMS[name]
    for seed in seeds(12):
        rng = np.random.default_rng(seed)
        table = rng.integers(1, 20, (6, 6)) * rng.integers(1, 9, 6) * (1 - np.eye(6, dtype=int))
        agents, rows = pf.Instance.from_distances(table, directed=True), table.tolist()
        weights = [1, 1, *rng.integers(0, 3, 4).tolist()] if seed % 2 else None
        case = oracle.Case(rows, rows, [0, 1], 2, agents, "agents", table[:, :2], None, weights)
        assert agrees(case.audit(function, discrete), enumerated(case)), seed
