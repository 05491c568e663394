"""A file as people save it gives the clean file's result, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from propfair.errors import InputError
from propfair.reading.files.datasets import load_dataset
from propfair.report.table_files import write_table

CLEAN = """id,height,weight,city,cluster
ann,1.5,1200.25,Köln,a
bob,-2.25,13.5,Paris,b
cy,3.125,15000,Rome,a
dee,0.5,7,Rome,b
"""
IDS = ["ann", "bob", "cy", "dee"]
POINTS = [[1.5, 1200.25], [-2.25, 13.5], [3.125, 15000], [0.5, 7]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("15000", "15.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"').replace("15000", '"15,000"'),
    "separator line": "sep=;\n" + EUROPEAN,
    "blank rows": CLEAN.replace("bob", "\n,,,,\n  \nbob") + ",,,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "title": "Survey, spring\n\n" + CLEAN,
    "padded title": "Survey 2024,,,,\n" + CLEAN,
    "export details": "Exported,2024\nRows,4\n\n" + CLEAN,
    "header case": CLEAN.replace("id,height", " ID ,Height").replace("cluster", "Cluster "),
    "label case": CLEAN.replace("Rome,a", "Rome, A "),
    "minus sign": CLEAN.replace("-", "−"),
    "line break in text": CLEAN.replace("Paris", '"Pa\nris"'),
    "pandas index": ",{}\n0,{}\n1,{}\n2,{}\n3,{}\n".format(*CLEAN.splitlines()),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_resaved_points_read_the_same(saved, text):
    data = load_dataset(saved(text), labels="cluster")
    assert data.instance.points.tolist() == POINTS
    assert data.instance.ids == IDS
    assert data.labels == ["a", "b", "a", "b"]
    assert "Left out as text: city." in data.instance.notes


REFUSED = [
    (CLEAN.replace("13.5", "oops"), r"row 3, column weight: 'oops'"),
    (CLEAN.replace("13.5", ""), "row 3, column weight: the value is missing"),
    (CLEAN.replace("1.5", "NaN"), "row 2, column height"),
    (CLEAN.replace("1.5", "inf"), "row 2, column height"),
    (CLEAN.replace("1.5", "1_5"), "row 2, column height"),
    ("Title\n\n" + CLEAN.replace("0.5", "#DIV/0!"), "row 7, column height"),
    (CLEAN.replace("13.5", '"13,5"'), "row 3, column weight.*decimal mark"),
    ("x,y\n1 kg,2\n3 kg,5\n4 kg,5\n", "row 2, column x: '1 kg'"),
    ("x;y\n1.234;2\n3.500;5\n", "--decimal"),
    ('x,y\n"1,234",2.5\n3.5,5\n', "--decimal"),
    ("x\n1,5\n2,5\n3,25\n", "--decimal"),
    ("x,y\n1,5,2,5\n3,5,4,5\n", "header does not name"),
    (CLEAN + "Total,2.875,16220.75,,\n", "row 6.*totals"),
    ("x,y\n1,2\n3,4\n5,1\n2,2\n11,9\n", "row 6.*sum"),
    (CLEAN.replace("\nann", "\n,m,kg,,\nann"), "row 2, column height"),
    ("x,y\nn/a,n/a\n1.5,2\n3,4\n5,6\n", "row 2, column x"),
    ("1.5,oops,3\n1,2,3\n4,5,6\n7,8,1\n", "header, or data"),
    ("Staff, spring\nx,y\n1,2\n3,4\n", "row 2.*no title or units"),
    ('x\n1.5\n""\n2\n', "row 3, column x"),
    ("2019,2020\n5,6\n7,8\n", "column names or data"),
    ("a,b,c\n0,1,2\n1,0,3\n2,3,0\n", "looks like a distance matrix"),
    ('x,y\n"1,2\n3,4\n', "quotation mark"),
    ("name,city\nann,Rome\nbob,Oslo\n", "no column holds numeric"),
    ("x,y\n", "no rows"),
    ("\n \n", "empty"),
    (CLEAN.encode("cp1252"), "UTF-8"),
    (CLEAN.replace("13.5", "13\0.5"), "NUL"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED)
def test_a_doubtful_file_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(saved(text))


@pytest.mark.parametrize(
    ("text", "options", "points"),
    [
        ("1.5,2\n3,4\n", {}, [[1.5, 2], [3, 4]]),
        ("Staff, 2024\n\nx,y\n1,2\n3,4\n", {}, [[1, 2], [3, 4]]),
        ("zip,x\n00501,2\n10001,4\n", {}, [[2], [4]]),
        ("0\n1\n5\n", {}, [[0], [1], [5]]),
        ("# x y\n1.0e+00 2.5e+00\n3.0e+00   4.0e+00\n", {}, [[1, 2.5], [3, 4]]),
        ("1,5;2\n3;4,5\n", {}, [[1.5, 2], [3, 4.5]]),
        ("x\n1,5\n2,5\n", {"decimal": ","}, [[1.5], [2.5]]),
        ("x;y\n1.234;2\n", {"decimal": ","}, [[1234, 2]]),
        (",0,1\n0,5,6\n1,7,8\n2,7,9\n", {}, [[5, 6], [7, 8], [7, 9]]),
        ("0,1,2\n.5,.5,1.5\n2.5,3.5,4.5\n", {}, [[0.5, 0.5, 1.5], [2.5, 3.5, 4.5]]),
        ("0,1\n5,6\n", {"header": False}, [[0, 1], [5, 6]]),
        ("CustomerID,x\n17,5\n4,6\n", {}, [[5], [6]]),
        ("x,store_id,cluster\n5,1,0\n6,1,1\n", {}, [[5], [6]]),
        ("x,member\n5,true\n6,FALSE\n", {}, [[5, 1], [6, 0]]),
        ("x,day\n5,2024-01-05\n6,05.01.2024\n", {}, [[5], [6]]),
        ('"a, b",c,d\n1,2,3\n', {"columns": "D,a, b"}, [[3, 1]]),
        (f"x\n0\n{2**63 + 1}\n", {}, [[0], [2**63 + 1]]),
        ("x,city\n1,Köln\n".encode("cp1252"), {"encoding": "cp1252"}, [[1]]),
    ],
)
def test_layouts(saved, text, options, points):
    assert load_dataset(saved(text), **options).instance.points.tolist() == points


def test_row_numbers_name_the_agents_but_positions_stay_features(saved):
    rows = "".join(f"{row + 1},{row % 3}\n" for row in range(9))
    numbered = load_dataset(saved("case,y\n" + rows)).instance
    assert (numbered.columns, numbered.ids) == (("y",), list(range(1, 10)))
    assert load_dataset(saved("x,y\n" + rows)).instance.columns == ("x", "y")


def test_a_repeated_id_is_refused(saved):
    with pytest.raises(InputError, match="row 4, column id: the id 'ann' is used twice"):
        load_dataset(saved(CLEAN.replace("cy", "ann")), id_column="id")


def test_workbook_and_array(saved, tmp_path):
    pd.read_csv(saved(CLEAN)).to_excel(tmp_path / "data.xlsx", index=False, startrow=2, startcol=1)
    np.save(tmp_path / "data.npy", POINTS)
    for name in ("data.xlsx", "data.npy"):
        assert load_dataset(tmp_path / name).instance.points.tolist() == POINTS
        with pytest.raises(InputError, match="not a readable"):
            load_dataset(saved(CLEAN, name))


@pytest.mark.parametrize(
    "text",
    [
        "0,1.5,2\n1.5,0,3\n2,3,0\n",
        "a,b,c\n0,1.5,2\n1.5,0,3\n2,3,0\n",
        "a,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n",
        ",a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n",
        ", a, b, c\na, 0, 1.5, 2\nb, 1.5, 0, 3\nc, 2, 3, 0\n",
        ",0,1,2\n0,0,1.5,2\n1,1.5,0,3\n2,2,3,0\n",
        "Distances\n\nkm;A;B;C\na;0;1,5;2\nb;1,5;0;3\nc;2;3;0\n",
        "c,b,a,,remark\n2,1.5,0,a,new\n3,0,1.5,b,old\n0,3,2,c,new\n",
        ",c,a,b\na,2,0,1.5\nb,3,1.5,0\nc,0,2,3\n",
        '"a" "b" "c"\n"a" 0 1.5 2\n"b" 1.5 0 3\n"c" 2 3 0\n',
        ",a,b,c\na,0,,\nb,1.5,0,\nc,2,3,0\n",
        ",a,b,c\na,-,1.5,2\nb,,-,3\nc,,,-\n",
    ],
)
def test_distance_matrices(saved, text):
    instance = load_dataset(saved(text), metric="precomputed").instance
    assert instance.matrix.tolist() == [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]
    assert list(instance.ids) == (["a", "b", "c"] if "b" in text else [0, 1, 2])
    with pytest.raises(InputError, match=r"looks like a .*matrix.*--metric precomputed"):
        load_dataset(saved(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",a,b\na,0,1\nb,2,0\n", "row 2, column b is not symmetric"),
        ("0,-1\n-1,0\n", "row 1, column 2 is negative"),
        (",a,b,c\na,0,1,2\nb,1,0,\nc,2,3,0\n", "row 3, column c: the value is missing"),
        ("NaN,1.5,2\n1.5,0,3\n2,3,0\n", "row 1, column 1: 'NaN'"),
        (",1.5,2\n1.5,0,3\n2,3,0\n", "row 1, column 1: the value is missing"),
        (",a,b\na,0,1\nb,1,0\nTotal,1,1\n", "not a square"),
        ("0,1,2,3\n1,0,2,3\n", "not a square"),
    ],
)
def test_bad_matrices(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(saved(text), metric="precomputed")


@pytest.mark.parametrize(
    "text",
    [
        "0\n1\n1\n2\n",
        "0,1,1,2\n",
        "0.000e+00\n1.000e+00\n1.000e+00\n2.000e+00\n",
        "result\n0.0\n1.0\n1\n2\n",
        "My run\n\ncluster\n0\n1\n1\n2\n",
        ",0\n0,0\n1,1\n2,1\n3,2\n",
        "id,cluster\ndee,2\ncy,1\nann,0\nbob,1\n",
        "Cluster;ID\r\n2; DEE\r\n1;cy\r\n0;ann\r\n1;bob",
        "dee,2\ncy,1\nann,0\nbob,1\n",
        "who,what\ndee,2\ncy,1\nann,0\nbob,1\n",
        "Run 7\nid,score,label\ndee,.5,2\ncy,.6,1\nann,.7,0\nbob,.8,1\n",
    ],
)
def test_label_files(saved, text):
    assert load_dataset(saved(CLEAN), labels=saved(text, "labels.csv")).labels == [0, 1, 1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\n1\n1\n", "3 labels for 4"),
        ("cluster\na\nb\nb\n", "3 labels for 4"),
        ("1\n1\n0\n0\n1\n", "5 labels for 4"),
        ("a\nb\na\nb\nb\n", "5 labels for 4"),
        ("0\n1\n0\n0\n1\n", "5 labels for 4"),
        ("id,cluster\nann,0\nbob,\ncy,1\ndee,1\n", "row 3: the label is missing"),
        ("id,cluster\nann,0\nbob,0\ncy,1\nzed,1\n", "no label has the id dee"),
        ("id,cluster\nann,0\nann,0\ncy,1\ndee,1\n", "repeat ann"),
        ("id,first,second\nann,0,1\nbob,0,1\ncy,1,0\ndee,1,1\n", "several columns"),
    ],
)
def test_bad_label_files(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(saved(CLEAN), labels=saved(text, "labels.csv"))


def test_row_numbers_are_not_mistaken_for_shuffled_ids(saved):
    data = saved(",x\n2,0.5\n0,1.5\n1,4\n")
    with pytest.raises(InputError, match="may be row numbers"):
        load_dataset(data, labels=saved(",cluster\n0,a\n1,a\n2,b\n", "labels.csv"))
    by_id = saved("id,cluster\n0,a\n1,a\n2,b\n", "labels.csv")
    assert load_dataset(data, labels=by_id).labels == ["b", "a", "a"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_written_labels_read_back_with_awkward_ids(tmp_path, suffix):
    ids = ["=1+1", "'=2", "-x", "<b>, [red]", "007"]
    write_table(tmp_path / f"data{suffix}", {"id": ids, "x": [1.5, -2, 3, 5, 8]})
    write_table(tmp_path / f"labels{suffix}", {"id": ids[::-1], "cluster": [2, 1, 1, 0, 0]})
    data = load_dataset(tmp_path / f"data{suffix}", labels=tmp_path / f"labels{suffix}")
    assert (data.instance.ids, data.labels) == (ids, [0, 0, 1, 1, 2])


@pytest.mark.parametrize("name", ["iris", "wine", "diabetes", "breast_cancer", "digits"])
def test_bundled_data_equal_scikit_learns(name):
    theirs, ours = getattr(datasets, f"load_{name}")(), load_dataset(name).instance
    np.testing.assert_allclose(ours.points, theirs.data, rtol=1e-12, atol=1e-15)
    assert list(ours.columns) == list(theirs.feature_names)


def test_standardising_uses_the_population_deviation_and_keeps_constant_columns(saved):
    data = load_dataset(saved("x,y\n1,0.1\n3,0.1\n"), standardize=True)
    assert data.instance.points.tolist() == [[-1, 0], [1, 0]]
    assert data.rescaled(np.array([[4, 0.1]])).tolist() == [[2, 0]]
