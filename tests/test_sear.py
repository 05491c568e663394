"""SEAR and Greedy Capture with centers: their rules, and the theorems about them."""

import math
from dataclasses import replace
from fractions import Fraction

import center_oracle as oracle
import numpy as np
import pytest
from center_cases import repeated, varied_case
from center_oracle import random_case
from seeds import seeds

import propfair as pf

METRIC_KINDS = ("line", "grid", "plane")
SPLITS = ["nearest", "equal", "proportional"]


def settings(case):
    """Both settings: the candidates to pass, and their distances."""
    return [(case.candidates, case.to_candidates), (None, case.between)]


def varied_cases():
    yield from (random_case(seed) for seed in range(200))
    yield from (random_case(seed, (20, 40), most_centers=14) for seed in range(12))


@pytest.mark.parametrize("split", SPLITS)
def test_sear_follows_its_definition(split):
    for case in varied_cases():
        for candidates, distances in settings(case):
            result = pf.sear(case.X, case.k, candidates=candidates, split=split, metric=case.metric)
            assert result.indices.tolist() == oracle.sear(distances, case.k, split)
            nearest = [
                min(range(case.k), key=lambda x: row[result.indices[x]]) for row in distances
            ]
            assert result.labels.tolist() == nearest


@pytest.mark.parametrize("split", SPLITS[1:])
def test_shares_with_weights_past_64_bits(split):
    X = np.random.default_rng(1).integers(0, 25, 211)
    distances = abs(X[:, None] - X).tolist()
    assert pf.sear(X, 40, split=split).indices.tolist() == oracle.sear(distances, 40, split)


def test_greedy_capture_follows_its_definition():
    for case in varied_cases():
        for candidates, distances in settings(case):
            result = pf.greedy_capture_centers(
                case.X, case.k, candidates=candidates, metric=case.metric
            )
            assert result.indices.tolist() == oracle.greedy_capture(distances, case.k)


@pytest.mark.parametrize("split", SPLITS)
def test_sear_satisfies_prf_and_mpjr_plus_on_any_distances(split):
    for case in varied_cases():
        for candidates, _ in settings(case):
            given = {"candidates": candidates, "metric": case.metric}
            result = pf.sear(case.X, case.k, split=split, **given)
            assert len(set(result.indices)) == result.k == case.k
            assert pf.audit_prf(case.X, result, **given).ratio == 1
            assert pf.audit_up(case.X, result, **given).ratio == 1
            given["candidates"] = candidates or "agents"
            assert pf.audit_mpjr_plus(case.X, result, **given).ratio == 1


@pytest.mark.parametrize("discrete", [False, True])
def test_prf_implies_up_and_approximate_pf(discrete):
    factor = 1 + math.sqrt(2) if discrete else (3 + math.sqrt(17)) / 2
    fair = 0
    for seed in range(500):
        case = random_case(seed, (4, 12), METRIC_KINDS)
        if case.audit(pf.audit_prf, discrete).holds():
            fair += 1
            assert case.audit(pf.audit_up, discrete).holds()
            assert case.audit(pf.audit_pf).holds(factor)
    assert fair > 100


def test_pf_factors_of_the_algorithms():
    for seed in range(200):
        case = random_case(seed, (4, 20), METRIC_KINDS)
        given = {"candidates": case.candidates, "metric": case.metric}
        for split in SPLITS:
            free = pf.sear(case.X, case.k, split=split, metric=case.metric)
            assert replace(case, centers=free).audit(pf.audit_pf).holds(3)
        for algorithm in (pf.sear, pf.greedy_capture_centers):
            result = algorithm(case.X, case.k, **given)
            assert pf.audit_pf(case.X, result, **given).holds(1 + math.sqrt(2))


def test_greedy_capture_can_violate_up():
    X = [0] * 10 + [1]
    result = pf.greedy_capture_centers(X, 11)
    assert result.points.tolist() == [[0], [1]]
    assert pf.audit_pf(X, result).holds()
    assert pf.audit_up(X, result).ratio == pf.audit_prf(X, result).ratio == math.inf


def placed(algorithm, case, **options):
    candidates = None if case.candidates == "agents" else case.candidates
    given = {"candidates": candidates, "metric": case.metric} | case.given | options
    return algorithm(case.X, case.k, **given)


def is_below_droop(case):
    return not isinstance(case.rule, str) and case.rule * (case.k + 1) <= case.weight(range(case.n))


@pytest.mark.parametrize("split", [*SPLITS, None])
def test_whole_weights_choose_as_repeated_rows_do(split):
    for seed in seeds(60):
        case = varied_case(seed, weights=["equal", "few"])
        case = replace(case, rule="hare") if is_below_droop(case) or not split else case
        plain, rows = repeated(case)
        if split:
            droop = Fraction(plain.n * case.k + 1, case.k * (case.k + 1))
            price = {"hare": math.inf, "droop": droop}.get(case.rule, case.rule)
            price = Fraction(min(price, Fraction(plain.n, case.k)))
            result = placed(pf.sear, case, split=split)
            expected = oracle.sear(plain.to_candidates, case.k, split, price)
        else:
            result = placed(pf.greedy_capture_centers, case)
            expected = oracle.greedy_capture(plain.to_candidates, case.k)
        expected = [rows[c] for c in expected] if case.candidates == "agents" else expected
        assert result.indices.tolist() == expected, seed


@pytest.mark.parametrize("split", SPLITS)
def test_weighted_sear_satisfies_weighted_prf(split):
    for seed in seeds(150):
        if is_below_droop(case := varied_case(seed)):
            with pytest.raises(pf.InputError, match="separate groups"):
                placed(pf.sear, case, split=split)
            continue
        case = replace(case, chosen=placed(pf.sear, case, split=split).indices.tolist())
        assert len(case.chosen) == case.k
        assert all(case.chosen.count(c) <= case.supply[c] for c in case.chosen)
        assert oracle.prf(case, True) == oracle.mpjr_plus(case) == 1, seed
        assert case.candidates != "agents" or oracle.prf(case, False) == 1, seed


def test_weighted_greedy_capture_keeps_its_factor():
    for seed in seeds(60):
        case = replace(varied_case(seed, kinds=METRIC_KINDS), rule="hare")
        chosen = placed(pf.greedy_capture_centers, case).indices.tolist()
        assert 1 <= len(chosen) <= case.k
        assert oracle.pf(replace(case, chosen=chosen)) <= 1 + math.sqrt(2), seed


def test_a_heavy_row_is_chosen_for_each_of_its_seats():
    X, weights = [0, 5, 9], [0, 300, 100]
    result = pf.sear(X, 4, weights=weights)
    assert result.indices.tolist() == [1, 1, 1, 2]
    assert result.labels.tolist() == [0, 0, 3]
    assert pf.audit_up(X, result, weights=weights, candidates="agents").holds()
    with pytest.raises(pf.InputError, match="past the limit"):
        pf.sear(X, 10**9, weights=[10**9, 1, 1])
