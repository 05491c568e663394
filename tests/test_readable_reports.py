"""Reports name the axioms and the sites, draw true maps, and show the claim that is made."""

import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from seeds import seeds
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import propfair as pf
from propfair.audit.any_axiom import AnyAxiom
from propfair.cli.main import main
from propfair.registry import AXIOMS, CENTER_AXIOMS
from propfair.report import fonts, html
from propfair.report.audit_figure import audit_figure

TOWNS = pd.DataFrame(
    {
        "town": ["Ayr", "Ely", "Rye", "Wem", "Diss", "Looe"],
        "lon": [179.8, 179.9, -179.9, -179.8, 178.0, -178.0],
        "lat": [60.0, 60.1, 60.0, 60.1, 59.0, 61.0],
    }
)
SITES = pd.DataFrame(
    {"site": ["Mill", "<b>$Dock", "Farm"], "lon": [178.0, -178.0, 180.0], "lat": [59.1, 61.1, 60.0]}
)


def said(audit):
    return " ".join(str(audit).split())


@pytest.mark.parametrize("name", [*AXIOMS])
def test_each_axiom_is_spelled_out(name):
    axiom = AXIOMS.find(name, AnyAxiom)
    given = {"center_indices": [4, 5]} if name in CENTER_AXIOMS else {"labels": [0, 1] * 3}
    audit = axiom.audit(TOWNS, **given)
    assert bool(axiom.full_name) == any(map(str.isupper, axiom.heading[1:]))
    assert f"{axiom.full_name}" in said(audit) and f"asks that {axiom.asks}." in said(audit)
    assert axiom.asks and "asks that" in audit._repr_html_()


def test_centers_and_wanted_sites_go_by_their_names(tmp_path):
    audit = pf.audit_pf(TOWNS, SITES[:2], candidates=SITES)
    assert (audit.center_names, audit.wanted_names) == (["Mill", "<b>$Dock"], ["Farm"])
    assert "Their center would be at Farm." in said(audit) and "to Mill (" in said(audit)
    assert {*audit.to_dict()["coalition_clusters"], *audit.to_frame().cluster} <= {0, 1}
    left = audit.plot(tmp_path / "a.png").axes[0]
    written = {x.get_text(): x.xy for x in left.texts if hasattr(x, "xy")}
    assert [written[x] for x in SITES.site] == [(178, 59.1), (182, 61.1), (180, 60)]
    assert left.collections[-1].get_offsets().tolist() == [[180, 60]]
    assert "<b>" not in audit._repr_html_()


def test_every_way_to_give_sites_keeps_their_names(tmp_path, monkeypatch, capsys):
    names, places = ["Mill", "<b>$Dock"], SITES[["lon", "lat"]].to_numpy()
    assert pf.audit_pf(TOWNS, center_indices=[0, 1], candidates=SITES).center_names == names
    assert pf.audit_pf(TOWNS, places[:2], candidates=SITES).center_names == names
    assert pf.audit_pf(TOWNS, SITES.set_index("site")[:2]).center_names == names
    assert pf.audit_pf(TOWNS, center_indices=[4, 5]).center_names == ["Diss", "Looe"]
    assert pf.audit_pf(TOWNS, np.array([[178.0, 59], [0, 0]])).center_names == ["Diss", 1]
    table = pd.DataFrame([[9, 9, 1], [8, 9, 1], [1, 2, 9]], columns=SITES.site)
    routed = pf.audit_pf(table, center_indices=[0, 1], candidates="precomputed")
    assert (routed.center_names, routed.wanted_names) == (names, ["Farm"])
    assert routed.scene().stand_ins and len(routed.scene().wanted) == 1
    plan = pf.fairest_centers(TOWNS, 2, candidates=places, names="MDF", keep=[0, 1])
    assert (plan.audit.center_names, plan.audit.wanted_names) == (["M", "D"], ["F"])
    monkeypatch.chdir(tmp_path)
    for name, frame in {"towns": TOWNS, "sites": SITES, "open": SITES[["site"]][:2]}.items():
        frame.to_csv(f"{name}.csv", index=False)
    line = "audit towns.csv --centers open.csv --candidates sites.csv --axiom pf --json"
    assert main(line.split()) == 0
    (found,) = json.loads(capsys.readouterr().out)["results"]
    assert (found["center_names"], found["wanted_names"]) == (names, ["Farm"])


