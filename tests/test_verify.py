"""The referee's checker, on typed files and on what audits save."""

import ast
import itertools
import json
import math
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from oracle import random_case

import propfair as pf
from propfair import verify as referee
from propfair.audit.certificates import instance_certificate, write_certificate
from propfair.cli.main import main
from propfair.instances.interval import Interval
from propfair.reading.files.saved import read_certificate
from propfair.verify import Refused, Refuted, verify

LINE = [0, 3, 5, 1000]
FILE = {
    "format": 1,
    "claim": "instance-value",
    "axiom": "core",
    "losses": ["average"],
    "k": 2,
    "value": "40/27",
    "distances": [[abs(a - b) for b in LINE] for a in LINE],
    "counts": [1, 4, 4, 1],
}


def run(tmp_path, capsys, file, *options):
    path = tmp_path / "claim.json"
    path.write_text(file if isinstance(file, str) else json.dumps(file))
    status = main(["verify", str(path), *options])
    text = "".join(capsys.readouterr())
    assert referee.main([str(path)]) == status  # the copied checker agrees
    capsys.readouterr()
    return status, text


def with_entry(a, b, distance, mirrored=True):
    rows = [list(row) for row in FILE["distances"]]
    rows[a][b] = distance
    rows[b][a] = distance if mirrored else rows[b][a]
    return FILE | {"distances": rows}


def without(*names):
    return {name: value for name, value in FILE.items() if name not in names}


@pytest.mark.parametrize(
    "file, status, words",
    [
        (FILE, 0, "is 40/27"),
        ("\ufeff" + json.dumps(FILE), 0, "exact"),
        (without("distances") | {"points": LINE}, 0, "exact"),
        (without("value") | {"lower": "1.48"}, 0, "is 40/27"),
        (FILE | {"value": 40 / 27}, 0, "relative 1e-08"),
        (FILE | {"value": "4000000000001/2700000000000"}, 1, "has ratio 40/27"),
        (FILE | {"value": "3999999999999/2700000000000"}, 1, "is above"),
        (FILE | {"value": "1"}, 1, "is above"),
        (FILE | {"value": "0"}, 1, "is above"),
        (FILE | {"value": "inf"}, 1, "has ratio"),
        (FILE | {"k": 3}, 1, "has ratio"),
        (with_entry(0, 2, 6), 1, "triangle inequality"),
        (with_entry(0, 1, 4, mirrored=False), 1, "differs from column"),
        (with_entry(1, 1, 1), 1, "row 1"),
        (without("distances", "counts") | {"points": list(range(40))}, 2, "too large"),
        (FILE | {"counts": [300, 300, 300, 1]}, 2, "too large"),
        (FILE | {"counts": [8, 8, 8, 8], "k": 12}, 2, "too large"),
        (FILE | {"counts": [1, 4, 4]}, 2, "one count"),
        (FILE | {"counts": [1, 4, -4, 1]}, 2, "count"),
        (FILE | {"losses": []}, 2, "losses"),
        (FILE | {"axiom": "prf"}, 2, "axiom"),
        (FILE | {"format": 3}, 2, "later propfair"),
        (FILE | {"value": "1/0"}, 2, "malformed"),
        (with_entry(0, 1, None), 2, "not a number"),
        (without("value"), 2, "claims no value"),
        (without("k"), 2, "lacks 'k'"),
        ("[1, 2]", 2, "malformed"),
        ("{", 2, "not JSON"),
    ],
)
def test_confirms_refutes_or_refuses(tmp_path, capsys, file, status, words):
    got, text = run(tmp_path, capsys, file)
    assert got == status and words in text


LABELS = {"format": 1, "claim": "clustering-ratio", "axiom": "core", "losses": ["max"], "k": 2}
MANY = LABELS | {"points": list(range(40)), "labels": [0, 1] * 20}
TINY = LABELS | {"points": [[0, y * 1e-170] for y in (0, 1, 5, 6)], "labels": [0, 1, 0, 1]}
PRF = {"format": 1, "claim": "centers-ratio", "axiom": "prf", "k": 2, "points": [0, 0, 10, 10]}
SITES = {"centers": [0, 2], "candidates": [0, 1, 2], "value": 1}
SMALL = LABELS | {"points": [0, 1, 10, 13], "labels": [0, 1, 0, 1], "value": 10}
TABLE = LABELS | {"losses": ["arbitrary"], "k": 1, "labels": [0], "counts": [1]}


