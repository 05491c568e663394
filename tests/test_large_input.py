"""The ways in which millions of rows are read and reported, on tables that a test can afford."""

import json
from unittest.mock import patch

import numpy as np
import pytest
from seeds import seeds

import propfair as pf
from propfair import verify
from propfair.audit import certificates
from propfair.instances import equal_rows, pair_limit
from propfair.instances.merged import Merged
from propfair.reading import cells
from propfair.reading.files import sheets
from propfair.reading.rounded_sites import unrounded
from propfair.report import html, scene, table_files
from propfair.verify import geometry, reading


def first_equal(rows):
    seen = {}
    return [seen.setdefault(tuple(row), place) for place, row in enumerate(rows.tolist())]


def test_five_million_points_are_the_limit():
    assert pf.Instance.from_points(np.zeros(5_000_000, np.float32)).n == 5_000_000
    with pytest.raises(pf.InputError, match="5,000,001 agents is past the limit of 5,000,000"):
        pf.Instance.from_points(np.zeros(5_000_001, np.float32))


@pytest.mark.parametrize("kept_bits", [64, 2, 0])
def test_equal_rows_are_found_however_many_hashes_collide(kept_bits):
    hashes, mask = equal_rows._hashes, 2**64 - 2 ** (64 - kept_bits)
    with patch.multiple(equal_rows, _FEW=0, _PIECE=16, _hashes=lambda rows: hashes(rows) & mask):
        for seed in seeds(100):
            random = np.random.default_rng(seed)
            shape = random.integers(1, 70), random.integers(1, 4)
            rows = random.choice([0.0, -0.0, 1.0, -1.0, 0.1, 5e-324], shape)
            for table in rows, np.asfortranarray(rows), rows.astype(np.int64):
                assert equal_rows.first_equal_dense(table).tolist() == first_equal(table), seed


def test_many_rows_merge_by_place_and_label():
    random = np.random.default_rng(0)
    X, (labels, weights) = random.integers(0, 9, (3000, 2)), random.integers(0, 3, (2, 3000))
    merged = Merged.of(pf.Instance.from_points(X).with_weights(weights), labels)
    agents = np.flatnonzero(weights)
    leaders = agents[first_equal(np.column_stack([X, labels])[agents])]
    assert merged.leaders.tolist() == merged.instance.ids == sorted({*leaders.tolist()})
    assert (merged.leaders[merged.homes[agents]] == leaders).all()
    assert (merged.homes[weights == 0] == -1).all()
    assert merged.instance.copies.tolist() == [
        weights[agents[leaders == leader]].sum() for leader in merged.leaders
    ]


@pytest.mark.parametrize("odd", ["1e5", "+3", "1.", ".5", "4.9e-324", "9" * 25, "٣", "-0"])
def test_a_long_column_is_parsed_as_a_short_one(odd):
    texts = [*map(repr, np.random.default_rng(0).normal(size=50).tolist()), odd]
    with patch.object(cells, "_MANY", 1):
        assert cells.plain_floats(texts).tolist() == [*map(float, texts)]


@pytest.mark.parametrize("odd", ["", "1_0", "1e", "0x1", "nan", "inf", "1e999", "1,5", "1.5f"])
def test_a_long_column_hides_no_bad_cell(odd):
    with patch.object(cells, "_MANY", 1):
        assert cells.plain_floats(["1", odd]) is None


def test_rows_keep_their_numbers_across_batches(tmp_path):
    lines = ["name,x", *(f'"p, {i}",{i}.5' for i in range(700))]
    (path := tmp_path / "a.csv").write_text("\n".join([*lines[:300], "", *lines[300:]]))
    instance = pf.load_dataset(path).instance
    assert instance.ids == [f"p, {i}" for i in range(700)]
    assert instance.points[:, 0].tolist() == [i + 0.5 for i in range(700)]
    path.write_text("\n".join([*lines, '"q,1']))
    with pytest.raises(pf.InputError, match="row 702: a quotation mark is never closed"):
        pf.load_dataset(path)


@pytest.mark.parametrize("row", ["1,2,3", '"1",2,3', "1 2 3"])
def test_too_many_cells_are_refused(tmp_path, row):
    (path := tmp_path / "a.csv").write_text(f"{row}\n" * 100)
    with patch.object(sheets, "MAX_CELLS", 250), pytest.raises(pf.InputError, match="the limit"):
        pf.load_dataset(path)