def scaled_model():
    return make_pipeline(StandardScaler(), KMeans(2, n_init=1, random_state=0))


@pytest.mark.parametrize(
    "audit",
    [
        lambda X: pf.audit_pf(X, center_indices=[4, 5]),
        lambda X: pf.audit_pf(X[["lat", "lon"]], center_indices=[4, 5], metric="euclidean"),
        lambda X: pf.audit_pf(
            np.radians(X[["lat", "lon"]]).to_numpy(), center_indices=[4], metric="haversine-radians"
        ),
        lambda X: pf.audit_pf(
            X := X.assign(z=X.index % 2)[["z", "lat", "lon"]], scaled_model().fit(X)
        ),
    ],
)
def test_places_make_a_true_map_across_the_date_line(audit):
    scene = audit(TOWNS).scene()
    wanted = np.c_[TOWNS.lon % 360, TOWNS.lat]
    assert scene.view.is_map and scene.view.points[:6] == pytest.approx(wanted)
    assert scene.view.aspect == pytest.approx(2)  # at 60° a degree east is half a degree north


def test_flat_distances_get_no_zone_across_the_date_line():
    scene = pf.audit_prf(TOWNS, center_indices=[4, 5], metric="euclidean").scene()
    assert scene.spare_radius(scene.centers, 1, None) is None


def test_a_map_is_labelled_in_degrees():
    audit = pf.audit_up(TOWNS, center_indices=[4, 5])
    figure = audit_figure([audit.scene()], [audit.summary], titled=False)
    figure.png(100)
    left = figure.axes[0]
    assert left.title.get_window_extent().y1 <= figure.bbox.y1
    across = [x.get_text() for x in left.get_xticklabels()]
    assert across[0][-1] == "E" and "180°" in across and across[-1][-1] == "W"
    assert left.get_aspect() == pytest.approx(2) and not left.yaxis_inverted()


def test_scaled_columns_are_drawn_in_their_own_units():
    X = pd.DataFrame({"age": [20, 22, 60, 64], "pay": [1000, 1200, 9000, 8000]})
    scene = pf.audit_pf(X, scaled_model().fit(X)).scene()
    assert scene.view.axes == ("age", "pay") and scene.view.points[:4] == pytest.approx(
        X.to_numpy()
    )
    assert np.sort(scene.centers, axis=0) == pytest.approx(np.array([[21, 1100], [62, 8500]]))


COUNTING = "prf", "prf-ii", "prf-iii", "mpjr+", "dc-mpjr+", "individual-fairness"


@pytest.mark.parametrize("name", COUNTING)
def test_a_claim_to_centers_is_shown_as_too_few_within_the_radius(name):
    violated = 0
    for seed in seeds(6):
        X = np.random.default_rng(seed).normal(size=(12, 2)) * np.repeat([1, 9], [8, 4])[:, None]
        X = pd.DataFrame(X, columns=["lat", "lon"] if seed % 2 else ["x", "y"])
        X = X.assign(lon=(X.lon + 360) % 360 - 180) if seed % 2 else X
        audit = AXIOMS.find(name, AnyAxiom).audit(X, center_indices=[seed % 9, 9, 10, 11])
        if not audit.coalition:
            continue
        violated, scene, claim = violated + 1, audit.scene(), audit.summary.shortfall
        assert claim.near < claim.seats and {*claim.centers[: claim.near]} == {
            *audit.serving_centers
        }
        assert claim.distances[claim.seats - 1] / claim.radius == pytest.approx(audit.ratio)
        spare = scene.spare_radius(scene.centers, claim.radius * 1.000001, claim.near_all)
        assert np.flatnonzero(spare > 0).tolist() == audit.serving_centers, seed
        assert "owed, but too far" in said(audit) and "site wanted" not in said(audit)
    assert violated


