"""Each format and layout gives the plain table's result, or an error that names the cause."""

import gzip
import io
import json
import re
from itertools import combinations
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import propfair as pf
from propfair.cli.main import main

PLAIN = "id,x,y,team\nann,0.125,1,a\nbob,1.5,0,b\ncy,10,2,a\ndee,13,7,b\n"
POINTS = [[0.125, 1], [1.5, 0], [10, 2], [13, 7]]
PAIRS = "from,to,km\n1,2,1\n1,3,8\n1,4,9\n2,3,7\n2,4,8\n3,4,2\n"
LINE = np.array([0, 1, 3, 20, 22, 25])
DISTANCES = abs(LINE[:, None] - LINE)
ARFF = "@relation r\n@attribute x numeric\n@attribute y real\n@attribute kind {0,1}\n@data\n"


def ratio(data):
    labels = data.labels or ["a", "b"] * (data.instance.n // 2)
    return float(pf.audit_core(data.instance, labels, loss="max").lower)


def as_csv(table):
    return pd.DataFrame(table).to_csv(index=False, header=False)


def test_latitude_and_longitude_are_measured_on_the_globe(saved):
    path = saved("town,lat,lon,team\nA,-17,179.5,r\nB,-17,-179.5,r\nC,-17,170,s\nD,-17,-170,s\n")
    data = pf.load_dataset(path, labels="team")
    assert ratio(data) == 1
    assert any("great-circle" in note for note in data.instance.notes)
    assert ratio(pf.load_dataset(path, labels="team", metric="euclidean")) == pytest.approx(
        340 / 9.5
    )
    with pytest.raises(pf.InputError, match="--metric euclidean"):
        pf.load_dataset(path, standardize=True)


@pytest.mark.parametrize(
    "text",
    [
        as_csv(1 - DISTANCES / 25),
        pd.DataFrame(1 - DISTANCES / 25).to_csv(),
        as_csv(np.where(DISTANCES == 25, -1, DISTANCES)),
        ",a,b,c\na,5,1,2\nb,7,3,3\nc,2,9,4\n",
        PAIRS,
        PAIRS.partition("\n")[2],
        "a_id,b_id,km\n" + PAIRS.partition("\n")[2],
        PAIRS.replace("\n", ",5\n").replace("km,5", "km,hours"),
        "source,target,weight\n1,2,5\n2,3,6\n",
        pd.read_csv(io.StringIO(PAIRS)).to_csv(),
        "".join(f"{a},{b},{n}.5\n" for n, (a, b) in enumerate(combinations("wxyz", 2))),
    ],
)
def test_a_table_of_pairs_is_not_audited_as_points(saved, text):
    with pytest.raises(pf.InputError, match=r"pairs.*--metric precomputed"):
        pf.load_dataset(saved(text))
    assert pf.load_dataset(saved(text), metric="euclidean").instance.points is not None


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        PAIRS.partition("\n")[2],
        PAIRS + "2,1,1\n3,3,0\n",
        "i;j;d\n4;3;2\n2;1;1\n3;1;8\n3;2;7\n4;1;9\n4;2;8\n",
        pd.read_csv(io.StringIO(PAIRS)).to_csv(),
    ],
)
def test_a_list_of_pairs_gives_distances(saved, text):
    data = pf.load_dataset(saved(text), labels=saved("a\nb\na\nb\n", "l.txt"), metric="precomputed")
    assert (data.instance.ids, ratio(data)) == ([1, 2, 3, 4], 8)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PAIRS.replace("2,3,7\n", ""), "lacks the distance between 2 and 3"),
        (PAIRS + "1,2,1\n", "row 8: the pair 1, 2 is repeated"),
        (PAIRS + "2,1,5\n", "row 2 is not symmetric: the way back is 5"),
        (PAIRS + "2,2,5\n", "row 8 is on the diagonal"),
        (PAIRS.replace(",7", ",-7"), "row 5 is negative"),
        (PAIRS.replace(",7", ","), "row 5: the value is missing"),
        (PAIRS + "2,,5\n", "row 8: an agent"),
    ],
)
def test_bad_lists_of_pairs(saved, text, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.load_dataset(saved(text), metric="precomputed")


def test_pairs_in_no_clear_order_need_labels_with_ids(saved):
    path = saved("from,to,km\nRome,Oslo,20\nRome,Bern,7\nOslo,Bern,15\n")
    with pytest.raises(pf.InputError, match="add ids"):
        pf.load_dataset(path, labels=saved("a\nb\nb\n", "l.csv"), metric="precomputed")
    labels = saved("id,cluster\nRome,a\nOslo,b\nBern,b\n", "l.csv")
    data = pf.load_dataset(path, labels=labels, metric="precomputed")
    assert (data.instance.ids, data.labels) == (["Bern", "Oslo", "Rome"], ["b", "b", "a"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "Annual income Age Visits\n10 70 1\n11 20 2\n", "4 names for 3 columns"),
        ("a.csv", "Income, net,Age,Visits\n10,70,1\n11,20,2\n", "4 names for 3 columns"),
        ("a.txt", "Home town Age x\nNew York 1 2\nRome 3 4\nLe Mans 5 6\n", "row 3: there are 4"),
        ("a.txt", "3\t4\t1\n5\t\t6\t1\n20.5\t21\t2\n", "row 2: a doubled tab"),
        ("a.phy", "2\nAsh 0 1\nBay 1 0\n", "PHYLIP"),
        ("a.tsp.gz", gzip.compress(b"NAME : six\n"), "TSPLIB"),
        ("a.csv.gz", gzip.compress(PLAIN.encode())[:-9], "not a readable"),
        ("a.csv.gz", gzip.compress(b"1\n" * 6_000_000), "past the limit"),
        ("a.parquet", PLAIN, "not a readable Parquet"),
        ("a.arff", PLAIN, "not a readable ARFF"),
        ("a.arff", ARFF + "1,2,0\n3,?,1\n5,6,1\n", "row 2, column y"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_the_cause_is_named(saved, name, text, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.load_dataset(saved(text, name))


@pytest.mark.parametrize(
    "top",
    [
        "# height: centimetres\n# mass: the weight in kilograms, as told\nheight mass\n",
        "# made by a script\n#\n# height mass\n",
        "# four people, by size\n",
        "# 4 2\n",
    ],
)
def test_comments_on_top_are_skipped(saved, top):
    data = pf.load_dataset(saved(top + "150 50\n152 53\n181 80\n185 84\n"))
    assert data.instance.columns == (("height", "mass") if "mass" in top else ("1", "2"))
    assert ratio(data) == pytest.approx(11.9647, abs=1e-4)


def test_arff_classes_are_no_features(saved):
    rows = "0.0,0.0,0\n0.0,0.1,1\n0.5,0.5,0\n0.5,0.6,1\n0.9,0.0,0\n0.9,0.1,1\n"
    path = saved(ARFF + rows, "a.arff")
    assert ratio(pf.load_dataset(path)) == pytest.approx(1.10432, abs=1e-5)
    assert pf.load_dataset(path, labels="kind").labels == [0, 1] * 3


@pytest.mark.parametrize("suffix", [".parquet", ".csv.gz"])
def test_parquet_and_gzip_serve_for_data_and_labels(saved, tmp_path, suffix):
    def write(frame, name):
        (frame.to_parquet if suffix == ".parquet" else frame.to_csv)(tmp_path / (name + suffix))
        return tmp_path / (name + suffix)

    frame = pd.read_csv(saved(PLAIN), index_col="id")
    data = pf.load_dataset(write(frame, "data"), labels=write(frame[["team"]][::-1], "labels"))
    assert (data.instance.points.tolist(), data.labels) == (POINTS, ["a", "b", "a", "b"])
    matrix = pf.load_dataset(write(pd.DataFrame(DISTANCES), "matrix"), metric="precomputed")
    assert matrix.instance.matrix.tolist() == DISTANCES.tolist()


def test_parquet_keeps_its_types(tmp_path):
    path, large = tmp_path / "a.parquet", [0, 2**60 + 1]
    pd.DataFrame({"2019": large, "2020": [5, 3], "zone": pd.Categorical(["7", "9"])}).to_parquet(
        path
    )
    assert pf.load_dataset(path, metric="l1").instance.points.tolist() == [[0, 5], [2**60 + 1, 3]]
    pd.DataFrame({"x": [1.125, 2.375]}).to_parquet(path)
    assert pf.load_dataset(path, decimal=",").instance.points.tolist() == [[1.125], [2.375]]
    pd.DataFrame({"x": [1, None, 2]}).to_parquet(path)
    with pytest.raises(pf.InputError, match="row 2, column x"):
        pf.load_dataset(path)
    pd.DataFrame({"x": np.zeros(6_000_000, np.int8)}).to_parquet(path)
    with pytest.raises(pf.InputError, match="past the limit"):
        pf.load_dataset(path)


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    for row in [["x", "y"], *POINTS]:
        book.active.append(row)
    return book


def read_book(book, tmp_path, **options):
    book.save(tmp_path / "a.xlsx")
    return pf.load_dataset(tmp_path / "a.xlsx", **options).instance


def test_formulas_without_values_are_refused(book, tmp_path):
    book.active.append(["=A2+1", "=B2+1"])
    with pytest.raises(pf.InputError, match="cell A6: the formula has no stored value"):
        read_book(book, tmp_path)


def test_the_stored_value_of_a_formula_is_read(book, tmp_path):
    def with_stored(value):
        book.save(raw := io.BytesIO())
        with ZipFile(raw) as old, ZipFile(tmp_path / "a.xlsx", "w") as new:
            for name in old.namelist():
                new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % value, old.read(name)))
        return pf.load_dataset(tmp_path / "a.xlsx").instance.points.tolist()

    book.active.append(["=B2+1", "=B2+1"])
    assert with_stored(2) == [*POINTS, [2, 2]]
    with pytest.raises(pf.InputError, match="no stored value"):
        with_stored(0)  # what XlsxWriter puts there


def test_a_visible_sheet_is_preferred_and_hidden_rows_are_noted(book, tmp_path):
    book.active.row_dimensions[3].hidden = True
    old = book.create_sheet("old", 0)
    old.sheet_state = "hidden"
    for row in (["x", "y"], [1, 2], [3, 5]):
        old.append(row)
    book.create_sheet("cover", 0)["A1"] = "Survey"
    instance = read_book(book, tmp_path)
    assert instance.points.tolist() == POINTS
    assert "The hidden rows of a.xlsx are read too, such as 3." in instance.notes
    assert read_book(book, tmp_path, sheet="old").n == 2


def test_a_far_cell_takes_no_memory(book, tmp_path):
    book.create_sheet("notes")["XFD1048576"] = "note"
    assert read_book(book, tmp_path).points.tolist() == POINTS
    book.active["XFD1048576"] = "note"
    with pytest.raises(pf.InputError, match="row 1048576: 'note'"):
        read_book(book, tmp_path)


def test_float32_noise_on_the_diagonal_of_a_text_matrix(saved):
    matrix = squareform(pdist([[1, 0], [0, 1], [9, 1], [1, 8]], "cosine")).astype(np.float32)
    np.fill_diagonal(matrix, [2**-24, 0, 2**-23, -(2**-23)])
    np.savetxt(path := saved(""), matrix, fmt="%.9g", delimiter=",")
    assert ratio(pf.load_dataset(path, metric="precomputed")) == 1


def test_condensed_distances(tmp_path):
    np.save(tmp_path / "a.npy", squareform(DISTANCES))
    instance = pf.load_dataset(tmp_path / "a.npy", metric="precomputed").instance
    assert instance.matrix.tolist() == DISTANCES.tolist()


def test_a_dimacs_file_with_half_its_edges_is_refused(saved):
    with pytest.raises(pf.InputError, match="declares 4 edges but lists 2"):
        pf.clique_gadget(saved("p edge 4 4\ne 1 2\ne 2 3\n", "a.clq"), 2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"points": [["1e999999999"], [0]]', "exponent"),
        ('"points": [["1E-999_999_999"], [0]]', "exponent"),
        ('"points": [[1e999999999], [0]]', "range of floats"),
        ('"points": [[1e-999], [0]]', "range of floats"),
        ('"points": [[1], [0]], "points": [[2], [0]]', "'points' is repeated"),
        (f'"points": [{[0] * 2000}], "counts": [200000]', "too many"),
        (f'"points": {"[" * 600}{"]" * 600}', "a.json"),
    ],
    ids=range(7),
)
def test_a_saved_file_is_refused_quickly(saved, fields, cause):
    with pytest.raises(pf.InputError, match=cause):
        pf.load_dataset(saved(f'{{"format": 1, "k": 2, {fields}}}', "a.json"))


AGENTS, SITES = [0, 1, 3, 20, 22, 25], [2, 9, 15, 24]


def table(heading, ids, positions):
    return f"{heading},x\n" + "".join(f"{a},{x}\n" for a, x in zip(ids, positions, strict=False))


NO_IDS, NUMBERED = as_csv(["x", *AGENTS]), table("id", range(1, 7), AGENTS)


@pytest.fixture
def audit_centers(saved, capsys):
    def audit(data, candidates, centers, *more):
        packed = gzip.compress(candidates.encode())
        files = ["--candidates", saved(packed, "m.csv.gz"), "--centers", saved(centers, "c.csv")]
        main(list(map(str, ["audit", saved(data), *files, "--axiom", "pf", "--json", *more])))
        out, err = capsys.readouterr()
        return json.loads(out)["results"][0]["lower"] if out else err

    return audit


@pytest.mark.parametrize(
    ("data", "candidates", "centers"),
    [
        (NO_IDS, table("id", range(1, 5), SITES), "id\n2\n3\n"),
        (NO_IDS, table("id", range(1, 5), SITES), "Plan B\n\nid,remark\n2,new\n3,old\n"),
        (NO_IDS, as_csv(["x", *SITES]), "candidate\n1\n2\n"),
        (NUMBERED, table("id", range(1, 5), SITES), "candidate\n2\n3\n"),
        (NUMBERED, table("site", range(1, 5), SITES), "site\n2\n3\n"),
        (NUMBERED, table("name", "pqrs", SITES), "q\nr\n"),
        (as_csv(DISTANCES), "p,q,r,s\n" + as_csv(abs(LINE[:, None] - SITES)), "q\nr\n"),
    ],
    ids=range(7),
)
def test_centers_may_name_candidates(audit_centers, data, candidates, centers):
    metric = ["--metric", "precomputed"] * data.startswith("0")
    assert audit_centers(data, candidates, centers, *metric) == 4.5  # 0, 1 and 3 move from 9 to 2


def test_ids_that_agents_and_candidates_share(audit_centers):
    sites = table("id", range(1, 5), SITES)
    assert "could be an agent or a candidate" in audit_centers(NUMBERED, sites, "id\n2\n3\n")
    assert "no candidate has the id '5'" in audit_centers(NO_IDS, sites, "id\n2\n5\n")
    by_place = audit_centers(NUMBERED, sites, "x\n1\n3\n")
    assert audit_centers(NUMBERED, sites, "agent\n2\n3\n") == by_place == 17 / 4
    assert audit_centers(NUMBERED, NUMBERED, "id\n2\n3\n") == 22 / 3
