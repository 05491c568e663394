"""Gower and Hamming distance on tables that have text."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from seeds import seeds

import propfair as pf
from propfair.cli.main import main
from propfair.reading.centers import as_placement
from propfair.reading.inputs import as_clustering, as_instance

ROWS = [[20, "Rome", "rent"], [30, "Oslo", "rent"], [60, "Rome", "own"], [40, "Bern", "own"]]
FEATURES = pd.DataFrame(ROWS, columns=["age", "city", "home"])
PEOPLE = FEATURES.assign(name=["Ann", "Bob", "Cy", "Dee"])[["name", "age", "city", "home"]]


def gower(rows, others=None, fitted=None):
    def gap(a, b, column):
        if isinstance(a, str):
            return a != b
        values = [row[column] for row in fitted or rows]
        return abs(a - b) / (max(values) - min(values)) if max(values) > min(values) else 0

    return np.array(
        [[np.mean([*map(gap, a, b, range(len(a)))]) for b in others or rows] for a in rows]
    )


def test_gower_and_hamming_by_their_definitions():
    for seed in seeds(25):
        random = np.random.default_rng(seed)
        text = random.random(4) < 0.5
        draws = random.integers(0, 3, (9, 4)) * (random.random(4) < 0.8)
        rows = [
            [f"c{x}" if t else x * 1.5 for x, t in zip(row, text, strict=True)] for row in draws
        ]
        agents, sites, weights = rows[:7], rows[7:], [1, 2, *random.integers(0, 2, 5)]
        fitted = [row for row, weight in zip(agents, weights, strict=True) if weight]
        instance = pf.Instance.from_points(agents, metric="gower").with_weights(weights)
        assert instance.matrix == pytest.approx(gower(agents, agents, fitted))
        placed = as_placement(instance, sites)
        assert placed.center_distances == pytest.approx(gower(agents, sites, fitted))
        differences = (draws[:, None] != draws).mean(axis=2)
        assert pf.Instance.from_points(rows, metric="hamming").matrix == pytest.approx(differences)


def test_frames_and_files_give_the_same_agents(saved):
    coded = PEOPLE.assign(city=pd.Categorical([7, 1, 7, 2]))
    further = PEOPLE.assign(joined=pd.date_range("2020-01-01", periods=4), customer_id=[*"wxyz"])
    found = [as_instance(X, "gower") for X in (PEOPLE, pl.from_pandas(PEOPLE), coded, further)]
    for table in (PEOPLE, further, PEOPLE.rename(columns={"name": "who"})):
        text = table.to_csv(index=False).replace("Rome", " ROME", 1)
        found.append(pf.load_dataset(saved(text), metric="gower").instance)
    for instance in found:
        assert instance.columns == ("age", "city", "home")
        assert instance.ids in (PEOPLE.name.tolist(), [*"wxyz"])
        assert instance.matrix == pytest.approx(gower(ROWS))


def test_a_file_of_nothing_but_text(saved):
    for header in ("cap,stem\n", ""):
        text = header + "flat,thin\nflat,thick\nround,thin\n"
        found = pf.load_dataset(saved(text), metric="hamming").instance
        assert found.matrix[0].tolist() == [0, 0.5, 0.5]


def test_a_column_of_labels_is_no_category():
    teams = ["red", "blue", "blue", "red"]
    table = PEOPLE.assign(team=teams)
    for labels in ("team", table.team):
        assert as_clustering(table, labels, metric="gower").instance.columns == (*FEATURES,)
    with pytest.raises(pf.InputError, match="the column team groups the rows as the labels do"):
        as_clustering(pd.concat([table] * 2), [0, 1, 1, 0] * 2, metric="gower")


def test_centers_among_categories(saved, tmp_path, capsys):
    sites = pd.DataFrame({"home": ["own", "boat"], "age": [50, 100], "city": ["rome", "Oslo"]})
    placed = as_placement(PEOPLE, sites, metric="gower")
    expected = gower(ROWS, [[50, "Rome", "own"], [100, "Oslo", "boat"]])
    assert placed.center_distances == pytest.approx(expected)
    chosen = pf.sear(PEOPLE, 2, metric="gower")
    assert chosen.points.tolist() == [ROWS[agent] for agent in chosen.indices]
    assert pf.audit_prf(PEOPLE, chosen, metric="gower").ratio == 1
    data = [str(saved(PEOPLE.to_csv(index=False))), "--metric", "gower"]
    centers = str(tmp_path / "centers.csv")
    assert main(["cluster", *data, "--with", "sear", "-k", "2", "--centers-out", centers]) == 0
    assert pd.read_csv(centers).to_numpy().tolist() == chosen.points.tolist()
    assert main(["audit", *data, "--centers", centers, "--axiom", "prf", "--require", "1"]) == 0
    assert main(["cluster", *data, "--with", "kmeans", "-k", "2"]) == 2
    assert "k-means needs numbers" in capsys.readouterr().err


def test_unfit_mixed_tables(saved):
    def file(text, **options):
        return lambda: pf.load_dataset(saved(text), metric="gower", **options)

    def points(rows):
        return lambda: pf.Instance.from_points(rows, metric="gower")

    text, gap = PEOPLE.to_csv(index=False), PEOPLE.assign(city=["Rome", None, "Rome", "Bern"])
    for attempt, cause in [
        (lambda: as_instance(gap, "gower"), "row 1, column city: the value is missing"),
        (file(text.replace("Oslo", "")), "row 3, column city: the value is missing"),
        (file(text.replace("Oslo", "?")), r"row 3, column city: the value is missing \('\?'\)"),
        (file(text.replace("30", "")), "row 3, column age: the value is missing"),
        (file(text, standardize=True), "needs no --standardize"),
        (points([[1, "a"], [2, None]]), "missing value at row 1, column 1"),
        (points([[2**60, "a"], [2**60 + 1, "a"]]), "cannot hold all the digits"),
        (points([[1, "a"], ["b", "a"]]), "mix text and numbers in column 0"),
        (lambda: as_instance(FEATURES[["city", "home"]]), "give the metric gower or hamming"),
        (lambda: as_instance(points(ROWS)(), "euclidean"), "must be a full table of numbers"),
        (lambda: as_placement(PEOPLE, [[1, "Rome"]], metric="gower"), "table of 3 columns"),
    ]:
        with pytest.raises(pf.InputError, match=cause):
            attempt()
