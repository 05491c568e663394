"""A coalition is described in the user's own columns."""

import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from seeds import seeds
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import propfair as pf
from propfair.cli.main import main
from propfair.reading.inputs import as_clustering, as_instance
from propfair.reading.user_columns import UserColumns
from propfair.report import profile as profiles
from propfair.report.profile import profile_of


def people(seed, n=600):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer_id": np.arange(n) + 7000,
            "age": rng.integers(18, 80, n),
            "income": rng.lognormal(10, 0.5, n).round(2),
            "score": rng.normal(size=n).astype(np.float32),
            "region": rng.choice(["north", "south", "east", "west", None], n),
            "member": pd.array(rng.choice([True, False], n), dtype="boolean"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, n), "D"),
            "email": [f"p{row}@example.org" for row in range(n)],
        }
    )


PLANTS = {
    "age": lambda x: x.age.between(30, 55),
    "income": lambda x: x.income > 22000,
    "score": lambda x: x.score < 0,
    "region": lambda x: x.region.isin(["north", "east"]),
    "member": lambda x: x.member.astype(bool),
    "joined": lambda x: x.joined >= "2021-06-01",
}


def meets(frame, condition):
    """By pandas, from the JSON alone."""
    cells, test = frame[condition["column"]], condition["test"]
    if test in ("in", "not in"):
        texts = [None if pd.isna(cell) else str(cell) for cell in cells]
        return np.array([text in condition["values"] for text in texts]) == (test == "in")
    low, high = condition["low"], condition["high"]
    within = cells.notna() & (low is None or cells >= low) & (high is None or cells <= high)
    return (within if test == "between" else (cells <= low) | (cells >= high)).to_numpy()


@pytest.mark.parametrize("sampled", [10_000, 250])
def test_the_rule_names_the_planted_features_and_its_fit_is_as_stated(sampled, monkeypatch):
    monkeypatch.setattr(profiles, "_SAMPLED_ROWS", sampled)
    for seed in seeds(8):
        frame, rng = people(seed), np.random.default_rng([seed, 1])
        planted = rng.choice([*PLANTS], seed % 3 + 1, replace=False).tolist()
        rows = np.flatnonzero(np.logical_and.reduce([PLANTS[x](frame) for x in planted]))
        weights = rng.uniform(1, 3, len(frame)) * (rng.random(len(frame)) > 0.05)
        inside = np.zeros(len(frame))
        inside[rows] = weights[rows] * rng.choice([1, 0.8], len(rows))
        instance = as_instance(frame, weights=weights)
        found = json.loads(json.dumps(profile_of(instance, rows, inside[rows]).to_dict()))
        assert {x["column"] for x in found["conditions"]} == {*planted}, seed
        assert {x["column"] for x in found["features"]} == {*planted}, seed
        met = np.logical_and.reduce([meets(frame, x) for x in found["conditions"]])
        assert found["coverage"] == pytest.approx(inside[met].sum() / inside.sum())
        assert found["precision"] == pytest.approx(inside[met].sum() / weights[met].sum())
        assert found["rule_share"] == pytest.approx(weights[met].sum() / weights.sum())
        assert found["coverage"] > 0.9 and found["precision"] > 0.75
        for feature in found["features"]:
            met, cells = meets(frame, feature), frame[feature["column"]]
            for prefix, side in ("", inside), ("others_", weights - inside):
                assert feature[f"{prefix}share"] == pytest.approx(np.average(met, weights=side))
                if cells.dtype.kind in "if":
                    assert feature[f"{prefix}mean"] == pytest.approx(
                        np.average(cells, weights=side)
                    )


def test_a_random_group_gets_no_rule():
    for seed in seeds(3):
        rows = np.random.default_rng([seed, 2]).choice(600, 120, replace=False)
        profile = profile_of(as_instance(people(seed)), rows)
        assert profile.rule is None and "No short rule" in str(profile)


