"""Names of candidates, lists of agent-site pairs, and the commands for the best centers."""

import json
from pathlib import Path

import pandas as pd
import pytest

import propfair as pf
from propfair.cli.main import main

TOWNS = {"Ash": (0, 500), "Birch": (4, 300), "Cedar": (6, 250), "Dale": (40, 150), "Elm": (90, 120)}
SITES = {"Mill": 0, "Ford": 5, "Moor": 41, "<b>Peak": 88}
PAIRS = [(town, site, abs(x - y)) for town, (x, _) in TOWNS.items() for site, y in SITES.items()]
PEOPLE = [people for _, people in TOWNS.values()]
# The first three towns are owed two centers, and have only one in the cheapest plan of all.
FAIR, COST = ["Mill", "Ford", "<b>Peak"], 300 + 250 + 150 * 35 + 120 * 2
ROUTED = "pairs.csv --candidates precomputed --weights towns.csv"


def write(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("towns.csv", "town,x,population", [(town, *rest) for town, rest in TOWNS.items()])
    write("sites.csv", "site_id,name,x", [(101 + i, *x) for i, x in enumerate(SITES.items())])
    write("pairs.csv", "from_id,to_id,travel_time", PAIRS)
    write("now.csv", "name", [["Mill"], ["Moor"], ["<b>Peak"]])
    rows = [
        (town, people, *(abs(x - y) for y in SITES.values())) for town, (x, people) in TOWNS.items()
    ]
    write("wide.csv", f"town,population,{','.join(SITES)}", rows)

    def run(line, status=0):
        returned = main([*line.split(), "--workers", "1"] if "verify" not in line else line.split())
        out, err = capsys.readouterr()
        assert returned == status, err
        return err if status == 2 else json.loads(out) if "--json" in line else out

    return run


@pytest.mark.parametrize(
    "data",
    [
        "towns.csv --weights population --candidates sites.csv",
        "towns.csv --weights population --candidates pairs.csv",
        "wide.csv --weights population --candidates precomputed",
        ROUTED,
    ],
)
def test_every_form_gives_the_same_named_plan_which_reads_back(run, data):
    plan = run(f"cheapest-centers {data} -k 3 --axiom prf --json -o plan.csv --labels-out who.csv")
    assert (plan["names"], plan["cost"], plan["optimal"]) == (FAIR, COST, True)
    assert pd.read_csv("plan.csv").serves.tolist() == [500, 700, 120]
    assert pd.read_csv("who.csv").cluster.tolist() == ["Mill", "Ford", "Ford", "Ford", "<b>Peak"]
    assert run(f"audit {data} --centers plan.csv --axiom prf --json")["results"][0]["ratio"] == 1
    repaired = run(f"repair-centers {data} --centers now.csv --axiom prf --json")
    assert (repaired["closed_names"], repaired["opened_names"]) == (["Moor"], ["Ford"])
    assert (
        run(f"fairest-centers {data} -k 3 --axiom prf --keep moor --json")["names"] == [*SITES][:3]
    )


def test_a_missed_target_exits_1_and_writes_no_plan(run):
    line = "cheapest-centers towns.csv --weights population --candidates sites.csv -k 3 --axiom prf"
    assert "No plan of 3 centers with the kept" in run(f"{line} --keep 103,104 -o plan.csv", 1)
    assert not Path("plan.csv").exists()
    assert "no candidate is named 'Mil'" in run(f"{line} --keep Mil", 2)
    assert "repair-centers" in run("repair towns.csv --axiom pf", 2)


def test_a_plan_is_reported_and_saved(run):
    run(
        f"repair-centers {ROUTED} --centers now.csv --axiom prf --report plan.html --save plan.json"
    )
    page = Path("plan.html").read_text()
    assert "close Moor; open Ford" in page and "&lt;b&gt;Peak" in page and "<b>" not in page
    assert "Confirmed" in run("verify plan.json")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("InputID,TargetID,Distance", lambda a, s, d: (a, s, d)),
        ("site,minutes,agent", lambda a, s, d: (s, d, a)),
        ("OID,OriginID,DestinationID,DestinationRank,Total", lambda a, s, d: (1, a, s, 2, d)),
        ("Times by car\nfrom,to,km", lambda a, s, d: (a, s, d)),
        ("village,clinic,km", lambda a, s, d: (a, s, d)),
    ],
)
def test_lists_as_routing_tools_write_them(run, header, row):
    write("pairs.csv", header, [row(*pair) for pair in reversed(PAIRS)])
    for data in ROUTED, "towns.csv --weights population --candidates pairs.csv":
        plan = run(f"cheapest-centers {data} -k 3 --axiom prf --json")
        assert (plan["names"], plan["cost"]) == (FAIR[::-1], COST)


