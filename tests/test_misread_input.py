"""Input that is easily taken for other data gives the right ratio, or an error with the cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import propfair as pf
from propfair.cli.main import main

FOUR = pd.DataFrame({"x": [0, 1, 10, 13], "g": list("abab")})
TEAM = np.array([0, 1] * 5)
TEN = pd.DataFrame({"w": [0, 0.01, 0.02, 0.03, 0.04, 0.3, 0.31, 0.32, 0.33, 0.34], "team": TEAM})
FIJI = np.array([[179.5, -17], [-179.5, -17], [170, -17], [-170, -17]])


def ratio(X, labels=None, **options):
    return float(pf.audit_core(X, labels, loss="max", **options).ratio)


def file_ratio(path, **options):
    data = pf.load_dataset(path, **options)
    return ratio(data.instance, data.labels or list("abab"))


@pytest.mark.parametrize(
    "index",
    [
        [50, 7, 93, 7],
        [0, 1, 0, 1],
        [0.5, 70.5, 3.5, 9.5],
        pd.Index([5, 5, 90, 90], name="visit"),
        pd.Index([5, 70, 9, 90], name="x"),
        pd.MultiIndex.from_arrays([[1, 1, 50, 50], [3, 90, 3, 90]]),
    ],
)
def test_an_index_is_no_feature(tmp_path, index):
    FOUR.set_axis(index).to_parquet(tmp_path / "a.parquet")
    assert file_ratio(tmp_path / "a.parquet", labels="g") == 10


def test_an_index_with_repeats_in_a_text_file(saved):
    assert file_ratio(saved(FOUR.set_axis([50, 7, 93, 7]).to_csv()), labels="g") == 10


def test_vectors_in_parquet_are_refused_unless_left_out(tmp_path):
    FOUR.assign(e=[[1.0, 2.0], [9.0, 9.0]] * 2).to_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(pf.InputError, match="column e holds vectors"):
        pf.load_dataset(path)
    assert file_ratio(path, ignore="e") == file_ratio(path, columns="x") == 10


TRIO = np.arange(10) % 3
TRIOS = TEN.assign(team=TRIO)


@pytest.mark.parametrize(
    "frame",
    [
        TRIOS,
        TRIOS.astype(object),
        TRIOS.astype({"team": str}),
        TRIOS.assign(team=TRIO + 1),
        TRIOS.rename(columns={"team": "y"}),
    ],
)
def test_a_column_that_codes_the_labels_is_no_feature(frame, saved):
    right = pytest.approx(0.31 / 0.03)  # the first four agents, of whom the third gains least
    assert ratio(TEN.w.to_numpy(), TRIO) == right
    for labels in (TRIO, 2 - TRIO, TRIO.astype(str).tolist(), list("abcabcabca")):
        assert ratio(frame, labels) == right
    assert ratio(frame, clusters=[range(first, 10, 3) for first in range(3)]) == right
    path, labels = saved(frame.to_csv(index=False)), saved("0\n1\n2\n" * 3 + "0\n", "labels.txt")
    assert file_ratio(path, labels=labels) == right
    assert "holds the labels" in pf.load_dataset(path, labels=labels).instance.notes[-1]
    assert file_ratio(path, labels=labels, columns=list(frame.columns)) == 1


@pytest.mark.parametrize("kind", [int, object, str, bool])
def test_a_column_that_equals_two_labels_is_no_feature(kind):
    for labels in (TEAM, TEAM.astype(str).tolist()):
        assert ratio(TEN.astype({"team": kind}), labels) == pytest.approx(7.25)


@pytest.mark.parametrize("frame", [TEN.assign(team=TEAM * 7), TEN.set_axis(["x", "y"], axis=1)])
def test_a_column_that_may_be_labels_or_a_feature_is_refused(frame):
    with pytest.raises(pf.InputError, match="groups the rows as the labels do"):
        ratio(frame, TEAM)
    assert ratio(pf.Instance.from_points(frame), TEAM) == 1


@pytest.mark.parametrize(
    "columns",
    [
        {"team": TEAM},
        {"floor": TEAM, "wing": 3 * TEAM},
        {"x": TEN.w, "y": TEAM + 1},
        {"w": TEN.w, "depth": 2.5 * TEAM},
    ],
)
def test_coordinates_that_follow_the_labels_stay(columns):
    frame = pd.DataFrame({"name": list("abcdefghij"), **columns})
    assert pf.audit_core(frame, TEAM).instance.columns == tuple(columns)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("# id,2019,2020\n100,0,1\n300,1,1\n200,10,2\n400,13,2\n", 101**0.5),
        ("# id x\n# units: cm\n100 0\n300 1\n200 10\n400 13\n", 10),
        ("# id x\n# in cm\n100 0\n300 1\n200 10\n400 13\n", 10),
        ("#x: cm\n#y: the depth, as told\nx y\n0 1\n1 1\n10 2\n13 2\n", 101**0.5),
        ("# sales, by shop, yearly\nid,2019,2020\n1,0,1\n3,1,1\n2,10,2\n4,13,2\n", 101**0.5),
    ],
)
def test_the_header_among_comments(saved, text, right):
    assert file_ratio(saved(text)) == pytest.approx(right)
    notes = " ".join(pf.load_dataset(saved(text)).instance.notes)
    assert ("Comment lines skipped" in notes) != text.startswith("# id,")


def test_a_comment_that_may_be_a_header(saved):
    path = saved("# cluster data\n0 1\n1 1\n10 2\n13 2\n")
    with pytest.raises(pf.InputError, match="may be a comment or column names"):
        pf.load_dataset(path)
    assert file_ratio(path, header=False) == pytest.approx(101**0.5)
    assert pf.load_dataset(path, header=True).instance.columns == ("data",)
    assert file_ratio(saved("# x cluster\n0 0\n1 1\n10 0\n13 1\n"), labels="cluster") == 10


@pytest.mark.parametrize("header", ["from,to,km,min", "id,source,target,km"])
def test_a_list_of_pairs_with_more_columns(saved, header):
    rows = "\n1,2,1,1\n2,3,7,7\n3,4,2,2\n5,1,9,9\n6,4,2,8\n"
    with pytest.raises(pf.InputError, match="list of pairs"):
        pf.load_dataset(saved(header + rows))
    with pytest.raises(pf.InputError, match="list of pairs"):
        ratio(pd.read_csv(saved(header + rows)), list("ababa"))
    assert len(pf.load_dataset(saved("item1,item2,item3,item4" + rows)).instance.columns) == 4


def test_a_sheet_of_uncomputed_formulas_is_no_cover(tmp_path):
    book = openpyxl.Workbook()
    for row in range(5):
        book.active.append([f"=Raw!A{row}", f"=Raw!B{row}"] if row else ["x", "y"])
    raw = book.create_sheet("Raw")
    for row in range(5):
        raw.append([row, row**2])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(pf.InputError, match="no stored value"):
        pf.load_dataset(tmp_path / "a.xlsx")


def test_labels_that_look_like_noise_may_be_renamed():
    with pytest.raises(pf.InputError, match="rename the clusters"):
        ratio(FOUR.x, [-2, -3, -2, -3])


def test_ids_of_centers_under_a_title(saved, capsys):
    def audit(centers):
        data = saved("id,x,y\n1,0,0\n2,1,0\n3,10,0\n4,13,0\n")
        main(["audit", str(data), "--centers", str(saved(centers, "c.csv")), "--axiom", "pf"])
        return capsys.readouterr()

    plain = audit("id\n1\n2\n").out
    assert (
        plain and audit("Plan B\nid\n1\n2\n").out == audit("Plan B\n\nagent\n1\n2\n").out == plain
    )
    for title in (
        "Plan B\n",
        "Plan B\n\n",
        "Plan B\n\nchosen\n",
        "Plan B, May\n",
    ):
        assert "need the heading id" in audit(title + "1\n2\n").err, title


@pytest.mark.parametrize(
    "names", ["X_lon,Y_lat", "Longitude,lat_deg", "lonDeg,latDeg", "INTPTLONG,INTPTLAT"]
)
@pytest.mark.parametrize("metric", [None, "haversine"])
def test_names_that_put_the_longitude_first(names, metric):
    frame = pd.DataFrame(FIJI, columns=names.split(","))
    audit = pf.audit_core(frame, list("rrss"), loss="max", metric=metric)
    assert audit.ratio == 1 and "longitude first" in audit.instance.notes[-1]


def test_one_name_tells_haversine_the_order_and_the_unit():
    frame = pd.DataFrame(FIJI, columns=["shop_lon", "north"])
    assert ratio(frame, list("rrss"), metric="haversine") == 1
    frame = pd.DataFrame(np.radians(FIJI), columns=["lon_rad", "lat_rad"])
    assert ratio(frame, list("rrss")) == 1
    with pytest.raises(pf.InputError, match="use haversine-radians"):
        ratio(frame, list("rrss"), metric="haversine")


def test_scaled_latitudes_are_no_places():
    frame = pd.DataFrame(np.random.default_rng(0).random((12, 2)), columns=["lat", "lon"])
    scaler = StandardScaler().set_output(transform="pandas")
    model = make_pipeline(scaler, pf.GreedyCapture(3)).fit(frame)
    scaled = scaler.transform(frame)
    assert np.allclose(pf.audit_core(frame, model).instance.matrix, cdist(scaled, scaled))


def test_dice_is_converted_only_where_the_model_converts():
    shares = np.array([[0.3, 0, 0.2], [0.1, 0.4, 0], [0.2, 0.2, 0.1], [0.5, 0, 0]])
    model = AgglomerativeClustering(metric="dice", linkage="average").fit(shares)
    with pytest.raises(pf.InputError, match="0 and 1 only"):
        ratio(shares, model)
    found = pf.audit_core(shares, model.set_params(linkage="single").fit(shares)).instance.matrix
    assert np.allclose(found, cdist(shares != 0, shares != 0, "dice"))


@pytest.mark.parametrize("scale", [1, 0.37, 1e-6, 1e-7, np.float32(1)])
def test_mistakes_beside_large_distances_are_no_noise(scale):
    table = np.full((6, 6), 1e6, dtype=np.asarray(scale * 1.0).dtype)
    table[:2, :2], table[4:, 4:] = [[0, 1], [25, 0]], [[0, 5], [5, 1]]
    table[2:4, 2:4] = [[0, -1], [-1, 0]]
    with pytest.raises(pf.InputError, match="negative"):
        pf.Instance.from_distances(table * scale)


def test_widened_noise_between_duplicates():
    table = np.array([[0, -1.2e-7, 0.7], [-1.2e-7, 0, 0.7], [0.7, 0.7, 0]])
    assert np.array_equal(pf.Instance.from_distances(table).matrix, table.clip(0))


def law_of_cosines(u, v):
    (a, x), (b, y) = np.radians(u), np.radians(v)
    cosine = np.cos(y - x) * np.cos(a) * np.cos(b) + np.sin(a) * np.sin(b)
    return 0 if (u == v).all() else 6371.0088 * np.arccos(min(1, cosine))


def single_cosine(u, v):
    u, v = np.float32(u), np.float32(v)
    return 1 - u @ v / np.linalg.norm(u) / np.linalg.norm(v)


@pytest.mark.parametrize("seed", range(8))
def test_functions_that_are_symmetric_but_for_rounding(seed):
    random = np.random.default_rng(seed)
    places, vectors = [48.1, 11.5] + random.random((20, 2)) / 120, random.random((20, 5))
    for points, function, name in (
        (places, law_of_cosines, "haversine"),
        (np.vstack([vectors, vectors[:3]]), single_cosine, "cosine"),
    ):
        found, right = (pf.Instance.from_points(points, metric=m).matrix for m in (function, name))
        assert np.allclose(found, right, atol=1e-5)


def test_asymmetry_within_far_groups_is_no_rounding():
    with pytest.raises(pf.InputError, match="not symmetric"):
        points = [0, 1, 1e7, 2e7, 3e7, 4e7]
        ratio(points, [0, 1] * 3, metric=lambda u, v: abs(u - v)[0] + (u[0] < v[0]))


SMOKERS = pd.DataFrame({"age": [0, 0.1, 0.8, 0.9] * 2, "smoker": [0] * 4 + [1] * 4})


def test_a_yes_or_no_feature_that_two_clusters_split_on_is_never_dropped(tmp_path):
    fairest = pf.fairest_clustering(SMOKERS, 2, loss="max")
    SMOKERS.to_csv(data := tmp_path / "data.csv", index=False)
    (labels := tmp_path / "labels.txt").write_text("0\n" * 4 + "1\n" * 4)
    for call in (
        lambda: pf.audit_core(SMOKERS, fairest),
        lambda: pf.audit_core(SMOKERS, list("aaaabbbb")),
        lambda: pf.audit_core(SMOKERS, [1] * 4 + [0] * 4),
        lambda: pf.audit_core(SMOKERS, clusters=[range(4), range(4, 8)]),
        lambda: pf.audit_core(SMOKERS.assign(other=1 - SMOKERS.smoker), [0] * 4 + [1] * 4),
        lambda: pf.load_dataset(data, labels=labels),
    ):
        with pytest.raises(pf.InputError, match="groups the rows as the labels do"):
            call()
    assert pf.audit_core(pf.Instance.from_points(SMOKERS), fairest, loss="max").ratio == 1


@pytest.mark.parametrize(
    "text",
    [
        "# made by hand, target\n0,0\n0,9\n0,1\n0,10\n",
        "# Sales per shop, in euros\n2019,2020\n1,2\n2,1\n10,11\n11,13\n",
        "# Sales per shop, in euros\n0,1\n1,2\n2,1\n10,11\n11,13\n",
    ],
)
def test_prose_with_a_comma_is_not_taken_for_the_header(text, tmp_path):
    (path := tmp_path / "data.csv").write_text(text)
    with pytest.raises(pf.InputError, match="--no-header"):
        pf.load_dataset(path)
    instance = pf.load_dataset(path, header="Sales" in text).instance
    assert instance.points.shape == (4, 2)


@pytest.mark.parametrize(
    "names", ["src_bytes,dst_bytes,dur,x", "var1,var2,age,h", "origin_lat,dest_lat,a"]
)
def test_measurements_named_like_the_ends_of_pairs_are_features(names):
    values = np.random.default_rng(0).random((10, len(columns := names.split(","))))
    assert pf.audit_core(pd.DataFrame(values, columns=columns), TEAM).columns == columns


def test_a_name_that_only_starts_like_to_is_no_end_of_a_pair():
    frame = pd.DataFrame(np.arange(30).reshape(10, 3) ** 2, columns=["source", "total", "z"])
    assert pf.audit_core(frame, TEAM).columns == ["source", "total", "z"]


def test_an_unnamed_column_of_measurements_is_a_feature():
    frame = pd.DataFrame(np.random.default_rng(0).random((10, 2)), columns=["a", ""])
    assert len(pf.audit_core(frame, TEAM).columns) == 2


def test_an_option_that_an_audit_lacks_is_refused():
    with pytest.raises(TypeError, match="'timelimit'"):
        pf.audit_core([0, 1], [0, 1], timelimit=1)
    with pytest.raises(TypeError, match="'candidates'"):
        pf.audit_individual_fairness([0, 1], [[0]], candidates="agents")