def test_the_prf_picture_has_the_centers_and_the_radius():
    audit = pf.audit_prf([0, 1, 2, 3, 4, 5, 40, 60, 90], [[2], [50], [90]])
    right = audit.plot().axes[1]
    assert right.get_title() == "Owed 2 centers within 5, but has 1"
    drawn = [x.get_offsets().tolist() for x in right.collections[1:]]
    assert drawn == [[[0, 1]], [[45, 2]], [[85, 3]]]
    missing = pf.audit_up([0] * 4, [[0]], k=2).summary.shortfall.rows(9)
    assert [row.distance for row in missing] == [0, math.inf]


def test_the_transferable_core_is_shown_by_its_mean():
    audit = pf.audit_transferable_core([0, 10, 10, 10], [[0]])
    means = [line.get_xdata()[0] for line in audit.plot().axes[1].lines]
    assert means == [7.5, 2.5] and audit.ratio == 3


def test_a_font_is_found_for_any_script(tmp_path, monkeypatch):
    font, pen = FontBuilder(1000), TTGlyphPen(None)
    font.setupGlyphOrder([".notdef", "sign"])
    font.setupCharacterMap({0x12000: "sign"})
    font.setupGlyf({".notdef": pen.glyph(), "sign": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (500, 0), "sign": (500, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Wedges", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "wedges.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    monkeypatch.setattr(fonts, "_font_files", lambda: sorted(map(str, tmp_path.iterdir())))
    monkeypatch.setattr(fonts, "_added", {})
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    people = pf.Instance.from_points([0, 1, 10, 13], ids=["\U00012000", "\U00013000", "c", "d"])
    figure = pf.audit_core(people, [0, 1, 0, 1], loss="max").plot()
    assert figure.png(20)
    families = [x.get_fontfamily()[1:] for x in figure.axes[1].get_yticklabels()]
    assert families == [["Wedges"], []]


def test_a_page_keeps_to_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr(html, "_PAGE_BYTES", 60_000)
    monkeypatch.setattr(html, "_PICTURE_BYTES", 15_000)
    ids = [f"{row}{'<' * 5000}" for row in range(80)]
    people = pf.Instance.from_points(np.arange(80) // 40, ids=ids)
    audit = pf.audit_core(people, np.arange(80) % 2, loss="max")
    summaries = [replace(audit.summary, title=title) for title in "ab"]
    html.write_page(path := tmp_path / "a.html", "x", [audit.scene()] * 2, audit.setting, summaries)
    assert 20_000 < path.stat().st_size <= 60_000 and "of 40; to_frame()" in path.read_text("utf-8")


def test_the_fjr_picture_marks_the_two_losses_that_it_compares():
    audit = pf.audit_fjr([0, 1, 3, 10, 20, 30], [0, 1, 0, 1, 0, 1], loss="max")
    assert audit.coalition == [0, 1, 2]
    assert [line.get_xdata()[0] for line in audit.plot().axes[1].lines] == [17, 3]


def test_without_a_coalition_the_picture_has_the_sizes_and_names_a_few_agents():
    audit = pf.audit_core(TOWNS, list("aaabbb"), weights=[1, 1, 1, 2, 2, 2], quota=10)
    left, right = audit.plot().axes
    assert [bar.get_width() for bar in right.patches] == [6, 3]
    assert [name.get_text() for name in right.get_yticklabels()] == ["b", "a"]
    assert {"Diss", "Looe"} <= {text.get_text() for text in left.texts}


def test_a_repair_shows_who_moved_and_its_page_has_no_spelled_out_line_break(tmp_path):
    repaired = pf.repair([0, 1, 2, 10, 11, 12], list("aabbbb"))
    assert repaired.plot().axes[0].collections[-1].get_offsets()[:, 0].tolist() == [2]
    repaired.report(tmp_path / "a.html")
    assert "1. In all, 1 of 6 agents moved." in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_plan_speaks_of_centers_and_kilometres_and_of_no_infinite_target():
    plan = pf.cheapest_centers(TOWNS, 2, candidates=SITES, target=math.inf)
    assert " km. No plan of 2 centers is cheaper." in said(plan)
    assert "entitled to a center of its own" in said(plan.audit)
    assert "at most inf" not in said(pf.cheapest_clustering([0, 1, 5], 2, target=math.inf))
