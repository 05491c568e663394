"""`repair` and the costs."""

import json
import math
from collections import Counter
from itertools import permutations

import numpy as np
import oracle
import pytest

import propfair as pf
from propfair.algorithms.baselines import kmeans
from propfair.algorithms.optimise.local.search import LocalSearch
from propfair.cli.main import main

UNFAIR, GIVEN = [0, 0, 0, 1, 1, 100], ["near"] * 5 + ["far"]


def test_costs_by_hand():
    costs = pf.clustering_costs([0, 1, 5, 9, 9], [0, 0, 0, 1, 1])
    assert costs == pytest.approx({"within-cluster": 10 / 3, "k-means": 14, "k-medoids": 5})


def test_the_k_means_cost_is_the_inertia():
    points, labels = np.random.default_rng(0).normal(size=(900, 3)), np.arange(900) // 800
    inertia = sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in (0, 1))
    assert pf.clustering_costs(points, labels)["k-means"] == pytest.approx(inertia)


def test_names_are_kept_and_moves_reported():
    result = pf.repair(UNFAIR, GIVEN)
    assert result.labels.tolist() == ["near"] * 3 + ["far"] * 3 and result.moved == [3, 4]
    assert result.reached and result.ratio == 1 and result.before.ratio == math.inf
    assert result.cost_before["k-means"] == pytest.approx(1.2)
    assert result.to_frame().moved.sum() == 2 and "2 of 6 agents moved" in str(result)


def test_a_fair_clustering_is_left_alone():
    assert pf.repair(UNFAIR, [7, 7, 7, 3, 3, 3]).moved == []


def test_spare_clusters_get_new_names():
    result = pf.repair([0, 0, 5, 5, 9, 9], [4] * 6, k=3)
    assert result.reached and set(result.labels) == {4, 5, 6} and len(result.moved) == 4


def test_an_unreachable_target_is_reported():
    result = pf.repair(pf.gallery_instance("average-10").instance, [0] * 9 + [1])
    assert not result.reached and "Did not reach" in str(result)
    assert 40 / 27 <= result.ratio <= result.before.ratio


def test_every_report_is_true():
    reached = 0
    for seed in range(40):
        matrix, labels, k = oracle.random_case(seed)
        axiom, loss = ("core", "fjr")[seed % 2], ("average", "max", "both")[seed % 3]
        result = pf.repair(matrix, labels, k=k, axiom=axiom, loss=loss, metric="precomputed")
        ratio = max(
            oracle.optima(oracle.distance_loss(matrix, one), result.labels.tolist(), k)[axiom]
            for one in (("average", "max") if loss == "both" else [loss])
        )
        assert result.ratio == pytest.approx(float(ratio), rel=3e-9)
        assert result.reached == (result.ratio == 1) and set(result.labels) >= set(labels)
        reached += result.reached
    assert reached >= 36


@pytest.fixture(scope="module")
def skewed():
    random = np.random.default_rng(6)
    points = random.lognormal(0, 1, (60, 2))
    return points, kmeans(pf.Instance.from_points(points), 4)[0]


@pytest.mark.parametrize("loss", ["average", "max"])
def test_repair_beats_starting_over(skewed, loss):
    points, labels = skewed
    result = pf.repair(points, labels, target=1.1, loss=loss, time_limit=None)
    assert result.before.ratio > 1.2 and result.reached
    assert pf.audit_core(points, result.labels, loss=loss, solver="cpsat").holds(1.1)
    greedy = pf.greedy_capture(points, 4)
    assert result.cost_after["k-means"] < pf.clustering_costs(points, greedy)["k-means"]
    assert all(
        len(result.moved) < (np.take(p, greedy) != labels).sum() for p in permutations(range(4))
    )


@pytest.mark.parametrize("time_limit", [0, None])
@pytest.mark.parametrize(("least", "most"), [(15, 15), (10, None), (None, 18)])
def test_size_limits_hold(skewed, least, most, time_limit):
    points, labels = skewed
    result = pf.repair(
        points, labels, target=1.3, min_size=least, max_size=most, time_limit=time_limit
    )
    sizes = Counter(result.labels.tolist()).values()
    assert len(sizes) == 4 and (least or 1) <= min(sizes) <= max(sizes) <= (most or 60)
    assert result.reached or time_limit == 0


@pytest.mark.parametrize(
    "options",
    [{"min_size": 4}, {"max_size": 2}, {"min_size": 1.5}, {"max_size": "3"}, {"target": 0.5}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(pf.InputError):
        pf.repair(UNFAIR, GIVEN, **options)


def test_ctrl_c_keeps_what_was_proven(skewed, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(LocalSearch, "restructure", interrupt)
    result = pf.repair(*skewed, target=1.1)
    assert result.interrupted and result.reached
    assert pf.audit_core(skewed[0], result.labels).holds(1.1)


def test_the_command_writes_labels_that_pass_an_audit(tmp_path, capsys):
    data, out = tmp_path / "shops.csv", str(tmp_path / "repaired.csv")
    rows = [f"=shop{i},{x},{label}" for i, (x, label) in enumerate(zip(UNFAIR, GIVEN, strict=True))]
    data.write_text("\n".join(["id,x,segment", *rows]))
    given = [str(data), "--labels", "segment"]
    assert main(["repair", *given, "--out", out, "--json"]) == 0
    moved = json.loads(capsys.readouterr().out)["moved"]
    assert moved[0] == {"id": "=shop3", "from": "near", "to": "far"}
    assert main(["audit", str(data), "--labels", out, "--require", "1"]) == 0
    assert main(["repair", *given, "--out", str(data)]) == 2
    assert main(["repair", *given, "--time-limit", "0"]) == 1


def test_a_new_cluster_is_never_named_as_noise():
    assert set(pf.repair([1, 0, 0], [-4, -4, -4], k=2).labels) == {-4, 0}