@pytest.fixture(scope="module")
def wronged():
    """The first 20 are young, of middle income and from Ayr, and are spread over all clusters."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(100, 180), "age": rng.integers(20, 80, 80)})
    frame["income"] = rng.choice([20, 30, 70, 90], 80) * 1000
    frame["shoe"] = rng.integers(36, 46, 80)
    frame["town"] = rng.choice(["Ely", "Rye"], 80)
    frame.loc[20:39, "income"] = 50_000
    frame.loc[20:39, "age"] += 30
    frame.loc[40:59, "age"] = rng.integers(25, 28, 20)
    frame.loc[:19, ["income", "town"]] = 50_000, "Ayr"
    frame.loc[:19, "age"] = rng.integers(25, 28, 20)
    return frame.assign(team=np.arange(80) % 4)


def apart(profile):
    return {feature.clause.column: feature for feature in profile.features}


@pytest.mark.parametrize("kind", [pd.DataFrame, lambda x: pl.DataFrame(x.to_dict("list"))])
def test_an_audit_names_a_planted_wronged_group(wronged, kind):
    audit = pf.audit_core(kind(wronged.drop(columns="town")), "team", loss="max")
    assert audit.coalition == [*range(20)]
    assert {x.column for x in audit.profile.clauses} == {"age", "income"} == {*apart(audit.profile)}
    audit = pf.audit_core(kind(wronged), "team", loss="max")
    assert audit.profile.rule == "town is Ayr" == audit.to_dict()["profile"]["rule"]
    for text in str(audit), audit._repr_html_():
        assert text.index("town is Ayr") < text.index("20 agents")
        assert "not a count of the wronged" in " ".join(text.split())


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}])
def test_a_standardised_file_is_described_in_its_own_units(wronged, style, tmp_path, capsys):
    young = wronged.town == "Ayr"
    frame = wronged.assign(w=young + 1.0, bonus=(young + 0.25).where(wronged.index != 50))
    frame["seen"] = np.where(young, "13.01.2024", "02.03.2023")
    frame.to_csv(tmp_path / "a.csv", index=False, **style)
    options = "--columns age,income --labels team --weights w --standardize --loss max --json"
    assert main(["audit", str(tmp_path / "a.csv"), *options.split(), "--quota", "40"]) == 0
    features = json.loads(capsys.readouterr().out)["results"][0]["profile"]["features"]
    texts = {x["text"] for x in features}
    assert {"town is Ayr", "bonus is 1.25", "seen is 2024-01-13", "income is 50,000"} < texts
    assert 25 < next(x["mean"] for x in features if x["column"] == "age") < 27


def test_a_pipeline_is_described_before_its_steps(wronged):
    scale = make_column_transformer((StandardScaler(), ["age", "income"]))
    model = make_pipeline(scale, KMeans(4, n_init=1, random_state=0)).fit(wronged)
    instance = as_clustering(wronged, model, weights="shoe").instance
    features = apart(profile_of(instance, np.arange(20)))
    assert features["income"].mean == pytest.approx(50_000) and "town" in features
    assert UserColumns(instance).named("shoe").values.tolist() == wronged.shoe.tolist()
    X = wronged[["age", "income"]].to_numpy()
    model = make_pipeline(StandardScaler(), KMeans(4, n_init=1, random_state=0)).fit(X)
    for given in X, X.tolist(), pf.Instance.from_points(X):
        profile = profile_of(as_clustering(given, model).instance, np.arange(20))
        assert "column 1 is 50,000" in profile.rule and "no names" in str(profile)


def test_texts_are_described_by_what_the_last_step_saw():
    texts = ["red fox ran", "red hen sat", "big fox sat", "big hen ran"] * 3
    model = make_pipeline(CountVectorizer(), KMeans(2, n_init=1, random_state=0)).fit(texts)
    profile = profile_of(as_clustering(texts, model).instance, np.arange(0, 12, 2))
    assert profile.rule == "fox is 1" and "last step" in profile.remark


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_a_wide_table_gives_up_its_one_telling_column(kind):
    X = np.random.default_rng(0).poisson(0.2, (200, 300))
    X[:, 271] = np.arange(200) < 50
    assert profile_of(as_instance(kind(X)), np.arange(50)).rule == "column 271 is 1"


def test_matrices_say_that_they_have_no_columns_and_graphs_use_their_attributes():
    graph = nx.path_graph(4)
    for X in graph, pf.Instance.from_distances(nx.floyd_warshall_numpy(graph)):
        profile = pf.audit_core(X, [0, 1, 0, 1]).profile
        assert profile.rule is None and "only distances" in profile.remark
    nx.set_node_attributes(graph, dict(enumerate([3, 3, 1, 1])), "size")
    nx.set_node_attributes(graph, dict(enumerate("aabb")), "club")
    assert {*apart(profile_of(as_instance(graph, weights="size"), np.arange(2)))} == {"club"}


@pytest.mark.parametrize(
    ("inside", "outside", "rule"),
    [
        ([np.nan], [1.5, 2.5], "c is missing"),
        ([None], ["a", "b"], "c is missing"),
        (["Ayr", " ayr"], ["Ely", "Rye"], "c is Ayr"),
        ([*"abcdef"], ["x"], "c is not x"),
        ([True], [False, None], "c is True"),
        (["00501"], ["10001", "00502"], "c is 00501"),
        ([179, -178], [-20, 0, 100], "c is at most -178 or at least 179"),
        (["2024-03-01T10:00+01:00"], ["2024-03-01T09:00+02:00"], "c is 2024-03-01 10:00"),
        (["13/01/2024", "14/01/2024"], ["02/01/2024"], "c is 2024-01-13 or later"),
        (["03/01/2024"], ["02/01/2024"], "c is 03/01/2024"),
        ([pd.Timestamp("2024-03-01", tz="Asia/Tokyo")], [pd.NaT], "c is 2024-03-01"),
        ([pd.Timedelta(days=2)], [pd.Timedelta(days=9)], "c (days) is 2"),
        ([np.inf, 5.0], [-np.inf, 1.0], "c is at least 5"),
        ([{"a": 1}], [{"a": 2}], None),
    ],
)
def test_each_kind_of_column(inside, outside, rule):
    cells = (inside * 20)[:20] + (outside * 40)[:40]
    frame = pd.DataFrame({"x": np.zeros(60), "c": cells})
    model = KMeans(1, n_init=1).fit(frame[["x"]])
    assert profile_of(as_clustering(frame, model).instance, np.arange(20)).rule == rule


@pytest.mark.parametrize("n", [40, 2400])
def test_ids_labels_and_weights_describe_nobody(n):
    first = np.arange(n) < n // 2
    frame = pd.DataFrame({"x": np.arange(n) % 2, "order": np.arange(n), "team": first * 1})
    frame = frame.assign(user_id=first + 5, name=[f"n{x}" for x in range(n)], w=first + 1.0)
    model = KMeans(1, n_init=1).fit(frame[["x"]])
    for X, labels in (frame, "team"), (frame.drop(columns="team"), model):
        instance = as_clustering(X, labels, weights="w").instance
        assert profile_of(instance, np.flatnonzero(first)).rule is None


def test_the_table_follows_its_rows_and_outlasts_edits(wronged):
    frame = wronged.copy()
    clustering = as_clustering(frame, [-1] * 5 + [0, 1, 2] * 25, noise="drop")
    frame["age"] = 0
    del frame["town"]
    backwards = clustering.instance.subset(np.arange(75)[::-1])
    for instance in backwards, pickle.loads(pickle.dumps(backwards)):
        profile = profile_of(instance, np.arange(60, 75))
        assert (profile.rule, profile.coverage, profile.precision) == ("town is Ayr", 1, 1)


def test_an_audit_that_is_not_shown_reads_no_column(wronged):
    audit = pf.audit_core(wronged, "team", loss="max")
    assert len(audit.to_frame()) == 20 and "ratio" in repr(audit)
    assert not audit.instance.user_table.read


def test_one_row_is_described_as_it_is():
    frame = pd.DataFrame({"age": [20, 21, 50, 63], "town": ["Ayr", "Ely", "Ayr", "Ely"]})
    profile = profile_of(as_instance(frame, weights=[900] * 4), np.array([2]), np.array([1]))
    assert profile.rule == "age is 50 and town is Ayr" and profile.precision == 1 / 900


@pytest.mark.parametrize(
    ("inside", "nearest", "rule"),
    [
        ([0.7424212046324515], 0.9, "is 0.7424 to 0.7425"),
        ([0.7424212046324515], 0.74243, "is 0.742421 to 0.742422"),
        ([40.712776], 50, "is 40.712776"),
        ([0.1234567890123, 0.7424212046324515], 0.9, "is at most 0.7425"),
    ],
)
def test_long_numbers_are_rounded_as_far_as_the_rule_stays_true(inside, nearest, rule):
    instance = pf.Instance.from_points([[x] for x in [*inside, *nearest + np.arange(9)]])
    profile = profile_of(instance, np.arange(len(inside)))
    assert (profile.rule, profile.coverage, profile.precision) == (f"column 0 {rule}", 1, 1)


def test_longitudes_across_the_date_line_have_no_mean():
    frame = pd.DataFrame({"lat": [1, 2] * 4, "lon": [179, -179, 178, -178, 170, 171, -170, -171]})
    (feature,) = profile_of(as_instance(frame.loc[frame.index.repeat(5)]), np.arange(20)).features
    assert (str(feature.clause), feature.mean) == ("lon is at most -178 or at least 178", None)
