"""How results show themselves."""

import json
import math
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pytest
from scipy.spatial.distance import pdist, squareform

import propfair as pf
from propfair.instances.interval import Interval
from propfair.report.projection import flat_view
from propfair.report.table_files import write_table
from propfair.report.text import bounds_text, number

IDS = ["<script>alert(1)</script>", "=1+1", "[red]$\\bad{$\x1b[2J", "p", "q", "r"]


@pytest.fixture(scope="module")
def audit():
    points = [[0, 0], [1, 0], [0, 1], [9, 9], [20, 9], [9, 30]]
    instance = pf.Instance.from_points(points, ids=IDS, columns=["<img src=x>", "$\\y$"])
    return pf.audit_core(instance, ["<b>", "_", "_", "<b>", "_", "_"], loss="max")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def test_frame_and_dict_explain_the_coalition(audit):
    frame, result = audit.to_frame(), json.loads(json.dumps(audit.to_dict(), allow_nan=False))
    assert frame.index.tolist() == result["coalition_ids"] == IDS[:3]
    assert frame["cluster"].tolist() == ["<b>", "_", "_"]
    assert frame["gain"].min() == pytest.approx(audit.ratio) == result["ratio"]
    assert result["leaves"] == [
        {"cluster": "_", "members": 2, "size": 4},
        {"cluster": "<b>", "members": 1, "size": 2},
    ]
    assert (result["metric"], result["columns"]) == ("euclidean", ["<img src=x>", "$\\y$"])


def test_ids_stay_text_in_the_terminal(audit):
    assert "[red]$\\bad{$\\x1b[2J" in str(audit)
    assert "\x1b" not in str(audit)


def test_ids_stay_text_in_a_self_contained_page(audit, tmp_path):
    audit.report(tmp_path / "report.html", name="</title><script>")
    for html in ((tmp_path / "report.html").read_text("utf-8"), audit._repr_html_()):
        page = Page(html)
        assert not page.tags & {"script", "b", "link"}
        assert IDS[0] in page.text and "<img src=x>" in page.text
        assert all(source.startswith(("data:image/png", "#")) for source in page.sources)


def test_ids_stay_text_in_spreadsheets(tmp_path):
    write_table(tmp_path / "a.csv", {"id": ["=1+1", "@x"], "value": [-1, -2.5]})
    assert (tmp_path / "a.csv").read_text() == "id,value\n'=1+1,-1\n'@x,-2.5\n"
    write_table(tmp_path / "a.xlsx", {"id": IDS})
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A3"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(ValueError, match="shorter"):
        write_table(tmp_path / "a.csv", {"id": [1, 2], "cluster": [1]})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_plot_shows_the_coalition_and_its_losses(audit, tmp_path):
    view, losses = audit.plot(tmp_path / "a.svg").axes
    assert view.collections[1].get_offsets().tolist() == [[0, 0], [1, 0], [0, 1]]
    assert losses.collections[1].get_offsets()[:, 0].tolist() == sorted(audit.loss_before)
    assert "=1+1" in [label.get_text() for label in losses.get_yticklabels()]
    assert "<script" not in (tmp_path / "a.svg").read_text("utf-8")


def endless(agent, group):
    return math.inf if 3 in group and len(group) > 1 else 1


@pytest.mark.parametrize(
    "result",
    [
        lambda: pf.audit_core([5], [0]),
        lambda: pf.audit_fjr([[0, 0, 0], [0, 0, 0]], [0, 1]),
        lambda: pf.audit_core(np.zeros((3, 3)), [0, 1, 1], metric="precomputed"),
        lambda: pf.audit_core([0, 1, 2**70, 2**70 + 1], [0, 1, 0, 1]),
        lambda: pf.audit_core(pf.Instance.from_losses(4, endless), [0, 0, 0, 0], k=2),
        lambda: pf.audit_core([0, 1, 5, 6], [0, 1, 0, 1], time_limit=0),
        lambda: pf.audit_prf([0, 1, 5, 6], [[0.5]], k=2),
    ],
)
def test_corner_cases_show_in_every_form(result):
    audit = result()
    assert all(audit.verdict in text for text in (str(audit), repr(audit), audit._repr_html_()))
    assert len(audit.to_frame()) == len(audit.coalition)
    assert audit.plot().png(30).startswith(b"\x89PNG")


def test_the_view_of_a_matrix_recovers_the_plane():
    distances = pdist(np.random.default_rng(0).normal(size=(400, 2)))
    view = flat_view(
        pf.Instance.from_distances(squareform(distances)),
        np.zeros(400, dtype=int),
        None,
        np.arange(400),
        400,
    )
    drawn = pdist(view.points)
    np.testing.assert_allclose(drawn / drawn.max(), distances / distances.max(), atol=1e-9)


def test_a_large_coalition_gives_a_short_report():
    audit = pf.audit_core(np.repeat([0.0, 1.0], 500), np.arange(1000) % 2, loss="max")
    assert len(audit.coalition) == 500
    assert str(audit).count("\n") < 30


def test_printed_numbers_do_not_claim_too_much():
    assert number(1 + 1e-8) == "1.00000001"
    assert bounds_text(Interval(1.2345678, 1.2345679)) == "[1.23456, 1.23457]"
    assert bounds_text(Interval(1.0, math.inf)) == "[1, inf]"


def test_a_dominant_column_is_pointed_out():
    instance = pf.load_dataset("wine").instance
    audit = pf.audit_core(instance, np.arange(178) % 2, time_limit=0)
    assert "The column proline dominates the distances" in str(audit)
