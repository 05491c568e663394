"""The proofs of "Ruled out" lines: the formula against the definition, and the saved files."""

import itertools
import json
import random
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import dratify
import pytest
from pysat.solvers import Cadical195
from seeds import seeds

import propfair as pf
from propfair import verify as referee
from propfair.cli.main import main
from propfair.effort import UNLIMITED, OutOfTime
from propfair.search import proofs
from propfair.search.complete import Exhausted, Family
from propfair.search.goal import Goal
from propfair.verify.ruled_out import RuledOut
from propfair.verify.submission import Watcher

ANY = {"levels": "any", "far": False, "cycles": [1], "workers": 1, "time_limit": None}


def accepted(cnf, drat):
    return dratify.check_proof(dratify.parse_dimacs(cnf), drat).ok


def texts(path):
    return [Path(path).with_suffix(suffix).read_text() for suffix in (".cnf", ".drat")]


def confirmed(path):
    """Both steps of a referee. Returns what the first one says."""
    result = referee.verify(referee.read(path), path=path)
    assert result.status == 4 and accepted(*texts(path))
    return result.lines[0]


@pytest.fixture(scope="module")
def seven(tmp_path_factory):
    result = pf.find_counterexample(n=7, k=3, **ANY, out=tmp_path_factory.mktemp("7") / "a.json")
    ((path,),) = result.proofs.values()
    return referee.read(path), *texts(path)


def verdict(folder, file, cnf):
    (folder / "claim.json").write_text(json.dumps(file))
    (folder / "claim.cnf").write_bytes(cnf.encode())
    return main(["verify", str(folder / "claim.json")])