@pytest.mark.parametrize(
    "file, error, words",
    [
        (LABELS | {"points": [0, 1, 5, 9], "labels": [0, 1, 2, 3]}, Refuted, "more than k"),
        (PRF | {"centers": [[0], [10]], "candidates": [[4], [5], [6]]}, Refuted, "not drawn"),
        (PRF | {"centers": [[5], [5]], "candidates": [[5], [6]]}, Refuted, "not drawn"),
        (PRF | {"centers": [[5]], "candidates": [[5]]}, Refused, "fewer than k"),
        (PRF | {"centers": [[0, 1], [10]]}, Refused, "ragged"),
        (MANY | {"lower": "3/2", "upper": "inf"}, Refused, "unchecked"),
        (MANY | {"upper": "3", "coalition": list(range(20))}, Refused, "unchecked"),
        (TINY, Refuted, "is above"),
        (TINY | {"metric": "sqeuclidean"}, Refused, "out of range"),
        (TABLE | {"table": {"0": [-1]}}, Refuted, "negative"),
        (TABLE | {"table": {"0": [1]}, "counts": [2], "labels": [0, 0]}, Refused, "one agent"),
    ],
)
def test_confirms_nothing_that_is_false_or_unchecked(file, error, words):
    with pytest.raises(error, match=words):
        verify({"upper": 1} | file)


HALF = MANY | {"coalition": list(range(10, 30))}  # its ends go from 28 to 19
EXTENDED = json.dumps(FILE)[:-1] + ", %s}"


@pytest.mark.parametrize(
    "file, status, words",
    [
        (HALF | {"value": "28/19"}, 4, "upper bound is not checked"),
        (HALF | {"value": "3/2"}, 1, "coalition gains 28/19"),
        (HALF | {"value": "4/3"}, 1, "is above"),
        (HALF | {"lower": "4/3", "upper": 100}, 4, "at least 28/19"),
        (HALF | {"lower": "4/3", "upper": "inf"}, 0, "at least 28/19"),
        (HALF | {"lower": "4/3"}, 0, "at least 28/19"),
        (HALF | {"points": [*range(10), *[10] * 20, *range(30, 40)], "value": "inf"}, 0, "is inf"),
        (MANY | {"value": 1}, 2, "unchecked"),
        (HALF | {"lower": 2, "upper": "3/2"}, 2, "lower is above upper"),
        (without("value") | {"lower": "inf", "upper": 2}, 2, "lower is above upper"),
        (without("value") | {"lower": "", "upper": 2}, 2, "malformed"),
        (TINY | {"points": [[0, 0], [0, 1], [1, 0], [1, 1]], "upper": "sqrt(-1)"}, 2, "negative"),
        (TABLE | {"table": {"0": [1, 2]}, "value": 1}, 2, "one loss for each member"),
        (TABLE | {"table": {"0": ["inf"]}, "value": 1}, 0, "in exact arithmetic"),
        (SMALL | {"claim": "algorithm-ratio"}, 0, "is 10"),
        (SMALL | {"claim": "algorithm-ratio", "algorithm": "sear"}, 4, "algorithm is not checked"),
        (FILE | {"found_by": "x", "labels": [0]}, 0, "Ignored keys: 'found_by', 'labels'."),
        (FILE | {"coalition": [0], "metric": "cosine"}, 0, "keys: 'coalition', 'metric'."),
        (FILE | {"\x1b\ud800": 1}, 0, r"'\x1b\ud800'"),
        (EXTENDED % '"value": "40/27"', 2, "'value' is repeated"),
        (EXTENDED % '"notes": [{"a": 1, "a": 2}]', 2, "'a' is repeated"),
        (json.dumps(SMALL).replace("[0, 1, 10", "[0.0, 1e-400, 10"), 2, "too small"),
        pytest.param("[" * 100_000, 2, "not JSON", id="deep"),
        pytest.param(EXTENDED % ('"notes": ' + "9" * 100_000), 2, "not JSON", id="long"),
        (without("distances") | {"points": [0, 3, 5, "1e999999999"]}, 2, "exponent"),
    ],
)
def test_the_status_says_how_much_is_confirmed(tmp_path, capsys, file, status, words):
    got, text = run(tmp_path, capsys, file)
    assert got == status and words in text


@pytest.mark.parametrize(
    "slip, meant",
    [
        ("uper", "upper"),
        ("lowr", "lower"),
        ("Upper", "upper"),
        ("upper_bound", "upper"),
        ("vaule", "value"),
        ("count", "counts"),
        ("metrik", "metric"),
        ("coalitions", "coalition"),
    ],
)
def test_refuses_a_slip_for_a_known_key(tmp_path, capsys, slip, meant):
    status, text = run(tmp_path, capsys, SMALL | {slip: 1})
    assert status == 2 and f"'{slip}' looks like a slip for '{meant}'" in text


def test_a_key_of_its_own_is_no_slip(tmp_path, capsys):
    assert run(tmp_path, capsys, SMALL | {"columns": ["x"]})[0] == run(tmp_path, capsys, SMALL)[0]