def test_a_list_that_starts_from_the_sites(run):
    write("pairs.csv", "origin,destination,km,min", [(s, a, d, 2 * d) for a, s, d in PAIRS])
    line = f"cheapest-centers {ROUTED} -k 3 --axiom prf --json --id destination"
    assert "which column holds the distances (km, min)" in run(line, 2)
    assert run(f"{line} --columns min")["cost"] == 2 * COST
    write("pairs.csv", "origin,destination,km", [(s, a, d) for a, s, d in PAIRS])
    data = "towns.csv --weights population --candidates pairs.csv"
    assert run(f"cheapest-centers {data} -k 3 --axiom prf --json")["cost"] == COST


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (PAIRS[:-1], "lacks the distance from Elm to <b>Peak"),
        ([*PAIRS, PAIRS[0]], "row 22: the pair Ash, Mill is repeated"),
        ([("Ash", "Mill", "NaN"), *PAIRS[1:]], "row 2, column km: the distance is missing"),
        ([("Ash", "Mill", -1), *PAIRS[1:]], "row 2, column km: the distance -1 is negative"),
        ([("", "Mill", 1), *PAIRS[1:]], "row 2: the from is missing"),
        (PAIRS[4:], "Ash"),
    ],
)
def test_a_faulty_list_is_refused(run, pairs, cause):
    write("pairs.csv", "from,to,km", pairs)
    for data in ROUTED, "towns.csv --weights population --candidates pairs.csv":
        assert cause in run(f"cheapest-centers {data} -k 3", 2)


def test_distances_to_candidates_serve_no_axiom_about_the_agents_own(run):
    for axiom in "core", "individual-fairness":
        line = f"audit {ROUTED} --centers now.csv --axiom pf --axiom {axiom}"
        assert f"{axiom} needs the distances between agents" in run(line, 2)
    write("now.csv", "name", [["Ash"]])
    assert "no candidate has the id 'Ash'" in run(f"audit {ROUTED} --centers now.csv", 2)


def test_frames_keep_their_names():
    pairs = pd.DataFrame(PAIRS, columns=["origin", "destination", "km"])
    people = dict(zip(TOWNS, PEOPLE, strict=True))
    towns = pd.DataFrame(TOWNS, index=["x", "people"]).T
    sites = pd.DataFrame({"site": [*SITES], "x": [*SITES.values()]})
    wide = pairs.pivot(index="origin", columns="destination", values="km")[[*SITES]]
    for X, candidates, weights in [
        (pairs, "precomputed", people),
        (pairs.assign(people=pairs.origin.map(people)), "precomputed", "people"),
        (wide, "precomputed", PEOPLE),
        (towns, sites, "people"),
        (towns, sites.set_index("site"), "people"),
    ]:
        given = {"candidates": candidates, "weights": weights}
        plan = pf.cheapest_centers(X, 3, axiom="prf", keep="Ford", **given)
        assert (plan.names, plan.cost) == (FAIR, COST)
        assert plan.to_frame().status.to_dict() == dict(
            zip(FAIR, ["chosen", "kept", "chosen"], strict=True)
        )
        assert pf.audit_prf(X, plan.centers, **given).holds()


def test_numbered_pairs_are_not_taken_for_three_candidates():
    pairs = pd.DataFrame([(a, s, 7 * a + s) for a in range(4) for s in range(2)], columns=[*"abc"])
    with pytest.raises(pf.InputError, match="looks like a list of pairs"):
        pf.fairest_centers(pairs, 1, candidates="precomputed")


def test_spellings_of_a_name_merge_unless_each_has_all_its_pairs(run):
    write("pairs.csv", "from,to,km", [*PAIRS[:-1], ("ELM", "<b>peak.", PAIRS[-1][2])])
    assert run(f"cheapest-centers {ROUTED} -k 3 --axiom prf --json")["cost"] == COST
    pairs = pd.DataFrame([("x", "a", 2), ("x", "A", 1)], columns=["from", "to", "km"])
    assert pf.cheapest_centers(pairs, 1, candidates="precomputed").names == ["A"]