def test_seven_agents_from_the_command_to_the_outside_checker(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    search = "search -n 7 -k 3 --levels any --no-far --cycles 1 --out find.json"
    assert main(search.split()) == 0
    path = Path("find-proofs", "n7-k3.json")
    assert f"distances.\n  Proof: {path}, with its .cnf and .drat\n" in capsys.readouterr().out
    assert sorted(p.suffix for p in path.parent.iterdir()) == [".cnf", ".drat", ".json"]
    assert confirmed(path).endswith(
        "n = 7, k = 3 and quota 3, the max-loss core is not empty for any symmetric distances."
    )
    copied = [sys.executable, "-I", "-S", Path(referee.__file__).parent, path]
    done = subprocess.run(copied, capture_output=True, text=True)
    assert done.returncode == main(["verify", str(path)]) == 4
    assert done.stdout == capsys.readouterr().out
    assert re.search(r"not checked.*\n  drat-trim .*n7-k3.cnf.* .*n7-k3.drat", done.stdout)


@pytest.mark.parametrize(
    "options, said",
    [
        ({"n": 2, "k": 1}, "quota 2"),
        ({"n": 4, "k": 4}, "quota 1"),
        ({"n": 5, "k": 2}, "quota 3"),
        ({"n": 6, "k": 2}, "quota 3"),
        ({"n": 7, "k": 2}, "quota 4"),
        ({"n": 6, "k": 2, "quota": Fraction(7, 2)}, "quota 4"),
        ({"n": 6, "k": 2, "quota": "droop"}, "Droop quota 3"),
        ({"n": 7, "k": 3, "far": True, "cycles": [2, 2]}, "cycle lengths [2, 2, 1, 1]"),
        ({"n": 9, "k": 3, "far": True, "cycles": [4, 4], "levels": 4}, "at most 4 values"),
        (
            {"n": 9, "k": 3, "far": True, "cycles": [4, 4], "levels": 5, "exceeds": 1.4},
            "35007/25000",
        ),
    ],
)
def test_each_kind_of_family_is_proven(options, said, tmp_path):
    result = pf.find_counterexample(**ANY | options, out=tmp_path / "find.json")
    ((path,),) = result.proofs.values()
    assert said in confirmed(path)


def test_a_line_about_several_families_has_a_proof_for_each(tmp_path):
    goal = Goal("core", ("max",), 7, 3)
    result = pf.Counterexample(goal, None, ["A.", "B."], proofs={"A.": ["a", None], "B.": [None]})
    assert str(result).splitlines()[1:] == [
        "Ruled out: A.",
        "  Proof: a, with its .cnf and .drat",
        "  No proof for 1 of these 2 families fitted in the time limit.",
        "Ruled out: B.",
        "  No proof fitted in the time limit.",
    ]
    result = pf.find_counterexample(n=7, k=3, workers=1, time_limit=None, out=tmp_path / "a.json")
    assert [*result.proofs] == result.ruled_out != []
    assert all(confirmed(path) for paths in result.proofs.values() for path in paths)


def test_a_proof_that_is_cut_short_leaves_the_old_files(tmp_path, monkeypatch):
    asked = {"n": 7, "k": 3, **ANY, "out": tmp_path / "find.json"}
    pf.find_counterexample(**asked)
    before = {path: path.read_bytes() for path in (tmp_path / "find-proofs").iterdir()}

    def too_slow(*_):
        raise OutOfTime

    monkeypatch.setattr(proofs, "solve_slice", too_slow)
    result = pf.find_counterexample(**asked, seed=1)
    assert [*result.proofs.values()] == [[None]] and "No proof fitted" in str(result)
    assert {path: path.read_bytes() for path in (tmp_path / "find-proofs").iterdir()} == before


def test_a_false_line_gets_no_proof(tmp_path):
    report = Exhausted(Family(None, 1, False, ()), [[0b11001, 0b110]], 0)
    with pytest.raises(pf.ProofError):
        proofs.save_proofs(Goal("core", ("max",), 5, 2), [report], tmp_path, UNLIMITED)
    assert not [*tmp_path.iterdir()]


def test_a_file_in_the_place_of_the_folder_is_refused_first(tmp_path):
    (tmp_path / "find-proofs").touch()
    with pytest.raises(pf.InputError, match="not a folder"):
        pf.find_counterexample(n=8, k=3, **ANY, out=tmp_path / "find.json")


def test_a_truncated_proof_is_not_accepted(seven):
    _, cnf, drat = seven
    lines = drat.splitlines(keepends=True)
    assert accepted(cnf, drat)
    for kept in (0, len(lines) // 2):
        assert not accepted(cnf, "".join(lines[:kept]))
        assert not accepted(cnf, "".join(lines[:kept]) + "0\n")


@pytest.mark.parametrize("seed", seeds(12))
def test_an_altered_formula_is_not_confirmed(seed, seven, tmp_path):
    rng, (file, cnf, _) = random.Random(seed), seven
    header, *lines = cnf.splitlines()
    at = rng.randrange(len(lines))
    first, rest = lines[at].split(" ", 1)
    changes = [[f"{-int(first)} {rest}"], [rest], [], [lines[at], "1 0"]]
    lines[at : at + 1] = changes[seed % 4]
    header = f"{header.rsplit(' ', 1)[0]} {len(lines)}"
    assert verdict(tmp_path, file, "\n".join([header, *lines, ""])) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"n": 8},
        {"n": 10**9},
        {"k": 2, "quota": 3},  # the clusterings have three clusters
        {"quota": 2},
        {"quota": "droop"},
        {"far": True},
        {"far": 0},
        {"levels": 100, "step": "999999/1000"},
        {"step": 2},
        {"cycles": [2]},
        {"cycles": [4, 4]},
        {"clusterings": []},
        {"clusterings": [[0, 0, 1, 1, 2, 2]]},
        {"variables": {}},
        {"reasons": {}},
        {"directed": True},
        {"weights": [1] * 7},
        {"value": 1},
        {"format": 1},
    ],
    ids=str,
)
def test_the_formula_of_another_claim_is_not_confirmed(change, seven, tmp_path):
    file, cnf, _ = seven
    assert verdict(tmp_path, file | change, cnf) == 2


def test_the_formula_must_be_there_and_whole(seven, tmp_path):
    file, cnf, _ = seven
    assert verdict(tmp_path, file, cnf.replace("\n", "\r\n")) == 4
    for text in ("", cnf + "0\n", cnf[:-3], cnf.replace("p cnf ", "p cnf 1")):
        assert verdict(tmp_path, file, text) == 2
    with pytest.raises(referee.Refused, match="is missing"):
        referee.verify(file, path=tmp_path / "other.json")
    with pytest.raises(referee.Refused, match="needs the path"):
        referee.verify(file)