def test_no_failure_of_the_checker_passes_for_a_refutation(tmp_path, capsys, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    for arguments in ([], ["a.json", "b.json"], [str(tmp_path)], [str(tmp_path / "none.json")]):
        assert referee.main(arguments) == 2
    monkeypatch.setattr(json, "loads", exhausted)
    assert run(tmp_path, capsys, FILE)[0] == 2


@pytest.mark.parametrize(
    "file, line",
    [
        (FILE, "Checked 50 of 50 clusterings."),
        (HALF | {"lower": "4/3"}, "Checked 20 of 20 members."),
        *(
            (PRF | SITES | {"axiom": axiom}, "Checked 1 of ")
            for axiom in ("prf", "pf", "up", "transferable-core", "mpjr+", "individual-fairness")
        ),
    ],
)
def test_a_slow_check_reports_its_progress(tmp_path, capsys, monkeypatch, file, line):
    seconds = itertools.count(step=10)
    monkeypatch.setattr(time, "monotonic", lambda: next(seconds))
    status, text = run(tmp_path, capsys, file)
    assert status == 0 and line in text


def test_checks_the_coalition_of_a_pf_audit_of_50_000_agents():
    points, agents = [10**6, 10**6 + 2] * 12_500 + list(range(25_000)), list(range(50_000))
    file = PRF | {"axiom": "pf", "points": points, "centers": [25_001], "candidates": agents}
    result = verify(file | {"value": "1000001/2", "coalition": agents[:25_000]})
    assert result.status == 4 and "at least 1000001/2" in result.lines[0]


def test_lists_a_coalition_for_each_clustering_and_prints_latex(tmp_path, capsys):
    lines = run(tmp_path, capsys, FILE, "--list")[1].splitlines()[:-3]
    assert len({line.split(":")[0] for line in lines}) == len(lines) == 50
    assert min(
        Fraction(line.split(" gains ")[1].split()[0]) for line in lines if "inf" not in line
    ) == Fraction(40, 27)
    assert "1 & 4 & 3 & 0 & 2 & 997 \\\\" in run(tmp_path, capsys, FILE, "--latex")[1]


FOLDER = Path(referee.__file__).parent


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.py")), ids=lambda path: path.name)
def test_imports_only_the_standard_library_and_shadows_none_of_it(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.level != 1]
    names = ["." * node.level + (node.module or "") for node in imports]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in names} <= sys.stdlib_module_names
    assert path.stem not in sys.stdlib_module_names


