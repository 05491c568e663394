"""The referee's checker on the value of center instances, and on the space that a claim names."""

import json
import math
import random
from fractions import Fraction
from itertools import combinations, product

import center_oracle as oracle
import pytest
from claim_oracle import CENTER_AXIOMS, random_claim, solved
from search_oracle import CENTER_RATIOS
from seeds import seeds
from test_verify_settings import status

import propfair as pf
from propfair.cli.main import main
from propfair.reading.files.saved import read_certificate
from propfair.verify import Refused, Refuted, verify


def random_instance(seed, axiom):
    """A file without bounds, and its value: the least ratio of any k or fewer candidates."""
    rng = random.Random(f"{seed} {axiom}")
    n, k, top = rng.randint(3, 5), rng.choice([1, 1, 2, 2, 3]), rng.choice([2, 9, 40])
    m, space = k + rng.randint(0, 3), rng.choice(["metric", "symmetric", "directed"])
    places = [rng.randrange(i + 1) if rng.random() < 0.15 else i for i in range(n + m)]
    d = [[rng.randint(0, top) * (a != b) for b in places] for a in places]
    if space != "directed":
        d = [[d[min(a, b)][max(a, b)] for b in range(n + m)] for a in range(n + m)]
    for via, a, b in product(range((n + m) * (space == "metric")), repeat=3):
        d[a][b] = min(d[a][b], d[a][via] + d[via][b])
    between = [[d[a][b] for b in places[:n]] for a in places[:n]]
    offered = [[d[a][c] for c in places[n:]] for a in places[:n]]
    weights = [*rng.choices([1, 1, 1, 2, 3], k=n - 1), rng.randint(0, 2) or int(k == 3)]
    if axiom != "transferable-core" and rng.random() < 0.3:
        weights = [Fraction(w, 4) for w in weights]
    quota = rng.choice(["hare", "droop", "droop", 1, 2])
    file = {"format": 2, "claim": "instance-value", "axiom": axiom, "k": k, "quota": quota}
    file |= {"space": space, "directed": space == "directed", "weights": [*map(str, weights)]}
    file |= {"distances": between, "candidates": [*map(list, zip(*offered, strict=True))]}
    cases = (
        oracle.Case(between, offered, chosen, k, None, None, None, "", weights, quota)
        for size in range(1, k + 1)
        for chosen in combinations(range(m), size)
    )
    return file, min(map(CENTER_RATIOS[axiom], cases))


@pytest.mark.parametrize("axiom", CENTER_AXIOMS)
def test_a_value_is_confirmed_exactly_when_it_is_true(axiom):
    for seed in seeds(25):
        file, value = random_instance(seed, axiom)
        assert verify(file | {"value": str(value)}).value == str(value), file
        assert verify(file | {"lower": 1}, lambda *shown: None).value == str(value), file
        near = Fraction(1, 10**12)
        for wrong in (value - near, value + near) if value < math.inf else [10**9]:
            assert status(file | {"value": str(wrong)}) == 1, file


def extends_to_a_metric(between, candidates):
    """Whether shortest ways keep every distance that is given. `between` may be None."""
    n, size = len(candidates[0]), len(candidates[0]) + len(candidates)
    given = {(a, n + c): x for c, site in enumerate(candidates) for a, x in enumerate(site)}
    given |= {(a, b): between[a][b] for a, b in combinations(range(n), 2) if between}
    d = dict.fromkeys(product(range(size), repeat=2), math.inf)
    d |= given | {(b, a): x for (a, b), x in given.items()}
    for via, a, b in product(range(size), repeat=3):
        d[a, b] = min(d[a, b], d[a, via] + d[via, b])
    return all(d[pair] == x for pair, x in given.items())


def test_a_space_is_confirmed_exactly_when_shortest_ways_keep_the_distances():
    seen = set()
    for seed in seeds(150):
        rng = random.Random(seed)
        between = [[0] * 3 for _ in range(3)]
        for a, b in combinations(range(3), 2):
            between[a][b] = between[b][a] = rng.randint(1, 3)
        sites = [rng.choices([0, 1, 1, 1, 2, 2, 3, 4], k=3) for _ in range(rng.randint(1, 3))]
        file = {"format": 2, "claim": "instance-value", "axiom": "core", "k": 1, "lower": 1}
        file |= {"losses": ["semi-centroid:1/2"], "distances": between, "candidates": sites}
        one = extends_to_a_metric(between, sites)
        two = extends_to_a_metric(None, sites) and extends_to_a_metric(between, [[9] * 3])
        assert status(file) == status(file | {"space": "metric"}) == (not one), file
        assert status(file | {"space": "dual"}) == (not two), file
        assert verify(file | {"space": "symmetric"}).value == str(solved(file)[0]), file
        seen.add((one, two))
    assert seen == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize("axiom", CENTER_AXIOMS)