def test_headings_alone_make_no_list_of_pairs(run):
    write("sites.csv", "site,source,x", [(name, "survey", x) for name, x in SITES.items()])
    data = "towns.csv --weights population --candidates sites.csv"
    assert run(f"cheapest-centers {data} -k 3 --axiom prf --json")["names"] == FAIR
    wide = pd.DataFrame({"agent": ["a", "b"], "North": [5, 6], "Center": [1, 2]})
    assert pf.cheapest_centers(wide, 1, candidates="precomputed").names == ["Center"]


def test_a_number_that_names_one_site_and_is_the_position_of_another_is_refused(run):
    rows = [(town, 1 + [*SITES].index(site), km) for town, site, km in PAIRS]
    pairs = pd.DataFrame(rows, columns=["agent", "site", "km"])
    with pytest.raises(pf.InputError, match="3 is the name of one candidate and the position"):
        pf.cheapest_centers(pairs, 1, candidates="precomputed", keep=[3])
    assert pf.cheapest_centers(pairs, 1, candidates="precomputed", keep=["3"]).names == [3]
    line = "cheapest-centers towns.csv --weights population --candidates sites.csv -k 1 --keep 3"
    write("sites.csv", "clinic,x", enumerate(SITES.values(), 1))
    assert "3 could be a position" in run(line, 2)
    write("sites.csv", "id,x", enumerate(SITES.values(), 1))
    assert run(f"{line} --json")["indices"] == [2]


def test_a_site_that_is_listed_twice_keeps_its_name(run):
    rows, towns = [*SITES.items(), ("Mill", 0)], pd.DataFrame(TOWNS, index=["x", "people"]).T
    sites, twice = pd.DataFrame(rows, columns=["site", "x"]), ["Mill", "Mill"]
    for candidates in sites, sites.set_index("site"):
        given = {"candidates": candidates, "weights": "people"}
        assert pf.cheapest_centers(towns, 2, keep=twice, **given).names == twice
        assert pf.repair_centers(towns, center_indices=twice, target=99, **given).names == twice
    with pytest.raises(pf.InputError, match="2 candidates are named 'a'"):
        pf.cheapest_centers([0, 1, 2], 1, names="aab", keep="a")
    write("sites.csv", "site,x", [*enumerate(SITES.values(), 1), (1, 0)])
    data = "towns.csv --weights population --candidates sites.csv --target inf --json"
    assert run(f"cheapest-centers {data} -k 3 --keep 1,3,1 -o p.csv")["names"] == [1, 3, 1]
    assert run(f"repair-centers {data} --centers p.csv")["names"] == [1, 3, 1]


def test_weights_by_position_are_refused_where_pairs_give_no_order():
    pairs = pd.DataFrame(PAIRS[::-1], columns=["origin", "destination", "km"])
    for weights in PEOPLE, pd.Series(PEOPLE):
        with pytest.raises(pf.InputError, match="gives its agents no order"):
            pf.audit_pf(pairs, center_indices=[0], candidates="precomputed", weights=weights)


def test_pairs_under_other_headings_are_not_taken_for_candidates():
    pairs = pd.DataFrame(PAIRS, columns=["town", "site", "km"])
    pairs["people"] = pairs.town.map(dict(zip(TOWNS, PEOPLE, strict=True)))
    numbered = pairs.assign(town=pairs.town.factorize()[0], site=pairs.site.factorize()[0])
    asked = {"axiom": "prf", "candidates": "precomputed", "weights": "people"}
    for frame in (
        pairs.rename(columns={"site": "clinic"}),
        numbered,
        numbered[["site", "town", "km", "people"]],
        numbered.rename(columns={"town": "agent"}).set_index(["agent", "site"]),
    ):
        assert pf.cheapest_centers(frame, 3, **asked).cost == COST
    with pytest.raises(pf.InputError, match="looks like a list of pairs"):
        pf.cheapest_centers(numbered.rename(columns={"site": "clinic"}), 3, **asked)
    for frame in pairs[["site", "town", "km"]], pairs.set_index(["town", "site"])[["km"]]:
        assert pf.cheapest_centers(frame, 1, candidates="precomputed").names == ["Ford"]