def random_member(rng):
    """A family, and an instance of it. Without a step it has ties, zeros and broken triangles."""
    n, far, levels = rng.choice([4, 5, 6]), rng.random() < 0.4, rng.choice([None, None, 2, 3, 4])
    near = n - far
    cycles = rng.choice([c for c in ([], [], [], [2], [3], [2, 2], [4], [3, 3]) if sum(c) <= near])
    claim = {"format": 2, "claim": "ruled-out", "n": n, "k": rng.choice([2, 3]), "far": far}
    claim |= {"cycles": cycles, "quota": rng.randint(1, 4)} | ({"levels": levels} if levels else {})
    values = range(levels or rng.choice([2, 4, 1000]))
    if levels and rng.random() < 0.5:
        claim["step"] = rng.choice(["3/2", "5/3", "2"])
        values = [Fraction(claim["step"]) ** j for j in range(levels)]
    turn = []
    for length in cycles + [1] * (near - sum(cycles)):
        turn += [len(turn) + (i + 1) % length for i in range(length)]
    while True:
        d = {(i, i): 0 for i in range(n)}
        for i, j in itertools.combinations(range(near), 2):
            length = rng.choice(values)
            while (i, j) not in d:
                d[i, j] = d[j, i] = length
                i, j = turn[i], turn[j]
        triples = itertools.permutations(range(near), 3)
        if "step" not in claim or all(d[a, c] <= d[a, b] + d[b, c] for a, b, c in triples):
            break
    for i in range(near * far):
        d[i, near] = d[near, i] = rng.randint(2000, 2002)
    return claim, d, values, turn


def gainers(d, labels, group):
    """By the definition: those who lose less in the group than in their clusters."""
    mates = [[j for j, x in enumerate(labels) if x == label] for label in labels]
    return {i for i in group if max(d[i, j] for j in group) < max(d[i, j] for j in mates[i])}


def built(claim, clusterings):
    clauses = []
    claim = RuledOut(claim | {"clusterings": clusterings}, Watcher(None, None))
    return claim.formula(clauses.append).numbers, clauses


def told(numbers, d, names, values):
    """The variables about distances, as they are when `names[i]` is called i. Ties stay open."""

    def size(i, j):
        return d[names[int(i)], names[int(j)]]

    for meaning, variable in numbers.items():
        if match := re.fullmatch(r"d\((.),(.)\) is above level (.)", meaning):
            yield variable if size(match[1], match[2]) > values[int(match[3])] else -variable
        elif match := re.fullmatch(r"d\((.),(.)\) < d\((.),(.)\)", meaning):
            one, other = size(match[1], match[2]), size(match[3], match[4])
            if one != other:
                yield variable if one < other else -variable


@pytest.mark.parametrize("seed", seeds(60))
def test_every_instance_of_a_family_satisfies_the_clauses_of_all_that_it_blocks(seed):
    rng = random.Random(seed)
    claim, d, values, turn = random_member(rng)
    n, quota, near = claim["n"], claim["quota"], range(len(turn))
    numbers, clauses = built(claim, [])
    with Cadical195(bootstrap_with=clauses) as solver:
        renamings = (
            [*names, n - 1][:n]
            for names in itertools.permutations(near)
            if all(names[turn[i]] == turn[names[i]] for i in near)
        )
        names = next((x for x in renamings if solver.solve([*told(numbers, d, x, values)])), None)
    assert names is not None

    renamed = {(i, j): d[names[i], names[j]] for i, j in d}
    groups = [g for size in range(quota, n + 1) for g in itertools.combinations(range(n), size)]
    clusterings = [[rng.randrange(claim["k"]) for _ in range(n)] for _ in range(30)]
    blocked = [c for c in clusterings if any(gainers(renamed, c, g) == {*g} for g in groups)]
    numbers, clauses = built(claim, blocked)
    with Cadical195() as solver:
        for clause in clauses:
            solver.add_clause(clause)
        assert solver.solve([*told(numbers, d, names, values)])


@pytest.mark.parametrize("seed", seeds(15))
def test_distances_without_ties_have_exactly_one_naming(seed):
    rng, d = random.Random(seed), {}
    for i, j in itertools.combinations(range(5), 2):
        d[i, j] = d[j, i] = rng.random()
    numbers, clauses = built({"format": 2, "claim": "ruled-out", "n": 5, "k": 2}, [])
    namings = ({*told(numbers, d, names, [])} for names in itertools.permutations(range(5)))
    assert sum(not any(map(true.isdisjoint, clauses)) for true in namings) == 1


@pytest.mark.parametrize("family", [{}, {"far": True}, {"levels": 2}, {"cycles": [2, 2]}], ids=str)
def test_all_clusterings_together_rule_out_no_empty_core(family):
    """Under the Droop quota, the core of two distant pairs and a fifth agent is empty."""
    claim = {"format": 2, "claim": "ruled-out", "n": 5, "k": 2, **family}
    for quota, is_empty in (("droop", True), ("hare", False)):
        _, clauses = built(claim | {"quota": quota}, [*itertools.product(range(2), repeat=5)])
        with Cadical195() as solver:
            for clause in clauses:
                solver.add_clause(clause)
            assert solver.solve() == is_empty