def test_the_centers_of_an_algorithm_are_checked_as_any_others(axiom):
    for seed in seeds(4):
        file = random_claim(seed, "centers-ratio", axiom)
        value, space = solved(file)[0], "directed" if file.get("directed") else "symmetric"
        file |= {"claim": "algorithm-ratio", "space": space}
        assert verify(file | {"lower": 1}).value == str(value), file
        assert status(file | {"value": 10**9}) == 1, file


CYCLE = {"format": 2, "claim": "instance-value", "axiom": "pf", "k": 1, "quota": "droop"}
CYCLE |= {"value": 2, "distances": [[0, 3, 3], [3, 0, 3], [3, 3, 0]]}
CYCLE |= {"candidates": [[1, 4, 2], [2, 1, 4], [4, 2, 1]]}
STRETCHED = CYCLE | {"value": 3, "candidates": [[1, 9, 3], [3, 1, 9], [9, 3, 1]]}
DUAL = CYCLE | {"axiom": "core", "losses": ["semi-centroid:1/2"], "distances": [[0] * 3] * 3}
TIED = {"format": 2, "claim": "instance-value", "axiom": "prf-ii", "k": 2, "points": [0, 2]}
TIED |= {"counts": [2, 2], "candidates": [0, [1], [1], 3], "value": 2}
CHOSEN = CYCLE | {"claim": "algorithm-ratio", "centers": [[1, 4, 2]]}
BENT = {"format": 2, "claim": "instance-value", "axiom": "core", "losses": ["max"], "k": 2}
BENT |= {"value": 1, "distances": [[0, 1, 9], [1, 0, 1], [9, 1, 0]]}
MANY = TIED | {"axiom": "pf", "points": [*range(60)], "counts": [1] * 60, "k": 20}


@pytest.mark.parametrize(
    "file, expected, words",
    [
        (CYCLE, 0, "pf value is 2.\nThe space is one metric"),
        (CYCLE | {"value": 2.0}, 0, "relative 1e-08"),
        (CYCLE | {"value": 3}, 1, "the candidates [0] have ratio 2"),
        (CYCLE | {"quota": "hare"}, 1, "have ratio 1"),
        (CYCLE | {"quota": 4, "value": 1}, 0, "is 1."),
        (CYCLE | {"k": 2, "candidates": [[1, 4, 2]], "value": 1}, 0, "is 1."),
        (CYCLE | {"k": 2, "candidates": [[1, 4, 2]], "axiom": "prf"}, 2, "fewer than k"),
        (CYCLE | {"candidates": None}, 2, "candidates are missing"),
        (CYCLE | {"losses": ["max"]}, 2, "no 'losses'"),
        (CYCLE | {"format": 1}, 2, "needs format 2"),
        (CYCLE | {"centers": [0]}, 4, "'centers' may change the claim"),
        (CYCLE | {"axiom": "transferable-core", "weights": [0.5] * 3}, 2, "any part of a row"),
        (CYCLE | {"distances": [[0, 3, 3], None, [3, 3, 0]]}, 2, "every row"),
        (CYCLE | {"space": "dual"}, 2, "semi-centroid loss only"),
        (CYCLE | {"space": "plane"}, 2, "unknown space"),
        (CYCLE | {"space": "directed"}, 2, "go together"),
        (CYCLE | {"space": "metric", "directed": True}, 2, "go together"),
        (STRETCHED, 1, "a site is 9 from row 1"),
        (STRETCHED | {"space": "symmetric"}, 0, "is 3.\nThe space is taken as not a metric"),
        (STRETCHED | {"directed": True}, 0, "is 3.\nThe space is directed"),
        (DUAL, 1, "triangle inequality"),
        (DUAL | {"space": "dual"}, 0, "is 2.\nThe space is two unrelated metrics"),
        (DUAL | {"space": "dual", "candidates": STRETCHED["candidates"]}, 1, "two sites are"),
        (TIED, 0, "prf-ii value is 2."),
        (TIED | {"axiom": "prf"}, 1, "have ratio 1"),
        (TIED | {"metric": "sqeuclidean"}, 1, "triangle inequality"),
        (MANY | {"candidates": [*range(60)]}, 2, "too large"),
        (MANY | {"candidates": [0, 1], "k": 2, "axiom": "prf"}, 2, "too large"),
        (CHOSEN, 0, "pf ratio is 2.\nThe space is one metric"),
        (CHOSEN | {"centers": [[1, 1, 1]]}, 1, "triangle inequality"),
        (CHOSEN | {"directed": True}, 2, "site as a row"),
        (CHOSEN | {"algorithm": "sear"}, 4, "algorithm is not checked"),
        (BENT, 1, "triangle inequality"),
        (BENT | {"space": "symmetric"}, 0, "not a metric"),
        (BENT | {"space": "symmetric", "format": 1}, 1, "triangle inequality"),
    ],
)
def test_the_verdict_says_what_is_confirmed(tmp_path, capsys, file, expected, words):
    (path := tmp_path / "claim.json").write_text(json.dumps(file))
    assert main(["verify", str(path)]) == expected
    assert words in "".join(capsys.readouterr())


