"""The checker confirms no false claim, whatever its proof says, and refuses a malformed one."""

import json
import random
import resource
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import weighted_oracle as oracle
from seeds import seeds
from semi_centroid_oracle import Case

import propfair as pf
from propfair.verify import Refused, Refuted, reading, verify

LOSSES = ["max", "average", "sum", "quantile:0.7", "semi-centroid:1/3"]
AUDITS = {"core": pf.audit_core, "fjr": pf.audit_fjr}


@pytest.fixture(autouse=True)
def no_enumeration(monkeypatch):
    """Or it would catch on small cases what a hole in the rules lets through on large ones."""
    for module in ("clustering_ratio", "cohesion"):
        monkeypatch.setattr(f"propfair.verify.{module}.enumerable", lambda *_, **__: False)


def random_file(rng, loss):
    """A case in small whole numbers, with few enough groups for the oracle."""
    n, top = rng.randint(5, 8), rng.choice([3, 9, 40])
    matrix = [[rng.randint(1, top) * (i != j) for j in range(n)] for i in range(n)]
    if rng.random() < 0.7:
        matrix = np.minimum(matrix, np.transpose(matrix)).tolist()
    weights = [1] * n
    for i in rng.sample(range(n), rng.choice([0, 2])):
        weights[i] = rng.randint(0, 3)
    k = rng.randint(2, 3)
    file = {"distances": matrix, "weights": weights, "labels": [rng.randrange(k) for _ in matrix]}
    if loss.startswith("semi-centroid"):
        sites = [[rng.randint(0, top) for _ in matrix] for _ in range(k + 3)]
        file |= {"centers": sites[:k], "candidates": sites[k:]}
    quota, axiom = rng.choice(["hare", "droop"]), rng.choice([*AUDITS, "cohesion"])
    return file | {"k": k, "quota": quota, "axiom": axiom, "losses": [loss]}


def saved(case):
    instance = pf.Instance.from_distances(case["distances"], directed=True)
    given = {"loss": case["losses"][0], "weights": case["weights"]}
    given |= {key: np.transpose(case[key]) for key in ("centers", "candidates") if key in case}
    if case["axiom"] == "cohesion":
        given.pop("centers", None)
        file = pf.most_cohesive_cluster(instance, case["k"] + 1, **given).certificate()
        file["upper"] = "inf"
    else:
        given |= {"k": case["k"], "quota": case["quota"]}
        file = AUDITS[case["axiom"]](instance, case["labels"], **given).certificate()
        file["lower"] = 1
    # Only the side that the proof is for is left, so that no coalition gives the lie away.
    kept = {key: entry for key, entry in file.items() if not key.startswith("coalition")}
    return kept | {"weights": case["weights"]}


def is_true(file):
    (loss,), matrix = file["losses"], file["distances"]
    quota = file.get("size", file.get("quota", "hare"))
    asked = matrix, file.get("labels", [0] * len(matrix)), file.get("k", 1), file["weights"], quota
    if sites := file.get("candidates"):
        lam, centers = Fraction(loss.partition(":")[2]), file.get("centers", sites)
        best = Case(lam, *asked, centers, dict(enumerate(sites)), {}).optima()
    else:
        best = oracle.optima(loss, *asked)
    if file["claim"] == "cohesion":
        return best["cohesion"] >= Fraction(file["lower"])
    return best[file["axiom"]] <= Fraction(file["upper"])


def altered(file, rng):
    file, n = deepcopy(file), len(file["distances"])
    i, j = rng.sample(range(n), 2)
    change = rng.choice(["bound", "bound", "label", "distance", "distance", "weight", "quota"])
    is_ratio, nudge = "labels" in file, rng.choice([Fraction(1, 10**12), Fraction(1, 20)])
    if change == "bound" and is_ratio:
        file["upper"] = str(max(1, Fraction(file["upper"]) * (1 - nudge)))
    elif change == "bound":
        file["lower"] = str(Fraction(file["lower"]) * (1 + nudge))
    elif change == "label" and is_ratio:
        file["labels"][i] = rng.randrange(file["k"])
    elif change == "weight":
        file["weights"][i] += rng.randint(1, 2)
    elif change == "quota":
        file["k" if is_ratio else "size"] += 1 if is_ratio else -1
    elif "candidates" in file and rng.random() < 0.7:
        change, sites = "candidate", file["candidates"]
        nearer = [d * (rng.random() < 0.5) for d in sites[0]]
        sites[i % 4 : i % 4 + 1] = [nearer]  # in place of one of the three, or as a fourth
    else:
        file["distances"][i][j] = rng.choice([0, 1, 2 * file["distances"][i][j]])
        file["distances"][j][i] = file["distances"][rng.choice([i, j])][rng.choice([i, j])]
    return file, change


def garbled(proof, n, rng):
    """A proof with some steps left out, repeated, moved or rewritten."""
    steps = [step.split() for step in proof]
    for _ in range(rng.randint(1, 3)):
        place, step = rng.randrange(len(steps)), rng.choice(steps)
        how = rng.randrange(5)
        if how == 0 and len(steps) > 1:
            del steps[place]
        elif how == 1:
            steps.insert(place, list(step))
        elif how == 2:
            step[0] = rng.choice(["few", "drop", "take", "branch", "anchor", "refute", "merge"])
        else:
            number = str(rng.choice([rng.randrange(n), rng.randrange(n), -1, 10**15]))
            at = rng.randint(1, len(step))
            step[at : at + (how == 3)] = [number]
    return [" ".join(step) for step in steps]


def is_confirmed(file):
    try:
        verify(file)
    except (Refused, Refuted):
        return False
    return True


