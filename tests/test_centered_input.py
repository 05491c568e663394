"""How a clustering with centers is given, reported and refused, in Python and in the commands."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_commands import ratios, run  # noqa: F401

import propfair as pf
from propfair.verify import verify

HALF = pf.SemiCentroid(0.5)
LINE, LABELS, CENTERS = [0, 1, 10, 13], [0, 1, 0, 1], [[5], [7]]


def ratio(labels=LABELS, X=LINE, **given):
    return pf.audit_core(X, labels, loss=HALF, **given).ratio


@pytest.mark.parametrize(
    ("typed", "name"),
    [(0.1, "0.1"), (1, "1"), (0.0, "0"), (1 / 3, "1/3"), (1e-9, "0.000000001"), (np.int8(1), "1")],
)
def test_a_name_gives_the_same_loss_back(typed, name):
    loss = pf.SemiCentroid(typed)
    assert (loss.name, loss.lam) == (f"semi-centroid:{name}", Fraction(name))


@pytest.mark.parametrize("lam", [-0.1, 1.5, float("nan"), "half", None, True])
def test_a_share_is_from_0_to_1(lam):
    with pytest.raises(pf.InputError, match="from 0 to 1"):
        pf.SemiCentroid(lam)


def test_each_label_finds_its_center():
    frame = pd.DataFrame({"x": LINE, "team": list("baba")})
    means, distances = frame.groupby("team").mean(), abs(np.c_[LINE] - [5, 7])
    table = pf.Instance.from_distances(abs(np.c_[LINE] - LINE))
    right, swapped = ratio(centers=CENTERS), ratio(centers=CENTERS[::-1])
    assert (right, swapped) == (9, 17 / 2)
    assert [right] * 8 == [
        ratio([0, 2, 0, 2], centers=[[5], [99], [7]], quota=2),
        ratio(list("baba"), centers={"a": [7], "b": [5]}),
        ratio([1, 2, 1, 2], centers={2: [7], 1: [5]}),
        ratio("team", frame, centers=means),
        ratio("team", frame, centers=means.reset_index()),
        ratio("team", frame, centers=dict(means.iterrows())),
        ratio(list("baba"), table, centers={"a": distances[:, 1], "b": distances[:, 0]}),
        ratio(list("baba"), table, centers=pd.DataFrame(distances, columns=["b", "a"])),
    ]
    by_name = ratio(list("baba"), center_indices={"a": 3, "b": 2})
    assert by_name == ratio(center_indices=[2, 3]) != ratio(center_indices=[3, 2])
    assert ratio(None, centers=[[12], [0]]) == ratio([1, 1, 0, 0], centers=[[12], [0]])


def test_a_model_or_a_result_gives_labels_and_centers():
    points = np.random.default_rng(3).random((40, 2)) * [1, 50]
    pipeline = make_pipeline(StandardScaler(), KMeans(4, n_init=1, random_state=0)).fit(points)
    scaled, model = pipeline[0].transform(points), pipeline[-1]
    expected = ratio(model.labels_, scaled, centers=model.cluster_centers_)
    assert expected > 1 and expected == ratio(model, scaled) == ratio(None, scaled, centers=model)
    assert expected == ratio(pipeline, points, candidates=points)
    with pytest.raises(pf.InputError, match="ambiguous"):
        ratio(pipeline, points, centers=model.cluster_centers_)
    chosen = pf.sear(points, 4)
    assert ratio(chosen, points) == ratio(chosen.labels, points, center_indices=chosen.indices)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "needs a center for each cluster"),
        ({"labels": [1, 2, 1, 2], "centers": CENTERS}, "which center belongs"),
        ({"labels": list("abab"), "centers": CENTERS}, "which center belongs"),
        ({"centers": [[5]], "k": 2}, "which center belongs"),
        ({"centers": {0: [5], 2: [7]}}, "which center belongs"),
        ({"centers": pd.DataFrame(CENTERS, index=[1, 0])}, "another order"),
        ({"center_indices": pd.Series([2, 3], index=[1, 0])}, "another order"),
        ({"centers": CENTERS, "center_indices": [0, 1]}, "not both"),
        ({"centers": [[5], [7], [9]], "k": 2}, "more than k"),
        ({"labels": [0, 1, 0, -1], "centers": CENTERS, "noise": "drop"}, "noise has none"),
        ({"centers": CENTERS, "candidates": "precomputed"}, "between agents"),
    ],
)
def test_unclear_centers_are_refused(given, cause):
    with pytest.raises(pf.InputError, match=cause):
        ratio(**given)


@pytest.mark.parametrize(
    "call",
    [
        lambda: pf.audit_core(LINE, LABELS, loss="max", centers=CENTERS),
        lambda: pf.audit_fjr(LINE, LABELS, candidates="agents"),
        lambda: pf.most_cohesive_cluster(LINE, 2, candidates=CENTERS),
        lambda: pf.greedy_cohesive(LINE, 2, candidates=CENTERS),
    ],
)
def test_no_other_loss_ignores_centers(call):
    with pytest.raises(pf.InputError, match="has no centers"):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: pf.repair(LINE, LABELS, loss=HALF),
        lambda: pf.fairest_clustering(LINE, 2, loss=HALF),
        lambda: pf.core_ceiling(LINE, LABELS, loss=HALF),
        lambda: pf.approximate_fjr(LINE, LABELS, loss=HALF),
    ],
)
def test_what_works_on_labels_alone_says_so(call):
    with pytest.raises(pf.InputError, match="labels alone"):
        call()


def test_results_name_the_center():
    people = pf.Instance.from_points(LINE, ids=["ann", "bob", "cy", "dee"])
    audit = pf.audit_core(people, LABELS, loss=HALF, centers=CENTERS)
    center = people.ids[audit.coalition_center]
    assert f"Their center would be at agent {center}." in " ".join(str(audit).split())
    assert audit.to_dict()["coalition_center"] == audit.coalition_center
    found = pf.most_cohesive_cluster(people, 2, loss=HALF, candidates=[[99], [12]])
    assert (found.members, found.to_dict()["center"], found.value) == ([2, 3], 1, 2.5)
    assert "candidate 1 (counting from 0)" in " ".join(found.describe().split())
    assert "coalition_center" not in pf.audit_core(people, LABELS).to_dict()
    assert pf.least_quota(people, LABELS, loss=HALF, centers=CENTERS).value == 3


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra"])
def test_certificates_of_points_are_confirmed(metric):
    points = np.random.default_rng(2).random((8, 3))
    given = {"loss": HALF, "metric": metric, "weights": [0, 2, 1, 0, 3, 1, 1, 2]}
    for candidates in (None, points[:3] + 0.1):
        given["candidates"] = candidates
        audit = pf.audit_core(points, np.arange(8) % 3, centers=points[:3] ** 2, **given)
        for result in (audit, pf.most_cohesive_cluster(points, 4, **given)):
            assert verify(result.certificate()).status == 0 and result.lower > 0


def test_a_model_is_exported_for_one_candidate(tmp_path):
    given = {"loss": HALF, "centers": CENTERS, "alpha": 2}
    assert pf.export_model(tmp_path / "a.lp", LINE, LABELS, candidates=[[0]], **given).exact
    with pytest.raises(pf.InputError, match="a model for each candidate"):
        pf.export_model(tmp_path / "b.lp", LINE, LABELS, **given)


def test_the_commands_take_centers(run):  # noqa: F811
    audit = "audit people.csv --labels cluster --loss semi-centroid:0.5 --json --centers c.csv"
    for text, given in [
        ("cluster,x\nb,7\na,5\n", {"centers": CENTERS}),
        ("id,cluster\ndee,b\ncy,a\n", {"center_indices": [2, 3]}),
    ]:
        Path("c.csv").write_text(text)
        found = ratios(run(audit))
        assert len(found) == 2 and found["core", "semi-centroid:0.5"] == ratio(**given)
    run(f"{audit} --axiom fjr --save saved.json")
    assert verify(json.loads(Path("saved.json").read_text())).status == 0
    Path("c.csv").write_text("x\n5\n7\n")
    assert "a column named cluster" in " ".join(run(audit, 2).split())
    assert "give --centers or --with" in run(audit.partition(" --json")[0], 2)
    both = run("audit towns.csv --with kmeans -k 2 --loss max,semi-centroid:1 --json")
    assert ratios(both)["core", "max"] == ratios(both)["core", "semi-centroid:1"]


def test_the_commands_choose_centers(run):  # noqa: F811
    Path("m.csv").write_text("x,y\n9,30\n0,5\n3,3\n")
    given = "towns.csv -k 2 --loss semi-centroid:0.5 --candidates m.csv"
    run(f"cluster {given} --with greedy-cohesive --out labels.csv --centers-out c.csv")
    run(f"audit {given} --labels labels.csv --centers c.csv --axiom fjr --require 1")
    run(f"audit {given} --with greedy-cohesive --axiom fjr --require 1 --report page.html")
    assert run(f"cohesive {given} --json")["center"] == 1
    assert run(f"least-quota {given} --with kmeans --json")["value"] <= 3