def test_euclidean_points_give_an_exact_root():
    file = CYCLE | {"axiom": "individual-fairness", "candidates": [[1, 1]], "value": "sqrt(2)"}
    del file["distances"]
    assert verify(file | {"points": [[0, 0], [0, 1], [1, 0]]}).status == 0
    with pytest.raises(Refuted, match="is above"):
        verify(file | {"points": [[0, 0], [0, 1], [1, 0]], "value": "7/5"})
    with pytest.raises(Refused, match="ragged"):
        verify(file | {"points": [0, 1, 2]})


def test_a_center_instance_is_listed_printed_and_read(tmp_path, capsys):
    (path := tmp_path / "claim.json").write_text(json.dumps(CYCLE | {"counts": [2, 2, 2]}))
    assert main(["verify", str(path), "--list", "--latex"]) == 0
    printed = capsys.readouterr().out
    assert "@0: {1×2, 2×2} gains 2\n" in printed and "@2: {0×2, 2×2} gains 2\n" not in printed
    assert "c_{0} & c_{1} & c_{2}" in printed and "1 & 2 & 3 & 0 & 3 & 4 & 1 & 2" in printed
    saved = read_certificate(path)
    given = {"k": saved.k, "quota": saved.quota, "candidates": saved.sites()}
    assert pf.audit_pf(saved.instance, center_indices=[1], **given).ratio == 2
    assert saved.sites("centers") is None and pf.load_dataset(path).instance.n == 6

    path.write_text(json.dumps(TIED))
    assert read_certificate(path).sites().tolist() == [[0], [1], [1], [2]]
    assert main(["verify", str(path), "--latex"]) == 0
    assert "c_{3} &  & 2" in capsys.readouterr().out
    path.write_text(json.dumps(TIED | {"candidates": [4]}))
    with pytest.raises(pf.InputError, match="no agent's number"):
        read_certificate(path).sites()


def test_a_certificate_gives_its_sites_to_the_commands(tmp_path, capsys):
    (path := tmp_path / "claim.json").write_text(json.dumps(CHOSEN))
    given = ["audit", str(path), "--axiom", "pf", "--centers", str(path), "--candidates", str(path)]
    main(given)
    assert "ratio 2" in capsys.readouterr().out
    path.write_text(json.dumps(CYCLE))
    assert main(given) == 2 and "claim.json has no centers" in capsys.readouterr().err


@pytest.mark.parametrize("axiom", ["core", "fjr"])
def test_agents_that_are_0_apart_have_the_value_that_enumeration_gives(axiom):
    for seed in seeds(24):
        rng = random.Random(seed)
        n, mix = rng.randint(3, 4), rng.choice(["0", "1/3", "1/2", "1"])
        file = DUAL | {"axiom": axiom, "losses": [f"semi-centroid:{mix}"], "space": "symmetric"}
        file |= {"k": rng.randint(1, 2), "distances": [[0] * n] * n}
        file["candidates"] = [rng.sample([0, 1, 2, 3, 5, 8], n) for _ in range(3)]
        assert verify(file | {"value": str(solved(file)[0])}).status == 0, file
