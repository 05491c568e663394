"""Repairs, plans and frontiers say what was asked, in the user's own names."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import propfair as pf
from propfair.cli.main import main
from propfair.instances.interval import Interval

LINE = [0, 1, 2, 10, 11, 50]
HOMES = pd.DataFrame({"x": [0, 1, 2, 10, 11, 13], "y": [0, 1, 0, 1, 0, 1]})
SITES = pd.DataFrame({"x": [0, 1, 11, 12], "y": [0, 3, 1, 0]}, index=[f"Site {x}" for x in "ABCD"])
SHOPS = pd.DataFrame({"a__b": LINE, "size": [1, 2, 1, 8, 9, 9], "town": [*"nnnsss"], "note": "-"})
PAIRS = np.array([(i, j, 1.5 + abs(2 * i - 3 * j)) for i in range(6) for j in range(4)])


def said(result):
    return " ".join(str(result).split())


def fitted(*steps):
    return make_pipeline(*steps, KMeans(2, n_init=1, random_state=0)).fit(SHOPS)


@pytest.mark.parametrize(
    "solve",
    [
        lambda target: pf.repair(LINE, [0, 0, 0, 0, 0, 1], loss="max", target=target),
        lambda target: pf.cheapest_clustering(LINE, 2, loss="max", target=target),
        lambda target: pf.cheapest_centers(LINE, 2, keep=[0, 1], target=target),
        lambda target: pf.repair_centers(LINE, center_indices=[0, 1], target=target),
    ],
)
def test_a_target_that_is_met_comes_before_the_ratio(solve, tmp_path, monkeypatch):
    monkeypatch.setattr("propfair.report.html._encoded", lambda *_: "")
    result = solve(20)
    assert result.reached and result.audit.verdict == "violated"
    result.report(tmp_path / "a.html")
    page, title = (tmp_path / "a.html").read_text(), result.plot().subfigs[0].get_suptitle()
    assert '<td class="target-met">target met</td>' in page and "target met, ratio" in title
    for text in said(result), page.split("</style>")[1]:
        assert text.index("target") < text.index("no entitled group gains by a larger factor")
    assert "violated" not in said(result) + repr(result) + title + page.split("</style>")[1]
    with pytest.raises(pf.InputError, match="a target must be"):
        solve(0.5)


def test_no_target_or_a_missed_one_leaves_the_verdict():
    for target in math.inf, 1.5:
        plan = pf.cheapest_centers([0, 1, 10, 13], 2, keep=[0, 1], target=target)
        assert "ratio 4, violated" in said(plan) and "target" not in said(plan)


@pytest.mark.parametrize("wrap", [lambda step: step, make_union])
def test_new_rows_need_only_the_columns_that_are_used(wrap):
    model = fitted(wrap(make_column_transformer((StandardScaler(), [0, 1]))))
    repaired = pf.repair(SHOPS, model, loss="max", target=9)
    assert repaired.predict(SHOPS[["size", "a__b"]]).tolist() == repaired.predict(SHOPS).tolist()
    with pytest.raises(pf.InputError, match="size"):
        repaired.predict(SHOPS[["a__b", "town"]])


def test_columns_are_shown_without_the_names_of_steps():
    steps = (StandardScaler(), ["a__b", "size"]), (OneHotEncoder(), ["town"])
    audit = pf.audit_core(SHOPS, fitted(make_column_transformer(*steps)), loss="max")
    assert "Columns: a__b, size, town_n, town_s" in said(audit)
    assert audit.columns[0] == audit.to_dict()["columns"][0] == "standardscaler__a__b"
    twice = make_column_transformer((StandardScaler(), ["size"]), (MinMaxScaler(), ["size"]))
    audit = pf.audit_core(SHOPS, fitted(twice), loss="max")
    assert "Columns: standardscaler__size, minmaxscaler__size" in said(audit)


def test_closed_and_opened_sites_are_drawn():
    plan = pf.repair_centers(HOMES, SITES[:2], candidates=SITES)
    assert (plan.closed_names, plan.opened_names) == (["Site B"], ["Site C"])
    left = plan.plot().axes[0]
    assert {x.get_text(): x.xy for x in left.texts}["Site B"] == (1, 3)
    opened, closed = (x.get_offsets().tolist() for x in left.collections[-2:])
    assert (opened, closed) == ([[11, 1]], [[1, 3]]) and left.get_ylim()[1] > 3


def test_sites_and_weights_read_well():
    given = {"candidates": SITES, "weights": [10_000] * 6}
    text = said(pf.audit_prf(HOMES, SITES.iloc[[0]], k=4, **given))
    assert "nearest to Site A (" in text and "10,000" in text and "10000" not in text
    assert "would be at Site A, Site B." in text
    assert "Site A 30,000" in said(pf.cheapest_centers(HOMES, 2, **given))


def test_centers_keep_their_names_among_the_agents(tmp_path, capsys):
    plan = pf.repair_centers(HOMES, SITES[:2], candidates="agents+centers", keep="Site A")
    assert (plan.closed_names, plan.names) == (["Site B"], [4, "Site A"])
    numbered = pf.repair_centers(HOMES, SITES[:2].set_axis([4, 7]), candidates="agents+centers")
    assert numbered.closed_names == ["center 7"]
    HOMES.to_csv(homes := tmp_path / "homes.csv", index=False)
    SITES[:2].to_csv(sites := tmp_path / "sites.csv", index_label="name")
    given = ["--centers", str(sites), "--candidates", "agents+centers", "--keep", "Site A"]
    assert main(["repair-centers", str(homes), *given]) == 0
    assert "close Site B;" in said(capsys.readouterr().out)


@pytest.mark.parametrize("form", ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y"])
def test_dates_that_name_the_month_are_dates(form):
    days = pd.date_range("2021-03-14", periods=6, freq="-40D")

    def by_day(column):
        data = SHOPS.assign(day=column)
        model = fitted(make_column_transformer((StandardScaler(), ["size"])))
        return pf.wronged_agents(data, model, loss="max").to_frame(by="day")

    assert by_day(days.strftime(form)).equals(by_day(days))


def test_a_frontier_tells_proven_costs_from_the_best_found():
    def key(frontier):
        return {x.get_text() for x in frontier.plot().legends[0].get_texts()}

    proven = pf.frontier(LINE, 2, loss="max", targets=[1])
    assert "best found" not in said(proven) + "".join(key(proven))
    fair, free = proven.outcomes
    bounds = Interval(free.cost, fair.cost)
    hasty = replace(proven, outcomes=[replace(fair, interval=bounds, costs=bounds), free])
    assert "9.410 best found; none is under 110.8" in said(hasty)
    assert "not proven least" in said(hasty)
    assert {"proven cheapest", "best found: a cheaper one may exist"} < key(hasty)


@pytest.mark.parametrize("pairs", [PAIRS, PAIRS.tolist(), PAIRS[:-1, [1, 0, 2]].astype(int) + 1])
def test_a_bare_array_of_pairs_is_refused(pairs, tmp_path, capsys):
    for X, candidates in (pairs, "precomputed"), (HOMES, pairs), (HOMES.assign(z=0.5), pairs):
        with pytest.raises(pf.InputError, match=r'list of pairs.*"agent", "site", "distance"'):
            pf.cheapest_centers(X, 2, candidates=candidates)
    np.save(path := tmp_path / "pairs.npy", pairs)
    assert main(["cheapest-centers", str(path), "-k", "2", "--candidates", "precomputed"]) == 2
    assert "list of pairs" in capsys.readouterr().err


def test_both_ways_out_of_a_bare_array_work():
    named = pd.DataFrame(PAIRS, columns=["agent", "site", "distance"])
    assert pf.cheapest_centers(named, 2, candidates="precomputed").instance.n == 6
    wide = pd.DataFrame(PAIRS, columns=[*"abc"]).rename(index="home {}".format)
    wide = wide.reset_index(names="id")
    assert pf.cheapest_centers(wide, 2, candidates="precomputed").instance.n == 24
