"""`least_quota` against enumeration, and against an audit at every quota."""

import itertools
import json
import math
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from seeds import seeds
from test_whole_rows import NAMES, instance_of
from whole_row_oracle import Rows, random_rows

import propfair as pf
from propfair.audit.least_quota import _QuotaSearch
from propfair.instances.interval import Interval
from propfair.registry import CENTER_AXIOMS
from propfair.verify import verify

LINE, LABELS = [*range(30), 200], [x % 3 for x in range(31)]


def test_axioms_about_labels_match_enumeration():
    for seed in seeds(60):
        rng, (matrix, weights, k) = random.Random(seed), random_rows(seed)
        labels, total = [rng.randrange(k) for _ in weights], sum(weights)
        axiom, loss = rng.choice(["core", "fjr"]), rng.choice(NAMES)
        alpha, rows = rng.choice([1, 1, Fraction(3, 2)]), Rows(matrix, weights, loss)
        expected = next(q for q in itertools.count(1) if rows.ratio(labels, q, axiom) <= alpha)
        asked = {"axiom": axiom, "loss": loss, "alpha": alpha, "k": k}
        found = pf.least_quota(instance_of(matrix, weights), labels, **asked)
        assert found.lower == found.value == found.upper == expected <= total + 1
        assert found.audits <= 2 + math.log2(total)
        if expected == 1:
            assert found.audit is None
        else:
            assert found.audit.quota == expected - 1 <= sum(found.audit.coalition_weights)
            assert alpha < found.audit.interval.lower <= rows.ratio(labels, expected - 1, axiom)
            assert rows.ratio(labels, expected - 1, axiom) <= found.audit.interval.upper


@pytest.mark.parametrize("axiom", [*CENTER_AXIOMS])
def test_axioms_about_centers_match_an_audit_at_every_quota(axiom):
    audit = CENTER_AXIOMS.module(axiom).AXIOM.audit
    for seed in seeds(6):
        matrix, weights, k = random_rows(seed, directed=False)
        instance = instance_of(matrix, np.multiply(weights, (1, 1.3)[seed % 4 == 3]))
        given = {"center_indices": instance.agents[:k], "k": k, "alpha": (1, 1.5)[seed % 2]}
        holds = (audit(instance, quota=q, **given).holds(given["alpha"]) for q in range(1, 22))
        found = pf.least_quota(instance, axiom=axiom, **given)
        assert [*holds] == [q >= found.value for q in range(1, 22)]
        if found.audit is not None:
            assert found.audit.quota == found.value - 1
            verify(found.audit.certificate())


def test_a_heavy_witness_saves_audits():
    found = pf.least_quota([0, 1, 50], [0, 1, 0], weights=[10**6, 2, 1], loss="max")
    assert found.value == 10**6 + 1 and found.audits <= 4


def test_even_everyone_may_gain():
    together = pf.Instance.from_losses(3, lambda i, group: Fraction(1, len(group)))
    assert pf.least_quota(together, [0, 0, 1]).value == 4


def test_the_result_reads_and_saves():
    found = pf.least_quota(LINE, LABELS, loss="max", alpha=1.5)
    assert f"is at most 1.5 is {found.value}." in str(found) and repr(found).startswith("<Least")
    saved = json.loads(json.dumps(found.to_dict()))
    assert (saved["value"], saved["audit"]["quota"]) == (found.value, found.value - 1)
    verify(found.audit.certificate())


def test_no_time_leaves_true_bounds():
    found = pf.least_quota(LINE, LABELS, time_limit=0)
    assert not found.optimal and found.to_dict()["value"] is None and "between" in str(found)
    assert found.lower <= pf.least_quota(LINE, LABELS).value <= found.upper == 32
    with pytest.raises(pf.Undecided):
        _ = found.value


def test_the_search_goes_round_quotas_that_it_cannot_decide(monkeypatch):
    truth, real = pf.least_quota(LINE, LABELS, loss="max", alpha=2).value, _QuotaSearch._audit

    def audit(search, quota, effort):
        found = real(search, quota, effort)
        hard = truth <= quota <= truth + 2
        return replace(found, interval=Interval(1, math.inf)) if hard else found

    monkeypatch.setattr(_QuotaSearch, "_audit", audit)
    found = pf.least_quota(LINE, LABELS, loss="max", alpha=2, time_limit=None)
    assert (found.lower, found.upper) == (truth, truth + 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quota": 3}, "takes none"),
        ({"alpha": 0.5}, "alpha"),
        ({"axiom": "pf", "loss": "max"}, "loss"),
    ],
)
def test_bad_requests_name_the_cause(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.least_quota(LINE, LABELS, **options)


def test_centers_may_be_given_by_name():
    assert pf.least_quota([0, 1, 10, 13], centers=[[0], [1]], axiom="pf").value == 3
