"""Commands and reports under weights, other quotas and directed distances."""

import json

import numpy as np
import pandas as pd
import pytest
from seeds import seeds

import propfair as pf
from propfair.cli.main import main

TOWNS = "town,km,people,zone\nAlba,0,900,w\nBra,1,500,e\nCuneo,10,200,w\nDro,13,800,e\nEr,50,0,n\n"
MINDS = ",a,b,c,d\na,0,1,5,6\nb,4,0,2,9\nc,7,3,0,1\nd,8,2,6,0\n"
KM, PEOPLE, ZONES = [0, 1, 10, 13], [900, 500, 200, 800], [*"wewe"]


@pytest.fixture
def run(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved(TOWNS, "towns.csv")
    saved(MINDS, "minds.csv")
    saved("0\n1\n0\n1\n", "labels.csv")

    def command(line, status=0):
        capsys.readouterr()
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else " ".join((out + err).split())

    return command


AUDIT = "audit towns.csv --labels zone --weights people --axiom core --loss max"


def test_a_weighted_audit_counts_by_weight(run, tmp_path):
    text = run(f"{AUDIT} --out rows.csv --report page.html --save saved.json")
    assert "n = 5 rows, total weight = 2,400, k = 2 (inferred" in text
    assert "quota = 1,200 (Hare)" in text and "Only" not in text
    found = run(f"{AUDIT} --json")
    assert (found["total_weight"], found["quota"], found["quota_rule"]) == (2400, 1200, "hare")
    (result,) = found["results"]
    alba, bra = result["coalition_weights"]
    assert (result["ratio"], result["coalition_ids"]) == (10, ["Alba", "Bra"])
    assert result["coalition_weight"] == alba + bra >= 1200
    assert f"{alba + bra:,} agents from 2 rows could" in text
    assert f"cluster w ({alba} of 1,100), cluster e ({bra} of 1,300)" in text
    assert pd.read_csv("rows.csv").weight.tolist() == [alba, bra]
    page = (tmp_path / "page.html").read_text()
    assert "1,200 or more agents, one k-th of the total weight" in page and "<td>900</td>" in page
    run("verify saved.json")


@pytest.mark.parametrize(
    ("weights", "quota", "setting", "entitled"),
    [
        (None, "hare", "quota = 2, metric", "2 or more agents, one k-th of everyone, is"),
        (None, "droop", "quota = 2 (Droop)", "2 or more agents, over one (k+1)-th of everyone"),
        (None, 3, "quota = 3 (as given)", "3 or more agents is"),
        ([0.5, 1, 2, 1], "hare", "quota = 2.25 (Hare)", "agents who weigh at least 2.25 in all"),
        ([0.5, 1, 2, 1], "droop", "quota > 1.5 (Droop)", "agents who weigh more than 1.5 in all"),
    ],
)
def test_the_quota_in_words(weights, quota, setting, entitled):
    audit = pf.audit_pf(KM, center_indices=[0, 2], weights=weights, quota=quota)
    assert setting in str(audit) and entitled in audit.setting.entitlement
    assert ("quota_rule" in audit.to_dict()) == ((weights, quota) != (None, "hare"))


def test_a_whole_row_has_the_weight_that_was_given():
    audit = pf.audit_pf(KM, center_indices=[2, 3], weights=[0.3, 0.6, 0.3, 0.3])
    assert audit.to_frame().weight.tolist() == audit.coalition_weights == [0.3, 0.6]
    assert "2 rows with a weight of 0.9 could" in str(audit)


def test_the_quota_reaches_every_command(run):
    for quota, size in (("droop", 801), ("1500", 1500), ("2500", 2500)):
        found = run(f"{AUDIT} --quota {quota} --json")
        expected = pf.audit_core(KM, ZONES, loss="max", weights=PEOPLE, quota=size)
        assert (found["quota"], str(found["results"][0]["ratio"])) == (size, str(expected.ratio))
    weighted = "towns.csv --weights people"
    assert run(f"cohesive {weighted} -k 2 --quota droop --loss max --json")["size"] == 801
    assert run(f"cohesive {weighted} --size 1000 --loss max --json")["value"] == 1
    assert "quota 801" in run(f"export {weighted} --labels zone --quota droop -o model.lp")
    run(f"{AUDIT} --quota droop --save saved.json")
    assert run("audit saved.json --axiom core --loss max --json")["quota"] == 801
    for quota in ("0.5", "hair"):
        assert "hare, droop or a number from 1 up" in run(f"{AUDIT} --quota {quota}", 2)


def test_the_quota_reaches_the_algorithms(run):
    data = "towns.csv --weights people -k 2"
    for name in ("greedy-capture", "greedy-cohesive", "line", "sear", "greedy-capture-centers"):
        assert run(f"cluster {data} --with {name} --json")["labels"][0] in (0, 1)
    found = run(f"cluster {data} --quota 2300 --json")
    assert (found["quota"], len(set(found["labels"]))) == (2300, 1)
    assert "below Hare's" in run(f"cluster {data} --quota droop", 2)
    text = run(f"audit {data} --with greedy-capture --quota droop --axiom core --loss max")
    assert "ran at Hare's" in text and "quota = 801 (Droop)" in text
    run(f"audit {data} --with sear --quota droop --axiom prf --require 1")
    line = "repair towns.csv --weights people --labels zone -k 3 --loss max --json --quota"
    assert run(f"{line} 2500")["moved"] == [] != run(f"{line} 1200")["moved"]


def test_greedy_capture_of_centers_serves_the_droop_quota():
    for seed in seeds(30):
        random = np.random.default_rng(seed)
        points, k = random.integers(0, 4, (9, 1)) ** 3, int(random.integers(1, 5))
        asked = {"weights": random.integers(1, 5, 9) / (1 + seed % 2), "quota": "droop"}
        centers = pf.greedy_capture_centers(points, k, **asked)
        assert len(centers.indices) <= k and pf.audit_pf(points, centers, **asked).holds(2.4143)
    with pytest.raises(pf.InputError, match="more than k = 1 balls could open"):
        pf.greedy_capture_centers(KM, 1, quota=2)


def test_the_least_quota_is_where_the_verdict_changes(run, saved):
    saved("km\n0\n1\n", "centers.csv")
    for given in ("--labels zone --axiom core --loss max", "--centers centers.csv --axiom pf"):
        line = f"towns.csv --weights people {given}"
        least = run(f"least-quota {line} --json")["value"]
        assert f"is {least:,}." in run(f"least-quota {line}")
        run(f"audit {line} --require 1 --quota {least}")
        run(f"audit {line} --require 1 --quota {least - 1}", 1)
    assert "looks for the quota" in run(f"least-quota {line} --quota 5", 2)


def test_compare_keeps_the_weights_of_whole_data():
    result = pf.compare(KM, 2, weights=PEOPLE, quota="droop", workers=1)
    assert "4 rows of total weight 2,400 at the Droop quota" in repr(result)
    found = {(row.algorithm, row.measure, row.loss): row.upper for row in result.measurements}
    labels = pf.greedy_capture(KM, 2, weights=PEOPLE)
    expected = pf.audit_core(KM, labels, k=2, weights=PEOPLE, quota="droop")
    assert found["greedy-capture", "core", "average"] == expected.ratio
    assert found["sear", "prf", ""] == 1


def test_a_file_of_weights_is_not_overwritten(run, saved):
    saved("2\n1\n1\n3\n", "w.csv")
    line = "audit minds.csv --directed --labels labels.csv --weights w.csv --out w.csv"
    assert "is an input" in run(line, 2)


def test_a_directed_audit_says_so_and_is_drawn(run):
    line = "audit minds.csv --directed --labels labels.csv --axiom core --loss max"
    assert "metric: precomputed, directed" in run(f"{line} --plot picture.png")
    found = run(f"{line} --json")
    assert found["directed"] and found["results"][0]["fraction"] == "7/3"  # c: from 7 to 3
    minds = pf.load_dataset("minds.csv", directed=True).instance
    both_ways = pf.Instance.from_distances((minds.matrix + minds.matrix.T) / 2)
    views = [pf.audit_core(X, [0, 1, 0, 1]).scene().view.points[:4] for X in (minds, both_ways)]
    assert views[0] == pytest.approx(views[1])
