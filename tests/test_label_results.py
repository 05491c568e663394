"""Saving, drawing and extending the results of the optimisers of labels, and their commands."""

import json
import math
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from seeds import seeds
from test_cheapest import case, instance_of
from test_commands import run as run
from whole_row_oracle import LOSSES, Rows, entitled

import propfair as pf
from propfair.algorithms.optimise import coarse_repairing
from propfair.instances import instance as instances
from propfair.verify import Refuted, verify

SHOPS = pd.DataFrame({"x": [0, 1, 2, 10, 11, 12], "y": [0, 300, 100, 900, 1000, 800]})
OWN = list("aabbbb")


def test_the_checker_confirms_the_fairest_and_refutes_any_other_value():
    unfair = 0
    for seed in seeds(30):
        matrix, weights, k, quota, axiom, _ = case(seed if seed % 2 else 3 * seed)
        loss = ["average", "max", "sum", "median", "both"][seed % 5]
        found = pf.fairest_clustering(
            instance_of(matrix, weights), k, axiom=axiom, loss=loss, quota=quota
        )
        file = json.loads(json.dumps(found.certificate()))
        value = Rows(matrix, weights, loss).value(k, entitled(sum(weights), k, quota), axiom)
        assert verify(file)[1:] == (str(value), 0), seed
        if value < math.inf:
            with pytest.raises(Refuted):
                verify(file | dict.fromkeys(["lower", "upper"], str(value + Fraction(1, 1000))))
        if value > 1:
            unfair += 1
            with pytest.raises(Refuted):
                verify(file | {"lower": "1", "upper": "1"})
    assert unfair >= 3


def test_fairer_labels_than_those_saved_refute_the_lower_bound():
    file = pf.fairest_clustering([0, 1, 10, 13], 2, loss="max").certificate()
    del file["proofs"]
    with pytest.raises(Refuted, match="has ratio"):
        verify(file | {"labels": [0, 1, 0, 1], "lower": "10", "upper": "10"})


@pytest.mark.parametrize("loss", ["max", "both"])
def test_a_large_fairest_is_confirmed_by_its_proofs(loss):
    points = np.random.default_rng(0).integers(0, 50, (30, 2))
    file = pf.fairest_clustering(points, 3, loss=loss).certificate()
    assert verify(file).status == 0 and len(file["proofs"]) == len(file["losses"])
    assert verify(file | {"lower": 1.01, "upper": 1.01}).status == 4


def test_a_repair_is_saved_under_the_users_rows_and_names(tmp_path):
    line, labels = [50, 0, 1, 2, 10, 11, 12], ["<u>", *OWN]
    result = pf.repair(line, labels, weights=[0, 1, 1, 1, 1, 1, 1], target=100)
    own = pf.audit_core(line, labels, weights=[0, 1, 1, 1, 1, 1, 1])
    assert result.audit.to_dict() == own.to_dict() and own.coalition
    assert verify(result.certificate())[1:] == (str(own.fraction), 0)
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Reached the target" in page and "k-means cost" in page and "<u>" not in page
    with pytest.raises(pf.InputError, match="one loss"):
        pf.repair(line, labels, loss="both").certificate()


def test_a_new_row_goes_where_it_would_lose_least():
    for seed in seeds(40):
        rng, (matrix, weights, k, *_) = random.Random(seed), case(seed)
        loss, n = [*LOSSES][seed % 4], len(weights)
        labels = [f"c{rng.randrange(k)}" for _ in weights]
        result = pf.repair(instance_of(matrix, weights), labels, loss=loss, target=math.inf, k=k)
        new = [[rng.randint(0, 9) * (0.5 if seed % 3 else 1) for _ in range(n)] for _ in range(4)]
        for row, found in zip(new, result.predict(new), strict=True):
            members = {x: [0] for x, weight in zip(labels, weights, strict=True) if weight}
            for distance, label, weight in zip(row, labels, weights, strict=True):
                members.get(label, []).extend([distance] * weight)
            losses = {x: LOSSES[loss](sorted(each)) for x, each in members.items()}
            assert losses[found] == min(losses.values()), seed


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_new_rows_pass_through_the_same_columns_and_scaling(tmp_path):
    from sklearn.cluster import KMeans
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    # In the file's units y decides, and once the columns are scaled x does.
    new = pd.DataFrame({"note": ["p", "q"], "y": [700, 300], "x": [-5, 20]})
    plain = pf.repair(SHOPS.assign(w=2, group=OWN), "group", weights="w")
    assert (
        plain.predict(new).tolist() == ["b", "a"] == plain.predict([[-5, 700], [20, 300]]).tolist()
    )
    SHOPS.to_csv(tmp_path / "shops.csv", index=False)
    scaled = pf.load_dataset(tmp_path / "shops.csv", standardize=True).instance
    result = pf.repair(scaled, OWN)
    assert result.predict(new).tolist() == ["a", "b"]
    assert result.predict(scaled).tolist() == result.labels.tolist()
    assert pf.cheapest_clustering(scaled, 2).predict(new).tolist() == [0, 1]
    model = make_pipeline(StandardScaler(), KMeans(2, n_init=1, random_state=0)).fit(SHOPS)
    piped = pf.repair(SHOPS, model)
    assert piped.predict(new).tolist() == piped.labels[[0, -1]].tolist()
    for again in pf.repair(piped.clustering), pf.cheapest_clustering(piped.instance, 2):
        with pytest.raises(pf.InputError, match="without the steps"):
            again.predict(new)
    assert pf.repair(result.clustering).predict(new).tolist() == ["a", "b"]
    for each in plain, result, piped:
        with pytest.raises(pf.InputError, match="lack"):
            each.predict(new.drop(columns="x"))
        with pytest.raises(pf.InputError):
            each.predict([[1, 2, 3]])


