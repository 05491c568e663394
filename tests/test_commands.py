"""The commands audit, cluster, cohesive and export, as a user runs them."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import oracle
import pandas as pd
import pytest

import propfair as pf
from propfair.audit.deviation import Deviation
from propfair.audit.schedule import audit_all, share_bounds
from propfair.cli.main import build_app, main

# The first two agents are 1 apart, but each has a far agent in its cluster.
PEOPLE = "name,x,city,cluster\nann,0,Rome,a\nbob,1,Oslo,b\ncy,10,Rome,a\ndee,13,Oslo,b\n"
TOWNS = "id,x,y\na,0,0\nb,0,10\nc,1,0\nd,9,40\ne,9,50\nf,8,45\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("people.csv").write_text(PEOPLE)
    Path("towns.csv").write_text(TOWNS)

    def run(line, status=0):
        returned = main(line.split())
        out, err = capsys.readouterr()
        assert returned == status, err
        err = "".join(line for line in err.splitlines(True) if not line.startswith("Compiling"))
        if status == 2 or not out:
            return err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return run


def ratios(report):
    return {(result["axiom"], result["loss"]): result["ratio"] for result in report["results"]}


def test_audit_reports_both_axioms_under_both_losses(run):
    report = run("audit people.csv --labels cluster --json")
    assert [report[key] for key in ("n", "k", "quota", "columns")] == [4, 2, 2, ["x"]]
    assert ratios(report) == {(a, x): 10 for a in ("core", "fjr") for x in ("average", "max")}
    first = report["results"][0]
    assert (first["coalition"], first["coalition_ids"]) == ([0, 1], ["ann", "bob"])
    assert (first["loss_before"], first["loss_after"]) == ([5, 6], [0.5, 0.5])


def test_the_text_explains_the_violation(run):
    text = " ".join(run("audit people.csv --labels cluster --axiom core --loss max").split())
    for part in ("n = 4, k = 2 (inferred", "quota = 2", "Columns: x", "Left out as text: city"):
        assert part in text
    for part in ("ratio 10, violated", "cluster a (1 of 2)", "ann a 10 1 10", "bob b 12 1 12"):
        assert part in text


def test_infinity_and_an_unfinished_search_are_strict_json(run):
    Path("twins.csv").write_text("x,cluster\n0,0\n0,1\n5,0\n5,1\n")
    assert set(ratios(run("audit twins.csv --labels cluster --json")).values()) == {"inf"}
    for result in run("audit iris --with kmeans -k 5 --time-limit 0 --json")["results"]:
        assert (result["ratio"], result["optimal"]) == (None, False)


@pytest.mark.parametrize(("alpha", "status"), [("10", 0), ("19/2", 1), ("1", 1)])
def test_require_sets_the_status_and_still_gives_the_ratio(run, alpha, status):
    report = run(f"audit people.csv --labels cluster --require {alpha} --json", status)
    assert set(ratios(report).values()) == {10}


@pytest.mark.parametrize(
    ("line", "status", "start"),
    [
        ("people.csv --labels cluster --require 10", 0, "passed: every ratio is proven"),
        ("people.csv --labels cluster --require 9", 1, "failed: the ratio is above 9 for Core"),
        ("iris --with kmeans -k 5 --time-limit 0 --require 100", 1, "undecided: the ratio is not"),
    ],
)
def test_require_gives_its_outcome_in_one_line(run, capsys, line, status, start):
    assert main(f"audit {line} --json".split()) == status
    out, err = capsys.readouterr()
    assert len(json.loads(out)["results"]) == 4
    lines = [text for text in err.splitlines() if "--require" in text]
    assert lines == err.splitlines()[-1:] and lines[0].startswith(f"--require {start}")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("audit absent.csv --labels x", "not a file"),
        ("audit people.csv", "give a clustering"),
        ("audit people.csv --labels group", "no column 'group'"),
        ("audit people.csv --labels cluster -k 1", "more than k"),
        ("audit people.csv --labels cluster -k 5", "from 1 to n"),
        ("audit people.csv --labels cluster --columns x,city", "row 2, column city"),
        ("audit people.csv --labels cluster --with kmeans", "not both"),
        ("audit people.csv --labels cluster --axiom prf", "--centers"),
        ("audit people.csv --labels cluster --axiom envy", "unknown axiom"),
        ("audit people.csv --labels cluster --solver magic", "unknown solver"),
        ("audit towns.csv --with kmeans -k 2 --metric magic", "magic"),
        ("audit people.csv --labels cluster --require 0.5", "--require"),
        ("audit people.csv --labels cluster --time-limit -1", "time limit"),
        ("audit people.csv --labels cluster --plot a.doc", ".png"),
        ("audit people.csv --labels cluster --report absent/a.html", "does not exist"),
        ("audit people.csv --labels cluster --save a.json", "one audit"),
        ("audit people.csv --with kmeans", "-k"),
        ("audit people.csv --with absent:f -k 2", "cannot load"),
        ("audit people.csv --with greedy-capture -k 2 --axiom prf", "no centers"),
        ("audit towns.csv --centers people.csv", "wrong dimensions"),
        ("audit towns.csv --with kmeans -k 2 --axiom prf --candidates agents", "not one of"),
        ("cluster people.csv --with magic -k 2", "unknown algorithm"),
        ("cohesive people.csv", "--size"),
        ("export people.csv --labels cluster -o a.txt", ".lp"),
    ],
)
def test_bad_input_gets_one_line(run, line, cause):
    message = run(line, status=2)
    assert message.count("\n") == 1
    assert cause in message


@pytest.mark.parametrize(
    "line",
    [
        "audit people.csv --labels cluster --out ./people.csv",
        "audit people.csv --labels cluster --report link.html",
        "audit iris --labels people.csv --out people.csv",
        "audit towns.csv --centers people.csv --out people.csv",
        "cluster people.csv -k 2 --out people.csv",
        "cluster towns.csv -k 2 --with sear --candidates people.csv --centers-out people.csv",
        "cohesive people.csv -k 2 --out people.csv",
        "export people.csv --labels cluster --out link.lp",
    ],
)
def test_no_command_overwrites_its_input(run, line):
    Path("link.html").symlink_to("people.csv")
    Path("link.lp").hardlink_to("people.csv")
    assert "is an input" in run(line, status=2)
    assert Path("people.csv").read_text() == PEOPLE


@pytest.mark.parametrize(
    "algorithm", ["kmeans", "kmedoids", "greedy-capture", "greedy-cohesive", "sear", "fairest"]
)
def test_written_labels_audit_like_the_algorithm(run, algorithm):
    run(f"cluster towns.csv --with {algorithm} -k 2 --out labels.csv")
    assert Path("labels.csv").read_text() == run(f"cluster towns.csv --with {algorithm} -k 2")
    assert pd.read_csv("labels.csv").groupby("cluster")["id"].sum().sort_values().tolist() == [
        "abc",
        "def",
    ]
    direct = run(f"audit towns.csv --with {algorithm} -k 2 --axiom core,fjr --json")
    assert ratios(run("audit towns.csv --labels labels.csv --json")) == ratios(direct)


def test_an_algorithm_of_ones_own_is_audited_with_the_k_asked_for(run):
    Path("lump.py").write_text("def cluster(instance, k):\n    return ['all'] * instance.n\n")
    report = run("audit towns.csv --with lump:cluster -k 2 --json")
    assert (report["k"], report["results"][0]["verdict"]) == (2, "violated")
    assert "Only 1 of the k = 2 clusters are used." in report["notes"]


@pytest.mark.parametrize(
    "text", ["x,y\n0,0\n1,1\n", "0,0\n1,1\n", "cluster;Y;X\n0;0;0\n1;1;1\n", ",0,1\n0,0,0\n1,1,1\n"]
)
def test_centers_are_standardised_with_the_data(run, text):
    Path("centers.csv").write_text(text)
    points = pd.read_csv("towns.csv", index_col=0).to_numpy()
    mean, deviation = points.mean(axis=0), points.std(axis=0)
    expected = pf.audit_prf((points - mean) / deviation, ([[0, 0], [1, 1]] - mean) / deviation)
    found = ratios(run("audit towns.csv --centers centers.csv --standardize --json"))
    assert [axiom for axiom, _ in found] == ["prf", "pf", "up"]
    assert found["prf", None] == pytest.approx(expected.ratio) != 1


@pytest.mark.parametrize("data", ["towns.csv --standardize", "matrix.csv --metric precomputed"])
@pytest.mark.parametrize("candidates", ["", "--candidates names.csv"])
def test_the_centers_of_sear_satisfy_prf_when_read_back(run, data, candidates):
    towns = pd.read_csv("towns.csv", index_col=0)
    distances = abs(towns.to_numpy()[:, None] - towns.to_numpy()).sum(axis=2)
    pd.DataFrame(distances, towns.index, towns.index).to_csv("matrix.csv")
    Path("names.csv").write_text("id\nb\nc\ne\n")
    run(f"cluster {data} --with sear -k 2 {candidates} --centers-out centers.csv")
    for centers in ("--centers centers.csv", "--with sear -k 2"):
        result = run(f"audit {data} {centers} {candidates} --json")["results"][0]
        assert (result["axiom"], result["ratio"], result["discrete"]) == (
            "prf",
            1,
            bool(candidates),
        )


def test_every_axiom_runs_on_kmeans(run):
    axioms = "core,fjr,prf,pf,up,mpjr+,dc-mpjr+,individual-fairness,transferable-core"
    axioms += ",prf-ii,prf-iii"
    report = run(f"audit towns.csv --with kmeans -k 3 --axiom {axioms} --loss max --json")
    assert [result["axiom"] for result in report["results"]] == axioms.split(",")
    assert all(result["optimal"] for result in report["results"])


def test_a_saved_audit_verifies_and_serves_as_data(run):
    run("audit people.csv --labels cluster --axiom core --loss max --save audit.json")
    run("verify audit.json")
    assert set(ratios(run("audit audit.json --json")).values()) == {10}


def test_cohesive(run):
    found = run("cohesive people.csv --size 3 --loss max --json")
    assert (found["value"], found["member_ids"]) == (10, ["ann", "bob", "cy"])
    assert "value 0.5 (1/2)" in run("cohesive people.csv -k 2")


@pytest.mark.filterwarnings("ignore:PULP_CBC_CMD is deprecated")
@pytest.mark.parametrize(("alpha", "feasible"), [("9.5", True), ("10", False)])
@pytest.mark.parametrize("question", ["--loss max", "--loss average", "--axiom fjr"])
def test_an_exported_model_is_feasible_just_below_the_ratio(run, question, alpha, feasible):
    import pulp

    run(f"export people.csv --labels cluster {question} --alpha {alpha} --out model.mps")
    _, problem = pulp.LpProblem.fromMPS("model.mps")
    problem.solve(pulp.PULP_CBC_CMD(msg=False))
    assert (problem.sol_status == pulp.LpSolutionOptimal) == feasible


@pytest.mark.parametrize(
    "question", ["--with kmeans -k 2 --axiom prf", "--axiom cohesion -k 2 --below 9"]
)
def test_other_models_export(run, question):
    assert "feasible" in run(f"export towns.csv {question} --out model.lp")
    assert "Subject To" in Path("model.lp").read_text()


def test_ctrl_c_prints_what_is_known_and_writes_nothing(run, monkeypatch):
    prepare = Deviation.prepare

    def interrupt_fjr(objective, effort):
        if objective.rule.shared:
            raise KeyboardInterrupt
        prepare(objective, effort)

    monkeypatch.setattr(Deviation, "prepare", interrupt_fjr)
    report = run("audit people.csv --labels cluster --json --out members.csv", status=130)
    core, fjr = report["results"]
    assert (core["ratio"], fjr["ratio"], fjr["interrupted"], fjr["upper"]) == (10, None, True, 10)
    assert not Path("members.csv").exists()


def test_an_audit_that_ran_out_gets_the_time_that_others_left():
    limits = []

    def job(needs):
        def audit(alpha, time_limit):
            limits.append(round(time_limit, -4))
            enough = None if time_limit > needs else 0
            return pf.audit_core([0, 1, 10, 13], [0, 1, 0, 1], time_limit=enough)

        return audit

    assert [audit.ratio for audit in audit_all([job(7e5), job(0)], None, 1e6).audits] == [10, 10]
    assert limits == [5e5, 1e6, 1e6]


@pytest.mark.parametrize("line", [[0, 2, 10, 13], [0, 2, 10, 13.0]])
def test_an_unfinished_core_audit_takes_the_witness_of_fjr(line):
    jobs = [
        lambda **_: pf.audit_core(line, [0, 1, 0, 1], loss="max", time_limit=0),
        lambda **_: pf.audit_fjr(line, [0, 1, 0, 1], loss="max"),
    ]
    core, _ = audit_all(jobs, None, 60).audits
    assert (core.axiom, core.lower, core.coalition, core.verdict) == ("core", 5, [0, 1], "violated")


@pytest.mark.parametrize("unfinished", ["core", "fjr"])
def test_audits_that_share_bounds_keep_their_ratios_inside(unfinished):
    for seed in range(60):
        matrix, labels, k = oracle.random_case(seed)
        instance, audits = pf.Instance.from_distances(matrix), []
        for axiom, loss in product(["core", "fjr"], ["average", "max"]):
            audit, limit = getattr(pf, f"audit_{axiom}"), 0 if axiom == unfinished else None
            audits.append(audit(instance, labels, k=k, loss=loss, time_limit=limit))
        for shared in share_bounds(audits):
            ratio = oracle.optima(oracle.distance_loss(matrix, shared.loss), labels, k)[
                shared.axiom
            ]
            lower, upper = shared.interval
            slack = 1 if instance.exact else 1 + 3e-9
            assert lower <= ratio * slack and ratio <= upper * slack, seed


def test_help_lists_the_commands_without_importing_numpy():
    code = (
        "import sys; from propfair.cli.main import main; main(['--help']);"
        "assert 'numpy' not in sys.modules"
    )
    text = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert all(f"  {command.name} " in text for command in build_app().registered_commands)