@pytest.mark.parametrize("name", ["verify", "json", "the checker-1.0"])
def test_runs_alone_when_copied_under_any_name(name, tmp_path):
    shutil.copytree(FOLDER, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = {0: FILE, 1: FILE | {"value": "3/2"}, 2: without("k"), 4: HALF | {"value": "28/19"}}
    for status, file in files.items():
        write_certificate(tmp_path / "claim.json", file)
        command = [sys.executable, "-I", "-S", name, "claim.json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status
        assert (done.stdout + done.stderr).startswith(("Confirmed", "Refuted", "Refused"))


def check_saved(audit, tmp_path):
    """The saved audit is confirmed, and the same file with another ratio is refuted."""
    audit.save(tmp_path / "audit.json")
    file = json.loads((tmp_path / "audit.json").read_text())
    assert verify(file).value is not None
    if audit.fraction is not None:
        assert Fraction(verify(file).value) == audit.fraction
    wrong = [audit.ratio * 1.001] if audit.ratio < math.inf else []
    for ratio in wrong + [min(audit.ratio / 1.001, 10)] * (audit.ratio > 1.01):
        with pytest.raises(Refuted):
            verify(file | {"lower": ratio, "upper": ratio, "coalition": []})
    return file


@pytest.mark.parametrize("seed", range(60))
def test_confirms_saved_audits_of_clusterings(seed, tmp_path):
    matrix, labels, k = random_case(seed)
    audit = [pf.audit_core, pf.audit_fjr][seed % 2]
    loss = ["average", "max"][seed // 2 % 2]
    instance = pf.Instance.from_distances(matrix)
    check_saved(audit(instance, labels, k=k, loss=loss, solver="brute"), tmp_path)
    saved = read_certificate(tmp_path / "audit.json")
    assert (saved.instance.matrix == instance.matrix).all()


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "chebyshev", "cosine", "canberra"])
@pytest.mark.parametrize("scale", [1, 0.1, 1e-100])
def test_confirms_saved_audits_of_points(metric, scale, tmp_path):
    points = np.random.default_rng(1).integers(1, 9, (8, 3)) * scale
    for loss in ("average", "max"):
        audit = pf.audit_core(points, [0, 1] * 4, loss=loss, metric=metric, solver="brute")
        check_saved(audit, tmp_path)
    audit = pf.audit_pf(points, points[:3] + scale, metric=metric, candidates="agents+centers")
    check_saved(audit, tmp_path)


@pytest.mark.parametrize("seed", range(24))
def test_confirms_saved_audits_of_centers(seed, tmp_path):
    rng = random.Random(seed)
    scale, width, k = rng.choice([1, 1, 0.3]), rng.choice([1, 2]), rng.choice([2, 3])
    points = np.array([[rng.randint(0, 3) for _ in range(width)] for _ in range(12)]) * scale
    agents, sites = points[:7], points[7:]
    options = {"center_indices": rng.sample(range(5), rng.choice([k, k, 1])), "k": k}
    if seed % 3 == 0:
        agents, sites = (abs(agents[:, None] - x).sum(axis=2) for x in (agents, sites))
        options["metric"] = "precomputed"
    for audit in (pf.audit_up, pf.audit_pf, pf.audit_transferable_core, pf.audit_mpjr_plus):
        check_saved(audit(agents, candidates=sites, **options), tmp_path)
    check_saved(pf.audit_dc_mpjr_plus(agents, candidates=sites, **options), tmp_path)
    check_saved(pf.audit_individual_fairness(agents, **options), tmp_path)
    check_saved(pf.audit_up(agents, **options), tmp_path)
    for candidates in (None, sites):
        check_saved(
            pf.audit_prf(agents, candidates=candidates, solver="brute", **options), tmp_path
        )


def test_points_that_differ_by_rounding_alone_keep_their_zero_distance(tmp_path):
    points, options = [[0.3, 0.1], [3, 1], [0.3, 0.6], [1, 2]], {"solver": "brute"}
    audit = pf.audit_core(points, [0, 1, 0, 1], metric="cosine", **options)
    assert check_saved(audit, tmp_path)["lower"] == "inf"
    check_saved(pf.audit_pf(points[1:], [points[0]], k=3, metric="cosine"), tmp_path)
    points = [[3, 0, 3], [3, 2, 2], [2, 1, 2]]
    check_saved(pf.audit_core(points, [2, 0, 2], k=3, metric="correlation", **options), tmp_path)


def test_arbitrary_losses_are_saved_as_a_table(tmp_path):
    def loss(i, group):
        if i == 3:
            return int(len(group) > 1)
        pairs = {frozenset({i, (i + 1) % 3}): 0, frozenset({i, (i + 2) % 3}): 1}
        return 0 if len(group) == 1 else pairs.get(group, math.inf)

    instance = pf.Instance.from_losses(4, loss)
    check_saved(pf.audit_core(instance, [0, 0, 1, 1]), tmp_path)
    assert read_certificate(tmp_path / "audit.json").instance.loss_function(0, {0, 2}) == 1
    file = instance_certificate(instance, k=2, axiom="core", losses=["arbitrary"], value=math.inf)
    assert verify(file).value == "inf"


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_a_large_audit_is_compact_and_confirms_only_its_lower_bound(metric, tmp_path):
    points = np.random.default_rng(0).random((600, 2))
    audit = pf.audit_pf(points, center_indices=range(30), metric=metric)
    labels = np.arange(600) % 30
    gain = pf.coalition_gain(audit.instance, labels, audit.coalition, loss="max")
    unfinished = pf.audit_core(audit.instance, labels, loss="max", time_limit=0)
    witness = replace(unfinished.found, group=audit.found.group)
    labelled = replace(unfinished, found=witness, interval=Interval(gain, math.inf)).certificate()
    assert len(json.dumps(labelled)) < 400_000
    assert "lower bound only" in verify(labelled).lines[0]
    assert "Confirmed" in verify(audit.certificate()).lines[0]
    for members in (audit.coalition[:-1], audit.coalition[:1] * 20):
        with pytest.raises(Refuted, match="coalition"):
            verify(labelled | {"coalition": members})
    with pytest.raises(Refused, match="unchecked"):  # "satisfied" is never passed on trust
        verify(labelled | {"coalition": [], "lower": 1, "upper": 1})


def test_checks_a_misreport_by_its_own_sear():
    file = {"format": 1, "claim": "misreport", "k": 1, "agent": 3, "report": 4, "value": "2"}
    file |= {"points": [0, 4, 7, 10, 14], "counts": [1, 1, 1, 1, 0]}
    assert verify(file).value == "2"
    with pytest.raises(Refuted):
        verify(file | {"agent": 0})


def test_a_saved_instance_reads_back_in_order(tmp_path):
    instance = pf.Instance.from_points([Fraction(1, 3), 2, 2, Fraction(1, 3), 10**30])
    write_certificate(tmp_path / "a.json", instance_certificate(instance, k=2))
    saved = read_certificate(tmp_path / "a.json")
    assert saved.fields["counts"] == [1, 2, 1, 1]
    assert (saved.k, saved.instance.points.tolist()) == (2, instance.points.tolist())
