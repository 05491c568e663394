"""The search under other quotas than Hare's. Its values are confirmed by enumeration."""

import json
import math
import random

import numpy as np
import pytest
from seeds import seeds
from test_search_score import expanded, random_locations
from whole_row_oracle import Rows, entitled

import propfair as pf
from propfair.cli.main import main
from propfair.instances.quota import checked_rule
from propfair.search.draft import Draft
from propfair.search.finds import certify
from propfair.search.goal import Goal
from propfair.search.scorer import Scorer


def enumerated(result, loss, axiom, quota):
    n = result.instance.n
    rows = Rows(result.instance.matrix.tolist(), [1] * n, loss)
    size = entitled(n, result.k, quota)
    if result.labels is None:
        return float(rows.value(result.k, size, axiom))
    return float(rows.ratio(result.labels, size, axiom))


def test_the_score_and_the_checker_match_enumeration():
    for seed in seeds(24):
        rng = random.Random(seed)
        far, k, quota = seed % 2 == 1, rng.choice([2, 2, 3]), rng.choice(["droop", 1, 2, 2.5, 4])
        distances, counts = random_locations(rng, rng.choice([5, 6]) - far)
        axiom, loss = rng.choice(["core", "fjr"]), rng.choice(["average", "max"])
        draft = Draft(tuple(counts), 1.0 * distances, False, far)
        goal = Goal(axiom, (loss,), draft.n, k, rule=checked_rule(quota))
        placed, score = draft.with_far_placed(), Scorer(goal, draft)(draft)
        rows = Rows(expanded(placed.geometry.astype(int), placed.counts), [1] * draft.n, loss)
        value = rows.value(k, entitled(draft.n, k, quota), axiom)
        if score > 1.1:
            assert certify(goal, score, draft).value == pytest.approx(value)
        assert max(1.1, min(score, 9)) == pytest.approx(max(1.1, min(value, 9)))


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "max", "n": 6, "k": 2},  # here Droop's is Hare's, but not for five agents
        {"loss": "max", "n": 7, "k": 3, "space": "line"},
        {"loss": "average", "axiom": "fjr", "n": 5, "k": 1, "space": "plane"},
        {"loss": "average", "n": 8, "k": 2, "algorithm": "greedy-capture"},
    ],
)
def test_below_hares_quota_no_factor_holds(options):
    result = pf.find_counterexample(**options, quota="droop", workers=1, time_limit=None)
    assert result.found and not result.ruled_out
    assert result.certificate["quota"] == "droop" and "under the Droop quota" in str(result)
    axiom = options.get("axiom", "core")
    assert result.value == enumerated(result, options["loss"], axiom, "droop") == math.inf


@pytest.mark.parametrize(
    "options",
    [
        {"quota": "droop", "n": 5, "method": "complete", "far": False, "exceeds": 2.5},
        {"quota": "droop", "n": 5, "method": "complete", "far": True, "exceeds": 1.2},
        {"quota": 2, "n": 5, "loss": "average", "far": True, "exceeds": 1.5},
        {"quota": 4, "n": 6, "algorithm": "kmedoids", "exceeds": 1.5},
    ],
)
def test_finds_match_enumeration(options):
    result = pf.find_counterexample(**options, k=2, workers=1, time_limit=300)
    truth = enumerated(result, options.get("loss", "max"), "core", options["quota"])
    assert result.found and result.value == pytest.approx(truth)


def test_what_is_ruled_out_names_the_quota():
    asked = {"n": 6, "k": 2, "levels": "any", "far": False, "cycles": [1], "workers": 1}
    (sentence,) = pf.find_counterexample(**asked, quota=4).ruled_out
    assert sentence.startswith("With n = 6, k = 2 under a quota of 4 the max-loss core is not")
    assert pf.find_counterexample(**asked, quota=2).found
    for quota, reason in ((7, "No group is as large"), (6, "one cluster of everyone")):
        assert reason in pf.find_counterexample(loss="average", n=6, k=2, quota=quota).ruled_out[0]


def test_a_saved_value_counts_only_under_its_own_quota(tmp_path, capsys):
    out, again = tmp_path / "find.json", tmp_path / "again.json"
    command = ["search", "--loss", "average", "-n", "6", "-k", "2", "--workers", "1"]
    assert main([*command, "--quota", "2.0", "--out", str(out)]) == main(["verify", str(out)]) == 0
    assert main(["search", "--start", str(out), "--workers", "1", "--out", str(again)]) == 0
    assert json.loads(out.read_text())["quota"] == json.loads(again.read_text())["quota"] == 2
    assert main([*command, "--exceeds", "1.1", "--out", str(out)]) == 0
    assert "quota" not in json.loads(out.read_text())
    assert main([*command, "--quota", "0.5"]) == 2 and "from 1 up" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"axiom": "misreport", "quota": "droop"}, "only under Hare's"),
        ({"start": pf.Instance.from_points([0, 1, 5]).with_weights([1, 2.5, 1])}, "whole"),
        ({"start": pf.Instance.from_distances(np.triu(np.ones((3, 3)), 1), directed=True)}, "symm"),
    ],
)
def test_what_the_search_cannot_do_is_refused(options, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.find_counterexample(**options)
