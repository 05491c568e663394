"""Saved audits carry a proof of their upper bound, and the checker confirms it."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pytest
import weighted_oracle as oracle
from forcing import forced
from oracle import tangled_case
from seeds import seeds

import propfair as pf
from propfair.verify import verify
from propfair.verify.proof.quantile import least_share

LOSSES = ["max", "average", "sum", "median", "quantile:0.8"]
losses = pytest.mark.parametrize("loss", LOSSES)
pytestmark = pytest.mark.filterwarnings("error::propfair.ProofWarning")


def confirm(result, note=None):
    file = result.certificate()
    if file["claim"] != "cohesion" and 1e6 < result.lower < result.upper == math.inf:
        assert verify(file).status == 0, note  # a sliver passes Droop's quota
        return file
    is_trivial = result.lower == (0 if file["claim"] == "cohesion" else math.inf)
    assert is_trivial or file["proof"], note
    found = verify(file)
    assert found.status == 0 and "lower and upper" in found.lines[0], note
    return file


def results(instance, labels, k, loss, weights=None, quota="hare"):
    given = {"loss": loss, "weights": weights}
    yield (audit := pf.audit_core(instance, labels, k=k, quota=quota, **given))
    yield pf.audit_fjr(instance, labels, k=k, quota=quota, **given)
    if audit.quota <= (len(labels) if weights is None else sum(weights)):
        yield pf.most_cohesive_cluster(instance, audit.quota, **given)


@losses
def test_small_audits_in_every_setting(loss):
    with forced("anchor pools", least=0):
        for seed in seeds(60):
            matrix, labels, k, weights, quota = oracle.weighted_case(seed, 7, [3, 40][seed % 2])
            if seed % 3 == 0 and max(map(max, matrix)) < 1e100:
                scaled = [w * [0.1, 1.5, 1 / 3][seed // 3 % 3] for w in weights]
                weights = scaled if any(w % 1 for w in scaled) else weights
            instance = pf.Instance.from_distances(matrix, directed=True)
            for result in results(instance, labels, k, loss, weights, quota):
                confirm(result, seed)


@losses
def test_tangled_audits_of_30_to_60_agents(loss):
    for seed in seeds(8):
        matrix, labels, k = tangled_case(seed, (30, 60) if loss == "max" else (30, 36))
        rng = np.random.default_rng(seed)
        matrix = matrix + matrix * (rng.random(matrix.shape) < 0.2) * (seed % 5 == 0)
        heavy = rng.integers(0, 3000, len(labels))
        weights = [None, heavy % 4, None, heavy / 7][seed % 4]
        instance = pf.Instance.from_distances(matrix, directed=seed % 5 == 0)
        for result in results(instance, labels, k, loss, weights, ["hare", "droop"][seed // 4 % 2]):
            confirm(result, seed)


@losses
def test_points_of_60_to_300_agents(loss):
    for seed in seeds(3):
        rng = np.random.default_rng(seed)
        n, k = [60, 130, 300][seed % 3], int(rng.integers(8, 16))
        points = rng.integers(0, 40, (n, 3)) * [1, 0.1][seed % 2]
        metric = ["euclidean", "cosine", "cityblock", "chebyshev"][rng.integers(4)]
        instance = pf.Instance.from_points(points + 1, metric=metric)
        labels = instance.matrix[:, :k].argmin(axis=1)
        for result in results(instance, labels, k, loss):
            confirm(result, seed)


@losses
def test_copies_are_merged_for_the_checker_too(loss):
    rng = np.random.default_rng(1)
    rows = rng.integers(0, 14, 400)
    points, labels = rng.integers(0, 30, (14, 2))[rows], rng.integers(0, 3, 14)[rows]
    labels[:9] = 0
    for result in results(pf.Instance.from_points(points, metric="cityblock"), labels, 3, loss):
        assert any(step.startswith("merge") for step in confirm(result)["proof"])


def test_exact_ties_of_heavy_weights():
    line, labels = [3, 1, 3, 2, 0], [1, 0, 1, 1, 1]
    audit = pf.audit_core(line, labels, weights=[571_946, 874_116, 334_434, 86_431, 687_534])
    assert confirm(audit)["upper"] == "1"


@pytest.mark.parametrize("solver", ["cpsat", "brute"])
def test_the_proof_is_made_whichever_engine_ran(solver):
    matrix, labels, k = tangled_case(2, (9, 10))
    confirm(pf.audit_core(matrix, labels, k=k, metric="precomputed", solver=solver))


def test_an_exact_tie_whose_best_end_has_no_distance():
    far = 3 * 10**16
    table = pf.Instance.from_distances([[0, 9, far], [9, 0, far + 2], [far, far + 2, 0]])
    confirm(pf.audit_core(table, [0, 1, 1], k=2, weights=[3, 2, 1], quota=3))
    matrix, labels, k, weights, quota = oracle.weighted_case(100, 7, 3)
    instance = pf.Instance.from_distances(matrix, directed=True)
    confirm(pf.audit_core(instance, labels, k=k, weights=weights, quota=quota))


def test_a_sliver_past_droops_quota_leaves_no_upper_bound():
    table = pf.Instance.from_distances([[0, 0, 3], [3, 0, 9], [3, 3, 0]], directed=True)
    audit = pf.audit_core(table, [0, 0, 0], k=2, weights=[1.5] * 3, quota="droop", loss="sum")
    assert audit.lower > 1e6 and audit.upper == math.inf and verify(audit.certificate()).status == 0


def hard_case():
    points = np.random.default_rng(0).random((120, 6))
    return points, pf.greedy_capture(points, 6)


@pytest.mark.parametrize("loss", ["max", "average"])
def test_an_audit_that_stopped_early_proves_the_bound_it_reached(loss):
    audit = pf.audit_core(*hard_case(), loss=loss, alpha=1.2)
    assert not audit.optimal and Fraction(confirm(audit)["upper"]) == audit.upper


def test_without_time_for_its_proof_a_file_claims_what_it_can_show():
    audit = pf.audit_core(*hard_case())
    with pytest.warns(pf.ProofWarning, match="time ran out: the file claims only a ratio"):
        file = audit.certificate(time_limit=0)
    assert audit.upper < file["upper"] < 2 and verify(file).status == 0


def test_past_the_limit_on_agents_a_file_claims_no_upper_bound(monkeypatch):
    audit = pf.audit_core(hard_case()[0], np.arange(120) % 6, loss="max")
    monkeypatch.setattr("propfair.audit.proofs.DENSE_LIMIT", 100)
    with pytest.warns(pf.ProofWarning, match="at most 100 distinct agents"):
        file = audit.certificate()
    assert file["upper"] == "inf" and "proof" not in file and verify(file).status == 0


def test_a_log_that_fills_up_is_drained_and_goes_on(monkeypatch):
    from propfair.solvers.engines.bnb import anchor_search, log

    monkeypatch.setattr(
        anchor_search, "new_log", lambda agents: log.new_log(agents)[: 8 * agents + 200]
    )
    with warnings.catch_warnings(action="error"):
        for loss in ("max", "average"):
            assert len(confirm(pf.audit_core(*hard_case(), loss=loss))["proof"]) > 200


@pytest.mark.parametrize("q", [0.05, 1 / 3, 0.3333334, 0.6666, 0.75, 0.999, 1])
def test_any_quantile(q):
    for seed in seeds(4):
        matrix, labels, k = tangled_case(seed, (12, 24))
        heavy = np.random.default_rng(seed).integers(1, 3000, len(labels))
        weights = [None, heavy % 4, heavy, heavy % 5 / 10][seed % 4]
        instance = pf.Instance.from_distances(matrix)
        for result in results(instance, labels, k, pf.Quantile(q), weights):
            confirm(result, seed)


@pytest.mark.parametrize("short", [0, 4e-10, 9e-10, 1e-9, 1.1e-9, 1.9e-9, 2.1e-9])
def test_a_share_that_is_within_rounding_of_the_quantile(short):
    """The first row is that far short of half its cluster, and of half the quota."""
    for labels in [0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]:
        for others in [0.5 + short / 2, 0.5, 0.5], [0.5 + short / 2, 0.45, 0.55]:
            weights = [0.5 - short / 2, *others]
            for result in results([0, 1, 10, 13], labels, 2, "median", weights):
                assert verify(result.certificate()).status == 0


def test_the_checker_raises_a_quantile_to_the_next_share_that_a_group_can_have():
    for total in range(1, 14):
        shares = {Fraction(a, b) for b in range(1, total + 1) for a in range(b)}
        shares.add(1 - Fraction(1, 2 * total))
        for q in (Fraction(a, b) for b in (12, 101) for a in range(1, b)):
            assert least_share(q, total) == min((x for x in shares if x >= q), default=max(shares))