def test_distances_of_new_rows_are_matched_by_id_and_go_one_way():
    names = ["ann", "bob", "cy", "dee"]
    table = pd.DataFrame(
        [[abs(x - y) for x in (0, 1, 10, 13)] for y in (0, 1, 10, 13)], names, names
    )
    result = pf.repair(table, list("aabb"), metric="precomputed")
    new = pd.DataFrame({"dee": [1], "cy": [2], "bob": [9], "ann": [9]})
    assert result.predict(new).tolist() == ["b"]
    uphill = pf.Instance.from_points(
        [0, 1, 10, 11], metric=lambda a, b: max(9 * (b[0] - a[0]), a[0] - b[0]), directed=True
    )
    assert pf.repair(uphill, list("aabb")).predict([8]).tolist() == ["a"]


def test_ids_of_distances_match_however_they_are_spelled_or_are_refused():
    ids, line = [101, 102, 103, 104], (0, 1, 10, 13)
    table = pd.DataFrame([[abs(x - y) for x in line] for y in line], ids, ids)
    result = pf.repair(table, list("aabb"), metric="precomputed")
    new = pd.DataFrame({"id": ["n"], "104": [1], "103": [2], "102": [9], "101": [9]})  # as from CSV
    assert result.predict(new).tolist() == ["b"]
    with pytest.raises(pf.InputError, match="no column has the id 101"):
        result.predict(new.rename(columns={"101": "111"}))
    centers = table[[101, 102]][::-1]
    audit = pf.audit_pf(table, centers.rename(index=str), metric="precomputed")
    assert (audit.ratio, audit.coalition) == (4, [2, 3])
    with pytest.raises(pf.InputError, match="no row has the id 101"):
        pf.audit_pf(table, centers.rename(index={101: 111}), metric="precomputed")


def test_the_commands(run):
    Path("new.csv").write_text("y,id,x\n44,n1,8\n3,n2,1\n")
    placing = "--standardize --predict new.csv --predict-out placed.csv"
    found = run(f"cheapest-clustering towns.csv -k 2 {placing} --save c.json -o c.csv --json")
    assert found["optimal"] and found["labels"] == [0, 0, 0, 1, 1, 1]
    assert pd.read_csv("placed.csv").values.tolist() == [["n1", 1], ["n2", 0]]
    assert "Confirmed" in run("verify c.json")
    Path("line.csv").write_text("x\n" + "\n".join(map(str, [0, 3, 3, 3, 3, 5, 5, 5, 5, 1000])))
    assert "40/27" in run("fairest-clustering line.csv -k 2 --save f.json")
    assert "least core ratio under average loss is 40/27" in run("verify f.json")
    assert "No clustering" in run("cheapest-clustering line.csv -k 2 -o none.csv", 1)
    assert not Path("none.csv").exists()
    run("repair people.csv --labels cluster --save r.json --plot r.svg")
    assert "is 1" in run("verify r.json") and Path("r.svg").exists()
    assert "impossible" in run("frontier line.csv --with kmeans -k 2 --targets 1,40/27 -o t.csv")
    assert pd.read_csv("t.csv").reached.tolist() == [False, True, True]
    Path("open.csv").write_text("id\na\nb\n")
    found = run("frontier towns.csv --centers open.csv --keep a --json")
    assert found["own"]["cost"] > found["table"]["cost"][0] and found["optimal"]
    for line, cause in {
        "cheapest-clustering towns.csv": "give -k",
        "cheapest-clustering towns.csv -k 2 --target 0.5": "from 1 up",
        "cheapest-clustering towns.csv -k 2 --predict new.csv": "go together",
        "repair people.csv --labels cluster --loss both --save r.json": "one loss",
        "fairest-clustering towns.csv -k 2 --predict line.csv --predict-out p.csv": "y",
        "frontier towns.csv -k 2 --axiom fjr --keep a": "about labels",
        "frontier towns.csv -k 2 --axiom pf --loss max": "about centers",
    }.items():
        assert cause in run(line, 2)


def test_a_repair_by_cells_reports_only_what_is_true(monkeypatch):
    monkeypatch.setattr(coarse_repairing, "MAX_FINE", 4)
    monkeypatch.setattr(coarse_repairing, "_ROUNDS", 2)
    monkeypatch.setattr(instances, "DENSE_LIMIT", 4)
    monkeypatch.setattr(coarse_repairing, "DENSE_LIMIT", 4)
    repaired = 0
    for seed in seeds(8):
        rng, loss = random.Random(seed), ["average", "max"][seed % 2]
        line = [rng.randint(0, 4) + rng.choice([0, 20]) for _ in range(7)] + [60]
        weights = [rng.choice([1, 1, 2]) if seed % 3 else 1 for _ in line]
        most = sum(weights) - 3 if seed % 4 == 3 else None
        asked = {"weights": weights, "loss": loss, "target": 1.5, "max_size": most}
        result = pf.repair(line, [0] * 7 + [1], **asked)
        rows = Rows([[abs(x - y) for x in line] for y in line], weights, loss)
        ratio = rows.ratio(result.labels.tolist(), entitled(sum(weights), 2, "hare"), "core")
        assert result.lower <= ratio <= result.upper and result.reached == (ratio <= 1.5)
        sizes = np.bincount(result.labels, weights, 2)
        assert sizes.min() > 0 and sizes.max() <= (most or math.inf)
        repaired += result.reached and bool(result.moved)
    assert repaired >= 3