@pytest.mark.parametrize("loss", LOSSES)
def test_a_claim_that_was_made_false_is_never_confirmed(loss):
    seen = Counter()
    for seed in seeds(14):
        rng = random.Random(seed)
        if "proof" not in (file := saved(random_file(rng, loss))):
            continue
        assert is_confirmed(file), seed
        for _ in range(4):
            changed, change = altered(file, rng)
            if is_true(changed):
                continue
            seen[change] += 1
            assert not is_confirmed(changed), seed
            for _ in range(15):
                proof = garbled(file["proof"], len(file["distances"]), rng)
                assert not is_confirmed(changed | {"proof": proof}), (seed, proof)
    print(f"false claims: {dict(seen)}")
    assert seen.total() >= 15 and len(seen) >= 3


@pytest.fixture(scope="module", params=["max", "average"])
def real(request):
    points = np.random.default_rng(0).random((100, 6))
    return pf.audit_core(points, pf.greedy_capture(points, 5), loss=request.param).certificate()


def test_a_real_proof_proves_no_lower_bound_than_its_own(real):
    assert real["upper"] > 1.001 and len(real["proof"]) > 100 and is_confirmed(real)
    bare = real | {"lower": 1, "coalition": []}
    assert is_confirmed(bare)
    assert not is_confirmed(bare | {"upper": real["upper"] * (1 - 2e-8)})


def test_a_truncated_or_padded_proof_is_refused(real):
    proof = real["proof"]
    for steps, cause in [
        (proof[:-1], "ends before"),
        ([], "ends before"),
        ([*proof, "few"], "goes on"),
    ]:
        with pytest.raises(Refused, match=cause):
            verify(real | {"proof": steps})


@pytest.mark.parametrize(
    "proof",
    [
        None,
        "few",
        [["few"]],
        [""],
        ["few"],
        ["resign"],
        ["drop -1"],
        ["drop 100"],
        ["anchor"],
        ["branch"],
        ["merge 0 1"],
        ["merge 0 0"],
        ["merge x"],
        ["grain 0"],
        ["colours 2 3"],
        ["colours -2 1 1 0"],
        ["colours 2 0 99999999999999"],
        ["refute"],
        ["refute -1"],
        ["refute 1 0 1"],
        ["refute " + "9" * 5000],
        ["drop" + " 0" * 5_000_000],
    ],
    ids=lambda proof: str(proof)[:20],
)
def test_a_malformed_proof_is_refused(real, proof):
    with pytest.raises(Refused):
        verify(real | {"proof": proof})


def test_a_limit_too_small_for_a_float_does_not_become_zero():
    claim = {"format": 2, "claim": "cohesion", "size": 2, "losses": ["max"], "proof": ["few"]}
    with pytest.raises(Refused, match="out of range"):
        verify(claim | {"points": [0.5, 0.5, 3.0], "lower": f"1/{10**400}"})


def test_a_format_1_file_takes_no_proof(real):
    with pytest.raises(Refused, match="needs format 2"):
        verify(real | {"format": 1})


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(Refused, match="is over"):
        reading.read(tmp_path / "huge.json")


def test_a_proof_that_only_opens_cases_is_refused_under_a_cap_on_memory(tmp_path):
    points = np.random.default_rng(0).random((200, 2))
    file = pf.audit_core(points, np.arange(200) % 5).certificate()
    (path := tmp_path / "deep.json").write_text(
        json.dumps(file | {"proof": ["branch 0 1"] * 10**6})
    )
    done = subprocess.run(
        [sys.executable, "-I", Path(reading.__file__).parent, path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
    )
    assert done.returncode == 2 and "too many open cases" in done.stderr


RATIO = {"format": 2, "claim": "clustering-ratio", "axiom": "core", "k": 2, "losses": ["max"]}
BIG, TINY = 10**17, Fraction(1, 10**400)
LINE = [0, 1, 100, 101]


@pytest.mark.parametrize("quota", ["hare", "droop"])
@pytest.mark.parametrize("excess", [-(10**-13), -2e-14, 0, 4e-15, 4e-14, 10**-13])
@pytest.mark.parametrize("grain", [-49, -50, -51])
def test_near_the_quota_a_group_is_entitled_for_a_proof_as_for_a_coalition(quota, excess, grain):
    heavy = Fraction(101, 100) / (3 if quota == "droop" else 2) + Fraction(excess)
    weights = [heavy, *[(Fraction(101, 100) - heavy) / 3] * 3]
    file = RATIO | {"points": LINE, "labels": [0, 0, 1, 1], "weights": [*map(str, weights)]}
    file["quota"] = quota
    finite = {"upper": 1000, "proof": [f"grain {grain}", "drop 0 1 2 3", "few"]}
    assert is_confirmed(file | finite) != is_confirmed(file | {"value": "inf", "coalition": [0]})


@pytest.mark.parametrize(
    "false",
    [
        {"points": [[1e17, 0], [BIG + 1, 0], [BIG + 100, 0], [BIG + 101, 0]], "value": 1},
        {"points": [1.0, *(str(1 + Fraction(x, 10**20)) for x in LINE[1:])], "upper": 2},
        {"points": [[str(x * TINY), 0] for x in LINE], "losses": ["average"], "value": 1},
        {
            "distances": [[str(abs(x - y) * TINY) if x != y else 0.0 for y in LINE] for x in LINE],
            "value": 1,
            "proof": ["few"],
        },
        {"points": [0, 1e-299, 1e299, 2e299], "value": "inf", "coalition": [0, 1]},
    ],
)
def test_rounding_to_floats_confirms_nothing_false(false, monkeypatch):
    monkeypatch.undo()
    assert not is_confirmed(RATIO | {"labels": [0, 1, 0, 1]} | false)