@pytest.fixture(scope="module")
def audit():
    X = np.random.default_rng(0).normal(size=(40, 2))
    return pf.audit_core(X + np.arange(40)[:, None] // 20 * 50, np.arange(40) % 2, loss="max")


def test_a_sample_is_drawn_where_it_is_and_called_one(audit):
    whole = [axes.get_title() for axes in audit.plot().axes]
    with patch.object(scene, "_MOST_DOTS", 7):
        left, right = audit.plot().axes
    assert "sample" not in str(whole)
    assert "(a sample)" in left.get_title() and "(a sample)" in right.get_title()
    dots, rings = ({*map(tuple, x.get_offsets().tolist())} for x in left.collections)
    points = audit.instance.points
    assert len(dots) == 7 and dots <= {*map(tuple, points.tolist())}
    assert len(rings) == 7 and rings <= {*map(tuple, points[audit.coalition].tolist())}
    before, after = (x.get_offsets()[:, 0].tolist() for x in right.collections[-2:])
    pairs = {*zip(audit.loss_before, audit.loss_after, strict=True)}
    assert before == sorted(before) and {*zip(before, after, strict=True)} <= pairs


def test_a_page_says_how_many_members_it_leaves_out(audit, tmp_path):
    with patch.object(html, "_PAGE_ROWS", 3):
        audit.report(path := tmp_path / "page.html")
    assert "the first 3 of 20; to_frame() or --out has all" in path.read_text()
    assert path.read_text().partition('class="members"')[2].count("<tr><td>") == 3


def test_a_workbook_is_not_overfilled(tmp_path):
    with pytest.raises(pf.InputError, match="1,048,576 rows is past the limit"):
        table_files.write_table(tmp_path / "a.xlsx", {"id": range(2**20)})
    assert not [*tmp_path.iterdir()]


def test_a_certificate_is_the_same_in_pieces(audit, tmp_path):
    audit.save(whole := tmp_path / "whole.json")
    with patch.object(certificates, "_ROWS_AT_ONCE", 3):
        audit.save(pieces := tmp_path / "pieces.json")
    assert whole.read_text() == pieces.read_text()
    assert json.loads(pieces.read_text()) == audit.certificate()


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_too_large_a_certificate_is_refused(metric):
    audit = pf.audit_core(np.random.default_rng(0).random((6, 2)), [0, 1] * 3, metric=metric)
    with patch.object(certificates, "MAX_FLOATS", 11), pytest.raises(pf.InputError, match="limit"):
        audit.certificate()


LINE = [0, 1, 2, 10, 11, 12]
CLAIMS = {
    "core": lambda: pf.audit_core(LINE, [0, 1] * 3),
    "cohesion": lambda: pf.most_cohesive_cluster(LINE, 3),
    "prf": lambda: pf.audit_prf(LINE, center_indices=[0, 1]),
    "discrete prf": lambda: pf.audit_prf(LINE, center_indices=[0, 1], candidates="agents"),
    "transferable core": lambda: pf.audit_transferable_core(LINE, center_indices=[0, 1]),
    "individual fairness": lambda: pf.audit_individual_fairness(LINE, center_indices=[0, 1]),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_the_checker_confirms_nothing_past_its_limits(claim):
    file = CLAIMS[claim]().certificate()
    assert verify.verify(file).status == 0
    for limit in (reading, "MAX_DISTANCES"), (geometry, "MAX_ROWS"):
        with patch.object(*limit, 5), pytest.raises(verify.Refused, match="nothing is checked"):
            verify.verify(file)


QUADRATIC = {
    "costs": lambda _: pf.clustering_costs(LINE, [0, 1] * 3),
    "gain in large clusters": lambda _: pf.coalition_gain(LINE, [0, 1] * 3, [0, 1]),
    "gain of a large group": lambda _: pf.coalition_gain(LINE, range(6), range(5)),
    "core model": lambda path: pf.export_model(path, LINE, [0, 1] * 3),
    "prf model": lambda path: pf.export_model(path, LINE, [[0], [1]], axiom="prf"),
    "cohesion model": lambda path: pf.export_model(path, LINE, axiom="cohesion", size=3, below=2),
    "whole comparison": lambda _: pf.compare(LINE, 2),
    "sampled comparison": lambda _: pf.compare(LINE, 2, size=5),
}


@pytest.mark.parametrize("work", QUADRATIC)
def test_quadratic_work_with_no_time_limit_is_refused(work, tmp_path):
    with patch.object(pair_limit, "MAX_PAIRED", 4), pytest.raises(pf.InputError, match="past the"):
        QUADRATIC[work](tmp_path / "model.lp")


def test_a_center_is_not_moved_among_points_that_are_as_fine():
    """Only the points around its own are looked at, in the order of the first column."""
    center, far = [[1 + 2e-16, 5.0]], [[9.0, 0.0], [1.0, 5.0], [1.0, 7.0], [0.0, 5.0]]
    moved, count = unrounded(np.array(center), np.array(far), single=False)
    assert (moved.tolist(), count) == ([[1.0, 5.0]], 1)
    for fine in [1 - 1e-9, 5.0], [1 + 1e-9, 5.0], [1.0, 5 + 1e-9]:
        moved, count = unrounded(np.array(center), np.array([fine, *far]), single=False)
        assert (moved.tolist(), count) == (center, 0)
