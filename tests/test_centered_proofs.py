"""Proofs under the semi-centroid loss, which must refute every candidate in the file."""

import math
from fractions import Fraction

import numpy as np
import pytest
from forcing import forced
from oracle import tangled_case
from seeds import seeds
from test_proofs import confirm, hard_case
from test_semi_centroid import HALF, check

import propfair as pf
from propfair.verify import Refused, verify

pytestmark = pytest.mark.filterwarnings("error::propfair.ProofWarning")
SHARES = [0.5, 0.9, 0, Fraction(1, 3), 1, 1e-7, 0.999]


def results(instance, labels, k, lam, centers, **given):
    given["loss"] = pf.SemiCentroid(lam)
    yield (audit := pf.audit_core(instance, labels, k=k, **centers, **given))
    yield pf.audit_fjr(instance, labels, k=k, **centers, **given)
    yield pf.most_cohesive_cluster(instance, audit.quota, **given)


@pytest.mark.parametrize("paths", [(), ("merged centers", "site blocks", "unstored sites")])
def test_small_audits_in_every_setting(paths):
    with forced(*paths, least=0):
        for seed in seeds(30, start=(2 + len(paths)) * 10**6):
            for result in check(seed):
                confirm(result, seed)


@pytest.mark.parametrize("budget", [0, 1e-3])
def test_tangled_audits_of_20_to_40_agents(budget, monkeypatch):
    monkeypatch.setattr("propfair.audit.centered_proof._TRY", budget)
    for seed in seeds(7, start=7000 * (budget > 0)):
        matrix, labels, k = tangled_case(seed, (20, 40))
        rng, n = np.random.default_rng(seed), len(labels)
        matrix = matrix + matrix * (rng.random(matrix.shape) < 0.2) * (seed % 5 == 0)
        heavy = rng.integers(1, 3000, n)
        given = {"weights": [None, heavy % 4, None, heavy / 7][seed % 4]}
        sites = matrix[:, rng.integers(0, n, 12)]
        if seed % 3 == 0:  # the dual loss
            given["candidates"] = sites = rng.permuted(sites, axis=0)
        instance = pf.Instance.from_distances(matrix, directed=seed % 5 == 0)
        centers = {"centers": sites[:, rng.integers(0, 12, k)]}
        for result in results(instance, labels, k, SHARES[seed % 7], centers, **given):
            confirm(result, seed)


def test_points_of_60_to_150_agents():
    for seed in seeds(2):
        rng = np.random.default_rng(seed)
        n, k = [60, 150][seed % 2], int(rng.integers(5, 16))
        points = rng.integers(1, 40, (n, 3)) * [1, 0.1, 1][seed % 3]
        metric = ["euclidean", "cosine", "cityblock", "chebyshev"][rng.integers(4)]
        instance = pf.Instance.from_points(points, metric=metric)
        labels, centers = instance.matrix[:, :k].argmin(axis=1), {"center_indices": range(k)}
        given = {"candidates": points[::3] + 1} if seed % 5 == 1 else {}
        centers = {"centers": points[:k]} if given else centers
        for result in results(instance, labels, k, SHARES[seed % 7], centers, **given):
            confirm(result, seed)


def test_copies_are_merged_and_all_their_candidates_are_named():
    rng = np.random.default_rng(1)
    rows = rng.integers(0, 14, 400)
    points, labels = rng.integers(0, 30, (14, 2))[rows], rng.integers(0, 3, 14)[rows]
    instance = pf.Instance.from_points(points, metric="cityblock")
    for result in results(instance, labels, 3, 0.5, {"center_indices": [0, 1, 2]}):
        steps = [step.split() for step in confirm(result)["proof"]]
        named = [int(x) for rule, *words in steps if rule == "center" for x in words]
        assert steps[0][0] == "merge" and sorted(named) == [*range(400)]


def hard_audit(**options):
    points, labels = hard_case()
    centers = [points[labels == label].mean(axis=0) for label in range(labels.max() + 1)]
    return pf.audit_core(points, labels, loss=pf.SemiCentroid(0.9), centers=centers, **options)


def test_an_audit_that_stopped_early_proves_the_bound_it_reached():
    audit = hard_audit(alpha=1.2)
    assert not audit.optimal and confirm(audit)["upper"] == audit.upper


def test_without_time_for_its_proof_a_file_claims_what_it_can_show():
    audit = hard_audit()
    with pytest.warns(pf.ProofWarning, match="time ran out: the file claims only a ratio"):
        file = audit.certificate(time_limit=0)
    assert audit.upper < file["upper"] < math.inf and verify(file).status == 0


def test_no_candidate_may_be_left_out_or_named_twice():
    file = hard_audit().certificate()
    first, *rest = file["proof"]
    for change, cause in [
        ({"candidates": [*file["candidates"], 0]}, "ends before"),
        ({"proof": [f"{first} 120", *rest]}, "not open"),
        ({"proof": [f"{first} -1", *rest]}, "negative"),
        ({"proof": ["center", *rest]}, "not open"),
        ({"proof": rest}, "no rule for this case"),
    ]:
        with pytest.raises(Refused, match=cause):
            verify(file | change)
    last = max(place for place, step in enumerate(file["proof"]) if step.startswith("center"))
    with pytest.raises(Refused, match="not open"):
        verify(file | {"proof": file["proof"][:last] * 2})


def test_opened_as_data_a_file_says_that_its_centers_are_left_behind(tmp_path):
    pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], loss=HALF, centers=[[5], [7]]).save(
        path := tmp_path / "audit.json"
    )
    (note,) = pf.load_dataset(path).instance.notes
    assert "centers and candidates in audit.json were not read" in note
    pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1]).save(path)
    assert not pf.load_dataset(path).instance.notes
